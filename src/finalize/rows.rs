//! The rows that the end of a task leaves: its handoff, its strategy or failure, and verdicts.

use super::Report;
use crate::base::{Result, Time, distinct, hash};
use crate::changes::Changes;
use crate::failures::signature;
use crate::memory::{rows_of, verdict};
use crate::store::{
    Anchor, Body, Entry, Fix, Kind, Link, MOST_ANCHORS, Record, Row, Ruling, Status, Verdict,
    goal_key, tag,
};
use crate::work::conversation::Conversation;
use crate::work::test_runs::TestRuns;
use crate::work::{task_type, tasks};
use crate::workspace::Snapshot;

/// A row names no more files than this, the product's code first.
const MOST_FILES: usize = 50;
/// How many of a task's latest records are searched for its failures.
const TASK_DEPTH: usize = 200;
const MOST_REPORTED: usize = 40;

pub fn row(snapshot: &Snapshot, id: String, entry: Entry) -> Row {
    Row::new(id, snapshot.now, Body::Entry(entry.into()))
}

pub fn handoff(
    snapshot: &Snapshot,
    report: &Report,
    goal: String,
    changes: &Changes,
) -> Result<Entry> {
    let mut edited = distinct(changes.paths.iter().chain(&report.edited).cloned());
    edited.truncate(MOST_FILES);
    let mut files = distinct(edited.iter().chain(&report.effort.opened).cloned());
    files.truncate(MOST_FILES);
    // A pass counts if it is the last word on the code as it now stands.
    let pass = TestRuns::after_edits(snapshot, &edited)
        .into_iter()
        .next()
        .filter(|run| run.passed && report.succeeded);
    let task = tasks::active(snapshot, Some(&goal))
        .filter(|task| goal_key(task.text("goal")) == goal_key(&goal));
    Ok(Entry {
        kind: Kind::Handoff,
        task_id: task.map(|task| task.id).unwrap_or_default(),
        summary: report.summary.clone(),
        source: "finalize".into(),
        origin: snapshot.origin()?,
        execution: report
            .execution
            .as_deref()
            .map_or_else(hash::random_id, |id| crate::base::text::line(id, 120)),
        task_type: report.task_type.clone().unwrap_or_else(|| task_type::guess(&goal).into()),
        folder: pass.as_ref().map_or_else(|| snapshot.folder(), |pass| pass.folder.clone()),
        verified: pass.is_some(),
        commands: report.commands.clone(),
        tests: distinct(pass.map(|pass| pass.command).into_iter().chain(report.tests.clone())),
        errors: report.errors.clone(),
        next_steps: report.next_steps.clone(),
        finished: report.succeeded,
        goal,
        files,
        edited,
        ..Entry::default()
    })
}

/// The rows that resolve the task's failures and store its strategy, and the strategy's id.
pub fn success(
    snapshot: &Snapshot,
    lesson: Entry,
    is_validated: bool,
    excerpt: impl FnOnce() -> String,
) -> Result<(Vec<Row>, Option<String>)> {
    let key = goal_key(&lesson.goal);
    let (failures, executions) = failures_of(snapshot, &key, &lesson.task_id)?;
    let fixed: Vec<Anchor> =
        lesson.anchors.iter().filter(|anchor| anchor.symbol.is_some()).cloned().collect();
    let fix = Fix {
        summary: lesson.detail.clone(),
        files: lesson.edited.iter().take(MOST_ANCHORS).cloned().collect(),
        symbols: fixed.iter().filter_map(|anchor| anchor.symbol.clone()).collect(),
        excerpt: if failures.is_empty() { String::new() } else { excerpt() },
    };
    let resolution = Verdict::resolved(fix, fixed);
    let mut rows = Vec::new();
    for record in &failures {
        let covers = rows_of(snapshot, record, |sightings| {
            // What a run saw again after the task reported it is still the task's failure.
            let is_ours = |(row, entry): &(&Row, &Entry)| {
                executions.contains(&entry.execution)
                    || (entry.check.is_some() && record.goals.contains(&key))
                    || sightings.goals(row, entry).any(|goal| goal_key(goal) == key)
            };
            sightings.open().filter(is_ours).collect()
        })?;
        rows.extend(verdict(snapshot, record, covers, &resolution));
    }
    let id = (is_validated || !lesson.edited.is_empty()).then(|| Kind::Strategy.id(&key));
    rows.extend(id.clone().map(|id| {
        row(snapshot, id, Entry { kind: Kind::Strategy, summary: lesson.goal.clone(), ..lesson })
    }));
    Ok((rows, id))
}

