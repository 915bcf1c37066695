//! Shell commands: what a line runs, and what its output says. Start at `run`.
//!
//! - `run` is a finished command, and decides whether it passed.
//! - `shell` splits a command line into steps, and recognises test runners and destructive
//!   commands.
//! - `pipeline` gives a line's pipes and redirections, and `filters` what they may have hidden.
//! - `identity` says when two lines are the same command.
//! - `output` reads what test runners, compilers and linters print.
//! - `evidence` reads a run's output, and takes back what its pipes leave unproven.
//! - `selection` says whether a command's arguments select a given test.
//! - `test_command` goes the other way, from a file to the command that tests it.

mod evidence;
mod filters;
mod identity;
pub mod output;
mod pipeline;
pub mod run;
pub mod selection;
pub mod shell;
pub mod test_command;

pub use self::identity::{identity, rerunnable};
pub use self::run::{Outcome, Run, entered};
