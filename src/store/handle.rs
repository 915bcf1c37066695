//! [`Store`], and reading records through its cache.

use std::path::PathBuf;
use std::sync::{Mutex, OnceLock};
use std::time::Instant;

use super::cache::{Cache, CacheFiles, Problem, Reader, Sources, Storage};
use super::layout::{self, WORKTREE_FILE};
use super::location::{StoreLocation, StoreLocations};
use super::log::Appended;
use crate::base::root::Root;
use crate::base::store_dir::STORE_FOLDER;
use crate::base::{ErrorKind, Result, locked};

/// The records, tasks and other files that one work tree can read and write.
pub struct Store {
    pub(super) root: Root,
    pub(super) locations: StoreLocations,
    cache: Mutex<Option<Cache>>,
    may_cache_on_disk: bool,
    pub(super) deadline: OnceLock<Instant>,
}

impl Store {
    pub fn new(root: Root) -> Self {
        Self {
            locations: StoreLocations::new(&root),
            root,
            cache: Mutex::default(),
            may_cache_on_disk: true,
            deadline: OnceLock::new(),
        }
    }

    /// A store whose cache is temporary, so that reading it writes nothing to the repository.
    pub fn without_cache(root: Root) -> Self {
        Self { may_cache_on_disk: false, ..Self::new(root) }
    }

    /// For a process that will be ended soon. A cache that is far behind is then built in steps, and
    /// a read fails if it is not complete in time. The journal takes in a large log in steps too.
    pub fn stop_building_cache_at(&self, deadline: Instant) {
        let _ = self.deadline.set(deadline);
    }

    /// Whether the repository has a journal, or its `.aictx/` holds more than a cache.
    pub fn is_enabled(&self) -> bool {
        let has_journal = self.locations.journal.as_ref().is_some_and(StoreLocation::is_enabled);
        self.locations.main_and_own().any(StoreLocation::is_enabled)
            || (has_journal && !self.locations.own.is_stashed())
    }

    /// Fails if a later version of aictx has written the store.
    pub fn check_format(&self) -> Result<()> {
        self.locations.all().try_for_each(StoreLocation::check_format)
    }

    /// The folders to watch for changes to this repository's records and tasks.
    pub fn folders(&self) -> Vec<PathBuf> {
        self.locations
            .of_repository()
            .flat_map(|location| layout::folders().map(|folder| location.path(folder)))
            .collect()
    }

    /// Queries the current records. Other readers wait meanwhile, so `query` should do nothing
    /// else. It is called a second time if the cache on disk fails.
    pub fn read<T>(&self, session: &str, query: impl Fn(&Reader) -> Result<T>) -> Result<T> {
        self.with_cache(&[], |cache| cache.read(session, &query))
    }

    /// The folders of the store, and the lines of its logs, that cannot be read.
    pub fn problems(&self) -> Result<Vec<Problem>> {
        let mut lines = self.with_cache(&[], |cache| Ok(cache.problems().to_vec()))?;
        for problem in &mut lines {
            problem.file = self.root.shown(problem.file.as_ref());
        }
        Ok([self.unreadable_folders(), lines].concat())
    }

    pub fn unreadable_folders(&self) -> Vec<Problem> {
        let problem = |(path, cause): (PathBuf, std::io::Error)| Problem {
            file: self.root.shown(&path),
            line: None,
            cause: cause.to_string(),
        };
        let left_out = self.require_checked_out().err().map(|error| {
            let cause = format!("{}; {}", error.message, error.hint);
            Problem { file: STORE_FOLDER.into(), line: None, cause }
        });
        self.locations.unreadable_folders().into_iter().map(problem).chain(left_out).collect()
    }

    /// A number that changes whenever the records may have changed.
    pub fn generation(&self) -> Result<u64> {
        self.with_cache(&[], |cache| Ok(cache.generation()))
    }

    /// Brings the cache up to date and passes it to `query`. `appended` lists the appends that this
    /// process has just made, which spares reading those logs from the start.
    pub(super) fn with_cache<T>(
        &self,
        appended: &[Appended],
        query: impl Fn(&Cache) -> Result<T>,
    ) -> Result<T> {
        let mut held = locked(&self.cache);
        let on_disk = held.as_ref().is_some_and(Cache::is_on_disk) || self.wants_cache_on_disk();
        let files = if on_disk { CacheFiles::lock(&self.root.path).ok() } else { None };
        let logs = self.locations.logs();
        let worktree = self.known_worktree_id();
        let root = self.locations.main.as_ref().unwrap_or(&self.locations.own).folder();
        let sources = Sources { root, worktree: &worktree, logs: &logs, appended };
        if let Some(files) = files.as_ref().filter(|files| files.is_empty()) {
            let others = self.locations.of_other_worktrees();
            others.iter().find_map(|other| files.copy_from(other.folder(), &sources));
        }
        let mut attempt = |files: Option<&CacheFiles>| {
            let storage = match files {
                Some(files) => Storage::Files { files, deadline: self.deadline.get().copied() },
                None if self.may_cache_on_disk => Storage::Memory,
                None => Storage::Temporary,
            };
            let cache = Cache::refresh(held.take(), storage, &sources)?;
            let answer = query(&cache);
            *held = Some(cache).filter(Cache::may_stay_open);
            answer
        };
        // A cache that fails, on a full disk for instance, must not keep the logs from being read.
        attempt(files.as_ref()).or_else(|error| {
            let Some(files) = files.as_ref().filter(|_| error.kind != ErrorKind::Limit) else {
                return Err(error);
            };
            tracing::debug!("reading without the cache: {error}");
            files.remove();
            attempt(None)
        })
    }

    fn wants_cache_on_disk(&self) -> bool {
        let has_logs = !self.locations.logs().is_empty();
        let is_stashed = || !self.locations.own.is_enabled() && self.locations.own.is_stashed();
        self.may_cache_on_disk && !self.root.is_home() && has_logs && !is_stashed()
    }

    /// This work tree's id. The first call creates it.
    pub fn worktree_id(&self) -> Result<String> {
        if self.locations.own.worktree_id().is_none() {
            self.root.require_repository()?;
            self.refill_own(WORKTREE_FILE)?;
            drop(self.locations.own.open_for_writing()?);
            // The journal is what keeps the repository enabled after `git clean`.
            self.open_journal()?;
        }
        Ok(self.known_worktree_id())
    }

    /// This work tree's id, or an empty string if it has written nothing yet.
    pub fn known_worktree_id(&self) -> String {
        let mut holders = self.locations.own_in_git.iter().chain([&self.locations.own]);
        holders.find_map(StoreLocation::worktree_id).unwrap_or_default()
    }
}
