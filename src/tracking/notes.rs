//! Chooses the notes that a hook gives to an agent. `render::agent_note` words them.

use itertools::Itertools;

use crate::base::{RepoPath, Result};
use crate::recall;
use crate::recall::{Recalled, Undone};
use crate::render::agent_note;
use crate::resume::capsule::Capsule;
use crate::store::task::Task;
use crate::store::{Anchor, Kind, Record, Status, UNKNOWN_CAUSE, attempt_note_id};
use crate::work::conversation::Conversation;
use crate::work::tasks;
use crate::workspace::Context;

/// A page of notes is no longer than the reply of `resume --brief`.
const MOST_BYTES: usize = 2000;
/// Anything that was left open longer ago is not mentioned at the start of a conversation.
const START_DAYS: i64 = 14;
const MOST_INCIDENTS_AT_START: usize = 3;
const FAILURES_READ_AT_START: usize = 60;
const MOST_OF_A_FILE: usize = 12;
const MOST_MATCHING_FILES: usize = 3;

/// One line for an agent, about a record, a task or the code.
pub struct Note {
    /// The same for the same item, so that a conversation is shown it only once.
    key: String,
    pub line: String,
    /// Whether it is worth showing only together with a note that is not an aside.
    pub is_aside: bool,
}

/// The lines of the notes that the conversation has not been shown and that fit on a page. Those
/// are marked as shown, and the others may be shown later.
pub fn choose(conversation: &mut Conversation, mut notes: Vec<Note>) -> Vec<String> {
    notes.retain(|note| !conversation.was_shown(&note.key));
    if notes.iter().all(|note| note.is_aside) {
        return Vec::new();
    }
    let size = |line: &String| agent_note::BULLET.len() + line.len();
    let waiting: usize = conversation.waiting.iter().map(size).sum();
    let mut room = MOST_BYTES - agent_note::HEADING.len() - waiting.min(MOST_BYTES / 2);
    let mut lines = Vec::new();
    for note in notes {
        let Some(left) = room.checked_sub(size(&note.line)) else { continue };
        room = left;
        if conversation.mark_shown(&note.key) {
            lines.push(note.line);
        }
    }
    lines
}

/// What was left open: the active task, open failures, and a handoff with work still to do.
pub fn at_start(context: &Context) -> Result<Vec<Note>> {
    let is_recent = |record: &Record| record.last_seen.days_until(context.now) < START_DAYS;
    let open = context.read(|store| {
        store.records(store.newest(
            Some(Kind::Failure),
            Some(Status::Open),
            FAILURES_READ_AT_START,
        )?)
    })?;
    let open = open.into_iter().filter(is_recent).map(|record| Recalled::new(context, record));
    let mut records = recall::one_per_incident(context, open.filter(Recalled::is_open).collect())?;
    records.truncate(MOST_INCIDENTS_AT_START);
    let handoff = recall::last_handoff(context)?.filter(is_recent);
    let handoff = handoff.filter(|it| !it.latest.finished || !it.latest.next_steps.is_empty());
    records.extend(handoff.map(|record| Recalled::new(context, record)));
    let task = tasks::active(context, None)
        .filter(|task| task.updated.days_until(context.now) < START_DAYS);
    Ok(task.iter().map(of_task).chain(records.iter().map(of_record)).collect())
}

/// What `resume` would say about a task. The matching files and the test command are asides.
pub fn of_capsule(capsule: &Capsule) -> Vec<Note> {
    let mut notes = Vec::new();
    if capsule.continues_work {
        notes.extend(capsule.work.iter().map(of_task));
    }
    let records = capsule.records.iter().map(|found| &found.recalled);
    for recalled in records.clone() {
        if !is_redundant_handoff(&recalled.record, records.clone().map(|other| &other.record)) {
            notes.push(of_record(recalled));
        }
    }
    let aside = |line: String| Note { key: line.clone(), line, is_aside: true };
    if !capsule.hits.is_empty() {
        let paths = capsule.hits.iter().take(MOST_MATCHING_FILES).map(|hit| &hit.path);
        notes.push(aside(agent_note::matching_files(paths)));
    }
    if let Some(test) = &capsule.contract.test {
        notes.push(aside(agent_note::test_command(&test.command)));
    }
    notes
}

