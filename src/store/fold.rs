//! Folding rows into a record. The result depends on the set of rows alone: not on their order,
//! and not on how often a merge has repeated them.

use rustc_hash::FxHashSet;

use super::{
    Anchor, MOST_ANCHORS, Occurrence, Record, Row, Status, UNKNOWN_CAUSE, Verdict, VerdictKind,
    goal_key,
};
use crate::base::distinct;

/// How many earlier occurrences lend their files and anchors to the latest.
const REMEMBERED_SIGHTINGS: usize = 8;

/// The occurrences of a record that a work tree knows of, the latest first. Those that have been
/// forgotten are left out, and so is what another work tree saw on its own uncommitted code.
pub struct Occurrences<'a> {
    pub all: Vec<(&'a Row, &'a Occurrence)>,
    resolved: FxHashSet<&'a str>,
    flaky: FxHashSet<&'a str>,
    /// Each reported row, with a task that reported it.
    reported: FxHashSet<(&'a str, &'a str)>,
}

impl<'a> Occurrences<'a> {
    pub fn of(rows: &'a [Row], worktree: &str) -> Self {
        let covered = |kind: VerdictKind| {
            let verdicts = rows.iter().filter_map(Row::verdict).filter(move |v| v.kind == kind);
            verdicts.flat_map(|verdict| {
                verdict.covers.iter().map(|id| (id.as_str(), verdict.goal.as_str()))
            })
        };
        let ids = |kind| -> FxHashSet<&str> { covered(kind).map(|(id, _)| id).collect() };
        let [forgotten, mut resolved, flaky, known] = [
            VerdictKind::Forgotten,
            VerdictKind::Resolved,
            VerdictKind::Flaky,
            VerdictKind::Reported,
        ]
        .map(ids);
        let mut all: Vec<(&Row, &Occurrence)> =
            rows.iter().filter_map(|row| Some((row, row.occurrence()?))).collect();
        // The Python tool resolves by rewriting a row, so a merge can leave both versions.
        resolved
            .extend(all.iter().filter(|(_, entry)| entry.finished).map(|(row, _)| row.id.as_str()));
        all.retain(|(row, entry)| {
            let id = row.id.as_str();
            let is_private = entry.failure.as_ref().is_some_and(|details| details.uncommitted)
                && entry.origin.worktree != worktree;
            !forgotten.contains(id) && (!is_private || known.contains(id) || resolved.contains(id))
        });
        all.sort_by(|a, b| order(b.0, a.0));
        let mut seen = FxHashSet::default();
        all.retain(|(row, _)| seen.insert(&row.id));
        Self { all, resolved, flaky, reported: covered(VerdictKind::Reported).collect() }
    }

    /// Those that are open or flaky.
    pub fn unresolved(&self) -> impl Iterator<Item = (&'a Row, &'a Occurrence)> {
        self.all.iter().copied().filter(|(row, _)| !self.resolved.contains(row.id.as_str()))
    }

    pub fn open(&self) -> impl Iterator<Item = (&'a Row, &'a Occurrence)> {
        self.unresolved().filter(|(row, _)| !self.flaky.contains(row.id.as_str()))
    }

    /// The tasks that an occurrence belongs to.
    pub fn goals(&self, row: &'a Row, entry: &'a Occurrence) -> impl Iterator<Item = &'a str> {
        let reporters = self.reported.iter().filter(|(id, _)| *id == row.id).map(|(_, goal)| *goal);
        std::iter::once(entry.goal.as_str()).chain(reporters).filter(|goal| !goal.is_empty())
    }

    fn status(&self) -> Status {
        match (self.open().next(), self.unresolved().next()) {
            (Some(_), _) => Status::Open,
            (None, Some(_)) => Status::Flaky,
            (None, None) => Status::Resolved,
        }
    }
}

/// A total order, so that two different rows under one id fold the same way everywhere.
fn order(a: &Row, b: &Row) -> std::cmp::Ordering {
    let content = |row: &Row| postcard::to_stdvec(row).unwrap_or_default();
    (a.time, &a.id).cmp(&(b.time, &b.id)).then_with(|| content(a).cmp(&content(b)))
}

