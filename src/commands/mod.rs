//! Shell commands: what a line runs, and what its output says.
//!
//! Start at `Run`, a finished command. `shell` splits its line into steps, `output` reads what it
//! printed, and `selection` says which tests its arguments picked. `test_command` works the other way,
//! from a file to the command that tests it.

pub mod output;
pub mod run;
pub mod selection;
pub mod shell;
pub mod test_command;

pub use self::run::{Outcome, Run, entered};
