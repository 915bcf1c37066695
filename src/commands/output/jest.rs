//! Jest.

use super::scan::{count, indent, starts_with_any, until};
use super::{Class, Problem, Reading, Test, javascript};

pub fn read(lines: &[&str]) -> Option<Reading> {
    let mut reading = Reading::default();
    let mut file = None;
    let mut passes = 0;
    // The `describe` titles above this line, while the list below a file's name lasts.
    let mut titles: Option<Vec<&str>> = None;
    for (at, line) in lines.iter().enumerate() {
        if let Some(path) = suite(line) {
            reading.groups.push(path.to_owned());
            (file, titles) = (Some(path), Some(Vec::new()));
        } else if line.starts_with("Test Suites: ") && line.ends_with(" total") {
            reading.add_verdict(count(line, &["failed"]) == 0);
            reading.stopped_early |= line.contains(" of ") && !line.contains("skipped");
        } else if line.starts_with("Tests: ") && line.ends_with(" total") {
            passes += count(line, &["passed"]);
            reading
                .add_counts(count(line, &["passed", "failed"]), count(line, &["skipped", "todo"]));
        } else if let Some(title) = line.strip_prefix("  ● ") {
            titles = None;
            let ends = |line: &str| {
                starts_with_any(line, &["  ● ", "Test Suites: ", "Summary of all"])
                    || suite(line).is_some()
            };
            reading.problems.extend(failure(file, title, until(&lines[at + 1..], ends)));
        } else if line.is_empty() {
            titles = None;
        } else if let Some(titles) = &mut titles {
            titles.truncate((indent(line) / 2).saturating_sub(1));
            let test = |name| Test::new(file, titles.iter().copied().chain([name]), "");
            match line.trim_start().split_once(' ') {
                Some(("✓" | "√", name)) => reading.passed.push(test(javascript::untimed(name))),
                Some(("○" | "✎", rest)) => {
                    reading.skipped.extend(rest.split_once(' ').map(|it| test(it.1)))
                }
                Some(("✕" | "×", _)) => {}
                _ => titles.push(line.trim_start()),
            }
        }
    }
    reading.lists_passes = !reading.passed.is_empty() && reading.passed.len() >= passes;
    reading.succeeded.is_some().then_some(reading)
}

/// The path in `FAIL project src/cart.test.js (5.1 s)`.
fn suite(line: &str) -> Option<&str> {
    let line = line.strip_prefix(' ').unwrap_or(line);
    let rest = line.strip_prefix("PASS ").or_else(|| line.strip_prefix("FAIL "))?;
    rest.split(" (").next()?.rsplit(' ').next()
}

fn failure(file: Option<&str>, title: &str, block: &[&str]) -> Option<Problem> {
    if title == "Console" || title.starts_with("Cannot log after tests") {
        return None;
    }
    let mut problem = javascript::error(block);
    // Source maps make Jest name what a line calls, not the function that it is in.
    problem.frames.iter_mut().for_each(|frame| frame.function = None);
    Some(match title {
        "Test suite failed to run" => Problem { class: Class::Compile, ..problem },
        _ => problem.in_test(Test::new(file, title.split(" › "), "")),
    })
}
