//! The part of a failure's message that says what differed, without its runner's standing words.

/// What a message may start with that says only that an assertion failed.
const OPENINGS: &[&str] = &[
    "org.opentest4j.",
    "org.junit.",
    "java.lang.",
    "junit.framework.",
    "AssertionFailedError: ",
    "AssertionError [ERR_ASSERTION]: ",
    "AssertionError: ",
    "ComparisonFailure: ",
    "Error: expect(",
    "Expected values to be strictly equal: ",
    "Expected values to be strictly deep-equal: ",
    "Expected values to be loosely deep-equal: ",
    "+ actual - expected ",
    "Error: Not equal: ",
    "Lists differ: ",
    "Tuples differ: ",
    "Sequences differ: ",
    "assertion failed: ",
    "Failed: ",
];
/// Two values are shown whole if they fit in this. Longer ones are shown from where they part.
const SHORT_BYTES: usize = 60;
/// How much of what two long values have in common stays before their difference.
const LEAD_CHARACTERS: usize = 10;

/// `150 != -150` for `AssertionError: assert 150 == -150`. Any other message is returned as it is.
pub fn of(message: &str) -> String {
    let mut text = message;
    while let Some(rest) = OPENINGS.iter().find_map(|opening| text.strip_prefix(opening)) {
        text = rest;
    }
    if let Some((expected, actual)) = expected_and_actual(text) {
        let [expected, actual] = from_difference(expected, actual);
        return format!("expected {expected}, got {actual}");
    }
    if let Some((left, right)) = unequal(text) {
        return from_difference(left, right).join(" != ");
    }
    match text.is_empty() || message.starts_with("Error: expect(") {
        true => message.trim_start_matches("Error: ").to_owned(),
        false => text.to_owned(),
    }
}

/// The values in the messages of Jest, testify, JUnit and Vitest.
fn expected_and_actual(text: &str) -> Option<(&str, &str)> {
    let labelled = |first: &str, second: &str| text.split_once(first)?.1.split_once(second);
    let by_vitest = || {
        let rest = text.strip_prefix("expected ")?.split(" // ").next()?;
        let verbs = [" to be ", " to deeply equal ", " to strictly equal ", " to equal "];
        let (actual, expected) = verbs.iter().find_map(|verb| rest.split_once(verb))?;
        (!expected.starts_with(char::is_lowercase) || !expected.contains(' '))
            .then_some((expected, actual))
    };
    let is_equality = ["toBe(", "toEqual(", "toStrictEqual("].iter().any(|it| text.contains(it))
        && !text.contains(".not.");
    labelled("Expected: ", " Received: ")
        .filter(|_| is_equality)
        .or_else(|| labelled("expected: ", " actual : "))
        .or_else(|| {
            labelled("expected: <", "> but was: <").map(|(a, b)| (a, b.trim_end_matches('>')))
        })
        .or_else(by_vitest)
}

/// The values in the messages of pytest, unittest, Rust and node.
fn unequal(text: &str) -> Option<(&str, &str)> {
    let by_rust = || {
        let rest = text.strip_prefix("assertion `left == right` failed left: ")?;
        rest.split_once(" right: ")
    };
    let by_pytest = || text.strip_prefix("assert ")?.split(" + where ").next()?.split_once(" == ");
    by_rust()
        .or_else(by_pytest)
        .or_else(|| text.split_once(" != "))
        .or_else(|| text.split_once(" !== "))
}

fn from_difference(one: &str, other: &str) -> [String; 2] {
    if one.len() + other.len() <= SHORT_BYTES {
        return [one.into(), other.into()];
    }
    let shared = one.chars().zip(other.chars()).take_while(|(a, b)| a == b).count();
    let skipped = shared.saturating_sub(LEAD_CHARACTERS);
    [one, other].map(|value| {
        let rest: String = value.chars().skip(skipped).collect();
        crate::base::text::cut(
            &format!("{}{rest}", if skipped > 0 { "…" } else { "" }),
            SHORT_BYTES / 2 + 3,
        )
    })
}

#[cfg(test)]
mod tests {
    use super::of;

    #[test]
    fn each_runner_s_standing_words_are_left_out() {
        for (message, shown) in [
            ("AssertionError: 150 != -150", "150 != -150"),
            ("AssertionError: assert 4 == 3", "4 != 3"),
            ("AssertionError: assert not True", "assert not True"),
            ("assertion `left == right` failed left: 1 right: 2", "1 != 2"),
            (
                "AssertionError [ERR_ASSERTION]: Expected values to be strictly equal: 2 !== 3",
                "2 != 3",
            ),
            (
                "expect(received).toBe(expected) // Object.is equality Expected: 3 Received: 2",
                "expected 3, got 2",
            ),
            ("AssertionError: expected 2 to be 3 // Object.is equality", "expected 3, got 2"),
            ("AssertionError: expected 2 to be greater than 3", "expected 2 to be greater than 3"),
            ("Error: Not equal: expected: 3 actual : 2", "expected 3, got 2"),
            (
                "org.opentest4j.AssertionFailedError: expected: <3> but was: <2>",
                "expected 3, got 2",
            ),
            ("KeyError: 'currency'", "KeyError: 'currency'"),
        ] {
            assert_eq!(of(message), shown);
        }
    }

    #[test]
    fn long_values_are_shown_from_where_they_part() {
        let start = "select name, price, currency from items where";
        assert_eq!(
            of(&format!("assert '{start} a' == '{start} b'")),
            "…ems where a' != …ems where b'"
        );
    }
}
