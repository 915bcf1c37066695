//! The map of the files on disk: a sorted list of files, each pointing into one of a few segments.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::scan::Layout;
use super::segment::Segment;
use super::symbol_header::SymbolHeader;
use crate::base::platform::Stamp;
use crate::base::words::Word;
use crate::base::{RepoPath, hash, words};
use crate::map::{Outline, Role};

/// The repository's files at one moment, with their symbols and search terms.
#[derive(Default)]
pub struct Map {
    /// Sorted by path.
    pub files: Vec<FileEntry>,
    pub(in crate::map) layout: Layout,
    pub(in crate::map) segments: Vec<StoredSegment>,
    /// The stamp of the state file that this was read from or written to.
    pub(in crate::map) saved_as: Option<Stamp>,
}

/// One file of the map.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FileEntry {
    pub path: RepoPath,
    pub stamp: Stamp,
    /// The hash of its bytes, where they were read.
    pub content: Option<u64>,
    pub role: Role,
    /// `None` while it waits to be indexed.
    pub(in crate::map) slot: Option<Slot>,
}

impl FileEntry {
    pub fn version(&self) -> Version {
        Version { stamp: self.stamp, content: self.content }
    }
}

/// Identifies a file's content at some time, without keeping it.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Version {
    stamp: Stamp,
    content: Option<u64>,
}

impl Version {
    /// `None` where the file was touched and its content is not known on both sides.
    pub fn same_as(self, other: Self) -> Option<bool> {
        match (self.content, other.content) {
            (Some(one), Some(other)) => Some(one == other),
            _ => (self.stamp == other.stamp && self.stamp != Stamp::default()).then_some(true),
        }
    }
}

/// Where a file's document is.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(in crate::map) struct Slot {
    pub segment: usize,
    pub document: usize,
}

/// A segment with the name of its file in the cache.
#[derive(Clone)]
pub(in crate::map) struct StoredSegment {
    pub segment: Arc<Segment>,
    pub name: String,
    /// `None` until the file has been written.
    pub stamp: Option<Stamp>,
}

impl StoredSegment {
    pub fn new(segment: Segment) -> Self {
        Self { segment: Arc::new(segment), name: hash::random_id() + ".segment", stamp: None }
    }
}

impl Map {
    pub fn file(&self, path: &str) -> Option<&FileEntry> {
        self.position(path).map(|index| &self.files[index])
    }

    pub(in crate::map) fn position(&self, path: &str) -> Option<usize> {
        self.files.binary_search_by(|file| (*file.path).cmp(path)).ok()
    }

    pub fn outline(&self, file: &FileEntry) -> Option<Outline> {
        file.slot.map(|slot| self.segments[slot.segment].segment.outline(slot.document))
    }

    pub fn symbol_headers(&self, file: &FileEntry) -> &[SymbolHeader] {
        file.slot
            .map_or(&[], |slot| self.segments[slot.segment].segment.symbol_headers(slot.document))
    }

    pub(in crate::map) fn files_defining(&self, name: &str) -> Vec<RepoPath> {
        let words = words::query_words(name);
        let mut slots = Vec::new();
        for (segment, stored) in self.segments.iter().enumerate() {
            let naming = |word: &Word| -> Vec<u32> {
                let postings = stored.segment.postings(word.term);
                postings.filter(|(_, usage)| usage.in_name()).map(|(unit, _)| unit).collect()
            };
            // The last word of a compound is the whole of it, which is the rarest.
            let units = words.last().map(naming).unwrap_or_default();
            let document =
                |unit: u32| stored.segment.units()[unit as usize].document.get() as usize;
            slots.extend(units.into_iter().map(|unit| (segment, document(unit))));
        }
        let holds = |file: &&FileEntry| {
            file.slot.is_some_and(|s| slots.binary_search(&(s.segment, s.document)).is_ok())
        };
        self.files.iter().filter(holds).map(|file| file.path.clone()).collect()
    }

    /// A value that differs for every other map, if this one has been saved.
    pub fn identity(&self) -> Option<Stamp> {
        self.saved_as
    }

    pub fn folders(&self) -> impl Iterator<Item = &RepoPath> {
        self.layout.folders.iter().map(|folder| &folder.path)
    }

    /// How many files are not indexed yet.
    pub fn pending(&self) -> usize {
        self.files.iter().filter(|file| file.slot.is_none()).count()
    }

    pub fn symbol_count(&self) -> usize {
        let units =
            |slot: Slot| self.segments[slot.segment].segment.entries()[slot.document].units();
        self.files.iter().filter_map(|file| file.slot).map(|slot| units(slot).len() - 1).sum()
    }
}
