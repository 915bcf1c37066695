//! What the caller changed since a baseline, on disk or in commits, without what a pull or a
//! checkout brought in. Start at `Changes::since` in `diff`.
//!
//! - `baseline` is the work tree at one moment.
//! - `snapshot` keeps the code at the start of a run.
//! - `copies` keeps one copy of each dirty file for all the baselines that are saved.
//! - `dirty` lists the files that differ from `HEAD`.
//! - `head_moves` tells the caller's commits from those of others.
//! - `diff` finds the files that differ from a baseline, and both versions of each.
//! - `compare` compares those versions symbol by symbol.
//! - `change_set` is the result, and ranks its symbols.
//! - `edited_lines` finds the lines that differ from a commit, without parsing.
//! - `excerpt` quotes a few lines of a diff, and `whole_diff` all of it.
//! - `lines` hashes lines of code, and makes a patch of two versions.
//! - `committed` is a file as `HEAD` has it.
//! - `submodules` tells whether any submodule has changed.
//! - `history` finds the past commits of each symbol.

mod baseline;
mod change_set;
pub mod committed;
pub mod compare;
mod copies;
mod diff;
mod dirty;
pub mod edited_lines;
pub mod excerpt;
mod head_moves;
pub mod history;
pub mod lines;
pub mod snapshot;
pub mod submodules;
pub mod whole_diff;

pub use self::baseline::Baseline;
pub use self::change_set::{Changes, Touched};
pub use self::head_moves::{merge_of_own_work, own_subjects};
