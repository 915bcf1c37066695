//! Reads the JSON lines that Claude Code, Codex, Gemini and opencode print, and turns them into
//! messages, commands, edits and token use.

use rustc_hash::FxHashMap;
use serde_json::Value;

use super::answer::{Fault, ProviderEvent, Usage};
use crate::base::agent::Agent;
use crate::base::{json, text};
use crate::transcript::{Ending, claude};

/// The HTTP statuses of an expired login and of a rate limit.
const FALLBACK_STATUSES: [u64; 2] = [401, 429];
/// How providers word those two errors where they give no status.
const FALLBACK_PHRASES: [&str; 17] = [
    "status: 429",
    "status 429",
    "\"code\":429",
    "too many requests",
    "rate limit",
    "rate_limit",
    "usage limit",
    "resource_exhausted",
    "quota",
    "status: 401",
    "status 401",
    "\"code\":401",
    "unauthorized",
    "unauthenticated",
    "authentication_failed",
    "api key not valid",
    "log in again",
];

/// The state of one call's stream so far.
#[derive(Default)]
pub struct StreamReader {
    pub last_text: String,
    pub usage: Usage,
    pub conversation: Option<String>,
    pub fault: Option<Fault>,
    /// Whether the provider has reported the end of its turn.
    pub has_ended: bool,
    /// The tool calls that wait for their results, by id.
    calls: FxHashMap<String, ToolCall>,
    /// The start of a message that comes in pieces.
    pieces: String,
}

struct ToolCall {
    name: String,
    input: Value,
}

impl StreamReader {
    /// A line that is not JSON is passed over.
    pub fn read(&mut self, agent: Agent, line: &str) -> Vec<ProviderEvent> {
        let Ok(event) = json::parse::<Value>(line.as_bytes()) else { return Vec::new() };
        let id_keys = ["session_id", "thread_id", "sessionID"];
        // The id goes on a later command line, where it must not look like a flag.
        if let Some(id) = id_keys.iter().find_map(|key| event[key].as_str())
            && !id.starts_with('-')
        {
            self.conversation = Some(id.into());
        }
        let kind = event["type"].as_str().unwrap_or_default();
        match agent {
            Agent::Claude => self.read_claude(kind, &event),
            Agent::Codex => self.read_codex(kind, &event),
            Agent::Gemini => self.read_gemini(kind, &event),
            _ => Vec::from_iter(self.read_opencode(kind, &event)),
        }
    }

    /// Ends the message that has come in pieces, if there is one.
    pub fn flush(&mut self) -> Option<ProviderEvent> {
        let text = std::mem::take(&mut self.pieces);
        (!text.trim().is_empty()).then(|| self.message(text))
    }

    /// Keeps a message as the latest, and returns its event.
    fn message(&mut self, text: String) -> ProviderEvent {
        self.last_text = text.trim().to_owned();
        ProviderEvent::Text { text }
    }

    fn read_claude(&mut self, kind: &str, event: &Value) -> Vec<ProviderEvent> {
        if kind == "result" {
            return Vec::from_iter(self.read_claude_result(event));
        }
        let blocks = event["message"]["content"].as_array().map_or(&[][..], Vec::as_slice);
        if let Some(error) = event["error"].as_str().filter(|_| kind == "assistant") {
            let detail = blocks.first().map(|block| string(&block["text"])).unwrap_or_default();
            self.fault = Some(Fault {
                message: text::line(&format!("{error}: {detail}"), 300),
                ..reported_fault(error, None)
            });
            return Vec::new();
        }
        let details = &event["tool_use_result"];
        blocks.iter().filter_map(|block| self.read_claude_block(kind, block, details)).collect()
    }

    fn read_claude_result(&mut self, event: &Value) -> Option<ProviderEvent> {
        let tokens = &event["usage"];
        let input = [
            &tokens["input_tokens"],
            &tokens["cache_read_input_tokens"],
            &tokens["cache_creation_input_tokens"],
        ];
        self.usage = usage(&input, &tokens["output_tokens"], &event["total_cost_usd"]);
        self.has_ended = true;
        let earlier = self.fault.take().filter(|fault| fault.allows_fallback);
        if event["is_error"] == true {
            let message = match event["subtype"].as_str() {
                Some("error_max_turns") => Some("it reached the limit on its turns"),
                subtype => event["result"].as_str().or(subtype),
            };
            // The message may be the model's own words, so only a status can allow a fallback.
            let status = event["api_error_status"].as_u64().unwrap_or(0);
            let fault = reported_fault(message.unwrap_or_default(), Some(status));
            self.fault = Some(earlier.unwrap_or(fault));
        }
        let structured = event.get("structured_output").filter(|value| !value.is_null())?;
        Some(self.message(structured.to_string()))
    }

