//! The rows of `context-events.jsonl`: each thing that a launch was given in its brief, or fetched.
//!
//! In portable mode git shares this log. So a row names a record, a passage or code, and never has
//! its text, which may be private to one clone.

use serde::Serialize;

use crate::base::{RepoPath, Time};

/// What an event is about.
#[derive(Clone, Serialize)]
#[serde(tag = "source", rename_all = "snake_case")]
pub enum Source {
    /// The whole brief. `hash` is what `git hash-object` gives for `bootstrap.md`.
    Brief {
        bytes: usize,
        hash: String,
    },
    /// The facts that `session compact` wrote at that time.
    Facts {
        compacted_at: String,
        runs: usize,
    },
    Record {
        record_id: String,
    },
    /// A passage of that session's transcript.
    Transcript {
        session_id: String,
    },
    Code {
        path: RepoPath,
        line: u32,
        end_line: u32,
    },
    /// An aictx command, with the files that its reply was about.
    Lookup {
        command: String,
        query: String,
        paths: Vec<RepoPath>,
    },
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum EventType {
    Given,
    Fetched,
}

/// One row.
#[derive(Serialize)]
pub struct ContextEvent {
    /// `None` for a lookup that was made in the session's name between two launches.
    run_id: Option<String>,
    event_type: EventType,
    #[serde(flatten)]
    source: Source,
    created_at: String,
}

impl ContextEvent {
    pub fn now(run_id: Option<&str>, source: Source) -> Self {
        let event_type = match source {
            Source::Lookup { .. } => EventType::Fetched,
            _ => EventType::Given,
        };
        let created_at = Time::now().to_string();
        Self { run_id: run_id.map(Into::into), event_type, source, created_at }
    }
}
