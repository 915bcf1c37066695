//! Reading a file's stamp with `stat`.

use std::fs::File;
use std::io;
use std::path::Path;

use rustix::fs::{AtFlags, FileType, Stat};

use crate::base::platform::{Node, Stamp};

/// The longest time for which the clock of a file system with fine times stands still.
pub const TICK_NS: i64 = 12_000_000;

/// A folder that paths are looked up from, which spares the kernel the walk from `/`.
pub struct OpenFolder(File);

impl OpenFolder {
    pub fn open(path: &Path) -> io::Result<Self> {
        // The slash at its end keeps a pipe that has taken the folder's place from being opened.
        File::open(path.join("")).map(Self)
    }

    pub fn node(&self, path: &str) -> Option<Node> {
        let path = if path.is_empty() { "." } else { path };
        rustix::fs::statat(&self.0, path, AtFlags::SYMLINK_NOFOLLOW).ok().map(|stat| node(&stat))
    }
}

pub fn of_path(path: &Path) -> Option<Node> {
    rustix::fs::lstat(path).ok().map(|stat| node(&stat))
}

pub fn of_file(file: &File) -> io::Result<Stamp> {
    Ok(stamp(&rustix::fs::fstat(file)?))
}

fn node(stat: &Stat) -> Node {
    match FileType::from_raw_mode(stat.st_mode) {
        FileType::RegularFile => Node::File(stamp(stat)),
        FileType::Directory => Node::Folder(stamp(stat)),
        _ => Node::Other,
    }
}

// The width of these fields differs between systems.
#[allow(clippy::unnecessary_cast)]
fn stamp(stat: &Stat) -> Stamp {
    let changed_ns = stat.st_ctime as i64 * 1_000_000_000 + stat.st_ctime_nsec as i64;
    Stamp::new(stat.st_size as u64, stat.st_ino as u64, changed_ns)
}
