//! The state of git that is saved with a task, in the Python tool's format.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::base::{RepoPath, Time, json};

/// The state of git when a task was saved. It is kept as written, because the Python tool adds keys
/// of its own, and those must survive an export.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct GitContext(pub(super) Value);

/// The form in which we write a [`GitContext`].
#[derive(Serialize)]
#[serde(untagged)]
enum Captured<'a> {
    Repository {
        available: bool,
        branch: &'a str,
        head: &'a str,
        dirty: bool,
        changed_files: &'a [RepoPath],
        captured_at: String,
    },
    NoRepository {
        available: bool,
        reason: &'a str,
        captured_at: String,
    },
    Unknown {
        available: bool,
    },
}

impl GitContext {
    const MOST_FILES: usize = 20;

    pub fn new(branch: Option<&str>, head: Option<&str>, dirty: &[RepoPath], now: Time) -> Self {
        Self(json::value(Captured::Repository {
            available: true,
            branch: branch.unwrap_or("HEAD"),
            head: head.unwrap_or_default(),
            dirty: !dirty.is_empty(),
            changed_files: &dirty[..dirty.len().min(Self::MOST_FILES)],
            captured_at: now.to_string(),
        }))
    }

    pub fn without_git(now: Time) -> Self {
        Self(json::value(Captured::NoRepository {
            available: false,
            reason: "not a git repository",
            captured_at: now.to_string(),
        }))
    }

    /// The context of a task none of whose events has one.
    pub(in crate::store) fn unknown() -> Self {
        Self(json::value(Captured::Unknown { available: false }))
    }

    /// Whether an event holds a context at all.
    pub(in crate::store) fn is_present(&self) -> bool {
        self.0.is_object()
    }

    pub fn is_available(&self) -> bool {
        self.0["available"] == true
    }

    /// `None` for a detached `HEAD`.
    pub fn branch(&self) -> Option<&str> {
        self.0["branch"].as_str().filter(|branch| !["", "HEAD"].contains(branch))
    }

    /// The commit, if no file differed from it.
    pub fn clean_head(&self) -> Option<&str> {
        self.0["head"].as_str().filter(|_| self.0["dirty"] != true)
    }
}
