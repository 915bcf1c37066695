//! Catch2's console reporter.

use super::scan::{GAP, block, count, indent, place};
use super::{Class, Problem, Reading, Test};

pub fn read(lines: &[&str]) -> Option<Reading> {
    let mut reading = Reading::default();
    // The test under whose heading this line is, until its first failure has been read.
    let mut test = None;
    let mut start = 0;
    for (at, line) in lines.iter().enumerate() {
        let below = &lines[at + 1..];
        if *line == GAP {
            test = None;
        } else if is_rule(line, '-') {
            let titles = block(below, |line| line.is_empty() || is_rule(line, '-'));
            let after = &below[titles.lines.len()..];
            if matches!(after, [_, position, dots, ..] if is_rule(dots, '.') && place(position).is_some())
            {
                test = Some(heading(titles.lines));
            }
        } else if let Some((frame, ": FAILED:")) = place(line)
            && let Some(test) = test.take()
        {
            let text = block(below, str::is_empty);
            let problem = Problem::new(Class::Test, text.lines.join(" "), vec![frame]);
            reading
                .problems
                .push(if text.is_cut { problem.shortened() } else { problem }.in_test(test));
        } else if line.starts_with("All tests passed (") && line.contains(" assertion") {
            reading.add_counts(count(line, &["test"]), 0);
            reading.add_verdict(true);
            reading.add_tally(0, 0);
        } else if let Some(counts) = line.strip_prefix("test cases: ") {
            let unexpected = counts.split('|').filter(|part| !part.ends_with("as expected"));
            let failed: usize = unexpected.map(|part| count(part, &["failed"])).sum();
            reading.add_counts(count(counts, &["passed", "failed"]), count(counts, &["skipped"]));
            reading.add_verdict(failed == 0);
            // A test that may fail is reported like any other.
            if failed == 0 {
                reading.problems.truncate(start);
            }
            let mut names: Vec<_> =
                reading.problems[start..].iter().flat_map(|it| &it.test).collect();
            names.dedup_by_key(|test| &test.name);
            let expected = count(counts, &["failed"]) - failed;
            let named = names.len().saturating_sub(expected);
            reading.add_tally(failed, named);
            start = reading.problems.len();
        }
    }
    reading.has_unread |= start < reading.problems.len();
    (reading.succeeded.is_some() || !reading.problems.is_empty()).then_some(reading)
}

fn is_rule(line: &str, mark: char) -> bool {
    line.len() >= 40 && line.chars().all(|c| c == mark)
}

/// A long title takes several lines, and the sections are indented below it.
fn heading(lines: &[&str]) -> Test {
    let title = block(lines, |line| indent(line) > 0).lines;
    let sections = lines[title.len()..].iter().map(|line| format!("/{}", line.trim_start()));
    Test::new(None, [title.join(" ").as_str()], &sections.collect::<String>())
}
