//! Reading what test runners, compilers and linters print.

mod reading;

pub use reading::{Class, Frame, Problem, Reading, Test};

pub fn read(_output: &str) -> Reading {
    Reading::default()
}

/// For the output of a failed command that no reader knows.
pub fn guess(_output: &str) -> Problem {
    Problem::default()
}
