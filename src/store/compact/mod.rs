//! Compaction, the only rewrite of a log. It removes duplicate rows, secrets and the text of
//! forgotten records, and nothing else. Start with `Store::compact` in `apply.rs`.
//!
//! - `apply.rs`: finds the files, and writes the result.
//! - `plan.rs`: decides what each file keeps, without touching the disk.

mod apply;
mod plan;

pub use self::plan::Compaction;
