//! The map of the files on disk, and bringing it up to date.
//!
//! A map is a sorted list of files, each pointing into one of a few segments. A refresh parses the
//! files whose content changed into a new segment, and now and then merges the small ones.

pub mod document;
mod ignores;
pub mod mapper;
mod persist;
mod scan;
pub mod segment;
pub mod symbol_header;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use self::document::Document;
use self::persist::{Cache, Stored};

use self::scan::{Layout, Listing};
use self::segment::Segment;
use super::{Outline, Role, Source};
use crate::base::control::Control;
use crate::base::platform::Stamp;
use crate::base::root::Root;
use crate::base::words::Word;
use crate::base::{RepoPath, Result, fs, hash, limits, words};

/// The source that goes into one segment. It bounds the memory that indexing takes.
const BATCH_BYTES: u64 = 16 << 20;
/// Segments under each of these sizes are merged once there are more than `MOST_OF_A_SIZE`.
const MERGE_SIZES: [usize; 2] = [256 << 10, 2 << 20];
const MOST_OF_A_SIZE: usize = 6;
/// Parsing more files than this takes long enough to be noticed.
pub(in crate::map) const MANY_FILES: usize = 200;

#[derive(Default)]
pub struct Map {
    pub files: Vec<FileEntry>,
    pub(in crate::map) layout: Layout,
    pub(in crate::map) segments: Vec<Stored>,
    /// The stamp of the state file that this was read from or written to.
    pub(in crate::map) saved_as: Option<Stamp>,
}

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

/// What a file was at some time, as far as that is known without keeping it.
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

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(in crate::map) struct Slot {
    pub segment: usize,
    pub document: usize,
}

#[derive(Default, Clone)]
pub struct Refresh {
    /// Parse every file, whatever is known of it.
    pub full: bool,
    /// When to stop parsing. The files that are left wait for the next refresh.
    pub deadline: Option<Instant>,
    /// With more files than this to read, nothing is done: a watcher is about to do it.
    pub most: Option<usize>,
    pub control: Control,
}

#[derive(Debug, Default, Clone, Copy)]
pub struct RefreshReport {
    pub from_nothing: bool,
    pub parsed: usize,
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

    pub fn glances(&self, file: &FileEntry) -> &[super::Glance] {
        file.slot.map_or(&[], |slot| self.segments[slot.segment].segment.glances(slot.document))
    }

