//! Deletes ended jobs, and keeps those that still hold something of value.

use serde::{Serialize, Serializer};

use super::files;
use super::git::JobGit;
use super::job::{Job, Status};
use super::spec::Mode;
use crate::base::{Result, Time};
use crate::store::Store;
use crate::workspace::Context;

/// Why a job is not deleted. It serializes as its sentence.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
pub enum KeepReason {
    #[strum(to_string = "it has not ended")]
    Live,
    #[strum(to_string = "its report is under 30 days old")]
    RecentReport,
    #[strum(to_string = "its work has not been applied")]
    UnappliedCommit,
    #[strum(to_string = "its worktree holds edits that have not been applied")]
    UncommittedEdits,
    #[strum(to_string = "its worktree cannot be read")]
    UnreadableWorktree,
}

impl Serialize for KeepReason {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        out.collect_str(self)
    }
}

/// A job that was not deleted.
#[derive(Serialize)]
pub struct KeptJob {
    pub job_id: String,
    pub reason: KeepReason,
}

/// What `delete_finished` did, or in a dry run would do.
#[derive(Serialize)]
pub struct GcReport {
    pub removed: Vec<String>,
    pub kept: Vec<KeptJob>,
    pub dry_run: bool,
}

/// Deletes the job `only`, or with none, every job that has no reason to be kept. `force` counts only
/// for one named job, and never deletes a live one.
pub fn delete_finished(
    context: &Context,
    only: Option<&str>,
    force: bool,
    dry_run: bool,
) -> Result<GcReport> {
    let is_forced = force && only.is_some();
    let jobs = match only {
        Some(id) => vec![Job::find(context, id)?],
        None => Job::all(context),
    };
    let mut report = GcReport { removed: Vec::new(), kept: Vec::new(), dry_run };
    for job in jobs {
        if let Some(reason) = job.reason_to_keep(context)
            && (reason == KeepReason::Live || !is_forced)
        {
            report.kept.push(KeptJob { job_id: job.job_id, reason });
            continue;
        }
        if !dry_run {
            job.remove(context)?;
        }
        report.removed.push(job.job_id);
    }
    Ok(report)
}

impl Job {
    /// Runs git on the worktree if the job's state alone gives no reason.
    pub fn reason_to_keep(&self, context: &Context) -> Option<KeepReason> {
        if let Some(reason) = reason_in_state(self, context.now) {
            return Some(reason);
        }
        match JobGit::open(context.root).and_then(|git| git.has_uncommitted_edits(self)) {
            Ok(true) => Some(KeepReason::UncommittedEdits),
            Ok(false) => None,
            Err(_) => Some(KeepReason::UnreadableWorktree),
        }
    }

    /// Deletes the job's worktree, branch, state and events.
    pub fn remove(&self, context: &Context) -> Result<()> {
        let git = JobGit::open(context.root)?;
        // An agent in a sandbox cannot write the journal, so its rows may be only in the worktree.
        if self.worktree_path.is_dir() {
            Store::new(git.worktree_root(self, context.root)).sync();
        }
        git.remove_worktree(self, files::lock_worktrees(context.store)?);
        self.files(context).delete()
    }
}

fn reason_in_state(job: &Job, now: Time) -> Option<KeepReason> {
    let has_report = job.spec.mode == Mode::Research && job.status == Status::Completed;
    if job.status.is_live() {
        Some(KeepReason::Live)
    } else if has_report && job.is_recent(now) {
        Some(KeepReason::RecentReport)
    } else if job.commit.is_some() && !job.applied {
        Some(KeepReason::UnappliedCommit)
    } else {
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn live_jobs_recent_reports_and_unapplied_work_are_kept() {
        let reason = |job: &Job, days: i64| reason_in_state(job, Time(days * 86_400_000));
        let mut job = Job::default();
        assert_eq!(reason(&job, 99), Some(KeepReason::Live));
        job.status = Status::Completed;
        job.spec.mode = Mode::Research;
        assert_eq!(reason(&job, 29), Some(KeepReason::RecentReport));
        assert_eq!(reason(&job, 30), None);
        job.commit = Some("abc".into());
        assert_eq!(reason(&job, 30), Some(KeepReason::UnappliedCommit));
        job.applied = true;
        assert_eq!(reason(&job, 30), None);
    }
}
