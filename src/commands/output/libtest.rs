//! Rust's own test harness, doc tests included, and Rust's panics.

use rustc_hash::{FxHashMap, FxHashSet};

use super::scan::{Block, GAP, between, block, count, number, place, starts_with_any, until};
use super::{Class, Frame, Problem, Reading, Test, nextest_bounds};

pub fn read(lines: &[&str]) -> Option<Reading> {
    let mut reading = Reading::default();
    // Where the current binary's lines start, and how many tests it announced.
    let mut start = 0;
    let mut announced = None;
    let mut passes = 0;
    // The binaries that failed by their own tally, and those that cargo says did.
    let mut tallied_binaries = 0;
    let mut failed_binaries = 0;
    let mut in_nextest = false;
    for (at, line) in lines.iter().enumerate() {
        in_nextest =
            (in_nextest || nextest_bounds::is_start(line)) && !nextest_bounds::is_summary(line);
        if in_nextest {
            start = at + 1;
        } else if let Some(tests) = announcement(line) {
            if announced.replace(tests).is_some() {
                read_binary(&lines[start..=at], &mut reading);
                reading.stopped_early = true;
                reading.has_unread = true;
            }
            start = at;
        } else if starts_with_any(line, &["test result: ok. ", "test result: FAILED. "]) {
            let named = read_binary(&lines[start..=at], &mut reading);
            start = at + 1;
            passes += count(line, &["passed"]);
            let ran = count(line, &["passed", "failed"]);
            reading.add_counts(ran, count(line, &["ignored", "filtered"]));
            reading.add_verdict(line.starts_with("test result: ok"));
            reading.add_tally(count(line, &["failed"]), named);
            tallied_binaries += usize::from(line.starts_with("test result: FAILED"));
            reading.is_cut |= announced.take() != Some(ran + count(line, &["ignored", "measured"]));
        } else if line.starts_with("error: test failed, to rerun") {
            // Without `--no-fail-fast`, which counts the targets at the end, later ones never run.
            reading.stopped_early = true;
            failed_binaries += 1;
        } else if line.starts_with("error: ") && line.ends_with(" failed:") {
            reading.stopped_early = false;
            failed_binaries = failed_binaries.max(count(line, &["target", "targets"]));
        }
    }
    let is_failure = |line: &&str| line.starts_with("test ") && line.ends_with(" ... FAILED");
    if announced.is_some() || lines[start..].iter().any(is_failure) {
        read_binary(&lines[start..], &mut reading);
        reading.stopped_early = true;
        reading.has_unread = true;
    }
    if failed_binaries > tallied_binaries {
        reading.add_verdict(false);
        reading.has_unread = true;
    }
    reading.lists_passes = reading.passed.len() >= passes;
    let named = !reading.passed.is_empty() || !reading.problems.is_empty();
    (reading.ran.is_some() || named).then_some(reading)
}

/// The number in `running 6 tests`.
pub fn announcement(line: &str) -> Option<usize> {
    let (tests, rest) = number(line.strip_prefix("running ")?)?;
    matches!(rest, " test" | " tests").then_some(tests as usize)
}

