//! cargo-nextest.

use rustc_hash::{FxHashMap, FxHashSet};

use super::nextest_bounds::{is_start, is_summary};
use super::scan::{block, count, starts_with_any};
use super::{Problem, Reading, libtest};

pub fn read(lines: &[&str]) -> Option<Reading> {
    let mut reading = Reading::default();
    let mut running = false;
    let mut passes = 0;
    // The failures that the summary counts. They are listed again below it, without their output.
    let mut counted = None;
    let mut named = FxHashSet::default();
    // With retries, only that list says which tests failed in the end.
    let mut tries = FxHashMap::default();
    for (at, line) in lines.iter().enumerate() {
        if (is_start(line) || is_summary(line))
            && let Some(counted) = counted.take()
        {
            reading.add_tally(counted, std::mem::take(&mut named).len());
        }
        if is_start(line) {
            reading.has_unread |= running;
            running = true;
        } else if is_summary(line) {
            running = false;
            passes += count(line, &["passed"]);
            let failed = count(line, &["failed", "timed"]);
            counted = Some(failed);
            reading.add_counts(count(line, &["passed"]) + failed, count(line, &["skipped"]));
            reading.add_verdict(failed == 0);
            reading.stopped_early |= line.contains('/');
        } else if starts_with_any(
            line.trim_start(),
            &["Cancelling due to int", "Canceling due to int"],
        ) {
            reading.interrupted = true;
        } else if let Some((status, title)) = result(line) {
            let test = libtest::test(title);
            let key = (line.rsplit(' ').nth(1), title);
            let has_failed = starts_with_any(status, &["FAIL", "SIG", "TIMEOUT", "ABORT"]);
            let is_try = line.trim_start().starts_with("TRY ");
            if has_failed && counted.is_none() {
                let problem = failure(status, &lines[at + 1..]).in_test(test);
                if is_try {
                    tries.insert(key, problem);
                } else {
                    named.insert(key);
                    reading.problems.push(problem);
                }
            } else if has_failed {
                if named.insert(key) {
                    reading.problems.push(tries.remove(&key).unwrap_or_default().in_test(test));
                }
            } else if counted.is_none() && matches!(status, "PASS" | "LEAK") {
                reading.flaky.extend(tries.remove(&key));
                reading.passed.push(test);
            } else if line.trim_start().starts_with("FLAKY ") {
                reading.flaky.extend(tries.remove(&key));
            } else if counted.is_none() && status == "SKIP" {
                reading.skipped.push(test);
            }
        }
    }
    if let Some(counted) = counted {
        reading.add_tally(counted, named.len());
    }
    reading.stopped_early |= running;
    reading.has_unread |= running || !tries.is_empty();
    reading.lists_passes = reading.passed.len() >= passes;
    (running || reading.ran.is_some() || !reading.problems.is_empty() || !tries.is_empty())
        .then_some(reading)
}

fn failure(status: &str, below: &[&str]) -> Problem {
    let printed = block(below, |line| result(line).is_some());
    let mut problem = libtest::failure(printed);
    // A signal or a timeout is a reason in itself.
    if problem.message.is_empty() && !problem.is_cut && (status != "FAIL" || !printed.is_cut) {
        problem.message = status.to_owned();
        problem.is_cut = status == "FAIL";
    }
    problem
}

/// The status and the test of `FAIL [   0.023s] (2/5) shop tests::parses`.
fn result(line: &str) -> Option<(&str, &str)> {
    let (status, rest) = line.split_once(" [")?;
    // Statuses are right-aligned in twelve columns; a retry puts `TRY 2` before its own.
    let word = status.rsplit(' ').next().filter(|_| status.len() == 12)?;
    Some((word, rest.split_once("] ")?.1.rsplit(' ').next()?))
}
