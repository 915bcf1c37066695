//! PHPUnit.

use super::scan::{Block, GAP, block, count, labelled, numbered, place, starts_with_any};
use super::{Class, Frame, Problem, Reading, Test};

pub fn read(lines: &[&str]) -> Option<Reading> {
    let mut reading = Reading::default();
    // Risky and skipped tests are reported in the same form, under another title.
    let mut section = "";
    let mut start = 0;
    for (at, line) in lines.iter().enumerate() {
        if is_tally(line) {
            let failed = labelled(line, "Failures: ") + labelled(line, "Errors: ");
            let left_out = labelled(line, "Skipped: ") + labelled(line, "Incomplete: ");
            let total = labelled(line, "Tests: ") + count(line, &["test", "tests"]);
            reading.add_counts(total.saturating_sub(left_out), left_out);
            reading.add_verdict(failed == 0);
            reading.add_tally(failed, reading.problems.len() - start);
            (start, section) = (reading.problems.len(), "");
        } else if *line == GAP || is_section(line) {
            section = line;
        } else if let Some(title) = title(line) {
            let ends = |line: &str| {
                self::title(line).is_some()
                    || is_section(line)
                    || starts_with_any(line, &["FAILURES!", "ERRORS!", "Tests: "])
            };
            if count(section, &["failure", "failures", "error", "errors"]) > 0 {
                reading.problems.push(report(block(&lines[at + 1..], ends)).in_test(test(title)));
            } else if count(section, &["skipped", "incomplete"]) > 0 {
                reading.skipped.push(test(title));
            }
        }
    }
    reading.has_unread |= start < reading.problems.len();
    (reading.succeeded.is_some() || !reading.problems.is_empty()).then_some(reading)
}

pub fn is_tally(line: &str) -> bool {
    (line.starts_with("Tests: ") && line.contains(", Assertions: "))
        || (line.starts_with("OK (") && line.contains(" assertion"))
}

fn is_section(line: &str) -> bool {
    starts_with_any(line, &["There was 1 ", "There were "]) && line.ends_with(':')
}

/// A failure of a whole class, as in `setUpBeforeClass`, has no method.
fn title(line: &str) -> Option<&str> {
    numbered(line, 0).filter(|title| title.split("::").next().is_some_and(|it| !it.contains(' ')))
}

/// From `Shop\CartTest::testNames with data set #1 ('milk')`. The values are left out, since only
/// some reports have them.
pub fn test(title: &str) -> Test {
    let (class, method) = title.split_once("::").unwrap_or(("", title));
    let (name, rest) = method.split_at(method.find([' ', '#', '@']).unwrap_or(method.len()));
    let set = rest.trim_start_matches(" with data set ");
    let end = match set.strip_prefix('"') {
        Some(quoted) => quoted.find('"').map(|at| at + 2),
        None => set.find(" (").or_else(|| set.find(" with data")),
    };
    let set = &set[..end.unwrap_or(set.len())];
    let case = if set.is_empty() { String::new() } else { format!(" with data set {set}") };
    Test::new(None, class.split('\\').filter(|it| !it.is_empty()).chain([name]), &case)
}

/// A message, and below it the places of the stack, the deepest first.
pub fn report(Block { lines, is_cut }: Block) -> Problem {
    let text = block(lines, |line| frame(line).is_some());
    let stack = block(&lines[text.lines.len()..], |line| frame(line).is_none()).lines;
    let is_marker = |line: &str| starts_with_any(line, &["--- Expected", "+++ Actual", "@@ "]);
    let message = text.lines.iter().copied().filter(|line| !is_marker(line) && *line != "--");
    let frames = stack.iter().rev().filter_map(|line| frame(line));
    let frames = frames.filter(|frame| !frame.path.contains("/vendor/")).collect();
    let problem = Problem::new(Class::Test, message.collect::<Vec<_>>().join(" "), frames);
    if is_cut && text.is_cut { problem.shortened() } else { problem }
}

pub fn frame(line: &str) -> Option<Frame> {
    let (frame, rest) = place(line)?;
    (rest.is_empty() && frame.path.ends_with(".php")).then_some(frame)
}
