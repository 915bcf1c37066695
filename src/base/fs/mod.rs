//! Reading and replacing files.

mod checksummed;
mod lock;

use std::fs::{File, OpenOptions};
use std::io;
use std::io::{Read, Write};
use std::path::Path;
use std::time::Duration;

pub use self::checksummed::ChecksummedFile;
pub use self::lock::Lock;
use super::{IoContext, Result, platform};

pub const TEMPORARY_PREFIX: &str = ".aictx-tmp";

/// Reads a regular file of at most `limit` bytes.
pub fn read(path: &Path, limit: usize) -> io::Result<Vec<u8>> {
    let file = platform::open_regular(OpenOptions::new().read(true), path)?;
    let size = file.metadata()?.len();
    if size > limit as u64 {
        return Err(io::ErrorKind::FileTooLarge.into());
    }
    let mut bytes = Vec::with_capacity(size as usize + 1);
    file.take(limit as u64).read_to_end(&mut bytes)?;
    Ok(bytes)
}

pub fn read_if_present(path: &Path, limit: usize) -> io::Result<Option<Vec<u8>>> {
    match read(path, limit) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
        read => read.map(Some),
    }
}

/// Reads a regular file of our own, whatever its size.
pub fn read_whole(path: &Path) -> io::Result<Vec<u8>> {
    read(path, usize::MAX)
}

/// The last bytes of a regular file.
pub fn read_end(path: &Path, most: u64) -> Option<Vec<u8>> {
    let (mut file, mut bytes) =
        (platform::open_regular(OpenOptions::new().read(true), path).ok()?, Vec::new());
    io::Seek::seek(
        &mut file,
        io::SeekFrom::Start(path.metadata().ok()?.len().saturating_sub(most)),
    )
    .ok()?;
    file.read_to_end(&mut bytes).ok().map(|_| bytes)
}

/// Reads a small text file, such as a manifest or a setting, in any usual encoding.
pub fn read_text(path: &Path) -> Option<String> {
    let bytes = read(path, super::limits::SOURCE_FILE).ok()?;
    super::text::decode(&bytes).map(Into::into)
}

/// Replaces a file whole, and syncs it. After a crash it holds the old content or the new.
pub fn replace(path: &Path, content: &[u8]) -> Result<()> {
    sweep_temporaries(folder_of(path));
    write_aside(path, |file| file.write_all(content).and_then(|()| file.sync_data()))
}

/// Replaces a file that is derived from the logs. A kill leaves it whole; a loss of power may not.
pub fn replace_derived(path: &Path, content: &[u8]) -> Result<()> {
    sweep_temporaries(folder_of(path));
    write_aside(path, |file| file.write_all(content))
}

fn write_aside(path: &Path, fill: impl FnOnce(&mut File) -> io::Result<()>) -> Result<()> {
    let write = || {
        let mut temporary = tempfile::Builder::new()
            .prefix(TEMPORARY_PREFIX)
            .permissions(platform::default_permissions())
            .tempfile_in(folder_of(path))?;
        if let Some(old) = path.symlink_metadata().ok().filter(|old| old.is_file()) {
            temporary.as_file().set_permissions(old.permissions())?;
        }
        fill(temporary.as_file_mut())?;
        temporary.persist(path).map(drop).map_err(|failure| failure.error)
    };
    write().cannot("write", path)
}

/// Removes what killed writers left. No write takes a minute, so none in progress is hit.
fn sweep_temporaries(folder: &Path) {
    for entry in folder.read_dir().into_iter().flatten().flatten() {
        let abandoned = entry.file_name().to_string_lossy().starts_with(TEMPORARY_PREFIX)
            && age(&entry.path()).is_some_and(|age| age.as_secs() > 60);
        if abandoned {
            let _ = std::fs::remove_file(entry.path());
        }
    }
}

/// How long ago a file was last written.
pub fn age(path: &Path) -> Option<Duration> {
    path.symlink_metadata().ok()?.modified().ok()?.elapsed().ok()
}

/// Makes the creation of a file in this folder survive a loss of power.
pub fn sync_folder(folder: &Path) -> Result<()> {
    File::open(folder).and_then(|folder| folder.sync_all()).cannot("sync", folder)
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(Path::new("."))
}
