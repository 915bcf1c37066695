//! The arguments that the Python tool's MCP tools took, where ours differ. No schema lists them.

use serde_json::{Map, Value, json};

use crate::base::{Error, Result};

/// Rewrites a tool's arguments, and gives the operation if they choose it.
pub fn translate(tool: &str, arguments: &mut Map<String, Value>) -> Result<Option<&'static str>> {
    let mut take =
        |name: &str| arguments.remove(name).filter(|value| !value.is_null() && value != "");
    let mut ours = json!({});
    let unused: &[&str] = match tool {
        "resume" | "map_refresh" => {
            match take("mode").as_ref().map(Value::as_str) {
                Some(Some(mode @ ("brief" | "full"))) => ours[mode] = true.into(),
                Some(Some("standard" | "incremental")) | None => {}
                Some(_) => {
                    return Err(Error::usage(
                        "there is no such `mode`",
                        "leave it out, or pass `full`",
                    ));
                }
            }
            &[]
        }
        "messages_set" => {
            return match take("mode").as_ref().and_then(Value::as_str) {
                Some("muted") => Ok(Some("messages mute")),
                Some("unmuted") => Ok(Some("messages unmute")),
                _ => Err(Error::usage("`mode` must be muted or unmuted", "pass one of them")),
            };
        }
        "task_show" => {
            ours["id"] = json!(take("task_id"));
            &[]
        }
        "task_start" | "task_update" | "task_close" => {
            let keys = [
                ("hypothesis", "current_hypothesis"),
                ("next_action", "next_action"),
                ("files", "active_files"),
                ("risks", "risks"),
                ("verification", "verified"),
                ("summary", "verified"),
                ("discarded_hypotheses", "discarded_hypotheses"),
                ("goal", "goal"),
                ("status", "status"),
            ];
            let keys = &keys[..if tool == "task_update" { keys.len() } else { keys.len() - 2 }];
            let mut patch = Map::new();
            for (key, value) in keys.iter().filter_map(|(theirs, key)| Some((*key, take(theirs)?)))
            {
                match patch.get_mut(key).and_then(Value::as_array_mut) {
                    Some(earlier) => earlier.push(value),
                    None => drop(patch.insert(
                        key.into(),
                        if key == "verified" { json!([value]) } else { value },
                    )),
                }
            }
            let name = if tool == "task_start" { "initial_json" } else { "json_patch" };
            if !patch.is_empty() && arguments.contains_key(name) {
                return Err(Error::usage(
                    format!("`{name}` comes with fields that belong in it"),
                    "move them into it",
                ));
            }
            ours[name] = json!((!patch.is_empty()).then_some(patch));
            &["task_type"]
        }
        "record_decision" | "record_handoff" | "record_failure" => {
            let title = take("title");
            let text = ["decision", "summary", "error"].into_iter().find_map(&mut take);
            let detail = [title, take("rationale"), take("blocked_on")].into_iter().flatten();
            let detail = Vec::from_iter(detail.filter_map(|text| Some(text.as_str()?.to_owned())))
                .join(": ");
            ours = json!({"text": text, "detail": detail, "files": take("files"), "commands": take("command"), "next_steps": take("next_action"), "errors": take("risks")});
            // The Python tool's `scope` names a subsystem.
            arguments.retain(|key, value| {
                key != "scope" || ["repo", "user", "session"].iter().any(|scope| value == scope)
            });
            &["task_type"]
        }
        "finalize" => &["include_online_view"],
        "view" => &["include_markdown", "include_mermaid"],
        "lifecycle_status" => &["task"],
        "continuity_quality" => &["task_type"],
        "continuity_guard" => &["agent_id"],
        _ => &[],
    };
    arguments.retain(|key, _| !unused.contains(&key.as_str()));
    arguments.extend(
        ours.as_object()
            .into_iter()
            .flatten()
            .filter(|(_, value)| !value.is_null() && *value != "")
            .map(|(key, value)| (key.clone(), value.clone())),
    );
    Ok(None)
}
