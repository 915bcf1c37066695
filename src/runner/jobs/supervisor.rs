//! The process that runs one job: it waits in the queue, makes the worktree, does the work, and writes
//! the last status.

use super::files;
use super::git::JobGit;
use super::job::{Job, Status};
use super::modes;
use super::state::POLL;
use super::worker::{Worker, cancelled_error, is_cancelled};
use crate::base::fs::Lock;
use crate::base::settings::Settings;
use crate::base::{Error, ErrorKind, Result};
use crate::workspace::Context;

/// Runs a pending job to its end. `origin` is the work tree that submitted it.
pub fn supervise(origin: &Context, id: &str) -> Result<Job> {
    let refusal = || Error::usage("only `job run` starts a supervisor", "run `aictx job run`");
    let found = Job::find(origin, id)?;
    let _lock = found.files(origin).lock_as_supervisor().map_err(|_| refusal())?;
    // It may have been taken for crashed before the lock was ours.
    let mut job = Job::find(origin, id)?;
    if job.status != Status::Pending {
        return Err(refusal());
    }
    let mut slot = None;
    let outcome = queue_and_run(origin, &mut job, &mut slot);
    let status = match &outcome {
        Ok(()) => Status::Completed,
        Err(error) if error.kind == ErrorKind::Cancelled => Status::Cancelled,
        Err(_) => Status::Failed,
    };
    job.error = outcome.err().map(|error| error.message);
    job.save_with_status(origin, status)?;
    Ok(job)
}

/// The slot is left with the caller, which holds it until the last status is written.
fn queue_and_run(origin: &Context, job: &mut Job, slot: &mut Option<Lock>) -> Result<()> {
    let settings = Settings::load(origin.root)?;
    let git = JobGit::open(origin.root)?;
    *slot = Some(wait_for_slot(origin, job, &settings)?);
    git.add_worktree(job, files::lock_worktrees(origin.store)?)?;
    job.save_with_status(origin, Status::Running)?;

    let outcome = modes::run(&mut Worker::new(origin, job, &git, settings));
    if outcome.is_ok() || job.commit.is_some() {
        job.left_tree = git.write_worktree_tree(job).ok();
    }
    let branch_moved = JobGit::move_branch_to_commit(job);
    outcome.and(branch_moved)
}

/// Waits for the job before this one to start, and then for a free slot.
fn wait_for_slot(origin: &Context, job: &Job, settings: &Settings) -> Result<Lock> {
    loop {
        if is_cancelled(origin, job) {
            return Err(cancelled_error());
        }
        let ahead = job.queued_behind.as_ref().and_then(|id| Job::find(origin, id).ok());
        if ahead.is_none_or(|ahead| ahead.status != Status::Pending) {
            for slot in 0..settings.job_concurrency.get() {
                if let Some(lock) = files::try_lock_slot(origin.store, slot)? {
                    return Ok(lock);
                }
            }
        }
        std::thread::sleep(2 * POLL);
    }
}
