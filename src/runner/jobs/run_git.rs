//! Running git for a job, without the user's hooks and, where asked, without their index.

use std::path::Path;

use crate::base::git::Git;
use crate::base::{IoContext, Result};

/// Runs git with no hooks, and with an author for any commit that it makes. Returns its output, trimmed.
pub fn run_git(git: &Git, arguments: &[&str], index: Option<&Path>) -> Result<String> {
    let mut command = git.command();
    for setting in [
        "core.hooksPath=/dev/null",
        "user.name=aictx",
        "user.email=aictx@localhost",
        "core.splitIndex=false",
    ] {
        command.args(["-c", setting]);
    }
    if let Some(index) = index {
        command.env("GIT_INDEX_FILE", index);
    }
    Ok(String::from_utf8_lossy(&Git::finish(command, arguments, &[])?).trim().to_owned())
}

/// Starting from a copy of a real index spares git reading every file again.
pub fn with_temporary_index<T>(
    copy_of: Option<&Path>,
    work: impl FnOnce(&Path) -> Result<T>,
) -> Result<T> {
    let folder = tempfile::tempdir().cannot("write in", &std::env::temp_dir())?;
    let index = folder.path().join("index");
    if let Some(original) = copy_of.filter(|original| original.exists()) {
        copy_index(original, &index).cannot("copy", original)?;
    }
    work(&index)
}

/// Git reads a file again if it is no older than the index, so the copy keeps the original's time.
fn copy_index(original: &Path, copy: &Path) -> std::io::Result<()> {
    let modified = original.metadata()?.modified()?;
    std::fs::copy(original, copy)?;
    std::fs::File::options().write(true).open(copy)?.set_modified(modified)
}
