//! What aictx does with one event of an agent's hooks. No person calls this, so it is not an operation.
//!
//! Start at `handle::handle_event`. The `hook` front door has by then turned the agent's JSON into an
//! `Event`.
//!
//! - `event`: the events, and what each changes in its conversation.
//! - `handle`: the response to each event, which may be notes for the model.
//! - `prompt`: a prompt may begin a task, and gets the capsule of its goal.
//! - `goal`: whether a prompt states a goal, and in which words.
//! - `turn`: the end of a turn records what a `finalize` would have.
//! - `notes`: which records the model is shown, and when.
//! - `consent`: which commands the user is asked about first.
//! - `callers`: which conversation an agent's own call of aictx belongs to.
//! - `error_log`: why hooks gave up, for `doctor`.

pub mod callers;
pub mod consent;
pub mod error_log;
pub mod event;
pub mod goal;
mod handle;
pub mod notes;
pub mod prompt;
pub mod turn;

pub use self::event::Event;
pub use self::handle::{consent_reason, handle_event};
pub use crate::work::conversation::Delivery;
