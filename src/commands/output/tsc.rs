//! The TypeScript compiler, plain and pretty.

use super::scan::{number, place};
use super::{Class, Frame, Problem, Reading};

pub fn read(lines: &[&str]) -> Option<Reading> {
    Reading::from_problems(lines.iter().filter_map(|line| diagnostic(line)).collect())
}

fn diagnostic(line: &str) -> Option<Problem> {
    let (before, text) = line.split_once("error TS")?;
    number(text)?.1.strip_prefix(": ")?;
    let frames = if before.is_empty() {
        Vec::new()
    } else if let Some(plain) = before.strip_suffix("): ") {
        let (path, position) = plain.rsplit_once('(')?;
        if path.starts_with([' ', '\t']) || path.rfind(':').is_some_and(|at| at > 1) {
            return None;
        }
        vec![Frame::new(path, number(position)?.0)]
    } else {
        vec![place(before).filter(|(_, rest)| *rest == " - ")?.0]
    };
    Some(Problem::new(Class::Compile, format!("TS{text}"), frames))
}
