//! Closing a sitting: a handoff always, a strategy or a failure where there is one, and an end to
//! the failures of the same task.

pub mod rows;
pub mod side_effects;

use self::rows::{failure, handoff, row, success};

use self::side_effects::WorkMetrics;
use crate::base::{RepoPath, Result, Time, distinct, hash};
use crate::changes::{Baseline, Changes};
use crate::store::{Kind, Occurrence, Record, Row, VerdictKind};
use crate::tracking::turn;
use crate::work::contract::{Compliance, Conduct};
use crate::work::conversation::{Conversation, TaskActivity};
use crate::work::open_work::OpenWork;
use crate::work::test_runs::TestRuns;
use crate::work::{authorship, tasks};
use crate::workspace::Context;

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
    pub metrics: WorkMetrics,
    pub warnings: Vec<String>,
    pub edited: Vec<RepoPath>,
    pub commands: Vec<String>,
    pub tests: Vec<String>,
    pub errors: Vec<String>,
    pub next_steps: Vec<String>,
}

impl Report {
    pub(super) fn add_reads(&mut self, task: &TaskActivity) {
        for (own, noted) in
            [(&mut self.metrics.opened, &task.opened), (&mut self.metrics.reopened, &task.reopened)]
        {
            *own = distinct(own.iter().chain(noted).cloned());
        }
    }
}

pub struct Outcome {
    pub handoff: Occurrence,
    /// The strategy or the failure.
    pub stored: Option<Record>,
    pub resolved: Vec<String>,
    pub compliance: Compliance,
    pub work: Option<tasks::Changed>,
    pub warnings: Vec<String>,
}

pub fn finalize(context: &Context, mut report: Report) -> Result<Outcome> {
    context.root.require_repository()?;
    let (open_work, conversation) = find_work(context, report.goal.as_deref())?;
    let ongoing = open_work.as_ref().filter(|open_work| !open_work.finished);
    let stated = report
        .goal
        .take()
        .or(ongoing.map(|open_work| open_work.goal.clone()).filter(|goal| !goal.is_empty()));
    let goal = stated
        .or_else(|| tasks::active(context, None).map(|task| task.goal.clone()))
        .unwrap_or_else(|| report.summary.clone());
    let mut changes =
        Changes::since(context, open_work.as_ref().map(|open_work| &open_work.baseline))?;
    let start = open_work
        .as_ref()
        .filter(|open_work| open_work.is_for(&goal))
        .and_then(|open_work| open_work.start.clone());
    if let Some(start) = start.as_ref().filter(|_| report.succeeded) {
        changes = changes.without_reverted(Changes::since(context, Some(start))?);
    }

    let began = start
        .as_ref()
        .or(open_work.as_ref().map(|open_work| &open_work.baseline))
        .map_or(Time(0), |baseline| baseline.time);
    conversation.iter().for_each(|conversation| {
        authorship::keep_own(context, conversation, began, false, &mut changes)
    });
    let conversation =
        conversation.or_else(|| Conversation::find_by_edits(context, &changes.paths, began));
    conversation.iter().for_each(|conversation| report.add_reads(&conversation.task));

    let handoff = handoff(context, &report, goal, &changes)?;
    let subject = [handoff.goal.as_str(), &handoff.summary, &handoff.errors.join(" ")].join(" ");
    let named = if handoff.finished && !handoff.edited.is_empty() {
        &handoff.edited
    } else {
        &handoff.files
    };
    let anchors = changes.anchors(context, &subject, named);
    let lesson =
        Occurrence { detail: handoff.summary.clone(), anchors, finished: false, ..handoff.clone() };
    let (mut rows, stored) = match handoff.finished {
        true => success(context, lesson, report.is_validated, || changes.excerpt(&subject))?,
        false => {
            failure(context, lesson, open_work.as_ref().map(|open_work| open_work.baseline.time))?
        }
    };
    let resolutions =
        rows.iter().filter(|row| row.verdict().is_some_and(|v| v.kind == VerdictKind::Resolved));
    let resolved = distinct(resolutions.map(|row| row.record.clone()));
    // What the end of a turn recorded was a draft of this.
    let draft = conversation.as_ref().and_then(|conversation| conversation.task.draft.as_ref());
    if let Some(draft) = draft.filter(|_| stored.is_some()) {
        rows.extend(turn::retract(context, draft, stored.as_deref())?);
    }
    let id =
        draft.map_or_else(|| Kind::Handoff.id(&hash::random_id()), |draft| draft.handoff.clone());
    rows.push(row(context, id, handoff.clone()));
    context.control.check()?;
    context.store.append(&rows)?;

    // From here on the records are safe, and nothing may report the call as failed.
    let bound = ongoing.filter(|open_work| tasks::are_alike(&open_work.goal, &handoff.goal));
    let judge = |open_work: &OpenWork| {
        let runs = TestRuns::since(context, open_work.baseline.time);
        let conduct = Conduct {
            edited: &handoff.edited,
            opened: &report.metrics.opened,
            runs: &runs,
            succeeded: handoff.finished,
        };
        Some(open_work.contract.as_ref()?.judge(&conduct))
    };
    let compliance = bound.and_then(judge).unwrap_or_default();
    let before = || {
        open_work
            .as_ref()
            .map(|open_work| open_work.baseline.clone())
            .or_else(|| Baseline::at_head(context))
    };
    let next = OpenWork {
        finished: handoff.finished,
        start: start.or_else(before).filter(|_| !handoff.finished),
        contract: bound.and_then(|open_work| open_work.contract.clone()),
        ..OpenWork::next(open_work.as_ref(), &handoff.goal, changes.next)
    };
    report.warnings.extend(next.save(context).err().map(|error| error.message));
    let settled = conversation
        .map_or(Ok(()), |conversation| settle_conversation(context, &conversation, &next, &rows));
    report.warnings.extend(settled.err().map(|error| error.message));
    let stored = stored.and_then(|id| context.read(|store| store.by_id(&id)).ok()?);
    let mut outcome =
        Outcome { handoff, stored, resolved, compliance, work: None, warnings: report.warnings };
    let metrics = WorkMetrics {
        used_strategy: bound.is_some_and(|open_work| open_work.was_hinted),
        ..report.metrics
    };
    side_effects::apply(context, &mut outcome, metrics, &next.baseline.dirty_paths());
    Ok(outcome)
}

