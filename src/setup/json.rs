//! Edits our entries in an agent's JSON settings. Comments, order and layout stay as they are.

use jsonc_parser::cst::{CstArray, CstNode, CstObject, CstRootNode};
use serde_json::Value;

use super::hooks::Hook;
use super::server::{Author, JsonEntry, ServersKey};
use super::wanted::Wanted;
use super::{hook_command, hooks, server};
use crate::base::agent::Agent;
use crate::base::json::{self, to_cst};

/// An error says what is wrong with the file, in words that can follow its name.
type EditResult<T> = Result<T, String>;

/// Returns the text with the MCP server's entry added or removed.
pub fn set_server(text: &str, key: ServersKey, wanted: Wanted) -> EditResult<String> {
    edit(text, |root| edit_server(root, key, wanted))
}

/// Returns the text with the agent's hook entries added or removed.
pub fn set_hooks(text: &str, agent: Agent, wanted: Wanted) -> EditResult<String> {
    edit(text, |root| edit_hooks(root, agent, wanted))
}

/// Changes the object that a text holds. If the change empties it, the result is an empty text.
fn edit(text: &str, change: impl FnOnce(&CstObject) -> EditResult<()>) -> EditResult<String> {
    let root = CstRootNode::parse(text, &json::lenient())
        .map_err(|cause| format!("is not valid JSON: {cause}"))?;
    let object = root.object_value_or_create().ok_or("does not hold a JSON object")?;
    let before = root.to_string();
    change(&object)?;
    let after = root.to_string();
    if after == before {
        return Ok(text.to_owned());
    }
    let is_emptied = after.split_whitespace().collect::<String>() == "{}";
    Ok(if is_emptied { String::new() } else { after })
}

fn edit_server(root: &CstObject, key: ServersKey, wanted: Wanted) -> EditResult<()> {
    let key_name: &str = key.into();
    let property = root.object_value(key_name).and_then(|servers| servers.get(server::NAME));
    let existing = property.as_ref().and_then(|property| property.value()?.to_serde_value());
    let author = existing.as_ref().map(server_author);
    match author {
        Some(Author::User) => return Ok(()),
        Some(Author::PythonTool) => remove(root, "_aictx"),
        Some(Author::Aictx(_)) | None => {}
    }
    let Wanted::Present { profile } = wanted else {
        if let Some(property) = property {
            property.remove();
            remove_if_empty(root, key_name);
        }
        return Ok(());
    };
    let entry = json::value(JsonEntry::new(key, server::choose_profile(profile, author)));
    match property {
        Some(_) if existing.as_ref() == Some(&entry) => {}
        Some(property) => property.set_value(to_cst(&entry)),
        None => {
            let servers = root
                .object_value_or_create(key_name)
                .ok_or(format!("has a `{key_name}` that is not an object"))?;
            servers.append(server::NAME, to_cst(&entry));
        }
    }
    Ok(())
}

fn server_author(entry: &Value) -> Author {
    let Some(fields) = entry.as_object() else { return Author::User };
    if entry["_aictx_managed"] == true {
        return Author::PythonTool;
    }
    let keys = Vec::from_iter(fields.keys().map(String::as_str));
    let mut words = Vec::new();
    for field in [&entry["command"], &entry["args"]] {
        match field.as_array() {
            Some(items) => words.extend(items.iter().filter_map(Value::as_str)),
            None => words.extend(field.as_str()),
        }
    }
    Author::identify(&keys, &words)
}

fn edit_hooks(root: &CstObject, agent: Agent, wanted: Wanted) -> EditResult<()> {
    let mut missing = if wanted.is_present() { hooks::for_agent(agent) } else { Vec::new() };
    let mut removed_an_event = false;
    for event in root.object_value("hooks").iter().flat_map(CstObject::properties) {
        let Some((name, list)) = event.decoded_name().zip(event.array_value()) else { continue };
        let had_entries = !list.elements().is_empty();
        remove_outdated_hooks(&list, &name, agent, &mut missing);
        if had_entries && is_empty(event.value()) {
            event.remove();
            removed_an_event = true;
        }
    }
    if wanted.is_present() && hooks::has_flat_format(agent) && root.get("version").is_none() {
        root.append("version", 1.into());
    }
    for Hook { event, entry } in missing {
        let events =
            root.object_value_or_create("hooks").ok_or("has a `hooks` that is not an object")?;
        let list = events
            .array_value_or_create(event)
            .ok_or(format!("has `{event}` hooks that are not a list"))?;
        list.append(to_cst(&json::value(entry)));
    }
    if removed_an_event {
        remove_if_empty(root, "hooks");
        if root.properties().len() == 1 {
            remove(root, "version");
        }
    }
    Ok(())
}

/// Goes through one event's list. An entry that is exactly as wanted stays, and is taken off
/// `missing`. Any other handler of ours is removed.
fn remove_outdated_hooks(list: &CstArray, event: &str, agent: Agent, missing: &mut Vec<Hook>) {
    for entry in list.elements() {
        let value = entry.to_serde_value();
        let is_this_entry =
            |hook: &Hook| hook.event == event && value == Some(json::value(&hook.entry));
        match missing.iter().position(is_this_entry) {
            Some(index) => drop(missing.remove(index)),
            None => remove_our_handlers(entry, agent),
        }
    }
}

/// Removes our handlers from an entry, or the whole entry if it has no others.
fn remove_our_handlers(entry: CstNode, agent: Agent) {
    let group = entry.as_object().and_then(|entry| entry.array_value("hooks"));
    let handlers = group.map_or(vec![entry.clone()], |group| group.elements());
    let (ours, others): (Vec<_>, Vec<_>) = handlers.into_iter().partition(|handler| {
        let handler = handler.to_serde_value().unwrap_or_default();
        hook_command::is_ours(handler["command"].as_str().unwrap_or_default(), agent)
    });
    if !ours.is_empty() && others.is_empty() {
        entry.remove();
    } else {
        ours.into_iter().for_each(CstNode::remove);
    }
}

fn remove(object: &CstObject, key: &str) {
    if let Some(property) = object.get(key) {
        property.remove();
    }
}

/// Whether a node is an object or a list with nothing in it, not even a comment.
fn is_empty(node: Option<CstNode>) -> bool {
    node.is_some_and(|node| {
        node.to_string().chars().all(|c| c.is_whitespace() || "{}[]".contains(c))
    })
}

fn remove_if_empty(object: &CstObject, key: &str) {
    if is_empty(object.get(key).and_then(|property| property.value())) {
        remove(object, key);
    }
}
