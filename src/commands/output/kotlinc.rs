//! The Kotlin compiler, alone or under Gradle or Maven.

use super::scan::{has_extension, number, place};
use super::{Class, Frame, Problem, Reading};

pub fn read(lines: &[&str]) -> Option<Reading> {
    Reading::from_problems(lines.iter().filter_map(|line| diagnostic(line)).collect())
}

fn diagnostic(line: &str) -> Option<Problem> {
    let (frame, text) = match line.strip_prefix("e: ").or_else(|| line.strip_prefix("[ERROR] ")) {
        Some(rest) => in_brackets(rest).or_else(|| place(rest))?,
        None => place(line).and_then(|(at, rest)| Some((at, rest.strip_prefix(": error: ")?)))?,
    };
    // Alone, it starts a message with a small letter. One error must read the same either way.
    let mut letters = text.trim_start_matches([':', ' ']).chars();
    let message: String = letters.next()?.to_uppercase().chain(letters).collect();
    has_extension(&frame.path, &["kt", "kts"])
        .then(|| Problem::new(Class::Compile, message, vec![frame]))
}

/// Before Kotlin 1.8, and under Maven, a place is `Cart.kt: (3, 21)`.
fn in_brackets(text: &str) -> Option<(Frame, &str)> {
    let (path, rest) = text.split_once(": (")?;
    Some((Frame::new(path, number(rest)?.0), rest.split_once(')')?.1))
}
