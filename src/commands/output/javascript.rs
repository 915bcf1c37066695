//! JavaScript's errors and stacks, as node and its test runners print them.

use super::scan::{Block, GAP, number, place, starts_with_any, until};
use super::{Class, Frame, Problem};

pub const EXTENSIONS: &[&str] = &["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts"];

/// An error's text with the stack below it.
pub fn error(lines: &[&str]) -> Problem {
    let lines = until(lines, |line| line.trim_start().starts_with("Caused by: "));
    let text = until(lines, |line| is_call(line) || is_source(line) || line == "Require stack:");
    let calls = lines.iter().rev().filter(|line| is_call(line));
    let frames = calls.filter_map(|line| frame(line.trim_start().split_once(' ')?.1));
    Problem::new(Class::Crash, message(text), frames.collect())
}

/// The same for a block, which a cut may have ended before the text did.
pub fn error_in(block: Block) -> Problem {
    let error = error(block.lines);
    let is_whole = !block.is_cut || block.lines.iter().any(|line| is_call(line) || is_source(line));
    if is_whole { error } else { error.shortened() }
}

/// The error with which node ended.
pub fn uncaught(lines: &[&str]) -> Option<Problem> {
    let end = lines.iter().rposition(|line| line.starts_with("Node.js v"))?;
    // Above it are its place, a line of source and a caret.
    let caret = lines[..end].iter().rposition(|line| line.trim_start().starts_with('^'))?;
    let text = Some(&lines[caret + 1..end]).filter(|text| !text.contains(&GAP))?;
    let mut problem = error(text);
    if problem.frames.is_empty() {
        problem.frames.extend(caret.checked_sub(2).and_then(|at| frame(lines[at])));
    }
    Some(problem)
}

fn is_call(line: &str) -> bool {
    line.starts_with(' ') && starts_with_any(line.trim_start(), &["at ", "❯ "])
}

fn is_source(line: &str) -> bool {
    number(line.trim_start_matches([' ', '>'])).is_some_and(|it| it.1.trim_start().starts_with('|'))
}

/// From `share (src/cart.js:3:22)`, `share src/cart.js:3:22` or the place alone.
pub fn frame(call: &str) -> Option<Frame> {
    let call = call.trim_start().trim_end_matches(" {").trim_start_matches("async ");
    let bare = || call.split_once(' ').filter(|(function, _)| !function.contains(['/', '\\']));
    let (function, position) = call.split_once(" (").or_else(bare).unwrap_or(("", call));
    let frame = place(position).filter(|_| !position.starts_with("node:"))?.0;
    Some(frame.inside(function.rsplit(['.', ' ']).next().unwrap_or("")))
}

/// The heading and the values compared. Of a diff, only the lines that differ are kept.
pub fn message(lines: &[&str]) -> String {
    let mut lines = lines.iter().map(|line| line.trim()).filter(|line| !line.is_empty());
    let heading = lines.next().unwrap_or("");
    let heading =
        heading.trim_end_matches(" // Object.is equality").trim_end_matches(" // deep equality");
    // node adds a code to the type in some reporters only: `TypeError [Error]: ...`.
    let coded =
        heading.split_once("]: ").and_then(|(kind, text)| Some((kind.split_once(" [")?.0, text)));
    let mut message = coded.map_or(heading.to_owned(), |(kind, text)| format!("{kind}: {text}"));
    let mut in_diff = false;
    for line in lines {
        if starts_with_any(line, &["- Expected", "+ Received", "+ actual - expected", "- Snapshot"])
        {
            in_diff = true;
        } else if !in_diff || line.starts_with(['+', '-']) {
            message.push(' ');
            message.push_str(line);
        }
    }
    message
}

/// A title without its `(14 ms)`, `(2.4ms)` or `14ms`.
pub fn untimed(title: &str) -> &str {
    let timed = |time: &str| {
        let unit = time.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
        unit.len() < time.len() && matches!(unit, "ms" | "ms)" | " ms)" | " s)")
    };
    let mut splits = [title.rsplit_once(" ("), title.rsplit_once(' ')].into_iter().flatten();
    splits.find(|(_, time)| timed(time)).map_or(title, |(title, _)| title.trim_end())
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_slow_tests_time_is_not_part_of_its_title() {
        assert_eq!(super::untimed("refund works  402ms"), "refund works");
    }
}
