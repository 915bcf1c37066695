//! Each provider's stream of events, as text, commands, edits and token use.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Agent;
use crate::base::text;

#[derive(Debug, Clone, PartialEq)]
pub enum Said {
    Text { text: String },
    Command { command: String, output: String, exit_code: Option<i32> },
    Edit { path: String },
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Usage {
    /// Those read from a cache included.
    pub input_tokens: u64,
    pub output_tokens: u64,
    /// Only where the provider states it.
    pub cost_usd: f64,
}

impl Usage {
    pub fn add(&mut self, more: Self) {
        self.input_tokens = self.input_tokens.saturating_add(more.input_tokens);
        self.output_tokens = self.output_tokens.saturating_add(more.output_tokens);
        self.cost_usd += more.cost_usd;
    }

    fn of(input: &[&Value], output: &Value, cost: &Value) -> Self {
        let input_tokens =
            input.iter().filter_map(|count| count.as_u64()).fold(0, u64::saturating_add);
        Self {
            input_tokens,
            output_tokens: output.as_u64().unwrap_or(0),
            cost_usd: cost.as_f64().unwrap_or(0.0),
        }
    }
}

#[derive(Debug, Clone, PartialEq)]
pub struct Fault {
    pub message: String,
    /// A rate limit or an expired login, which another provider would not have.
    pub is_providers_own: bool,
}

impl Fault {
    pub fn other(message: String) -> Self {
        Self { message, is_providers_own: false }
    }