/// A task's failures, and its failed executions. The Python tool's failures name no task, but
/// share an execution with a handoff that does.
fn failures_of(
    snapshot: &Snapshot,
    key: &str,
    task_id: &str,
) -> Result<(Vec<Record>, Vec<String>)> {
    snapshot.read(|store| {
        let mut keys = store.linked(Link::Goal(key), TASK_DEPTH)?;
        keys.extend(store.linked(Link::Tag(&tag::task(task_id)), TASK_DEPTH)?);
        let records = store.records(keys.clone())?.into_iter().map(|record| record.entry);
        let failed = records.filter(|entry| entry.kind == Kind::Handoff && !entry.finished);
        let executions: Vec<String> =
            failed.map(|entry| entry.execution).filter(|id| !id.is_empty()).collect();
        for execution in &executions {
            keys.extend(store.linked(Link::Tag(&tag::execution(execution)), TASK_DEPTH)?);
        }
        let mut failures = store.records(distinct(keys))?;
        failures.retain(|record| {
            record.entry.kind == Kind::Failure && record.status == Some(Status::Open)
        });
        Ok((failures, executions))
    })
}

/// The rows that report what runs have shown since the sitting began, and that store the task's own
/// failure unless it is one of those; and that failure's id.
pub fn failure(
    snapshot: &Snapshot,
    lesson: Entry,
    began: Option<Time>,
) -> Result<(Vec<Row>, Option<String>)> {
    let mut observed = snapshot
        .read(|store| store.records(store.linked(Link::Tag(tag::OBSERVED), MOST_REPORTED)?))?;
    let (own, others): (Vec<_>, Vec<_>) =
        Conversation::all(snapshot).into_iter().partition(|talk| talk.owner == snapshot.owner());
    let saw = |all: &[Conversation], id| all.iter().any(|talk| talk.task.failures.contains(id));
    let of_others = Vec::from_iter(
        observed
            .iter()
            .map(|record| &record.id)
            .filter(|id| !own.is_empty() && !saw(&own, id) && saw(&others, id))
            .cloned(),
    );
    observed.retain(|record| !of_others.contains(&record.id));
    observed.retain(|record| {
        let is_recent = began.map_or(record.last_seen.days_until(snapshot.now) == 0, |began| {
            record.last_seen >= began
        });
        is_recent
            && record.status == Some(Status::Open)
            && record.entry.origin.worktree == lesson.origin.worktree
    });
    let report = Verdict { goal: lesson.goal.clone(), ..Verdict::new(Ruling::Reported) };
    let mut rows = Vec::new();
    for record in &observed {
        rows.extend(verdict(
            snapshot,
            record,
            rows_of(snapshot, record, |seen| seen.open().collect())?,
            &report,
        ));
    }
    let error = lesson.errors.first().cloned();
    let is_meant = |record: &&Record| {
        error.as_ref().is_none_or(|error| {
            error.contains(&record.entry.summary) || record.entry.summary.contains(error)
        })
    };
    if let Some(record) = observed.iter().find(is_meant) {
        return Ok((rows, Some(record.id.clone())));
    }
    let id = match &error {
        Some(error) => signature::failure_id(&[error]),
        // "Tests fail" said of two tasks is two failures.
        None => signature::failure_id(&[&lesson.summary, &goal_key(&lesson.goal)]),
    };
    let summary = error.unwrap_or_else(|| lesson.summary.clone());
    rows.push(row(snapshot, id.clone(), Entry { kind: Kind::Failure, summary, ..lesson }));
    Ok((rows, Some(id)))
}