/// Returns how many failures it names.
fn read_binary(lines: &[&str], reading: &mut Reading) -> usize {
    let mut failed = Vec::new();
    let mut printed: FxHashMap<&str, Block> = FxHashMap::default();
    // With `--nocapture`, a test's own output comes between its title and its result.
    let mut running = None;
    let mut in_list = false;
    for (at, line) in lines.iter().enumerate() {
        let below = &lines[at + 1..];
        let titled = line.strip_prefix("test ").and_then(|rest| rest.split_once(" ..."));
        if let Some((title, _)) = titled {
            running = Some(title.trim_end_matches(" - should panic"));
        }
        let result = titled.map_or(*line, |(_, result)| result.trim_start());
        match (result.split(',').next(), running) {
            (Some("ok"), Some(title)) => reading.passed.push(test(title)),
            (Some("ignored"), Some(title)) => reading.skipped.push(test(title)),
            (Some("FAILED"), Some(title)) => failed.push(title),
            _ if *line == GAP => in_list = false,
            _ => {
                if let Some(title) = between(line, "---- ", " stdout ----") {
                    let ends = |line: &str| line == "failures:" || line.starts_with("---- ");
                    printed.insert(title, block(below, ends));
                } else if let Some(thread) = thread(line) {
                    let rest = block(below, |line| self::thread(line).is_some());
                    let lines = &lines[at..=at + rest.lines.len()];
                    printed.entry(thread).or_insert(Block { lines, ..rest });
                } else if in_list && let Some(title) = line.strip_prefix("    ") {
                    failed.push(title);
                    continue;
                }
                in_list = *line == "failures:";
                continue;
            }
        }
        running = None;
    }
    let mut seen = FxHashSet::default();
    for title in failed.into_iter().filter(|title| seen.insert(*title)) {
        let mut problem = failure(printed.get(title).copied().unwrap_or_default());
        // A doc test is compiled from generated code, so only its title gives a true line.
        if let Some((file, _, line)) = doc_test(title) {
            problem.frames = vec![Frame::new(file, line)];
        }
        reading.problems.push(problem.in_test(test(title)));
    }
    seen.len()
}

pub fn test(title: &str) -> Test {
    match doc_test(title) {
        Some((file, "", _)) => Test::new(Some(file), [file], "(doc)"),
        Some((file, item, _)) => Test::new(Some(file), item.split("::"), "(doc)"),
        None => Test::new(None, title.split("::"), ""),
    }
}

/// The parts of `src/lib.rs - refund (line 1)`.
fn doc_test(title: &str) -> Option<(&str, &str, u32)> {
    let (file, rest) = title.split_once(" - ")?;
    let (item, line) = rest.split_once("(line ")?;
    Some((file, item.trim(), number(line)?.0))
}

/// Why a test failed, from what it printed.
pub fn failure(printed: Block) -> Problem {
    panic(printed).unwrap_or_else(|| {
        // A panic may have followed the cut, and then an error before it was only logged.
        let lines = if printed.is_cut { &[] } else { printed.lines };
        let starts = ["Error: ", "error[", "error: ", "note: test did not panic"];
        let mut trimmed = lines.iter().map(|line| line.trim_start());
        let line = trimmed.find(|line| starts_with_any(line, &starts)).unwrap_or("");
        let line = line.trim_start_matches("note: ");
        match line.rsplit_once(" at ").and_then(|(text, at)| Some((text, place(at)?))) {
            Some((text, (frame, ""))) => Problem::new(Class::Crash, text, vec![frame]),
            _ => Problem::new(Class::Crash, line, Vec::new()),
        }
    })
}

fn thread(line: &str) -> Option<&str> {
    let (name, rest) = line.trim_start().strip_prefix("thread '")?.split_once('\'')?;
    rest.contains(" panicked at ").then_some(name)
}

/// The first panic, since those of other threads usually follow from it.
pub fn panic(Block { lines, is_cut }: Block) -> Option<Problem> {
    let at = lines.iter().position(|line| thread(line).is_some())?;
    let site = place(lines[at].split_once(" panicked at ")?.1)?.0;
    let below = until(&lines[at + 1..], |line| thread(line).is_some());
    let ends = ["note: ", "stack backtrace:", "FAILED", "test ", "error: "];
    let text = until(below, |line| line.is_empty() || starts_with_any(line.trim_start(), &ends));
    let called = |pair: &[&str]| {
        let function = number(pair[0].trim_start())?.1.trim_end_matches("::{{closure}}");
        let frame = place(pair[1].trim_start().strip_prefix("at ")?)?.0;
        let in_std = frame.path.starts_with("/rustc/") || frame.path.contains("/rustlib/");
        (!in_std).then(|| frame.inside(function.rsplit([':', ' ']).next().unwrap_or("")))
    };
    let mut frames: Vec<Frame> = below.windows(2).rev().filter_map(called).collect();
    if frames.is_empty() {
        frames.push(site);
    }
    let problem = Problem::new(Class::Crash, text.join(" "), frames);
    let next = lines.get(at + 1 + text.len());
    Some(if next.map_or(is_cut, |next| *next == GAP) { problem.shortened() } else { problem })
}
