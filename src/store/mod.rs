//! What is remembered. The truth is the logs under `.aictx/`; `docs/store.md` gives their format.

mod cache;
mod decode;
mod encode;
mod fields;
mod fold;
mod homes;
mod log;
mod query;
mod record;
mod tables;
pub mod tag;

use std::path::PathBuf;
use std::sync::Mutex;

use serde_json::json;

pub use self::cache::Problem;
use self::cache::{Cache, Files, Truth};
pub use self::fold::Sightings;
use self::homes::{Home, Homes};
use self::log::Appended;
pub use self::log::Log;
pub use self::query::{ALL, Key, Reader};
pub use self::record::*;
pub use self::tables::Link;
use crate::base::fs::{self, Lock, Sealed};
use crate::base::root::{INIT_MARKER, Root};
use crate::base::{Error, ErrorKind, Result, locked, shelf};

pub struct Store {
    root: Root,
    homes: Homes,
    cache: Mutex<Option<Cache>>,
}

impl Store {
    pub fn new(root: Root) -> Self {
        Self { homes: Homes::of(&root), root, cache: Mutex::default() }
    }

    pub fn is_enabled(&self) -> bool {
        self.homes.of_repository().any(Home::is_enabled)
    }

    pub fn check_format(&self) -> Result<()> {
        self.homes.all().try_for_each(Home::check_format)
    }

    /// The folders in which a change can change a record of this repository.
    pub fn folders(&self) -> Vec<PathBuf> {
        let inner = ["", "local", "local/journal"].into_iter();
        let inner = inner.chain(Log::ALL.iter().filter_map(|log| log.path().split('/').next()));
        self.homes
            .of_repository()
            .flat_map(|home| inner.clone().map(|folder| home.path(folder)))
            .collect()
    }

    /// Asks the records as they are now. Other readers wait meanwhile, so `ask` only queries.
    pub fn read<T>(
        &self,
        session: &str,
        ask: impl Fn(&Reader) -> rusqlite::Result<T>,
    ) -> Result<T> {
        self.with_cache(&[], |cache| ask(&Reader { db: &cache.db, session }))
    }

    /// The lines that are skipped.
    pub fn problems(&self) -> Result<Vec<Problem>> {
        self.with_cache(&[], |cache| Ok(cache.seal.problems.clone()))
    }

    /// A number that changes whenever the records may have.
    pub fn generation(&self) -> Result<u64> {
        self.with_cache(&[], |cache| Ok(cache.seal.generation))
    }

    fn with_cache<T>(
        &self,
        own: &[Appended],
        ask: impl Fn(&Cache) -> rusqlite::Result<T>,
    ) -> Result<T> {
        let mut held = locked(&self.cache);
        let has_logs = || !self.root.is_home() && !self.homes.logs().is_empty();
        let on_disk = held.as_ref().is_some_and(Cache::is_on_disk) || has_logs();
        let files = on_disk.then(|| Files::lock(&self.root.path).ok()).flatten();
        let logs = self.homes.logs();
        let worktree = self.known_worktree_id();
        let truth = Truth { root: &self.root.path, worktree: &worktree, logs: &logs, own };
        let mut attempt = |files: Option<&Files>| {
            let cache = Cache::current(held.take(), files, &truth)?;
            ask(held.insert(cache)).map_err(cache::failed)
        };
        // A cache that fails, on a full disk for instance, must not keep the logs from being read.
        attempt(files.as_ref()).or_else(|error| {
            let Some(files) = &files else { return Err(error) };
            tracing::debug!("reading without the cache: {error}");
            files.discard();
            attempt(None)
        })
    }

    /// Writes rows of one scope. When this returns they are on the disk.
    pub fn append(&self, rows: &[Row]) -> Result<()> {
        self.write(rows, true)
    }

    /// Writes automatic evidence. It never reaches a log that git tracks, so a red test does not
    /// dirty the tree.
    pub fn append_unshared(&self, rows: &[Row]) -> Result<()> {
        self.write(rows, false)
    }

