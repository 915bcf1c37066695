//! mypy.

use super::scan::{has_extension, number, place, starts_with_any, until};
use super::{Class, Problem, Reading};

pub fn read(lines: &[&str]) -> Option<Reading> {
    let mut reading = Reading::default();
    for (at, line) in lines.iter().enumerate() {
        if line.starts_with("Success: no issues found in ") {
            reading.add_verdict(true);
        }
        let Some((frame, rest)) = place(line) else { continue };
        // `--show-error-end` adds a second line and column.
        let rest = (0..2)
            .fold(rest, |rest, _| rest.strip_prefix(':').and_then(number).map_or(rest, |it| it.1));
        let Some(text) = rest.strip_prefix(": error:") else { continue };
        if !has_extension(&frame.path, &["py", "pyi"]) {
            continue;
        }
        // `--pretty` wraps a message, and the code in brackets ends it.
        let ends = |next: &str| starts_with_any(next, &[" ", "Found "]) || place(next).is_some();
        let wrapped = format!("{text} {}", until(&lines[at + 1..], ends).join(" "));
        let text = if !text.ends_with(']') && wrapped.ends_with(']') { &wrapped } else { text };
        let message = match text.strip_suffix(']').and_then(|text| text.rsplit_once(" [")) {
            Some((text, code)) => format!("{code}: {text}"),
            None => text.to_owned(),
        };
        reading.problems.push(Problem::new(Class::Compile, message, vec![frame]));
    }
    (reading.succeeded.is_some() || !reading.problems.is_empty()).then_some(reading)
}
