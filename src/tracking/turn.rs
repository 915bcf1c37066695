//! An agent's turn, as its hooks show it: a prompt may begin a task, and the end of a turn records
//! what a `finalize` would have.

use super::prompt;
use crate::base::{RepoPath, Result, Time, distinct, hash, text};
use crate::changes::{Baseline, Changes};
use crate::finalize::{Report, rows, side_effects};
use crate::memory::verdict;
use crate::resume::capsule;
use crate::resume::capsule::Capsule;
use crate::store::{Kind, Occurrence, Row, Status, Verdict, VerdictKind};
use crate::work::conversation::{Conversation, Draft, TaskActivity};
use crate::work::open_work::OpenWork;
use crate::work::{authorship, tasks};
use crate::workspace::Context;

const SUMMARY_BYTES: usize = 500;

#[derive(Default)]
pub struct Opened {
    /// That of the prompt, if it states a goal.
    pub capsule: Option<Capsule>,
    /// The conversation's task from now on, if it is a new one.
    pub task: Option<TaskActivity>,
}

/// Begins a task if the prompt states a new one.
pub fn open(context: &Context, conversation: &Conversation, prompt: &str) -> Result<Opened> {
    let open_work = OpenWork::load(context);
    let Some(goal) = prompt::goal_of(prompt) else {
        if open_work.is_none() {
            OpenWork { is_implied: true, ..OpenWork::next(None, "", Baseline::take(context)?) }
                .save(context)?;
        }
        return Ok(Opened::default());
    };
    let is_done = conversation.task.draft.as_ref().is_some_and(|draft| draft.is_verified);
    let goes_on = |open_work: &OpenWork| {
        let is_same = goal.follows_up || tasks::are_alike(&open_work.goal, &goal.title);
        open_work.is_for(&goal.title)
            || (is_same && !is_done && !open_work.finished && !open_work.goal.is_empty())
    };
    if open_work.as_ref().is_some_and(goes_on) {
        return Ok(Opened { capsule: Some(capsule::gather(context, prompt)?), task: None });
    }
    // An interrupted turn has no end of its own.
    if conversation.is_in_turn {
        close(context, conversation, "")?;
    }
    let last = Conversation::load(context)
        .filter(|_| conversation.is_in_turn)
        .map_or_else(|| conversation.task.clone(), |now| now.task);
    let earlier = match open_work.clone().filter(|_| last.draft.is_some()) {
        Some(open_work) => Some((open_work, TaskActivity { earlier: None, ..last }).into()),
        None => last.earlier,
    };
    // Both halves need the map, and would each scan for it.
    context.code.map()?;
    let (capsule, baseline) =
        rayon::join(|| capsule::gather(context, prompt), || Baseline::take(context));
    let capsule = capsule?;
    let task = capsule.work.as_ref().filter(|_| capsule.continues_work);
    let title = task.map_or(goal.title.as_str(), |task| task.goal.as_str());
    let next =
        OpenWork { is_implied: true, ..OpenWork::next(open_work.as_ref(), title, baseline?) };
    next.save_with_contract(
        context,
        &capsule.contract,
        capsule.of_kind(Kind::Strategy).next().is_some(),
    )?;
    let task = TaskActivity {
        goal: crate::base::redact::text(title).into_owned(),
        earlier,
        ..TaskActivity::default()
    };
    Ok(Opened { capsule: Some(capsule), task: Some(task) })
}

/// Leaves a handoff if the turn changed something, and the task's strategy once its tests have
/// passed. The baseline stays, so that each covers the whole task.
pub fn close(context: &Context, conversation: &Conversation, message: &str) -> Result<()> {
    let open_work = OpenWork::load(context);
    let changes = own_changes(context, conversation, open_work.as_ref())?;
    if !changes.paths.is_empty() {
        return record(context, conversation, open_work.as_ref(), &changes, message);
    }
    // The tests of the task before may have passed by now.
    let Some((open_work, conversation)) = conversation.at_earlier_task() else { return Ok(()) };
    let Some(draft) = conversation.task.draft.as_ref().filter(|draft| !draft.is_verified) else {
        return Ok(());
    };
    let changes = own_changes(context, &conversation, Some(&open_work))?;
    if changes.digest() == draft.code {
        record(context, &conversation, Some(&open_work), &changes, message)?;
    }
    Ok(())
}

/// What has changed since the caller's task began.
pub fn changes(context: &Context) -> Result<Changes> {
    Changes::since(context, OpenWork::load(context).as_ref().map(|open_work| &open_work.baseline))
}

fn own_changes(
    context: &Context,
    conversation: &Conversation,
    open_work: Option<&OpenWork>,
) -> Result<Changes> {
    let began = open_work
        .map_or(Time(0), |open_work| open_work.start.as_ref().unwrap_or(&open_work.baseline).time);
    let mut changes = Changes::since(context, open_work.map(|open_work| &open_work.baseline))?;
    authorship::keep_own(context, conversation, began, true, &mut changes);
    Ok(changes)
}

