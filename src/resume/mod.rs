//! `resume`: what an agent is told when it begins a task.
//!
//! Start at `capsule::begin`.
//!
//! - `capsule`: collects the records, the code and the active task that concern a goal.
//! - `proposal`: turns those into a contract.
//! - `rules`: the pinned records, which come whatever the goal is.
//! - `area`: what past work in the same folder used.
//! - `start_work`: opens the caller's work, with a baseline for `finalize` to measure from.
//! - `reply`: leaves out items until the reply is within its budget, which `size` gives.
//! - `body`: the reply's JSON, of which `banner` and `loaded_context` are parts.
//! - `text`: the reply for a person.

pub mod area;
mod banner;
pub mod body;
pub mod capsule;
mod loaded_context;
mod proposal;
pub mod reply;
pub mod rules;
pub mod size;
mod start_work;
mod text;