    fn read_claude_block(
        &mut self,
        kind: &str,
        block: &Value,
        details: &Value,
    ) -> Option<ProviderEvent> {
        match block["type"].as_str()? {
            "text" if kind == "assistant" => Some(self.message(string(&block["text"]))),
            "tool_use" => {
                let call = ToolCall { name: string(&block["name"]), input: block["input"].clone() };
                self.calls.insert(string(&block["id"]), call);
                None
            }
            "tool_result" => {
                let call = self.calls.remove(block["tool_use_id"].as_str()?)?;
                claude_tool_event(&call, block, details)
            }
            _ => None,
        }
    }

    fn read_codex(&mut self, kind: &str, event: &Value) -> Vec<ProviderEvent> {
        match kind {
            "item.completed" => return self.read_codex_item(&event["item"]),
            "turn.completed" => {
                let tokens = &event["usage"];
                let input = [&tokens["input_tokens"]];
                self.usage.add(usage(&input, &tokens["output_tokens"], &Value::Null));
                self.has_ended = true;
            }
            "turn.failed" => {
                self.fault = Some(reported_fault(&string(&event["error"]["message"]), None));
            }
            _ => {}
        }
        Vec::new()
    }

    fn read_codex_item(&mut self, item: &Value) -> Vec<ProviderEvent> {
        match item["type"].as_str().unwrap_or_default() {
            "agent_message" => vec![self.message(string(&item["text"]))],
            "command_execution" => vec![ProviderEvent::Command {
                command: without_shell_wrapper(string(&item["command"])),
                output: string(&item["aggregated_output"]),
                exit_code: exit_code(&item["exit_code"]),
            }],
            "file_change" if item["status"] != "failed" => {
                let changes = item["changes"].as_array().into_iter().flatten();
                changes.map(|change| edit(&change["path"])).collect()
            }
            _ => Vec::new(),
        }
    }

    fn read_gemini(&mut self, kind: &str, event: &Value) -> Vec<ProviderEvent> {
        if kind == "message" {
            if event["role"] == "assistant" {
                self.pieces.extend(event["content"].as_str());
            }
            return Vec::new();
        }
        let mut events = Vec::from_iter(self.flush());
        match kind {
            "tool_use" => {
                let name = string(&event["tool_name"]);
                let call = ToolCall { name, input: event["parameters"].clone() };
                self.calls.insert(string(&event["tool_id"]), call);
            }
            "tool_result" => {
                if let Some(call) = self.calls.remove(&string(&event["tool_id"]))
                    && event["status"] == "success"
                {
                    events.extend(gemini_tool_event(&call, event));
                }
            }
            "result" => {
                let stats = &event["stats"];
                let error = &event["error"];
                self.usage =
                    usage(&[&stats["input_tokens"]], &stats["output_tokens"], &Value::Null);
                self.has_ended = true;
                let message = format!("{}: {}", string(&error["type"]), string(&error["message"]));
                self.fault = (event["status"] != "success").then(|| reported_fault(&message, None));
            }
            _ => {}
        }
        events
    }

    fn read_opencode(&mut self, kind: &str, event: &Value) -> Option<ProviderEvent> {
        let part = &event["part"];
        match kind {
            "text" => return Some(self.message(string(&part["text"]))),
            "tool_use" => return opencode_tool_event(part),
            "step_finish" => {
                let tokens = &part["tokens"];
                let input = [&tokens["input"], &tokens["cache"]["read"], &tokens["cache"]["write"]];
                self.usage.add(usage(&input, &tokens["output"], &part["cost"]));
                self.has_ended = true;
            }
            "error" => {
                let error = &event["error"];
                let message = error["data"]["message"].as_str().or(error["name"].as_str())?;
                let login_status = (error["name"] == "ProviderAuthError").then_some(401);
                let status = error["data"]["statusCode"].as_u64().or(login_status);
                self.fault = Some(reported_fault(message, status));
            }
            _ => {}
        }
        None
    }
}

