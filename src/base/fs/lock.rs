//! A lock between processes.

use std::fs::{File, OpenOptions, TryLockError};
use std::path::Path;
use std::time::{Duration, Instant};

use crate::base::{Error, ErrorKind, IoContext, Result, platform};

/// A lock held by the operating system until this is dropped or the process ends. The lock file
/// stays in place, because removing it would race with the next holder.
pub struct Lock {
    _file: File,
}

impl Lock {
    /// Long enough for a rebuild of the largest cache; a holder that takes longer is stuck.
    pub const TIMEOUT: Duration = Duration::from_secs(60);

    /// Whether a process holds the lock. Two callers of this do not block each other.
    pub fn is_held(path: &Path) -> bool {
        let file = platform::open_regular(OpenOptions::new().read(true), path);
        file.is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    /// Waits up to `timeout` for the lock.
    pub fn take(path: &Path, timeout: Duration) -> Result<Self> {
        // Windows locks no file that is open only for appending.
        let file =
            platform::open_regular(OpenOptions::new().create(true).read(true).append(true), path)
                .cannot("write", path)?;
        let start = Instant::now();
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(Self { _file: file }),
                Err(TryLockError::Error(cause)) => return Err(Error::io("lock", path, &cause)),
                Err(TryLockError::WouldBlock) if start.elapsed() < timeout => {
                    let pause = (start.elapsed() / 8).min(Duration::from_millis(10));
                    std::thread::sleep(pause + Duration::from_micros(200));
                }
                Err(TryLockError::WouldBlock) => {
                    return Err(Error::new(
                        ErrorKind::Locked,
                        format!("another process has held {} for too long", path.display()),
                        "wait for the other aictx process to finish, or end it if it is stuck",
                    ));
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lock_has_one_holder() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("lock");
        let held = Lock::take(&path, Duration::ZERO).unwrap();
        assert_eq!(Lock::take(&path, Duration::ZERO).err().unwrap().kind, ErrorKind::Locked);
        drop(held);
        assert!(Lock::take(&path, Lock::TIMEOUT).is_ok());
    }
}