/// The open work that a `finalize` ends, and the agent's conversation that it speaks for. A caller
/// with no task of its own ends that of the conversation.
fn find_work(
    context: &Context,
    goal: Option<&str>,
) -> Result<(Option<OpenWork>, Option<Conversation>)> {
    let own = OpenWork::load(context);
    let ongoing = own
        .as_ref()
        .filter(|open_work| !open_work.finished)
        .map(|open_work| open_work.goal.as_str());
    let conversation = Conversation::find_by_goal(context, goal.or(ongoing));
    let theirs = conversation
        .as_ref()
        .filter(|_| ongoing.is_none())
        .and_then(|conversation| OpenWork::load_for(context, &conversation.owner));
    let open_work = theirs.or(own);
    if let Some((earlier, then)) = conversation.as_ref().and_then(Conversation::at_earlier_task)
        && goal.is_none_or(|goal| tasks::are_alike(goal, &earlier.goal))
        && Changes::since(context, open_work.as_ref().map(|open_work| &open_work.baseline))?
            .paths
            .is_empty()
    {
        return Ok((Some(earlier), Some(then)));
    }
    Ok((open_work, conversation))
}

/// Sees to it that the end of the turn does not record the same work again.
fn settle_conversation(
    context: &Context,
    conversation: &Conversation,
    next: &OpenWork,
    rows: &[Row],
) -> Result<()> {
    if conversation.owner != context.owner() {
        next.save_for(context, &conversation.owner)?;
    }
    Conversation::update(context, &conversation.owner, |conversation| {
        rows.iter().for_each(|row| _ = conversation.mark_shown(&row.record));
        conversation.task = TaskActivity { goal: next.goal.clone(), ..TaskActivity::default() };
    })
}
