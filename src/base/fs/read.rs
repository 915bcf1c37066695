//! Reading regular files. A symbolic link or a pipe is refused.

use std::fs::OpenOptions;
use std::io;
use std::io::{Read, Seek, SeekFrom};
use std::path::Path;
use std::time::Duration;

use crate::base::{limits, platform, text};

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
    let mut file = platform::open_regular(OpenOptions::new().read(true), path).ok()?;
    file.seek(SeekFrom::Start(path.metadata().ok()?.len().saturating_sub(most))).ok()?;
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes).ok().map(|_| bytes)
}

/// Reads a small text file, such as a manifest or a setting, in any usual encoding.
pub fn read_text(path: &Path) -> Option<String> {
    let bytes = read(path, limits::SOURCE_FILE).ok()?;
    text::decode(&bytes).map(Into::into)
}

/// How long ago a file was last written.
pub fn age(path: &Path) -> Option<Duration> {
    path.symlink_metadata().ok()?.modified().ok()?.elapsed().ok()
}

/// The lines of a regular file, without their `\n`, read as they are needed.
pub fn read_lines(path: &Path) -> io::Result<impl Iterator<Item = io::Result<Vec<u8>>> + use<>> {
    let file = platform::open_regular(OpenOptions::new().read(true), path)?;
    Ok(io::BufRead::split(io::BufReader::with_capacity(1 << 16, file), b'\n'))
}
