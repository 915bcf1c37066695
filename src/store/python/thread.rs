//! A task in the form that the Python tool calls a thread: one JSON file with its whole state.
//!
//! We export that file after every change. The Python tool edits it in place, so a file that is not
//! as we left it is imported as one more event of the task.

use serde::Serialize;
use serde_json::Value;

use super::encode::EmptyList;
use super::git_context::GitContext;
use crate::base::json::Empty;
use crate::base::time::as_text;
use crate::base::{Result, Time, hash, redact};
use crate::store::fields::Fields;
use crate::store::layout::TASKS;
use crate::store::location::StoreLocation;
use crate::store::task::{Event, Field, Patch, Task};

/// The name of the field `Export::aictx_export`.
const EXPORT_HASH_KEY: &str = "aictx_export";
/// The Python tool never cuts a text to this many bytes or fewer.
const NEVER_CUT_BYTES: usize = 200;

/// The content of `tasks/threads/ID.json`, and the reply of the `task` commands.
#[derive(Serialize)]
pub struct Thread {
    version: u8,
    task_id: String,
    #[serde(flatten)]
    fields: Patch,
    #[serde(serialize_with = "as_text")]
    created_at: Time,
    #[serde(serialize_with = "as_text")]
    updated_at: Time,
    git_context: GitContext,
    contract_gaps: EmptyList,
    strongest_contract_gap: Empty,
}

impl From<&Task> for Thread {
    fn from(task: &Task) -> Self {
        Self {
            version: 1,
            task_id: task.id.clone(),
            fields: task.fields(),
            created_at: task.created,
            updated_at: task.updated,
            git_context: task.git_context.clone(),
            contract_gaps: [],
            strongest_contract_gap: Empty {},
        }
    }
}

/// A thread with its own hash, by which we recognise a file that is as we left it. The Python tool
/// drops the hash when it saves.
#[derive(Serialize)]
struct Export {
    #[serde(flatten)]
    thread: Thread,
    aictx_export: String,
}

impl From<&Task> for Export {
    fn from(task: &Task) -> Self {
        let thread = Thread::from(task);
        let text = serde_json::to_string(&thread).unwrap_or_default();
        Self { thread, aictx_export: hash::id_of(&[&text]) }
    }
}

fn path_of(id: &str) -> String {
    format!("{TASKS}/{id}.json")
}

/// Writes a task's thread file.
pub fn export(location: &StoreLocation, task: &Task) -> Result<()> {
    location.write_json(&path_of(&task.id), Export::from(task))
}

/// Reads a task's thread file as an event that follows `events`. Returns `None` if there is no such
/// file, or it holds nothing new.
pub fn import(location: &StoreLocation, id: &str, events: &[Event]) -> Option<Event> {
    event_from_thread(id, location.read_json(&path_of(id))?, events)
}

fn event_from_thread(id: &str, mut thread: Value, events: &[Event]) -> Option<Event> {
    let stated_hash = thread.as_object_mut()?.shift_remove(EXPORT_HASH_KEY);
    let is_ours = stated_hash.is_some_and(|stated| stated == hash::id_of(&[&thread.to_string()]));
    // Our own export matters only if the task's log has been lost.
    if is_ours && !events.is_empty() {
        return None;
    }
    redact::json(&mut thread);
    let row_id = hash::id_of(&[&thread.to_string()]);
    if events.iter().any(|event| event.row_id == row_id) {
        return None;
    }

    let known = Task::fold(id, events);
    let time_ms =
        Time::parse(&Fields(&thread).first_text(&["updated_at", "created_at"])).unwrap_or_default();
    let mut values = Patch::salvage(&thread);
    if let Some(known) = &known {
        values.0.retain(|field| !is_only_cut(field, known));
    }
    // A file that is older than the log goes before all its events, and so overrides none of them.
    let is_newer = known.is_none_or(|known| time_ms.seconds() >= known.updated.seconds());
    let next_clock = events.iter().map(|event| event.clock.saturating_add(1)).max().unwrap_or(0);
    let clock = if is_newer { next_clock } else { 0 };
    let git_context = GitContext(thread["git_context"].take());
    Some(Event { row_id, clock, time_ms, values, git_context })
}

/// The Python tool cuts long texts when it saves. That does not count as editing them.
fn is_only_cut(field: &Field, known: &Task) -> bool {
    let (text, whole) = match field {
        Field::Goal(text) => (text, &known.goal),
        Field::CurrentHypothesis(text) => (text, &known.current_hypothesis),
        Field::NextAction(text) => (text, &known.next_action),
        _ => return false,
    };
    text.len() > NEVER_CUT_BYTES && whole.starts_with(text.trim_end_matches(['.', '…']))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn logged(goal: &str) -> Vec<Event> {
        vec![Event {
            row_id: "a".into(),
            clock: 4,
            time_ms: Time(5000),
            values: Patch(vec![Field::Goal(goal.into())]),
            git_context: GitContext::default(),
        }]
    }

    #[test]
    fn our_own_export_is_imported_only_when_the_log_is_lost() {
        let events = logged("Keep the sign");
        let export = json!(Export::from(&Task::fold("id", &events).unwrap()));
        assert_eq!(event_from_thread("id", export.clone(), &events), None);
        let recovered = event_from_thread("id", export, &[]).unwrap();
        assert_eq!(Task::fold("id", &[recovered]).unwrap().goal, "Keep the sign");
    }

    #[test]
    fn an_edited_thread_is_imported_once_and_without_the_texts_that_were_only_cut() {
        let goal = "word ".repeat(100);
        let mut events = logged(&goal);
        let thread = |time: &str| json!({"goal": format!("{}...", &goal[..300]), "next_action": "Test", "updated_at": time});
        let older = event_from_thread("id", thread("1970-01-01T00:00:04Z"), &events).unwrap();
        assert_eq!(older.clock, 0);

        let newer = event_from_thread("id", thread("1970-01-01T00:00:05Z"), &events).unwrap();
        assert_eq!(newer.clock, 5);
        assert_eq!(newer.values.0, [Field::NextAction("Test".into())]);
        events.push(newer);
        assert_eq!(event_from_thread("id", thread("1970-01-01T00:00:05Z"), &events), None);
    }
}
