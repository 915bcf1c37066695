//! All that exists only for programs that were written against the Python tool: its commands, and the
//! extra keys in the replies of `resume` and `finalize`. Only the table in `ops/mod.rs` imports it.

mod capsule;
mod continuity_page;
pub mod execution;
pub mod guard;
pub mod guard_checks;
pub mod messages;
pub mod next;
pub mod report;
pub mod suggest;
pub mod usage_figures;
pub mod view;

// TEMPORARY: becomes a wrapper.
pub type WithExtraKeys<R> = R;
