//! Vitest.

use super::scan::{count, indent, until};
use super::{Class, Problem, Reading, Test, javascript};

pub fn read(lines: &[&str]) -> Option<Reading> {
    let mut reading = Reading::default();
    let mut file = None;
    let mut passes = 0;
    // Tests that fail alike are listed together, above one error.
    let mut failed = Vec::new();
    for (at, line) in lines.iter().enumerate() {
        let Some((mark, rest)) = line.trim_start().split_once(' ') else { continue };
        let rest = without_project(rest.trim_start());
        let below = &lines[at + 1..];
        match mark {
            "Test" if rest.starts_with("Files ") && line.starts_with(' ') => {
                reading.add_verdict(count(rest, &["failed"]) == 0);
            }
            "Tests" if indent(line) == 6 => {
                passes += count(rest, &["passed"]);
                reading.add_counts(
                    count(rest, &["passed", "failed"]),
                    count(rest, &["skipped", "todo"]),
                );
            }
            "Errors" if indent(line) == 5 => reading.add_verdict(false),
            "FAIL" if line.starts_with(" FAIL ") => {
                failed.push(rest);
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
                let test = test(file.filter(|_| indent(line) > 1), javascript::untimed(rest));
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
    reading.succeeded.is_some().then_some(reading)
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
    let block = until(below, |line| line.starts_with('⎯') || line.starts_with(" FAIL "));
    let mut problem = javascript::error(block);
    // The heading holds both values, unless it had to shorten them.
    if block.first().is_some_and(|line| line.contains(": expected ") && !line.contains('…')) {
        problem.message = javascript::message(&block[..1]);
    }
    problem
}
