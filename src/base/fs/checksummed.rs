//! Binary files that are believed only while they are intact.

use std::fs::{File, OpenOptions};
use std::io;
use std::io::{Read, Write};
use std::path::Path;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::write_aside;
use crate::base::platform::Stamp;
use crate::base::{Error, Result, hash, platform, store_dir};

/// A value in a binary file with a checksum. A damaged file, or one of another `LAYOUT`, reads as
/// absent, so these files need no sync and no migration.
pub trait ChecksummedFile: Serialize + DeserializeOwned {
    /// Raise this when the type, or the way that its content is derived, changes.
    const LAYOUT: u64;
    /// Whether a copy of the file counts. A cache says no: its checksum then covers the inode,
    /// so one that arrives through git is never believed.
    const SURVIVES_COPYING: bool = false;

    fn load(path: &Path) -> Option<Self> {
        let mut file = platform::open_regular(OpenOptions::new().read(true), path).ok()?;
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).ok()?;
        let (sum, body) = bytes.split_first_chunk()?;
        let intact = u64::from_le_bytes(*sum) == checksum::<Self>(&file, body).ok()?;
        intact.then(|| postcard::from_bytes(body).ok())?
    }

    /// `name` is a path from the store.
    fn from_cache(root: &Path, name: &str) -> Option<Self> {
        Self::load(&store_dir::existing(root, name)?)
    }

    /// A cache that cannot be written costs time, and changes no answer.
    fn to_cache(&self, root: &Path, name: &str) {
        let saved = store_dir::make_room_for(root, name).and_then(|path| self.save(&path));
        saved.unwrap_or_else(|error| tracing::debug!("{error}"));
    }

    fn save(&self, path: &Path) -> Result<()> {
        let body = postcard::to_stdvec(self).map_err(Error::internal)?;
        write_aside(path, |file| {
            file.write_all(&checksum::<Self>(file, &body)?.to_le_bytes())?;
            file.write_all(&body)
        })
    }
}

fn checksum<T: ChecksummedFile>(file: &File, body: &[u8]) -> io::Result<u64> {
    let inode = if T::SURVIVES_COPYING { 0 } else { Stamp::of_open(file)?.inode };
    Ok(hash::chain(hash::mix(T::LAYOUT, inode), body))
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
}
