//! Folding rows into a record. The result depends on the set of rows alone: not on their order,
//! and not on how often a merge has repeated them.

use rustc_hash::FxHashSet;

use super::{Anchor, Entry, MOST_ANCHORS, Record, Row, Ruling, Status, goal_key};
use crate::base::distinct;

/// How many earlier sightings lend their files and anchors to the latest.
const REMEMBERED_SIGHTINGS: usize = 8;

/// The sightings of a record that have not been forgotten, the latest first.
pub struct Sightings<'a> {
    pub all: Vec<(&'a Row, &'a Entry)>,
    resolved: FxHashSet<&'a str>,
}

impl<'a> Sightings<'a> {
    pub fn of(rows: &'a [Row]) -> Self {
        let covered = |ruling: Ruling| -> FxHashSet<&str> {
            let verdicts = rows.iter().filter_map(Row::verdict).filter(|v| v.ruling == ruling);
            verdicts.flat_map(|verdict| &verdict.covers).map(String::as_str).collect()
        };
        let (forgotten, mut resolved) = (covered(Ruling::Forgotten), covered(Ruling::Resolved));
        let mut all: Vec<(&Row, &Entry)> =
            rows.iter().filter_map(|row| Some((row, row.entry()?))).collect();
        all.retain(|(row, _)| !forgotten.contains(row.id.as_str()));
        // The Python tool resolves by rewriting a row, so a merge can leave both versions.
        resolved
            .extend(all.iter().filter(|(_, entry)| entry.finished).map(|(row, _)| row.id.as_str()));
        all.sort_by(|a, b| order(b.0, a.0));
        let mut seen = FxHashSet::default();
        all.retain(|(row, _)| seen.insert(&row.id));
        Self { all, resolved }
    }

    pub fn open(&self) -> impl Iterator<Item = (&'a Row, &'a Entry)> {
        self.all.iter().copied().filter(|(row, _)| !self.resolved.contains(row.id.as_str()))
    }
}

/// A total order, so that two different rows under one id fold the same way everywhere.
fn order(a: &Row, b: &Row) -> std::cmp::Ordering {
    let content = |row: &Row| postcard::to_stdvec(row).unwrap_or_default();
    (a.time, &a.id).cmp(&(b.time, &b.id)).then_with(|| content(a).cmp(&content(b)))
}

/// `None` if every sighting has been forgotten.
pub fn fold(rows: &[Row], _worktree: &str) -> Option<Record> {
    let sightings = Sightings::of(rows);
    let (&(newest, _), &(oldest, _)) = (sightings.all.first()?, sightings.all.last()?);
    let open = sightings.open().next();
    let mut entry = match open {
        Some((_, entry)) if entry.kind.is_problem() => entry.clone(),
        _ => sightings.all[0].1.clone(),
    };
    let living: FxHashSet<&str> = sightings.all.iter().map(|(row, _)| row.id.as_str()).collect();
    let resolution = (rows.iter())
        .filter_map(|row| Some((row, row.verdict()?)))
        .filter(|(_, verdict)| verdict.ruling == Ruling::Resolved)
        .filter(|(_, verdict)| verdict.covers.iter().any(|id| living.contains(id.as_str())))
        .max_by(|a, b| order(a.0, b.0));

    let earlier = || sightings.all.iter().take(REMEMBERED_SIGHTINGS).map(|(_, entry)| *entry);
    let own = entry.anchors.iter();
    let fixed = resolution.iter().flat_map(|(_, verdict)| &verdict.anchors);
    entry.anchors = match (entry.kind.is_problem(), open) {
        // The fix says best where a solved problem was, but leaves room for where it showed.
        (true, None) => best_anchors(fixed.take(MOST_ANCHORS - own.len().min(2)).chain(own)),
        // Each place where it is still open gets its first anchor in before any gets a second.
        (true, Some(_)) => {
            let open =
                || sightings.open().take(REMEMBERED_SIGHTINGS).map(|(_, entry)| &entry.anchors);
            best_anchors(
                open().filter_map(|anchors| anchors.first()).chain(open().flatten()).chain(fixed),
            )
        }
        (false, _) => best_anchors(earlier().flat_map(|entry| &entry.anchors)),
    };
    if sightings.all.len() > 1 {
        entry.files = distinct(earlier().flat_map(|entry| entry.files.clone()));
        entry.edited = distinct(earlier().flat_map(|entry| entry.edited.clone()));
    }
    let goals = distinct(sightings.all.iter().map(|(_, entry)| entry.goal.as_str()));
    Some(Record {
        id: newest.record.clone(),
        first_seen: oldest.time,
        last_seen: newest.time,
        occurrences: sightings.all.len(),
        status: entry.kind.is_problem().then_some(open.map_or(Status::Resolved, |_| Status::Open)),
        fix: resolution.and_then(|(_, verdict)| verdict.fix.clone()),
        resolved_at: resolution.map(|(row, _)| row.time),
        goals: distinct(goals.into_iter().filter(|goal| !goal.is_empty()).map(goal_key)),
        entry,
    })
}

fn best_anchors<'a>(anchors: impl Iterator<Item = &'a Anchor>) -> Vec<Anchor> {
    let mut seen = FxHashSet::default();
    let place = |anchor: &'a Anchor| {
        (&anchor.path, &anchor.symbol, (anchor.twins > 0).then_some(&anchor.signature))
    };
    anchors.filter(|anchor| seen.insert(place(anchor))).take(MOST_ANCHORS).cloned().collect()
}
