//! `go test`, and Go's panics.

use rustc_hash::{FxHashMap, FxHashSet};

use super::scan::{GAP, block, indent, number, place, starts_with_any, until};
use super::{Class, Frame, Problem, Reading, Test};

pub fn read(lines: &[&str]) -> Option<Reading> {
    let mut reading = Reading { lists_passes: true, ..Reading::default() };
    let mut start = 0;
    for (at, line) in lines.iter().enumerate() {
        let Some(rest) = trailer(line) else { continue };
        // A package is named only after its tests.
        let package = rest.split(['\t', ' ']).next().unwrap_or(rest);
        let tests = &lines[std::mem::replace(&mut start, at + 1)..=at];
        let known = reading.problems.len();
        reading.add_verdict(line.starts_with("ok"));
        if rest.ends_with(" failed]") {
            reading.stopped_early = true;
        } else if !rest.ends_with("[no tests to run]") {
            reading.groups.push(package.to_owned());
            reading.lists_passes &= tests.iter().any(|line| line.starts_with("=== RUN "));
            read_package(Some(package), tests, &mut reading);
        }
        // Go counts nothing, but a package that failed has at least one failure.
        let named = reading.problems.len() - known;
        reading.add_tally(if line.starts_with("ok") { 0 } else { named.max(1) }, named);
    }
    // This is the last line if any package failed.
    if reading.succeeded == Some(true) && lines[start..].contains(&"FAIL") {
        reading.add_verdict(false);
        reading.add_tally(1, 0);
    }
    if lines[start..].iter().any(|line| starts_with_any(line, &["=== RUN ", "--- FAIL: "])) {
        read_package(None, &lines[start..], &mut reading);
        reading.has_unread = true;
        reading.stopped_early = true;
    } else if reading.succeeded? && reading.groups.is_empty() {
        reading.ran = Some(0);
    }
    reading.left_out = reading.skipped.len();
    reading.interrupted = lines.contains(&"signal: interrupt");
    Some(reading)
}

/// What follows `ok` or `FAIL` in the line that ends a package. A terminal or a copy may have turned
/// its tabs into spaces.
pub fn trailer(line: &str) -> Option<&str> {
    let tabbed = line.strip_prefix("ok  \t").or_else(|| line.strip_prefix("FAIL\t"));
    let spaced = || {
        let rest = line.strip_prefix("ok      ").or_else(|| line.strip_prefix("FAIL    "))?;
        let outcome = rest.split_once(' ')?.1.trim_start();
        (number(outcome).is_some() || outcome.starts_with(['(', '['])).then_some(rest)
    };
    tabbed.or_else(spaced)
}

/// From `TestRefund/negative`.
pub fn test(package: Option<&str>, title: &str) -> Test {
    let (name, case) = title.split_at(title.find('/').unwrap_or(title.len()));
    Test::new(None, package.into_iter().chain([name]), case)
}

/// The error in what one failed test printed, as a report holds it.
pub fn error(lines: &[&str]) -> Option<Problem> {
    let logged = || {
        let at = lines.iter().rposition(|line| position(line).is_some())?;
        let (frame, first) = position(lines[at])?;
        let more = until(&lines[at + 1..], |line| indent(line) <= indent(lines[at]));
        Some(Problem::new(Class::Test, fold(first, more), vec![frame]))
    };
    panic(lines).or_else(logged)
}

fn read_package(package: Option<&str>, lines: &[&str], reading: &mut Reading) {
    let mut pieces = lines.split(|line| *line == GAP);
    let last = pieces.next_back().unwrap_or_default();
    // What comes before a gap may be of another package, where tests may have the same names.
    let passed = reading.passed.len();
    for piece in pieces {
        read_tests(None, piece, reading);
    }
    reading.passed.truncate(passed);
    read_tests(package, last, reading);
}

