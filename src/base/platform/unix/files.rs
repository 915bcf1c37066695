//! Opening, replacing and linking files.

use std::fs::{File, OpenOptions};
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use rustix::fs::OFlags;

/// The name of SQLite's file layer that takes no locks.
pub const SQLITE_WITHOUT_LOCKS: &str = "unix-none";

/// Opens a regular file. A symbolic link is refused, and a pipe is refused without waiting on it.
pub fn open_regular(options: &mut OpenOptions, path: &Path) -> io::Result<File> {
    let file =
        options.custom_flags((OFlags::NOFOLLOW | OFlags::NONBLOCK).bits() as i32).open(path)?;
    if !file.metadata()?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    Ok(file)
}

/// Renames or removes a file. No other program can stand in the way of that here.
pub fn retry_while_in_use<T>(mut change: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    change()
}

/// Makes the creation of a file in this folder survive a loss of power.
pub fn sync_folder(folder: &Path) -> io::Result<()> {
    File::open(folder)?.sync_all()
}

/// Makes `link` a symbolic link to a folder.
pub fn link_folder(folder: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(folder, link)
}
