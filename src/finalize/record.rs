//! Writing the rows that a piece of work leaves. Both `finalize` and the end of a turn come here.

use itertools::Itertools;

use super::observed::Observed;
use super::{failure, success};
use crate::base::{Result, Time, hash};
use crate::changes::{Baseline, Changes};
use crate::failures::pending::{self, FunctionEdit, PendingChange};
use crate::failures::verdict;
use crate::recall;
use crate::store::{Anchor, Body, Kind, Occurrence, Row, Verdict, VerdictKind};
use crate::work::conversation::Draft;
use crate::work::open_work::LAPSE_MS;
use crate::workspace::Context;

/// A piece of work that has ended, and how it is to be recorded.
pub struct Ending<'a> {
    pub handoff: &'a Occurrence,
    /// The id of an earlier handoff that this one completes. With none, it is a new record.
    pub handoff_id: Option<String>,
    pub changes: &'a Changes,
    pub observed: &'a Observed,
    pub lesson: Lesson,
    /// Where the work began, if that is known.
    pub baseline: Option<&'a Baseline>,
    /// What the end of an earlier turn recorded of the same work.
    pub replaces: Option<&'a Draft>,
    /// Whether a hook records it. A draft stays in this work tree until a `finalize` shares it.
    pub is_draft: bool,
}

/// What is recorded besides the handoff.
pub enum Lesson {
    Nothing,
    /// The task's failures are resolved, and a strategy is stored if anything was edited.
    Strategy {
        even_without_edits: bool,
    },
    /// `began` is when the attempt began, if that is known.
    Failure {
        began: Option<Time>,
    },
}

/// What `record_outcome` has written.
pub struct Recorded {
    pub rows: Vec<Row>,
    pub handoff_id: String,
    /// The id of the strategy or the failure.
    pub stored: Option<String>,
    /// The id of the row that was added to that record, if one was.
    pub stored_row: Option<String>,
    /// The ids of the failures that were resolved.
    pub resolved: Vec<String>,
}

/// Writes the handoff, the strategy or the failure, and the verdicts that follow, in one append.
pub fn record_outcome(context: &Context, ending: Ending) -> Result<Recorded> {
    let Ending { handoff, handoff_id, changes, observed, lesson, baseline, replaces, is_draft } =
        ending;
    let row =
        |id, occurrence: Occurrence| Row::new(id, context.now, Body::Occurrence(occurrence.into()));
    let subject = [handoff.goal.as_str(), &handoff.summary, &handoff.errors.join(" ")].join(" ");
    // With no baseline, the work is taken to be as old as any can be.
    let began = baseline.map_or(Time(context.now.0 - LAPSE_MS), |baseline| baseline.time);
    let mut work = anchored(context, handoff, changes, &subject, began);
    let edited = work.anchors.iter().filter(|anchor| changes.paths.contains(&anchor.path));
    let edits = edited.filter_map(|it| FunctionEdit::at_anchor(context, changes, it)).collect_vec();
    let main = recall::main_anchor(&work.anchors).map(Anchor::address);
    work.patch = edits.iter().find(|it| Some(it.anchor.address()) == main).map(FunctionEdit::patch);
    let has_failed = matches!(lesson, Lesson::Failure { .. });

    let mut rows = Vec::new();
    let mut stored = None;
    let mut added = None;
    match lesson {
        Lesson::Nothing => {}
        Lesson::Strategy { even_without_edits } => {
            rows = success::resolve_failures(context, &work, changes, &subject)?;
            if even_without_edits || !work.edited.is_empty() {
                observed.add_to(&mut work);
                added = Some(success::strategy(work));
            }
        }
        Lesson::Failure { began } => {
            let observed = failure::observed_since(context, began)?;
            rows = failure::link_to_goal(context, &observed, &work.goal)?;
            stored = failure::find_reported(&observed, &work).map(|record| record.id.clone());
            if stored.is_none() {
                added = Some(failure::new_failure(Occurrence { patch: None, ..work }));
            }
        }
    }
    let is_resolution =
        |row: &&Row| row.verdict().is_some_and(|verdict| verdict.kind == VerdictKind::Resolved);
    let resolved = rows.iter().filter(is_resolution).map(|row| row.record.clone());
    let resolved = resolved.unique().collect();

    let mut stored_row = None;
    if let Some((id, occurrence)) = added {
        let added = row(id.clone(), occurrence);
        stored = Some(id);
        stored_row = Some(added.id.clone());
        rows.push(added);
    }
    if let Some((draft, kept)) = replaces.zip(stored.as_deref()) {
        rows.extend(retract(context, draft, kept)?);
    }
    let handoff_id = handoff_id.unwrap_or_else(|| Kind::Handoff.id(&hash::random_id()));
    rows.push(row(handoff_id.clone(), handoff.clone()));

    if is_draft {
        context.store.append_unshared(&rows)?;
    } else {
        context.control.check()?;
        context.store.append(&rows)?;
    }

    let change = match stored.clone().filter(|_| has_failed) {
        Some(failure) => PendingChange::tried(context, edits, vec![failure]),
        None => {
            let base = baseline.map_or(&context.head().commit, |baseline| &baseline.commit).clone();
            let strategy = rows.iter().filter(|row| Some(&row.id) == stored_row.as_ref()).cloned();
            PendingChange::work(context, edits, &handoff.goal, base, &strategy.collect_vec())
        }
    };
    let words = (handoff.finished && !is_draft).then_some(handoff.summary.as_str());
    // The records are safe by now, so this must not report the work as failed.
    if let Err(error) = follow(context, change, words, began) {
        tracing::warn!("the change is not followed: {error}");
    }
    Ok(Recorded { rows, handoff_id, stored, stored_row, resolved })
}

/// Follows the work's change from now on, and gives the fixes that it made its `words`.
fn follow(
    context: &Context,
    change: PendingChange,
    words: Option<&str>,
    began: Time,
) -> Result<()> {
    if change.has_edits() {
        pending::add(context, vec![change])?;
    }
    words.map_or(Ok(()), |words| pending::word_fixes(context, words, began))
}

/// The handoff with anchors at the code that changed, as the base of a strategy or a failure. A
/// function in which the work fixed a failure comes first.
fn anchored(
    context: &Context,
    handoff: &Occurrence,
    changes: &Changes,
    subject: &str,
    began: Time,
) -> Occurrence {
    let has_fix = handoff.finished && !handoff.edited.is_empty();
    let named = if has_fix { &handoff.edited } else { &handoff.files };
    let fixed = pending::fixed_since(context, began).iter().map(Anchor::address).collect_vec();
    let anchors = changes.anchors(context, subject, named, &fixed);
    Occurrence { detail: handoff.summary.clone(), anchors, finished: false, ..handoff.clone() }
}

/// The rows that take back the strategies of a draft, except `kept`. Rows that others have added to
/// the same strategy stay.
fn retract(context: &Context, draft: &Draft, kept: &str) -> Result<Vec<Row>> {
    let forgotten = Verdict::new(VerdictKind::Forgotten);
    let mut rows = Vec::new();
    for id in draft.strategies.iter().map(|(id, _)| id).unique().filter(|id| *id != kept) {
        let Some(record) = context.read(|store| store.by_id(id))? else { continue };
        let own = draft.strategies.iter().filter(|(record, _)| record == id);
        let own = own.map(|(_, row)| row.clone()).collect();
        rows.extend(verdict::rows(context, &record, own, &forgotten));
    }
    Ok(rows)
}
