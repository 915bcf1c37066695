//! Playwright Test, with the `list`, `line` and `dot` reporters.

use super::scan::{GAP, block, indent, number, numbered, place, starts_with_any};
use super::{Problem, Reading, Test, javascript};

const OUTCOMES: &[&str] = &["failed", "interrupted", "flaky", "skipped", "did not run", "passed"];

/// A failure's report. Its title may go on with the steps that the test was in.
struct Report<'a> {
    title: &'a str,
    problem: Problem,
}

pub fn read(lines: &[&str]) -> Option<Reading> {
    let mut reading = Reading::default();
    let mut reports: Vec<Report> = Vec::new();
    let mut is_playwright = false;
    let mut at = 0;
    while let Some(line) = lines.get(at) {
        at += 1;
        let below = &lines[at..];
        is_playwright |= is_start(line);
        if outcome(line).is_some() {
            let rest = block(below, |line| outcome(line).is_none() && listed(line).is_none());
            // The failures come first, so a summary without the line above it may lack them.
            let above = at.checked_sub(2).map(|above| lines[above]);
            let has_start = line.ends_with(" failed")
                || above.is_some_and(|above| above != GAP && listed(above).is_none());
            let summary = &lines[at - 1..at + rest.lines.len()];
            is_playwright |= line.ends_with("s)") || summary.iter().any(|it| listed(it).is_some());
            read_summary(summary, has_start, &mut reports, &mut reading);
            at += rest.lines.len();
        } else if let Some(title) = numbered(line, 2).map(untitled).filter(|it| test(it).is_some())
        {
            let ends = |line: &str| {
                numbered(line, 2).is_some()
                    || outcome(line).is_some()
                    || starts_with_any(
                        line,
                        &["    Retry #", "    attachment #", "    Error Context:"],
                    )
            };
            let mut body = block(below, ends);
            let log = body.lines.iter().position(|line| line.trim_start() == "Call log:");
            let mut problem = javascript::error_in(body);
            if let Some(log) = log {
                body.lines = &body.lines[..log];
                problem.message = javascript::error(body.lines).message;
            }
            problem.frames.retain(|frame| !frame.path.starts_with("../"));
            reports.push(Report { title, problem });
        } else if let Some(("✓" | "ok", rest)) = line.trim_start().split_once(' ') {
            let title = number(rest.trim_start()).map(|(_, title)| title.trim_start());
            let title = title.map(|title| title.rsplit_once(" (").map_or(title, |it| it.0));
            reading.passed.extend(title.filter(|it| !it.contains(" (retry #")).and_then(test));
        }
    }
    // Without the summary, a report may be that of a flaky test, and its title that of a step.
    reading.has_unread |= !reports.is_empty() || reading.tallies == 0;
    reading.is_cut |= !reports.is_empty();
    is_playwright.then_some(reading)
}

pub fn is_start(line: &str) -> bool {
    line.starts_with("Running ") && line.contains(" using ") && line.contains(" worker")
}

/// The count and the word in `  3 failed` or `  1 passed (2.0s)`.
pub fn outcome(line: &str) -> Option<(usize, &str)> {
    let (count, rest) = number(line.strip_prefix("  ")?)?;
    let word = rest.strip_prefix(' ')?.split(" (").next()?;
    OUTCOMES.contains(&word).then_some((count as usize, word))
}

fn listed(line: &str) -> Option<&str> {
    Some(untitled(line.trim_start())).filter(|title| indent(line) == 4 && test(title).is_some())
}

fn untitled(heading: &str) -> &str {
    heading.trim_end_matches(['─', ' '])
}

fn read_summary(lines: &[&str], has_start: bool, reports: &mut Vec<Report>, reading: &mut Reading) {
    let known = reading.problems.len();
    let mut reports = std::mem::take(reports).into_iter().map(Some).collect::<Vec<_>>();
    let mut section = "";
    let mut failed = 0;
    for line in lines {
        if let Some((count, word)) = outcome(line) {
            section = word;
            failed += if word == "failed" { count } else { 0 };
            let has_run = ["failed", "flaky", "passed"].contains(&word);
            reading.add_counts(if has_run { count } else { 0 }, if has_run { 0 } else { count });
            reading.stopped_early |= ["interrupted", "did not run"].contains(&word);
        } else if let Some((title, test)) = listed(line).and_then(|it| Some((it, test(it)?))) {
            let is_own = |report: &mut Report| {
                let steps = report.title.strip_prefix(title);
                steps.is_some_and(|steps| steps.is_empty() || steps.starts_with(" › "))
            };
            let report = reports.iter_mut().find_map(|report| report.take_if(is_own));
            let problem = report.map(|report| report.problem).unwrap_or_default().in_test(test);
            match section {
                "failed" => reading.problems.push(problem),
                "flaky" => reading.flaky.push(problem),
                _ => {}
            }
        }
    }
    let named = reading.problems.len() - known;
    // A filter may have taken the line between two lists.
    if named > failed {
        reading.problems.truncate(known);
    }
    reading.add_tally(failed, reading.problems.len() - known);
    if has_start {
        reading.add_verdict(failed == 0);
    }
    reading.has_unread |= !has_start;
}

/// From `[chromium] › e2e/cart.spec.js:6:3 › refund › turns the sign`. The project is the case.
fn test(title: &str) -> Option<Test> {
    let mut parts = title.split(" › ").peekable();
    let project = parts.next_if(|part| part.starts_with('[')).unwrap_or("");
    let (frame, _) = place(parts.next()?).filter(|(_, rest)| rest.is_empty())?;
    parts.peek()?;
    Some(Test::new(Some(&frame.path), parts, project))
}
