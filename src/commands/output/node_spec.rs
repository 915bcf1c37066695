//! node's test runner with the `spec` reporter.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::scan::{has_extension, indent, number, until};
use super::{Class, Problem, Reading, Test, javascript};

pub fn read(lines: &[&str]) -> Option<Reading> {
    let mut reading = Reading { lists_passes: true, ..Reading::default() };
    // The open suites, each with the number of problems that there were before it.
    let mut suites: Vec<(&str, usize)> = Vec::new();
    // The closing list has errors without suites; newer versions have the errors nowhere else.
    let mut failed: FxHashMap<&str, VecDeque<usize>> = FxHashMap::default();
    let mut in_list = false;
    let mut last_result = 0;
    for (at, line) in lines.iter().enumerate() {
        let Some((mark, rest)) = marked(line) else { continue };
        let printed = &lines[std::mem::replace(&mut last_result, at)..at];
        if mark == "ℹ" {
            add_total(rest, &mut reading);
            continue;
        }
        let directive = rest.rsplit_once(") # ").map(|(title, _)| &rest[..=title.len()]);
        let name = javascript::untimed(directive.unwrap_or(rest));
        let error = || {
            let ends = |next: &str| {
                marked(next).is_some() || (!next.is_empty() && indent(next) <= indent(line))
            };
            javascript::error(until(&lines[at + 1..], ends))
        };
        if rest == "failing tests:" {
            in_list = true;
            continue;
        }
        in_list &= mark == "✖" || mark == "⚠";
        if in_list {
            if let Some(index) = failed.get_mut(name).and_then(VecDeque::pop_front) {
                let problem: &mut Problem = &mut reading.problems[index];
                if problem.message.is_empty() {
                    Problem { message: problem.message, frames: problem.frames, .. } = error();
                }
            }
            continue;
        }
        let depth = indent(line) / 2;
        let closed = suites.get(depth).filter(|(suite, _)| *suite == name).map(|it| it.1);
        suites.truncate(depth);
        let test = Test::new(None, suites.iter().map(|it| it.0).chain([name]), "");
        match mark {
            // Older versions close a suite with the mark that opens it.
            "▶" if closed.is_none() => suites.push((name, reading.problems.len())),
            "▶" => {}
            _ if directive.is_some() || mark == "﹣" => reading.skipped.push(test),
            "✔" => reading.passed.push(test),
            _ if closed.is_some_and(|before| before < reading.problems.len()) => {}
            _ => {
                failed.entry(name).or_default().push_back(reading.problems.len());
                reading.problems.push(failure(test, error(), printed));
            }
        }
    }
    reading.succeeded.is_some().then_some(reading)
}

fn marked(line: &str) -> Option<(&str, &str)> {
    line.trim_start()
        .split_once(' ')
        .filter(|it| matches!(it.0, "▶" | "✔" | "✖" | "﹣" | "⚠" | "ℹ"))
}

/// Takes in a line of the summary, such as `pass 4`.
pub fn add_total(line: &str, reading: &mut Reading) {
    let Some((label, rest)) = line.split_once(' ') else { return };
    let Some((total, "")) = number(rest) else { return };
    match label {
        "pass" => reading.add_counts(total as usize, 0),
        "skipped" | "todo" => reading.add_counts(0, total as usize),
        "fail" | "cancelled" => {
            reading.add_counts(total as usize, 0);
            reading.add_verdict(total == 0);
        }
        _ => {}
    }
}

/// A file that does not load is reported as a test, with the reason `printed` above it.
pub fn failure(test: Test, error: Problem, printed: &[&str]) -> Problem {
    let is_file = test.scope.is_empty()
        && has_extension(&test.name, &["js", "mjs", "cjs", "ts", "mts", "cts"]);
    match javascript::uncaught(printed) {
        Some(reason) if is_file => Problem { class: Class::Compile, ..reason },
        _ => error.in_test(test),
    }
}
