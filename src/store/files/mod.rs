//! The files under `.aictx/` that hold neither records nor tasks. Each file here adds methods to
//! `Store`, which take paths under this work tree's `.aictx/`.
//!
//! - `placement.rs`: which of them have a copy in git's own folder.
//! - `local.rs`: binary state under `local/`, which never leaves this work tree.
//! - `json.rs`: small JSON files that are replaced whole, such as a job's manifest.
//! - `appended.rs`: files that only grow, such as a job's events and a session's transcript.
//! - `metrics.rs`: the logs under `metrics/`.
//! - `exports.rs`: text for people to read, such as reports and editor pages.

mod appended;
mod exports;
mod json;
mod local;
mod metrics;
mod placement;

pub use self::local::Limit;
pub use self::metrics::{COMPLIANCE_LOG, EXECUTION_LOG, Totals, USAGE_LOG};
