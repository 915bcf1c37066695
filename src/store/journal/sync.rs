//! Bringing the journal and a work tree's store in step.
//!
//! The journal takes in what was written without it: by an earlier release, by the Python tool, or
//! in a sandbox. It leaves the files that git shares, since those belong to their branch. A store
//! that git ignores gets back each file that it has lost.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::copy::copy_file;
use super::mode::Mode;
use crate::base::fs::ChecksummedFile;
use crate::base::platform::Stamp;
use crate::base::root::INIT_MARKER;
use crate::base::store_dir::STORE_FOLDER;
use crate::base::{RepoPath, Result, Time, fs};
use crate::store::handle::Store;
use crate::store::layout::{
    LOCK, Log, OUTBOX, RECIPES, SESSIONS, SHARED_IDS, TASK_JOURNAL, TASKS, WORKTREE_FILE,
    from_root, task_id_in,
};
use crate::store::location::StoreLocation;
use crate::store::log::Appended;
use crate::store::python::task_files::ActiveTask;
use crate::store::python::thread;

const STATE: &str = "local/synced";
/// The files that belong to one work tree, and not to the repository.
const OF_WORKTREE: [&str; 2] = [ActiveTask::FILE, OUTBOX];
/// How long a process that has a deadline spends on taking in large logs.
const STEP_TIME: Duration = Duration::from_millis(200);
/// The coarsest clock of a file system.
const CLOCK_STEP_MS: i64 = 2000;

/// A store as it was when it was last in step with the journal.
#[derive(Default, Serialize, Deserialize)]
struct Synced {
    /// The stamp of the journal's lock file, which tells one journal from another.
    journal: Option<Stamp>,
    time: Time,
    /// Those of the logs, and of the folders in which a file is replaced with each change.
    stamps: BTreeMap<String, Stamp>,
}

impl ChecksummedFile for Synced {
    const LAYOUT: u64 = 1;
}

impl Synced {
    fn of(location: &StoreLocation) -> Option<Self> {
        Self::load(&location.existing(STATE)?)
    }

    /// It costs the same however much the store holds.
    fn now(journal: &StoreLocation, location: &StoreLocation) -> Self {
        let others = [INIT_MARKER, SHARED_IDS, TASKS, TASK_JOURNAL, SESSIONS].into_iter();
        let others = others.chain(OF_WORKTREE).map(str::to_owned);
        let stamp = |path: String| Stamp::read_any(&location.path(&path)).map(|it| (path, it));
        let paths = logs().chain(others).chain(location.list(RECIPES));
        Self {
            journal: Stamp::read(&journal.path(LOCK)),
            time: Time::real(),
            stamps: paths.filter_map(stamp).collect(),
        }
    }

    fn has_changed(&self, location: &StoreLocation, relative: &str) -> bool {
        let stamp = Stamp::read(&location.path(relative));
        match self.stamps.get(relative) {
            Some(known) => stamp != Some(*known),
            None => stamp.is_some_and(|it| it.changed().0 + CLOCK_STEP_MS >= self.time.0),
        }
    }
}

/// Notes our own appends to a store's logs, which the journal already has. The caller holds the
/// store's lock.
pub fn note_appends(location: &StoreLocation, appends: &[Appended]) {
    let Some(mut synced) = Synced::of(location) else { return };
    for stamp in synced.stamps.values_mut() {
        *stamp = appends.iter().find(|it| it.before == *stamp).map_or(*stamp, |it| it.after);
    }
    let _ = synced.save(&location.path(STATE));
}

/// Has all of a store compared with the journal next time.
pub fn forget_sync(location: &StoreLocation) {
    let _ = location.existing(STATE).map(std::fs::remove_file);
}

impl Store {
    /// Brings this repository's stores and its journal in step. A failure loses nothing, and the
    /// next call tries again.
    pub fn sync(&self) {
        let Some(journal) = &self.locations.journal else { return };
        for location in self.locations.in_worktrees() {
            if let Err(error) = self.sync_location(journal, location) {
                tracing::debug!("the journal is behind: {error}");
            }
        }
    }

    fn sync_location(&self, journal: &StoreLocation, location: &StoreLocation) -> Result<()> {
        let is_filled = self.locations.in_worktrees().next() == Some(location);
        let is_own = *location == self.locations.own;
        let is_wanted = || location.is_enabled() || (is_filled && journal.is_enabled());
        let compare = || {
            let now = Synced::now(journal, location);
            (Synced::of(location).filter(|last| last.journal == now.journal), now)
        };
        let is_in_step = matches!(compare(), (Some(last), now) if last.stamps == now.stamps);
        // Half way through a checkout, the files do not say whether git tracks them.
        if is_in_step || !is_wanted() || location.is_git_at_work() {
            return Ok(());
        }
        let opened = self.open_journal()?;
        // `aictx clean` may have held the lock.
        if !is_wanted() {
            return Ok(());
        }
        if is_own {
            self.refill_own(WORKTREE_FILE)?;
        }
        let _lock = location.open_for_writing()?;
        let (last, now) = compare();
        let mut is_whole = opened.is_some();
        if is_whole {
            self.update_shared_ids(journal)?;
            is_whole = self.take_in(journal, location, &last.unwrap_or_default())?;
        }
        if is_filled && self.mode_of(location) == Mode::Local {
            self.refill(journal, location)?;
        }
        if is_own {
            self.refill_own(ActiveTask::FILE)?;
        }
        if is_whole { now.save(&location.path(STATE)) } else { Ok(()) }
    }

