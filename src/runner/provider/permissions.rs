//! Claude Code's questions about permission. Its standard input stays open during a watched call,
//! and both sides write lines of JSON, as its SDKs do.

use serde::Serialize;
use serde_json::Value;

use super::activity::{ToolCall, Watcher};
use crate::base::json;
use crate::base::settings::Mode;

/// Has Claude Code show us each shell line first. Where it may edit, it would run `rm -r` unasked.
const ADD_HOOK: &str = r#"{"type":"control_request","request_id":"aictx","request":{"subtype":"initialize","hooks":{"PreToolUse":[{"matcher":"Bash|PowerShell","hookCallbackIds":["shell"]}]}}}"#;

/// A line for Claude Code.
#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Line<'a> {
    User { message: Message<'a> },
    ControlResponse { response: Response<'a> },
}

#[derive(Serialize)]
struct Message<'a> {
    role: &'static str,
    content: &'a str,
}

#[derive(Serialize)]
#[serde(tag = "subtype", rename_all = "snake_case")]
enum Response<'a> {
    Success { request_id: &'a Value, response: Decision<'a> },
    Error { request_id: &'a Value, error: &'static str },
}

#[derive(Serialize)]
#[serde(tag = "behavior", rename_all = "snake_case", rename_all_fields = "camelCase")]
enum Decision<'a> {
    Allow {
        updated_input: &'a Value,
    },
    Deny {
        message: &'static str,
    },
    /// The hook's reply.
    #[serde(untagged)]
    Hook {
        #[serde(skip_serializing_if = "Option::is_none")]
        hook_specific_output: Option<HookDecision>,
    },
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct HookDecision {
    hook_event_name: &'static str,
    permission_decision: &'static str,
}

const ASK: HookDecision =
    HookDecision { hook_event_name: "PreToolUse", permission_decision: "ask" };

/// The lines that begin a turn.
pub fn first_lines(prompt: &str) -> String {
    let prompt = Line::User { message: Message { role: "user", content: prompt } };
    format!("{ADD_HOOK}\n{}\n", json::value(prompt))
}

/// The line that answers an event, if it is a question. Claude Code waits until it gets one.
pub fn answer_line(event: &Value, watcher: &dyn Watcher) -> Option<String> {
    if event["type"] != "control_request" {
        return None;
    }
    let request_id = &event["request_id"];
    let response = match decide(&event["request"], watcher) {
        Some(response) => Response::Success { request_id, response },
        None => Response::Error { request_id, error: "aictx chat does not support this request" },
    };
    Some(format!("{}\n", json::value(Line::ControlResponse { response })))
}

fn decide<'a>(request: &'a Value, watcher: &dyn Watcher) -> Option<Decision<'a>> {
    let input = &request["input"];
    Some(match request["subtype"].as_str()? {
        "hook_callback" => {
            let call = ToolCall::new(&input["tool_name"], &input["tool_input"]);
            let must_ask = watcher.mode() == Mode::Safe && call.danger().is_some();
            Decision::Hook { hook_specific_output: must_ask.then_some(ASK) }
        }
        "can_use_tool" if watcher.permits(&ToolCall::new(&request["tool_name"], input)) => {
            Decision::Allow { updated_input: input }
        }
        "can_use_tool" => Decision::Deny { message: "The user did not allow this." },
        _ => return None,
    })
}
