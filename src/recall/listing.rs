//! Lists of records: by filter, by search, and by place.

use rustc_hash::FxHashSet;

use super::file::holders;
use super::relevance::Scorer;
use super::{FileMemory, Recalled, recalled};
use crate::anchor::Within;
use crate::base::{Error, RepoPath, Result, distinct, fs, words};
use crate::store::{ALL, Anchor, Key, Kind, Link, Record, Status};
use crate::workspace::Context;

/// A search is asked for, so it shows weaker matches than a hint would.
const SEARCH_THRESHOLD: f32 = 0.2;
const RECENT_PRESSING: usize = 32;

#[derive(Default)]
pub struct Filter {
    pub kind: Option<Kind>,
    pub status: Option<Status>,
    pub path: Option<RepoPath>,
}

impl Filter {
    pub fn open_failures() -> Self {
        Self { kind: Some(Kind::Failure), status: Some(Status::Open), path: None }
    }
}

/// The keys of the records that pass, the newest first.
pub fn filtered(context: &Context, filter: &Filter) -> Result<Vec<Key>> {
    // The store does not know which of its open and flaky failures have gone stale.
    let mut keys = context.read(|store| match filter.status {
        Some(Status::Stale) => Ok([
            store.newest(filter.kind, Some(Status::Open), ALL)?,
            store.newest(filter.kind, Some(Status::Flaky), ALL)?,
        ]
        .concat()),
        status => store.newest(filter.kind, status, ALL),
    })?;
    if let Some(path) = filter.path.as_ref().filter(|path| !path.is_empty()) {
        let within = keys_within(context, path)?;
        keys.retain(|key| within.contains(key));
    }
    if filter.status.is_some_and(|status| status != Status::Resolved) {
        let mut records = context.read(|store| store.records(keys.iter().copied()))?;
        records.sort_by_key(|record| std::cmp::Reverse(record.last_seen));
        let passing =
            records.iter().filter(|record| recalled::status(context, record) == filter.status);
        keys = passing.map(Record::key).collect();
    }
    Ok(keys)
}

/// The records of some keys, each with its places today.
pub fn recalled<'a>(
    context: &Context,
    keys: impl IntoIterator<Item = &'a Key> + Clone,
) -> Result<Vec<Recalled>> {
    let records = context.read(|store| store.records(keys.clone().into_iter().copied()))?;
    Ok(records.into_iter().map(|record| Recalled::new(context, record)).collect())
}

/// The latest handoff of this branch.
pub fn last_handoff(context: &Context) -> Result<Option<Record>> {
    let recent =
        context.read(|store| store.records(store.newest(Some(Kind::Handoff), None, 20)?))?;
    let branch = context.head().branch.as_deref().unwrap_or_default();
    Ok(recent
        .into_iter()
        .find(|record| ["", branch].contains(&record.latest.origin.branch.as_str())))
}

fn keys_within(context: &Context, path: &RepoPath) -> Result<FxHashSet<Key>> {
    let below = format!("{path}/");
    let moved_into = context.moved_into(Within::Tree(path))?;
    context.read(|store| {
        let lists = [
            holders(store, &moved_into, ALL)?,
            store.linked(Link::Anchor(path), ALL)?,
            store.linked(Link::File(path), ALL)?,
            store.linked_below(Link::Anchor(&below))?,
            store.linked_below(Link::File(&below))?,
        ];
        Ok(lists.into_iter().flatten().collect())
    })
}

/// The records that fit a text, the best first.
pub fn search(context: &Context, text: &str, kinds: &[Kind]) -> Result<Vec<Key>> {
    context.read(|store| {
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
            let weight = if record.latest.kind == Kind::Handoff { 0.7 } else { 1.0 };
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
pub fn at(context: &Context, path: &RepoPath, line: Option<u32>) -> Result<Vec<Key>> {
    let memory = FileMemory::load(context, path)?;
    let mut spots = memory.spots(context);
    let Some(line) = line else {
        let mut all: Vec<_> = spots.iter().flat_map(|spot| &spot.records).collect();
        all.sort_by_key(|at| {
            (at.status != Some(Status::Open), std::cmp::Reverse(at.record.last_seen))
        });
        return Ok(distinct(
            all.iter().map(|at| at.record).chain(memory.lost(context)).map(Record::key),
        ));
    };
    let outline = context.code.outline(path).unwrap_or_default();
    let around =
        std::iter::successors(outline.at_line(line), |inner| Some(&outline.symbols[inner.parent?]));
    let mut names: Vec<_> = around.map(|symbol| symbol.name_range.clone()).collect();
    names.push(0..0);
    spots.retain(|spot| names.contains(&spot.name_range));
    Ok(distinct(spots.iter().rev().flat_map(|spot| &spot.records).map(|at| at.record.key())))
}

/// The open problems and the decisions that may be in a file, found without the map, for a hook.
/// Of those that were made in another file, it finds the recent ones whose symbol has come here
/// under its own name.
pub fn pressing_near(context: &Context, path: &RepoPath) -> Result<Vec<Record>> {
    let (mut own, mut recent) = context.read(|store| {
        let mut recent = store.newest(None, Some(Status::Open), RECENT_PRESSING)?;
        recent.extend(store.newest(Some(Kind::Decision), None, RECENT_PRESSING)?);
        Ok((
            store.records(store.linked(Link::Anchor(path), 16 * RECENT_PRESSING)?)?,
            store.records(recent)?,
        ))
    })?;
    own.retain(|record| {
        record.status == Some(Status::Open) || record.latest.kind == Kind::Decision
    });
    let read = |path: &RepoPath| fs::read_text(&context.on_disk(path)?);
    let here = read(path).unwrap_or_default();
    let may_have_come =
        |anchor: &Anchor| match anchor.symbol.as_deref().and_then(|name| words::names(name).last())
        {
            Some(name) => {
                here.contains(name)
                    && !read(&anchor.path).is_some_and(|there| there.contains(&anchor.signature))
            }
            None => anchor.path.name() == path.name() && context.on_disk(&anchor.path).is_none(),
        };
    recent
        .retain(|record| !own.contains(record) && record.latest.anchors.iter().any(may_have_come));
    Ok([own, recent].concat())
}

/// The record with this id, or with the only id that starts so.
pub fn find(context: &Context, id: &str) -> Result<Recalled> {
    let mut found = context.read(|store| match store.by_id(id)? {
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
        Some(record) => Ok(Recalled::new(context, record)),
    }
}