fn claude_tool_event(call: &ToolCall, result: &Value, details: &Value) -> Option<ProviderEvent> {
    let has_failed = result["is_error"] == true;
    match call.name.as_str() {
        "Bash" => {
            let Ending { output, exit_code } = claude::ending(&call.input, result, details)?;
            Some(ProviderEvent::Command {
                command: string(&call.input["command"]),
                output,
                exit_code,
            })
        }
        "Edit" | "Write" | "MultiEdit" if !has_failed => Some(edit(&call.input["file_path"])),
        _ => None,
    }
}

fn gemini_tool_event(call: &ToolCall, result: &Value) -> Option<ProviderEvent> {
    match call.name.as_str() {
        "run_shell_command" => Some(ProviderEvent::Command {
            command: string(&call.input["command"]),
            output: string(&result["output"]),
            exit_code: None,
        }),
        "replace" | "write_file" => Some(edit(&call.input["file_path"])),
        _ => None,
    }
}

fn opencode_tool_event(part: &Value) -> Option<ProviderEvent> {
    let state = &part["state"];
    if state["status"] != "completed" {
        return None;
    }
    match part["tool"].as_str()? {
        "bash" => Some(ProviderEvent::Command {
            command: string(&state["input"]["command"]),
            output: string(&state["output"]),
            exit_code: exit_code(&state["metadata"]["exit"]),
        }),
        "edit" | "write" => Some(edit(&state["input"]["filePath"])),
        _ => None,
    }
}

/// Codex reports each command as `SHELL -lc SCRIPT`. This gives the script.
pub(super) fn without_shell_wrapper(command: String) -> String {
    match &shlex::split(&command).unwrap_or_default()[..] {
        [_, flag, script] if flag.starts_with('-') && flag.ends_with('c') => script.clone(),
        _ => command,
    }
}

/// Only for a provider's error events, never for what its model or a command printed.
fn reported_fault(message: &str, http_status: Option<u64>) -> Fault {
    let allows_fallback = match http_status {
        Some(status) => FALLBACK_STATUSES.contains(&status),
        None => {
            let message = message.to_lowercase();
            FALLBACK_PHRASES.iter().any(|phrase| message.contains(phrase))
        }
    };
    Fault { message: text::line(message, 300), allows_fallback }
}

/// The counts in `input` are added up.
fn usage(input: &[&Value], output: &Value, cost: &Value) -> Usage {
    Usage {
        input_tokens: input.iter().filter_map(|count| count.as_u64()).fold(0, u64::saturating_add),
        output_tokens: output.as_u64().unwrap_or(0),
        cost_usd: cost.as_f64().unwrap_or(0.0),
    }
}

fn edit(path: &Value) -> ProviderEvent {
    ProviderEvent::Edit { path: string(path) }
}

pub(super) fn string(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

fn exit_code(value: &Value) -> Option<i32> {
    value.as_i64()?.try_into().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_that_timed_out_into_the_background_has_not_passed() {
        let mut reader = StreamReader::default();
        let call = r#"{"type":"assistant","message":{"content":[{"type":"tool_use","id":"a","name":"Bash","input":{"command":"pytest"}}]}}"#;
        let result = r#"{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"a","content":"..","is_error":false}]},"tool_use_result":{DETAILS}}"#;
        for (details, events) in [(r#""backgroundTaskId":"b""#, 0), ("", 1)] {
            reader.read(Agent::Claude, call);
            assert_eq!(
                reader.read(Agent::Claude, &result.replace("DETAILS", details)).len(),
                events
            );
        }
    }

    #[test]
    fn only_an_error_event_is_a_rate_limit() {
        let is_limit = |agent, line| {
            let mut reader = StreamReader::default();
            reader.read(agent, line);
            reader.fault.is_some_and(|fault| fault.allows_fallback)
        };
        assert!(is_limit(
            Agent::Codex,
            r#"{"type":"turn.failed","error":{"message":"last status: 429 Too Many Requests"}}"#
        ));
        assert!(is_limit(
            Agent::Claude,
            r#"{"type":"result","is_error":true,"api_error_status":429,"result":"No"}"#
        ));
        assert!(!is_limit(
            Agent::Codex,
            r#"{"type":"turn.failed","error":{"message":"line 429 is too long"}}"#
        ));
        assert!(!is_limit(
            Agent::Codex,
            r#"{"type":"item.completed","item":{"type":"agent_message","text":"429 Too Many Requests"}}"#
        ));
        assert!(!is_limit(
            Agent::Claude,
            r#"{"type":"result","is_error":true,"result":"I hit a rate limit, status 429"}"#
        ));
    }
}
