//! The thread that notices a project's new report files. Git ignores their folders, so the map's
//! watch does not cover them.

use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use super::project::Project;
use super::watch::{DiskWatcher, FolderWatch, Wake};
use crate::base::store_dir::STORE_FOLDER;
use crate::base::{Result, Time, limits};
use crate::failures::reports::{Reports, may_be_report};
use crate::map::Freshness;
use crate::workspace::Caller;

/// A runner may write a file for each class. They are read once it has paused for this long, or
/// after `LONGEST_WAIT`.
const QUIET: Duration = Duration::from_millis(300);
const LONGEST_WAIT: Duration = Duration::from_secs(3);
const POLL: Duration = Duration::from_secs(3);

/// The thread ends when the watch is dropped.
pub fn start(project: &Arc<Project>, disk: &Arc<DiskWatcher>) -> Arc<FolderWatch> {
    let (watch, wakes) = disk.listen(|path| {
        let is_own = path.ends_with(STORE_FOLDER) || path.ends_with(".git");
        // A setting may name a report in JSON.
        !is_own
            && (may_be_report(path)
                || path.is_dir()
                || path.extension().is_some_and(|it| it == "json"))
    });
    let (project, weak) = (Arc::downgrade(project), Arc::downgrade(&watch));
    let started = Time::real();
    let follow = move || follow(&project, &weak, &wakes, started);
    let _ = std::thread::Builder::new().stack_size(limits::STACK).spawn(follow);
    watch
}

fn follow(
    project: &Weak<Project>,
    watch: &Weak<FolderWatch>,
    wakes: &Receiver<Wake>,
    mut since: Time,
) -> Option<()> {
    let mut poll = Duration::MAX;
    loop {
        if wakes.recv_timeout(poll) == Err(RecvTimeoutError::Disconnected) {
            return None;
        }
        let start = Instant::now();
        while start.elapsed() < LONGEST_WAIT && wakes.recv_timeout(QUIET).is_ok() {}
        let (project, watch) = (project.upgrade()?, watch.upgrade()?);
        if !project.workspace.store.is_enabled() {
            continue;
        }
        let now = Time::real();
        match record_new(&project, &watch, since) {
            // A report that is still being written keeps its first time on some file systems.
            Ok(()) => since = since.max(Time(now.0 - 2 * LONGEST_WAIT.as_millis() as i64)),
            Err(error) => tracing::warn!("{error}"),
        }
        poll = watch.poll_interval(POLL).unwrap_or(Duration::MAX);
    }
}

fn record_new(project: &Project, watch: &FolderWatch, since: Time) -> Result<()> {
    let open = |freshness| {
        project.workspace.context(Caller { freshness, is_automatic: true, ..Caller::default() })
    };
    let context = open(Freshness::Instant)?;
    // A folder may get a file between its listing and the start of its watch.
    let mut reports = Reports::find(&context)?;
    while watch.add(reports.folders.iter().cloned()) {
        reports = Reports::find(&context)?;
    }
    reports.record_new(&open(Freshness::Checked)?, since)
}
