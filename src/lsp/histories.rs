//! A cache of the git history of each open file. A history is read on another thread, because git
//! may take a second.

use std::sync::{Arc, Condvar, Mutex};
use std::time::Duration;

use rustc_hash::FxHashMap;

use crate::base::{RepoPath, locked};
use crate::changes::history::History;

/// How long the first request for a file waits. Most histories have been read by then.
const FIRST_WAIT: Duration = Duration::from_millis(150);
const MOST_FILES: usize = 64;

/// The histories of one project.
#[derive(Default)]
pub struct Histories {
    files: Mutex<FxHashMap<RepoPath, Slot>>,
    inserted: Condvar,
}

#[derive(Default)]
struct Slot {
    /// After a commit, the earlier history is shown until the new one has been read.
    known: Option<Arc<History>>,
    is_being_read: bool,
}

impl Histories {
    /// A file's history at the commit `head`. If that is neither known nor being read, this calls
    /// `start_reading`, which must lead another thread to call `insert`, and waits a short while.
    pub fn get_or_start(
        &self,
        path: &RepoPath,
        head: &str,
        start_reading: impl FnOnce(),
    ) -> Option<Arc<History>> {
        let mut files = locked(&self.files);
        if files.len() > MOST_FILES {
            files.retain(|_, slot| slot.is_being_read);
        }
        let slot = files.entry(path.clone()).or_default();
        if slot.is_being_read || slot.known.as_ref().is_some_and(|known| known.head == head) {
            return slot.known.clone();
        }
        slot.is_being_read = true;
        start_reading();
        let is_being_read = |files: &mut FxHashMap<RepoPath, Slot>| {
            files.get(path).is_some_and(|slot| slot.is_being_read)
        };
        let (files, _) = self.inserted.wait_timeout_while(files, FIRST_WAIT, is_being_read).ok()?;
        files.get(path)?.known.clone()
    }

    /// Ends the reading of a file's history. `None` means that it failed.
    pub fn insert(&self, path: RepoPath, history: Option<History>) {
        let slot = Slot { known: history.map(Arc::new), is_being_read: false };
        locked(&self.files).insert(path, slot);
        self.inserted.notify_all();
    }
}
