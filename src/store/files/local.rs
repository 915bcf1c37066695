//! This work tree's own binary state under `local/`. It is redacted when it is written.

use std::time::Duration;

use crate::base::fs::{ChecksummedFile, Lock};
use crate::base::{Result, fs};
use crate::store::handle::Store;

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
        self.root.require_repository()?;
        let _lock = self.locations.own.open_for_writing()?;
        let mut value = self.load_local(name).unwrap_or_default();
        let result = change(&mut value);
        self.save_local(name, &value)?;
        Ok(result)
    }

    /// Takes a lock of its own for a file under `local/`, for a change that also appends rows.
    pub fn lock_local(&self, name: &str, timeout: Duration) -> Result<Lock> {
        self.worktree_id()?;
        Lock::take(&self.locations.own.create_parents(&format!("local/{name}.lock"))?, timeout)
    }

    /// Removes all but the newest `keep` files of a folder under `local/`.
    pub fn trim_local(&self, folder: &str, keep: usize) {
        let own = &self.locations.own;
        let mut files: Vec<_> =
            own.list(&format!("local/{folder}")).iter().map(|file| own.path(file)).collect();
        files.sort_by_cached_key(|file| fs::age(file));
        for file in files.iter().skip(keep) {
            let _ = std::fs::remove_file(file);
        }
    }

    /// Every value of one type in a folder under `local/`.
    pub fn all_local<T: ChecksummedFile>(&self, folder: &str) -> Vec<T> {
        let files = self.locations.own.list(&format!("local/{folder}"));
        files.iter().filter_map(|file| self.load_local(file.strip_prefix("local/")?)).collect()
    }
}
