//! Deleting a repository's stores with their journal.

use std::path::PathBuf;

use super::mode::Mode;
use crate::base::{IoContext, Result, fs};
use crate::store::handle::Store;
use crate::store::layout::{Log, TASKS};
use crate::store::location::{StoreLocation, StoreLocations};

impl Store {
    /// What `erase` removes. A linked work tree leaves the records to the main one. Any other also
    /// removes the journal, and each ignored store from which the records would come back.
    pub fn paths_to_erase(&self) -> Vec<PathBuf> {
        let StoreLocations { own, main, journal, of_worktree, .. } = &self.locations;
        let has_logs = |other: &StoreLocation| {
            let mut logs = Log::ALL.into_iter().map(Log::path).chain([TASKS]);
            self.mode_of(other) == Mode::Local && logs.any(|log| other.path(log).exists())
        };
        let others = self.locations.of_other_worktrees();
        let shared = others.iter().filter(|other| has_logs(other)).chain(journal);
        let locations =
            [own].into_iter().chain(of_worktree).chain(shared.filter(|_| main.is_none()));
        let mut paths: Vec<PathBuf> = Vec::new();
        for path in locations.map(|location| location.path("").components().collect()) {
            if !paths.contains(&path) && path.symlink_metadata().is_ok() {
                paths.push(path);
            }
        }
        paths
    }

    pub fn erase(&self) -> Result<()> {
        // Without the lock, a server would fill one of them again from another.
        let journal = self.locations.journal.as_ref().filter(|journal| journal.is_enabled());
        let _lock = journal.map(StoreLocation::open_for_writing).transpose()?;
        for path in self.paths_to_erase() {
            // Neither call follows a symbolic link.
            std::fs::remove_file(&path)
                .or_else(|_| std::fs::remove_dir_all(&path))
                .cannot("remove", &path)?;
            if self.root.git.as_ref().is_some_and(|git| path.starts_with(&git.common)) {
                let _ = fs::folder_of(&path).ancestors().try_for_each(std::fs::remove_dir);
            }
        }
        Ok(())
    }
}
