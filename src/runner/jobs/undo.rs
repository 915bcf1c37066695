//! Restores the user's files after a patch fails half way.
//!
//! Git checks a patch before it writes, but then deletes the old files before it writes the new ones.
//! A write that fails, for instance because a folder is in a file's way, would lose them.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use crate::base::fs::folder_of;
use crate::base::git::Git;
use crate::base::text::counted;
use crate::base::{Error, IoContext, RepoPath, Result, platform};

/// A file's content from before the change.
struct Backup {
    file: PathBuf,
    copy: PathBuf,
}

impl Backup {
    /// Git never writes into a file that exists, so a hard link is enough where one can be made.
    fn create(file: PathBuf, copy: PathBuf) -> Result<Self> {
        fs::hard_link(&file, &copy)
            .or_else(|_| fs::copy(&file, &copy).map(drop))
            .cannot("copy", &file)?;
        Ok(Self { file, copy })
    }

    fn restore(&self) -> io::Result<()> {
        fs::create_dir_all(folder_of(&self.file))?;
        platform::retry_while_in_use(|| fs::rename(&self.copy, &self.file))
            .or_else(|_| fs::copy(&self.copy, &self.file).map(drop))
    }
}

/// Runs `change`, and puts the paths back as they were if it fails.
pub fn all_or_nothing(
    git: &Git,
    paths: &[RepoPath],
    change: impl FnOnce() -> Result<()>,
) -> Result<()> {
    let backup_folder = tempfile::Builder::new()
        .prefix("aictx-apply")
        .tempdir_in(&git.folder)
        .cannot("write in", &git.folder)?;
    let mut backups = Vec::new();
    // The files that do not exist yet, each followed by its missing folders, the deepest first.
    let mut absent = Vec::new();
    for (index, path) in paths.iter().enumerate() {
        let file = git.top.join(&**path);
        match file.symlink_metadata() {
            Ok(found) if found.is_dir() => {}
            Ok(_) => {
                backups.push(Backup::create(file, backup_folder.path().join(index.to_string()))?);
            }
            Err(_) => {
                let missing = file.ancestors().take_while(|part| part.symlink_metadata().is_err());
                absent.extend(missing.map(Path::to_owned));
            }
        }
    }

    let Err(error) = change() else { return Ok(()) };
    for path in absent {
        let remove =
            if path.is_dir() && !path.is_symlink() { fs::remove_dir } else { fs::remove_file };
        let _ = platform::retry_while_in_use(|| remove(&path));
    }
    let lost = backups.iter().filter(|backup| backup.restore().is_err());
    let lost =
        Vec::from_iter(lost.map(|it| format!("{} to {}", it.copy.display(), it.file.display())));
    if lost.is_empty() {
        return Err(error);
    }
    let message = format!(
        "the patch failed half way, and {} could not be put back; the originals are in {}",
        counted(lost.len(), "file"),
        backup_folder.keep().display()
    );
    Err(Error::new(error.kind, message, format!("copy {}", lost.join(", "))))
}
