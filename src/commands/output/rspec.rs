//! RSpec, in its progress and documentation formats.

use rustc_hash::FxHashMap;

use super::scan::{Block, GAP, block, count, number, numbered, place, starts_with_any};
use super::{Class, Problem, Reading, Test, ruby};

pub fn read(lines: &[&str]) -> Option<Reading> {
    let mut reading = Reading::default();
    // Pending examples are reported in the same form, under another title.
    let mut in_failures = false;
    let mut has_report = false;
    // The failures that the last tally counts. They are listed again below it, with their files.
    let mut counted = None;
    let mut start = 0;
    let mut unplaced: FxHashMap<&str, Vec<usize>> = FxHashMap::default();
    for (at, line) in lines.iter().enumerate() {
        let below = &lines[at + 1..];
        if is_tally(line) {
            let [pending, failed] = [&["pending"][..], &["failure", "failures"]];
            let [pending, failed] = [count(line, pending), count(line, failed)];
            let errors = count(line, &["error", "errors"]);
            let ran = count(line, &["example", "examples"]).saturating_sub(pending);
            reading.add_counts(ran, pending);
            reading.add_verdict(failed + errors == 0);
            reading.stopped_early |= errors > 0;
            if let Some(earlier) = counted.replace(failed + errors) {
                reading.add_tally(earlier, reading.problems.len() - start);
                start = reading.problems.len();
            }
            in_failures = false;
        } else if *line == GAP || *line == "Failures:" || line.starts_with("Pending: ") {
            in_failures = *line == "Failures:";
        } else if let Some(title) = numbered(line, 2).filter(|_| in_failures) {
            let ends = |line: &str| numbered(line, 2).is_some() || line.starts_with("Finished in ");
            let body = block(below, ends);
            // Mocha numbers its failures alike.
            has_report |= body.lines.iter().any(|it| it.trim_start().starts_with("Failure/Error:"));
            unplaced.entry(title).or_default().insert(0, reading.problems.len());
            reading.problems.push(report(body).in_test(Test::new(None, [title], "")));
        } else if line.starts_with("An error occurred ") && line.ends_with('.') {
            let ends = |line: &str| starts_with_any(line, &["An error occurred ", "Finished in "]);
            let class = if line.contains(" loading ") { Class::Compile } else { Class::Crash };
            reading.problems.push(Problem { class, ..report(block(below, ends)) });
        } else if let Some((example, title)) = listed(line) {
            let index = unplaced.get_mut(title).and_then(Vec::pop).unwrap_or_else(|| {
                reading.problems.push(Problem::default().in_test(Test::new(None, [title], "")));
                reading.problems.len() - 1
            });
            has_report = true;
            place_example(&mut reading.problems[index], example);
        }
    }
    let named = reading.problems.len() - start;
    match counted {
        Some(counted) => reading.add_tally(counted, named),
        None => reading.has_unread = true,
    }
    (counted.is_some() || has_report).then_some(reading)
}

/// `7 examples, 4 failures, 2 pending`.
fn is_tally(line: &str) -> bool {
    number(line).is_some_and(|(_, rest)| starts_with_any(rest, &[" example, ", " examples, "]))
        && line.contains(" failure")
}

/// The place and the title in `rspec ./spec/cart_spec.rb:21 # Cart shares`.
fn listed(line: &str) -> Option<(&str, &str)> {
    let (example, title) = line.strip_prefix("rspec ")?.split_once(" # ")?;
    example.contains(".rb").then(|| (example.trim_matches('\''), title))
}

/// A shared example has a place such as `./spec/cart_spec.rb[1:2]`, with no line.
fn place_example(problem: &mut Problem, example: &str) {
    let file = example.split([':', '[']).next().unwrap_or(example).trim_start_matches("./");
    if let Some(test) = &mut problem.test {
        test.file = Some(file.to_owned());
    }
    if !example.contains('[') && !problem.frames.iter().any(|frame| frame.path == file) {
        problem.frames.splice(..0, place(example).map(|(frame, _)| frame));
    }
}

/// One failure: the line of source that failed, the message and the backtrace.
pub fn report(Block { lines, is_cut }: Block) -> Problem {
    let quotes = |line: &&str| line.contains("Failure/Error:");
    let Some(lines) = lines.iter().position(quotes).map(|at| &lines[at..]).or_else(|| {
        // `Got 2 failures` is only the heading of those below it.
        lines.first().filter(|line| !line.trim_start().starts_with("Got ")).map(|_| lines)
    }) else {
        return Problem::default();
    };
    // The source may take several lines. An empty one or one further in ends it.
    let source = lines.first().filter(|line| quotes(line)).map_or(0, |first| {
        let is_below = first.ends_with("Failure/Error:");
        1 + lines[1..].iter().take_while(|line| is_below && !line.is_empty()).count()
    });
    let call = |line: &str| ruby::frame(line.trim_start().trim_start_matches("# "));
    let is_call = |line: &str| line.trim_start().starts_with("# ") || call(line).is_some();
    let text = block(&lines[source..], is_call);
    let stack = block(&lines[source + text.lines.len()..], |line| !is_call(line)).lines;
    let frames = stack.iter().rev().filter_map(|line| call(line)).collect();
    // What follows the first paragraph is a diff, a hint or the source once more.
    let mut paragraphs = text.lines.split(|line| line.is_empty()).filter(|it| !it.is_empty());
    let message = paragraphs.next().unwrap_or_default().join(" ");
    let problem = Problem::new(Class::Test, message, frames);
    if is_cut && text.is_cut { problem.shortened() } else { problem }
}
