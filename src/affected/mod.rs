//! The tests that are likeliest to catch a change, and the command that runs them. Start at `rank`.
//!
//! - `change` is what is asked about: the edits since a commit, or some places.
//! - `rank` weighs calls, names, history and recorded failures.
//! - `command` joins the commands of the tests' projects into one line.
//! - `summary` is the short form that `resume` and `finalize` give.

mod change;
mod command;
mod rank;
mod summary;

pub use self::change::{Change, MOST_FILES};
pub use self::command::command;
pub use self::rank::{Affected, Test, together_reason};
pub use self::summary::Summary;
