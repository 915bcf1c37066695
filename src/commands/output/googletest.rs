//! GoogleTest.

use rustc_hash::FxHashSet;

use super::scan::{Block, GAP, block, count, number, place};
use super::{Class, Frame, Problem, Reading, Test};

pub fn read(lines: &[&str]) -> Option<Reading> {
    let mut reading = Reading::default();
    // The first failed assertion since the last result, which comes below it.
    let mut first: Option<Problem> = None;
    let mut running = None;
    // The failures of this run, which are listed again after its tally.
    let mut named = FxHashSet::default();
    let mut counted: Option<usize> = None;
    let mut passes = 0;
    let mut is_googletest = false;
    for (at, line) in lines.iter().enumerate() {
        let below = &lines[at + 1..];
        if *line == GAP {
            (first, running) = (None, None);
        } else if let Some(position) = line.strip_suffix(": Failure") {
            let ends = |it: &str| it.ends_with(": Failure") || it.ends_with(": Skipped");
            let body = block(below, |line| ends(line) || status(line).is_some());
            first.get_or_insert_with(|| report(position, body));
        }
        let Some((status, text)) = status(line) else { continue };
        is_googletest = true;
        let title = text.split([' ', ',']).next().unwrap_or(text);
        let problem = first.take();
        running = (status == "RUN").then_some(title);
        match status {
            "==========" if text.starts_with("Running ") || counted.is_some() => {
                if let Some(counted) = counted.take() {
                    reading.add_tally(counted, std::mem::take(&mut named).len());
                }
                counted = tally(text, below, &mut reading, &mut passes);
            }
            "==========" => counted = tally(text, below, &mut reading, &mut passes),
            _ if number(text).is_some() || !title.contains('.') => {}
            "OK" => reading.passed.push(test(title)),
            "SKIPPED" if counted.is_none() => reading.skipped.push(test(title)),
            "FAILED" if named.insert(title) => {
                reading.problems.push(problem.unwrap_or_default().in_test(test(title)));
            }
            _ => {}
        }
    }
    match counted {
        Some(counted) => reading.add_tally(counted, named.len()),
        None => reading.has_unread = true,
    }
    // The program died in a test, or the output ends there.
    reading.stopped_early |= running.is_some();
    reading.unfinished = running.map(|title| ("googletest", test(title)));
    reading.lists_passes = !reading.passed.is_empty() && reading.passed.len() >= passes;
    is_googletest.then_some(reading)
}

/// The word between the brackets of `[  FAILED  ] Cart.Refund (0 ms)`, and the rest.
fn status(line: &str) -> Option<(&str, &str)> {
    let (word, text) = line.strip_prefix('[')?.split_at_checked(10)?;
    let known = ["RUN", "OK", "FAILED", "SKIPPED", "PASSED", "==========", "----------"];
    Some((word.trim(), text.strip_prefix("] ")?)).filter(|(word, _)| known.contains(word))
}

/// Adds the counts of `7 tests from 3 test suites ran.` and the lines below it, and returns how many
/// failed. That is said last or not at all, so it is what the others leave.
fn tally(text: &str, below: &[&str], reading: &mut Reading, passes: &mut usize) -> Option<usize> {
    let (total, _) = number(text)?;
    let counts = below.iter().take(2).map_while(|line| status(line));
    let of =
        |word| counts.clone().find(|it| it.0 == word).map(|it| count(it.1, &["test", "tests"]));
    let (passed, skipped) = (of("PASSED")?, of("SKIPPED").unwrap_or(0));
    let failed = (total as usize).saturating_sub(passed + skipped);
    *passes += passed;
    reading.add_counts(passed + failed, skipped);
    reading.add_verdict(failed == 0);
    Some(failed)
}

/// From `Cart.Refund`, `Small/Signs.ArePositive/1` or, for a typed test, `Sizes/0.Grow`.
pub fn test(title: &str) -> Test {
    let (suite, method) = title.split_once('.').unwrap_or(("", title));
    let (name, value) = method.split_at(method.find('/').unwrap_or(method.len()));
    let mut scope: Vec<&str> = suite.split('/').filter(|part| !part.is_empty()).collect();
    let kind = scope.pop_if(|last| number(last).is_some()).map(|index| format!("/{index}"));
    Test::new(None, scope.into_iter().chain([name]), &(kind.unwrap_or_default() + value))
}

/// One failed assertion, whose position may be `unknown file`.
pub fn report(position: &str, Block { lines, is_cut }: Block) -> Problem {
    let text = block(lines, |line| line.is_empty() || line.starts_with("Stack trace:"));
    let frames: Vec<Frame> = place(position).map(|(frame, _)| frame).into_iter().collect();
    let problem = Problem::new(Class::Test, text.lines.join(" "), frames);
    if is_cut && text.is_cut { problem.shortened() } else { problem }
}
