//! Python's tracebacks, wherever they are printed.

use super::scan::{GAP, indent, number};
use super::{Class, Frame, Problem};

/// The last traceback, which in a chain is the exception that nothing caught.
pub fn traceback(lines: &[&str]) -> Option<Problem> {
    let mut frames = Vec::new();
    let mut depth = None;
    let mut last = None;
    for line in lines {
        // An exception group draws a margin.
        let line = line.trim_start().strip_prefix("| ").unwrap_or(line);
        if line == GAP {
            (frames, depth, last) = (Vec::new(), None, None);
        } else if line.ends_with("Traceback (most recent call last):") {
            frames.clear();
        } else if let Some(frame) = frame(line).filter(|_| indent(line) == 2) {
            depth = Some(indent(line));
            frames.extend(Some(frame).filter(|frame| !frame.path.starts_with('<')));
        } else if depth.is_some_and(|depth| indent(line) < depth) && !line.is_empty() {
            let frames = std::mem::take(&mut frames);
            depth = None;
            if is_exception(line) {
                last = Some(Problem::new(Class::Crash, line, frames));
            }
        }
    }
    last
}

pub fn frame(line: &str) -> Option<Frame> {
    let (path, rest) = line.trim_start().strip_prefix("File \"")?.split_once("\", line ")?;
    let (line, rest) = number(rest)?;
    Some(Frame::new(path, line).inside(rest.strip_prefix(", in ").unwrap_or("")))
}

fn is_exception(line: &str) -> bool {
    let kind = line.split(':').next().unwrap_or(line);
    kind.chars().all(|c| c.is_alphanumeric() || "._<>".contains(c))
}
