//! What a person who watches a provider sees of it: its words as they come, and every tool call.
//! `stream` reads the same lines for what is recorded.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde_json::Value;

use super::stream::{string, without_shell_wrapper};
use crate::base::agent::Agent;
use crate::base::settings::Mode;
use crate::commands::destructive::{self, Danger};
use crate::commands::windows::dialect;

/// A person who follows a call, and answers the provider's questions.
pub trait Watcher: Send + Sync {
    fn see(&self, activity: Activity);
    /// Whether the provider may make a call that its own settings do not allow unasked.
    fn permits(&self, call: &ToolCall) -> bool;
    /// The mode that the provider's hooks are to use.
    fn mode(&self) -> Mode;
}

/// One thing that a provider says or does.
#[derive(Debug, PartialEq)]
pub enum Activity {
    /// The next piece of a message.
    Text(String),
    MessageEnded,
    ToolBegan(ToolCall),
    ToolEnded(ToolCall),
}

/// A call of one of the provider's tools. Its output is empty until it has ended.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct ToolCall {
    pub name: String,
    pub input: Value,
    pub output: String,
    pub has_failed: bool,
}

impl ToolCall {
    pub(super) fn new(name: &Value, input: &Value) -> Self {
        Self { name: string(name), input: input.clone(), ..Self::default() }
    }

    fn with_one_input(name: &str, key: &str, value: String) -> Self {
        Self { name: name.into(), input: Value::from_iter([(key, value)]), ..Self::default() }
    }

    fn ended(self, output: String, has_failed: bool) -> Activity {
        Activity::ToolEnded(Self { output, has_failed, ..self })
    }

    /// The shell line, if the tool runs one.
    pub fn command(&self) -> Option<&str> {
        self.input["command"].as_str()
    }

    /// Why its shell line may do lasting harm, if it may.
    pub fn danger(&self) -> Option<Danger> {
        let line = self.command()?;
        match self.name.as_str() {
            "PowerShell" => destructive::find(&dialect::as_powershell(line)),
            _ => destructive::find(line),
        }
    }
}

/// The state of one call's stream so far.
#[derive(Default)]
pub struct ActivityReader {
    /// The tool calls that wait for their results, by id.
    calls: FxHashMap<String, ToolCall>,
    /// Whether Claude Code has sent the current message in pieces. It then repeats it whole.
    has_pieces: bool,
}

impl ActivityReader {
    pub fn read(&mut self, agent: Agent, event: &Value) -> Vec<Activity> {
        let kind = event["type"].as_str().unwrap_or_default();
        match agent {
            Agent::Claude => self.read_claude(kind, event),
            Agent::Codex => read_codex(kind, &event["item"]),
            Agent::Gemini => Vec::from_iter(self.read_gemini(kind, event)),
            _ => read_opencode(kind, &event["part"]),
        }
    }

    fn begin(&mut self, id: &Value, call: ToolCall) -> Activity {
        self.calls.insert(string(id), call.clone());
        Activity::ToolBegan(call)
    }

    fn read_claude(&mut self, kind: &str, event: &Value) -> Vec<Activity> {
        // A subagent's words are not the answer, and an error is shown when the call ends.
        let is_answer = event["parent_tool_use_id"].is_null() && event["error"].is_null();
        if let Some(piece) = event["event"]["delta"]["text"].as_str().filter(|_| is_answer) {
            self.has_pieces = true;
            return vec![Activity::Text(piece.into())];
        }
        let mut seen = Vec::new();
        for block in event["message"]["content"].as_array().into_iter().flatten() {
            match block["type"].as_str().unwrap_or_default() {
                "text" if kind == "assistant" && is_answer => {
                    if !std::mem::take(&mut self.has_pieces) {
                        seen.push(Activity::Text(string(&block["text"])));
                    }
                    seen.push(Activity::MessageEnded);
                }
                "tool_use" => {
                    let call = ToolCall::new(&block["name"], &block["input"]);
                    seen.push(self.begin(&block["id"], call));
                }
                "tool_result" => {
                    let call = self.calls.remove(&string(&block["tool_use_id"]));
                    let output = content_text(&block["content"]);
                    seen.extend(call.map(|call| call.ended(output, block["is_error"] == true)));
                }
                _ => {}
            }
        }
        seen
    }

    fn read_gemini(&mut self, kind: &str, event: &Value) -> Option<Activity> {
        match kind {
            "message" if event["role"] == "assistant" => {
                Some(Activity::Text(string(&event["content"])))
            }
            "tool_use" => {
                let call = ToolCall::new(&event["tool_name"], &event["parameters"]);
                Some(self.begin(&event["tool_id"], call))
            }
            "tool_result" => {
                let call = self.calls.remove(&string(&event["tool_id"]))?;
                let output = event["error"].get("message").unwrap_or(&event["output"]);
                Some(call.ended(string(output), event["status"] != "success"))
            }
            _ => None,
        }
    }
}

fn read_codex(kind: &str, item: &Value) -> Vec<Activity> {
    let has_ended = kind == "item.completed";
    let (call, output) = match item["type"].as_str().unwrap_or_default() {
        "agent_message" if has_ended => return whole_message(&item["text"]),
        "command_execution" => {
            let command = without_shell_wrapper(string(&item["command"]));
            (
                ToolCall::with_one_input("shell", "command", command),
                string(&item["aggregated_output"]),
            )
        }
        "file_change" => {
            let changes = item["changes"].as_array().into_iter().flatten();
            let paths = changes.map(|change| string(&change["path"])).join(", ");
            (ToolCall::with_one_input("edit", "path", paths), String::new())
        }
        "mcp_tool_call" => {
            let output = item["error"].get("message").unwrap_or(&item["result"]["content"]);
            (ToolCall::new(&item["tool"], &item["arguments"]), content_text(output))
        }
        "web_search" => {
            (ToolCall::with_one_input("search", "query", string(&item["query"])), String::new())
        }
        _ => return Vec::new(),
    };
    let has_failed = item["status"] == "failed" || item["status"] == "declined";
    vec![if has_ended { call.ended(output, has_failed) } else { Activity::ToolBegan(call) }]
}

fn read_opencode(kind: &str, part: &Value) -> Vec<Activity> {
    let state = &part["state"];
    match kind {
        "text" => whole_message(&part["text"]),
        "tool_use" => {
            let has_failed = state["status"] == "error"
                || state["metadata"]["exit"].as_i64().is_some_and(|code| code != 0);
            let output = string(state.get("error").unwrap_or(&state["output"]));
            vec![ToolCall::new(&part["tool"], &state["input"]).ended(output, has_failed)]
        }
        _ => Vec::new(),
    }
}

fn whole_message(text: &Value) -> Vec<Activity> {
    vec![Activity::Text(string(text)), Activity::MessageEnded]
}

/// A tool's result is a text, or a list of blocks of which some are texts.
fn content_text(content: &Value) -> String {
    match content.as_array() {
        Some(blocks) => blocks.iter().filter_map(|block| block["text"].as_str()).join("\n"),
        None => string(content),
    }
}
