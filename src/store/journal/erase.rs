//! Deleting a repository's stores with their journal.

use std::path::{Path, PathBuf};

use super::mode::Mode;
use crate::base::{IoContext, Result, fs, platform};
use crate::store::handle::Store;
use crate::store::layout::{JOBS, LOCK};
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
        let mut lock = journal.map(StoreLocation::open_for_writing).transpose()?;
        for path in self.paths_to_erase() {
            // The journal comes last. On Windows its folder cannot go while its lock file is open.
            if let Some(held) = journal.map(|it| it.path(LOCK)).filter(|it| it.starts_with(&path))
                && !platform::CAN_DELETE_OPEN_FILES
            {
                remove_all_but(&held, &path).cannot("remove", &path)?;
                drop(lock.take());
            }
            fs::remove(&path).cannot("remove", &path)?;
            if self.root.git.as_ref().is_some_and(|git| path.starts_with(&git.common)) {
                let _ = fs::folder_of(&path).ancestors().try_for_each(std::fs::remove_dir);
            }
        }
        Ok(())
    }
}

/// Empties a folder, except for one file below it and the folders that lead to that.
fn remove_all_but(kept: &Path, folder: &Path) -> std::io::Result<()> {
    for entry in folder.read_dir()? {
        match entry?.path() {
            path if path == kept => {}
            path if kept.starts_with(&path) => remove_all_but(kept, &path)?,
            path => fs::remove(&path)?,
        }
    }
    Ok(())
}
