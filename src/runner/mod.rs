//! Running agents: `aictx session`, `aictx job` and `aictx recipe`. Start at `provider`.
//!
//! - `provider` starts an agent's program and reads its events.
//! - `sessions` runs agents in the user's own work tree, one after another, with a shared history.
//! - `jobs` runs an agent unattended, in a git worktree of its own.
//! - `recipes` holds saved jobs that take arguments.
//! - `recorder` writes the records that the agent's hooks would have written.
//! - `event_log` reads the event logs of sessions and jobs.
//! - `usage` logs the tokens, cost and time of each call to a provider, and sums them up.

pub mod event_log;
pub mod jobs;
pub mod provider;
pub mod recipes;
mod recorder;
pub mod sessions;
pub mod usage;
