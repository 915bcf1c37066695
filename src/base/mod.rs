//! What every other layer stands on: errors, paths, files, git, text and redaction.

pub mod agent;
pub mod capture;
pub mod control;
pub mod error;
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
pub mod root;
pub mod settings;
pub mod store_dir;
pub mod text;
pub mod time;
pub mod words;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use error::{Error, ErrorKind, IoContext, Result};
pub use path::RepoPath;
pub use time::Time;

/// Locks a mutex even if a holder panicked, so that a panic costs one request and no more.
/// Every mutex here guards a cache or a value that is replaced whole.
pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Gives freed memory back to the system, which the allocator would otherwise keep while idle.
pub fn release_memory() {
    rayon::broadcast(|_| mimalloc::collect(true));
    mimalloc::collect(true);
}

// TEMPORARY: use `Itertools::unique`.
/// The items without repeats, in order of first appearance.
pub fn distinct<T: Clone + Eq + std::hash::Hash>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    itertools::Itertools::unique(items.into_iter()).collect()
}
