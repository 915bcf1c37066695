//! `dotnet test`, through a pipe and with the logger that it uses on a terminal.

use super::scan::{Block, block, labelled, starts_with_any};
use super::{Problem, Reading, csharp};

/// What comes between a failure's stack and the next result.
const ATTACHMENTS: &[&str] = &["Standard Output Messages:", "Standard Error Messages:"];
/// The logger for terminals indents the lines of an error by this.
const MARGIN: &str = "      ";

pub fn read(lines: &[&str]) -> Option<Reading> {
    let mut reading = Reading::default();
    let mut passes = 0;
    // The logger for terminals breaks lines at the edge, which is where the longest of them ends.
    let rows = lines.iter().filter(|line| line.starts_with(MARGIN) && !line.contains('→'));
    let width = rows.map(|row| row.chars().count()).max().unwrap_or(0);
    for (at, line) in lines.iter().enumerate() {
        let below = &lines[at + 1..];
        if let Some([passed, failed, skipped]) = tally(line, below) {
            passes += passed;
            reading.add_counts(passed + failed, skipped);
            reading.add_verdict(failed == 0 && !line.contains("Run Failed"));
            reading.failed += failed;
            reading.tallies += 1;
        } else if starts_with_any(line, &["The active test run was aborted", "Test Run Aborted"]) {
            reading.add_verdict(false);
            reading.stopped_early = true;
            reading.has_unread = true;
        } else if let Some((status, title)) = result(line) {
            let test = csharp::test(title);
            match status {
                "Passed" => reading.passed.push(test),
                "Skipped" => reading.skipped.push(test),
                _ if below.first() == Some(&"  Error Message:") => {
                    let report = block(&below[1..], ends_report);
                    reading.problems.push(csharp::failure(report).in_test(test));
                }
                _ => reading.problems.push(Problem::default().in_test(test)),
            }
        } else if line.starts_with("    ") && line.contains(": error TESTERROR:") {
            reading.problems.extend(on_terminal(line, below, width));
        }
    }
    // Projects run at once, so their results and tallies come in any order.
    reading.has_unread |= reading.problems.len() != reading.failed;
    reading.lists_passes = !reading.passed.is_empty() && reading.passed.len() >= passes;
    let has_report = || lines.contains(&"  Error Message:") || reading.lists_passes;
    (reading.succeeded.is_some() || (!reading.problems.is_empty() && has_report()))
        .then_some(reading)
}

/// How many tests passed, failed and were skipped.
fn tally(line: &str, below: &[&str]) -> Option<[usize; 3]> {
    let counts = |text: &str, labels: [&str; 3]| {
        let text = text.split_whitespace().collect::<String>();
        labels.map(|label| labelled(&text, label))
    };
    let capitals = ["Passed:", "Failed:", "Skipped:"];
    if starts_with_any(line, &["Passed!  - ", "Failed!  - ", "Skipped! - "]) {
        Some(counts(line, capitals))
    } else if line.starts_with("Test summary: total: ") {
        Some(counts(line, ["succeeded:", "failed:", "skipped:"]))
    } else if matches!(line, "Test Run Successful." | "Test Run Failed.") {
        let rows = block(&below[..below.len().min(5)], |row| row.starts_with(" Total time"));
        let text = rows.lines.concat();
        let [passed, failed, skipped] = counts(&text, capitals);
        let total = labelled(&text, "Total tests: ");
        (!rows.is_cut && total == passed + failed + skipped).then_some([passed, failed, skipped])
    } else {
        None
    }
}

/// The status and the title in `  Failed Shop.CartTests.Refunds [2 ms]`.
fn result(line: &str) -> Option<(&str, &str)> {
    let (status, rest) = line.strip_prefix("  ")?.split_once(' ')?;
    let timed = rest.rsplit_once(" [").filter(|(_, time)| time.ends_with(['s', 'm', ']']));
    let title = timed.map(|(title, _)| title).or((status == "Skipped").then_some(rest))?;
    matches!(status, "Passed" | "Failed" | "Skipped").then_some((status, title))
}

fn ends_report(line: &str) -> bool {
    ATTACHMENTS.contains(&line.trim_start())
        || result(line).is_some()
        || starts_with_any(line, &["Failed!  - ", "Passed!  - ", "Test Run ", "Results File: "])
}

fn on_terminal(heading: &str, below: &[&str], width: usize) -> Option<Problem> {
    let rows = block(below, |row| !row.is_empty() && !row.starts_with(MARGIN));
    let mut text = heading.split_once("TESTERROR:")?.1.trim_start().to_owned();
    let mut is_broken = false;
    for row in rows.lines {
        let piece = row.get(MARGIN.len()..).unwrap_or_default();
        let starts_line = piece == "Stack Trace:" || piece.starts_with("  ");
        if !text.is_empty() && (starts_line || !is_broken) {
            text.push('\n');
        }
        text.push_str(piece);
        is_broken = row.chars().count() == width;
    }
    let (title, report) = text.split_once("Error Message:")?;
    let title = title.replace('\n', " ");
    let lines = report.lines().take_while(|line| !ATTACHMENTS.contains(&line.trim_start()));
    let problem = csharp::failure(Block { lines: &lines.collect::<Vec<_>>(), ..rows });
    Some(problem.in_test(csharp::test(title.rsplit_once(" (")?.0)))
}
