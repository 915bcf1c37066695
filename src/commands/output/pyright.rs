//! pyright.

use super::scan::{GAP, block, count, indent, number, place};
use super::{Class, Problem, Reading};

pub fn read(lines: &[&str]) -> Option<Reading> {
    let mut reading = Reading::default();
    let mut start = 0;
    for (at, line) in lines.iter().enumerate() {
        if is_tally(line) {
            let errors = count(line, &["error", "errors"]);
            reading.add_verdict(errors == 0);
            reading.add_tally(errors, reading.problems.len() - start);
            start = reading.problems.len();
        } else if let Some((frame, rest)) = line.strip_prefix("  ").and_then(place)
            && let Some(text) = rest.strip_prefix(" - error: ")
            && frame.path.contains(".py")
        {
            // The rule's name ends the lines of detail below the message.
            let details = block(&lines[at + 1..], |line| indent(line) <= 2);
            let rule = rule(details.lines.last().unwrap_or(&text));
            let text = text.strip_suffix(&format!(" ({})", rule.unwrap_or(""))).unwrap_or(text);
            let message = rule.map_or(text.to_owned(), |rule| format!("{rule}: {text}"));
            let is_cut = rule.is_none() && lines.get(at + 1 + details.lines.len()) == Some(&GAP);
            let problem = Problem::new(Class::Compile, message, vec![frame]);
            reading.problems.push(Problem { is_cut, ..problem });
        }
    }
    (reading.succeeded.is_some() || !reading.problems.is_empty()).then_some(reading)
}

/// `2 errors, 0 warnings, 0 informations`.
fn is_tally(line: &str) -> bool {
    number(line).is_some_and(|(_, rest)| rest.starts_with(" error"))
        && line.contains(" warning")
        && (line.contains(" information") || line.contains(" note"))
}

fn rule(line: &str) -> Option<&str> {
    let (_, rule) = line.strip_suffix(')')?.rsplit_once(" (")?;
    rule.starts_with("report").then_some(rule)
}
