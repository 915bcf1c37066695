//! The file formats of the Python tool, which reads and writes the same `.aictx/` folder.
//!
//! Start with `encode.rs` for the rows, or `thread.rs` for tasks.
//!
//! - `encode.rs` and `decode.rs`: its rows for strategies, failures, handoffs and decisions.
//! - `json_text.rs`: where the JSON that it reads and writes differs from the standard.
//! - `secrets.rs`: removes secrets from the ids that it makes out of free text.
//! - `area_id.rs`: its rule for the area of the repository that a file belongs to.
//! - `handoff.rs`: `handoff.json`, an export of the latest handoff.
//! - `thread.rs`: the export of a task, and importing the changes that it made to one.
//! - `task_files.rs`: a task's id, the lines of a task's log, and `active.json`.
//! - `git_context.rs`: the state of git that is saved with a task.
//! - `portability.rs`: `portability.json`, and the exports that git should not track.

mod area_id;
pub(super) mod decode;
pub(super) mod encode;
pub(super) mod git_context;
pub(super) mod handoff;
pub(super) mod json_text;
mod portability;
pub(super) mod secrets;
pub(super) mod task_files;
pub(super) mod thread;

pub use self::area_id::area_of;
// TEMPORARY: remove the attribute when `LatestHandoff` has replaced `latest_handoff`.
#[allow(unused_imports)]
pub use self::handoff::{LatestHandoff, latest_handoff};
pub use self::portability::{PortabilityState, untrack_command};
pub use self::thread::Thread;
