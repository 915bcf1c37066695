//! golangci-lint.

use super::scan::{number, place};
use super::{Class, Problem, Reading};

pub fn read(lines: &[&str]) -> Option<Reading> {
    let problems = lines.iter().filter_map(|line| finding(line)).collect();
    let clean = Reading { succeeded: Some(true), ..Reading::default() };
    let mut reading =
        Reading::from_problems(problems).or(lines.contains(&"0 issues.").then_some(clean))?;
    // Version 1 has no tally.
    let tallies = lines.iter().filter_map(|line| number(line));
    if let Some((counted, _)) = tallies.rev().find(|it| [" issues:", " issues."].contains(&it.1)) {
        reading.add_tally(counted as usize, reading.problems.len());
    }
    Some(reading)
}

/// From `cart.go:9:2: ineffectual assignment to kind (ineffassign)`.
pub fn finding(line: &str) -> Option<Problem> {
    let (frame, rest) = place(line).filter(|it| it.0.path.ends_with(".go"))?;
    let message = rest.strip_prefix(": ")?;
    let (text, linter) = message.strip_suffix(')')?.rsplit_once(" (")?;
    // The compiler's messages may end in a word such as `(type)`.
    let is_linter =
        linter.chars().all(|c| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '_')
            && linter.starts_with(char::is_alphabetic)
            && !["type", "value", "variable", "constant"].contains(&linter);
    is_linter.then(|| match linter {
        "typecheck" => Problem::new(Class::Compile, text, vec![frame]),
        _ => Problem::new(Class::Lint, message, vec![frame]),
    })
}
