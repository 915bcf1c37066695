//! The end of an agent's turn, which records a draft of what a `finalize` would have.

use itertools::Itertools;

use super::goal::goal_of;
use crate::base::{RepoPath, Result, Time, redact, text};
use crate::changes::Changes;
use crate::failures::pending;
use crate::finalize::observed::Observed;
use crate::finalize::record::{Ending, Lesson, record_outcome};
use crate::finalize::{Report, handoff, side_effects};
use crate::store::{OccurrenceSource, Record, Status};
use crate::work::authorship::{self, Unclaimed};
use crate::work::conversation::{Conversation, Draft, TaskActivity};
use crate::work::edit_log::Edit;
use crate::work::open_work::OpenWork;
use crate::work::tasks;
use crate::work::test_runs::TestRuns;
use crate::workspace::Context;

const SUMMARY_BYTES: usize = 500;
/// How many files a summary names, and how many errors a handoff does.
const MOST_NAMED: usize = 3;

/// Leaves a handoff if the turn changed something, and the task's strategy once its tests have
/// passed. The baseline stays, so that each of these covers the whole task.
pub fn close(context: &Context, conversation: &Conversation, message: &str) -> Result<()> {
    pending::follow(context);
    let work = OpenWork::load(context);
    let changes = own_changes(context, conversation, work.as_ref())?;
    if !changes.paths.is_empty() {
        return record_draft(context, conversation, work.as_ref(), &changes, message);
    }
    // The task has taken its edits back, so the same edits would be news again.
    if conversation.task.draft.is_some() {
        Conversation::update(context, &conversation.owner, |it| it.task.draft = None)?;
    }
    // The tests of the task before may have passed by now.
    let Some((work, conversation)) = conversation.at_earlier_task() else { return Ok(()) };
    let Some(draft) = conversation.task.draft.as_ref().filter(|draft| !draft.is_verified) else {
        return Ok(());
    };
    let changes = own_changes(context, &conversation, Some(&work))?;
    if changes.digest() == draft.digest {
        record_draft(context, &conversation, Some(&work), &changes, message)?;
    }
    Ok(())
}

/// What has changed since the caller's task began.
pub fn changes(context: &Context) -> Result<Changes> {
    Changes::since(context, OpenWork::load(context).as_ref().map(|work| &work.baseline))
}

fn own_changes(
    context: &Context,
    conversation: &Conversation,
    work: Option<&OpenWork>,
) -> Result<Changes> {
    let began = work.map_or(Time(0), |work| work.start.as_ref().unwrap_or(&work.baseline).time);
    let mut changes = Changes::since(context, work.map(|work| &work.baseline))?;
    authorship::keep_own(context, conversation, began, Unclaimed::KeepIfInTurn, &mut changes);
    Ok(changes)
}

