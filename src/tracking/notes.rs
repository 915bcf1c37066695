//! Chooses the notes that a hook gives to an agent. `render::agent_note` words them.

use crate::base::{RepoPath, Result};
use crate::recall;
use crate::recall::Recalled;
use crate::render::agent_note;
use crate::resume::capsule::Capsule;
use crate::store::task::Task;
use crate::store::{Kind, Record, Status, UNKNOWN_CAUSE};
use crate::work::conversation::Conversation;
use crate::work::tasks;
use crate::workspace::Context;

/// A page of notes is no longer than the reply of `resume --brief`.
const MOST_BYTES: usize = 2000;
/// Anything that was left open longer ago is not mentioned at the start of a conversation.
const START_DAYS: i64 = 14;
const MOST_FAILURES_AT_START: usize = 3;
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
    let mut records = context.read(|store| {
        let open = store.newest(Some(Kind::Failure), Some(Status::Open), MOST_FAILURES_AT_START)?;
        store.records(open)
    })?;
    let handoff = recall::last_handoff(context)?;
    records.extend(handoff.filter(|it| !it.latest.finished || !it.latest.next_steps.is_empty()));
    let branch = context.head().branch.as_deref().unwrap_or_default();
    records.retain(|record| {
        record.last_seen.days_until(context.now) < START_DAYS
            && ["", branch].contains(&record.latest.origin.branch.as_str())
    });
    let task = tasks::active(context, None)
        .filter(|task| task.updated.days_until(context.now) < START_DAYS);
    let mut notes: Vec<Note> = task.iter().map(of_task).collect();
    for record in records {
        let recalled = Recalled::new(context, record);
        if recalled.status != Some(Status::Stale) {
            notes.push(of_record(&recalled));
        }
    }
    Ok(notes)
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

/// A handoff with no next steps only repeats the strategy or the failure that has the same goal.
fn is_redundant_handoff<'a>(record: &Record, mut all: impl Iterator<Item = &'a Record>) -> bool {
    let latest = &record.latest;
    latest.kind == Kind::Handoff
        && latest.next_steps.is_empty()
        && all.any(|other| other.latest.kind != Kind::Handoff && other.latest.goal == latest.goal)
}

/// The open problems in a file, then its decisions.
pub fn of_file(
    context: &Context,
    conversation: &Conversation,
    path: &RepoPath,
) -> Result<Vec<Note>> {
    let near = recall::problems_and_decisions_near(context, path)?;
    let unseen = near.into_iter().filter(|record| !conversation.was_shown(&record.id));
    let mut records: Vec<Recalled> =
        unseen.take(MOST_OF_A_FILE).map(|record| Recalled::new(context, record)).collect();
    records.retain(|recalled| {
        recalled.status != Some(Status::Stale)
            && recalled.living_places().any(|place| place.path == *path)
    });
    records.sort_by_key(|recalled| recalled.status.is_none());
    Ok(records.iter().map(of_record).collect())
}

/// A note on a failure that has come back, if it is flaky or its fix is known. It is shown again
/// each time that the failure comes back after a fix.
pub fn of_known_failure(known: &Recalled) -> Option<Note> {
    let record = &known.record;
    let has_known_fix = record.fix.as_ref().is_some_and(|fix| !fix.summary.contains(UNKNOWN_CAUSE));
    if known.status != Some(Status::Flaky) && !has_known_fix {
        return None;
    }
    let key = format!("{} after {:?}", record.id, record.resolved_at);
    Some(Note { key, line: agent_note::known_failure(known), is_aside: false })
}

fn of_task(task: &Task) -> Note {
    Note { key: format!("task {}", task.id), line: agent_note::active_task(task), is_aside: false }
}

pub fn of_record(recalled: &Recalled) -> Note {
    Note { key: recalled.record.id.clone(), line: agent_note::record(recalled), is_aside: false }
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
