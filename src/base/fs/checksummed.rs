//! Binary files with a checksum, which read as absent when damaged.

use std::fs::{File, OpenOptions};
use std::io;
use std::io::{Read, Write};
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::replace::write_and_rename;
use crate::base::platform::Stamp;
use crate::base::redact::Redacted;
use crate::base::{Error, Result, hash, platform, store_dir};

/// A value in a binary file with a checksum. A damaged file, or one of another `LAYOUT`, reads as
/// absent, so these files need no sync and no migration.
pub trait ChecksummedFile: Serialize + DeserializeOwned {
    /// Raise this when the type, or the way that its content is derived, changes.
    const LAYOUT: u64;
    /// Whether a copy of the file can be loaded. For a cache it cannot: its checksum then covers
    /// the file's identity, so one that arrives through git is never used.
    const SURVIVES_COPYING: bool = false;

    fn load(path: &Path) -> Option<Self> {
        let mut file = platform::open_regular(OpenOptions::new().read(true), path).ok()?;
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).ok()?;
        let (sum, body) = bytes.split_first_chunk()?;
        let intact = u64::from_le_bytes(*sum) == checksum::<Self>(&file, body).ok()?;
        intact.then(|| postcard::from_bytes(body).ok())?
    }

    /// `name` is a path relative to `.aictx/`.
    fn from_cache(root: &Path, name: &str) -> Option<Self> {
        Self::load(&store_dir::existing(root, name)?)
    }

    /// Writes the file under `.aictx/`. A failure is only logged, since a missing cache costs time
    /// and changes no answer.
    fn to_cache(&self, root: &Path, name: &str) {
        let saved = store_dir::make_room_for(root, name).and_then(|path| self.save(&path));
        saved.unwrap_or_else(|error| tracing::debug!("{error}"));
    }

    fn save(&self, path: &Path) -> Result<()> {
        write::<Self>(path, self)
    }

    fn save_redacted(&self, path: &Path) -> Result<()> {
        write::<Self>(path, &Redacted(self))
    }
}

fn write<T: ChecksummedFile>(path: &Path, content: &impl Serialize) -> Result<()> {
    let body = postcard::to_stdvec(content).map_err(Error::internal)?;
    write_and_rename(path, |file| {
        file.write_all(&checksum::<T>(file, &body)?.to_le_bytes())?;
        file.write_all(&body)
    })
}

fn checksum<T: ChecksummedFile>(file: &File, body: &[u8]) -> io::Result<u64> {
    let identity = if T::SURVIVES_COPYING { 0 } else { Stamp::from_file(file)?.identity() };
    Ok(hash::chain(hash::mix(T::LAYOUT, identity), body))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, PartialEq, Serialize, serde::Deserialize)]
    struct Cached(String);

    impl ChecksummedFile for Cached {
        const LAYOUT: u64 = 1;
    }

    #[test]
    fn a_copied_or_damaged_file_reads_as_absent() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a");
        let copy = folder.path().join("b");
        Cached("text".into()).save(&path).unwrap();
        assert_eq!(Cached::load(&path), Some(Cached("text".into())));
        std::fs::copy(&path, &copy).unwrap();
        assert_eq!(Cached::load(&copy), None);
        let mut bytes = std::fs::read(&path).unwrap();
        *bytes.last_mut().unwrap() ^= 1;
        std::fs::write(&path, bytes).unwrap();
        assert_eq!(Cached::load(&path), None);
    }
}
