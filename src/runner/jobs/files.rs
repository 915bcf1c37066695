//! Every path, lock and delete of jobs. The store keeps these in the journal, under `local/jobs/`:
//!
//! | Path | What it is |
//! |---|---|
//! | `ID/job.json` | the job's state |
//! | `ID/events.jsonl` | its events |
//! | `ID/start.lock` | held by whoever submits it, until its supervisor runs |
//! | `ID/lock` | held by its supervisor |
//! | `ID/cancel` | asks the supervisor to stop |
//! | `N.slot` | held by a running job, which limits how many run at once |
//! | `worktrees.lock` | held while a worktree is added or removed |
//!
//! A job's git worktree is `aictx/jobs/ID/tree` in the user's folder for state. In the repository
//! `git clean` would reach it, and agents' sandboxes keep `.git` read-only. A job of the first release
//! has its worktree beside its state.

use std::path::{Path, PathBuf};
use std::time::Duration;

use super::event::JobEvent;
use super::job::Job;
use crate::base::fs::Lock;
use crate::base::root::Root;
use crate::base::{Error, ErrorKind, Result, path, platform, store_dir};
use crate::runner::event_log::{LoggedEvent, Timestamped};
use crate::store::{JOBS, Store};
use crate::workspace::Context;

const FOLDER: &str = JOBS;
const STATE: &str = "job.json";
const EVENTS: &str = "events.jsonl";
const LOCK: &str = "lock";
const START_LOCK: &str = "start.lock";
const CANCEL: &str = "cancel";
const WORKTREE: &str = "tree";
const WORKTREES: &str = "aictx/jobs";

/// The names in the jobs' folder. Those of slots and locks are among them, and load as no job.
pub fn list_ids(context: &Context) -> Vec<String> {
    context.store.names_in(FOLDER)
}

/// Takes a slot, unless another job holds it. A slot is an OS lock, so a crash frees it.
pub fn try_lock_slot(store: &Store, slot: usize) -> Result<Option<Lock>> {
    let path = store.create_parents(&format!("{FOLDER}/{slot}.slot"))?;
    match Lock::take(&path, Duration::ZERO) {
        Err(error) if error.kind == ErrorKind::Locked => Ok(None),
        taken => taken.map(Some),
    }
}

/// Git fails on a worktree that another git process is half way through adding, so worktrees are
/// added and removed one at a time.
pub fn lock_worktrees(store: &Store) -> Result<Lock> {
    let path = store.create_parents(&format!("{FOLDER}/worktrees.lock"))?;
    Lock::take(&path, 10 * Lock::TIMEOUT)
}

/// The folder of one job.
pub struct JobFiles<'a> {
    root: &'a Root,
    store: &'a Store,
    id: &'a str,
}

impl<'a> JobFiles<'a> {
    pub fn new(context: &'a Context, id: &'a str) -> Self {
        Self { root: context.root, store: context.store, id }
    }

    fn relative(&self, name: &str) -> String {
        format!("{FOLDER}/{}/{name}", self.id)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.store.path_of(&self.relative(name))
    }

    /// `stated` is what the job's state says, which counts if it has the form of this job's path. The
    /// user's folder for state may be another by now.
    pub fn worktree_path(&self, stated: Option<&Path>) -> PathBuf {
        let ending = path::join("".as_ref(), &format!("{WORKTREES}/{}/{WORKTREE}", self.id));
        if self.path("").starts_with(store_dir::path(&self.root.path, FOLDER)) {
            return self.path(WORKTREE);
        }
        if let Some(stated) = stated.filter(|path| path.is_absolute() && path.ends_with(&ending)) {
            return stated.to_owned();
        }
        let mut named = ["XDG_STATE_HOME", "LOCALAPPDATA"].into_iter().filter_map(std::env::var_os);
        let in_home = || Some(path::join(self.root.home.as_ref()?, ".local/state"));
        let state =
            named.find(|path| Path::new(path).is_absolute()).map(PathBuf::from).or_else(in_home);
        state.unwrap_or_else(std::env::temp_dir).join(ending)
    }

    pub fn read_state(&self) -> Option<Job> {
        serde_json::from_value(self.store.json(&self.relative(STATE))?).ok()
    }

    pub fn write_state(&self, job: &Job) -> Result<()> {
        // This fails if the worktree's path is not UTF-8.
        let state = serde_json::to_value(job).map_err(Error::internal)?;
        self.store.update_json(&self.relative(STATE), |file| *file = state)
    }

    pub fn read_events(&self) -> Vec<LoggedEvent> {
        LoggedEvent::from_rows(self.store.rows(&self.relative(EVENTS)))
    }

    pub fn append_event(&self, event: JobEvent) -> Result<()> {
        self.store.add_rows(&self.relative(EVENTS), vec![Timestamped::now(event)])
    }

    /// Creates the job's folder, and takes the lock that stands for its supervisor until that runs.
    pub fn create_and_lock_start(&self) -> Result<Lock> {
        let path = self.store.create_parents(&self.relative(START_LOCK))?;
        Lock::take(&path, Lock::TIMEOUT)
    }

    /// Fails if the job has a supervisor already. Gives `None` if this process was passed the lock.
    pub fn lock_as_supervisor(&self) -> Result<Option<Lock>> {
        if platform::adopt_passed_lock(&self.path(LOCK)) {
            return Ok(None);
        }
        // Those who only look hold the lock for a moment.
        let wait = if self.has_supervisor() { Duration::ZERO } else { Lock::TIMEOUT };
        Lock::take(&self.path(LOCK), wait).map(Some)
    }

    pub fn has_supervisor(&self) -> bool {
        Lock::is_held(&self.path(LOCK))
    }

    /// Whether a process answers for the job. The locks are looked at in the order in which they pass.
    pub fn is_locked(&self) -> bool {
        Lock::is_held(&self.path(START_LOCK)) || self.has_supervisor()
    }

    /// Asks the supervisor to stop, and waits until it has released the lock.
    pub fn cancel_and_wait(&self) -> Result<()> {
        self.store.export(&self.relative(CANCEL), "")?;
        [START_LOCK, LOCK]
            .into_iter()
            .try_for_each(|it| Lock::take(&self.path(it), Lock::TIMEOUT).map(drop))
    }

    pub fn is_cancel_requested(&self) -> bool {
        self.path(CANCEL).exists()
    }

    pub fn delete(&self) -> Result<()> {
        self.store.remove(&format!("{FOLDER}/{}", self.id))
    }
}
