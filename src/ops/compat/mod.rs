//! All that exists only for programs that were written against the Python tool: its commands, and the
//! extra keys in the replies of `resume` and `finalize`. Only the table in `ops/mod.rs` imports it.
//! The shapes here are fixed by that tool, so they are written as JSON and have no types of their own.
//!
//! Start at `extra_keys`.
//!
//! - `extra_keys`: the wrapper through which the table reaches `resume` and `finalize`.
//! - `resume`, `finalize`: the keys that it adds to their replies.
//! - `execution`: `internal boot` and `internal execution`.
//! - `next`: `next`, `prepare` and `report quality`.
//! - `suggest`: `suggest` and `reuse`.
//! - `guard`, `guard_checks`: `guard`.
//! - `steer`, `steer_rules`: `steer`.
//! - `view`, `continuity_page`: `view`.
//! - `report`, `usage_figures`: `reflect`, `report lifecycle` and `report real-usage`.
//! - `messages`: `messages`.
//! - `capsule`, `preferences`: parts that several of these replies share.

mod capsule;
mod continuity_page;
pub mod execution;
mod extra_keys;
mod finalize;
pub mod guard;
mod guard_checks;
pub mod messages;
pub mod next;
mod preferences;
pub mod report;
mod resume;
pub mod steer;
mod steer_rules;
pub mod suggest;
pub mod usage_figures;
pub mod view;

pub use self::extra_keys::WithExtraKeys;
