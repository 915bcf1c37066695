//! Gradle's test log. Its compiler errors are read by `javac`.

use super::scan::{Block, block, count, place, starts_with_any};
use super::{Class, Problem, Reading, Test, java};

pub fn read(lines: &[&str]) -> Option<Reading> {
    let mut reading = Reading::default();
    // The failures since the last count. Each test task has its own.
    let mut named = 0;
    for (at, line) in lines.iter().enumerate() {
        if starts_with_any(line, &["BUILD SUCCESSFUL in ", "BUILD FAILED in "]) {
            reading.add_verdict(line.starts_with("BUILD SUCCESSFUL"));
            if line.starts_with("BUILD SUCCESSFUL") {
                reading.add_tally(0, 0);
            }
        } else if line.starts_with(char::is_numeric) && line.contains(" completed, ") {
            let skipped = count(line, &["skipped"]);
            reading.add_counts(count(line, &["test", "tests"]).saturating_sub(skipped), skipped);
            reading.add_tally(count(line, &["failed"]), std::mem::take(&mut named));
        } else if let Some((title, status)) = line.rsplit_once(' ')
            && matches!(status, "PASSED" | "SKIPPED" | "FAILED")
            && let Some(test) = test(title)
        {
            match status {
                "PASSED" => reading.passed.push(test),
                "SKIPPED" => reading.skipped.push(test),
                _ => {
                    let report =
                        block(&lines[at + 1..], |it| !it.is_empty() && !it.starts_with(' '));
                    reading.problems.push(failure(report).in_test(test));
                    named += 1;
                }
            }
        }
    }
    // Gradle counts tests only when one fails, and names passes only when asked to.
    reading.lists_passes = !reading.passed.is_empty();
    if reading.ran.is_none() && reading.lists_passes {
        reading.add_counts(reading.passed.len(), reading.skipped.len());
    }
    reading.has_unread |= named > 0;
    let has_failure =
        !reading.problems.is_empty() && lines.iter().any(|line| line.starts_with("> Task :"));
    (reading.succeeded.is_some() || has_failure).then_some(reading)
}

/// From `CartTest > Nested > signs(int) > [2] 2`.
fn test(title: &str) -> Option<Test> {
    let parts: Vec<&str> = title.split(" > ").collect();
    if parts.len() < 2 || title.starts_with(' ') {
        return None;
    }
    let method = parts.iter().position(|part| part.ends_with(')')).unwrap_or(parts.len() - 1);
    let mut test = java::test(&parts[..method].join("."), parts[method]);
    test.case += &parts[method + 1..].join(" > ");
    Some(test)
}

fn failure(report: Block) -> Problem {
    let [heading, lines @ ..] = report.lines else { return Problem::default() };
    // The short format has only `Type at File.java:8`.
    match heading.trim_start().split_once(" at ").and_then(|(kind, at)| Some((kind, place(at)?))) {
        Some((kind, (frame, ""))) if !kind.contains(' ') => {
            Problem::new(Class::Test, kind, vec![frame])
        }
        _ => java::exception(heading, Block { lines, ..report }),
    }
}
