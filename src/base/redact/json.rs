//! Replacing the secrets in the strings and keys of a JSON value.

use std::borrow::Cow;

use serde_json::Value;

use super::names::names_a_secret;
use super::text::text;
use super::value::{MARKER, is_placeholder};

/// Redacts every string in a JSON value, and says whether any changed.
pub fn json(value: &mut Value) -> bool {
    match value {
        Value::String(string) => match text(string) {
            Cow::Borrowed(_) => false,
            Cow::Owned(redacted) => {
                *string = redacted;
                true
            }
        },
        Value::Array(items) => items.iter_mut().fold(false, |any, item| json(item) | any),
        Value::Object(fields) if fields.keys().any(|key| text(key) != *key) => {
            *fields = std::mem::take(fields)
                .into_iter()
                .map(|(key, field)| (text(&key).into_owned(), field))
                .collect();
            json(value) | true
        }
        Value::Object(fields) => fields.iter_mut().fold(false, |any, (key, field)| {
            if field.as_str().is_some_and(|value| !is_placeholder(value)) && names_a_secret(key) {
                *field = format!("{MARKER}secret]").into();
                return true;
            }
            json(field) | any
        }),
        _ => false,
    }
}

/// Redacts an object, and gives the field and the kind of each secret that was in it.
pub fn findings(object: &mut Value) -> Vec<(String, String)> {
    let before = object.clone();
    let changed = json(object).then(|| object.as_object()).flatten().into_iter().flatten();
    let kind = |value: &Value| {
        value
            .to_string()
            .rsplit(MARKER)
            .next()
            .and_then(|rest| Some(rest.split_once(']')?.0.to_owned()))
    };
    changed
        .filter(|(key, value)| before[key] != **value)
        .map(|(key, value)| (key.clone(), kind(value).unwrap_or_default()))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_may_be_the_secret() {
        let mut value = serde_json::json!({"files": {format!("ghp_{}", "a1".repeat(18)): 1}});
        assert!(json(&mut value));
        assert_eq!(value, serde_json::json!({"files": {"[redacted:token]": 1}}));
    }
}
