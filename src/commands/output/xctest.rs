//! XCTest, under `swift test` and `xcodebuild`.

use super::scan::{GAP, between, count, place, starts_with_any};
use super::{Class, Problem, Reading, Test};

pub fn read(lines: &[&str]) -> Option<Reading> {
    let mut reading = Reading { lists_passes: true, ..Reading::default() };
    let mut running = None;
    // The first error of the running test.
    let mut first: Option<Problem> = None;
    // The tally counts failed assertions, and not tests.
    let mut errors = 0;
    let mut start = 0;
    let mut is_xctest = false;
    for (at, line) in lines.iter().enumerate() {
        if *line == GAP {
            (running, first) = (None, None);
        } else if let Some((title, status)) = result(line) {
            is_xctest = true;
            let error = first.take();
            running = (status == "started").then_some(title);
            match status {
                "passed" => reading.passed.push(test(title)),
                "skipped" => reading.skipped.push(test(title)),
                "failed" => reading.problems.push(error.unwrap_or_default().in_test(test(title))),
                _ => {}
            }
        } else if let Some((frame, rest)) = place(line)
            && let Some((_, message)) =
                rest.strip_prefix(": error: ").and_then(|it| it.split_once(" : "))
        {
            errors += 1;
            // Without the line that started the test, an earlier error may be missing.
            let error = Problem::new(Class::Test, message, vec![frame]);
            first.get_or_insert(Problem { is_cut: running.is_none(), ..error });
        } else if let Some(title) = running.filter(|_| line.contains("Fatal error: ")) {
            let frames = Vec::from_iter(place(line).map(|(frame, _)| frame));
            let message = line.find("Fatal error: ").map_or(*line, |at| &line[at..]);
            reading.problems.push(Problem::new(Class::Test, message, frames).in_test(test(title)));
            reading.stopped_early = true;
        } else if at > 0 && ends_run(lines[at - 1]) && line.trim_start().starts_with("Executed ") {
            is_xctest = true;
            let (total, rest) = line.split_once(", with ").unwrap_or((line, ""));
            let skipped = count(rest, &["test", "tests"]);
            let failed = count(rest, &["failure", "failures"]);
            reading.add_counts(count(total, &["test", "tests"]).saturating_sub(skipped), skipped);
            reading.add_verdict(failed == 0);
            let named =
                reading.problems.len() - std::mem::replace(&mut start, reading.problems.len());
            let unseen = failed.saturating_sub(std::mem::take(&mut errors));
            reading.add_tally((named + unseen).max(failed.min(1)), named);
        }
    }
    reading.has_unread |= reading.tallies == 0 || start < reading.problems.len();
    is_xctest.then_some(reading)
}

/// Each suite has a tally. That of the outermost is the run's.
fn ends_run(line: &str) -> bool {
    starts_with_any(line, &["Test Suite 'All tests' ", "Test Suite 'Selected tests' "])
}

/// The title and the status in `Test Case 'CartTests.testRefund' failed (0.002 seconds)`.
pub fn result(line: &str) -> Option<(&str, &str)> {
    let rest = line.strip_prefix("Test Case '").or_else(|| line.strip_prefix("Test case '"))?;
    let (title, rest) = rest.split_once("' ")?;
    Some((title, rest.split([' ', '.']).next()?))
}

/// On Apple's systems a title is `-[ShopTests.CartTests testRefund]`.
fn test(title: &str) -> Test {
    let title = between(title, "-[", "]").unwrap_or(title).trim_end_matches("()");
    Test::new(None, title.split(['.', ' ']), "")
}
