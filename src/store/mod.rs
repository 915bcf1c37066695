//! What is remembered. The truth is the logs under `.aictx/`; `docs/store.md` gives their format.

mod cache;
mod compact;
pub mod decode;
pub mod encode;
pub mod fields;
mod files;
pub mod fold;
mod location;
mod log;
pub mod python;
mod query;
mod record;
pub mod sharing;
mod tables;
pub mod tag;
pub mod task;
mod write;

use std::path::PathBuf;
use std::sync::Mutex;

pub use self::cache::Problem;
use self::cache::{Cache, Files, Sources};
pub use self::compact::Compaction;
pub use self::encode::latest_handoff;
pub use self::files::{COMPLIANCE_LOG, EXECUTION_LOG, USAGE_LOG};
pub use self::fold::Occurrences;
use self::location::{StoreLocation, StoreLocations};
use self::log::Appended;
pub use self::log::Log;
pub use self::query::{ALL, Key, Reader};
pub use self::record::*;
pub use self::tables::Link;
use crate::base::root::Root;
use crate::base::{Result, locked};

pub struct Store {
    root: Root,
    locations: StoreLocations,
    cache: Mutex<Option<Cache>>,
    may_cache: bool,
}

impl Store {
    pub fn new(root: Root) -> Self {
        Self {
            locations: StoreLocations::of(&root),
            root,
            cache: Mutex::default(),
            may_cache: true,
        }
    }

    /// For reading with no trace left on the disk.
    pub fn without_cache(root: Root) -> Self {
        Self { may_cache: false, ..Self::new(root) }
    }

    pub fn is_enabled(&self) -> bool {
        self.locations.of_repository().any(StoreLocation::is_enabled)
    }

    pub fn check_format(&self) -> Result<()> {
        self.locations.all().try_for_each(StoreLocation::check_format)
    }

    /// The folders in which a change can change a record of this repository.
    pub fn folders(&self) -> Vec<PathBuf> {
        let inner = ["", "local", "local/journal", "tasks", task::THREADS].into_iter();
        let inner = inner.chain(Log::ALL.iter().filter_map(|log| log.path().split('/').next()));
        self.locations
            .of_repository()
            .flat_map(|home| inner.clone().map(|folder| home.path(folder)))
            .collect()
    }

    /// Asks the records as they are now. Other readers wait meanwhile, so `ask` only queries.
    pub fn read<T>(&self, session: &str, ask: impl Fn(&Reader) -> Result<T>) -> Result<T> {
        self.with_cache(&[], |cache| {
            // Without one, SQLite looks at its file again for each statement.
            let transaction = cache.db.unchecked_transaction()?;
            ask(&Reader { db: &transaction, session })
        })
    }

    /// The lines that are skipped.
    pub fn problems(&self) -> Result<Vec<Problem>> {
        self.with_cache(&[], |cache| Ok(cache.manifest.problems.clone()))
    }

    /// A number that changes whenever the records may have.
    pub fn generation(&self) -> Result<u64> {
        self.with_cache(&[], |cache| Ok(cache.manifest.generation))
    }

    fn with_cache<T>(&self, own: &[Appended], ask: impl Fn(&Cache) -> Result<T>) -> Result<T> {
        let mut held = locked(&self.cache);
        let has_logs =
            || self.may_cache && !self.root.is_home() && !self.locations.logs().is_empty();
        let on_disk = held.as_ref().is_some_and(Cache::is_on_disk) || has_logs();
        let files = on_disk.then(|| Files::lock(&self.root.path).ok()).flatten();
        let logs = self.locations.logs();
        let worktree = self.known_worktree_id();
        let sources = Sources { root: &self.root.path, worktree: &worktree, logs: &logs, own };
        let mut attempt = |files: Option<&Files>| {
            let cache = Cache::current(held.take(), files, &sources)?;
            ask(held.insert(cache))
        };
        // A cache that fails, on a full disk for instance, must not keep the logs from being read.
        attempt(files.as_ref()).or_else(|error| {
            let Some(files) = &files else { return Err(error) };
            tracing::debug!("reading without the cache: {error}");
            files.discard();
            attempt(None)
        })
    }

    /// This work tree's id, which is made on first use.
    pub fn worktree_id(&self) -> Result<String> {
        if self.locations.own.worktree_id().is_none() {
            self.root.require_repository()?;
            self.locations.own.open_for_writing()?;
        }
        Ok(self.known_worktree_id())
    }

    /// Empty in a work tree that has written nothing yet.
    pub fn known_worktree_id(&self) -> String {
        self.locations.own.worktree_id().unwrap_or_default()
    }
}
