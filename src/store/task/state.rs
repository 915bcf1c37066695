//! A task's state, the events that make it, and the patches that callers send.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::base::json::merged;
use crate::base::{Error, RepoPath, Result, Time, distinct};

const TEXTS: &[&str] = &["goal", "status", "current_hypothesis", "next_action"];
const LISTS: &[&str] = &[
    "active_files",
    "verified",
    "unverified",
    "discarded_paths",
    "recommended_commands",
    "risks",
    "source_execution_ids",
];
/// Lists of objects, each with the key that a bare text stands for.
const OBJECT_LISTS: &[(&str, &str)] =
    &[("uncertainties", "claim"), ("discarded_hypotheses", "hypothesis")];
const STATUSES: &[&str] = &["in_progress", "resolved", "abandoned", "blocked", "paused"];
pub const IN_PROGRESS: &str = STATUSES[0];

/// Texts replace, and lists are added to.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Patch(pub Map<String, Value>);

impl Patch {
    /// The patch, and the keys that mean nothing here. A value of the wrong type is an error.
    pub fn parse(value: Value) -> Result<(Self, Vec<String>)> {
        let example = r#"pass an object such as {"next_action": "…", "verified": ["…"]}"#;
        let Value::Object(fields) = value else {
            return Err(Error::invalid("the patch is not a JSON object", example));
        };
        let (mut patch, mut unknown) = (Self::default(), Vec::new());
        for (key, value) in fields.into_iter().filter(|(_, value)| !value.is_null()) {
            match field(&key, value) {
                Ok(Some(value)) => drop(patch.0.insert(key, value)),
                Ok(None) => unknown.push(key),
                Err(wanted) => {
                    return Err(Error::invalid(
                        format!("the patch's `{key}` must be {wanted}"),
                        example,
                    ));
                }
            }
        }
        Ok((patch, unknown))
    }

    /// What can be used of a value that somebody else wrote.
    pub fn salvage(value: &Value) -> Self {
        let fields = value.as_object().into_iter().flatten();
        Self(
            fields
                .filter_map(|(key, value)| Some((key.clone(), field(key, value.clone()).ok()??)))
                .collect(),
        )
    }

    pub fn with(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.0.insert(key.into(), value.into());
        self
    }
}

fn field(key: &str, value: Value) -> Result<Option<Value>, String> {
    let items = |value| if let Value::Array(items) = value { items } else { vec![value] };
    if key == "status" && !STATUSES.iter().any(|status| value == *status) {
        Err(format!("one of {}", STATUSES.join(", ")))
    } else if key == "goal" && value.as_str().is_some_and(|goal| goal.trim().is_empty()) {
        Err("a text that is not empty".into())
    } else if TEXTS.contains(&key) {
        if value.is_string() { Ok(Some(value)) } else { Err("a string".into()) }
    } else if LISTS.contains(&key) {
        let items = items(value);
        if items.iter().all(Value::is_string) {
            Ok(Some(items.into()))
        } else {
            Err("a list of strings".into())
        }
    } else if let Some((_, main)) = OBJECT_LISTS.iter().find(|(name, _)| *name == key) {
        let object = |item: Value| if item.is_string() { json!({*main: item}) } else { item };
        let items: Vec<Value> = items(value).into_iter().map(object).collect();
        if items.iter().all(|item| item[main].is_string()) {
            Ok(Some(items.into()))
        } else {
            Err(format!("a list of objects with a `{main}`"))
        }
    } else {
        Ok(None)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Event {
    pub row_id: String,
    /// One more than the highest that its writer had seen.
    pub clock: u64,
    pub time_ms: Time,
    #[serde(default)]
    pub values: Patch,
    #[serde(default)]
    pub git_context: Value,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Task {
    pub id: String,
    fields: Map<String, Value>,
    pub created: Time,
    pub updated: Time,
    pub git_context: Value,
}

impl Task {
    /// The same for any order of the events and any repeats. `None` if there are none.
    pub fn fold(id: &str, events: &[Event]) -> Option<Self> {
        let mut events: Vec<&Event> = events.iter().collect();
        events.sort_by_key(|event| (event.clock, &event.row_id));
        let texts = TEXTS.iter().map(|key| (*key, json!("")));
        let lists = LISTS
            .iter()
            .chain(OBJECT_LISTS.iter().map(|(key, _)| key))
            .map(|key| (*key, json!([])));
        let mut task = Self {
            id: id.into(),
            fields: texts.chain(lists).map(|(key, value)| (key.into(), value)).collect(),
            created: events.iter().map(|event| event.time_ms).min()?,
            updated: events.iter().map(|event| event.time_ms).max()?,
            git_context: json!({"available": false}),
        };
        task.fields["status"] = json!(IN_PROGRESS);
        for event in events {
            for (key, value) in Patch::salvage(&event.values.0.clone().into()).0 {
                let main =
                    OBJECT_LISTS.iter().find(|(name, _)| *name == key).map(|(_, main)| *main);
                match (&mut task.fields[&key], value) {
                    (Value::Array(known), Value::Array(items)) => {
                        items.into_iter().for_each(|item| add(known, item, main))
                    }
                    (known, value) => *known = value,
                }
            }
            if event.git_context.is_object() {
                task.git_context = event.git_context.clone();
            }
        }
        Some(task)
    }

    pub fn text(&self, key: &str) -> &str {
        self.fields.get(key).and_then(Value::as_str).unwrap_or_default()
    }

    /// The items of a list; for a list of objects, their main texts.
    pub fn list(&self, key: &str) -> Vec<&str> {
        let main = OBJECT_LISTS.iter().find(|(name, _)| *name == key).map(|(_, main)| *main);
        let items = self.fields.get(key).and_then(Value::as_array).into_iter().flatten();
        items.filter_map(|item| main.map_or(item, |main| &item[main]).as_str()).collect()
    }

    pub fn files(&self) -> Vec<RepoPath> {
        distinct(self.list("active_files").into_iter().filter_map(RepoPath::new))
    }

    /// The keys whose values differ from those of an earlier state.
    pub fn changed_since(&self, earlier: Option<&Self>) -> Vec<String> {
        let differs = |(key, value): &(&String, &Value)| {
            earlier.is_none_or(|earlier| earlier.fields[*key] != **value)
        };
        self.fields.iter().filter(differs).map(|(key, _)| key.clone()).collect()
    }

    /// The Python tool's thread.
    pub fn to_json(&self) -> Value {
        let times = json!({"created_at": self.created.to_string(), "updated_at": self.updated.to_string(), "git_context": self.git_context, "contract_gaps": [], "strongest_contract_gap": {}});
        merged(merged(json!({"version": 1, "task_id": self.id}), self.fields.clone().into()), times)
    }
}

/// An object takes the place of one with the same main text.
fn add(known: &mut Vec<Value>, item: Value, main: Option<&str>) {
    match known.iter_mut().find(|old| main.map_or(**old == item, |main| old[main] == item[main])) {
        Some(old) => *old = item,
        None => known.push(item),
    }
}
