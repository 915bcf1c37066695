//! Helpers for serializing our own types, and for reading other programs' JSON.

use jsonc_parser::cst::CstInputValue;
use serde::de::DeserializeOwned;
use serde::{Serialize, Serializer};
use serde_json::Value;

/// Serializes as `{}`.
#[derive(Debug, Clone, Copy, Default, Serialize)]
pub struct Empty {}

/// Converts one of our own types to JSON. That cannot fail, since all their map keys are strings.
pub fn value(value: impl Serialize) -> Value {
    serde_json::to_value(value).unwrap_or_default()
}

/// For `serialize_with`: writes `None` as `{}`.
pub fn or_empty<T: Serialize, S: Serializer>(value: &Option<T>, out: S) -> Result<S::Ok, S::Error> {
    match value {
        Some(value) => value.serialize(out),
        None => Empty {}.serialize(out),
    }
}

/// The fields of two objects in one; those of the second win.
pub fn merged(mut first: Value, second: Value) -> Value {
    if let (Value::Object(first), Value::Object(second)) = (&mut first, second) {
        first.extend(second);
    }
    first
}

/// Removes every field that is null or empty, at any depth.
pub fn prune(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(prune),
        Value::Object(fields) => fields.retain(|_, field| {
            prune(field);
            !(field.is_null()
                || field == ""
                || field.as_array().is_some_and(Vec::is_empty)
                || field.as_object().is_some_and(|fields| fields.is_empty()))
        }),
        _ => {}
    }
}

/// JSON as settings files have it: with comments and trailing commas, and nothing looser.
pub fn lenient() -> jsonc_parser::ParseOptions {
    jsonc_parser::ParseOptions {
        allow_comments: true,
        allow_trailing_commas: true,
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        ..Default::default()
    }
}

/// A value to insert in a file that is edited in place.
pub fn to_cst(value: &Value) -> CstInputValue {
    match value {
        Value::String(text) => text.as_str().into(),
        Value::Array(items) => CstInputValue::Array(items.iter().map(to_cst).collect()),
        Value::Object(fields) => CstInputValue::Object(
            fields.iter().map(|(key, value)| (key.clone(), to_cst(value))).collect(),
        ),
        // `Number` is written verbatim, so it serves for booleans and null too.
        other => CstInputValue::Number(other.to_string()),
    }
}

/// JSON as other programs write it: perhaps with a byte order mark, a truncated character, or half of a
/// surrogate pair.
pub fn parse<T: DeserializeOwned>(bytes: &[u8]) -> serde_json::Result<T> {
    serde_json::from_slice(bytes).or_else(|_| {
        serde_json::from_str(&super::text::mend_json_escapes(
            String::from_utf8_lossy(bytes).trim_start_matches('\u{feff}'),
        ))
    })
}
