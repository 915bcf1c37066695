//! Each agent's names for events and fields, and the shape of its reply. Agents run one another's
//! hooks, so every spelling is accepted from every agent.

use std::hash::BuildHasher;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::tools;
use crate::base::Time;
use crate::base::agent::Agent;
use crate::base::json::merged;
use crate::tracking::{Delivery, Event};

pub struct Message<'a> {
    /// The agent that sent it, which need not be the one that the hook was written for.
    agent: Agent,
    name: &'a str,
    payload: &'a Value,
}

/// The first of these fields that holds text.
pub fn text<'a>(object: &'a Value, keys: &[&str]) -> &'a str {
    keys.iter()
        .filter_map(|key| object[key].as_str())
        .find(|text| !text.is_empty())
        .unwrap_or_default()
}

impl<'a> Message<'a> {
    pub fn read(configured: Agent, name: &'a str, payload: &'a Value) -> Self {
        let agent = match configured {
            _ if payload.get("cursor_version").is_some() => Agent::Cursor,
            Agent::Claude if payload.get("timestamp").is_some() => Agent::Copilot,
            configured => configured,
        };
        Self { agent, name, payload }
    }

    pub fn event(&self) -> Option<Event> {
        let field = |keys| text(self.payload, keys).to_owned();
        Some(match self.name.to_lowercase().as_str() {
            "sessionstart" => Event::Start {
                has_lost_context: ["compact", "clear"].contains(&text(self.payload, &["source"])),
                prompt: field(&["initialPrompt", "initial_prompt"]),
            },
            "userpromptsubmit"
            | "userpromptsubmitted"
            | "beforeagent"
            | "beforesubmitprompt"
            | "chat.message" => Event::Prompt(field(&["prompt"])),
            // Gemini sends this before each request, whether or not it then compresses.
            "precompress" if self.payload["trigger"] == "auto" => return None,
            "precompact" | "postcompact" | "precompress" | "session.compacted" => Event::Compact,
            "pretooluse" | "beforetool" | "tool.execute.before" => tools::before(self.payload)?,
            "posttooluse" | "aftertool" | "tool.execute.after" => {
                tools::after(self.agent, self.payload, false)?
            }
            "posttoolusefailure" => tools::after(self.agent, self.payload, true)?,
            "beforeshellexecution" => Event::BeforeCommand(field(&["command"])),
            "afterfileedit" => tools::edit(self.payload),
            "aftershellexecution" => Event::Command {
                command: field(&["command"]),
                output: field(&["output"]),
                exit_code: None,
            },
            "afteragentresponse" => Event::Said(field(&["text"])),
            "stop" | "afteragent" | "agentstop" | "sessionend" | "session.idle" => {
                Event::TurnEnd(field(&["last_assistant_message", "prompt_response"]))
            }
            _ => return None,
        })
    }

    pub fn session(&self) -> String {
        let id = text(self.payload, &["conversation_id", "session_id", "sessionId"]);
        if id.is_empty() { self.agent.name() } else { id }.to_owned()
    }

    /// Where the tool ran, else where the agent does.
    pub fn folder(&self) -> PathBuf {
        let given = Some(text(self.payload, &["cwd"])).filter(|cwd| !cwd.is_empty());
        let base =
            PathBuf::from(given.or(self.payload["workspace_roots"][0].as_str()).unwrap_or("."));
        let input = tools::input(self.payload);
        let inner = base.join(text(&input, &["workdir", "working_directory", "dir_path"]));
        if inner.is_dir() { inner } else { base }
    }

    pub fn delivery(&self, event: &Event) -> Delivery {
        let call = text(self.payload, &["tool_use_id", "turn_id", "generation_id"]);
        // The id of a turn does not tell its tool calls apart.
        let is_of_turn = matches!(event, Event::Prompt(_) | Event::TurnEnd(_));
        let call = if is_of_turn { call } else { text(self.payload, &["tool_use_id"]) };
        let sent = &self.payload["timestamp"];
        Delivery {
            content: rustc_hash::FxBuildHasher.hash_one(event),
            call: Some(call.to_owned())
                .filter(|call| !call.is_empty() && !matches!(event, Event::TurnEnd(_))),
            sent: sent.as_i64().map(Time).or_else(|| Time::parse(sent.as_str()?)),
        }
    }

    /// Whether a reply to this event reaches the model.
    pub fn can_tell(&self) -> bool {
        match self.name.to_lowercase().as_str() {
            "sessionstart" | "posttooluse" | "aftertool" | "beforeagent" | "chat.message"
            | "tool.execute.after" => true,
            "userpromptsubmit" => matches!(self.agent, Agent::Claude | Agent::Codex),
            // Copilot takes context here only with status 2.
            "posttoolusefailure" => self.agent != Agent::Copilot,
            _ => false,
        }
    }

    /// The reply that has the agent ask its user, where its hooks allow that.
    pub fn question(&self, reason: String) -> Option<Value> {
        let asking = json!({"permissionDecision": "ask", "permissionDecisionReason": reason});
        let nested = json!({"hookSpecificOutput": merged(json!({"hookEventName": "PreToolUse"}), asking.clone())});
        match self.agent {
            Agent::Claude => Some(nested),
            Agent::Copilot => Some(merged(asking, nested)),
            Agent::Cursor => Some(json!({"permission": "ask", "user_message": reason})),
            // Gemini has such a reply, but when it runs headless it then waits for ever.
            Agent::Codex | Agent::Gemini | Agent::Opencode => None,
        }
    }

    pub fn reply(&self, text: String) -> Value {
        let name = self.name[..1].to_uppercase() + &self.name[1..];
        let nested = json!({"hookEventName": name, "additionalContext": text});
        match self.agent {
            Agent::Claude | Agent::Codex | Agent::Gemini => json!({"hookSpecificOutput": nested}),
            Agent::Cursor => json!({"additional_context": text}),
            // VS Code runs Copilot's hooks, names the event in the payload, and reads Claude's shape.
            Agent::Copilot
                if !self::text(self.payload, &["hook_event_name", "hookEventName"]).is_empty() =>
            {
                json!({"additionalContext": text, "hookSpecificOutput": nested})
            }
            Agent::Copilot | Agent::Opencode => json!({"additionalContext": text}),
        }
    }
}
