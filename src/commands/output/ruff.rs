//! `ruff check`, in the full and the concise format.

use super::scan::{count, has_extension, number, place};
use super::{Class, Problem, Reading};

pub fn read(lines: &[&str]) -> Option<Reading> {
    let passed = |line: &&str| {
        *line == "All checks passed!" || (is_summary(line) && line.ends_with(" 0 remaining)."))
    };
    let mut problems = Vec::new();
    if lines.iter().any(|line| is_summary(line)) {
        problems.extend(lines.windows(2).filter_map(|pair| diagnostic(pair[0], pair[1])));
    }
    let clean = Reading { succeeded: Some(true), ..Reading::default() };
    let mut reading =
        Reading::from_problems(problems).or(lines.iter().any(passed).then_some(clean))?;
    let unfixed = |line: &&str| {
        count(
            line,
            if line.ends_with(" remaining).") { &["remaining"] } else { &["error", "errors"] },
        )
    };
    let counted = lines.iter().filter(|line| is_summary(line)).map(unfixed).sum();
    reading.add_tally(counted, reading.problems.len());
    Some(reading)
}

pub fn is_summary(line: &str) -> bool {
    let counted = line.strip_prefix("Found ").and_then(number);
    counted.is_some_and(|(_, rest)| {
        matches!(rest, " error." | " errors.") || rest.ends_with(" remaining).")
    })
}

fn diagnostic(line: &str, next: &str) -> Option<Problem> {
    let (frame, heading) = match next.trim_start().strip_prefix("--> ") {
        Some(position) => (place(position)?.0, line),
        None => place(line).and_then(|(frame, rest)| Some((frame, rest.strip_prefix(": ")?)))?,
    };
    let (code, text) = heading.split_once(' ')?;
    let digits = code.trim_start_matches(|c: char| c.is_ascii_uppercase());
    let class = match code {
        "invalid-syntax:" | "SyntaxError:" => Class::Compile,
        _ if digits.len() < code.len() && digits.parse::<u32>().is_ok() => Class::Lint,
        // A rule may go by its name, as in `unused-import:`.
        _ if code.contains('-') && code.ends_with(':') => Class::Lint,
        _ => return None,
    };
    let message = format!("{}: {}", code.trim_end_matches(':'), text.trim_start_matches("[*] "));
    has_extension(&frame.path, &["py", "pyi"]).then(|| Problem::new(class, message, vec![frame]))
}
