//! Closing a sitting: a handoff always, a strategy or a failure where there is one, and an end to
//! the failures of the same task.

use super::aftermath::{self, Effort};
use super::contract::{Compliance, Conduct};
use super::conversation::{Conversation, Progress};
use super::remember::{rows_of, verdict};
use super::runs::TestRuns;
use super::sitting::Sitting;
use super::{authorship, task_type, turn, work};
use crate::base::{RepoPath, Result, Time, distinct, hash};
use crate::evidence::{Baseline, Changes, signature};
use crate::store::{
    Anchor, Body, Entry, Fix, Kind, Link, MOST_ANCHORS, Record, Row, Ruling, Status, Verdict,
    goal_key, tag,
};
use crate::workspace::Snapshot;

/// A row names no more files than this, the product's code first.
const MOST_FILES: usize = 50;
/// How many of a task's latest records are searched for its failures.
const TASK_DEPTH: usize = 200;
const MOST_REPORTED: usize = 40;

/// What the caller reports.
#[derive(Default)]
pub struct Report {
    pub succeeded: bool,
    pub summary: String,
    pub goal: Option<String>,
    pub task_type: Option<String>,
    /// The caller's own name for this execution.
    pub execution: Option<String>,
    /// Whether to store a strategy even if nothing was edited.
    pub is_validated: bool,
    pub effort: Effort,
    pub warnings: Vec<String>,
    pub edited: Vec<RepoPath>,
    pub commands: Vec<String>,
    pub tests: Vec<String>,
    pub errors: Vec<String>,
    pub next_steps: Vec<String>,
}

impl Report {
    pub(super) fn add_reads(&mut self, task: &Progress) {
        for (own, noted) in
            [(&mut self.effort.opened, &task.opened), (&mut self.effort.reopened, &task.reopened)]
        {
            *own = distinct(own.iter().chain(noted).cloned());
        }
    }
}

pub struct Outcome {
    pub handoff: Entry,
    /// The strategy or the failure.
    pub stored: Option<Record>,
    pub resolved: Vec<String>,
    pub compliance: Compliance,
    pub work: Option<work::Changed>,
    pub warnings: Vec<String>,
}