    fn update_shared_ids(&self, journal: &StoreLocation) -> Result<()> {
        if self.was_sharing_discarded() {
            return self.forget_shared_ids();
        }
        if self.is_portable() && !journal.path(SHARED_IDS).exists() {
            return self.list_logs_as_shared(journal);
        }
        Ok(())
    }

    /// Returns whether it finished.
    fn take_in(
        &self,
        journal: &StoreLocation,
        location: &StoreLocation,
        last: &Synced,
    ) -> Result<bool> {
        let deadline = self.deadline.get().map(|_| Instant::now() + STEP_TIME);
        let mut changed = journaled_files(location);
        changed.retain(|path| last.has_changed(location, path));
        if self.mode_of(location) != Mode::Local && !changed.is_empty() {
            let tracked = location.tracked_files()?;
            let is_tracked = |path: &str| tracked.iter().any(|it| **it == *from_root(path));
            changed.retain(|path| !is_tracked(path) && path != INIT_MARKER);
        }
        let mut is_whole = true;
        for path in &changed {
            match task_id_in(path).filter(|_| path.ends_with(".json")) {
                Some(id) => self.log_edited_export(journal, id)?,
                None => is_whole &= copy_file((location, path), (journal, path), deadline)?,
            }
        }
        if let Some(kept) = self.locations.of_worktree.as_ref()
            && *location == self.locations.own
        {
            for path in OF_WORKTREE.into_iter().filter(|path| last.has_changed(location, path)) {
                copy_file((location, path), (kept, path), None)?;
            }
        }
        Ok(is_whole)
    }

    /// A file that is there is left alone, since the Python tool rewrites its rows in place.
    fn refill(&self, journal: &StoreLocation, location: &StoreLocation) -> Result<()> {
        for path in journaled_files(journal).iter().filter(|path| !path.starts_with("local/")) {
            if restore(journal, location, path)?
                && let Some(task) = task_id_in(path).and_then(|id| self.task(id))
            {
                thread::export(location, &task)?;
            }
        }
        Ok(())
    }

    /// Puts back a file that belongs to this work tree alone.
    pub(in crate::store) fn refill_own(&self, path: &str) -> Result<()> {
        let kept = self.locations.of_worktree.as_ref();
        kept.map_or(Ok(()), |kept| restore(kept, &self.locations.own, path).map(drop))
    }

    /// Puts back a log that git has removed, before a row is added to it. The caller holds the lock.
    pub(in crate::store) fn refill_file(&self, location: &StoreLocation, path: &str) -> Result<()> {
        let journal = self.locations.journal.as_ref();
        journal.map_or(Ok(()), |journal| restore(journal, location, path).map(drop))
    }
}

/// Copies a file that `to` lacks, and returns whether it did.
fn restore(from: &StoreLocation, to: &StoreLocation, relative: &str) -> Result<bool> {
    if to.path(relative).symlink_metadata().is_ok() {
        return Ok(false);
    }
    let content = from.existing(relative).and_then(|path| fs::read_whole(&path).ok());
    let Some(content) = content else { return Ok(false) };
    fs::replace(&to.create_parents(relative)?, &content).map(|()| true)
}

fn logs() -> impl Iterator<Item = String> {
    Log::ALL.into_iter().flat_map(|log| [log.path().to_owned(), log.private_path()])
}

/// The paths in a store that the journal has a copy of, and the exports of tasks.
fn journaled_files(location: &StoreLocation) -> Vec<String> {
    let sessions = location.list(SESSIONS);
    let folders = [TASKS, TASK_JOURNAL, RECIPES].into_iter();
    let folders = folders.chain(sessions.iter().map(String::as_str));
    let mut paths = Vec::from_iter(folders.flat_map(|folder| location.list(folder)));
    paths.retain(|path| [".jsonl", ".json", ".md"].iter().any(|end| path.ends_with(end)));
    // The logs of tasks go before their exports.
    paths.sort_by_key(|path| !path.ends_with(".jsonl"));
    [INIT_MARKER, SHARED_IDS].map(str::to_owned).into_iter().chain(logs()).chain(paths).collect()
}

impl StoreLocation {
    fn is_git_at_work(&self) -> bool {
        self.git().is_some_and(|git| git.folder.join("index.lock").exists())
    }

    fn tracked_files(&self) -> Result<Vec<RepoPath>> {
        self.git().map_or(Ok(Vec::new()), |git| git.paths(&["ls-files", "-z", "--", STORE_FOLDER]))
    }
}
