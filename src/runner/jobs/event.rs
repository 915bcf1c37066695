//! The events that a job writes to its log.

use std::path::Path;

use serde::Serialize;

use super::job::Status;
use super::results::GateStatus;
use crate::base::{path, redact, text};
use crate::runner::provider::ProviderEvent;

/// How much of one message or command an event keeps.
const EVENT_BYTES: usize = 16 << 10;

/// One step of a job.
#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum JobEvent<'a> {
    /// The first event. It is a `status` event with no `error` field.
    #[serde(rename = "status")]
    Submitted { status: Status },
    /// The job's status has changed.
    Status { status: Status, error: Option<&'a str> },
    /// A provider is about to run.
    Provider { provider: &'a str },
    /// A provider is at its rate limit or logged out, and another takes over.
    Fallback { from: &'a str, to: &'a str, reason: &'a str },
    /// A message from the agent.
    Text { text: String },
    /// The agent or the gate has run a command.
    Command { command: String, exit_code: Option<i32> },
    /// The agent has edited a file.
    Edit { path: String },
    /// The navigator of a pair has judged the patch.
    Verdict { round: u32, verdict: &'a NavigatorVerdict, feedback: String },
    /// A pass of a review is about to start.
    Pass { pass: &'a str },
    /// The gate has ended.
    Gate { status: &'a GateStatus },
}

/// What the navigator of a pair makes of a patch.
#[derive(Serialize, strum::EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum NavigatorVerdict {
    Approve,
    /// Counts as `Approve`.
    Apply,
    Revise,
    /// Counts as `Revise`.
    Retry,
    /// Any other word, which fails the job.
    #[serde(untagged)]
    #[strum(default)]
    Other(String),
}

impl JobEvent<'_> {
    /// `folder` is where the provider runs. A path inside it is made relative.
    pub fn from_provider(event: &ProviderEvent, folder: &Path) -> Self {
        let shortened = |text: &str| text::cut(&redact::text(text), EVENT_BYTES);
        match event {
            ProviderEvent::Text { text } => Self::Text { text: shortened(text) },
            ProviderEvent::Command { command, exit_code, .. } => {
                Self::Command { command: shortened(command), exit_code: *exit_code }
            }
            ProviderEvent::Edit { path } => {
                Self::Edit { path: path::shown_from(folder, path.as_ref()) }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn row(event: JobEvent) -> String {
        serde_json::to_string(&event).unwrap()
    }

    #[test]
    fn only_the_first_status_event_has_no_error_field() {
        assert_eq!(
            row(JobEvent::Submitted { status: Status::Pending }),
            r#"{"type":"status","status":"pending"}"#
        );
        assert_eq!(
            row(JobEvent::Status { status: Status::Running, error: None }),
            r#"{"type":"status","status":"running","error":null}"#
        );
    }

    #[test]
    fn an_edit_inside_the_worktree_has_a_relative_path() {
        let edit = |path: &str| {
            let event = ProviderEvent::Edit { path: path.into() };
            row(JobEvent::from_provider(&event, Path::new("/tree")))
        };
        assert_eq!(edit("/tree/src/a.py"), r#"{"type":"edit","path":"src/a.py"}"#);
        assert_eq!(edit("/other/a.py"), r#"{"type":"edit","path":"/other/a.py"}"#);
    }
}
