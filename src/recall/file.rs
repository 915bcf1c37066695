//! The records of one file, gathered at the symbols that they concern.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::recalled;
use crate::anchor::Within;
use crate::base::{RepoPath, Result, distinct};
use crate::store::{ALL, Anchor, Key, Link, Reader, Record, Status};
use crate::workspace::Context;

/// What the store says of a file. It holds until the store changes or other anchors arrive.
pub struct FileMemory {
    path: RepoPath,
    records: Vec<Record>,
    /// Each distinct anchor once, since many records share one, with the records that have it.
    sites: Vec<(Anchor, Vec<usize>)>,
}

/// A symbol, or the whole file, and its records, the most pressing first.
pub struct Spot<'a> {
    pub symbol: Option<String>,
    pub line: u32,
    pub name_range: Range<usize>,
    pub records: Vec<AtSpot<'a>>,
}

pub struct AtSpot<'a> {
    pub record: &'a Record,
    pub status: Option<Status>,
    /// Whether the code here has changed since the record was made.
    pub edited: bool,
    /// Its place among the file's records, the newest first.
    order: usize,
}

impl FileMemory {
    pub fn load(context: &Context, path: &RepoPath) -> Result<Self> {
        Self::with(context, path, &Self::moved_into(context, path)?)
    }

    /// The anchors that have followed their code into a file.
    pub fn moved_into(context: &Context, path: &RepoPath) -> Result<Vec<Anchor>> {
        context.moved_into(Within::Files(std::slice::from_ref(path)))
    }

    pub fn with(context: &Context, path: &RepoPath, moved_into: &[Anchor]) -> Result<Self> {
        let mut records = context.read(|store| {
            let own = store.linked(Link::Anchor(path), ALL)?;
            store.records(distinct(own.into_iter().chain(holders(store, moved_into, ALL)?)))
        })?;
        records.sort_by_cached_key(|record| std::cmp::Reverse((record.last_seen, record.key())));
        let arrived: FxHashSet<u64> = moved_into.iter().map(Anchor::identity).collect();
        let is_here =
            |anchor: &&Anchor| anchor.path == *path || arrived.contains(&anchor.identity());
        let mut sites: Vec<(Anchor, Vec<usize>)> = Vec::new();
        let mut places = FxHashMap::default();
        for (index, record) in records.iter().enumerate() {
            for anchor in record.latest.anchors.iter().filter(is_here) {
                let site = *places.entry(anchor.identity()).or_insert_with(|| {
                    sites.push((anchor.clone(), Vec::new()));
                    sites.len() - 1
                });
                sites[site].1.push(index);
            }
        }
        Ok(Self { path: path.clone(), records, sites })
    }

    /// The spots in order of their lines. Lost anchors are in none.
    pub fn spots(&self, context: &Context) -> Vec<Spot<'_>> {
        let mut spots: FxHashMap<Range<usize>, Spot> = FxHashMap::default();
        for (anchor, records) in &self.sites {
            let place = context.place(anchor);
            if place.is_lost() || place.path != self.path {
                continue;
            }
            let spot = spots.entry(place.name_range.clone()).or_insert_with(|| Spot {
                symbol: place.symbol,
                line: place.line,
                name_range: place.name_range,
                records: Vec::new(),
            });
            spot.records.extend(records.iter().map(|&order| {
                let record = &self.records[order];
                AtSpot {
                    record,
                    status: recalled::status(context, record),
                    edited: place.edited,
                    order,
                }
            }));
        }
        let mut spots: Vec<Spot> = spots.into_values().collect();
        for Spot { records, .. } in &mut spots {
            records.sort_by_key(|at| (at.status != Some(Status::Open), at.order, at.edited));
            records.dedup_by_key(|at| at.order);
        }
        spots.sort_by_key(|spot| (spot.name_range.start, spot.name_range.end));
        spots
    }

    /// The records whose code in this file can no longer be found.
    pub fn lost(&self, context: &Context) -> impl Iterator<Item = &Record> {
        let lost = self.sites.iter().filter(|(anchor, _)| context.place(anchor).is_lost());
        lost.flat_map(|(_, records)| records).map(|&index| &self.records[index])
    }
}

/// The records that have one of these anchors, among the newest `limit` of each stored path.
pub(super) fn holders(store: &Reader, anchors: &[Anchor], limit: usize) -> Result<Vec<Key>> {
    let wanted: FxHashSet<u64> = anchors.iter().map(Anchor::identity).collect();
    let holds =
        |record: &&Record| record.latest.anchors.iter().any(|a| wanted.contains(&a.identity()));
    let mut keys = Vec::new();
    for path in distinct(anchors.iter().map(|anchor| &anchor.path)) {
        let records = store.records(store.linked(Link::Anchor(path), limit)?)?;
        keys.extend(records.iter().filter(holds).map(Record::key));
    }
    Ok(keys)
}
