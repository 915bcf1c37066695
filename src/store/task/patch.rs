//! A patch: the fields that one change to a task sets, and how a caller's JSON is read as one.

use itertools::Itertools;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::{Map, Value};
use strum::VariantArray;

use super::status::TaskStatus;
use crate::base::{Error, Result, json, redact};

/// One field of a task, with a value. Applying a text replaces the task's; applying a list adds to it.
#[derive(Debug, Clone, PartialEq, Serialize, strum::IntoStaticStr)]
#[serde(untagged)]
#[strum(serialize_all = "snake_case")]
pub enum Field {
    Goal(String),
    Status(TaskStatus),
    CurrentHypothesis(String),
    NextAction(String),
    ActiveFiles(Vec<String>),
    Verified(Vec<String>),
    Unverified(Vec<String>),
    DiscardedPaths(Vec<String>),
    RecommendedCommands(Vec<String>),
    Risks(Vec<String>),
    SourceExecutionIds(Vec<String>),
    Uncertainties(Vec<Remark>),
    DiscardedHypotheses(Vec<Remark>),
}

/// An uncertainty or a discarded hypothesis. It is stored as the caller's object, with any keys.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(transparent)]
pub struct Remark {
    /// The object's `claim` or `hypothesis`.
    #[serde(skip)]
    pub text: String,
    object: Map<String, Value>,
}

impl AsRef<str> for Remark {
    fn as_ref(&self) -> &str {
        &self.text
    }
}

/// The fields that one change sets, in the order in which the caller gave them.
#[derive(Debug, Clone, Default, PartialEq, Deserialize)]
#[serde(from = "Map<String, Value>")]
pub struct Patch(pub Vec<Field>);

impl Patch {
    /// Returns the patch, and the keys that name no field. A value of the wrong type is an error.
    pub fn parse(value: Value) -> Result<(Self, Vec<String>)> {
        let example = r#"pass an object such as {"next_action": "…", "verified": ["…"]}"#;
        let Value::Object(object) = value else {
            return Err(Error::invalid("the patch is not a JSON object", example));
        };
        let mut fields = Vec::new();
        let mut unknown = Vec::new();
        for (key, value) in object.into_iter().filter(|(_, value)| !value.is_null()) {
            match Field::parse(&key, value) {
                Ok(Some(field)) => fields.push(field),
                Ok(None) => unknown.push(key),
                Err(wanted) => {
                    let message = format!("the patch's `{key}` must be {wanted}");
                    return Err(Error::invalid(message, example));
                }
            }
        }
        Ok((Self(fields), unknown))
    }

    /// Keeps the valid fields of a stored value, and skips the rest.
    pub fn salvage(value: &Value) -> Self {
        value.as_object().cloned().unwrap_or_default().into()
    }

    /// The patch without secrets. Redaction works on JSON, because it also looks at keys.
    pub(super) fn redacted(&self) -> Self {
        let mut values = json::value(self);
        redact::json(&mut values);
        Self::salvage(&values)
    }

    /// Sets a field. One of the same name is replaced, and keeps its position.
    pub fn with(mut self, field: Field) -> Self {
        match self.0.iter_mut().find(|known| known.name() == field.name()) {
            Some(known) => *known = field,
            None => self.0.push(field),
        }
        self
    }

    /// The patch that does what this one and then a later one do: texts are replaced, and lists joined.
    pub fn followed_by(self, later: Self) -> Self {
        later.0.into_iter().fold(self, |patch, field| {
            let earlier = patch.0.iter().find(|known| known.name() == field.name());
            let joined = match (earlier.map(json::value), json::value(&field)) {
                (Some(Value::Array(earlier)), Value::Array(items)) => {
                    Field::parse(field.name(), [earlier, items].concat().into()).ok().flatten()
                }
                _ => None,
            };
            patch.with(joined.unwrap_or(field))
        })
    }

    pub fn status(&self) -> Option<TaskStatus> {
        self.0.iter().find_map(|field| match field {
            Field::Status(status) => Some(*status),
            _ => None,
        })
    }
}

impl From<Map<String, Value>> for Patch {
    fn from(object: Map<String, Value>) -> Self {
        let fields = object.into_iter().map(|(key, value)| Field::parse(&key, value));
        Self(fields.flatten().flatten().collect())
    }
}

impl Serialize for Patch {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|field| (field.name(), field)))
    }
}

impl Field {
    /// The field's key in JSON.
    pub fn name(&self) -> &'static str {
        self.into()
    }

    /// Returns `None` for an unknown key. The error describes the value that was expected.
    fn parse(key: &str, value: Value) -> Result<Option<Self>, String> {
        Ok(Some(match key {
            "goal" => match text(value)? {
                goal if goal.trim().is_empty() => return Err("a text that is not empty".into()),
                goal => Self::Goal(goal),
            },
            "status" => Self::Status(
                value
                    .as_str()
                    .and_then(|name| name.parse().ok())
                    .ok_or_else(|| format!("one of {}", TaskStatus::VARIANTS.iter().join(", ")))?,
            ),
            "current_hypothesis" => Self::CurrentHypothesis(text(value)?),
            "next_action" => Self::NextAction(text(value)?),
            "active_files" => Self::ActiveFiles(texts(value)?),
            "verified" => Self::Verified(texts(value)?),
            "unverified" => Self::Unverified(texts(value)?),
            "discarded_paths" => Self::DiscardedPaths(texts(value)?),
            "recommended_commands" => Self::RecommendedCommands(texts(value)?),
            "risks" => Self::Risks(texts(value)?),
            "source_execution_ids" => Self::SourceExecutionIds(texts(value)?),
            "uncertainties" => Self::Uncertainties(remarks(value, "claim")?),
            "discarded_hypotheses" => Self::DiscardedHypotheses(remarks(value, "hypothesis")?),
            _ => return Ok(None),
        }))
    }
}

fn text(value: Value) -> Result<String, String> {
    String::deserialize(value).map_err(|_| "a string".into())
}

/// A single value stands for a list of one.
fn items(value: Value) -> impl Iterator<Item = Value> {
    if let Value::Array(items) = value { items } else { vec![value] }.into_iter()
}

fn texts(value: Value) -> Result<Vec<String>, String> {
    items(value).map(text).try_collect().map_err(|_| "a list of strings".into())
}

/// A bare text stands for an object that has it under `key`.
fn remarks(value: Value, key: &str) -> Result<Vec<Remark>, String> {
    let remark = |item: Value| {
        let object = match item {
            Value::Object(object) => object,
            other => Map::from_iter([(key.to_owned(), other)]),
        };
        Some(Remark { text: object.get(key)?.as_str()?.to_owned(), object })
    };
    let remarks: Option<_> = items(value).map(remark).collect();
    remarks.ok_or_else(|| format!("a list of objects with a `{key}`"))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn parsing_lists_unknown_keys_and_refuses_a_wrong_type_that_salvaging_skips() {
        let (patch, unknown) =
            Patch::parse(json!({"risks": "slow", "mood": 1, "goal": null})).unwrap();
        assert_eq!(patch.0, [Field::Risks(vec!["slow".into()])]);
        assert_eq!(unknown, ["mood"]);

        let wrong = json!({"next_action": 1, "status": "blocked"});
        assert_eq!(Patch::salvage(&wrong).0, [Field::Status(TaskStatus::Blocked)]);
        let error = Patch::parse(wrong).unwrap_err();
        assert_eq!(error.message, "the patch's `next_action` must be a string");
    }
}
