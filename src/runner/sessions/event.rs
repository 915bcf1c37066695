//! The events that a session writes to `turns.jsonl`.

use serde::Serialize;

use super::launch::LaunchStatus;

/// One step of a session.
#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum SessionEvent<'a> {
    /// A launch has started with this task.
    Task { text: String },
    /// A message from the agent.
    Text { text: String },
    /// The agent has run a command.
    Command { command: String, exit_code: Option<i32> },
    /// The agent has edited a file.
    Edit { path: String },
    /// The agent has looked something up with an aictx command.
    Lookup { command: &'a str, text: String },
    /// A launch has ended.
    Status { status: &'a LaunchStatus, error: Option<&'a str> },
}

/// An event, with the launch that it belongs to.
#[derive(Serialize)]
pub struct SessionEventRow<'a> {
    /// A lookup has none, since it is logged by another process, which knows only the session.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run_id: Option<&'a str>,
    #[serde(flatten)]
    pub event: SessionEvent<'a>,
}
