//! Replacing a file atomically, by writing a temporary file and renaming it, and removing one.

use std::fs::File;
use std::io;
use std::io::Write;
use std::path::Path;

use super::read::age;
use crate::base::{IoContext, Result, platform};

pub const TEMPORARY_PREFIX: &str = ".aictx-tmp";

/// Replaces a file whole, and syncs it. After a crash it holds the old content or the new.
pub fn replace(path: &Path, content: &[u8]) -> Result<()> {
    remove_abandoned_temporaries(folder_of(path));
    write_and_rename(path, |file| file.write_all(content).and_then(|()| file.sync_data()))
}

/// Replaces a file that is derived from the logs. A kill leaves it whole; a loss of power may not.
pub fn replace_derived(path: &Path, content: &[u8]) -> Result<()> {
    remove_abandoned_temporaries(folder_of(path));
    write_and_rename(path, |file| file.write_all(content))
}

pub(super) fn write_and_rename(
    path: &Path,
    fill: impl FnOnce(&mut File) -> io::Result<()>,
) -> Result<()> {
    let write = || {
        // A file that `tempfile` opens itself is private, and on Windows is marked as temporary.
        let mut temporary = tempfile::Builder::new()
            .prefix(TEMPORARY_PREFIX)
            .make_in(folder_of(path), |name| File::create_new(name))?;
        if let Some(old) = path.symlink_metadata().ok().filter(|old| old.is_file()) {
            temporary.as_file().set_permissions(old.permissions())?;
        }
        fill(temporary.as_file_mut())?;
        let mut closed = temporary.into_temp_path();
        platform::retry_while_in_use(|| std::fs::rename(&closed, path))?;
        closed.disable_cleanup(true);
        io::Result::Ok(())
    };
    write().cannot("write", path)
}

/// Removes a file, a link, or a folder with all that it holds.
pub fn remove(path: &Path) -> io::Result<()> {
    platform::retry_while_in_use(|| match path.symlink_metadata()? {
        found if found.is_dir() => std::fs::remove_dir_all(path),
        // On Windows a link to a folder is removed as a folder is.
        found if found.is_symlink() => {
            std::fs::remove_dir(path).or_else(|_| std::fs::remove_file(path))
        }
        _ => std::fs::remove_file(path),
    })
}

/// Removes the temporary files of writers that were killed. No write takes a minute, so none in
/// progress is affected.
fn remove_abandoned_temporaries(folder: &Path) {
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        let abandoned = entry.file_name().to_string_lossy().starts_with(TEMPORARY_PREFIX)
            && age(&entry.path()).is_some_and(|age| age.as_secs() > 60);
        if abandoned {
            let _ = std::fs::remove_file(entry.path());
        }
    }
}

/// Makes the creation of a file in this folder survive a loss of power.
pub fn sync_folder(folder: &Path) -> Result<()> {
    platform::sync_folder(folder).cannot("sync", folder)
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(Path::new("."))
}
