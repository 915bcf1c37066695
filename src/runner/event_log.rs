//! The rows of an event log. Jobs and sessions each have an enum of the events that they write, and
//! share the types here for adding a time and for reading the rows back.

use itertools::Itertools;
use serde::Serialize;
use serde_json::Value;

use crate::base::Time;
use crate::store::fields::Fields;

/// An event as it is written: its own fields, and then the time.
#[derive(Serialize)]
pub(super) struct Timestamped<E> {
    #[serde(flatten)]
    event: E,
    timestamp: String,
}

impl<E> Timestamped<E> {
    pub fn now(event: E) -> Self {
        Self { event, timestamp: Time::now().to_string() }
    }
}

/// An event as it is read. Another version of aictx may have written it, so it keeps every field,
/// known or not, and serializes exactly as it was stored.
#[derive(Serialize)]
#[serde(transparent)]
pub struct LoggedEvent {
    row: Value,
    /// Its position in the log, from 1.
    #[serde(skip)]
    pub cursor: usize,
}

impl LoggedEvent {
    pub(super) fn from_rows(rows: Vec<Value>) -> Vec<Self> {
        rows.into_iter().zip(1..).map(|(row, cursor)| Self { row, cursor }).collect()
    }

    pub fn timestamp(&self) -> String {
        Fields(&self.row).text("timestamp")
    }

    /// The launch of a session that it belongs to, or an empty text.
    pub fn run_id(&self) -> String {
        Fields(&self.row).text("run_id")
    }

    /// The name of its type, such as `command`.
    pub fn kind(&self) -> String {
        Fields(&self.row).text("type")
    }

    /// Its other fields, for a person. A text stands alone, and any other value follows its name.
    pub fn details(&self) -> String {
        let fields = self.row.as_object().into_iter().flatten();
        fields
            .filter(|(key, _)| !["type", "timestamp", "run_id"].contains(&key.as_str()))
            .filter_map(|(key, value)| match value {
                Value::Null => None,
                Value::String(text) => Some(text.trim().to_owned()),
                other => Some(format!("{} {other}", key.replace('_', " "))),
            })
            .join(" · ")
    }

    /// Adds the field `cursor`, from which a client can go on reading.
    pub fn with_cursor_field(mut self) -> Self {
        if let Some(fields) = self.row.as_object_mut() {
            fields.insert("cursor".into(), self.cursor.into());
        }
        self
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_unknown_event_passes_through_with_its_fields_in_order() {
        let rows = vec![json!({}), json!({"z": [1], "type": "new", "a": null})];
        let event = LoggedEvent::from_rows(rows).pop().unwrap().with_cursor_field();
        assert_eq!(
            serde_json::to_string(&event).unwrap(),
            r#"{"z":[1],"type":"new","a":null,"cursor":2}"#
        );
    }

    #[test]
    fn details_leave_out_the_envelope_and_nulls() {
        let row = json!({
            "run_id": "r", "type": "command", "command": " ls\n", "exit_code": 0, "error": null,
            "timestamp": "2026-12-25T04:51:29Z",
        });
        assert_eq!(LoggedEvent::from_rows(vec![row])[0].details(), "ls · exit code 0");
    }
}
