//! Reads the lists of named things in a caller's inputs: sub-problems, components, options.
//!
//! An item is a string, a number, or an object with a `name`, an `id` or a `path`. Another item may
//! refer to it by any of those.

use serde_json::Value;

use crate::base::{Error, Result};
use crate::think::step::Inputs;

const MOST_ITEMS: usize = 200;

/// The list under the first of these keys that has one, else an empty list.
pub fn list<'a>(inputs: &'a Inputs, keys: &[&str]) -> Result<&'a [Value]> {
    let Some(items) = keys.iter().find_map(|key| inputs.get(*key)?.as_array()) else {
        return Ok(&[]);
    };
    if items.len() > MOST_ITEMS {
        let message = format!("`{}` has more than {MOST_ITEMS} items", keys[0]);
        return Err(Error::usage(message, "group them"));
    }
    Ok(items)
}

/// The first of an item's names; empty if it has none.
pub fn name(item: &Value) -> String {
    all_names(item).next().unwrap_or_default()
}

fn all_names(item: &Value) -> impl Iterator<Item = String> {
    [item, &item["name"], &item["id"], &item["path"]].into_iter().filter_map(|value| match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    })
}

/// The name of the item that a reference means, else the reference's own text.
pub fn resolve(items: &[Value], reference: &Value) -> String {
    let given = name(reference);
    items.iter().find(|item| all_names(item).any(|name| name == given)).map_or(given, name)
}

/// The names of the items that an item says it depends on.
pub fn dependencies(items: &[Value], item: &Value) -> Vec<String> {
    ["depends_on", "dependsOn", "dependencies"]
        .into_iter()
        .filter_map(|key| item.get(key))
        .flat_map(|given| given.as_array().map_or(std::slice::from_ref(given), Vec::as_slice))
        .map(|reference| resolve(items, reference))
        .filter(|name| !name.is_empty())
        .take(MOST_ITEMS)
        .collect()
}
