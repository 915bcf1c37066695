//! Accepts the arguments that the Python tool's MCP tools took, where ours differ. No schema lists
//! them, except `mode` of `aictx_messages_set`.

use itertools::Itertools;
use serde_json::{Map, Value};

use crate::base::{Error, Result};

type Arguments = Map<String, Value>;

/// Each argument of its task tools, with the field of a patch that it sets.
const PATCH_FIELDS: [(&str, &str); 7] = [
    ("hypothesis", "current_hypothesis"),
    ("next_action", "next_action"),
    ("files", "active_files"),
    ("risks", "risks"),
    ("verification", "verified"),
    ("summary", "verified"),
    ("discarded_hypotheses", "discarded_hypotheses"),
];
/// The same for `task_update` alone. The other task tools have parameters with these names.
const UPDATE_FIELDS: [(&str, &str); 2] = [("goal", "goal"), ("status", "status")];

/// Rewrites a tool's arguments as our parameters. `tool` is its name without the prefix.
pub fn translate(tool: &str, arguments: &mut Arguments) -> Result<()> {
    match tool {
        "resume" | "map_refresh" => mode_to_switch(arguments)?,
        "task_show" => {
            let id = take(arguments, "task_id");
            set(arguments, "id", id);
        }
        "task_start" => gather_patch(arguments, "initial_json", &[])?,
        "task_update" => gather_patch(arguments, "json_patch", &UPDATE_FIELDS)?,
        "task_close" => gather_patch(arguments, "json_patch", &[])?,
        "record_decision" | "record_handoff" | "record_failure" => translate_record(arguments),
        "finalize" => ignore(arguments, &["include_online_view"]),
        "view" => ignore(arguments, &["include_markdown", "include_mermaid"]),
        "lifecycle_status" => ignore(arguments, &["task"]),
        "continuity_quality" => ignore(arguments, &["task_type"]),
        "continuity_guard" => ignore(arguments, &["agent_id"]),
        _ => {}
    }
    Ok(())
}

/// Removes the `mode` of `messages_set`, and returns the operation that it chooses.
pub fn take_message_mode(arguments: &mut Arguments) -> Result<&'static str> {
    match take(arguments, "mode").as_ref().and_then(Value::as_str) {
        Some("muted") => Ok("messages mute"),
        Some("unmuted") => Ok("messages unmute"),
        _ => Err(Error::usage("`mode` must be muted or unmuted", "pass one of them")),
    }
}

/// `"mode": "full"` becomes `"full": true`, and likewise `brief`.
fn mode_to_switch(arguments: &mut Arguments) -> Result<()> {
    let Some(mode) = take(arguments, "mode") else { return Ok(()) };
    match mode.as_str() {
        Some(switch @ ("brief" | "full")) => set(arguments, switch, Some(true.into())),
        Some("standard" | "incremental") => {}
        _ => {
            return Err(Error::usage(
                "`mode` must be brief, standard, full or incremental",
                "leave it out, or pass `full`",
            ));
        }
    }
    Ok(())
}

/// Moves the arguments that are fields of a task into one patch, under `parameter`.
fn gather_patch(
    arguments: &mut Arguments,
    parameter: &str,
    more_fields: &[(&str, &str)],
) -> Result<()> {
    let mut patch = Map::new();
    for &(argument, field) in PATCH_FIELDS.iter().chain(more_fields) {
        let Some(value) = take(arguments, argument) else { continue };
        // Two arguments set `verified`, so it is gathered as a list.
        if let Some(Value::Array(earlier)) = patch.get_mut(field) {
            earlier.push(value);
        } else if field == "verified" {
            patch.insert(field.into(), Value::Array(vec![value]));
        } else {
            patch.insert(field.into(), value);
        }
    }
    ignore(arguments, &["task_type"]);
    if patch.is_empty() {
        return Ok(());
    }
    if arguments.contains_key(parameter) {
        let message = format!("`{parameter}` comes with fields that belong in it");
        return Err(Error::usage(message, "move them into it"));
    }
    arguments.insert(parameter.into(), patch.into());
    Ok(())
}

fn translate_record(arguments: &mut Arguments) {
    let title = take(arguments, "title");
    let text = ["decision", "summary", "error"].into_iter().find_map(|name| take(arguments, name));
    let details = [title, take(arguments, "rationale"), take(arguments, "blocked_on")];
    let detail = details.iter().flatten().filter_map(Value::as_str).join(": ");
    let translated = [
        ("text", text),
        ("detail", (!detail.is_empty()).then(|| detail.into())),
        ("files", take(arguments, "files")),
        ("commands", take(arguments, "command")),
        ("next_steps", take(arguments, "next_action")),
        ("errors", take(arguments, "risks")),
    ];
    // The Python tool's `scope` names a subsystem, so it is kept only if it is one of ours.
    arguments.retain(|name, value| {
        name != "scope" || ["repo", "user", "session"].iter().any(|scope| value == scope)
    });
    ignore(arguments, &["task_type"]);
    for (name, value) in translated {
        set(arguments, name, value);
    }
}

/// Removes an argument, and returns it unless it is null or an empty string.
fn take(arguments: &mut Arguments, name: &str) -> Option<Value> {
    arguments.remove(name).filter(|value| !value.is_null() && value != "")
}

fn set(arguments: &mut Arguments, name: &str, value: Option<Value>) {
    arguments.extend(value.map(|value| (name.to_owned(), value)));
}

fn ignore(arguments: &mut Arguments, names: &[&str]) {
    arguments.retain(|name, _| !names.contains(&name.as_str()));
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn translated(tool: &str, mut arguments: Value) -> Result<Value> {
        translate(tool, arguments.as_object_mut().unwrap()).map(|()| arguments)
    }

    #[test]
    fn the_fields_of_a_task_become_one_patch() {
        let given = json!({"status": "blocked", "verification": "a", "summary": "b", "risks": ""});
        assert_eq!(
            translated("task_close", given).unwrap(),
            json!({"status": "blocked", "json_patch": {"verified": ["a", "b"]}})
        );
        assert!(translated("task_update", json!({"goal": "a", "json_patch": {}})).is_err());
    }

    #[test]
    fn a_decision_keeps_its_title_and_loses_a_scope_that_is_not_ours() {
        let given = json!({"title": "a", "decision": "b", "rationale": "c", "scope": "billing"});
        assert_eq!(
            translated("record_decision", given).unwrap(),
            json!({"text": "b", "detail": "a: c"})
        );
    }
}
