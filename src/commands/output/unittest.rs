//! Python's unittest, and runners built on it such as Django's.

use super::scan::{GAP, labelled, number, starts_with_any, until};
use super::{Class, Problem, Reading, Test, doctest, python};

pub fn read(lines: &[&str]) -> Option<Reading> {
    let mut reading = Reading::default();
    // A docstring, or what the test prints, comes between its title and its result.
    let mut running = None;
    let mut verbose = false;
    let mut has_doctests = false;
    // The failures since the last tally. Each failing subtest has a heading, and counts as one.
    let mut headings = 0;
    for (at, line) in lines.iter().enumerate() {
        let below = &lines[at + 1..];
        let after_rule = at > 0 && lines[at - 1].starts_with("==========");
        if *line == GAP {
            running = None;
        } else if let Some(total) = total(line) {
            let Some(verdict) = until(&below[..below.len().min(3)], |_| false)
                .iter()
                .find(|it| starts_with_any(it, &["OK", "FAILED (", "NO TESTS"]))
            else {
                continue;
            };
            let left_out = labelled(verdict, "skipped=") + labelled(verdict, "expected failures=");
            reading.add_counts(total.saturating_sub(left_out), left_out);
            reading.add_verdict(verdict.starts_with("OK"));
            let failed = labelled(verdict, "(failures=") + labelled(verdict, "errors=");
            reading.add_tally(failed, std::mem::take(&mut headings));
        } else if let Some(title) = heading(line, after_rule) {
            let block = until(below, |line| {
                line.starts_with("==========")
                    || total(line).is_some()
                    || heading(line, false).is_some()
            });
            headings += 1;
            reading.problems.extend(failure(title, block, after_rule));
        } else {
            let (title, result) = line.split_once(" ...").unwrap_or((line, line));
            if let Some(test) = test(title.trim_start()) {
                (running, verbose) = (Some(test), true);
            } else if title.starts_with("Doctest: ") {
                // Since Python 3.15 it is `ok` even if one of its examples has failed.
                (running, has_doctests) = (None, true);
            }
            let result = result.trim_start();
            if result == "ok" {
                reading.passed.extend(running.take());
            } else if starts_with_any(result, &["skipped ", "expected failure"]) {
                reading.skipped.extend(running.take());
            } else if matches!(result, "FAIL" | "ERROR") {
                running = None;
            }
        }
    }
    reading.lists_passes = verbose && !has_doctests;
    reading.has_unread |= headings > 0;
    (reading.ran.is_some() || !reading.problems.is_empty()).then_some(reading)
}

/// The title in `FAIL: title`. Where a cut or a filter took the rule above it, it must name a test.
fn heading(line: &str, after_rule: bool) -> Option<&str> {
    let title = line.strip_prefix("FAIL: ").or_else(|| line.strip_prefix("ERROR: "))?;
    (after_rule || (title.starts_with("test") && test(title).is_some())).then_some(title)
}

fn total(line: &str) -> Option<usize> {
    let (total, rest) = number(line.strip_prefix("Ran ")?)?;
    starts_with_any(rest, &[" test in ", " tests in "]).then_some(total as usize)
}

fn failure(title: &str, block: &[&str], after_rule: bool) -> Option<Problem> {
    let problem = python::traceback(block).unwrap_or_default();
    let mut headings = [title].into_iter().chain(block.first().copied());
    if let Some(name) = headings.find_map(|line| line.strip_prefix("Doctest: ")) {
        let problem = match doctest::message(block) {
            // Nothing marks the end of what an example gave.
            Some(message) if block.contains(&"") => Problem { message, ..problem },
            _ => Problem { frames: problem.frames, ..Problem::default() },
        };
        return Some(problem.in_test(doctest::test(None, name)));
    }
    // A doctest's example has a number, and only the next line tells it from a subtest.
    if block.is_empty() && title.ends_with(']') {
        return None;
    }
    if title.contains("(unittest.loader._FailedTest") || title.starts_with("Failure: ") {
        return Some(Problem { class: Class::Compile, ..problem });
    }
    // No later run names `setUpClass` as passing, so it cannot stand as a test.
    let is_fixture = starts_with_any(title, &["setUp", "tearDown"]);
    let test = || test(title).or_else(|| generated(title).filter(|_| after_rule));
    Some(if is_fixture { problem } else { problem.in_test(test()?) })
}

/// From `tests.cart.test_sign(2, 'a')` or `test_sign(2) (tests.CartTest)`, as nose and generators of
/// tests write them.
fn generated(title: &str) -> Option<Test> {
    let owned = title.strip_suffix(')').and_then(|title| title.rsplit_once(") ("));
    let (call, class) = owned.map_or((title, ""), |(call, class)| (&title[..=call.len()], class));
    let (path, case) = call.split_at(call.find('(').unwrap_or(call.len()));
    let parts = class.split('.').chain(path.split('.')).filter(|part| !part.is_empty());
    (!path.contains(' ') && path.contains("test")).then(|| Test::new(None, parts, case))
}

/// From `test_sign (tests.CartTest.test_sign) (n=2)`. Before 3.11 the path ends at the class.
fn test(title: &str) -> Option<Test> {
    let (name, rest) = title.split_once(" (")?;
    let (path, case) = rest.split_once(')')?;
    if name.is_empty() || name.contains(' ') || path.contains(' ') || !path.contains('.') {
        return None;
    }
    let scope = path.strip_suffix(name).and_then(|it| it.strip_suffix('.')).unwrap_or(path);
    Some(Test::new(None, scope.split('.').chain([name]), case.trim()))
}
