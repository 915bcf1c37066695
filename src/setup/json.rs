//! Our entries in an agent's JSON settings. Comments, order and layout stay as they are.

use jsonc_parser::cst::{CstInputValue, CstNode, CstObject, CstRootNode};
use serde_json::{Value, json};

use super::server::Entry;
use super::{Agent, Profile, catalog, server};

/// The fault in a file, to follow its name.
type Outcome<T> = Result<T, String>;

/// Changes the object that a text holds. One that this empties gives an empty text.
pub fn edit(text: &str, change: impl FnOnce(&CstObject) -> Outcome<()>) -> Outcome<String> {
    let root = CstRootNode::parse(text, &crate::base::json::lenient())
        .map_err(|cause| format!("is not valid JSON: {cause}"))?;
    let object = root.object_value_or_create().ok_or("does not hold a JSON object")?;
    let before = root.to_string();
    change(&object)?;
    let after = root.to_string();
    Ok(match after.split_whitespace().collect::<String>().as_str() {
        _ if after == before => text.to_owned(),
        "{}" => String::new(),
        _ => after,
    })
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::String(text) => text.as_str().into(),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => CstInputValue::Object(
            fields.iter().map(|(key, value)| (key.clone(), input(value))).collect(),
        ),
        // Each of these is written as it prints.
        plain => CstInputValue::Number(plain.to_string()),
    }
}

fn remove(object: &CstObject, key: &str) {
    object.get(key).into_iter().for_each(|found| found.remove());
}

/// Whether a node is an object or a list with nothing in it, not even a comment.
fn is_bare(node: Option<CstNode>) -> bool {
    node.is_some_and(|node| {
        node.to_string().chars().all(|c| c.is_whitespace() || "{}[]".contains(c))
    })
}

fn remove_if_bare(object: &CstObject, key: &str) {
    if is_bare(object.get(key).and_then(|found| found.value())) {
        remove(object, key);
    }
}

/// With `None`, takes the server out. `Some(None)` keeps the profile that is there.
pub fn set_server(root: &CstObject, key: &str, profile: Option<Option<Profile>>) -> Outcome<()> {
    let found = root.object_value(key).and_then(|servers| servers.get("aictx"));
    let current = found.as_ref().and_then(|found| found.value()?.to_serde_value());
    let entry = current.as_ref().map(Entry::of);
    if entry == Some(Entry::Theirs) {
        return Ok(());
    }
    if entry == Some(Entry::Python) {
        remove(root, "_aictx");
    }
    let Some(profile) = profile else {
        if let Some(found) = found {
            found.remove();
            remove_if_bare(root, key);
        }
        return Ok(());
    };
    let arguments = server::arguments(profile, entry);
    let wanted = match key {
        "mcp" => json!({"type": "local", "command": ([&["aictx"], &arguments[..]].concat())}),
        _ => json!({"command": "aictx", "args": arguments}),
    };
    match found {
        Some(_) if current.as_ref() == Some(&wanted) => {}
        Some(found) => found.set_value(input(&wanted)),
        None => drop(
            root.object_value_or_create(key)
                .ok_or(format!("has a `{key}` that is no object"))?
                .append("aictx", input(&wanted)),
        ),
    }
    Ok(())
}

/// One that `init` wrote for this agent, or the Python tool did.
fn is_our_handler(handler: &CstNode, agent: Agent) -> bool {
    let handler = handler.to_serde_value().unwrap_or_default();
    let command = handler["command"].as_str().unwrap_or_default();
    let event = command
        .strip_prefix(&format!("aictx hook {} ", agent.name()))
        .map(|rest| rest.trim_end_matches(" || true"));
    event.is_some_and(|event| event.chars().all(char::is_alphabetic))
        || command.contains("/.claude/hooks/aictx_")
}

pub fn set_hooks(root: &CstObject, agent: Agent, is_wanted: bool) -> Outcome<()> {
    let mut missing = if is_wanted { catalog::hooks(agent) } else { Vec::new() };
    let mut has_removed = false;
    for event in root.object_value("hooks").iter().flat_map(CstObject::properties) {
        let Some((name, list)) = event.decoded_name().zip(event.array_value()) else { continue };
        let count = list.elements().len();
        for entry in list.elements() {
            let value = entry.to_serde_value();
            if let Some(index) = missing
                .iter()
                .position(|(event, wanted)| *event == name && Some(wanted) == value.as_ref())
            {
                missing.remove(index);
                continue;
            }
            let group = entry.as_object().and_then(|entry| entry.array_value("hooks"));
            let handlers = group.map_or(vec![entry.clone()], |group| group.elements());
            let ours = Vec::from_iter(
                handlers.iter().filter(|handler| is_our_handler(handler, agent)).cloned(),
            );
            match ours.len() {
                0 => {}
                all if all == handlers.len() => entry.remove(),
                _ => ours.into_iter().for_each(CstNode::remove),
            }
        }
        if count > 0 && is_bare(event.value()) {
            event.remove();
            has_removed = true;
        }
    }
    if is_wanted && catalog::is_flat(agent) && root.get("version").is_none() {
        root.append("version", 1.into());
    }
    for (event, entry) in missing {
        let hooks = root.object_value_or_create("hooks").ok_or("has `hooks` that are no object")?;
        hooks
            .array_value_or_create(event)
            .ok_or(format!("has `{event}` hooks that are no list"))?
            .append(input(&entry));
    }
    if has_removed {
        remove_if_bare(root, "hooks");
        if root.properties().len() == 1 {
            remove(root, "version");
        }
    }
    Ok(())
}