    /// Only for a provider's error events, never for what its model or a command printed.
    fn reported(message: &str, status: Option<u64>) -> Self {
        let signs = [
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
        let lower = message.to_lowercase();
        let is_providers_own = status.map_or_else(
            || signs.iter().any(|sign| lower.contains(sign)),
            |status| [401, 429].contains(&status),
        );
        Self { message: text::line(message, 300), is_providers_own }
    }
}

#[derive(Default)]
pub struct Reader {
    pub last_text: String,
    pub usage: Usage,
    pub conversation: Option<String>,
    pub fault: Option<Fault>,
    /// Whether it has said that its turn is over.
    pub has_ended: bool,
    /// The input of each tool call that waits for its result.
    calls: FxHashMap<String, (String, Value)>,
    /// A message that comes in pieces.
    pieces: String,
}

fn string(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

fn code(value: &Value) -> Option<i32> {
    value.as_i64()?.try_into().ok()
}

impl Reader {
    pub fn read(&mut self, agent: Agent, line: &str) -> Vec<Said> {
        let Ok(event) = crate::base::json::parse::<Value>(line.as_bytes()) else {
            return Vec::new();
        };
        let id =
            ["session_id", "thread_id", "sessionID"].iter().find_map(|key| event[key].as_str());
        self.conversation =
            id.filter(|id| !id.starts_with('-')).map(Into::into).or(self.conversation.take());
        let kind = event["type"].as_str().unwrap_or_default();
        match agent {
            Agent::Claude => self.claude(kind, &event),
            Agent::Codex => self.codex(kind, &event),
            Agent::Gemini => self.gemini(kind, &event),
            _ => Vec::from_iter(self.opencode(kind, &event)),
        }
    }

    pub fn say(&mut self, text: String) -> Said {
        self.last_text = text.trim().to_owned();
        Said::Text { text }
    }

    pub fn flush(&mut self) -> Option<String> {
        Some(std::mem::take(&mut self.pieces)).filter(|text| !text.trim().is_empty())
    }

    fn claude(&mut self, kind: &str, event: &Value) -> Vec<Said> {
        if kind == "result" {
            let used = &event["usage"];
            let input = [
                &used["input_tokens"],
                &used["cache_read_input_tokens"],
                &used["cache_creation_input_tokens"],
            ];
            (self.usage, self.has_ended) =
                (Usage::of(&input, &used["output_tokens"], &event["total_cost_usd"]), true);
            let failed = Fault::reported(
                event["result"].as_str().or(event["subtype"].as_str()).unwrap_or_default(),
                event["api_error_status"].as_u64().or(Some(0)),
            );
            self.fault = (event["is_error"] == true).then(|| {
                self.fault.take().filter(|fault| fault.is_providers_own).unwrap_or(failed)
            });
            return Vec::from_iter(
                event
                    .get("structured_output")
                    .filter(|value| !value.is_null())
                    .map(|value| self.say(value.to_string())),
            );
        }
        let blocks = event["message"]["content"].as_array().map_or(&[][..], Vec::as_slice);
        if let Some(error) = event["error"].as_str().filter(|_| kind == "assistant") {
            let told = blocks.first().map(|block| string(&block["text"])).unwrap_or_default();
            self.fault = Some(Fault {
                message: text::line(&format!("{error}: {told}"), 300),
                ..Fault::reported(error, None)
            });
            return Vec::new();
        }
        let read = |block: &Value| match block["type"].as_str()? {
            "text" if kind == "assistant" => Some(self.say(string(&block["text"]))),
            "tool_use" => self
                .calls
                .insert(string(&block["id"]), (string(&block["name"]), block["input"].clone()))
                .and(None),
            "tool_result" => {
                let (name, input) = self.calls.remove(block["tool_use_id"].as_str()?)?;
                let (output, has_failed) = (string(&block["content"]), block["is_error"] == true);
                let stated = || output.strip_prefix("Exit code ")?.lines().next()?.parse().ok();
                match name.as_str() {
                    "Bash" if input["run_in_background"] != true => {
                        // With no status it was refused, and never ran.
                        let exit_code = if has_failed { Some(stated()?) } else { Some(0) };
                        Some(Said::Command {
                            command: string(&input["command"]),
                            output,
                            exit_code,
                        })
                    }
                    "Edit" | "Write" | "MultiEdit" if !has_failed => {
                        Some(Said::Edit { path: string(&input["file_path"]) })
                    }
                    _ => None,
                }
            }
            _ => None,
        };
        blocks.iter().filter_map(read).collect()
    }

    fn codex(&mut self, kind: &str, event: &Value) -> Vec<Said> {
        let item = &event["item"];
        match (kind, item["type"].as_str().unwrap_or_default()) {
            ("item.completed", "agent_message") => return vec![self.say(string(&item["text"]))],
            ("item.completed", "command_execution") => {
                // It wraps each command in a shell.
                let words =
                    shlex::split(item["command"].as_str().unwrap_or_default()).unwrap_or_default();
                let command = match &words[..] {
                    [_, flag, script] if flag.starts_with('-') && flag.ends_with('c') => {
                        script.clone()
                    }
                    _ => string(&item["command"]),
                };
                return vec![Said::Command {
                    command,
                    output: string(&item["aggregated_output"]),
                    exit_code: code(&item["exit_code"]),
                }];
            }
            ("item.completed", "file_change") if item["status"] != "failed" => {
                return item["changes"]
                    .as_array()
                    .into_iter()
                    .flatten()
                    .map(|change| Said::Edit { path: string(&change["path"]) })
                    .collect();
            }
            ("turn.completed", _) => {
                self.usage.add(Usage::of(
                    &[&event["usage"]["input_tokens"]],
                    &event["usage"]["output_tokens"],
                    &Value::Null,
                ));
                self.has_ended = true;
            }
            ("turn.failed", _) => {
                self.fault = Some(Fault::reported(&string(&event["error"]["message"]), None))
            }
            _ => {}
        }
        Vec::new()
    }

    fn gemini(&mut self, kind: &str, event: &Value) -> Vec<Said> {
        if kind == "message" {
            self.pieces.extend(event["content"].as_str().filter(|_| event["role"] == "assistant"));
            return Vec::new();
        }
        let mut said = Vec::from_iter(self.flush().map(|text| self.say(text)));
        match kind {
            "tool_use" => drop(self.calls.insert(
                string(&event["tool_id"]),
                (string(&event["tool_name"]), event["parameters"].clone()),
            )),
            "tool_result" => {
                let call = self
                    .calls
                    .remove(&string(&event["tool_id"]))
                    .filter(|_| event["status"] == "success");
                said.extend(call.and_then(|(name, input)| match name.as_str() {
                    "run_shell_command" => Some(Said::Command {
                        command: string(&input["command"]),
                        output: string(&event["output"]),
                        exit_code: None,
                    }),
                    "replace" | "write_file" => {
                        Some(Said::Edit { path: string(&input["file_path"]) })
                    }
                    _ => None,
                }));
            }
            "result" => {
                let stats = &event["stats"];
                (self.usage, self.has_ended) = (
                    Usage::of(&[&stats["input_tokens"]], &stats["output_tokens"], &Value::Null),
                    true,
                );
                let error = format!(
                    "{}: {}",
                    string(&event["error"]["type"]),
                    string(&event["error"]["message"])
                );
                self.fault = (event["status"] != "success").then(|| Fault::reported(&error, None));
            }
            _ => {}
        }
        said
    }

    fn opencode(&mut self, kind: &str, event: &Value) -> Option<Said> {
        let (part, state) = (&event["part"], &event["part"]["state"]);
        match (kind, part["tool"].as_str().filter(|_| state["status"] == "completed")) {
            ("text", _) => return Some(self.say(string(&part["text"]))),
            ("tool_use", Some("bash")) => {
                let (command, output) =
                    (string(&state["input"]["command"]), string(&state["output"]));
                return Some(Said::Command {
                    command,
                    output,
                    exit_code: code(&state["metadata"]["exit"]),
                });
            }
            ("tool_use", Some("edit" | "write")) => {
                return Some(Said::Edit { path: string(&state["input"]["filePath"]) });
            }
            ("step_finish", _) => {
                let tokens = &part["tokens"];
                self.usage.add(Usage::of(
                    &[&tokens["input"], &tokens["cache"]["read"], &tokens["cache"]["write"]],
                    &tokens["output"],
                    &part["cost"],
                ));
                self.has_ended = true;
            }
            ("error", _) => {
                let (error, data) = (&event["error"], &event["error"]["data"]);
                let status = data["statusCode"]
                    .as_u64()
                    .or((error["name"] == "ProviderAuthError").then_some(401));
                self.fault = Some(Fault::reported(
                    data["message"].as_str().or(error["name"].as_str())?,
                    status,
                ));
            }
            _ => {}
        }
        None
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_error_event_is_a_rate_limit() {
        let is_limit = |agent, line| {
            let mut reader = Reader::default();
            reader.read(agent, line);
            reader.fault.is_some_and(|fault| fault.is_providers_own)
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
