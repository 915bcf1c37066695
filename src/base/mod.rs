//! What every other layer uses. It imports nothing from them. Start at `error` and `path`, whose
//! types are everywhere.
//!
//! - `agent` lists the coding agents that we know.
//! - `allocator` returns freed memory to the system.
//! - `ancestry` says whether `HEAD` descends from a commit.
//! - `capture` keeps the start and the end of a long output.
//! - `control` has cancellation and progress for a long operation.
//! - `error` is the one error type.
//! - `feed` passes a command's output to another thread as it comes.
//! - `fs` reads, replaces and locks files.
//! - `git` runs git.
//! - `hash` has the hashes and ids that rows store.
//! - `json` has helpers for serde, and reads other programs' JSON.
//! - `limits` has the size limits.
//! - `lines` converts between byte offsets and lines.
//! - `managed_block` edits our block inside a user's file.
//! - `path` is a path inside the repository.
//! - `platform` has everything that differs between operating systems.
//! - `process` runs other programs.
//! - `redact` removes secrets.
//! - `root` finds the repository that a folder belongs to.
//! - `settings` reads and merges the settings.
//! - `store_dir` makes paths under `.aictx/` without following links.
//! - `sync` locks a mutex.
//! - `text` decodes, cuts and escapes text.
//! - `time` is a point in time.
//! - `words` splits text into search terms.

pub mod agent;
mod allocator;
pub mod ancestry;
pub mod capture;
pub mod control;
pub mod error;
pub mod feed;
pub mod file_name;
pub mod fs;
pub mod git;
pub mod hash;
pub mod json;
pub mod limits;
pub mod lines;
pub mod managed_block;
pub mod path;
pub mod platform;
pub mod process;
pub mod redact;
mod repo_path;
pub mod root;
pub mod settings;
pub mod store_dir;
mod sync;
pub mod text;
pub mod time;
pub mod words;

pub use allocator::release_memory;
pub use error::{Error, ErrorKind, IoContext, Result};
pub use repo_path::RepoPath;
pub use sync::locked;
pub use time::Time;
