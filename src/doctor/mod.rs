//! Checks a repository's set-up and store. Nothing is written, not even the cache.
//!
//! Start at [`run_checks`] in `run`. Each check is one function, named as the check is in the reply.
//!
//! - `run` lists the checks in their order.
//! - `check` has the result of a check, and its findings.
//! - `repository` checks git, the settings, and the folders of the work tree.
//! - `records` checks the store's logs.
//! - `activity` checks how well recent work was recorded.
//! - `agents` checks the agents' instructions, hooks and MCP server.
//! - `shell` checks that the user's shell passes on its test runs.
//! - `python_names` has the checks that exist only because the Python tool had them.
//! - `sharing` examines how records are shared through git, for `portability status` too.

mod activity;
mod agents;
mod check;
mod python_names;
mod records;
mod repository;
mod run;
mod sharing;
mod shell;

pub use self::check::{Check, Severity};
pub use self::run::{Mode, run_checks};
pub use self::sharing::{SharingFile, SharingStatus};
