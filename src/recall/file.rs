//! The records of one file, grouped by the symbol that they are anchored at.

use std::cmp::Reverse;
use std::ops::Range;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::standing::Today;
use crate::anchor::Within;
use crate::base::{RepoPath, Result};
use crate::store::{ALL, Anchor, Key, Reader, Record};
use crate::workspace::Context;

/// The records of a file. It is valid until the store changes or more code moves into the file.
pub struct FileMemory {
    path: RepoPath,
    /// The newest first.
    records: Vec<Record>,
    anchors: Vec<SharedAnchor>,
}

/// Many records share an anchor, so each distinct anchor is kept, and placed, only once.
struct SharedAnchor {
    anchor: Anchor,
    /// Indexes into `FileMemory::records`.
    records: Vec<usize>,
}

/// A symbol, or the whole file, with the records that are anchored there.
pub struct Spot<'a> {
    /// `None` for the whole file.
    pub symbol: Option<String>,
    pub line: u32,
    pub name_range: Range<usize>,
    /// The open ones first, then the newest first.
    pub records: Vec<AtSpot<'a>>,
}

/// One record of a `Spot`.
pub struct AtSpot<'a> {
    pub record: &'a Record,
    /// Its anchor that is here.
    pub anchor: &'a Anchor,
    pub today: Today,
    /// Whether the code here has changed since the record was made.
    pub edited: bool,
    /// Its index in `FileMemory::records`.
    pub(super) index: usize,
}

impl FileMemory {
    pub fn load(context: &Context, path: &RepoPath) -> Result<Self> {
        Self::load_with_moved(context, path, &Self::moved_into(context, path)?)
    }

    /// The anchors whose code has moved into a file from another.
    pub fn moved_into(context: &Context, path: &RepoPath) -> Result<Vec<Anchor>> {
        context.moved_into(Within::Files(std::slice::from_ref(path)))
    }

    /// For a caller that already has the result of `moved_into`.
    pub fn load_with_moved(context: &Context, path: &RepoPath, moved: &[Anchor]) -> Result<Self> {
        let mut records = context.read(|store| {
            let own = store.anchored_at(path, ALL)?;
            store.records(own.into_iter().chain(keys_with_anchors(store, moved, ALL)?).unique())
        })?;
        records.sort_by_cached_key(|record| Reverse((record.last_seen, record.key())));
        let moved: FxHashSet<u64> = moved.iter().map(Anchor::identity).collect();
        let is_here = |anchor: &&Anchor| anchor.path == *path || moved.contains(&anchor.identity());
        let mut anchors: Vec<SharedAnchor> = Vec::new();
        let mut positions = FxHashMap::default();
        for (index, record) in records.iter().enumerate() {
            for anchor in record.latest.anchors.iter().filter(is_here) {
                let position = *positions.entry(anchor.identity()).or_insert_with(|| {
                    anchors.push(SharedAnchor { anchor: anchor.clone(), records: Vec::new() });
                    anchors.len() - 1
                });
                anchors[position].records.push(index);
            }
        }
        Ok(Self { path: path.clone(), records, anchors })
    }

    /// The spots in order of their lines. A lost anchor has no spot.
    pub fn spots(&self, context: &Context) -> Vec<Spot<'_>> {
        let mut spots: FxHashMap<Range<usize>, Spot> = FxHashMap::default();
        for shared in &self.anchors {
            let place = context.place(&shared.anchor);
            if place.is_lost() || place.path != self.path {
                continue;
            }
            let spot = spots.entry(place.name_range.clone()).or_insert_with(|| Spot {
                symbol: place.symbol,
                line: place.line,
                name_range: place.name_range,
                records: Vec::new(),
            });
            spot.records.extend(shared.records.iter().map(|&index| {
                let record = &self.records[index];
                let today = Today::of(context, record);
                AtSpot { record, anchor: &shared.anchor, today, edited: place.edited, index }
            }));
        }
        let mut spots: Vec<Spot> = spots.into_values().collect();
        for Spot { records, .. } in &mut spots {
            records.sort_by_key(|at| (!at.today.is_open(), at.index, at.edited));
            records.dedup_by_key(|at| at.index);
        }
        spots.sort_by_key(|spot| (spot.name_range.start, spot.name_range.end));
        spots
    }

    pub fn records(&self) -> impl Iterator<Item = &Record> {
        self.records.iter()
    }

    /// The records whose code in this file can no longer be found.
    pub fn lost(&self, context: &Context) -> impl Iterator<Item = &Record> {
        let lost = self.anchors.iter().filter(|shared| context.place(&shared.anchor).is_lost());
        lost.flat_map(|shared| &shared.records).map(|&index| &self.records[index])
    }
}

/// The records that have one of these anchors, among the newest `limit` of each stored path.
pub(super) fn keys_with_anchors(
    store: &Reader,
    anchors: &[Anchor],
    limit: usize,
) -> Result<Vec<Key>> {
    let wanted: FxHashSet<u64> = anchors.iter().map(Anchor::identity).collect();
    let has_one =
        |record: &&Record| record.latest.anchors.iter().any(|a| wanted.contains(&a.identity()));
    let mut keys = Vec::new();
    for path in anchors.iter().map(|anchor| &anchor.path).unique() {
        let records = store.records(store.anchored_at(path, limit)?)?;
        keys.extend(records.iter().filter(has_one).map(Record::key));
    }
    Ok(keys)
}
