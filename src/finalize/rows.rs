//! The rows that the end of a task leaves: its handoff, its strategy or failure, and verdicts.

use super::Report;
use crate::base::{Result, Time, distinct, hash};
use crate::changes::Changes;
use crate::failures::signature;
use crate::memory::{rows_of, verdict};
use crate::store::{
    Anchor, Body, Fix, Kind, Link, MOST_ANCHORS, Occurrence, Record, Row, Status, Verdict,
    VerdictKind, goal_key, tag,
};
use crate::work::conversation::Conversation;
use crate::work::test_runs::TestRuns;
use crate::work::{task_type, tasks};
use crate::workspace::Context;

/// A row names no more files than this, the product's code first.
const MOST_FILES: usize = 50;
/// How many of a task's latest records are searched for its failures.
const TASK_DEPTH: usize = 200;
const MOST_REPORTED: usize = 40;

pub fn row(context: &Context, id: String, entry: Occurrence) -> Row {
    Row::new(id, context.now, Body::Occurrence(entry.into()))
}

pub fn handoff(
    context: &Context,
    report: &Report,
    goal: String,
    changes: &Changes,
) -> Result<Occurrence> {
    let mut edited = distinct(changes.paths.iter().chain(&report.edited).cloned());
    edited.truncate(MOST_FILES);
    let mut files = distinct(edited.iter().chain(&report.metrics.opened).cloned());
    files.truncate(MOST_FILES);
    // A pass counts if it is the last word on the code as it now stands.
    let pass = TestRuns::after_edits(context, &edited)
        .into_iter()
        .next()
        .filter(|run| run.passed && report.succeeded);
    let task =
        tasks::active(context, Some(&goal)).filter(|task| goal_key(&task.goal) == goal_key(&goal));
    Ok(Occurrence {
        kind: Kind::Handoff,
        task_id: task.map(|task| task.id).unwrap_or_default(),
        summary: report.summary.clone(),
        source: "finalize".into(),
        origin: context.origin()?,
        execution: report
            .execution
            .as_deref()
            .map_or_else(hash::random_id, |id| crate::base::text::line(id, 120)),
        task_type: report.task_type.clone().unwrap_or_else(|| task_type::guess(&goal).into()),
        folder: pass.as_ref().map_or_else(|| context.folder(), |pass| pass.folder.clone()),
        verified: pass.is_some(),
        commands: report.commands.clone(),
        tests: distinct(pass.map(|pass| pass.command).into_iter().chain(report.tests.clone())),
        errors: report.errors.clone(),
        next_steps: report.next_steps.clone(),
        finished: report.succeeded,
        goal,
        files,
        edited,
        ..Occurrence::default()
    })
}

/// The rows that resolve the task's failures and store its strategy, and the strategy's id.
pub fn success(
    context: &Context,
    lesson: Occurrence,
    is_validated: bool,
    excerpt: impl FnOnce() -> String,
) -> Result<(Vec<Row>, Option<String>)> {
    let key = goal_key(&lesson.goal);
    let (failures, executions) = failures_of(context, &key, &lesson.task_id)?;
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
        let covers = rows_of(context, record, |occurrences| {
            // What a run saw again after the task reported it is still the task's failure.
            let is_ours = |(row, entry): &(&Row, &Occurrence)| {
                executions.contains(&entry.execution)
                    || (entry.failure.is_some() && record.goals.contains(&key))
                    || occurrences.goals(row, entry).any(|goal| goal_key(goal) == key)
            };
            occurrences.open().filter(is_ours).collect()
        })?;
        rows.extend(verdict(context, record, covers, &resolution));
    }
    let id = (is_validated || !lesson.edited.is_empty()).then(|| Kind::Strategy.id(&key));
    rows.extend(id.clone().map(|id| {
        row(
            context,
            id,
            Occurrence { kind: Kind::Strategy, summary: lesson.goal.clone(), ..lesson },
        )
    }));
    Ok((rows, id))
}

/// A task's failures, and its failed executions. The Python tool's failures name no task, but
/// share an execution with a handoff that does.
fn failures_of(context: &Context, key: &str, task_id: &str) -> Result<(Vec<Record>, Vec<String>)> {
    context.read(|store| {
        let mut keys = store.linked(Link::Goal(key), TASK_DEPTH)?;
        keys.extend(store.linked(Link::Tag(&tag::task(task_id)), TASK_DEPTH)?);
        let records = store.records(keys.clone())?.into_iter().map(|record| record.latest);
        let failed = records.filter(|entry| entry.kind == Kind::Handoff && !entry.finished);
        let executions: Vec<String> =
            failed.map(|entry| entry.execution).filter(|id| !id.is_empty()).collect();
        for execution in &executions {
            keys.extend(store.linked(Link::Tag(&tag::execution(execution)), TASK_DEPTH)?);
        }
        let mut failures = store.records(distinct(keys))?;
        failures.retain(|record| {
            record.latest.kind == Kind::Failure && record.status == Some(Status::Open)
        });
        Ok((failures, executions))
    })
}

/// The rows that report what runs have shown since the work began, and that store the task's own
/// failure unless it is one of those; and that failure's id.
pub fn failure(
    context: &Context,
    lesson: Occurrence,
    began: Option<Time>,
) -> Result<(Vec<Row>, Option<String>)> {
    let mut observed = context
        .read(|store| store.records(store.linked(Link::Tag(tag::OBSERVED), MOST_REPORTED)?))?;
    let (own, others): (Vec<_>, Vec<_>) = Conversation::all(context)
        .into_iter()
        .partition(|conversation| conversation.owner == context.owner());
    let saw = |all: &[Conversation], id| {
        all.iter().any(|conversation| conversation.task.failures.contains(id))
    };
    let of_others = Vec::from_iter(
        observed
            .iter()
            .map(|record| &record.id)
            .filter(|id| !own.is_empty() && !saw(&own, id) && saw(&others, id))
            .cloned(),
    );
    observed.retain(|record| !of_others.contains(&record.id));
    observed.retain(|record| {
        let is_recent = began.map_or(record.last_seen.days_until(context.now) == 0, |began| {
            record.last_seen >= began
        });
        is_recent
            && record.status == Some(Status::Open)
            && record.latest.origin.worktree == lesson.origin.worktree
    });
    let report = Verdict { goal: lesson.goal.clone(), ..Verdict::new(VerdictKind::Reported) };
    let mut rows = Vec::new();
    for record in &observed {
        rows.extend(verdict(
            context,
            record,
            rows_of(context, record, |seen| seen.open().collect())?,
            &report,
        ));
    }
    let error = lesson.errors.first().cloned();
    let is_meant = |record: &&Record| {
        error.as_ref().is_none_or(|error| {
            error.contains(&record.latest.summary) || record.latest.summary.contains(error)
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
    rows.push(row(context, id.clone(), Occurrence { kind: Kind::Failure, summary, ..lesson }));
    Ok((rows, Some(id)))
}
