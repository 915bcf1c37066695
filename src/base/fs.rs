//! Reading, replacing and locking files.

use std::fs::{File, OpenOptions, TryLockError};
use std::io::{self, Read, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::unix::{self, Stamp};
use super::{Error, ErrorKind, IoContext, Result, hash};

const TEMPORARY_PREFIX: &str = ".aictx-tmp";

/// Reads a regular file of at most `limit` bytes.
pub fn read(path: &Path, limit: usize) -> io::Result<Vec<u8>> {
    let file = unix::open_regular(OpenOptions::new().read(true), path)?;
    let size = file.metadata()?.len();
    if size > limit as u64 {
        return Err(io::ErrorKind::FileTooLarge.into());
    }
    let mut bytes = Vec::with_capacity(size as usize + 1);
    file.take(limit as u64).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Reads a regular file of our own, whatever its size.
pub fn read_whole(path: &Path) -> io::Result<Vec<u8>> {
    read(path, usize::MAX)
}

/// The last bytes of a regular file.
pub fn read_end(path: &Path, most: u64) -> Option<Vec<u8>> {
    let (mut file, mut bytes) =
        (unix::open_regular(OpenOptions::new().read(true), path).ok()?, Vec::new());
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
            .permissions(unix::default_permissions())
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

/// A value in a binary file with a checksum. A damaged file, or one of another `LAYOUT`, reads as
/// absent, so these files need no sync and no migration.
pub trait Sealed: Serialize + DeserializeOwned {
    /// Raise this when the type, or the way that its content is derived, changes.
    const LAYOUT: u64;
    /// Whether a copy of the file counts. A cache says no: its checksum then covers the inode,
    /// so one that arrives through git is never believed.
    const SURVIVES_COPYING: bool = false;

    fn load(path: &Path) -> Option<Self> {
        let mut file = unix::open_regular(OpenOptions::new().read(true), path).ok()?;
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).ok()?;
        let (sum, body) = bytes.split_first_chunk()?;
        let intact = u64::from_le_bytes(*sum) == checksum::<Self>(&file, body).ok()?;
        intact.then(|| postcard::from_bytes(body).ok())?
    }

    fn save(&self, path: &Path) -> Result<()> {
        let body = postcard::to_stdvec(self).map_err(Error::internal)?;
        write_aside(path, |file| {
            file.write_all(&checksum::<Self>(file, &body)?.to_le_bytes())?;
            file.write_all(&body)
        })
    }
}

fn checksum<T: Sealed>(file: &File, body: &[u8]) -> io::Result<u64> {
    let inode = if T::SURVIVES_COPYING { 0 } else { Stamp::of_open(file)?.inode };
    Ok(hash::chain(hash::mix(T::LAYOUT, inode), body))
}

/// A lock held by the operating system until this is dropped or the process ends. The lock file
/// stays in place, because removing it would race with the next holder.
pub struct Lock {
    file: File,
}

impl Lock {
    /// Long enough for a rebuild of the largest cache; a holder that takes longer is stuck.
    pub const PATIENCE: Duration = Duration::from_secs(60);

    /// Looks without keeping another who only looks waiting.
    pub fn is_held(path: &Path) -> bool {
        let file = unix::open_regular(OpenOptions::new().read(true), path);
        file.is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    /// The lock lasts until every copy of this file is closed, so a child can inherit it.
    pub fn into_file(self) -> File {
        self.file
    }

    pub fn take(path: &Path, patience: Duration) -> Result<Self> {
        let file = unix::open_regular(OpenOptions::new().create(true).append(true), path)
            .cannot("write", path)?;
        let start = Instant::now();
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(Self { file }),
                Err(TryLockError::Error(cause)) => return Err(Error::io("lock", path, &cause)),
                Err(TryLockError::WouldBlock) if start.elapsed() < patience => {
                    let pause = (start.elapsed() / 8).min(Duration::from_millis(10));
                    std::thread::sleep(pause + Duration::from_micros(200));
                }
                Err(TryLockError::WouldBlock) => {
                    return Err(Error::new(
                        ErrorKind::Locked,
                        format!("another process has held {} for too long", path.display()),
                        "end the stopped aictx process, or wait for it, and try again",
                    ));
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, PartialEq, Serialize, serde::Deserialize)]
    struct Cached(String);

    impl Sealed for Cached {
        const LAYOUT: u64 = 1;
    }

    #[test]
    fn a_sealed_file_is_believed_only_intact_and_in_place() {
        let folder = tempfile::tempdir().unwrap();
        let (path, copy) = (folder.path().join("a"), folder.path().join("b"));
        Cached("text".into()).save(&path).unwrap();
        assert_eq!(Cached::load(&path), Some(Cached("text".into())));
        std::fs::copy(&path, &copy).unwrap();
        assert_eq!(Cached::load(&copy), None);
        let mut bytes = std::fs::read(&path).unwrap();
        *bytes.last_mut().unwrap() ^= 1;
        std::fs::write(&path, bytes).unwrap();
        assert_eq!(Cached::load(&path), None);
    }

    #[test]
    fn a_lock_has_one_holder() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("lock");
        let held = Lock::take(&path, Duration::ZERO).unwrap();
        assert_eq!(Lock::take(&path, Duration::ZERO).err().unwrap().kind, ErrorKind::Locked);
        drop(held);
        assert!(Lock::take(&path, Lock::PATIENCE).is_ok());
    }
}
