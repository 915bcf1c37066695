//! Lists of records: by filter, by search, and by place.

use rustc_hash::FxHashSet;

use super::file::holders;
use super::relevance::Scorer;
use super::{FileMemory, Recalled, view};
use crate::anchor::Within;
use crate::base::{Error, RepoPath, Result, distinct};
use crate::store::{ALL, Key, Kind, Link, Record, Status};
use crate::workspace::Snapshot;

/// A search is asked for, so it shows weaker matches than a hint would.
const SEARCH_THRESHOLD: f32 = 0.2;

#[derive(Default)]
pub struct Filter {
    pub kind: Option<Kind>,
    pub status: Option<Status>,
    pub path: Option<RepoPath>,
}

/// The keys of the records that pass, the newest first.
pub fn filtered(snapshot: &Snapshot, filter: &Filter) -> Result<Vec<Key>> {
    // The store does not know which of its open failures have gone stale.
    let stored =
        filter.status.map(|status| if status == Status::Stale { Status::Open } else { status });
    let mut keys = snapshot.read(|store| store.newest(filter.kind, stored, ALL))?;
    if let Some(path) = filter.path.as_ref().filter(|path| !path.is_empty()) {
        let within = keys_within(snapshot, path)?;
        keys.retain(|key| within.contains(key));
    }
    if stored == Some(Status::Open) {
        let records = snapshot.read(|store| store.records(keys.iter().copied()))?;
        let passing =
            records.iter().filter(|record| view::status(snapshot, record) == filter.status);
        keys = passing.map(Record::key).collect();
    }
    Ok(keys)
}

fn keys_within(snapshot: &Snapshot, path: &RepoPath) -> Result<FxHashSet<Key>> {
    let below = format!("{path}/");
    let arrivals = snapshot.arrivals(Within::Tree(path))?;
    let arrivals: Vec<_> = arrivals.into_iter().map(|(anchor, _)| anchor).collect();
    snapshot.read(|store| {
        let lists = [
            holders(store, &arrivals, ALL)?,
            store.linked(Link::Anchor(path), ALL)?,
            store.linked(Link::File(path), ALL)?,
            store.linked_below(Link::Anchor(&below))?,
            store.linked_below(Link::File(&below))?,
        ];
        Ok(lists.into_iter().flatten().collect())
    })
}

/// The records that fit a text, the best first.
pub fn search(snapshot: &Snapshot, text: &str, kinds: &[Kind]) -> Result<Vec<Key>> {
    snapshot.read(|store| {
        let mut scorer = Scorer::new(store, text)?;
        let mut candidates = Vec::new();
        for kind in kinds {
            candidates.extend(scorer.candidates(*kind, ALL)?);
        }
        let best = candidates.iter().map(|(_, sum)| *sum).fold(0.0, f32::max);
        let strong = candidates.into_iter().filter(|(_, sum)| *sum >= 0.4 * best);
        let mut found = Vec::new();
        for record in store.records(strong.map(|(key, _)| key))? {
            // A handoff repeats the strategy or failure that was stored with it.
            let weight = if record.entry.kind == Kind::Handoff { 0.7 } else { 1.0 };
            let score = scorer.fit(&record)?.score;
            found.extend(
                (score >= SEARCH_THRESHOLD)
                    .then(|| (score * weight, record.last_seen, record.key())),
            );
        }
        found.sort_by(|a, b| b.0.total_cmp(&a.0).then((b.1, b.2).cmp(&(a.1, a.2))));
        Ok(found.into_iter().map(|(.., key)| key).collect())
    })
}

/// The records of a file, or of the symbol on a one-based line and of those around it. A line
/// outside every symbol has the records of the file as a whole.
pub fn at(snapshot: &Snapshot, path: &RepoPath, line: Option<u32>) -> Result<Vec<Key>> {
    let memory = FileMemory::load(snapshot, path)?;
    let mut spots = memory.spots(snapshot);
    let Some(line) = line else {
        let mut all: Vec<_> = spots.iter().flat_map(|spot| &spot.records).collect();
        all.sort_by_key(|at| {
            (at.status != Some(Status::Open), std::cmp::Reverse(at.record.last_seen))
        });
        return Ok(distinct(
            all.iter().map(|at| at.record).chain(memory.lost(snapshot)).map(Record::key),
        ));
    };
    let outline = snapshot.code.outline(path).unwrap_or_default();
    let around =
        std::iter::successors(outline.at_line(line), |inner| Some(&outline.symbols[inner.parent?]));
    let mut names: Vec<_> = around.map(|symbol| symbol.name_range.clone()).collect();
    names.push(0..0);
    spots.retain(|spot| names.contains(&spot.name_range));
    Ok(distinct(spots.iter().rev().flat_map(|spot| &spot.records).map(|at| at.record.key())))
}

/// The record with this id, or with the only id that starts so.
pub fn find(snapshot: &Snapshot, id: &str) -> Result<Recalled> {
    let mut found = snapshot.read(|store| match store.by_id(id)? {
        Some(record) => Ok(vec![record]),
        // Fewer characters would hit a record by accident.
        None if id.rsplit(':').next().is_none_or(|tail| tail.len() < 4) => Ok(Vec::new()),
        None => store.by_id_start(id, 2),
    })?;
    match found.pop() {
        None => Err(Error::not_found(
            format!("no record has the id {id}"),
            "run `aictx memory list` to see the ids",
        )),
        Some(_) if !found.is_empty() => {
            Err(Error::invalid(format!("several ids start with {id}"), "give more of the id"))
        }
        Some(record) => Ok(Recalled::new(snapshot, record)),
    }
}
