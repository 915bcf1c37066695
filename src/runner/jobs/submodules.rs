//! The submodules of a job's worktree. Git leaves their folders empty, and nothing would build.

use std::path::Path;

use super::run_git::run_git;
use crate::base::git::Git;
use crate::base::{Error, Result};

/// Checks out each submodule that the user has checked out. The copy borrows the objects of the
/// user's, so nothing is fetched.
pub fn check_out(users: &Git, worktree: &Git) -> Result<()> {
    for (path, commit) in worktree.submodules() {
        let Some(source) = repository_at(&users.top.join(&*path)) else { continue };
        // A sparse checkout leaves out the folder.
        let Some(folder) = path.on_disk(&worktree.top) else { continue };
        if source.commit(&commit).is_none() {
            continue;
        }
        let (from, to) = (source.top.to_string_lossy(), folder.to_string_lossy());
        run_git(worktree, &["clone", "-q", "--shared", "--no-checkout", "--", &from, &to], None)?;
        let Some(copy) = repository_at(&folder) else { continue };
        run_git(&copy, &["checkout", "-q", "--detach", &commit], None)?;
        check_out(&source, &copy)?;
    }
    Ok(())
}

/// Fails if a job has changed a submodule, since its patch would lack that change.
pub fn check_unchanged(worktree: &Git) -> Result<()> {
    for (path, commit) in worktree.submodules() {
        let Some(copy) = repository_at(&worktree.top.join(&*path)) else { continue };
        if copy.head().commit != Some(commit) || !copy.status(&["-uno"], &[])?.is_empty() {
            return Err(Error::invalid(
                format!("the job changed the submodule {path}, which a patch cannot hold"),
                "copy the change from the job's worktree, or run the job in that submodule",
            ));
        }
    }
    Ok(())
}

fn repository_at(folder: &Path) -> Option<Git> {
    Git::at(folder, folder)
}
