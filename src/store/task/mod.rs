//! Tasks. Each has its own log of events, and its state is folded from those events.
//!
//! Start with `state.rs`.
//!
//! - `state.rs`: a [`Task`], its events, and the fold.
//! - `status.rs`: a task's status.
//! - `patch.rs`: the fields that one event sets, and reading them from a caller's JSON.
//! - `storage.rs`: the methods of `Store` that read and change tasks, and which task is active.

mod patch;
mod state;
mod status;
mod storage;

pub use self::patch::{Field, Patch};
pub use self::state::{Event, EventKind, Task};
pub use self::status::TaskStatus;
pub use self::storage::{Change, Revision, is_id};
pub use super::python::git_context::GitContext;
pub use super::python::task_files::{SLUG_BYTES, slug};
