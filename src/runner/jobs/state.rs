//! Loading and saving a job, and waiting for it to end.
//!
//! A job's lock is held from before the job is visible until after its last status is written. So a
//! job with a live status and a free lock has crashed.

use std::cmp::Reverse;
use std::time::Duration;

use super::event::JobEvent;
use super::files;
use super::files::JobFiles;
use super::job::{Job, Status, branch_name};
use crate::base::platform::process_tree;
use crate::base::{Error, Result, Time, git, store_dir};
use crate::runner::event_log::LoggedEvent;
use crate::workspace::Context;

/// How often a job's state is read while waiting for it.
pub const POLL: Duration = Duration::from_millis(50);

impl Job {
    pub fn find(context: &Context, id: &str) -> Result<Self> {
        Self::load(context, store_dir::check_name("a job's id", id)?).ok_or_else(|| {
            Error::not_found(format!("there is no job `{id}`"), "`aictx job list` lists the jobs")
        })
    }

    /// The latest first.
    pub fn all(context: &Context) -> Vec<Self> {
        let ids = files::list_ids(context);
        let mut all = Vec::from_iter(ids.iter().filter_map(|id| Self::load(context, id)));
        all.sort_by_key(|job| Reverse(job.created_ms));
        all
    }

    /// Whoever first loads a job whose supervisor has died ends its processes and saves it as crashed.
    fn load(context: &Context, id: &str) -> Option<Self> {
        let job = Self::read(context, id)?;
        if !job.status.is_live() || job.files(context).is_locked() {
            return Some(job);
        }
        // The supervisor may have ended normally between the read and the look at the lock.
        let mut job = Self::read(context, id)?;
        if job.status.is_live() {
            process_tree::end_marked(id);
            job.error =
                Some("the process that ran the job was killed; its worktree is kept".into());
            let _ = job.save_with_status(context, Status::Crashed);
        }
        Some(job)
    }

    /// The file says what to delete and what to apply. So its commits must be well formed, and its
    /// worktree and branch are named after the id, whatever it says.
    fn read(context: &Context, id: &str) -> Option<Self> {
        let files = JobFiles::new(context, id);
        let job = files.read_state()?;
        let is_hash = |commit: &String| git::object_id(commit).is_some();
        if job.job_id != id || !is_hash(&job.worktree_base) || !job.commit.iter().all(is_hash) {
            return None;
        }
        let worktree_path = files.worktree_path(Some(&job.worktree_path));
        Some(Self { worktree_path, worktree_branch: branch_name(id), ..job })
    }

    pub(super) fn files<'a>(&'a self, context: &'a Context) -> JobFiles<'a> {
        JobFiles::new(context, &self.job_id)
    }

    pub(super) fn save(&self, context: &Context) -> Result<()> {
        self.files(context).write_state(self)
    }

    /// The event is written first, so that whoever sees an ended job can read all of its events.
    pub(super) fn save_with_status(&mut self, context: &Context, status: Status) -> Result<()> {
        self.status = status;
        self.ended_at = (!status.is_live()).then(|| Time::now().to_string());
        self.log_event(context, JobEvent::Status { status, error: self.error.as_deref() });
        self.save(context)
    }

    /// A failure to write the event does not stop the job.
    pub(super) fn log_event(&self, context: &Context, event: JobEvent) {
        if let Err(error) = self.files(context).append_event(event) {
            tracing::warn!("{error}");
        }
    }

    /// The oldest first.
    pub fn events(&self, context: &Context) -> Vec<LoggedEvent> {
        self.files(context).read_events()
    }

    /// Returns once the job has ended, or the caller has cancelled the request.
    pub fn wait(mut self, context: &Context) -> Result<Self> {
        while self.status.is_live() && !context.control.is_cancelled() {
            std::thread::sleep(POLL);
            self = Self::find(context, &self.job_id)?;
        }
        Ok(self)
    }

    /// Stops the job if it is live, and returns its last state.
    pub fn cancel(self, context: &Context) -> Result<Self> {
        if self.status.is_live() {
            self.files(context).cancel_and_wait()?;
        }
        Self::find(context, &self.job_id)
    }
}
