//! The paths under `.aictx/` that several parts of the store need, and which of them git tracks.

use super::record::{Body, Kind, Row};
use crate::base::root::INIT_MARKER;
use crate::base::store_dir::STORE_FOLDER;

/// Holds the version of the store's format.
pub const FORMAT_FILE: &str = "records/format.json";
/// The folder with each task's log, `ID.events.jsonl`, and its export, `ID.json`.
pub const TASKS: &str = "tasks/threads";
/// Each task's log where the journal cannot be written. See `Log::private_path`.
pub const PRIVATE_TASKS: &str = "local/journal/tasks";
pub const SESSIONS: &str = "sessions";
pub const RECIPES: &str = "recipes";
pub const JOBS: &str = "local/jobs";
pub const LOCK: &str = "local/lock";
pub const WORKTREE_FILE: &str = "local/worktree-id";
/// Each line starts with the id of a row that waits to be shared.
pub const OUTBOX: &str = "local/outbox";
/// Each line is the id of a row that has been shared.
pub const SHARED_IDS: &str = "local/shared";

/// Whole files that git tracks beside the logs. They rarely change, so they merge as usual.
const PORTABLE_FILES: [&str; 6] = [
    INIT_MARKER,
    FORMAT_FILE,
    "repo_map/config.json",
    "config.json",
    "recipes/*.json",
    "sessions/*/manifest.json",
];

/// One of the logs of records.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Log {
    Strategies,
    Failures,
    Handoffs,
    Decisions,
    /// Notes, findings and verdicts.
    Events,
}

impl Log {
    pub const ALL: [Self; 5] =
        [Self::Strategies, Self::Failures, Self::Handoffs, Self::Decisions, Self::Events];

    pub fn of_row(row: &Row) -> Self {
        match &row.body {
            Body::Occurrence(occurrence) => Self::of_kind(occurrence.kind),
            Body::Verdict(_) | Body::Repeat(_) => Self::Events,
        }
    }

    pub fn of_kind(kind: Kind) -> Self {
        match kind {
            Kind::Strategy => Self::Strategies,
            Kind::Failure => Self::Failures,
            Kind::Handoff => Self::Handoffs,
            Kind::Decision => Self::Decisions,
            Kind::Note | Kind::Finding => Self::Events,
        }
    }

    /// Its path under `.aictx/`.
    pub fn path(self) -> &'static str {
        match self {
            Self::Strategies => "strategy_memory/strategies.jsonl",
            Self::Failures => "failure_memory/failure_patterns.jsonl",
            Self::Handoffs => "continuity/handoffs.jsonl",
            Self::Decisions => "continuity/decisions.jsonl",
            Self::Events => "records/events.jsonl",
        }
    }

    /// The path of a log that git never tracks. It has the rows of session scope, and stands in for
    /// the journal where that cannot be written.
    pub fn private_path(self) -> String {
        format!("local/journal/{}", self.path().rsplit('/').next().unwrap_or_default())
    }
}

/// The folders that hold records, tasks, sessions or recipes, each after the one around it.
pub fn folders() -> impl Iterator<Item = &'static str> {
    let of_logs = Log::ALL.iter().filter_map(|log| log.path().split('/').next());
    ["", "local", "local/journal", "tasks", TASKS, SESSIONS, RECIPES].into_iter().chain(of_logs)
}

/// The path of a task's log in `TASKS` or `PRIVATE_TASKS`.
pub fn task_log(folder: &str, id: &str) -> String {
    format!("{folder}/{id}.events.jsonl")
}

/// The id of the task whose log or export has this path.
pub fn task_id_in(path: &str) -> Option<&str> {
    let (_, name) = path.rsplit_once('/').filter(|(it, _)| [TASKS, PRIVATE_TASKS].contains(it))?;
    name.strip_suffix(".events.jsonl").or(name.strip_suffix(".json"))
}

/// A path under `.aictx/` as a path from the repository's root.
pub fn from_root(relative: &str) -> String {
    format!("{STORE_FOLDER}/{relative}")
}

/// Patterns for the logs that git tracks in portable mode, and merges by keeping the lines of both
/// sides.
pub fn portable_logs() -> Vec<String> {
    let others = [&task_log(TASKS, "*"), "sessions/*/*.jsonl"].map(from_root);
    Log::ALL.map(Log::path).map(from_root).into_iter().chain(others).collect()
}

/// Patterns for everything that git tracks in portable mode.
pub fn portable_patterns() -> Vec<String> {
    portable_logs().into_iter().chain(PORTABLE_FILES.map(from_root)).collect()
}