pub fn finish(snapshot: &Snapshot, mut report: Report) -> Result<Outcome> {
    snapshot.root.require_repository()?;
    let (sitting, talk) = whose(snapshot, report.goal.as_deref())?;
    let ongoing = sitting.as_ref().filter(|sitting| !sitting.finished);
    let stated = report
        .goal
        .take()
        .or(ongoing.map(|sitting| sitting.goal.clone()).filter(|goal| !goal.is_empty()));
    let goal = stated
        .or_else(|| work::active(snapshot, None).map(|task| task.text("goal").into()))
        .unwrap_or_else(|| report.summary.clone());
    let mut changes = Changes::since(snapshot, sitting.as_ref().map(|sitting| &sitting.baseline))?;
    let start = sitting
        .as_ref()
        .filter(|sitting| sitting.is_for(&goal))
        .and_then(|sitting| sitting.start.clone());
    if let Some(start) = start.as_ref().filter(|_| report.succeeded) {
        changes = changes.that_last(Changes::since(snapshot, Some(start))?);
    }

    let began = start
        .as_ref()
        .or(sitting.as_ref().map(|sitting| &sitting.baseline))
        .map_or(Time(0), |baseline| baseline.time);
    talk.iter().for_each(|talk| authorship::keep_own(snapshot, talk, began, false, &mut changes));
    let talk = talk.or_else(|| Conversation::covered_by(snapshot, &changes.paths, began));
    talk.iter().for_each(|talk| report.add_reads(&talk.task));

    let handoff = handoff(snapshot, &report, goal, &changes)?;
    let subject = [handoff.goal.as_str(), &handoff.summary, &handoff.errors.join(" ")].join(" ");
    let named = if handoff.finished && !handoff.edited.is_empty() {
        &handoff.edited
    } else {
        &handoff.files
    };
    let anchors = changes.anchors(snapshot, &subject, named);
    let lesson =
        Entry { detail: handoff.summary.clone(), anchors, finished: false, ..handoff.clone() };
    let (mut rows, stored) = match handoff.finished {
        true => success(snapshot, lesson, report.is_validated, || changes.excerpt(&subject))?,
        false => failure(snapshot, lesson, sitting.as_ref().map(|sitting| sitting.baseline.time))?,
    };
    let resolutions =
        rows.iter().filter(|row| row.verdict().is_some_and(|v| v.ruling == Ruling::Resolved));
    let resolved = distinct(resolutions.map(|row| row.record.clone()));
    // What the end of a turn recorded was a draft of this.
    let draft = talk.as_ref().and_then(|talk| talk.task.draft.as_ref());
    if let Some(draft) = draft.filter(|_| stored.is_some()) {
        rows.extend(turn::retract(snapshot, draft, stored.as_deref())?);
    }
    let id =
        draft.map_or_else(|| Kind::Handoff.id(&hash::random_id()), |draft| draft.handoff.clone());
    rows.push(row(snapshot, id, handoff.clone()));
    snapshot.control.check()?;
    snapshot.store.append(&rows)?;

    // From here on the records are safe, and nothing may report the call as failed.
    let bound = ongoing.filter(|sitting| work::are_alike(&sitting.goal, &handoff.goal));
    let judge = |sitting: &Sitting| {
        let runs = TestRuns::since(snapshot, sitting.baseline.time);
        let conduct = Conduct {
            edited: &handoff.edited,
            opened: &report.effort.opened,
            runs: &runs,
            succeeded: handoff.finished,
        };
        Some(sitting.contract.as_ref()?.judge(&conduct))
    };
    let compliance = bound.and_then(judge).unwrap_or_default();
    let before = || {
        sitting
            .as_ref()
            .map(|sitting| sitting.baseline.clone())
            .or_else(|| Baseline::at_head(snapshot))
    };
    let next = Sitting {
        finished: handoff.finished,
        start: start.or_else(before).filter(|_| !handoff.finished),
        contract: bound.and_then(|sitting| sitting.contract.clone()),
        ..Sitting::next(sitting.as_ref(), &handoff.goal, changes.next)
    };
    report.warnings.extend(next.save(snapshot).err().map(|error| error.message));
    let settled = talk.map_or(Ok(()), |talk| settle_conversation(snapshot, &talk, &next, &rows));
    report.warnings.extend(settled.err().map(|error| error.message));
    let stored = stored.and_then(|id| snapshot.read(|store| store.by_id(&id)).ok()?);
    let mut outcome =
        Outcome { handoff, stored, resolved, compliance, work: None, warnings: report.warnings };
    let effort =
        Effort { used_strategy: bound.is_some_and(|sitting| sitting.was_hinted), ..report.effort };
    aftermath::follow(snapshot, &mut outcome, effort, &next.baseline.dirty_paths());
    Ok(outcome)
}

/// The sitting that a `finalize` ends, and the agent's conversation that it speaks for. A caller
/// with no task of its own ends that of the conversation.
fn whose(
    snapshot: &Snapshot,
    goal: Option<&str>,
) -> Result<(Option<Sitting>, Option<Conversation>)> {
    let own = Sitting::load(snapshot);
    let ongoing =
        own.as_ref().filter(|sitting| !sitting.finished).map(|sitting| sitting.goal.as_str());
    let talk = Conversation::behind(snapshot, goal.or(ongoing));
    let theirs = talk
        .as_ref()
        .filter(|_| ongoing.is_none())
        .and_then(|talk| Sitting::of(snapshot, &talk.owner));
    let sitting = theirs.or(own);
    if let Some((earlier, then)) = talk.as_ref().and_then(Conversation::at_earlier_task)
        && goal.is_none_or(|goal| work::are_alike(goal, &earlier.goal))
        && Changes::since(snapshot, sitting.as_ref().map(|sitting| &sitting.baseline))?
            .paths
            .is_empty()
    {
        return Ok((Some(earlier), Some(then)));
    }
    Ok((sitting, talk))
}

/// Sees to it that the end of the turn does not record the same work again.
fn settle_conversation(
    snapshot: &Snapshot,
    talk: &Conversation,
    next: &Sitting,
    rows: &[Row],
) -> Result<()> {
    if talk.owner != snapshot.owner() {
        next.save_for(snapshot, &talk.owner)?;
    }
    Conversation::update(snapshot, &talk.owner, |talk| {
        rows.iter().for_each(|row| _ = talk.tell(&row.record));
        talk.task = Progress { goal: next.goal.clone(), ..Progress::default() };
    })
}

pub(super) fn row(snapshot: &Snapshot, id: String, entry: Entry) -> Row {
    Row::new(id, snapshot.now, Body::Entry(entry.into()))
}

pub(super) fn handoff(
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
    let task = work::active(snapshot, Some(&goal))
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
pub(super) fn success(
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
fn failure(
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
