//! Gradle's test log. Its compiler errors are read by `javac`.

use rustc_hash::FxHashSet;

use super::scan::{Block, block, count, indent, place, starts_with_any};
use super::{Class, Problem, Reading, Test, java};

pub fn read(lines: &[&str]) -> Option<Reading> {
    let mut reading = Reading::default();
    // The failures since the last count. Each test task has its own.
    let mut named = 0;
    // A plugin may try a failed test again.
    let mut failed = FxHashSet::default();
    let mut retried = FxHashSet::default();
    for (at, line) in lines.iter().enumerate() {
        if let Some(succeeded) = verdict(line) {
            reading.add_verdict(succeeded);
            if succeeded {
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
                "PASSED" => {
                    retried.extend(failed.take(&test));
                    reading.passed.push(test);
                }
                "SKIPPED" => reading.skipped.push(test),
                _ => {
                    let report = block(&lines[at + 1..], |it| !it.is_empty() && indent(it) == 0);
                    retried.remove(&test);
                    failed.insert(test.clone());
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
    reading.move_to_flaky(0, |test| retried.contains(test));
    // Before version 4 the verdict has no time, and is the same as Ant's.
    let has_time = |line: &&str| verdict(line).is_some() && line.contains(" in ");
    let has_result = reading.succeeded.is_some() || !reading.problems.is_empty();
    let has_task = || lines.iter().any(|line| task(line).is_some());
    (has_result && (lines.iter().any(has_time) || has_task())).then_some(reading)
}

/// Whether the build succeeded, if this is the line that says so.
pub fn verdict(line: &str) -> Option<bool> {
    match line.split(" in ").next() {
        Some("BUILD SUCCESSFUL") => Some(true),
        Some("BUILD FAILED") => Some(false),
        _ => None,
    }
}

/// The path in `> Task :app:test FAILED`. Before version 4 it stands alone, and the task's output
/// may follow on its line.
pub fn task(line: &str) -> Option<&str> {
    let text = line.strip_prefix("> Task ").unwrap_or(line).strip_prefix(':')?;
    let end = text.find(|c: char| !c.is_alphanumeric() && !":-_".contains(c));
    text.starts_with(char::is_alphabetic).then(|| &text[..end.unwrap_or(text.len())])
}

/// From `CartTest > Nested > signs(int) > [2] 2`, or TestNG's `Suite > Set > com.shop.CartTest.signs[2](2)`.
fn test(title: &str) -> Option<Test> {
    let is_own =
        |part: &&str| !starts_with_any(part, &["Gradle suite", "Gradle test", "Gradle Test "]);
    let parts: Vec<&str> = title.split(" > ").filter(is_own).collect();
    if title.starts_with([' ', '>', ':']) {
        return None;
    }
    let last = parts.last()?;
    let path = &last[..last.find(['(', '[']).unwrap_or(last.len())];
    if let Some((class, method)) = path.rsplit_once('.')
        && !class.contains([' ', ':', '/'])
        && class.rsplit('.').next().is_some_and(|name| name.starts_with(char::is_uppercase))
    {
        return Some(java::test(class, &last[path.len() - method.len()..]));
    }
    if parts.len() < 2 {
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
