//! The steps of a `finalize`: find the work that it ends, record it, and close it.

use super::observed::Observed;
use super::record::{Ending, Lesson, Recorded, record_outcome};
use super::report::{Outcome, Report};
use super::status::Inferred;
use super::{handoff, side_effects};
use crate::affected::Summary;
use crate::base::{Result, Time};
use crate::changes::{Baseline, Changes, merge_of_own_work};
use crate::store::{Occurrence, Row};
use crate::work::authorship::{self, Unclaimed};
use crate::work::compliance::{Compliance, ObservedWork};
use crate::work::conversation::{Conversation, TaskActivity};
use crate::work::open_work::OpenWork;
use crate::work::tasks;
use crate::work::test_runs::TestRuns;
use crate::workspace::Context;

pub fn finalize(context: &Context, mut report: Report) -> Result<Outcome> {
    context.root.require_repository()?;
    let (work, conversation) = find_work(context, report.goal.as_deref())?;
    let work =
        work.map(|work| if report.goal.is_none() { unless_merged(context, work) } else { work });
    let work = work.as_ref();
    let ongoing = work.filter(|work| !work.finished);
    let goal = goal(context, &report, ongoing);

    let baseline = work.map(|work| &work.baseline);
    let start = work.filter(|work| work.is_for(&goal)).and_then(|work| work.start.as_ref());
    let began = start.or(baseline).map_or(Time(0), |baseline| baseline.time);
    let mut changes = Changes::since(context, baseline)?;
    let mut inferred = None;
    if report.lacks_status {
        let edited = [&changes.paths[..], &report.edited].concat();
        let began = baseline.map(|baseline| baseline.time);
        let found = Inferred::find(context, &report.summary, &edited, began)?;
        report.succeeded = found.is_success();
        inferred = Some(found);
    }
    // To take back the edits of a failed attempt is no part of what worked.
    if let Some(start) = start.filter(|_| report.succeeded) {
        changes = changes.without_reverted(Changes::since(context, Some(start))?);
    }
    if let Some(conversation) = &conversation {
        authorship::keep_own(context, conversation, began, Unclaimed::Keep, &mut changes);
    }
    let conversation =
        conversation.or_else(|| Conversation::find_by_edits(context, &changes.paths, began));
    if let Some(conversation) = &conversation {
        report.metrics.add_reads(&conversation.task);
    }
    let activity = conversation.as_ref().map(|conversation| &conversation.task);
    // Work that no `resume` began has no known length, but its runs came after the last `finalize`.
    report.metrics.observed = Observed::gather(context, baseline.map(|it| it.time), activity)?;
    report.metrics.observed.milliseconds.take_if(|_| ongoing.is_none());

    let handoff = handoff::build(context, &report, goal, &changes)?;
    let has_lapsed = work.is_some_and(|work| work.lapsed_goal.is_some());
    let draft = conversation.as_ref().and_then(|it| it.task.draft.as_ref()).filter(|_| !has_lapsed);
    let lesson = if report.succeeded {
        Lesson::Strategy { even_without_edits: report.is_validated }
    } else if matches!(inferred, Some(Inferred::Unknown)) {
        Lesson::Nothing
    } else {
        Lesson::Failure { began: baseline.map(|baseline| baseline.time) }
    };
    let ending = Ending {
        handoff: &handoff,
        handoff_id: draft.map(|draft| draft.handoff.clone()),
        changes: &changes,
        observed: &report.metrics.observed,
        lesson,
        baseline: start.or(baseline),
        replaces: draft,
        is_draft: false,
    };
    let Recorded { rows, stored, resolved, .. } = record_outcome(context, ending)?;

    // From here on the records are safe, and nothing may report the call as failed.
    let affected = Summary::of_changes(context, &changes).ok().flatten();
    let under_contract = ongoing.filter(|work| tasks::are_alike(&work.goal, &handoff.goal));
    let compliance = under_contract.and_then(|work| judge(context, work, &handoff, &report));
    report.metrics.used_strategy = under_contract.is_some_and(|work| work.was_hinted);
    let first_baseline = || start.or(baseline).cloned().or_else(|| Baseline::at_head(context));
    let next = OpenWork {
        finished: handoff.finished,
        start: if handoff.finished { None } else { first_baseline() },
        contract: under_contract.and_then(|work| work.contract.clone()),
        ..OpenWork::next(work, &handoff.goal, changes.next)
    };
    let mut warnings = std::mem::take(&mut report.warnings);
    if let Err(error) = next.save(context) {
        warnings.push(error.message);
    }
    if let Some(conversation) = &conversation
        && let Err(error) = reset_conversation(context, conversation, &next, &rows)
    {
        warnings.push(error.message);
    }
    let stored = stored.and_then(|id| context.read(|store| store.by_id(&id)).ok()?);
    let compliance = compliance.unwrap_or_default();
    let mut outcome =
        Outcome { handoff, inferred, stored, resolved, compliance, affected, task: None, warnings };
    side_effects::apply(context, &mut outcome, report, &next.baseline.dirty_paths());
    Ok(outcome)
}

