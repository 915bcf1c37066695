//! Launches: each time that a provider was started in a session.

use serde::{Deserialize, Serialize};

use crate::base::process::limited::End;
use crate::base::{RepoPath, Time, text};
use crate::runner::event_log::LoggedEvent;
use crate::runner::provider::Usage;

/// One row of `launches.jsonl`. A launch is written as it starts and again as it ends.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Launch {
    pub run_id: String,
    pub provider: String,
    pub task: String,
    /// What the user said in a chat, if that is not the task.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub message: String,
    pub started_at: String,
    /// Orders the launches. It is later than that of the launch before, whatever the clock said.
    pub started_ms: Time,
    pub status: LaunchStatus,
    pub exit_code: Option<i32>,
    pub error: Option<String>,
    /// The start of the agent's last message.
    pub summary: String,
    pub files: Vec<RepoPath>,
    pub symbols: Vec<String>,
    /// The latest first.
    pub commands: Vec<String>,
    /// Whether its edits were looked for.
    pub refreshed: bool,
    pub usage: Usage,
}

impl Launch {
    /// What its agent was asked. In a chat, "undo that" is filed under the task before it.
    pub fn asked(&self) -> &str {
        if self.message.is_empty() { &self.task } else { &self.message }
    }

    /// What its agent said, from the session's events.
    pub fn messages_among(&self, events: &[LoggedEvent]) -> Vec<String> {
        let own = events.iter().filter(|event| event.run_id() == self.run_id);
        own.filter(|event| event.kind() == "text").map(LoggedEvent::details).collect()
    }

    /// Its error, unless that only repeats its status.
    pub fn failure(&self) -> Option<&str> {
        let was_stopped = matches!(self.status, LaunchStatus::TimedOut | LaunchStatus::Cancelled);
        self.error.as_deref().filter(|_| !was_stopped)
    }
}

/// The symbols, and then the files that hold none of them.
pub(super) fn changes(files: &[RepoPath], symbols: &[String]) -> Vec<String> {
    let has_no_symbol =
        |file: &&RepoPath| symbols.iter().all(|symbol| !symbol.starts_with(&format!("{file}#")));
    let files = files.iter().filter(has_no_symbol).map(ToString::to_string);
    symbols.iter().cloned().chain(files).collect()
}

/// How a launch stands.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum LaunchStatus {
    Running,
    Completed,
    Failed,
    TimedOut,
    Cancelled,
    /// aictx was killed before it could write how the launch ended.
    Interrupted,
    /// Written by another version of aictx, or empty if the row has none.
    #[serde(untagged)]
    #[strum(default)]
    Other(String),
}

impl Default for LaunchStatus {
    fn default() -> Self {
        Self::Other(String::new())
    }
}

impl LaunchStatus {
    /// For text, such as `timed out`. It is short, whatever another version wrote.
    pub fn words(&self) -> String {
        text::line(&self.to_string(), 12).replace('_', " ")
    }

    pub(super) fn from_end(end: End, has_fault: bool) -> Self {
        match end {
            End::Exited(_) if has_fault => Self::Failed,
            End::Exited(_) => Self::Completed,
            End::TimedOut => Self::TimedOut,
            End::Cancelled => Self::Cancelled,
        }
    }
}

/// One row for each launch, the oldest first. The row of its end counts before that of its start. A
/// launch with no end is interrupted, unless it is the last and the session is busy.
pub(super) fn from_rows(mut rows: Vec<Launch>, is_busy: bool) -> Vec<Launch> {
    rows.sort_by_cached_key(|row| {
        (row.started_ms, row.run_id.clone(), row.status == LaunchStatus::Running)
    });
    rows.dedup_by(|a, b| a.run_id == b.run_id);
    let ended = rows.len().saturating_sub(usize::from(is_busy));
    for launch in &mut rows[..ended] {
        if launch.status == LaunchStatus::Running {
            launch.status = LaunchStatus::Interrupted;
        }
    }
    rows
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::LaunchStatus::{Completed, Running};
    use super::*;

    #[test]
    fn only_the_last_launch_of_a_busy_session_is_running() {
        let row = |time: i64, status| Launch {
            run_id: time.to_string(),
            started_ms: Time(time),
            status,
            ..Launch::default()
        };
        let statuses = |is_busy| {
            let rows = vec![row(3, Running), row(1, Running), row(1, Completed), row(2, Running)];
            from_rows(rows, is_busy).iter().map(|launch| &launch.status).join(" ")
        };
        assert_eq!(statuses(true), "completed interrupted running");
        assert_eq!(statuses(false), "completed interrupted interrupted");
    }

    #[test]
    fn a_status_is_written_as_it_was_read() {
        for name in [r#""timed_out""#, r#""paused""#, r#""""#] {
            let status: LaunchStatus = serde_json::from_str(name).unwrap();
            assert_eq!(serde_json::to_string(&status).unwrap(), name);
            assert_eq!(format!("\"{status}\""), name);
        }
    }
}
