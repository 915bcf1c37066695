//! A guess at the problem in output that no reader recognises.

use super::scan::{place, starts_with_any};
use super::{Class, Frame, Problem, clean, gap};

/// The tool of a problem that was guessed.
pub const UNKNOWN_TOOL: &str = "command";
/// A failure is explained near the end; what comes earlier is progress.
const LAST_LINES: usize = 200;

/// For the output of a failed command that no reader knows.
pub fn guess(output: &str) -> Problem {
    let text = clean::clean(output);
    let from_end: Vec<&str> =
        text.lines().rev().map(str::trim).filter(|it| is_meaningful(it)).take(LAST_LINES).collect();
    let complains = |line: &&&str| {
        let line = line.to_lowercase();
        ["error", "fail", "fatal", "exception", "cannot"].iter().any(|word| line.contains(word))
    };
    let messages = || from_end.iter().filter(|line| !starts_with_any(line, &["at ", "from "]));
    let line = messages().take(10).find(complains).or(messages().next()).unwrap_or(&"");
    let message = match place(line) {
        Some((frame, rest)) if is_file(&frame) => rest.trim_start_matches([':', ' ']),
        _ => line,
    };
    // Most tools name the fault first and its callers after it, and frames go the other way.
    let words = from_end.iter().flat_map(|line| line.rsplit(|c| " \t()[]'\"`,".contains(c)));
    let mut frames: Vec<Frame> = words.filter_map(place).map(|it| it.0).filter(is_file).collect();
    frames.dedup();
    Problem { tool: UNKNOWN_TOOL, ..Problem::new(Class::Crash, message, frames) }.truncated()
}

fn is_meaningful(line: &str) -> bool {
    line.contains(char::is_alphabetic)
        && !clean::is_wrapper_failure(line)
        && !gap::is_notice(line)
        && !starts_with_any(line, &["make[", "make: Leaving", "exit status "])
}

/// Tells `cart.rb:3` from a time of day or an address with a port.
fn is_file(frame: &Frame) -> bool {
    let extension = frame.path.rsplit_once('.').map_or("", |(_, extension)| extension);
    !frame.path.contains(' ')
        && extension.starts_with(char::is_alphabetic)
        && extension.chars().all(char::is_alphanumeric)
}
