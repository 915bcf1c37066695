//! Opening, replacing and linking files.

use std::fs::{File, OpenOptions};
use std::io;
use std::os::windows::fs::{MetadataExt, OpenOptionsExt};
use std::path::Path;
use std::time::{Duration, Instant};

use windows_sys::Win32::Foundation::{ERROR_ACCESS_DENIED, ERROR_SHARING_VIOLATION};
use windows_sys::Win32::Storage::FileSystem::{
    FILE_ATTRIBUTE_REPARSE_POINT, FILE_FLAG_BACKUP_SEMANTICS, FILE_FLAG_OPEN_REPARSE_POINT,
};

/// The name of SQLite's file layer that takes no locks, and accepts long paths.
pub const SQLITE_WITHOUT_LOCKS: &str = "win32-longpath-none";
/// The flags that open a folder as well as a file, and a link instead of its target.
pub(super) const THE_ENTRY_ITSELF: u32 = FILE_FLAG_BACKUP_SEMANTICS | FILE_FLAG_OPEN_REPARSE_POINT;
/// How long to wait for another program that has a file open.
const WAIT: Duration = Duration::from_secs(3);
/// Opening a file is denied while it is being replaced. The wait for that is short, because a lack of
/// permission gives the same error, and would delay each read.
const WAIT_TO_OPEN: Duration = Duration::from_millis(100);

/// Opens a regular file. A symbolic link, a junction and a device are refused.
pub fn open_regular(options: &mut OpenOptions, path: &Path) -> io::Result<File> {
    let file = retry(WAIT_TO_OPEN, || options.custom_flags(THE_ENTRY_ITSELF).open(path))?;
    let Some(found) = file.metadata().ok().filter(|found| found.is_file()) else {
        return Err(io::Error::other("it is not a regular file"));
    };
    // A file in a cloud folder has its content only when it is opened in the usual way.
    if found.file_attributes() & FILE_ATTRIBUTE_REPARSE_POINT != 0 {
        return options.custom_flags(0).open(path);
    }
    Ok(file)
}

/// Renames or removes a file. Readers, git and virus scanners prevent that while they have it open.
pub fn retry_while_in_use<T>(change: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    retry(WAIT, change)
}

fn retry<T>(when_denied: Duration, mut attempt: impl FnMut() -> io::Result<T>) -> io::Result<T> {
    let start = Instant::now();
    loop {
        let result = attempt();
        let code = result.as_ref().err().and_then(io::Error::raw_os_error).map(|code| code as u32);
        match code {
            Some(ERROR_ACCESS_DENIED) if start.elapsed() < when_denied => {}
            Some(ERROR_SHARING_VIOLATION) if start.elapsed() < WAIT => {}
            Some(ERROR_SHARING_VIOLATION) => {
                return Err(io::Error::new(
                    io::ErrorKind::ResourceBusy,
                    "another program has it open",
                ));
            }
            _ => return result,
        }
        std::thread::sleep(start.elapsed() / 8 + Duration::from_millis(1));
    }
}

/// NTFS logs a new file's name when the file itself is synced, so nothing is left to do.
pub fn sync_folder(_: &Path) -> io::Result<()> {
    Ok(())
}

/// Makes `link` a junction to a folder. A symbolic link would need a privilege.
pub fn link_folder(folder: &Path, link: &Path) -> io::Result<()> {
    junction::create(folder, link)
}
