//! A task's state, and how it is folded from the events in its log.

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::patch::{Field, Patch, Remark};
use crate::base::{RepoPath, Time, json};

/// A piece of work that may span many conversations.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Task {
    pub id: String,
    pub goal: String,
    pub status: TaskStatus,
    pub current_hypothesis: String,
    pub next_action: String,
    pub active_files: Vec<String>,
    pub verified: Vec<String>,
    pub unverified: Vec<String>,
    /// Approaches that were tried and given up. They are not paths of files.
    pub discarded_paths: Vec<String>,
    pub recommended_commands: Vec<String>,
    pub risks: Vec<String>,
    pub source_execution_ids: Vec<String>,
    pub uncertainties: Vec<Remark>,
    pub discarded_hypotheses: Vec<Remark>,
    pub created: Time,
    pub updated: Time,
    pub git_context: GitContext,
}

/// Where a task stands.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    Serialize,
    strum::Display,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum TaskStatus {
    #[default]
    InProgress,
    Resolved,
    Abandoned,
    Blocked,
    Paused,
}

/// One change, as it is stored in a task's log.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Event {
    pub row_id: String,
    /// One more than the highest that its writer had seen.
    pub clock: u64,
    pub time_ms: Time,
    #[serde(default)]
    pub values: Patch,
    #[serde(default)]
    pub git_context: GitContext,
}

/// Why an event was written.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum EventKind {
    Started,
    Updated,
    Resumed,
    Closed,
    /// The Python tool had changed the task's snapshot.
    Imported,
}

/// The state of git when a task was saved. It is kept as written, because the Python tool adds keys
/// of its own, and those must survive an export.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct GitContext(pub(in crate::store) Value);

/// The form in which we write a [`GitContext`].
#[derive(Serialize)]
#[serde(untagged)]
enum Captured<'a> {
    Repository {
        available: bool,
        branch: &'a str,
        head: &'a str,
        dirty: bool,
        changed_files: &'a [RepoPath],
        captured_at: String,
    },
    NoRepository {
        available: bool,
        reason: &'a str,
        captured_at: String,
    },
    Unknown {
        available: bool,
    },
}

impl GitContext {
    const MOST_FILES: usize = 20;

    pub fn new(branch: Option<&str>, head: Option<&str>, dirty: &[RepoPath], now: Time) -> Self {
        Self(json::value(Captured::Repository {
            available: true,
            branch: branch.unwrap_or("HEAD"),
            head: head.unwrap_or_default(),
            dirty: !dirty.is_empty(),
            changed_files: &dirty[..dirty.len().min(Self::MOST_FILES)],
            captured_at: now.to_string(),
        }))
    }

    pub fn without_git(now: Time) -> Self {
        let (reason, captured_at) = ("not a git repository", now.to_string());
        Self(json::value(Captured::NoRepository { available: false, reason, captured_at }))
    }

    pub fn is_available(&self) -> bool {
        self.0["available"] == true
    }

    /// `None` for a detached `HEAD`.
    pub fn branch(&self) -> Option<&str> {
        self.0["branch"].as_str().filter(|branch| !["", "HEAD"].contains(branch))
    }

    /// The commit, if no file differed from it.
    pub fn clean_head(&self) -> Option<&str> {
        self.0["head"].as_str().filter(|_| self.0["dirty"] != true)
    }
}

impl Task {
    /// The result is the same for any order of the events and any repeats. `None` if there are none.
    pub fn fold(id: &str, events: &[Event]) -> Option<Self> {
        let times = events.iter().map(|event| event.time_ms);
        let (created, updated) = times.minmax().into_option()?;
        let git_context = GitContext(json::value(Captured::Unknown { available: false }));
        let mut task = Self { id: id.into(), created, updated, git_context, ..Self::default() };
        for event in events.iter().sorted_by_key(|event| (event.clock, &event.row_id)) {
            for field in &event.values.0 {
                task.apply(field.clone());
            }
            if event.git_context.0.is_object() {
                task.git_context = event.git_context.clone();
            }
        }
        Some(task)
    }

    fn apply(&mut self, field: Field) {
        match field {
            Field::Goal(text) => self.goal = text,
            Field::Status(status) => self.status = status,
            Field::CurrentHypothesis(text) => self.current_hypothesis = text,
            Field::NextAction(text) => self.next_action = text,
            Field::ActiveFiles(items) => add(&mut self.active_files, items),
            Field::Verified(items) => add(&mut self.verified, items),
            Field::Unverified(items) => add(&mut self.unverified, items),
            Field::DiscardedPaths(items) => add(&mut self.discarded_paths, items),
            Field::RecommendedCommands(items) => add(&mut self.recommended_commands, items),
            Field::Risks(items) => add(&mut self.risks, items),
            Field::SourceExecutionIds(items) => add(&mut self.source_execution_ids, items),
            Field::Uncertainties(items) => add(&mut self.uncertainties, items),
            Field::DiscardedHypotheses(items) => add(&mut self.discarded_hypotheses, items),
        }
    }

    /// Every field, in the order in which a snapshot lists them.
    pub fn fields(&self) -> Patch {
        let task = self.clone();
        Patch(vec![
            Field::Goal(task.goal),
            Field::Status(task.status),
            Field::CurrentHypothesis(task.current_hypothesis),
            Field::NextAction(task.next_action),
            Field::ActiveFiles(task.active_files),
            Field::Verified(task.verified),
            Field::Unverified(task.unverified),
            Field::DiscardedPaths(task.discarded_paths),
            Field::RecommendedCommands(task.recommended_commands),
            Field::Risks(task.risks),
            Field::SourceExecutionIds(task.source_execution_ids),
            Field::Uncertainties(task.uncertainties),
            Field::DiscardedHypotheses(task.discarded_hypotheses),
        ])
    }

    pub fn files(&self) -> Vec<RepoPath> {
        self.active_files.iter().filter_map(|file| RepoPath::new(file)).unique().collect()
    }

    /// The names of the fields whose values differ from those of an earlier state.
    pub fn changed_since(&self, earlier: Option<&Self>) -> Vec<&'static str> {
        let earlier = earlier.map(Self::fields).unwrap_or_default();
        self.fields().0.iter().filter(|field| !earlier.0.contains(field)).map(Field::name).collect()
    }
}

impl AsRef<str> for Remark {
    fn as_ref(&self) -> &str {
        &self.text
    }
}

/// Appends items. One with the same text as a known item takes its place.
fn add<T: AsRef<str>>(known: &mut Vec<T>, items: Vec<T>) {
    for item in items {
        match known.iter_mut().find(|old| old.as_ref() == item.as_ref()) {
            Some(old) => *old = item,
            None => known.push(item),
        }
    }
}
