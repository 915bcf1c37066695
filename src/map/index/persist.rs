//! The map in `cache/map/`: one checksummed state file, and the segments that it names.
//!
//! A segment is used only while its stamp is the one in the state, so damage to it costs a
//! rebuild and never gives a wrong answer, and nothing has to be read to check it.

use std::borrow::Cow;
use std::fs::OpenOptions;
use std::io::Read;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use serde::{Deserialize, Serialize};

use super::file_map::{FileEntry, Map, StoredSegment};
use super::scan::Layout;
use super::segment::Segment;
use crate::base::fs::{ChecksummedFile, Lock};
use crate::base::platform::Stamp;
use crate::base::root::Root;
use crate::base::{Result, fs, platform, store_dir};
use crate::map::syntax::language;

const FOLDER: &str = "cache/map";

/// The folder that the map is saved in.
pub struct Cache {
    root: PathBuf,
    folder: PathBuf,
    /// A server reads segments into memory and does not map them, because truncating a mapped file
    /// would crash it.
    long_lived: bool,
}

#[derive(Serialize, Deserialize)]
struct State<'a> {
    layout: Cow<'a, Layout>,
    files: Cow<'a, [FileEntry]>,
    segments: Vec<(String, Option<Stamp>)>,
}

impl ChecksummedFile for State<'_> {
    const LAYOUT: u64 = language::cache_layout(11);
}

impl Cache {
    pub fn new(root: &Root, long_lived: bool) -> Self {
        Self { root: root.path.clone(), folder: store_dir::path(&root.path, FOLDER), long_lived }
    }

    /// `None` if the cache cannot be written, or not before the deadline.
    pub fn lock(&self, deadline: Option<Instant>) -> Option<Lock> {
        let timeout =
            deadline.map_or(Lock::TIMEOUT, |at| at.saturating_duration_since(Instant::now()));
        let folder = store_dir::make_folder(&self.root, FOLDER);
        let lock = folder.and_then(|folder| Lock::take(&folder.join("lock"), timeout));
        lock.inspect_err(|error| tracing::debug!("the map stays in memory: {error}")).ok()
    }

    pub fn state_stamp(&self) -> Option<Stamp> {
        Stamp::read(&self.folder.join("state"))
    }

    pub fn load(&self) -> Option<Map> {
        let saved_as = self.state_stamp();
        let state = State::load(&self.folder.join("state"))?;
        let open = |(name, stamp): (String, Option<Stamp>)| {
            Some(StoredSegment { segment: Arc::new(self.open(&name, stamp?)?), name, stamp })
        };
        Some(Map {
            segments: state.segments.into_iter().map(open).collect::<Option<_>>()?,
            layout: state.layout.into_owned(),
            files: state.files.into_owned(),
            saved_as,
        })
    }

    /// The map of another work tree of the same clone, for a first index here. Its files have no
    /// stamps, so each is read, and parsed only if its content differs.
    pub fn load_from_other_worktree(&self, root: &Root) -> Option<Map> {
        let git = root.git.as_ref()?;
        let others =
            git.main_root().into_iter().chain(git.linked_roots()).filter(|it| *it != self.root);
        let caches = others.map(|root| Self {
            folder: store_dir::path(&root, FOLDER),
            root,
            long_lived: self.long_lived,
        });
        let (_, newest) = caches
            .filter_map(|it| Some((it.state_stamp()?.changed(), it)))
            .max_by_key(|(time, _)| *time)?;
        let Map { mut files, mut segments, .. } = newest.load()?;
        files.iter_mut().for_each(|file| file.stamp = Stamp::default());
        segments.iter_mut().for_each(|segment| segment.stamp = None);
        Some(Map { files, segments, ..Map::default() })
    }

    fn open(&self, name: &str, stamp: Stamp) -> Option<Segment> {
        let mut file =
            platform::open_regular(OpenOptions::new().read(true), &self.folder.join(name)).ok()?;
        if Stamp::from_file(&file).ok()? != stamp {
            return None;
        }
        if self.long_lived {
            let mut bytes = Vec::new();
            file.read_to_end(&mut bytes).ok()?;
            return Segment::from_bytes(bytes);
        }
        // SAFETY: a segment is written once, under a new name, and is only ever unlinked.
        Segment::from_bytes(unsafe { memmap2::Mmap::map(&file) }.ok()?)
    }

    pub fn save(&self, map: &mut Map, _held: &Lock) -> Result<()> {
        for stored in &mut map.segments {
            let path = self.folder.join(&stored.name);
            if stored.stamp.is_none() || Stamp::read(&path) != stored.stamp {
                fs::replace(&path, stored.segment.bytes())?;
                stored.stamp = Stamp::read(&path);
            }
        }
        let segments =
            map.segments.iter().map(|stored| (stored.name.clone(), stored.stamp)).collect();
        let state = State {
            layout: Cow::Borrowed(&map.layout),
            files: Cow::Borrowed(&map.files),
            segments,
        };
        state.save(&self.folder.join("state"))?;
        map.saved_as = self.state_stamp();
        for entry in self.folder.read_dir().into_iter().flatten().flatten() {
            let name = entry.file_name();
            if name != "state" && name != "lock" && map.segments.iter().all(|s| name != *s.name) {
                let _ = std::fs::remove_file(entry.path());
            }
        }
        Ok(())
    }
}
