//! Bringing the journal and a work tree's store in step.
//!
//! The journal takes in what was written without it: by an earlier release, by the Python tool, or
//! in a sandbox. From a file that git tracks it takes only edits to rows that it has, since the other
//! rows belong to their branch. A store that git ignores gets back each file that it has lost.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};

use super::copy::{copy_edited_rows, copy_file};
use super::mode::{Mode, tracks};
use crate::base::fs::ChecksummedFile;
use crate::base::platform::Stamp;
use crate::base::root::INIT_MARKER;
use crate::base::{IoContext, Result, Time, fs};
use crate::store::fields::parse_line;
use crate::store::handle::Store;
use crate::store::layout::{
    LOCK, Log, OUTBOX, PRIVATE_TASKS, RECIPES, SESSIONS, SHARED_IDS, TASKS, WORKTREE_FILE,
    task_id_in,
};
use crate::store::location::StoreLocation;
use crate::store::log::Appended;
use crate::store::python::task_files::ActiveTask;
use crate::store::python::thread;

const STATE: &str = "local/synced";
const SET_ASIDE: &str = "local/unreadable";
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
        let others = [INIT_MARKER, SHARED_IDS, TASKS, PRIVATE_TASKS, SESSIONS].into_iter();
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
        // The first use takes in every work tree, since any may be removed before it is used again.
        let is_new = !journal.is_enabled();
        let mut others = if is_new { self.locations.of_other_worktrees() } else { Vec::new() };
        others.retain(|other| Some(other) != self.locations.main.as_ref());
        for location in self.locations.main_and_own().chain(&others) {
            if let Err(error) = self.sync_location(journal, location, is_new) {
                tracing::debug!("the journal is behind: {error}");
            }
        }
    }

    fn sync_location(
        &self,
        journal: &StoreLocation,
        location: &StoreLocation,
        is_new: bool,
    ) -> Result<()> {
        let is_filled = self.locations.main_and_own().next() == Some(location);
        let is_own = *location == self.locations.own;
        let is_wanted = || location.is_enabled() || (is_filled && journal.is_enabled());
        let compare = || {
            let now = Synced::now(journal, location);
            (Synced::of(location).filter(|last| last.journal == now.journal), now)
        };
        let is_in_step = matches!(compare(), (Some(last), now) if last.stamps == now.stamps);
        if is_in_step
            || !is_wanted()
            || (location.is_git_at_work() && !is_new)
            || location.is_stashed()
        {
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
        let is_whole =
            opened.is_some() && self.take_in(journal, location, &last.unwrap_or_default())?;
        match location.mode() {
            Mode::Local if is_filled => self.refill(journal, location)?,
            Mode::Portable if is_whole => {
                remove_private_files(location)?;
                if !journal.path(SHARED_IDS).exists() {
                    location.list_logs_as_shared(journal)?;
                }
            }
            _ => {}
        }
        if is_own {
            self.refill_own(ActiveTask::FILE)?;
        }
        if is_whole { now.save(&location.path(STATE)) } else { Ok(()) }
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
        let mut tracked = Vec::new();
        if location.mode() != Mode::Local {
            changed.retain(|path| path != INIT_MARKER);
            if !changed.is_empty() {
                tracked = location.tracked_files()?;
            }
        }
        let mut is_whole = true;
        for path in &changed {
            match task_id_in(path).filter(|_| path.ends_with(".json")) {
                _ if tracks(&tracked, path) => copy_edited_rows(location, journal, path)?,
                Some(id) => self.log_edited_export(journal, id)?,
                None => is_whole &= copy_file((location, path), (journal, path), deadline)?,
            }
        }
        if let Some(kept) = self.locations.own_in_git.as_ref()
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
        let kept = self.locations.own_in_git.as_ref();
        kept.map_or(Ok(()), |kept| restore(kept, &self.locations.own, path).map(drop))
    }

    /// Puts back a log that git has removed, before a row is added to it. The caller holds the lock.
    pub(in crate::store) fn refill_file(&self, location: &StoreLocation, path: &str) -> Result<()> {
        let journal = self.locations.journal.as_ref();
        journal.map_or(Ok(()), |journal| restore(journal, location, path).map(drop))
    }
}

/// A checkout or a pull has made a store portable that git ignored until now. The files that git does
/// not track are this person's own, and the journal has them, so they go before git can see them.
fn remove_private_files(location: &StoreLocation) -> Result<()> {
    if !location.is_hidden_from_git() {
        return Ok(());
    }
    let tracked = location.tracked_files()?;
    let mut private = journaled_files(location);
    private.retain(|path| {
        let is_export = task_id_in(path).is_some() && path.ends_with(".json");
        let is_shareable = !(path.starts_with("local/") || path.ends_with(".md") || is_export);
        is_shareable && tracks(&tracked, INIT_MARKER) && !tracks(&tracked, path)
    });
    for relative in private {
        let Some(path) = location.existing(&relative) else { continue };
        let bytes = fs::read_whole(&path).cannot("read", &path)?;
        let is_readable = match relative.ends_with(".json") {
            true => location.read_json(&relative).is_some(),
            false => bytes.split(|byte| *byte == b'\n').all(|it| parse_line(it).problem.is_none()),
        };
        // The journal lacks what cannot be read.
        if !is_readable {
            fs::replace(&location.create_parents(&format!("{SET_ASIDE}/{relative}"))?, &bytes)?;
        }
        fs::remove(&path).cannot("remove", &path)?;
    }
    location.show_to_git()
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
    let folders = [TASKS, PRIVATE_TASKS, RECIPES].into_iter();
    let folders = folders.chain(sessions.iter().map(String::as_str));
    let mut paths = Vec::from_iter(folders.flat_map(|folder| location.list(folder)));
    paths.retain(|path| [".jsonl", ".json", ".md"].iter().any(|end| path.ends_with(end)));
    // The logs of tasks go before their exports.
    paths.sort_by_key(|path| !path.ends_with(".jsonl"));
    [INIT_MARKER, SHARED_IDS].map(str::to_owned).into_iter().chain(logs()).chain(paths).collect()
}
