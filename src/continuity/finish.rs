//! Closing a sitting: a handoff always, a strategy or a failure where there is one, and an end to
//! the failures of the same task.

use super::remember::verdict;
use super::sitting::Sitting;
use super::task_type;
use crate::base::{RepoPath, Result, distinct, hash};
use crate::evidence::{Baseline, Changes, signature};
use crate::store::{
    Body, Entry, Fix, Kind, Link, MOST_ANCHORS, Row, Ruling, Sightings, goal_key, tag,
};
use crate::workspace::Snapshot;

/// A row names no more files than this, the product's code first.
const MOST_FILES: usize = 50;
/// How many of a task's latest records are searched for its failures.
const TASK_DEPTH: usize = 200;

/// What the caller reports.
#[derive(Default)]
pub struct Report {
    pub succeeded: bool,
    pub summary: String,
    pub goal: Option<String>,
    pub task_type: Option<String>,
    pub opened: Vec<RepoPath>,
    pub edited: Vec<RepoPath>,
    pub commands: Vec<String>,
    pub tests: Vec<String>,
    pub errors: Vec<String>,
    pub next_steps: Vec<String>,
}

pub struct Outcome {
    pub handoff: Entry,
    /// The id and entry of the strategy or the failure.
    pub stored: Option<(String, Entry)>,
    /// How often that record has now been seen.
    pub occurrences: usize,
    pub resolved: Vec<String>,
}

pub fn finish(snapshot: &Snapshot, report: Report) -> Result<Outcome> {
    snapshot.root.require_repository()?;
    let sitting = Sitting::load(snapshot);
    let ongoing =
        sitting.as_ref().filter(|sitting| !sitting.finished).map(|sitting| sitting.goal.clone());
    let goal = report.goal.or(ongoing).unwrap_or_else(|| report.summary.clone());
    let mut changes = Changes::since(snapshot, sitting.as_ref().map(|sitting| &sitting.baseline))?;
    let start = sitting
        .as_ref()
        .filter(|sitting| sitting.is_for(&goal))
        .and_then(|sitting| sitting.start.clone());
    if let Some(start) = start.as_ref().filter(|_| report.succeeded) {
        changes = changes.that_last(Changes::since(snapshot, Some(start))?);
    }

    let mut edited = distinct(changes.paths.iter().chain(&report.edited).cloned());
    edited.truncate(MOST_FILES);
    let mut files = distinct(edited.iter().chain(&report.opened).cloned());
    files.truncate(MOST_FILES);
    let subject = [goal.as_str(), &report.summary, &report.errors.join(" ")].join(" ");
    let named = if report.succeeded || report.opened.is_empty() { &edited } else { &files };
    let anchors = changes.anchors(snapshot, &subject, named);
    let handoff = Entry {
        kind: Kind::Handoff,
        summary: report.summary,
        source: "finalize".into(),
        origin: snapshot.origin()?,
        execution: hash::random_id(),
        task_type: report.task_type.unwrap_or_else(|| task_type::guess(&goal).into()),
        folder: snapshot.folder(),
        commands: report.commands,
        tests: report.tests,
        errors: report.errors,
        next_steps: report.next_steps,
        finished: report.succeeded,
        goal,
        files,
        edited,
        ..Entry::default()
    };

    let lesson =
        Entry { detail: handoff.summary.clone(), anchors, finished: false, ..handoff.clone() };
    let key = goal_key(&handoff.goal);
    let mut rows = Vec::new();
    if report.succeeded {
        let symbols =
            changes.symbols(&subject).into_iter().map(|touched| touched.symbol.qualified.clone());
        let fix = Fix {
            summary: handoff.summary.clone(),
            files: handoff.edited.iter().take(MOST_ANCHORS).cloned().collect(),
            symbols: symbols.take(MOST_ANCHORS).collect(),
            ..Fix::default()
        };
        let fixed: Vec<_> =
            lesson.anchors.iter().filter(|anchor| anchor.symbol.is_some()).cloned().collect();
        for (record, covers) in open_under(snapshot, &key)? {
            rows.extend(verdict(snapshot, &record, Ruling::Resolved, covers, Some(&fix), &fixed));
        }
    }
    let resolved = distinct(rows.iter().map(|row| row.record.clone()));
    let stored = match (report.succeeded, handoff.errors.first()) {
        (true, _) if handoff.edited.is_empty() => None,
        (true, _) => Some((
            Kind::Strategy.id(&key),
            Entry { kind: Kind::Strategy, summary: handoff.goal.clone(), ..lesson },
        )),
        (false, Some(error)) => Some((
            signature::failure_id(&[error]),
            Entry { kind: Kind::Failure, summary: error.clone(), ..lesson },
        )),
        // "Tests fail" said of two tasks is two failures.
        (false, None) => Some((
            signature::failure_id(&[&handoff.summary, &key]),
            Entry { kind: Kind::Failure, ..lesson },
        )),
    };
    let row =
        |id: String, entry: &Entry| Row::new(id, snapshot.now, Body::Entry(entry.clone().into()));
    rows.extend(stored.iter().map(|(id, entry)| row(id.clone(), entry)));
    rows.push(row(Kind::Handoff.id(&handoff.execution), &handoff));
    snapshot.control.check()?;
    snapshot.store.append(&rows)?;

    // From here on the records are safe, and nothing may report the call as failed.
    let before = || {
        sitting
            .as_ref()
            .map(|sitting| sitting.baseline.clone())
            .or_else(|| Baseline::at_head(snapshot))
    };
    let next = Sitting {
        finished: report.succeeded,
        start: start.or_else(before).filter(|_| !report.succeeded),
        ..Sitting::next(sitting.as_ref(), &handoff.goal, changes.next)
    };
    next.save(snapshot)
        .unwrap_or_else(|error| tracing::warn!("the baseline was not advanced: {error}"));
    let record = stored.as_ref().and_then(|(id, _)| snapshot.read(|store| store.by_id(id)).ok()?);
    Ok(Outcome {
        handoff,
        stored,
        occurrences: record.map_or(1, |record| record.occurrences),
        resolved,
    })
}

/// The open failures of a task, each with the rows that the task left. The Python tool's failures
/// name no task, but share an execution with a handoff that does.
fn open_under(snapshot: &Snapshot, key: &str) -> Result<Vec<(crate::store::Record, Vec<String>)>> {
    snapshot.read(|store| {
        let mut records = store.records(store.linked(Link::Goal(key), TASK_DEPTH)?)?;
        let failed = records
            .iter()
            .map(|record| &record.entry)
            .filter(|e| e.kind == Kind::Handoff && !e.finished);
        let executions: Vec<String> =
            failed.map(|entry| entry.execution.clone()).filter(|id| !id.is_empty()).collect();
        for execution in &executions {
            records.extend(
                store.records(store.linked(Link::Tag(&tag::execution(execution)), TASK_DEPTH)?)?,
            );
        }
        records.retain(|record| record.entry.kind == Kind::Failure);
        records.sort_by(|a, b| a.id.cmp(&b.id));
        records.dedup_by(|a, b| a.id == b.id);
        let mut open = Vec::new();
        for record in records {
            let rows = store.rows(&record.id)?;
            let sightings = Sightings::of(&rows);
            let ours = sightings.open().filter(|(_, entry)| match entry.goal.as_str() {
                "" => executions.contains(&entry.execution),
                goal => goal_key(goal) == key,
            });
            open.push((record, ours.map(|(row, _)| row.id.clone()).collect()));
        }
        Ok(open)
    })
}
