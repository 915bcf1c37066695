//! What each caller is working on. `resume`, `finalize` and the hooks all read and change this.
//!
//! Start at `open_work`.
//!
//! - `open_work`: a caller's current goal, with its baseline and contract.
//! - `contract`: where `resume` proposes to start, what to edit and how to test.
//! - `compliance`: how the finished work compares with that contract.
//! - `tasks`: the long-lived tasks of `aictx task`, and which one is active.
//! - `conversation`: what the hooks know of one agent's chat.
//! - `shown`: what the agent of a conversation, or one of its subagents, has been told.
//! - `edit_log`: the edits that a conversation is known to have made, and when it ran commands.
//! - `authorship`: tells a conversation's changes from those of others in the same work tree.
//! - `test_runs`: which test commands ran, when, and whether they passed.
//! - `known_commands`: the commands that work in each project, and the forms that fail.
//! - `local_commands`: which commands have run here, and did not only come with a record.
//! - `lifecycle`: work that was begun and never ended.
//! - `recent`: a list that keeps only its latest items.

pub mod authorship;
pub mod compliance;
pub mod contract;
pub mod conversation;
pub mod edit_log;
pub mod known_commands;
pub mod lifecycle;
pub mod local_commands;
pub mod open_work;
mod recent;
pub mod shown;
pub mod tasks;
pub mod test_runs;