/// A handoff with no next steps only repeats the strategy, the failure or the attempt that has the
/// same goal.
fn is_redundant_handoff<'a>(record: &Record, mut all: impl Iterator<Item = &'a Record>) -> bool {
    let latest = &record.latest;
    latest.kind == Kind::Handoff
        && latest.next_steps.is_empty()
        && all.any(|other| {
            (other.latest.kind != Kind::Handoff && other.latest.goal == latest.goal)
                || other.id == attempt_note_id(&latest.goal)
        })
}

/// The open problems in a file, then its decisions.
pub fn of_file(
    context: &Context,
    conversation: &Conversation,
    path: &RepoPath,
) -> Result<Vec<Note>> {
    let near = recall::problems_and_decisions_near(context, path)?;
    let unseen =
        near.into_iter().filter(|record| !conversation.was_shown(&record.incident_or_id()));
    let unseen = unseen.unique_by(Record::incident_or_id).take(MOST_OF_A_FILE);
    let mut records = unseen.map(|record| Recalled::new(context, record)).collect_vec();
    records.retain(|recalled| {
        let is_here = |anchor: &Anchor| context.place(anchor).path == *path;
        let record = &recalled.record;
        match record.latest.failure.is_some() {
            _ if recalled.status.is_some() && !recalled.is_open() => false,
            true => record.suspect_anchor().into_iter().chain(record.test_anchor()).any(is_here),
            false => recalled.living_places().any(|place| place.path == *path),
        }
    });
    records.sort_by_key(|recalled| recalled.status.is_none());
    Ok(recall::one_per_incident(context, records)?.iter().map(of_record).collect())
}

/// Warnings on a file that has just been edited: it undoes a fix, or repeats an attempt.
pub fn of_edit(context: &Context, path: &RepoPath) -> Result<Vec<Note>> {
    let mut notes = recall::undone_on_disk(context, path)?.iter().map(of_undone).collect_vec();
    for (record, attempt) in recall::repeated_attempts(context, path)? {
        let line = agent_note::repeated_attempt(&record, &attempt);
        notes.push(Note { key: format!("again {}", attempt.excerpt), line, is_aside: false });
    }
    Ok(notes)
}

pub fn of_undone(undone: &Undone) -> Note {
    let key = format!("undone {} {} {}", undone.path, undone.symbol, undone.words);
    Note { key, line: agent_note::undone(undone), is_aside: false }
}

/// A note on a failure that has come back, if it is flaky or its fix is known. It is shown again
/// each time that the failure comes back after a fix.
pub fn of_known_failure(known: &Recalled) -> Option<Note> {
    let record = &known.record;
    let has_known_fix = record.fix.as_ref().is_some_and(|fix| !fix.summary.contains(UNKNOWN_CAUSE));
    if known.status != Some(Status::Flaky) && !has_known_fix {
        return None;
    }
    let key = format!("{} after {:?}", record.incident_or_id(), record.resolved_at);
    Some(Note { key, line: agent_note::known_failure(known), is_aside: false })
}

fn of_task(task: &Task) -> Note {
    Note { key: format!("task {}", task.id), line: agent_note::active_task(task), is_aside: false }
}

pub fn of_record(recalled: &Recalled) -> Note {
    Note {
        key: recalled.record.incident_or_id(),
        line: agent_note::record(recalled),
        is_aside: false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn note(key: &str, bytes: usize, is_aside: bool) -> Note {
        Note { key: key.into(), line: key.repeat(bytes), is_aside }
    }

    #[test]
    fn a_note_that_does_not_fit_is_shown_later_and_none_twice() {
        let mut conversation = Conversation::default();
        let notes = || vec![note("a", 1500, false), note("b", 500, false), note("c", 1, false)];
        assert_eq!(choose(&mut conversation, notes()), ["a".repeat(1500), "c".into()]);
        assert_eq!(choose(&mut conversation, notes()), ["b".repeat(500)]);
        assert!(choose(&mut conversation, notes()).is_empty());
    }

    #[test]
    fn an_aside_is_never_shown_alone() {
        let mut conversation = Conversation::default();
        assert!(choose(&mut conversation, vec![note("a", 1, true)]).is_empty());
        let notes = vec![note("b", 1, false), note("a", 1, true)];
        assert_eq!(choose(&mut conversation, notes), ["b", "a"]);
    }
}
