//! Closing a sitting: a handoff always, a strategy or a failure where there is one, and an end to
//! the failures of the same task.

pub mod rows;
pub mod side_effects;

use self::rows::{failure, handoff, row, success};

use self::side_effects::Effort;
use crate::base::{RepoPath, Result, Time, distinct, hash};
use crate::changes::{Baseline, Changes};
use crate::store::{Entry, Kind, Record, Row, Ruling};
use crate::tracking::turn;
use crate::work::contract::{Compliance, Conduct};
use crate::work::conversation::{Conversation, Progress};
use crate::work::open_work::Sitting;
use crate::work::test_runs::TestRuns;
use crate::work::{authorship, tasks};
use crate::workspace::Snapshot;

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
    pub work: Option<tasks::Changed>,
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
        .or_else(|| tasks::active(snapshot, None).map(|task| task.text("goal").into()))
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
    let bound = ongoing.filter(|sitting| tasks::are_alike(&sitting.goal, &handoff.goal));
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
    side_effects::follow(snapshot, &mut outcome, effort, &next.baseline.dirty_paths());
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
        && goal.is_none_or(|goal| tasks::are_alike(goal, &earlier.goal))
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
