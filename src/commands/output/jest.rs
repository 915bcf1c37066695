//! Jest.

use rustc_hash::FxHashSet;

use super::scan::{Block, GAP, block, count, indent, starts_with_any};
use super::{Class, Problem, Reading, Test, javascript};

/// Starts the report of a try that failed, with `logErrorsBeforeRetry`.
const RETRIED: &str = " LOGGING RETRY ERRORS  ";

pub fn read(lines: &[&str]) -> Option<Reading> {
    let mut reading = Reading::default();
    let mut file = None;
    let mut passes = 0;
    // The `describe` titles above this line, while the list below a file's name lasts.
    let mut titles: Option<Vec<&str>> = None;
    // Where the problems of the current run start, and how many files its summary says failed.
    let mut start = 0;
    let mut failed_files = None;
    let mut reported = FxHashSet::default();
    let mut retried = Vec::new();
    for (at, line) in lines.iter().enumerate() {
        if *line == GAP {
            (file, titles) = (None, None);
        } else if let Some(path) = suite(line) {
            reading.groups.push(path.to_owned());
            (file, titles) = (Some(path), Some(Vec::new()));
        } else if *line == "Test run was interrupted." {
            reading.interrupted = true;
        } else if line.starts_with("Test Suites: ") && line.ends_with(" total") {
            reading.add_verdict(count(line, &["failed"]) == 0);
            failed_files = Some(count(line, &["failed"]));
            reading.stopped_early |= line.contains(" of ") && !line.contains("skipped");
        } else if line.starts_with("Tests: ") && line.ends_with(" total") {
            passes += count(line, &["passed"]);
            reading
                .add_counts(count(line, &["passed", "failed"]), count(line, &["skipped", "todo"]));
            let problems =
                &reading.problems[std::mem::replace(&mut start, reading.problems.len())..];
            let (tests, files) = count_named(problems);
            reading.add_tally(count(line, &["failed"]), tests);
            // A file that did not load has no tests to count.
            reading.has_unread |= failed_files.take().is_none_or(|failed| files < failed);
            file = None;
            let failed: FxHashSet<_> = reported.drain().map(|(_, title)| title).collect();
            let passed = retried.drain(..).filter(|(title, _)| !failed.contains(title));
            reading
                .flaky
                .extend(passed.filter(|_| tests >= count(line, &["failed"])).map(|it| it.1));
        } else if let Some(title) = line.strip_prefix("  ● ") {
            titles = None;
            let problem = failure(file, title, block(&lines[at + 1..], ends_report));
            // A test has a report for each of its errors.
            let is_whole = problem.as_ref().is_some_and(|it| it.test.is_some() && !it.is_cut);
            if !is_whole || reported.insert((file, title)) {
                reading.problems.extend(problem);
            }
        } else if let Some(title) = line.strip_prefix(RETRIED) {
            let report = block(lines.get(at + 2..).unwrap_or_default(), ends_report);
            retried.extend(failure(None, title, report).map(|problem| (title, problem)));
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
    reading.has_unread |= start < reading.problems.len() || failed_files.is_some();
    let has_failing_file = !reading.groups.is_empty() && !reading.problems.is_empty();
    (reading.succeeded.is_some() || has_failing_file).then_some(reading)
}

fn ends_report(line: &str) -> bool {
    let starts = ["  ● ", "Test Suites: ", "Tests: ", "Summary of all", RETRIED, " RETRY "];
    starts_with_any(line, &starts) || suite(line).is_some()
}

/// How many different tests and files have failed. A long run repeats its failures at the end, and
/// where a file's name was cut off, its failures may be those that are repeated under that name.
fn count_named(problems: &[Problem]) -> (usize, usize) {
    let tests: FxHashSet<&Test> = problems.iter().flat_map(|problem| &problem.test).collect();
    let (placed, unplaced): (Vec<&Test>, Vec<&Test>) =
        tests.into_iter().partition(|test| test.file.is_some());
    let titles: FxHashSet<_> = placed.iter().map(|test| (&test.scope, &test.name)).collect();
    let others =
        unplaced.iter().filter(|test| !titles.contains(&(&test.scope, &test.name))).count();
    let files: FxHashSet<_> = placed.iter().map(|test| &test.file).collect();
    let unloaded = problems.iter().filter(|problem| problem.test.is_none()).count();
    (placed.len() + others, files.len().max(others.min(1)) + unloaded)
}

/// The path in `FAIL project src/cart.test.js (5.1 s)`.
fn suite(line: &str) -> Option<&str> {
    let line = line.strip_prefix(' ').unwrap_or(line);
    let rest = line.strip_prefix("PASS ").or_else(|| line.strip_prefix("FAIL "))?;
    rest.split(" (").next()?.rsplit(' ').next()
}

fn failure(file: Option<&str>, title: &str, block: Block) -> Option<Problem> {
    // Jest's own notices have a second space after the mark.
    if title == "Console" || title.starts_with(' ') || title.starts_with("Cannot log after tests") {
        return None;
    }
    let mut problem = javascript::error_in(block);
    // Source maps make Jest name what a line calls, not the function that it is in.
    problem.frames.iter_mut().for_each(|frame| frame.function = None);
    Some(match title {
        "Test suite failed to run" => Problem { class: Class::Compile, ..problem },
        _ => problem.in_test(Test::new(file, title.split(" › "), "")),
    })
}
