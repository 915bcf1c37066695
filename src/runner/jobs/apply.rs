//! A job's edits as a patch, and applying them to the user's files.

use super::git::JobGit;
use super::job::{Job, Status};
use crate::base::{Error, Result};
use crate::workspace::Context;

impl Job {
    /// Runs git for the diff of the job's commit. It is empty if the job has no commit.
    pub fn patch(&self, context: &Context) -> Result<Vec<u8>> {
        match &self.commit {
            Some(commit) => JobGit::open(context.root)?.diff(&self.worktree_base, commit),
            None => Ok(Vec::new()),
        }
    }

    /// Changes the user's files, all of them or none.
    pub fn apply(mut self, context: &Context, is_forced: bool) -> Result<Self> {
        let git = JobGit::open(context.root)?;
        self.check_may_apply(is_forced)?;
        // A job that did not complete may have edits in its worktree that it never committed.
        if self.commit.is_none() && self.status != Status::Completed && self.worktree_path.is_dir()
        {
            git.commit_edits(&mut self)?;
            self.left_tree = git.write_worktree_tree(&self).ok();
        }
        let Some(commit) = &self.commit else {
            return Err(Error::invalid(
                format!("the job {} changed nothing", self.job_id),
                format!("`aictx job show {}` has its answer", self.job_id),
            ));
        };
        git.apply_to_user_files(&self.worktree_base, commit)?;
        self.applied = true;
        self.save(context)?;
        Ok(self)
    }

    fn check_may_apply(&self, is_forced: bool) -> Result<()> {
        let id = &self.job_id;
        if self.applied {
            return Err(Error::invalid(
                format!("the job {id} has been applied already"),
                "`git diff` shows what it changed",
            ));
        }
        let hint = if self.status.is_live() {
            format!("wait for it with `aictx job show --wait {id}`")
        } else if self.status != Status::Completed && !is_forced {
            format!("read `aictx job show {id}`; add --force to apply its edits anyway")
        } else {
            return Ok(());
        };
        Err(Error::invalid(format!("the job {id} {}", self.status.predicate()), hint))
    }
}
