//! Bringing the map up to date. The files whose content changed are parsed into a new segment, and
//! small segments are merged from time to time.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use rayon::prelude::*;

use super::document::Document;
use super::file_map::{FileEntry, Map, Slot, StoredSegment};
use super::persist::Cache;
use super::scan;
use super::scan::Listing;
use super::segment::Segment;
use crate::base::control::Control;
use crate::base::platform::Stamp;
use crate::base::root::Root;
use crate::base::{RepoPath, Result, fs, hash, limits};
use crate::map::{Role, Source};

/// The source that goes into one segment. It bounds the memory that indexing takes.
const BATCH_BYTES: u64 = 16 << 20;
/// Segments under each of these sizes are merged once there are more than `MOST_OF_A_SIZE`.
const MERGE_SIZES: [usize; 2] = [256 << 10, 2 << 20];
const MOST_OF_A_SIZE: usize = 6;
/// Parsing more files than this takes long enough to be noticed.
pub(in crate::map) const MANY_FILES: usize = 200;

/// The options of one refresh.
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

/// What a refresh did.
#[derive(Debug, Default, Clone, Copy)]
pub struct RefreshReport {
    /// Whether there was no earlier map.
    pub from_nothing: bool,
    /// How many files were parsed.
    pub parsed: usize,
}

/// A file that is new, has a new stamp, or was not indexed yet.
struct StaleFile<'a> {
    /// Its index in the new map's `files`.
    index: usize,
    old: Option<&'a FileEntry>,
}

impl Map {
    /// The map of the files as they are now, saved if the cache can be written.
    pub(in crate::map) fn refreshed(
        self: &Arc<Self>,
        root: &Root,
        cache: &Cache,
        refresh: &Refresh,
    ) -> Result<(Arc<Self>, RefreshReport)> {
        let mut base = if refresh.full { Arc::default() } else { self.clone() };
        if base.pending() == 0
            && scan::is_unchanged(root, &base.layout, &base.files, |file| (&file.path, file.stamp))
        {
            return Ok((base, RefreshReport::default()));
        }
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
        if from_nothing && !refresh.full {
            base = cache.load_from_other_worktree(root).map_or(base, Arc::new);
        }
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

    /// The map of a listing, and the files in it that have to be read.
    fn carried_over(&self, listing: Listing) -> (Self, Vec<StaleFile<'_>>) {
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
                    stale.push(StaleFile { index: map.files.len(), old });
                    let role = old.map_or_else(|| Role::from_path(&path), |old| old.role);
                    map.files.push(FileEntry { path, stamp, content: None, role, slot: None });
                }
            }
        }
        // The product's code comes first, so that a map cut short by its deadline is of use.
        stale.sort_by_key(|file| map.files[file.index].role);
        (map, stale)
    }

    /// The map of a listing with its stale files indexed, and how many of them were parsed.
    fn updated(&self, root: &Root, listing: Listing, refresh: &Refresh) -> (Self, usize) {
        let (mut map, stale) = self.carried_over(listing);
        let total = stale.len();
        let done = AtomicUsize::new(0);
        // Long work gets threads of its own, or a request's short work would queue behind it.
        let own_pool = || rayon::ThreadPoolBuilder::new().stack_size(limits::STACK).build().ok();
        let pool = (total > MANY_FILES).then(own_pool).flatten();
        let mut parsed = 0;
        let mut building = Vec::new();
        let mut rest = stale.as_slice();
        while !rest.is_empty() {
            let mut bytes = 0;
            let fits = |file: &&StaleFile| {
                let had_room = bytes < BATCH_BYTES;
                bytes += map.files[file.index].stamp.size.min(limits::SOURCE_FILE as u64);
                had_room
            };
            let batch;
            (batch, rest) = rest.split_at(rest.iter().take_while(fits).count());
            let read = |&StaleFile { index, old }: &StaleFile| {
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
        self.segments.push(StoredSegment::new(segment));
    }

    /// Rewrites the segments that are small and many, or mostly replaced, and drops the unused
    /// ones.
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
    entry.content = Some(hash::digest(&bytes));
    entry.slot = old.filter(|old| old.content == entry.content).and_then(|old| old.slot);
    let parse = || Document::from_source(&Source::skim(file.path.clone(), &bytes));
    let document = entry.slot.is_none().then(parse);
    (entry, document)
}
