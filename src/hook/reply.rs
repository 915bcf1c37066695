//! The JSON that each agent expects from a hook.

use serde::Serialize;
use serde_json::Value;

use crate::base::agent::Agent;
use crate::base::json;

/// A reply in Claude's format, which several agents read. Copilot reads the same fields at the top
/// level, so either part can be left out.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Reply<'a, T> {
    #[serde(flatten)]
    top_level: Option<T>,
    #[serde(skip_serializing_if = "Option::is_none")]
    hook_specific_output: Option<Nested<'a, T>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Nested<'a, T> {
    hook_event_name: &'a str,
    #[serde(flatten)]
    fields: T,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "camelCase")]
struct AddedContext<'a> {
    additional_context: &'a str,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "camelCase")]
struct Question<'a> {
    permission_decision: Permission,
    permission_decision_reason: &'a str,
}

#[derive(Serialize)]
#[serde(untagged)]
enum CursorReply<'a> {
    AddedContext { additional_context: &'a str },
    Question { permission: Permission, user_message: &'a str },
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
enum Permission {
    Ask,
}

/// The reply that adds text to the model's context. `is_from_vs_code` matters only for Copilot,
/// whose hooks VS Code also runs; VS Code reads Claude's format.
pub fn added_context(agent: Agent, event_name: &str, is_from_vs_code: bool, text: &str) -> Value {
    let fields = AddedContext { additional_context: text };
    let nested = Some(Nested { hook_event_name: event_name, fields });
    json::value(match agent {
        Agent::Cursor => {
            return json::value(CursorReply::AddedContext { additional_context: text });
        }
        Agent::Claude | Agent::Codex | Agent::Gemini => {
            Reply { top_level: None, hook_specific_output: nested }
        }
        Agent::Copilot if is_from_vs_code => {
            Reply { top_level: Some(fields), hook_specific_output: nested }
        }
        Agent::Copilot | Agent::Opencode => {
            Reply { top_level: Some(fields), hook_specific_output: None }
        }
    })
}

/// The reply that makes the agent ask its user before a command runs, if its hooks allow that.
pub fn question(agent: Agent, reason: &str) -> Option<Value> {
    let permission = Permission::Ask;
    let fields = Question { permission_decision: permission, permission_decision_reason: reason };
    let nested = Some(Nested { hook_event_name: "PreToolUse", fields });
    Some(match agent {
        Agent::Claude => json::value(Reply { top_level: None, hook_specific_output: nested }),
        Agent::Copilot => {
            json::value(Reply { top_level: Some(fields), hook_specific_output: nested })
        }
        Agent::Cursor => json::value(CursorReply::Question { permission, user_message: reason }),
        // Gemini has such a reply, but when it runs headless it then waits for ever.
        Agent::Codex | Agent::Gemini | Agent::Opencode => return None,
    })
}
