//! Removes the store, its jobs and its blocks in git's files from a repository.

use std::path::{Path, PathBuf};

use super::exclude;
use crate::base::managed_block::Edit;
use crate::base::{Error, RepoPath, Result};
use crate::runner::jobs::Job;
use crate::store::sharing;
use crate::workspace::Context;

/// What `clean` removes, apart from the entries in agents' files.
pub struct CleanPlan {
    /// The `.aictx` folder, or whatever has that name, and its copies.
    stores: Vec<PathBuf>,
    git_files: Vec<GitFile>,
    jobs: Vec<Job>,
}

/// `.gitignore`, `.gitattributes` or `info/exclude`, and the edit that removes our block from it.
struct GitFile {
    path: PathBuf,
    edit: Edit,
}

impl CleanPlan {
    /// Fails if a job's work would be lost.
    pub fn new(context: &Context) -> Result<Self> {
        context.root.require_repository()?;
        let root = &context.root.path;
        let mut git_files = Vec::new();
        for (name, markers) in
            [(".gitignore", &sharing::IGNORE), (".gitattributes", &sharing::ATTRIBUTES)]
        {
            let path = RepoPath::new(name).and_then(|path| path.on_disk(root));
            if let Some(path) = path.filter(|path| markers.is_in(path)) {
                git_files.push(GitFile { edit: markers.plan(&path, None)?, path });
            }
        }
        let is_for_all =
            |path: &PathBuf| context.store.erases_journal() && exclude::EXCLUDE.is_in(path);
        if let Some(path) = exclude::file(context.root).filter(is_for_all) {
            git_files.push(GitFile { edit: exclude::EXCLUDE.plan(&path, None)?, path });
        }
        let mut jobs = Job::all(context);
        jobs.retain(|job| context.store.erases_journal() || job.worktree_path.starts_with(root));
        if let Some(job) = jobs.iter().find(|job| has_unsaved_work(context, job)) {
            let id = &job.job_id;
            return Err(Error::invalid(
                format!("the job {id} has work that is not in your files"),
                format!("apply or cancel it, or run `aictx job gc {id} --force`"),
            ));
        }
        Ok(Self { stores: context.store.paths_to_erase(), git_files, jobs })
    }

    pub fn paths_to_remove(&self) -> impl Iterator<Item = &Path> {
        let emptied = self.git_files.iter().filter(|file| file.edit.new.is_none());
        self.stores.iter().map(PathBuf::as_path).chain(emptied.map(|file| file.path.as_path()))
    }

    pub fn paths_to_update(&self) -> impl Iterator<Item = &Path> {
        self.git_files.iter().filter(|file| file.edit.new.is_some()).map(|file| file.path.as_path())
    }

    /// Removes each job, with its worktree.
    pub fn remove_jobs(&self, context: &Context) -> Result<()> {
        self.jobs.iter().try_for_each(|job| job.remove(context))
    }

    /// Removes the blocks and the store. Call it last, since the store holds the jobs, and the
    /// receipts for agents' files.
    pub fn remove_store(&self, context: &Context) -> Result<()> {
        for GitFile { path, edit } in &self.git_files {
            edit.apply(path)?;
        }
        context.store.erase()
    }
}

/// `job gc` keeps a job for its report, but a report does not stop `clean`.
fn has_unsaved_work(context: &Context, job: &Job) -> bool {
    job.status.is_live() || (job.reason_to_keep(context).is_some() && job.report.is_none())
}