fn read_tests(package: Option<&str>, lines: &[&str], reading: &mut Reading) {
    let test = |title: &str| test(package, title);
    let mut failed = Vec::new();
    // Errors and logs look alike. The last is kept, as `Fatal` ends a test.
    let mut last_errors: FxHashMap<&str, Problem> = FxHashMap::default();
    let mut current = "";
    for (at, line) in lines.iter().enumerate() {
        let text = line.trim_start();
        if let Some(rest) = line.strip_prefix("=== ") {
            current = rest.rsplit(' ').next().unwrap_or(rest);
        } else if let Some((status, rest)) =
            text.strip_prefix("--- ").and_then(|rest| rest.split_once(": "))
        {
            current = rest.split(' ').next().unwrap_or(rest);
            match status {
                "PASS" => reading.passed.push(test(current)),
                "SKIP" => reading.skipped.push(test(current)),
                "FAIL" => failed.push(current),
                _ => {}
            }
        } else if let Some((frame, first)) = logged(line) {
            let ends = |next: &str| indent(next) <= indent(line) || logged(next).is_some();
            let more = block(&lines[at + 1..], ends);
            let mut error = Problem::new(Class::Test, fold(first, more.lines), vec![frame]);
            if more.is_cut {
                error.forget_message();
            }
            reading.is_cut |= current.is_empty();
            last_errors.insert(current, error);
        }
    }
    let bare = || {
        let message = lines.iter().find(|line| line.starts_with("panic: "))?;
        let has_failed = package.is_some() && lines.last()?.starts_with("FAIL");
        (has_failed && failed.is_empty()).then(|| Problem::new(Class::Crash, *message, Vec::new()))
    };
    let mut crash = panic(lines).or_else(bare);
    reading.stopped_early |= crash.is_some();
    // The harness recovers a panic on a test's own goroutine, to name the test before it dies.
    if lines.iter().any(|line| line.starts_with("panic: ") && line.contains(" [recovered")) {
        reading.is_cut |= failed.is_empty();
        last_errors.extend(failed.last().copied().zip(crash.take()));
    }
    let parents: FxHashSet<&str> =
        failed.iter().filter_map(|it| Some(it.rsplit_once('/')?.0)).collect();
    let mut seen = FxHashSet::default();
    for title in failed.iter().filter(|title| !parents.contains(*title) && seen.insert(*title)) {
        reading.problems.push(last_errors.remove(title).unwrap_or_default().in_test(test(title)));
    }
    reading.problems.extend(crash);
}

fn logged(line: &str) -> Option<(Frame, &str)> {
    position(line).filter(|_| line.starts_with("    ") || line.starts_with('\t'))
}

fn position(line: &str) -> Option<(Frame, &str)> {
    let (frame, rest) = place(line.trim_start())?;
    Some((frame, rest.strip_prefix(':')?)).filter(|(frame, _)| frame.path.ends_with(".go"))
}

/// Leaves out what testify adds: places, and a diff of the values that it has just given.
fn fold(first: &str, more: &[&str]) -> String {
    let more = more.iter().map(|line| line.trim_start());
    let more = more.take_while(|line| !starts_with_any(line, &["Diff:", "Test:", "--- "]));
    let more = more.filter(|line| !starts_with_any(line, &["Error Trace:", "/"]));
    [first].into_iter().chain(more).collect::<Vec<_>>().join(" ")
}

pub fn panic(lines: &[&str]) -> Option<Problem> {
    let at = lines.iter().position(|line| starts_with_any(line, &["panic: ", "fatal error: "]))?;
    let stack = at
        + until(&lines[at..], |_| false).iter().position(|line| line.starts_with("goroutine "))?;
    let called = |pair: &[&str]| {
        let function = pair[0].rsplit_once('(')?.0;
        let in_harness = function == "panic"
            || starts_with_any(function, &["testing.", "runtime.", "created by "]);
        let frame = place(pair[1].strip_prefix('\t')?).filter(|_| !in_harness)?.0;
        // Closures are `Outer.func1.2`, and generic functions `Name[...]`.
        let mut names = function.trim_end_matches("[...]").rsplit('.');
        let name = names.find(|name| name.trim_start_matches("func").parse::<u32>().is_err());
        Some(frame.inside(name.unwrap_or("")))
    };
    let frames = until(&lines[stack..], str::is_empty).windows(2).rev().filter_map(called);
    let message = lines[at].split(" [recovered").next().unwrap_or("");
    Some(Problem::new(Class::Crash, message, frames.collect()))
}
