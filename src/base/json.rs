//! Small operations on JSON values.

use serde_json::Value;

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