/// `None` if every occurrence has been forgotten.
pub fn fold(rows: &[Row], worktree: &str) -> Option<Record> {
    let occurrences = Occurrences::of(rows, worktree);
    let (&(newest, _), &(oldest, _)) = (occurrences.all.first()?, occurrences.all.last()?);
    let open = occurrences.open().chain(occurrences.unresolved()).next();
    let mut entry = match open {
        Some((_, entry)) if entry.kind.is_problem() => entry.clone(),
        _ => occurrences.all[0].1.clone(),
    };
    let living: FxHashSet<&str> = occurrences.all.iter().map(|(row, _)| row.id.as_str()).collect();
    let verdicts = |kind: VerdictKind| {
        let all = rows.iter().filter_map(|row| Some((row, row.verdict()?)));
        let living = &living;
        all.filter(move |(_, v)| {
            v.kind == kind && v.covers.iter().any(|id| living.contains(id.as_str()))
        })
    };
    // A fix that names its cause is worth more than a later one that does not.
    let has_cause = |verdict: &Verdict| {
        verdict.fix.as_ref().is_some_and(|fix| !fix.summary.contains(UNKNOWN_CAUSE))
    };
    let resolution = verdicts(VerdictKind::Resolved)
        .max_by(|a, b| has_cause(a.1).cmp(&has_cause(b.1)).then(order(a.0, b.0)));
    let resolved_at = || verdicts(VerdictKind::Resolved).map(|(row, _)| row.time);

    let earlier = || occurrences.all.iter().take(REMEMBERED_SIGHTINGS).map(|(_, entry)| *entry);
    let own = entry.anchors.iter();
    let fixed = resolution.iter().flat_map(|(_, verdict)| &verdict.anchors);
    entry.anchors = match (entry.kind.is_problem(), open) {
        // The fix says best where a solved problem was, but leaves room for its test.
        (true, None) => best_anchors(fixed.take(MOST_ANCHORS - own.len().min(2)).chain(own)),
        // Each place where it is still open gets its first anchor in before any gets a second.
        (true, Some(_)) => {
            let open = || {
                occurrences.unresolved().take(REMEMBERED_SIGHTINGS).map(|(_, entry)| &entry.anchors)
            };
            best_anchors(
                open().filter_map(|anchors| anchors.first()).chain(open().flatten()).chain(fixed),
            )
        }
        (false, _) => best_anchors(earlier().flat_map(|entry| &entry.anchors)),
    };
    if occurrences.all.len() > 1 {
        entry.files = distinct(earlier().flat_map(|entry| entry.files.clone()));
        entry.edited = distinct(earlier().flat_map(|entry| entry.edited.clone()));
    }
    let mut goals =
        distinct(occurrences.all.iter().flat_map(|(row, entry)| occurrences.goals(row, entry)));
    goals.sort_unstable();
    Some(Record {
        id: newest.record.clone(),
        first_seen: oldest.time,
        last_seen: newest.time,
        occurrences: occurrences.all.len(),
        status: entry.kind.is_problem().then_some(occurrences.status()),
        fix: resolution.and_then(|(_, verdict)| verdict.fix.clone()),
        resolved_at: resolved_at().max(),
        passes: distinct(verdicts(VerdictKind::Flaky).map(|(row, _)| &row.id)).len(),
        is_reported: verdicts(VerdictKind::Reported).next().is_some()
            || occurrences.all.iter().any(|(_, entry)| entry.failure.is_none()),
        came_back: resolved_at().min().is_some_and(|first| first.day() < newest.time.day()),
        goals: distinct(goals.into_iter().map(goal_key)),
        latest: entry,
    })
}

fn best_anchors<'a>(anchors: impl Iterator<Item = &'a Anchor>) -> Vec<Anchor> {
    let mut seen = FxHashSet::default();
    let place = |anchor: &'a Anchor| {
        (&anchor.path, &anchor.symbol, (anchor.twins > 0).then_some(&anchor.signature))
    };
    anchors.filter(|anchor| seen.insert(place(anchor))).take(MOST_ANCHORS).cloned().collect()
}
