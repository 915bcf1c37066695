//! A commit of the user's that changes an open failure's suspect, with no run after it. It may be
//! the fix, so the failure is no longer called open, and the commit's subject is kept.

use itertools::Itertools;

use super::change::{PendingChange, State};
use super::commits::Versions;
use super::edit::FunctionEdit;
use super::rows::{Batch, fix_of, words_of};
use crate::base::git::object_id;
use crate::base::{RepoPath, Result, hash};
use crate::changes::history::{Commit, CommitKind};
use crate::failures::verdict;
use crate::recall::{Standing, Today};
use crate::store::{
    Anchor, Class, FixKind, Occurrence, Occurrences, Record, Status, VerdictKind, Watched,
};

/// How many of the newest open failures are looked at.
const MOST_FAILURES: usize = 200;

/// Adds the verdicts, and returns the changes to follow. `moved` has the files that have changed in
/// `HEAD` since the last look.
pub fn find(batch: &mut Batch, git: &Versions, moved: &[RepoPath]) -> Result<Vec<PendingChange>> {
    let context = batch.context;
    let mut open =
        context.read(|store| store.records(store.unresolved_observed(MOST_FAILURES)?))?;
    open.retain(|record| {
        let class = record.latest.failure.as_ref().map(|details| details.class);
        record.status == Some(Status::Open)
            && record.latest.failure.as_ref().is_some_and(|details| !details.is_side_effect)
            && record.untested_fix.is_none()
            && matches!(class, Some(Class::Test | Class::Crash))
            && blamed(record).iter().any(|function| moved.contains(&function.path))
            && is_unfixed_here(Today::of(context, record))
            && record.test_anchor().is_none_or(|test| !context.place(test).is_lost())
    });
    open.sort_by_cached_key(Record::incident);
    let mut changes = Vec::new();
    for incident in open.chunk_by(|a, b| a.incident() == b.incident()) {
        let failing = occurrences(batch, incident)?;
        let Some(first) = failing.first() else { continue };
        let functions = incident.iter().flat_map(blamed).filter(|it| moved.contains(&it.path));
        let mut functions = functions.unique_by(|it| (it.path.clone(), it.symbol.clone()));
        let Some((commit, edit)) = functions.find_map(|it| changed_by(batch, git, &it, &failing))
        else {
            continue;
        };
        let edits = vec![edit];
        let mut ruling = fix_of(&edits);
        ruling.kind = VerdictKind::Changed;
        ruling.fix_details.kind = FixKind::Bug;
        ruling.fix_details.commit = commit.id.clone();
        if let Some((fix, words)) = ruling.fix.as_mut().zip(words_of(&commit)) {
            fix.summary = words;
        }
        let start = batch.rows.len();
        for record in incident {
            let covers = verdict::row_ids(context, record, |all| all.open().collect())?;
            batch.rows.extend(verdict::rows(context, record, covers, &ruling));
        }
        let change = PendingChange::fix(context, edits, first, &batch.rows[start..]);
        changes.push(PendingChange { state: State::Committed(commit.id), ..change });
    }
    Ok(changes)
}

fn is_unfixed_here(today: Today) -> bool {
    today.standing != Standing::Elsewhere && today.status != Some(Status::Resolved)
}

/// The functions that a failure is blamed on: its suspect with what that calls, or else its candidates.
fn blamed(record: &Record) -> Vec<Watched> {
    let anchors = match record.suspect_anchor() {
        Some(suspect) => vec![suspect],
        None => record.candidate_anchors().collect(),
    };
    let watched = record.latest.failure.iter().flat_map(|details| details.watched.iter().cloned());
    anchors.into_iter().filter_map(as_watched).chain(watched).collect()
}

fn as_watched(anchor: &Anchor) -> Option<Watched> {
    Some(Watched {
        path: anchor.path.clone(),
        symbol: anchor.symbol.clone()?,
        body: anchor.body.clone(),
    })
}

/// The open occurrences of these records, the oldest first.
fn occurrences(batch: &Batch, records: &[Record]) -> Result<Vec<Occurrence>> {
    let context = batch.context;
    let mut all = Vec::new();
    for record in records {
        let rows = context.read(|store| store.rows(&record.id))?;
        let occurrences = Occurrences::new(&rows, &context.store.known_worktree_id());
        all.extend(occurrences.open().map(|(row, occurrence)| (row.time, occurrence.clone())));
    }
    Ok(all.into_iter().sorted_by_key(|(time, _)| *time).map(|(_, occurrence)| occurrence).collect())
}

/// The user's commit that took a function from a version that failed to one that was never seen to.
fn changed_by(
    batch: &Batch,
    git: &Versions,
    function: &Watched,
    failing: &[Occurrence],
) -> Option<(Commit, FunctionEdit)> {
    let anchored = failing.iter().flat_map(|occurrence| &occurrence.anchors).filter_map(as_watched);
    let watched =
        failing.iter().flat_map(|it| &it.failure).flat_map(|it| it.watched.iter().cloned());
    let seen = anchored
        .chain(watched)
        .filter(|it| (&it.path, &it.symbol) == (&function.path, &function.symbol));
    let bodies = seen.map(|it| it.body).collect_vec();
    let has_failed = |body: u64| bodies.contains(&hash::hex(body));
    let at = |revision: &str| git.at(revision, &function.path, Some(&function.symbol));
    if has_failed(at(git.head)?.body()) {
        return None;
    }
    let base = object_id(&failing.first()?.origin.commit)?;
    let mut before = at(&base).filter(|version| has_failed(version.body()));
    for commit in git.since(Some(&base), &function.path) {
        let version = at(&commit.id)?;
        if has_failed(version.body()) {
            before = Some(version);
        } else if let Some(before) = &before {
            let edit = || FunctionEdit::between(batch.context, Some(before), &version);
            // A revert has a lens of its own, and may only return to where the failure began.
            let is_return = commit.kind == CommitKind::Revert
                || at(&base).is_some_and(|first| first.body() == version.body());
            return (git.is_own(&commit) && !is_return).then(|| (commit, edit()));
        }
    }
    None
}
