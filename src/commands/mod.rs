//! Shell commands: what a line runs, and what its output says. Start at `run`.
//!
//! - `run` is a finished command, and decides whether it passed.
//! - `shell` splits a command line into steps, and recognises test runners and destructive
//!   commands.
//! - `output` reads what test runners, compilers and linters print.
//! - `selection` says whether a command's arguments select a given test.
//! - `test_command` goes the other way, from a file to the command that tests it.

pub mod output;
pub mod run;
pub mod selection;
pub mod shell;
pub mod test_command;

pub use self::run::{Outcome, Run, entered};
