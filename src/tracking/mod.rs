//! What aictx does with one event of an agent's hooks. No person calls this, so it is not an operation.
//!
//! Start at `handle::handle_event`. The `hook` front door has by then turned the agent's JSON into an
//! `Event`.
//!
//! - `event`: the events, and what each changes in its conversation.
//! - `handle`: the response to each event, which may be notes for the model.
//! - `prompt`: a prompt may begin a task, and gets the capsule of its goal.
//! - `goal`: whether a prompt states a goal, and in which words.
//! - `preamble`: what the user typed, without what an editor or an agent put around it.
//! - `turn`: the end of a turn records what a `finalize` would have.
//! - `notes`: which records the model is shown, and when.
//! - `focus`: which functions of a file an agent has read, or is editing.
//! - `worktrees`: follows a conversation from one work tree to another.
//! - `consent`: which commands the user is asked about first.
//! - `callers`: which conversation an agent's own call of aictx belongs to.
//! - `error_log`: why hooks gave up, for `doctor`.

pub mod callers;
pub mod consent;
pub mod error_log;
pub mod event;
pub mod focus;
pub mod goal;
mod handle;
pub mod notes;
pub mod preamble;
pub mod prompt;
pub mod turn;
mod worktrees;

pub use self::event::Event;
pub use self::handle::{consent_reason, handle_event};
pub use crate::work::conversation::Delivery;