/// The open work that a `finalize` ends, and the agent's conversation that it speaks for. A caller
/// with no work of its own ends that of the conversation.
fn find_work(
    context: &Context,
    goal: Option<&str>,
) -> Result<(Option<OpenWork>, Option<Conversation>)> {
    let own = OpenWork::load(context);
    let own_goal = own.as_ref().filter(|work| !work.finished).map(|work| work.goal.as_str());
    let conversation = Conversation::find_by_goal(context, goal.or(own_goal));
    let work = match (&conversation, own_goal) {
        (Some(conversation), None) => OpenWork::load_for(context, &conversation.owner).or(own),
        _ => own,
    };
    // Until the latest prompt has led to a change, the task before it is the one that is meant.
    if let Some((earlier, then)) = conversation.as_ref().and_then(Conversation::at_earlier_task)
        && goal.is_none_or(|goal| tasks::are_alike(goal, &earlier.goal))
        && Changes::since(context, work.as_ref().map(|work| &work.baseline))?.paths.is_empty()
    {
        return Ok((Some(earlier), Some(then)));
    }
    Ok((work, conversation))
}

/// Work lapses once it has been merged and something else has been changed since.
fn unless_merged(context: &Context, work: OpenWork) -> OpenWork {
    let has_moved = work.baseline.commit != context.head().commit;
    let git = context.root.git.as_ref().filter(|_| has_moved);
    let merged =
        git.and_then(|git| Baseline::at_commit(git, merge_of_own_work(git, &work.baseline)?));
    let has_later_work = |merged: &Baseline| {
        Changes::since(context, Some(merged)).is_ok_and(|changes| !changes.symbols("").is_empty())
    };
    match merged.filter(has_later_work) {
        Some(merged) => work.lapsed(Some(merged)),
        None => work,
    }
}

/// The goal that the caller states, else that of its open work, else that of the active task, else
/// its summary.
fn goal(context: &Context, report: &Report, ongoing: Option<&OpenWork>) -> String {
    let of_work = ongoing.map(|work| work.goal.clone()).filter(|goal| !goal.is_empty());
    let of_task = || tasks::active(context, None).map(|task| task.goal);
    report.goal.clone().or(of_work).or_else(of_task).unwrap_or_else(|| report.summary.clone())
}

fn judge(
    context: &Context,
    work: &OpenWork,
    handoff: &Occurrence,
    report: &Report,
) -> Option<Compliance> {
    let contract = work.contract.as_ref()?;
    let observed = ObservedWork {
        edited: &handoff.edited,
        opened: &report.metrics.opened,
        runs: &TestRuns::since(context, work.baseline.time),
        succeeded: handoff.finished,
    };
    Some(Compliance::judge(contract, &observed))
}

/// Starts the conversation afresh, so that the end of its turn does not record the same work again.
fn reset_conversation(
    context: &Context,
    conversation: &Conversation,
    next: &OpenWork,
    rows: &[Row],
) -> Result<()> {
    if conversation.owner != context.owner() {
        next.save_for(context, &conversation.owner)?;
    }
    Conversation::update(context, &conversation.owner, |conversation| {
        for row in rows {
            conversation.shown.mark(&row.record);
        }
        conversation.task = TaskActivity { goal: next.goal.clone(), ..TaskActivity::default() };
    })
}
