//! What makes two occurrences one failure: the error without what differs from run to run.

use std::sync::LazyLock;

use regex::Regex;

use crate::base::{hash, redact, text, words};
use crate::store::Kind;

/// Addresses, ids, temporary paths, positions, dates and durations. Other numbers stay, since
/// `150 != -150` and `2 != 3` are different failures.
const NOISE: &[&str] = &[
    r"0x[0-9a-fA-F]{5,}",
    r"@[0-9a-f]{6,8}\b",
    r"\bid='[0-9]{6,}'",
    r"\b[0-9]{2}:[0-9]{2}:[0-9]{2}(?:\.[0-9]+)?\b",
    r"\b[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}\b",
    r"(?:/private)?(?:/var/folders|/var/tmp|/tmp|/dev/shm)/[!#-&*+\--9=?-Z^-z]*",
    r"\b[A-Za-z]:(?:[\\/]+Users[\\/]+[ -&(-.0-\[\]-~]+[\\/]+AppData[\\/]+Local|[\\/]+(?i:Windows))?[\\/]+(?i:Temp)[\\/][!#-&*+\--9=?-Z\\^-z~]*",
    r"\btmp[a-z0-9_]{6,8}\b",
    r"\.[a-zA-Z]{1,5}(?::[0-9]+){1,2}\b",
    r"\b(?:line|column|pid|PID|port|goroutine|thread|Thread|process)[ =-][0-9]+",
    r"(?:localhost|127\.0\.0\.1|\[::1\]):[0-9]{5}\b",
    r"\b[0-9]{4}-[0-9]{2}-[0-9]{2}[T ][0-9]{2}:[0-9]{2}:[0-9.]+Z?",
    r"\b[0-9]+(?:\.[0-9]+)? ?(?:ns|us|ms|s|secs?|seconds?|milliseconds?)\b",
];

/// The words that assertions of every kind use.
const BLAND_WORDS: &str = "assert assertion assertionerror assertionfailederror err_assertion error failed \
    expect expected received actual got want but was left right true false none null nil undefined \
    not the object equality equal equals tobe toequal tostrictequal tobetruthy tobefalsy values \
    strictly should differ lists did raise raised org opentest4j java lang";

/// The id of the failure with these parts. They are redacted first, so no id derives from a secret.
pub fn failure_id(parts: &[&str]) -> String {
    let parts: Vec<String> = parts.iter().map(|part| normalise(part)).collect();
    Kind::Failure.id(&hash::id_of(&parts.iter().map(String::as_str).collect::<Vec<_>>()))
}

/// The same for an error in a place. Numbers in the place are part of a name, and stay.
pub fn failure_id_of(place: &[&str], error: &str) -> String {
    let place = redact::text(&place.join("\n")).into_owned();
    Kind::Failure.id(&hash::id_of(&[&place, &normalise(error)]))
}

/// Equal for one error wherever it happens.
pub fn message_key(error: &str) -> String {
    hash::id_of(&[&normalise(error)])
}

/// Whether an error could as well come from any other code, as `assert False` or `1 != 2` could.
pub fn is_bland(error: &str) -> bool {
    let is_telling = |word: &&str| {
        word.len() > 2 && !BLAND_WORDS.split(' ').any(|bland| word.eq_ignore_ascii_case(bland))
    };
    !words::names(error).any(|word| is_telling(&word))
}

fn normalise(error: &str) -> String {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(&format!("(?-u){}", NOISE.join("|"))).expect("the pattern is valid")
    });
    let error = text::line(&redact::text(error), 2000);
    // pytest words one assertion differently on its console and in its reports.
    let error = error
        .strip_prefix("AssertionError: ")
        .filter(|rest| rest.starts_with("assert "))
        .unwrap_or(&error);
    let error =
        error.split(" + where ").next().filter(|_| error.starts_with("assert ")).unwrap_or(error);
    PATTERN.replace_all(error, "#").into_owned()
}

#[cfg(test)]
mod tests {
    use super::{failure_id, is_bland};

    #[test]
    fn a_message_is_bland_if_it_names_nothing_and_has_no_long_value() {
        assert!(is_bland("AssertionError: False is not true"));
        assert!(is_bland("assertion `left == right` failed left: 1 right: 2"));
        assert!(!is_bland("AssertionError: 150 != -150"));
        assert!(!is_bland("KeyError: 'currency'"));
    }

    #[test]
    fn noise_does_not_make_a_new_failure() {
        for (one, other) in [
            ("<Cart at 0x7f3a12bc90> is empty", "<Cart at 0x7f99aa0010> is empty"),
            ("no such file '/tmp/tmpab12cd/x.csv'", "no such file '/tmp/pytest-7/test_a0/x.csv'"),
            (
                "no '/tmp/pytest-7/x.csv'",
                r"no 'C:\\Users\\Jo Doe\\AppData\\Local\\Temp\\pytest-2\\x.csv'",
            ),
            ("no /tmp/a/x.csv here", "no C:/Users/RUNNER~1/AppData/Local/Temp/b/x.csv here"),
            ("no /tmp/a/x.csv here", r"no C:\WINDOWS\TEMP\b\x.csv here"),
            ("panicked at src/lib.rs:10:5: boom", "panicked at src/lib.rs:42:9:  boom"),
            ("timed out after 1.52s", "\x1b[31mtimed out after 30 ms\x1b[0m"),
            ("<Mock id='139700447200848'> at 09:46:27", "<Mock id='140364049323408'> at 10:00:01"),
            ("AssertionError: assert 4 == 3", "assert 4 == 3 + where 4 = total()"),
            ("login with password=one", "login with password=two"),
        ] {
            assert_eq!(failure_id(&[one]), failure_id(&[other]), "{one}");
        }
    }

    #[test]
    fn different_failures_stay_apart() {
        assert_ne!(failure_id(&["150 != -150"]), failure_id(&["150 != 150.5"]));
        assert_ne!(failure_id(&["金额错误"]), failure_id(&["日期错误"]));
    }
}
