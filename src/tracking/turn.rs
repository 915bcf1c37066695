//! An agent's turn, as its hooks show it: a prompt may begin a task, and the end of a turn records
//! what a `finalize` would have.

use super::prompt;
use crate::base::{RepoPath, Result, Time, distinct, hash, text};
use crate::changes::{Baseline, Changes};
use crate::finalize::{Report, rows, side_effects};
use crate::memory::verdict;
use crate::resume::capsule;
use crate::resume::capsule::Capsule;
use crate::store::{Entry, Kind, Row, Ruling, Status, Verdict};
use crate::work::conversation::{Conversation, Draft, Progress};
use crate::work::open_work::Sitting;
use crate::work::{authorship, tasks};
use crate::workspace::Snapshot;

const SUMMARY_BYTES: usize = 500;

#[derive(Default)]
pub struct Opened {
    /// That of the prompt, if it states a goal.
    pub capsule: Option<Capsule>,
    /// The conversation's task from now on, if it is a new one.
    pub task: Option<Progress>,
}

/// Begins a task if the prompt states a new one.
pub fn open(snapshot: &Snapshot, talk: &Conversation, prompt: &str) -> Result<Opened> {
    let sitting = Sitting::load(snapshot);
    let Some(goal) = prompt::goal_of(prompt) else {
        if sitting.is_none() {
            Sitting { is_implied: true, ..Sitting::next(None, "", Baseline::take(snapshot)?) }
                .save(snapshot)?;
        }
        return Ok(Opened::default());
    };
    let is_done = talk.task.draft.as_ref().is_some_and(|draft| draft.is_verified);
    let goes_on = |sitting: &Sitting| {
        let is_same = goal.follows_up || tasks::are_alike(&sitting.goal, &goal.title);
        sitting.is_for(&goal.title)
            || (is_same && !is_done && !sitting.finished && !sitting.goal.is_empty())
    };
    if sitting.as_ref().is_some_and(goes_on) {
        return Ok(Opened { capsule: Some(capsule::gather(snapshot, prompt)?), task: None });
    }
    // An interrupted turn has no end of its own.
    if talk.is_in_turn {
        close(snapshot, talk, "")?;
    }
    let last = Conversation::load(snapshot)
        .filter(|_| talk.is_in_turn)
        .map_or_else(|| talk.task.clone(), |now| now.task);
    let earlier = match sitting.clone().filter(|_| last.draft.is_some()) {
        Some(sitting) => Some((sitting, Progress { earlier: None, ..last }).into()),
        None => last.earlier,
    };
    // Both halves need the map, and would each scan for it.
    snapshot.code.map()?;
    let (capsule, baseline) =
        rayon::join(|| capsule::gather(snapshot, prompt), || Baseline::take(snapshot));
    let capsule = capsule?;
    let task = capsule.work.as_ref().filter(|_| capsule.continues_work);
    let title = task.map_or(goal.title.as_str(), |task| task.text("goal"));
    let next = Sitting { is_implied: true, ..Sitting::next(sitting.as_ref(), title, baseline?) };
    next.under(snapshot, &capsule.contract, capsule.of_kind(Kind::Strategy).next().is_some())?;
    let task = Progress {
        goal: crate::base::redact::text(title).into_owned(),
        earlier,
        ..Progress::default()
    };
    Ok(Opened { capsule: Some(capsule), task: Some(task) })
}

/// Leaves a handoff if the turn changed something, and the task's strategy once its tests have
/// passed. The baseline stays, so that each covers the whole task.
pub fn close(snapshot: &Snapshot, talk: &Conversation, message: &str) -> Result<()> {
    let sitting = Sitting::load(snapshot);
    let changes = own_changes(snapshot, talk, sitting.as_ref())?;
    if !changes.paths.is_empty() {
        return record(snapshot, talk, sitting.as_ref(), &changes, message);
    }
    // The tests of the task before may have passed by now.
    let Some((sitting, talk)) = talk.at_earlier_task() else { return Ok(()) };
    let Some(draft) = talk.task.draft.as_ref().filter(|draft| !draft.is_verified) else {
        return Ok(());
    };
    let changes = own_changes(snapshot, &talk, Some(&sitting))?;
    if changes.digest() == draft.code {
        record(snapshot, &talk, Some(&sitting), &changes, message)?;
    }
    Ok(())
}

/// What has changed since the caller's task began.
pub fn changes(snapshot: &Snapshot) -> Result<Changes> {
    Changes::since(snapshot, Sitting::load(snapshot).as_ref().map(|sitting| &sitting.baseline))
}

