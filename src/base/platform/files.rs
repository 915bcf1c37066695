//! Opening files, and their permissions.

use std::fs::{File, OpenOptions};
use std::io;
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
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

/// The permissions that a new file has before the umask applies.
pub fn default_permissions() -> std::fs::Permissions {
    std::fs::Permissions::from_mode(0o666)
}

/// Whether this process's standard input is the file at this path.
pub fn is_standard_input(path: &Path) -> bool {
    let identity = |stat: rustix::fs::Stat| (stat.st_dev, stat.st_ino);
    rustix::fs::fstat(io::stdin())
        .ok()
        .map(identity)
        .is_some_and(|own| rustix::fs::stat(path).ok().map(identity) == Some(own))
}

/// Makes `link` a symbolic link to a folder.
pub fn link_folder(folder: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(folder, link)
}
