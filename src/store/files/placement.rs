//! Which stores hold a file that is neither a record nor a task.
//!
//! | Path | Where |
//! |---|---|
//! | under `sessions/` or `recipes/` | this work tree's store, and the journal |
//! | `tasks/active.json` | this work tree's store, and its own folder of git's |
//! | under `local/jobs/` | the journal, apart from a job that the first release left in the store |
//! | any other | this work tree's store |

use std::path::PathBuf;

use itertools::Itertools;

use crate::base::platform::Stamp;
use crate::base::{IoContext, Result, fs};
use crate::store::handle::Store;
use crate::store::journal::{self, Mode};
use crate::store::layout::{JOBS, RECIPES, SESSIONS};
use crate::store::location::StoreLocation;
use crate::store::python::task_files::ActiveTask;

impl Store {
    /// The store that has a file first.
    pub(super) fn home_of(&self, relative: &str) -> &StoreLocation {
        let own = &self.locations.own;
        let in_jobs = relative.strip_prefix(JOBS).and_then(|rest| rest.strip_prefix('/'));
        let job = in_jobs.and_then(|rest| rest.split('/').next());
        let is_in_git = job.is_some_and(|job| !own.path(&format!("{JOBS}/{job}")).is_dir());
        self.locations.journal.as_ref().filter(|_| is_in_git).unwrap_or(own)
    }

    /// The store that has a copy of a file, which git cannot take away.
    fn copy_of(&self, relative: &str) -> Option<&StoreLocation> {
        match relative.split('/').next() {
            Some(SESSIONS | RECIPES) => self.locations.journal.as_ref(),
            _ if relative == JOBS => self.locations.journal.as_ref(),
            _ if relative == ActiveTask::FILE => self.locations.own_in_git.as_ref(),
            _ => None,
        }
    }

    /// The stores to read a file from, the one that counts first.
    pub(super) fn holders_of(&self, relative: &str) -> impl Iterator<Item = &StoreLocation> {
        [self.home_of(relative)].into_iter().chain(self.copy_of(relative))
    }

    /// Calls `write` for each store that holds a file, with their locks held.
    pub(super) fn write_each(
        &self,
        relative: &str,
        mut write: impl FnMut(&StoreLocation) -> Result<()>,
    ) -> Result<()> {
        self.root.require_repository()?;
        let (home, copy) = (self.home_of(relative), self.copy_of(relative));
        let journal = copy.map(|_| self.open_journal()).transpose()?.flatten();
        let _lock = home.open_for_writing()?;
        if let Some(copy) = copy {
            // Git may have removed the file, or another work tree may have added to it.
            let size = |it: &StoreLocation| Stamp::read(&it.path(relative)).map(|stamp| stamp.size);
            if size(copy) != size(home) {
                journal::copy_file((copy, relative), (home, relative), None)?;
            }
            match journal {
                Some(_) => write(copy)?,
                None => journal::forget_sync(home),
            }
        }
        if journal.is_some() && relative.starts_with(RECIPES) {
            // An older copy would hide the journal's.
            remove_from(&self.other_local_stores(), relative)?;
        }
        write(home)
    }

    /// Where a file is, or would be.
    pub fn path_of(&self, relative: &str) -> PathBuf {
        self.home_of(relative).path(relative)
    }

    /// The path of a file that exists, with no symbolic link on the way to it.
    pub fn existing(&self, relative: &str) -> Option<PathBuf> {
        self.holders_of(relative).find_map(|location| location.existing(relative))
    }

    /// Creates the folders above a file, and returns the file's path.
    pub fn create_parents(&self, relative: &str) -> Result<PathBuf> {
        self.home_of(relative).create_parents(relative)
    }

    /// The names of a folder's entries, sorted.
    pub fn names_in(&self, folder: &str) -> Vec<String> {
        let paths = self.holders_of(folder).flat_map(|location| location.list(folder));
        paths.map(|path| path[folder.len() + 1..].to_owned()).sorted().dedup().collect()
    }

    /// Brings a folder of this work tree's store up to date with the journal.
    pub fn restore(&self, folder: &str) -> Result<()> {
        let mut files = self.names_in(folder).into_iter().map(|name| format!("{folder}/{name}"));
        files.try_for_each(|file| self.write_each(&file, |_| Ok(())))
    }

    /// Removes a file or a folder, with every copy from which it would come back.
    pub fn remove(&self, relative: &str) -> Result<()> {
        let is_copied = self.copy_of(relative).is_some();
        let _journal = if is_copied { self.open_journal()? } else { None };
        if is_copied {
            remove_from(&self.other_local_stores(), relative)?;
        }
        remove_from(self.holders_of(relative).collect_vec().into_iter().rev(), relative)
    }

    fn other_local_stores(&self) -> Vec<StoreLocation> {
        let others = self.locations.of_other_worktrees().into_iter();
        others.filter(|other| other.mode() == Mode::Local).collect()
    }
}

fn remove_from<'a>(
    locations: impl IntoIterator<Item = &'a StoreLocation>,
    relative: &str,
) -> Result<()> {
    for path in locations.into_iter().filter_map(|location| location.existing(relative)) {
        fs::remove(&path).cannot("remove", &path)?;
    }
    Ok(())
}