fn own_changes(
    snapshot: &Snapshot,
    talk: &Conversation,
    sitting: Option<&Sitting>,
) -> Result<Changes> {
    let began =
        sitting.map_or(Time(0), |sitting| sitting.start.as_ref().unwrap_or(&sitting.baseline).time);
    let mut changes = Changes::since(snapshot, sitting.map(|sitting| &sitting.baseline))?;
    authorship::keep_own(snapshot, talk, began, true, &mut changes);
    Ok(changes)
}

/// If it records anything, the task of `talk` and `sitting` is the conversation's from then on.
fn record(
    snapshot: &Snapshot,
    talk: &Conversation,
    sitting: Option<&Sitting>,
    changes: &Changes,
    message: &str,
) -> Result<()> {
    let (mut draft, code) = (talk.task.draft.clone().unwrap_or_default(), changes.digest());
    let mut failures = snapshot.read(|store| {
        talk.task
            .failures
            .iter()
            .filter_map(|id| store.by_id(id).transpose())
            .collect::<Result<Vec<_>, _>>()
    })?;
    failures.retain(|record| record.status == Some(Status::Open));
    let mut report = Report {
        succeeded: true,
        summary: summary(message, &changes.paths),
        errors: failures.iter().take(3).map(|record| record.entry.summary.clone()).collect(),
        ..Report::default()
    };
    report.add_reads(&talk.task);
    let stated = sitting.map(|sitting| sitting.goal.clone()).filter(|goal| !goal.is_empty());
    let active = || tasks::active(snapshot, None).map(|task| task.text("goal").to_owned());
    let told = || prompt::goal_of(message).map(|goal| goal.title);
    let goal = stated.or_else(active).or_else(told).unwrap_or_else(|| summary("", &changes.paths));
    let mut handoff = rows::handoff(snapshot, &report, goal, changes)?;
    // Some other test passing says nothing for one that this task has seen fail.
    let is_sound = failures.is_empty() && !talk.task.has_broken_off;
    handoff.verified &= is_sound;
    if draft.code == code && (draft.is_verified || !handoff.verified) {
        return Ok(());
    }
    (handoff.source, handoff.finished) = ("hook".into(), is_sound);

    let mut rows = Vec::new();
    if handoff.verified {
        let subject = format!("{} {}", handoff.goal, handoff.summary);
        let anchors = changes.anchors(snapshot, &subject, &handoff.edited);
        let lesson =
            Entry { detail: handoff.summary.clone(), anchors, finished: false, ..handoff.clone() };
        let id;
        (rows, id) = rows::success(snapshot, lesson, false, || changes.excerpt(&subject))?;
        let written = rows.last().map(|row| (row.record.clone(), row.id.clone()));
        rows.extend(retract(snapshot, &draft, id.as_deref())?);
        draft.strategies.extend(written);
    }
    // A turn that only ran the tests completes the handoff of the one before.
    if draft.code != code {
        draft.handoff = Kind::Handoff.id(&hash::random_id());
    }
    rows.push(rows::row(snapshot, draft.handoff.clone(), handoff.clone()));
    snapshot.store.append_unshared(&rows)?;

    (draft.code, draft.is_verified) = (code, handoff.verified);
    draft.symbols = changes
        .symbols("")
        .iter()
        .map(|touched| (touched.source.path.clone(), touched.symbol.qualified.clone()))
        .collect();
    sitting.map(|sitting| sitting.save(snapshot)).transpose()?;
    let task = Progress { earlier: None, ..talk.task.clone() };
    Conversation::update(snapshot, &talk.owner, |talk| {
        talk.task = task;
        // The agent knows what it has just done.
        rows.iter().for_each(|row| _ = talk.tell(&row.record));
        for path in &handoff.edited {
            talk.traces.claim(authorship::Claim::new(snapshot, path.clone(), &[]));
        }
        (talk.task.draft, talk.task.edited) = (Some(draft), handoff.edited.clone());
        talk.task.goal = crate::base::redact::text(&handoff.goal).into_owned();
    })?;
    report.effort.used_strategy = sitting.is_some_and(|sitting| sitting.was_hinted);
    side_effects::log_execution(snapshot, &handoff, &report.effort, true)
}

/// The rows that take back the strategies of a draft, but for `kept`. Rows that others gave the
/// same strategy stay.
pub fn retract(snapshot: &Snapshot, draft: &Draft, kept: Option<&str>) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    for id in distinct(draft.strategies.iter().map(|(id, _)| id.as_str())) {
        let Some(record) = snapshot.read(|store| store.by_id(id))?.filter(|_| Some(id) != kept)
        else {
            continue;
        };
        let own =
            draft.strategies.iter().filter(|(record, _)| record == id).map(|(_, row)| row.clone());
        rows.extend(verdict(snapshot, &record, own.collect(), &Verdict::new(Ruling::Forgotten)));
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
