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
//! - `task_type.rs`: its guess at the sort of work that a task is.
//! - `area.rs`: its files about areas and subsystems.
//! - `compliance_log.rs` and `execution_log.rs`: its logs of how each piece of work ended.
//! - `compliance_totals.rs` and `execution_totals.rs`: the sums of those logs.
//! - `preferences.rs`: its file of preferences.

pub mod area;
mod area_id;
pub mod compliance_log;
pub mod compliance_totals;
pub(super) mod decode;
pub(super) mod encode;
pub mod execution_log;
pub mod execution_totals;
pub(super) mod git_context;
pub(super) mod handoff;
pub(super) mod json_text;
mod portability;
pub mod preferences;
pub(super) mod secrets;
pub(super) mod task_files;
pub mod task_type;
pub(super) mod thread;

pub use self::area_id::area_of;
pub use self::handoff::LatestHandoff;
pub use self::portability::{MergePolicy, Mode, PortabilityState, untrack_command};
pub use self::thread::Thread;
