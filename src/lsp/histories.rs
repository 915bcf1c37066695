//! A cache of the git history of each open file. A history is read on another thread, because git
//! may take a second.

use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use rustc_hash::FxHashMap;

use crate::base::{RepoPath, locked};
use crate::changes::history::{History, RepeatedFixes};

/// How long the first request for a file waits, if the editor cannot be told to ask again. Most
/// histories have been read by then.
pub const FIRST_WAIT: Duration = Duration::from_millis(150);
const MOST_FILES: usize = 64;

/// What git's history says of one file.
pub struct FileHistory {
    pub commits: History,
    pub repeated_fixes: RepeatedFixes,
}

impl FileHistory {
    pub fn may_give_lens(&self) -> bool {
        self.commits.has_revert() || !self.repeated_fixes.is_empty()
    }
}

/// The histories of one project.
#[derive(Default)]
pub struct Histories {
    files: Mutex<FxHashMap<RepoPath, Slot>>,
    inserted: Condvar,
}

#[derive(Default)]
struct Slot {
    /// After a commit, the earlier history is shown until the new one has been read.
    known: Option<Arc<FileHistory>>,
    is_being_read: bool,
}

impl Histories {
    /// A file's history at the commit `head`. If that is neither known nor being read, this calls
    /// `start_reading`, which must lead another thread to call `insert`, and waits up to `wait`.
    pub fn get_or_start(
        &self,
        path: &RepoPath,
        head: &str,
        wait: Duration,
        start_reading: impl FnOnce(),
    ) -> Option<Arc<FileHistory>> {
        let mut files = locked(&self.files);
        if files.len() > MOST_FILES {
            files.retain(|_, slot| slot.is_being_read);
        }
        let slot = files.entry(path.clone()).or_default();
        if slot.is_being_read || slot.known.as_ref().is_some_and(|known| known.commits.head == head)
        {
            return slot.known.clone();
        }
        slot.is_being_read = true;
        start_reading();
        let is_being_read = |files: &mut FxHashMap<RepoPath, Slot>| {
            files.get(path).is_some_and(|slot| slot.is_being_read)
        };
        let (files, _) = self.inserted.wait_timeout_while(files, wait, is_being_read).ok()?;
        files.get(path)?.known.clone()
    }

    /// Ends the reading of a file's history, and returns the one that it replaces. `None` means that
    /// it failed.
    pub fn insert(&self, path: RepoPath, history: Option<FileHistory>) -> Option<Arc<FileHistory>> {
        let slot = Slot { known: history.map(Arc::new), is_being_read: false };
        let replaced = locked(&self.files).insert(path, slot);
        self.inserted.notify_all();
        replaced?.known
    }
}
