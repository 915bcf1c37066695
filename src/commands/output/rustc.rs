//! rustc and clippy, alone or under cargo, in the long and the short format.

use rustc_hash::FxHashMap;

use super::scan::{GAP, count, has_extension, place, starts_with_any, until};
use super::{Class, Problem, Reading};

pub fn read(lines: &[&str]) -> Option<Reading> {
    let mut problems = Vec::new();
    let mut finished = false;
    let mut runs_on = false;
    let mut in_tests = starts_in_tests(lines);
    // The errors of each crate. Cargo counts them for each target, and prints shared ones once.
    let mut counted: FxHashMap<&str, usize> = FxHashMap::default();
    for (at, line) in lines.iter().enumerate() {
        let status = line.trim_start();
        if line.starts_with("    Finished ") && line.contains(" target(s) in ") {
            (finished, runs_on) = (true, false);
        } else if starts_with_any(status, &["Running ", "Starting ", "Doc-tests "]) {
            runs_on = true;
        } else if starts_with_any(line, &["failures:", "test result: "]) {
            // An error in a doc test is that test's failure.
            in_tests = line.starts_with('f');
        } else if *line == GAP {
            in_tests = starts_in_tests(&lines[at + 1..]);
        } else if let Some(rest) = line.strip_prefix("error: could not compile `") {
            let errors = counted.entry(rest.split('`').next().unwrap_or(rest)).or_default();
            *errors = count(rest, &["previous"]).max(*errors);
        } else if !in_tests {
            problems.extend(diagnostic(line, &lines[at + 1..]));
        }
    }
    let built = Reading { succeeded: (!runs_on).then_some(true), ..Reading::default() };
    let mut reading = Reading::from_problems(problems).or(finished.then_some(built))?;
    if !counted.is_empty() {
        reading.add_tally(counted.values().sum(), reading.problems.len());
    }
    Some(reading)
}

/// Whether the lines start among the reports of failed tests, whose title was cut off.
fn starts_in_tests(lines: &[&str]) -> bool {
    let before = until(lines, |line| starts_with_any(line, &["running ", "failures:"]));
    lines.get(before.len()) == Some(&"failures:")
}

fn diagnostic(line: &str, below: &[&str]) -> Option<Problem> {
    let (frame, heading) = match line.strip_prefix("error") {
        Some(heading) => (place(below.first()?.trim_start().strip_prefix("--> ")?)?.0, heading),
        None => place(line).and_then(|(at, rest)| Some((at, rest.strip_prefix(": error")?)))?,
    };
    if !has_extension(&frame.path, &["rs", "toml"]) {
        return None;
    }
    let (code, text) = heading.split_once(": ")?;
    // Notes follow the quoted source, which rustc shortens to far less than this.
    let below = &below[..below.len().min(100)];
    let body = until(below, |line| !line.starts_with(|c: char| " .".contains(c) || c.is_numeric()));
    // Only the first of a lint's findings names the flag, but clippy links each to its page.
    let marks = ["implied by `-D", "#[deny(", "rust-clippy/"];
    let denied = line.starts_with("error:")
        && body.iter().any(|line| marks.iter().any(|mark| line.contains(mark)));
    let message = match code.trim_matches(['[', ']']) {
        "" => text.to_owned(),
        code => format!("{code}: {text}"),
    };
    Some(Problem::new(if denied { Class::Lint } else { Class::Compile }, message, vec![frame]))
}
