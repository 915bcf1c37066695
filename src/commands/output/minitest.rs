//! minitest, with its own reporter and with that of Rails.

use super::scan::{Block, block, count, number, numbered, place, starts_with_any};
use super::{Class, Problem, Reading, Test, ruby};

pub fn read(lines: &[&str]) -> Option<Reading> {
    let mut reading = Reading::default();
    let mut start = 0;
    let mut passes = 0;
    for (at, line) in lines.iter().enumerate() {
        if is_tally(line) {
            let failed = count(line, &["failures", "errors"]);
            let skipped = count(line, &["skips"]);
            let ran = count(line, &["runs", "tests"]).saturating_sub(skipped);
            passes += ran.saturating_sub(failed);
            reading.add_counts(ran, skipped);
            reading.add_verdict(failed == 0);
            reading.add_tally(failed, reading.problems.len() - start);
            start = reading.problems.len();
        } else if is_heading(line) && !line.ends_with("Skipped:") {
            let ends = |line: &str| {
                is_heading(line)
                    || is_tally(line)
                    || starts_with_any(line, &["bin/rails test ", "rails test ", "Finished in "])
            };
            reading.problems.extend(failure(block(&lines[at + 1..], ends)));
        } else if let Some((title, result)) = line.split_once(" = ")
            && let Some(test) = test(title)
        {
            match result.rsplit_once(" s = ").map(|(_, mark)| mark) {
                Some(".") => reading.passed.push(test),
                Some("S") => reading.skipped.push(test),
                _ => {}
            }
        }
    }
    reading.has_unread |= start < reading.problems.len();
    reading.lists_passes = !reading.passed.is_empty() && reading.passed.len() >= passes;
    (reading.succeeded.is_some() || !reading.problems.is_empty()).then_some(reading)
}

/// `5 runs, 3 assertions, 2 failures, 1 errors, 1 skips`.
pub fn is_tally(line: &str) -> bool {
    number(line).is_some_and(|(_, rest)| starts_with_any(rest, &[" runs, ", " tests, "]))
        && line.ends_with(" skips")
}

/// Rails leaves out the number.
fn is_heading(line: &str) -> bool {
    matches!(numbered(line, 2).unwrap_or(line), "Failure:" | "Error:" | "Skipped:")
}

/// From `CartTest#test_refund [test/cart_test.rb:7]:` and the lines below it.
fn failure(Block { lines, is_cut }: Block) -> Option<Problem> {
    let (heading, below) = lines.split_first()?;
    let heading = heading.strip_suffix(':')?;
    let placed = heading.strip_suffix(']').and_then(|heading| heading.rsplit_once(" ["));
    let asserted = placed.and_then(|(_, position)| place(position)).map(|(frame, _)| frame);
    let is_call = |line: &str| line.starts_with("    ") && line.contains(":in ");
    let text = block(below, is_call);
    let calls = below[text.lines.len()..].iter().rev().filter_map(|line| ruby::frame(line));
    let is_marker = |line: &&str| starts_with_any(line, &["--- ", "+++ ", "@@ "]);
    let paragraph = block(text.lines, str::is_empty);
    let message = Vec::from_iter(paragraph.lines.iter().copied().filter(|it| !is_marker(it)));
    let frames = asserted.into_iter().chain(calls).collect();
    let problem = Problem::new(Class::Test, message.join(" "), frames);
    let problem =
        if is_cut && text.is_cut && paragraph.is_cut { problem.shortened() } else { problem };
    Some(problem.in_test(test(placed.map_or(heading, |(title, _)| title))?))
}

/// A spec's method is `test_0001_` and its title.
fn test(title: &str) -> Option<Test> {
    let at = title.find("#test_")?;
    let (class, method) = (&title[..at], &title[at + 1..]);
    let spec = number(&method["test_".len()..]).and_then(|(_, rest)| rest.strip_prefix('_'));
    let is_spec = method.as_bytes().get("test_0001".len()) == Some(&b'_');
    let name = spec.filter(|_| is_spec).unwrap_or(method);
    Some(Test::new(None, class.split("::").chain([name]), ""))
}
