//! This work tree's own binary state under `local/`. It is redacted when it is written.

use std::cmp::Reverse;
use std::fs::File;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use itertools::Itertools;

use crate::base::fs::{ChecksummedFile, Lock};
use crate::base::{Result, platform};
use crate::store::handle::Store;

/// So many files of a folder stay, however large they are.
const ALWAYS_KEPT: usize = 4;

/// How much a folder under `local/` may hold.
#[derive(Clone, Copy)]
pub struct Limit {
    pub files: usize,
    pub bytes: u64,
}

impl Limit {
    /// Most files take a few kilobytes. Those of a large tree without git list every path.
    pub const fn files(files: usize) -> Self {
        Self { files, bytes: 4 << 20 }
    }
}

impl Store {
    /// Reads a file under `local/`. A damaged file counts as missing.
    pub fn load_local<T: ChecksummedFile>(&self, name: &str) -> Option<T> {
        T::load(&self.locations.own.existing(&format!("local/{name}"))?)
    }

    pub fn save_local<T: ChecksummedFile>(&self, name: &str, value: &T) -> Result<()> {
        // This creates the store if it is new.
        self.worktree_id()?;
        value.save_redacted(&self.locations.own.create_parents(&format!("local/{name}"))?)
    }

    /// Changes a file under `local/` while holding the lock, so that parallel callers lose nothing.
    pub fn update_local<T: ChecksummedFile + Default, R>(
        &self,
        name: &str,
        change: impl FnOnce(&mut T) -> R,
    ) -> Result<R> {
        self.worktree_id()?;
        let _lock = self.locations.own.open_for_writing()?;
        let mut value = self.load_local(name).unwrap_or_default();
        let result = change(&mut value);
        self.save_local(name, &value)?;
        Ok(result)
    }

    /// Reads a file that all the work trees of this clone share.
    pub fn load_common<T: ChecksummedFile>(&self, name: &str) -> Option<T> {
        let mut locations = self.locations.journal.iter().chain([&self.locations.own]);
        locations.find_map(|location| T::load(&location.existing(&format!("local/{name}"))?))
    }

    /// Changes such a file. It is beside the journal, or where there is none in this work tree.
    pub fn update_common<T: ChecksummedFile + Default>(
        &self,
        name: &str,
        change: impl FnOnce(&mut T),
    ) -> Result<()> {
        let Some((journal, _lock)) = self.open_journal()? else {
            return self.update_local(name, change);
        };
        let mut value = self.load_common(name).unwrap_or_default();
        change(&mut value);
        value.save_redacted(&journal.create_parents(&format!("local/{name}"))?)
    }

    /// Takes a lock of its own for a file under `local/`, for a change that also appends rows.
    pub fn lock_local(&self, name: &str, timeout: Duration) -> Result<Lock> {
        self.worktree_id()?;
        Lock::take(&self.locations.own.create_parents(&format!("local/{name}.lock"))?, timeout)
    }

    /// Makes a file under `local/` the newest of its folder, and returns whether it exists.
    pub fn touch_local(&self, name: &str) -> bool {
        let path = self.locations.own.existing(&format!("local/{name}"));
        let file =
            path.and_then(|path| platform::open_regular(File::options().write(true), &path).ok());
        file.is_some_and(|file| file.set_modified(SystemTime::now()).is_ok())
    }

    pub fn is_local_over(&self, folder: &str, limit: Limit) -> bool {
        !self.local_beyond(folder, limit).is_empty()
    }

    /// Removes the oldest files of a folder under `local/`, until it is within a limit.
    pub fn trim_local(&self, folder: &str, limit: Limit) {
        for file in self.local_beyond(folder, limit) {
            let _ = std::fs::remove_file(file);
        }
    }

    fn local_beyond(&self, folder: &str, limit: Limit) -> Vec<PathBuf> {
        let own = &self.locations.own;
        let describe = |file: String| {
            let found = own.path(&file).symlink_metadata().ok()?;
            Some((Reverse(found.modified().ok()?), found.len(), own.path(&file)))
        };
        let files = own.list(&format!("local/{folder}")).into_iter().filter_map(describe);
        let mut bytes = 0;
        let mut beyond = Vec::new();
        for (index, (_, size, path)) in files.sorted().enumerate() {
            bytes += size;
            if index >= limit.files || (bytes > limit.bytes && index >= ALWAYS_KEPT) {
                beyond.push(path);
            }
        }
        beyond
    }

    /// Every value of one type in a folder under `local/`.
    pub fn all_local<T: ChecksummedFile>(&self, folder: &str) -> Vec<T> {
        let files = self.locations.own.list(&format!("local/{folder}"));
        files.iter().filter_map(|file| self.load_local(file.strip_prefix("local/")?)).collect()
    }
}
