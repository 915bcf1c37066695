//! Deleting a repository's stores with their journal.

use std::path::PathBuf;

use super::mode::Mode;
use crate::base::{IoContext, Result, fs};
use crate::store::handle::Store;
use crate::store::layout::JOBS;
use crate::store::location::{StoreLocation, StoreLocations};

impl Store {
    /// What `erase` removes. A linked work tree leaves the records to the main one. Any other also
    /// removes the journal, and the other work trees' ignored stores, from which records would come back.
    pub fn paths_to_erase(&self) -> Vec<PathBuf> {
        let StoreLocations { own, main, journal, own_in_git, .. } = &self.locations;
        let mut others =
            if main.is_none() { self.locations.of_other_worktrees() } else { Vec::new() };
        let in_git = Vec::from_iter(others.iter().filter_map(StoreLocations::in_git_of));
        // A job of the first release has its work tree in the store.
        others.retain(|other| {
            other.mode() == Mode::Local
                && !other.list(JOBS).iter().any(|it| other.path(it).is_dir())
        });
        let journal = journal.iter().filter(|_| main.is_none());
        let locations =
            [own].into_iter().chain(&others).chain(&in_git).chain(own_in_git).chain(journal);
        let mut paths: Vec<PathBuf> = Vec::new();
        for path in locations.map(|location| location.path("").components().collect()) {
            if !paths.contains(&path) && path.symlink_metadata().is_ok() {
                paths.push(path);
            }
        }
        paths
    }

    /// Whether `erase` removes the journal, and so the jobs of every work tree.
    pub fn erases_journal(&self) -> bool {
        self.locations.main.is_none()
    }

    pub fn erase(&self) -> Result<()> {
        // Without the lock, a server would fill one of them again from another.
        let journal = self.locations.journal.as_ref().filter(|journal| journal.is_enabled());
        let _lock = journal.map(StoreLocation::open_for_writing).transpose()?;
        for path in self.paths_to_erase() {
            // Neither call follows a symbolic link.
            fs::remove(&path).cannot("remove", &path)?;
            if self.root.git.as_ref().is_some_and(|git| path.starts_with(&git.common)) {
                let _ = fs::folder_of(&path).ancestors().try_for_each(std::fs::remove_dir);
            }
        }
        Ok(())
    }
}
