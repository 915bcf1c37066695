//! A file's stamp: the metadata that tells whether it has changed, without reading it.

use std::fs::File;
use std::io;
use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

use super::system::stat;
use crate::base::{Time, hash};

/// A file's size, identity and time of last change. Equal stamps mean equal content, because no
/// program can write to a file without moving its change time. The default stamp equals that of no
/// file.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp {
    pub size: u64,
    inode: u64,
    changed_ns: i64,
}

/// What a path refers to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Node {
    File(Stamp),
    Folder(Stamp),
    /// A symbolic link, junction, pipe, socket or device.
    Other,
}

impl Stamp {
    pub(super) fn new(size: u64, inode: u64, changed_ns: i64) -> Self {
        Self { size, inode, changed_ns }
    }

    /// The stamp of a regular file. A symbolic link is not followed.
    pub fn read(path: &Path) -> Option<Self> {
        match stat::of_path(path)? {
            Node::File(stamp) => Some(stamp),
            _ => None,
        }
    }

    /// The same for a file or a folder. A folder's changes when an entry is added or removed.
    pub fn read_any(path: &Path) -> Option<Self> {
        match stat::of_path(path)? {
            Node::File(stamp) | Node::Folder(stamp) => Some(stamp),
            Node::Other => None,
        }
    }

    pub fn from_file(file: &File) -> io::Result<Self> {
        stat::of_file(file)
    }

    /// A number for the file itself, which survives a rename and differs for a copy.
    pub fn identity(self) -> u64 {
        self.inode
    }

    /// A hash that changes when the file is replaced or its size changes.
    pub fn identity_and_size(self) -> u64 {
        hash::mix(self.inode, self.size)
    }

    /// When the file or its metadata last changed. Unlike a modification time, it is not kept
    /// by a program that unpacks or restores a file.
    pub fn changed(self) -> Time {
        Time(self.changed_ns / 1_000_000)
    }

    /// The stamp to remember for content that is about to be read. A file that changed in the
    /// current tick of the file system's clock can change again with no new stamp, so it gets
    /// the default one and is read again next time.
    pub fn settled(self) -> Self {
        let whole_seconds = self.changed_ns % 1_000_000_000 == 0;
        let tick_ns: i64 = if whole_seconds { 2_000_000_000 } else { stat::TICK_NS };
        let now =
            SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos() as i64;
        if (now - self.changed_ns).abs() < tick_ns { Self::default() } else { self }
    }
}