/// If it records anything, the task of `conversation` and `open_work` is the conversation's from then on.
fn record(
    context: &Context,
    conversation: &Conversation,
    open_work: Option<&OpenWork>,
    changes: &Changes,
    message: &str,
) -> Result<()> {
    let (mut draft, code) = (conversation.task.draft.clone().unwrap_or_default(), changes.digest());
    let mut failures = context.read(|store| {
        conversation
            .task
            .failures
            .iter()
            .filter_map(|id| store.by_id(id).transpose())
            .collect::<Result<Vec<_>, _>>()
    })?;
    failures.retain(|record| record.status == Some(Status::Open));
    let mut report = Report {
        succeeded: true,
        summary: summary(message, &changes.paths),
        errors: failures.iter().take(3).map(|record| record.latest.summary.clone()).collect(),
        ..Report::default()
    };
    report.add_reads(&conversation.task);
    let stated = open_work.map(|open_work| open_work.goal.clone()).filter(|goal| !goal.is_empty());
    let active = || tasks::active(context, None).map(|task| task.goal.clone());
    let told = || prompt::goal_of(message).map(|goal| goal.title);
    let goal = stated.or_else(active).or_else(told).unwrap_or_else(|| summary("", &changes.paths));
    let mut handoff = rows::handoff(context, &report, goal, changes)?;
    // Some other test passing says nothing for one that this task has seen fail.
    let is_sound = failures.is_empty() && !conversation.task.has_broken_off;
    handoff.verified &= is_sound;
    if draft.code == code && (draft.is_verified || !handoff.verified) {
        return Ok(());
    }
    (handoff.source, handoff.finished) = ("hook".into(), is_sound);

    let mut rows = Vec::new();
    if handoff.verified {
        let subject = format!("{} {}", handoff.goal, handoff.summary);
        let anchors = changes.anchors(context, &subject, &handoff.edited);
        let lesson = Occurrence {
            detail: handoff.summary.clone(),
            anchors,
            finished: false,
            ..handoff.clone()
        };
        let id;
        (rows, id) = rows::success(context, lesson, false, || changes.excerpt(&subject))?;
        let written = rows.last().map(|row| (row.record.clone(), row.id.clone()));
        rows.extend(retract(context, &draft, id.as_deref())?);
        draft.strategies.extend(written);
    }
    // A turn that only ran the tests completes the handoff of the one before.
    if draft.code != code {
        draft.handoff = Kind::Handoff.id(&hash::random_id());
    }
    rows.push(rows::row(context, draft.handoff.clone(), handoff.clone()));
    context.store.append_unshared(&rows)?;

    (draft.code, draft.is_verified) = (code, handoff.verified);
    draft.symbols = changes
        .symbols("")
        .iter()
        .map(|touched| (touched.source.path.clone(), touched.symbol.qualified.clone()))
        .collect();
    open_work.map(|open_work| open_work.save(context)).transpose()?;
    let task = TaskActivity { earlier: None, ..conversation.task.clone() };
    Conversation::update(context, &conversation.owner, |conversation| {
        conversation.task = task;
        // The agent knows what it has just done.
        rows.iter().for_each(|row| _ = conversation.mark_shown(&row.record));
        for path in &handoff.edited {
            conversation.traces.claim(authorship::Claim::new(context, path.clone(), &[]));
        }
        (conversation.task.draft, conversation.task.edited) = (Some(draft), handoff.edited.clone());
        conversation.task.goal = crate::base::redact::text(&handoff.goal).into_owned();
    })?;
    report.metrics.used_strategy = open_work.is_some_and(|open_work| open_work.was_hinted);
    side_effects::log_execution(context, &handoff, &report.metrics, true)
}

/// The rows that take back the strategies of a draft, but for `kept`. Rows that others gave the
/// same strategy stay.
pub fn retract(context: &Context, draft: &Draft, kept: Option<&str>) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    for id in distinct(draft.strategies.iter().map(|(id, _)| id.as_str())) {
        let Some(record) = context.read(|store| store.by_id(id))?.filter(|_| Some(id) != kept)
        else {
            continue;
        };
        let own =
            draft.strategies.iter().filter(|(record, _)| record == id).map(|(_, row)| row.clone());
        rows.extend(verdict(
            context,
            &record,
            own.collect(),
            &Verdict::new(VerdictKind::Forgotten),
        ));
    }
    Ok(rows)
}

/// The start of the agent's last message, else the files.
fn summary(message: &str, edited: &[RepoPath]) -> String {
    let said = text::line(&crate::base::redact::text(message), SUMMARY_BYTES);
    let names = Vec::from_iter(edited.iter().take(3).map(|path| &**path));
    let more =
        if edited.len() > 3 { format!(" and {} more", edited.len() - 3) } else { String::new() };
    if said.is_empty() { format!("Edited {}{more}", names.join(", ")) } else { said }
}
