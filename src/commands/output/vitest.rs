//! Vitest.

use rustc_hash::FxHashSet;

use super::scan::{GAP, block, count, indent, starts_with_any};
use super::{Class, Problem, Reading, Test, javascript};

pub fn read(lines: &[&str]) -> Option<Reading> {
    let mut reading = Reading::default();
    let mut file = None;
    let mut passes = 0;
    // Tests that fail alike are listed together, above one error.
    let mut failed = Vec::new();
    // The titles of the failures since the last summary, and how many files that says failed.
    let mut named: FxHashSet<&str> = FxHashSet::default();
    let mut failed_files = None;
    for (at, line) in lines.iter().enumerate() {
        if *line == GAP {
            file = None;
        }
        let Some((mark, rest)) = line.trim_start().split_once(' ') else { continue };
        let rest = without_project(rest.trim_start());
        let below = &lines[at + 1..];
        match mark {
            "Test" if rest.starts_with("Files ") && line.starts_with(' ') => {
                reading.add_verdict(count(rest, &["failed"]) == 0);
                failed_files = Some(count(rest, &["failed"]));
            }
            "Tests" if indent(line) == 6 => {
                passes += count(rest, &["passed"]);
                reading.add_counts(
                    count(rest, &["passed", "failed"]),
                    count(rest, &["skipped", "todo"]),
                );
                let tests = named.iter().filter(|title| title.contains(" > ")).count();
                reading.add_tally(count(rest, &["failed"]), tests);
                // A file that did not load has no tests to count.
                let files: FxHashSet<_> = named.drain().map(file_of).collect();
                reading.has_unread |= failed_files.take().is_none_or(|failed| files.len() < failed);
            }
            "Errors" if indent(line) == 5 => reading.add_verdict(false),
            "FAIL" if line.starts_with(" FAIL ") => {
                failed.push(rest);
                named.insert(line);
                if !below.first().is_some_and(|next| next.starts_with(" FAIL ")) {
                    let problem = error(below).truncated();
                    reading.problems.extend(failed.drain(..).map(
                        |title| match title.contains(" > ") {
                            true => problem.clone().in_test(test(None, title)),
                            false => Problem { class: Class::Compile, ..problem.clone() },
                        },
                    ));
                }
            }
            "✓" | "❯" | "↓" if indent(line) == 1 && !rest.contains(" > ") => {
                file = rest.split_once(" (").map(|(path, _)| path);
                reading.groups.extend(file.filter(|_| mark != "↓").map(str::to_owned));
            }
            "✓" | "↓" | "□" => {
                let retried = rest.rsplit_once(" (retry x").map(|(title, _)| title);
                let title = javascript::untimed(retried.unwrap_or(rest));
                let test = test(file.filter(|_| indent(line) > 1), title);
                reading.flaky.extend(retried.map(|_| Problem::default().in_test(test.clone())));
                if mark == "✓" { reading.passed.push(test) } else { reading.skipped.push(test) }
            }
            _ if line.starts_with('⎯')
                && (rest.starts_with("Uncaught Exception")
                    || rest.starts_with("Unhandled Rejection")) =>
            {
                reading.problems.push(error(below));
            }
            _ => {}
        }
    }
    reading.lists_passes = !reading.passed.is_empty() && reading.passed.len() >= passes;
    reading.has_unread |= !named.is_empty() || failed_files.is_some();
    let has_report = !reading.problems.is_empty() && lines.iter().any(|line| line.starts_with('⎯'));
    (reading.succeeded.is_some() || has_report).then_some(reading)
}

/// The start of `file > test` or `file [ file ]`.
fn file_of(title: &str) -> Option<&str> {
    title.split(" > ").next()?.split(" [ ").next()
}

fn without_project(title: &str) -> &str {
    title.strip_prefix('|').and_then(|rest| rest.split_once("| ")).map_or(title, |it| it.1)
}

/// A title starts with its file, unless it is listed below that file.
fn test(file: Option<&str>, title: &str) -> Test {
    let mut parts = title.split(" > ");
    Test::new(file.or_else(|| parts.next()), parts, "")
}

fn error(below: &[&str]) -> Problem {
    let report = block(below, |line| starts_with_any(line, &["⎯", " FAIL ", " Test Files "]));
    let mut problem = javascript::error_in(report);
    // The heading holds both values, unless it had to shorten them.
    if report.lines.first().is_some_and(|line| line.contains(": expected ") && !line.contains('…'))
    {
        problem.message = javascript::message(&report.lines[..1]);
        problem.is_cut = false;
    }
    problem
}