    fn write(&self, rows: &[Row], share: bool) -> Result<()> {
        let Some(scope) = rows.first().map(Row::scope) else { return Ok(()) };
        let lines: Vec<String> = rows.iter().map(encode::line).collect::<Result<_>>()?;
        let mut own = Vec::new();
        let mut write = |home: &Home, lock: Lock, to_journal: bool| {
            for log in Log::ALL {
                let of_log = rows.iter().zip(&lines).filter(|(row, _)| Log::of(row) == log);
                let text: String = of_log.map(|(_, line)| line.as_str()).collect();
                let relative = if to_journal { log.journal_path() } else { log.path().into() };
                if !text.is_empty() {
                    own.push(log::append(&shelf::make_room_for(&home.0, &relative)?, &text)?);
                }
            }
            if to_journal { Ok(()) } else { Self::update_summaries(home, &lock, rows) }
        };
        if scope == Scope::User {
            let user = self.homes.user.as_ref().ok_or_else(|| {
                Error::invalid("there is no home folder for records of user scope", "set HOME")
            })?;
            write(user, user.open_for_writing()?, false)?;
        } else {
            let to_journal =
                scope == Scope::Session || self.homes.of_repository().any(Home::is_portable);
            let (home, lock) = self.open_records()?;
            write(home, lock, to_journal)?;
            if share && scope == Scope::Repo && self.homes.own.is_portable() {
                write(&self.homes.own, self.homes.own.open_for_writing()?, false)?;
            }
        }
        // The rows are safe whatever happens here; the next read would catch up too, more slowly.
        if let Err(error) = self.with_cache(&own, |_| Ok(())) {
            tracing::debug!("the record cache is behind: {error}");
        }
        Ok(())
    }

    fn update_summaries(home: &Home, lock: &Lock, rows: &[Row]) -> Result<()> {
        home.mark_format(lock)?;
        let handoff = rows.iter().rfind(|row| Log::of(row) == Log::Handoffs);
        let Some((row, entry)) = handoff.and_then(|row| Some((row, row.entry()?))) else {
            return Ok(());
        };
        fs::replace(
            &home.path("continuity/handoff.json"),
            encode::latest_handoff(row, entry).as_bytes(),
        )
    }

    /// The main work tree's store, so that records outlive a linked one, unless it is read-only.
    fn open_records(&self) -> Result<(&Home, Lock)> {
        self.root.require_repository()?;
        match self.homes.main.as_ref().map(|main| Ok((main, main.open_for_writing()?))) {
            None | Some(Err(Error { kind: ErrorKind::Io, .. })) => {
                Ok((&self.homes.own, self.homes.own.open_for_writing()?))
            }
            Some(opened) => opened,
        }
    }

    /// This work tree's id, which is made on first use.
    pub fn worktree_id(&self) -> Result<String> {
        if self.homes.own.worktree_id().is_none() {
            self.root.require_repository()?;
            self.homes.own.open_for_writing()?;
        }
        Ok(self.known_worktree_id())
    }

    /// Empty in a work tree that has written nothing yet.
    pub fn known_worktree_id(&self) -> String {
        self.homes.own.worktree_id().unwrap_or_default()
    }

    /// Marks the root and enables the repository. Says whether that was still to do.
    pub fn init(&self) -> Result<bool> {
        self.root.require_repository()?;
        let home = &self.homes.own;
        let lock = home.open_for_writing()?;
        home.mark_format(&lock)?;
        let marker = shelf::make_room_for(&home.0, INIT_MARKER)?;
        if marker.symlink_metadata().is_ok() {
            return Ok(false);
        }
        let state =
            json!({"enabled": false, "mode": "local-only", "policy_version": 2, "version": 1});
        fs::replace(&marker, format!("{state:#}\n").as_bytes()).map(|()| true)
    }

    /// Reads a file of this work tree's own state, under `local/`.
    pub fn load_local<T: Sealed>(&self, name: &str) -> Option<T> {
        T::load(&shelf::existing(&self.root.path, &format!("local/{name}"))?)
    }

    pub fn save_local<T: Sealed>(&self, name: &str, value: &T) -> Result<()> {
        self.worktree_id()?;
        value.save(&shelf::make_room_for(&self.root.path, &format!("local/{name}"))?)
    }

    /// Changes a file of local state under the lock, so that parallel callers lose nothing.
    pub fn update_local<T: Sealed + Default>(
        &self,
        name: &str,
        change: impl FnOnce(&mut T),
    ) -> Result<()> {
        self.root.require_repository()?;
        let _held = self.homes.own.open_for_writing()?;
        let mut value = self.load_local(name).unwrap_or_default();
        change(&mut value);
        self.save_local(name, &value)
    }

    /// Removes all but the newest files of a folder under `local/`.
    pub fn trim_local(&self, folder: &str, keep: usize) {
        let folder = shelf::existing(&self.root.path, &format!("local/{folder}"));
        let entries =
            folder.and_then(|folder| folder.read_dir().ok()).into_iter().flatten().flatten();
        let mut files: Vec<PathBuf> = entries.map(|entry| entry.path()).collect();
        files.sort_by_cached_key(|file| fs::age(file));
        files.iter().skip(keep).for_each(|file| drop(std::fs::remove_file(file)));
    }
}
