//! CTest. Where it shows what a failing test printed, that is read as GoogleTest or Catch2.

use super::scan::{GAP, block, count, identifier, number, starts_with_any};
use super::{Class, Problem, Reading, Test, catch2, googletest, unknown};

pub fn read(lines: &[&str]) -> Option<Reading> {
    let mut reading = Reading::default();
    // The names of this run's failures, which are listed again after its tally.
    let mut named = Vec::new();
    let mut counted = None;
    let mut in_list = false;
    let mut last_result = 0;
    for (at, line) in lines.iter().enumerate() {
        if (is_start(line) || is_tally(line))
            && let Some(counted) = counted.take()
        {
            reading.add_tally(counted, std::mem::take(&mut named).len());
        }
        if is_tally(line) {
            let failed = line.split_once(", ").map_or(0, |(_, rest)| count(rest, &["tests"]));
            let total = line.rsplit(' ').next().and_then(number).map_or(0, |it| it.0 as usize);
            reading.add_counts(total.saturating_sub(reading.skipped.len()), reading.skipped.len());
            reading.add_verdict(failed == 0);
            counted = Some(failed);
        } else if let Some((id, name, status)) = result(line) {
            let above = &lines[std::mem::replace(&mut last_result, at)..at];
            if status.starts_with("Passed") {
                reading.passed.push(test(name));
                // `--repeat until-pass` runs it again.
                if named.pop_if(|failed| *failed == name).is_some() {
                    reading.move_to_flaky(0, |failed| *failed == test(name));
                }
            } else if starts_with_any(status, &["Skipped", "Not Run (Disabled)"]) {
                reading.skipped.push(test(name));
            } else if !named.contains(&name) {
                named.push(name);
                read_failure(name, status, &printed(id, above, &lines[at + 1..]), &mut reading);
            }
        } else if let Some((name, status)) = listed(line).filter(|_| in_list)
            && !named.contains(&name)
        {
            named.push(name);
            read_failure(name, status, &[], &mut reading);
        }
        in_list = *line == "The following tests FAILED:" || (in_list && listed(line).is_some());
    }
    match counted {
        Some(counted) => reading.add_tally(counted, named.len()),
        None => reading.has_unread = true,
    }
    (counted.is_some() || last_result > 0 || !named.is_empty()).then_some(reading)
}

pub fn is_start(line: &str) -> bool {
    line.starts_with("Test project ")
}

/// `33% tests passed, 4 tests failed out of 6`.
pub fn is_tally(line: &str) -> bool {
    number(line).is_some_and(|(_, rest)| rest.starts_with("% tests passed"))
}

/// The number, name and status in `2/6 Test #2: Cart.Refund ......***Failed    0.00 sec`.
fn result(line: &str) -> Option<(u32, &str, &str)> {
    let (progress, rest) = line.split_once("Test ")?;
    let (id, rest) = number(rest.trim_start().strip_prefix('#')?)?;
    let (name, rest) = rest.strip_prefix(": ")?.strip_suffix(" sec")?.rsplit_once(" .")?;
    let status = rest.rsplit_once(' ')?.0.trim_matches(['.', '*', ' ']);
    let is_progress = progress.chars().all(|c| c.is_ascii_digit() || " /".contains(c));
    is_progress.then_some((id, name, status))
}

/// The name and status in `  2 - Cart.Refund (Failed)`.
fn listed(line: &str) -> Option<(&str, &str)> {
    let (name, rest) = number(line.trim_start())?.1.strip_prefix(" - ")?.rsplit_once(" (")?;
    Some((name, rest.split_once(')')?.0))
}

/// `--verbose` shows a test's output above its result, after its number. `--output-on-failure`
/// shows it below.
fn printed<'a>(id: u32, above: &[&'a str], below: &[&'a str]) -> Vec<&'a str> {
    let prefix = format!("{id}:");
    let own = |line: &&'a str| match line.strip_prefix(&prefix) {
        Some(rest) => Some(rest.strip_prefix(' ').unwrap_or(rest)),
        None => (*line == GAP).then_some(GAP),
    };
    if above.iter().any(|line| line.starts_with(&prefix)) {
        let is_own_line = |line: &&str| {
            !starts_with_any(line, &["Test command: ", "Test timeout ", "Working Directory: "])
        };
        return above.iter().filter_map(own).filter(is_own_line).chain([""]).collect();
    }
    let ends = |line: &str| {
        line.trim_start().starts_with("Start ") || result(line).is_some() || is_tally(line)
    };
    let output = block(below, ends);
    output.lines.iter().copied().chain(output.is_cut.then_some(GAP)).collect()
}

fn read_failure(name: &str, status: &str, printed: &[&str], reading: &mut Reading) {
    let own = test(name);
    let inner = googletest::read(printed).or_else(|| catch2::read(printed)).unwrap_or_default();
    // One of CTest's tests may be a program with many, which another run may name or not. So a
    // test that this run does not name may have failed.
    reading.has_unread |= inner.has_unread
        || inner.problems.is_empty()
        || inner.problems.iter().any(|it| it.test.as_ref().is_none_or(|it| it.name != own.name));
    if !inner.problems.is_empty() {
        return reading.problems.extend(inner.problems);
    }
    let problem = match unknown::error_in(printed) {
        _ if !status.starts_with("Failed") => Problem::new(Class::Test, status, Vec::new()),
        Some(error) if !printed.contains(&GAP) => error,
        _ => Problem::default(),
    };
    reading.problems.push(problem.in_test(own));
}

/// CMake names each test that it discovers in a GoogleTest program as that does.
fn test(name: &str) -> Test {
    let is_discovered = identifier(name).is_some_and(|(_, rest)| rest.starts_with(['.', '/']));
    if is_discovered && !name.contains(' ') {
        googletest::test(name)
    } else {
        Test::new(None, [name], "")
    }
}
