//! The Swift compiler, alone or under `swift build` and `xcodebuild`.

use super::scan::place_with_column;
use super::{Class, Problem, Reading};

pub fn read(lines: &[&str]) -> Option<Reading> {
    Reading::from_problems(lines.iter().filter_map(|line| diagnostic(line)).collect())
}

/// The column tells it from a failed assertion of XCTest.
fn diagnostic(line: &str) -> Option<Problem> {
    let (frame, rest) = place_with_column(line).filter(|it| it.0.path.ends_with(".swift"))?;
    Some(Problem::new(Class::Compile, rest.strip_prefix(": error: ")?, vec![frame]))
}
