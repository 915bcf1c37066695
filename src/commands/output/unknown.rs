//! A guess at the problem in output that no reader recognises.

use super::scan::{count, number, place, starts_with_any};
use super::{Class, Frame, Problem, clean, gap, service};
use crate::base::path::has_drive;

/// The tool of a problem that was guessed.
pub const UNKNOWN_TOOL: &str = "command";
/// A failure is explained near the end; what comes earlier is progress.
const LAST_LINES: usize = 200;
/// A line that merely has one of `COMPLAINTS` in it is taken only this near the end.
const NEAREST_LINES: usize = 10;
const COMPLAINTS: &[&str] = &["error", "fail", "fatal", "exception", "cannot"];
/// What build tools say after any error.
const VERDICTS: &[&str] = &[
    "make[",
    "make: Leaving",
    "exit status ",
    "BUILD FAILED",
    "FAILURE: Build failed",
    "FAILURES!",
    "ERRORS!",
    "error Command failed with exit code",
    "error: script \"",
    "error: the following build command failed",
    "ERROR: InvocationError",
    "info Visit ",
    "ninja: build stopped",
    "rake aborted!",
    "[ERROR] -> [Help",
    "[ERROR] [Help",
    "[ERROR] To see the full stack trace",
    "[ERROR] Re-run Maven",
    "[ERROR] For more information about the errors",
    "[ERROR] After correcting",
    "[ERROR]   mvn <",
    "[error] Total time: ",
    "FAIL\t",
    "> Run with ",
    "Run with --",
];

/// For the output of a failed command that no reader knows. With no line that complains, its
/// message is the last line, or empty.
pub fn guess(output: &str) -> Problem {
    let text = clean::clean(output);
    let lines: Vec<&str> = text.lines().collect();
    let lines = service::failed_step(&lines);
    let last = || {
        let from_end = from_end(lines);
        problem(messages(&from_end).next().unwrap_or(""), &from_end)
    };
    Problem { tool: UNKNOWN_TOOL, ..error_in(lines).unwrap_or_else(last) }.truncated()
}

/// The same, but only if a line complains, and does more than count the failures.
pub fn guess_error(output: &str) -> Option<Problem> {
    let text = clean::clean(output);
    let error = error_in(service::failed_step(&text.lines().collect::<Vec<_>>()))?;
    Some(Problem { tool: UNKNOWN_TOOL, ..error }.truncated())
}

/// The last line that states an error, or else one of the very last that complains.
pub fn error_in(lines: &[&str]) -> Option<Problem> {
    let from_end = from_end(lines);
    let candidates = || messages(&from_end).filter(|line| !is_tally(line));
    let complains = |line: &&str| {
        let line = line.to_lowercase();
        let is_list = starts_with_any(&line, &["plugins: ", "--"]);
        COMPLAINTS.iter().any(|word| line.contains(word)) && line.contains(' ') && !is_list
    };
    let stated = candidates().find(|line| states_error(line));
    Some(problem(stated.or_else(|| candidates().take(NEAREST_LINES).find(complains))?, &from_end))
}

fn from_end<'a>(lines: &[&'a str]) -> Vec<&'a str> {
    let trimmed = lines.iter().rev().map(|line| line.trim().trim_start_matches("│ "));
    let meaningful = trimmed.filter(|it| is_meaningful(it));
    meaningful.take(LAST_LINES).collect()
}

fn messages<'a>(lines: &[&'a str]) -> impl Iterator<Item = &'a str> {
    lines.iter().copied().filter(|line| !starts_with_any(line, &["at ", "from "]))
}

fn problem(line: &str, from_end: &[&str]) -> Problem {
    let message = match place(line) {
        Some((frame, rest)) if is_file(&frame) => rest.trim_start_matches([':', ' ']),
        _ => line,
    };
    Problem::new(Class::Crash, message, frames(from_end.iter().copied()))
}

/// The places that lines name. They are given from the end, since most tools name the fault first
/// and its callers after it, and frames go the other way.
pub fn frames<'a>(from_end: impl Iterator<Item = &'a str>) -> Vec<Frame> {
    let words = from_end.flat_map(|line| {
        // A path with a drive may have spaces.
        let whole = Some(line.trim().trim_start_matches("at ")).filter(|it| has_drive(it));
        let split = line.rsplit(|c| " \t()[]'\"`,@".contains(c));
        whole.into_iter().chain(split.filter(move |_| whole.is_none()))
    });
    let mut frames: Vec<Frame> = words.filter_map(place).map(|it| it.0).filter(is_file).collect();
    frames.dedup();
    frames
}

/// Whether a line has a label such as `error:`, `TypeError:` or `(MatchError)`, and then a message.
fn states_error(line: &str) -> bool {
    let labels = [
        "error:",
        "Error:",
        "Exception:",
        "Error) ",
        "fatal:",
        "panic:",
        "error[",
        "[ERROR] Failed to execute goal",
    ];
    labels
        .iter()
        .any(|label| line.split_once(label).is_some_and(|it| it.1.contains(char::is_alphabetic)))
}

/// Whether a line only counts, as `3 tests, 2 failures` and `Failed: 2, Passed: 1` do.
fn is_tally(line: &str) -> bool {
    let line = line.to_lowercase();
    let words = ["error", "errors", "failed", "failure", "failures", "failing"];
    let labels = words.iter().filter_map(|word| line.split_once(&format!("{word}: ")));
    let is_count = |rest: &str| {
        number(rest.trim_start()).is_some_and(|it| it.1.is_empty() || it.1.starts_with([',', '.']))
    };
    count(&line, &words) > 0
        || words.iter().any(|word| line.contains(&format!(" 0 {word}")))
        || labels.into_iter().any(|(_, rest)| is_count(rest))
}

fn is_meaningful(line: &str) -> bool {
    line.contains(char::is_alphabetic)
        // A report in JSON has keys such as "failures", whatever has happened.
        && (!line.starts_with('"') || !line.contains("\": ") || states_error(line))
        && !clean::is_wrapper_failure(line)
        && !gap::is_notice(line)
        && !service::is_own_line(line)
        && !starts_with_any(line, VERDICTS)
}

/// Tells `cart.rb:3` from a time of day or an address with a port.
fn is_file(frame: &Frame) -> bool {
    let extension = frame.path.rsplit_once('.').map_or("", |(_, extension)| extension);
    frame.is_one_path()
        && extension.starts_with(char::is_alphabetic)
        && extension.chars().all(char::is_alphanumeric)
}
