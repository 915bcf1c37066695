//! Reads the fields of an agent's event, each of which has several spellings.

use std::borrow::Cow;

use serde_json::Value;

use crate::commands::windows::paths;

/// The first of these fields that holds text, or an empty string.
pub fn text<'a>(object: &'a Value, keys: &[&str]) -> &'a str {
    keys.iter()
        .filter_map(|key| object[key].as_str())
        .find(|text| !text.is_empty())
        .unwrap_or_default()
}

/// The first of these fields that exists. A string that holds a JSON object is parsed.
pub fn object<'a>(payload: &'a Value, keys: &[&str]) -> Cow<'a, Value> {
    let value = keys.iter().find_map(|key| payload.get(key)).unwrap_or(&Value::Null);
    let parsed = value
        .as_str()
        .filter(|text| text.starts_with('{'))
        .and_then(|text| serde_json::from_str(text).ok());
    parsed.map_or(Cow::Borrowed(value), Cow::Owned)
}

/// The arguments of a tool call.
pub fn tool_input(payload: &Value) -> Cow<'_, Value> {
    object(payload, &["tool_input", "toolArgs"])
}

/// In lower case.
pub fn tool_name(payload: &Value) -> String {
    text(payload, &["tool_name", "toolName"]).to_lowercase()
}

/// The agent's own folder. Cursor writes one on Windows as `/c:/shop`.
pub fn folder(payload: &Value) -> &str {
    let given = Some(text(payload, &["cwd"])).filter(|cwd| !cwd.is_empty());
    paths::from_url_path(given.or(payload["workspace_roots"][0].as_str()).unwrap_or("."))
}