    pub(in crate::map) fn files_defining(&self, name: &str) -> Vec<RepoPath> {
        let words = words::of_query(name);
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

    pub fn folders(&self) -> impl Iterator<Item = &RepoPath> {
        self.layout.folders.iter().map(|folder| &folder.path)
    }

    pub fn pending(&self) -> usize {
        self.files.iter().filter(|file| file.slot.is_none()).count()
    }

    pub fn symbol_count(&self) -> usize {
        let units =
            |slot: Slot| self.segments[slot.segment].segment.entries()[slot.document].units();
        self.files.iter().filter_map(|file| file.slot).map(|slot| units(slot).len() - 1).sum()
    }

    /// The map of the files as they are now, saved if the cache can be written.
    pub(in crate::map) fn refreshed(
        self: &Arc<Self>,
        root: &Root,
        cache: &Cache,
        refresh: &Refresh,
    ) -> Result<(Arc<Self>, RefreshReport)> {
        let mut base = if refresh.full { Arc::default() } else { self.clone() };
        let listing = scan::scan(root, &base.layout, base.files.iter().map(|file| &file.path))?;
        let is_stale = |(path, stamp): &&(RepoPath, Stamp)| {
            base.file(path).is_none_or(|file| file.stamp != *stamp)
        };
        if base.matches(&listing)
            || refresh.most.is_some_and(|most| listing.files.iter().filter(is_stale).count() > most)
        {
            return Ok((base, RefreshReport::default()));
        }
        let lock = cache.lock(refresh.deadline);
        // Whoever held the lock may have done the work.
        if !refresh.full && cache.state_stamp() != base.saved_as {
            base = cache.load().map_or(base, Arc::new);
        }
        let from_nothing = base.layout.folders.is_empty();
        let (mut map, parsed) = base.updated(root, listing, refresh);
        map.merge_small_segments();
        if let Some(Err(error)) = lock.map(|lock| cache.save(&mut map, &lock)) {
            tracing::debug!("the map is not saved: {error}");
        }
        Ok((Arc::new(map), RefreshReport { from_nothing, parsed }))
    }

    fn matches(&self, listing: &Listing) -> bool {
        let same = |(file, (path, stamp)): (&FileEntry, &(RepoPath, Stamp))| {
            file.stamp == *stamp && file.path == *path && file.slot.is_some()
        };
        self.files.len() == listing.files.len()
            && self.files.iter().zip(&listing.files).all(same)
            && self.layout == listing.layout
    }

    fn updated(&self, root: &Root, listing: Listing, refresh: &Refresh) -> (Self, usize) {
        let mut map =
            Self { layout: listing.layout, segments: self.segments.clone(), ..Self::default() };
        let mut stale = Vec::new();
        let mut known = self.files.iter().peekable();
        for (path, stamp) in listing.files {
            while known.next_if(|file| file.path < path).is_some() {}
            match known.next_if(|file| file.path == path) {
                Some(old) if old.stamp == stamp && old.slot.is_some() => {
                    map.files.push(old.clone())
                }
                old => {
                    stale.push((map.files.len(), old));
                    let role = old.map_or_else(|| Role::of(&path), |old| old.role);
                    map.files.push(FileEntry { path, stamp, content: None, role, slot: None });
                }
            }
        }
        // The product's code comes first, so that a map cut short by its deadline is of use.
        stale.sort_by_key(|(index, _)| map.files[*index].role);

        let (total, done) = (stale.len(), AtomicUsize::new(0));
        // Long work gets threads of its own, or a request's short work would queue behind it.
        let own_pool = || rayon::ThreadPoolBuilder::new().stack_size(limits::STACK).build().ok();
        let pool = (total > MANY_FILES).then(own_pool).flatten();
        let (mut parsed, mut building) = (0, Vec::new());
        let mut rest = stale.as_slice();
        while !rest.is_empty() {
            let mut bytes = 0;
            let fits = |(index, _): &&(usize, _)| {
                let had_room = bytes < BATCH_BYTES;
                bytes += map.files[*index].stamp.size.min(limits::SOURCE_FILE as u64);
                had_room
            };
            let batch;
            (batch, rest) = rest.split_at(rest.iter().take_while(fits).count());
            let read = |&(index, old): &(usize, Option<&FileEntry>)| {
                if refresh.control.is_cancelled()
                    || refresh.deadline.is_some_and(|at| at < Instant::now())
                {
                    return None;
                }
                let outcome = index_file(root, &map.files[index], old);
                refresh.control.report(done.fetch_add(1, Ordering::Relaxed) + 1, total);
                Some((index, outcome))
            };
            let read_all =
                || -> Vec<_> { batch.par_iter().with_max_len(4).filter_map(read).collect() };
            let outcomes = pool.as_ref().map_or_else(read_all, |pool| pool.install(read_all));
            let mut documents = Vec::new();
            for (index, (entry, document)) in outcomes {
                map.files[index] = entry;
                documents.extend(document.map(|document| (index, document)));
            }
            parsed += documents.len();
            if rest.is_empty() {
                map.add_segment(documents);
            } else if !documents.is_empty() {
                // Building a segment is mostly one thread's work, so the next batch is read meanwhile.
                let (files, documents): (Vec<usize>, _) = documents.into_iter().unzip();
                building.push((files, std::thread::spawn(|| Segment::build(documents))));
            }
        }
        for (files, segment) in building {
            map.place_segment(
                files,
                segment.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)),
            );
        }
        (map, parsed)
    }

    /// Indexes documents, each with the place of its file in `files`.
    fn add_segment(&mut self, documents: Vec<(usize, Document)>) {
        if documents.is_empty() {
            return;
        }
        let (files, documents): (Vec<usize>, Vec<Document>) = documents.into_iter().unzip();
        self.place_segment(files, Segment::build(documents));
    }

    fn place_segment(&mut self, files: Vec<usize>, segment: Segment) {
        for (document, file) in files.into_iter().enumerate() {
            self.files[file].slot = Some(Slot { segment: self.segments.len(), document });
        }
        self.segments.push(Stored::new(segment));
    }

    fn merge_small_segments(&mut self) {
        let mut live: Vec<Vec<(usize, usize)>> = vec![Vec::new(); self.segments.len()];
        for (index, slot) in self.files.iter().enumerate().filter_map(|(i, f)| Some((i, f.slot?))) {
            live[slot.segment].push((slot.document, index));
        }
        let used = || (0..live.len()).filter(|&segment| !live[segment].is_empty());
        let size = |segment: usize| self.segments[segment].segment.bytes().len();
        let crowded = |limit: &usize| used().filter(|&s| size(s) < *limit).count() > MOST_OF_A_SIZE;
        let limit = MERGE_SIZES.into_iter().find(crowded).unwrap_or(0);
        let mostly_dead = |s: usize| live[s].len() * 3 < self.segments[s].segment.entries().len();
        let mut room = BATCH_BYTES as usize;
        let mut documents = Vec::new();
        for segment in used().filter(|&s| size(s) < limit || mostly_dead(s)) {
            let Some(left) = room.checked_sub(size(segment)) else { continue };
            room = left;
            let mut all: Vec<_> =
                self.segments[segment].segment.documents().into_iter().map(Some).collect();
            documents
                .extend(live[segment].iter().filter_map(|&(d, file)| Some((file, all[d].take()?))));
        }
        self.add_segment(documents);

        let mut numbers = vec![None; self.segments.len()];
        let all = std::mem::take(&mut self.segments);
        for slot in self.files.iter_mut().filter_map(|file| file.slot.as_mut()) {
            slot.segment = *numbers[slot.segment].get_or_insert_with(|| {
                self.segments.push(all[slot.segment].clone());
                self.segments.len() - 1
            });
        }
    }
}

/// Reads a file whose stamp changed. If its content did not, there is no new document.
fn index_file(
    root: &Root,
    file: &FileEntry,
    old: Option<&FileEntry>,
) -> (FileEntry, Option<Document>) {
    let mut entry = FileEntry { stamp: file.stamp.settled(), ..file.clone() };
    let Ok(bytes) = fs::read(&root.path.join(&*file.path), limits::SOURCE_FILE) else {
        entry.stamp = file.stamp;
        return (entry, Some(Document::path_only(&file.path)));
    };
    entry.content = Some(hash::of(&bytes));
    entry.slot = old.filter(|old| old.content == entry.content).and_then(|old| old.slot);
    let parse = || Document::of(&Source::skim(file.path.clone(), &bytes));
    let document = entry.slot.is_none().then(parse);
    (entry, document)
}
