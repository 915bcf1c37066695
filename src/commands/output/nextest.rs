//! cargo-nextest.

use super::nextest_bounds::{is_start, is_summary};
use super::scan::{count, starts_with_any, until};
use super::{Reading, libtest};

pub fn read(lines: &[&str]) -> Option<Reading> {
    let mut reading = Reading::default();
    let mut running = false;
    let mut passes = 0;
    for (at, line) in lines.iter().enumerate() {
        if is_start(line) {
            running = true;
        } else if is_summary(line) {
            // The failures are listed again below it, without their output.
            running = false;
            passes += count(line, &["passed"]);
            let failed = count(line, &["failed", "timed"]);
            reading.add_counts(count(line, &["passed"]) + failed, count(line, &["skipped"]));
            reading.add_verdict(failed == 0);
            reading.stopped_early |= line.contains('/');
        } else if starts_with_any(
            line.trim_start(),
            &["Cancelling due to int", "Canceling due to int"],
        ) {
            reading.interrupted = true;
        } else if running && let Some((status, title)) = result(line) {
            let test = libtest::test(title);
            match status {
                "PASS" | "LEAK" => reading.passed.push(test),
                "SKIP" => reading.skipped.push(test),
                _ if starts_with_any(status, &["FAIL", "SIG", "TIMEOUT", "ABORT"]) => {
                    let printed = until(&lines[at + 1..], |line| result(line).is_some());
                    let mut problem = libtest::failure(printed).in_test(test);
                    if problem.message.is_empty() {
                        problem.message = status.to_owned();
                    }
                    reading.problems.push(problem);
                }
                _ => {}
            }
        }
    }
    reading.stopped_early |= running;
    reading.lists_passes = reading.passed.len() >= passes;
    (running || reading.ran.is_some()).then_some(reading)
}

/// The status and the test of `FAIL [   0.023s] (2/5) shop tests::parses`.
fn result(line: &str) -> Option<(&str, &str)> {
    let (status, rest) = line.split_once(" [")?;
    // Statuses are right-aligned in twelve columns; a retry puts `TRY 2` before its own.
    let word = status.rsplit(' ').next().filter(|_| status.len() == 12)?;
    Some((word, rest.split_once("] ")?.1.rsplit(' ').next()?))
}
