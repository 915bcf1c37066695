//! Each agent's names for events and fields. Agents run one another's hooks, so every spelling is
//! accepted from every agent.

use std::hash::BuildHasher;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::payload::{self, text, tool_input};
use super::{reply, shell, tools};
use crate::base::Time;
use crate::base::agent::Agent;
use crate::tracking::{Delivery, Event, preamble};
use crate::transcript::{Ending, claude};

/// One event as an agent sent it.
pub struct Message<'a> {
    /// The agent that sent it, which need not be the one that the hook was written for.
    agent: Agent,
    /// The agent's name for the event.
    name: &'a str,
    payload: &'a Value,
}

impl<'a> Message<'a> {
    /// `configured` is the agent that the hook was set up for. The payload may show another.
    pub fn read(configured: Agent, name: &'a str, payload: &'a Value) -> Self {
        let agent = match configured {
            _ if payload.get("cursor_version").is_some() => Agent::Cursor,
            Agent::Claude if payload.get("timestamp").is_some() => Agent::Copilot,
            configured => configured,
        };
        Self { agent, name, payload }
    }

    /// `None` for an event that we have no use for.
    pub fn event(&self) -> Option<Event> {
        let field = |keys| text(self.payload, keys).to_owned();
        let command = || shell::line(self.agent, self.payload, self.payload);
        Some(match self.name.to_lowercase().as_str() {
            "sessionstart" => Event::Start {
                has_lost_context: ["compact", "clear"].contains(&text(self.payload, &["source"])),
                prompt: preamble::typed(text(self.payload, &["initialPrompt", "initial_prompt"])),
            },
            "userpromptsubmit"
            | "userpromptsubmitted"
            | "beforeagent"
            | "beforesubmitprompt"
            | "chat.message" => prompt(text(self.payload, &["prompt"])),
            "subagentstart" => Event::SubagentStart,
            // Gemini sends this before each request, whether or not it then compresses.
            "precompress" if self.payload["trigger"] == "auto" => return None,
            "precompact" | "postcompact" | "precompress" | "session.compacted" => Event::Compact,
            "pretooluse" | "beforetool" | "tool.execute.before" => {
                tools::before(self.agent, self.payload)?
            }
            "posttooluse" | "aftertool" | "tool.execute.after" => {
                tools::after(self.agent, self.payload, false)?
            }
            "posttoolusefailure" => tools::after(self.agent, self.payload, true)?,
            "beforeshellexecution" => Event::BeforeCommand(command()),
            "afterfileedit" => Event::Edit(tools::edit(self.payload)),
            "aftershellexecution" => Event::Command {
                command: command(),
                ending: Ending { output: field(&["output"]), exit_code: None },
            },
            "afteragentresponse" => Event::Message(field(&["text"])),
            "stop" | "afteragent" | "agentstop" | "sessionend" | "session.idle" => {
                Event::TurnEnd(field(&["last_assistant_message", "prompt_response"]))
            }
            _ => return None,
        })
    }

    /// The conversation's id, or the agent's name if it gives none.
    pub fn session(&self) -> String {
        let id = text(self.payload, &["conversation_id", "session_id", "sessionId"]);
        if id.is_empty() { self.agent.name() } else { id }.to_owned()
    }

    /// The folder in which the tool ran, or else the agent's own.
    pub fn folder(&self) -> PathBuf {
        let base = PathBuf::from(payload::folder(self.payload));
        let input = tool_input(self.payload);
        let inner = base.join(text(&input, &["workdir", "working_directory", "dir_path"]));
        if inner.is_dir() { inner } else { base }
    }

    /// What identifies this event, so that it counts once even if several hooks deliver it.
    pub fn delivery(&self, event: &Event) -> Delivery {
        let call = match event {
            Event::TurnEnd(_) => "",
            Event::Prompt(_) => text(self.payload, &["tool_use_id", "turn_id", "generation_id"]),
            // The id of a turn does not tell its tool calls apart.
            _ => text(self.payload, &["tool_use_id"]),
        };
        let sent = &self.payload["timestamp"];
        let subagent = Some(text(self.payload, &["agent_id"])).filter(|id| !id.is_empty());
        Delivery {
            content: rustc_hash::FxBuildHasher.hash_one((event, subagent)),
            subagent: subagent.map(Into::into),
            call: (!call.is_empty()).then(|| call.to_owned()),
            sent: sent.as_i64().map(Time).or_else(|| Time::parse(sent.as_str()?)),
        }
    }

    /// Whether a reply to this event reaches the model.
    pub fn reply_reaches_model(&self) -> bool {
        match self.name.to_lowercase().as_str() {
            "sessionstart" | "posttooluse" | "aftertool" | "beforeagent" | "chat.message"
            | "tool.execute.after" => true,
            "userpromptsubmit" | "subagentstart" => {
                matches!(self.agent, Agent::Claude | Agent::Codex)
            }
            "pretooluse" => matches!(self.agent, Agent::Claude | Agent::Codex | Agent::Copilot),
            // Copilot takes context here only with status 2.
            "posttoolusefailure" => self.agent != Agent::Copilot,
            _ => false,
        }
    }

    /// The reply that makes the agent ask its user, if its hooks allow that.
    pub fn question(&self, reason: String) -> Option<Value> {
        reply::question(self.agent, &reason)
    }

    /// The reply where there is nothing to say. Cursor is reported to block a command on an empty one.
    pub fn empty_reply(agent: &str, name: &str) -> Option<Value> {
        (agent == Agent::Cursor.name() && name == "beforeShellExecution").then(|| json!({}))
    }

    /// The reply that adds a note to the model's context.
    pub fn reply(&self, note: String) -> Value {
        let event_name = self.name[..1].to_uppercase() + &self.name[1..];
        // Unlike Copilot's own program, VS Code names the event in the payload.
        let is_from_vs_code = !text(self.payload, &["hook_event_name", "hookEventName"]).is_empty();
        reply::added_context(self.agent, &event_name, is_from_vs_code, &note)
    }
}

/// Claude Code reports the end of a background command as if it were a prompt.
fn prompt(text: &str) -> Event {
    let ended = claude::notifications(text).into_iter().map(|it| (it.id.to_owned(), it.ending()));
    match Vec::from_iter(ended) {
        ended if ended.is_empty() => Event::Prompt(preamble::typed(text)),
        ended => Event::BackgroundEnd(ended),
    }
}
