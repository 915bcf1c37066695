//! Shell commands: what a line runs, and what its output says. Start at `run`.
//!
//! - `run` is a finished command, and decides whether it passed.
//! - `pipeline` splits a command line into parts, and `filters` says what their pipes may have hidden.
//! - `launchers` finds the program behind `sudo`, `timeout` and their like.
//! - `step` recognises test runners, build tools and viewers, and `shell` judges a line by them.
//! - `checks` says which commands test, build or lint.
//! - `rounds` splits the output of a watcher or a loop into its runs.
//! - `destructive` recognises commands that cannot be undone.
//! - `identity` says when two lines are the same command.
//! - `invocation` gives the form of a check that is worth running again.
//! - `named_files` finds the files that a line shows or writes.
//! - `output` reads what test runners, compilers and linters print.
//! - `evidence` reads a run's output, and takes back what its pipes leave unproven.
//! - `selection` says whether a command's arguments select a given test.
//! - `test_command` goes the other way, from a file to the command that tests it.
//! - `narrow` makes that command run only some tests.
//! - `quoting` writes a word for a POSIX shell, and `windows` reads and writes lines of PowerShell and cmd.

pub mod checks;
pub mod destructive;
mod evidence;
mod filters;
mod identity;
pub mod invocation;
mod launchers;
pub mod named_files;
pub mod narrow;
pub mod output;
pub mod pipeline;
mod quoting;
pub mod rounds;
pub mod run;
pub mod selection;
pub mod shell;
mod step;
pub mod test_command;
pub mod windows;

pub use self::identity::{identity, rerunnable};
pub use self::run::{Outcome, Run, entered};
