//! The Python tool's formats for a task's id, for a line of a task's log, and for `active.json`.

use serde::Serialize;
use serde_json::Value;

use crate::base::Time;
use crate::base::time::as_text;
use crate::store::fields::Fields;
use crate::store::task::{Event, EventKind, Field, TaskStatus};

/// The greatest length of a slug.
pub const SLUG_BYTES: usize = 80;

/// The id that the Python tool makes from a goal: its ASCII words in lower case, joined by `-`.
pub fn slug(text: &str) -> String {
    let lower = text.to_ascii_lowercase();
    let words: Vec<&str> =
        lower.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    words.join("-").chars().take(SLUG_BYTES).collect::<String>().trim_end_matches('-').to_owned()
}

/// A line of a task's log. We read only `aictx`; the other fields are the Python tool's.
#[derive(Serialize)]
pub struct EventRow<'a> {
    event: EventKind,
    task_id: &'a str,
    source: &'static str,
    fields: Vec<&'static str>,
    #[serde(serialize_with = "as_text")]
    timestamp: Time,
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<TaskStatus>,
    aictx: &'a Event,
}

impl<'a> EventRow<'a> {
    pub fn new(task_id: &'a str, kind: EventKind, event: &'a Event) -> Self {
        Self {
            event: kind,
            task_id,
            source: "cli",
            fields: event.values.0.iter().map(Field::name).collect(),
            timestamp: event.time_ms,
            status: event.values.status(),
            aictx: event,
        }
    }
}

/// The content of the file that names a work tree's active task.
#[derive(Serialize)]
pub struct ActiveTask<'a> {
    version: u8,
    active_task_id: &'a str,
    #[serde(serialize_with = "as_text")]
    updated_at: Time,
}

impl<'a> ActiveTask<'a> {
    pub const FILE: &'static str = "tasks/active.json";

    pub fn new(id: &'a str, time: Time) -> Self {
        Self { version: 1, active_task_id: id, updated_at: time }
    }

    /// The id in the file's content, or an empty string.
    pub fn id_in(content: &Value) -> String {
        Fields(content).text("active_task_id")
    }
}
