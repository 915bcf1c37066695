//! Gradle's test log. Its compiler errors are read by `javac`.

use super::scan::{count, place, starts_with_any, until};
use super::{Class, Problem, Reading, Test, java};

pub fn read(lines: &[&str]) -> Option<Reading> {
    let mut reading = Reading::default();
    for (at, line) in lines.iter().enumerate() {
        if starts_with_any(line, &["BUILD SUCCESSFUL in ", "BUILD FAILED in "]) {
            reading.add_verdict(line.starts_with("BUILD SUCCESSFUL"));
        } else if line.starts_with(char::is_numeric) && line.contains(" completed, ") {
            let skipped = count(line, &["skipped"]);
            reading.add_counts(count(line, &["test", "tests"]).saturating_sub(skipped), skipped);
        } else if let Some((title, status)) = line.rsplit_once(' ')
            && matches!(status, "PASSED" | "SKIPPED" | "FAILED")
            && let Some(test) = test(title)
        {
            match status {
                "PASSED" => reading.passed.push(test),
                "SKIPPED" => reading.skipped.push(test),
                _ => {
                    let block =
                        until(&lines[at + 1..], |it| !it.is_empty() && !it.starts_with(' '));
                    reading.problems.push(failure(block).in_test(test));
                }
            }
        }
    }
    // Gradle counts tests only when one fails, and names passes only when asked to.
    reading.lists_passes = !reading.passed.is_empty();
    if reading.ran.is_none() && reading.lists_passes {
        reading.add_counts(reading.passed.len(), reading.skipped.len());
    }
    reading.succeeded.is_some().then_some(reading)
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

fn failure(block: &[&str]) -> Problem {
    let [heading, below @ ..] = block else { return Problem::default() };
    // The short format has only `Type at File.java:8`.
    match heading.trim_start().split_once(" at ").and_then(|(kind, at)| Some((kind, place(at)?))) {
        Some((kind, (frame, ""))) if !kind.contains(' ') => {
            Problem::new(Class::Test, kind, vec![frame])
        }
        _ => java::exception(heading, below),
    }
}