/// If this records anything, the task of `conversation` and `work` is the current one from then on.
fn record_draft(
    context: &Context,
    conversation: &Conversation,
    work: Option<&OpenWork>,
    changes: &Changes,
    message: &str,
) -> Result<()> {
    let failures = open_failures(context, &conversation.task)?;
    let errors = failures.iter().take(MOST_NAMED).map(|record| record.latest.summary.clone());
    let mut report = Report {
        succeeded: true,
        summary: summary(message, &changes.paths),
        errors: errors.collect(),
        ..Report::default()
    };
    report.metrics.add_reads(&conversation.task);
    report.metrics.used_strategy = work.is_some_and(|work| work.was_hinted);
    let began = work.map(|work| work.baseline.time);
    report.metrics.observed = Observed::gather(context, began, Some(&conversation.task))?;
    let goal = goal(context, work, &conversation.task, message, &changes.paths);
    let mut handoff = handoff::build(context, &report, goal, changes)?;
    handoff.source = OccurrenceSource::Hook;
    handoff.finished = failures.is_empty() && !conversation.task.has_broken_off;
    // That some other test passes does not make up for one that this task has seen fail.
    handoff.verified &= handoff.finished;
    // Nor does a pass from before some of the task's edits were taken back.
    let ever_edited = [&handoff.edited[..], &conversation.task.edited].concat();
    handoff.verified &=
        TestRuns::after_edits(context, &ever_edited).first().is_some_and(|run| run.passed);

    let mut draft = conversation.task.draft.clone().unwrap_or_default();
    let digest = changes.digest();
    if !adds_to(&draft, digest, handoff.verified) {
        return Ok(());
    }
    let strategy = Lesson::Strategy { even_without_edits: false };
    let ending = Ending {
        handoff: &handoff,
        // A turn that only ran the tests completes the handoff of the one before.
        handoff_id: (draft.digest == digest).then(|| draft.handoff.clone()),
        changes,
        observed: &report.metrics.observed,
        lesson: if handoff.verified { strategy } else { Lesson::Nothing },
        baseline: work.map(|work| &work.baseline),
        replaces: Some(&draft),
        is_draft: true,
    };
    let recorded = record_outcome(context, ending)?;

    draft.strategies.extend(recorded.stored.zip(recorded.stored_row));
    let symbols = changes.symbols("").into_iter();
    let symbols = symbols.map(|found| (found.source.path.clone(), found.symbol.qualified.clone()));
    let draft = Draft {
        handoff: recorded.handoff_id,
        digest,
        is_verified: handoff.verified,
        symbols: symbols.collect(),
        ..draft
    };
    let task = TaskActivity {
        goal: redact::text(&handoff.goal).into_owned(),
        edited: handoff.edited.clone(),
        draft: Some(draft),
        earlier: None,
        ..conversation.task.clone()
    };
    if let Some(work) = work {
        work.save(context)?;
    }
    Conversation::update(context, &conversation.owner, |conversation| {
        conversation.task = task;
        // The agent knows what it has just done.
        for row in &recorded.rows {
            conversation.shown.mark(&row.record);
        }
        for path in &handoff.edited {
            conversation.edit_log.add(Edit::new(context, path.clone(), &[]));
        }
    })?;
    side_effects::log_execution(context, &handoff, &report.metrics, true)
}

/// Whether a turn has anything to add to the last draft: other code, or a first pass of its tests.
fn adds_to(draft: &Draft, digest: u64, is_verified: bool) -> bool {
    draft.digest != digest || (is_verified && !draft.is_verified)
}

/// The failures that the task's commands showed, and that no run has settled since.
fn open_failures(context: &Context, task: &TaskActivity) -> Result<Vec<Record>> {
    let mut failures: Vec<Record> = context.read(|store| {
        task.failures.iter().filter_map(|id| store.by_id(id).transpose()).collect()
    })?;
    // One that is only unconfirmed has not been seen to pass either.
    failures.retain(|record| record.status == Some(Status::Open));
    Ok(failures)
}

/// The goal of the open work, or of a conversation that has come from another work tree; else that of
/// the active task, else one from the agent's last message.
fn goal(
    context: &Context,
    work: Option<&OpenWork>,
    task: &TaskActivity,
    message: &str,
    edited: &[RepoPath],
) -> String {
    Some(work.map_or(&task.goal, |work| &work.goal).clone())
        .filter(|goal| !goal.is_empty())
        .or_else(|| tasks::active(context, None).map(|task| task.goal))
        .or_else(|| goal_of(message).map(|goal| goal.title))
        .unwrap_or_else(|| summary("", edited))
}

/// The start of the agent's last message, else the names of the files.
fn summary(message: &str, edited: &[RepoPath]) -> String {
    let message = text::line(&redact::text(message), SUMMARY_BYTES);
    if !message.is_empty() {
        return message;
    }
    let names = edited.iter().take(MOST_NAMED).join(", ");
    match edited.len().saturating_sub(MOST_NAMED) {
        0 => format!("Edited {names}"),
        others => format!("Edited {names} and {others} more"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_turn_is_recorded_for_new_code_or_a_first_pass() {
        let draft = |is_verified| Draft { digest: 1, is_verified, ..Draft::default() };
        assert!(adds_to(&draft(true), 2, false));
        assert!(adds_to(&draft(false), 1, true));
        assert!(!adds_to(&draft(false), 1, false));
        assert!(!adds_to(&draft(true), 1, true));
        assert!(!adds_to(&draft(true), 1, false));
    }

    #[test]
    fn with_no_message_the_summary_names_the_files() {
        let files = ["a.py", "b.py", "c.py", "d.py"].map(|name| RepoPath::new(name).unwrap());
        assert_eq!(summary(" ", &files[..2]), "Edited a.py, b.py");
        assert_eq!(summary("", &files), "Edited a.py, b.py, c.py and 1 more");
        assert_eq!(summary("Fixed it.", &files), "Fixed it.");
    }
}
