//! What the store holds: rows as they are appended, and the records that they fold into.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::{RepoPath, Time, hash, words};

/// The most anchors that a record has.
pub const MOST_ANCHORS: usize = 5;
/// What the summary of a fix holds when nothing could be tied to the failure.
pub const UNKNOWN_CAUSE: &str = "cause is unknown";

#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Failure,
    Finding,
    Decision,
    #[default]
    Note,
    Strategy,
    Handoff,
}

impl Kind {
    pub const ALL: [Self; 6] =
        [Self::Failure, Self::Finding, Self::Decision, Self::Note, Self::Strategy, Self::Handoff];

    pub fn name(self) -> &'static str {
        ["failure", "finding", "decision", "note", "strategy", "handoff"][self as usize]
    }

    /// Whether records of this kind have a status.
    pub fn is_problem(self) -> bool {
        matches!(self, Self::Failure | Self::Finding)
    }

    pub fn id(self, key: &str) -> String {
        format!("{}::{key}", self.name())
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    #[default]
    Repo,
    User,
    Session,
}

#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Open,
    Flaky,
    Resolved,
    // Never stored: it depends on today's code and date.
    Stale,
}

impl Status {
    pub fn name(self) -> &'static str {
        ["open", "flaky", "resolved", "stale"][self as usize]
    }
}

/// A place in the code as it was when a record was made.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Anchor {
    pub path: RepoPath,
    /// `None` for a whole file.
    pub symbol: Option<String>,
    pub kind: String,
    pub signature: String,
    pub line: u32,
    /// How many other symbols of the file had the same name.
    pub twins: u32,
    pub blob: String,
    pub commit: String,
    /// The hash of the body's tokens; empty where the writer did not know the code.
    pub body: String,
    pub sketch: String,
    /// Of the twins that had the same signature too: how many were above it, and how many in all.
    pub order: (u32, u32),
    /// Marks of the look-alikes that existed beside it.
    pub rivals: String,
}

impl Anchor {
    /// `PATH#SYMBOL`. The ids of some records are made from it.
    pub fn address(&self) -> String {
        format!("{}#{}", self.path, self.symbol.as_deref().unwrap_or_default())
    }

    /// Equal for anchors that were made on the same code in the same place.
    pub fn identity(&self) -> u64 {
        let symbol = self.symbol.as_deref().unwrap_or_default();
        [&*self.path, symbol, &self.signature, &self.body]
            .iter()
            .fold(hash::mix(self.twins.into(), self.order.0.into()), hash::chain)
    }
}

/// Where a row was written.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Origin {
    pub branch: String,
    pub commit: String,
    pub worktree: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Fix {
    pub summary: String,
    pub files: Vec<RepoPath>,
    pub symbols: Vec<String>,
    /// A few lines of the diff.
    pub excerpt: String,
}

impl Fix {
    pub fn is_at(&self, path: &RepoPath, symbol: Option<&str>) -> bool {
        self.files.contains(path) && self.symbols.iter().any(|name| Some(name.as_str()) == symbol)
    }
}

/// What a run showed of a failure, which decides what later run can settle it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct FailureDetails {
    pub class: Class,
    /// The reader that recognised it, and the program that was run.
    pub tool: String,
    pub program: String,
    /// The hash of its error, less what differs from run to run.
    pub message: String,
    /// The test as its runner names it.
    pub name: String,
    pub case: String,
    pub scope: Vec<String>,
    /// The test as the map names it.
    pub test_file: Option<RepoPath>,
    pub test_symbol: String,
    /// How many tests that run ran, and how many it skipped or deselected.
    pub ran: usize,
    pub left_out: usize,
    pub uncommitted: bool,
    /// Whether the test was committed before the code that failed it.
    pub committed_test: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Class {
    Test,
    Compile,
    Lint,
    /// Many tests, and one cause outside the repository.
    Outside,
    #[default]
    #[serde(other)]
    Crash,
}

/// One occurrence of a record.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Occurrence {
    pub kind: Kind,
    pub scope: Scope,
    /// The session that a record of session scope belongs to.
    pub owner: String,
    pub summary: String,
    pub detail: String,
    /// What wrote it: `finalize`, `run`, `observe`, `manual`, or `python` for the Python tool.
    pub source: String,
    pub origin: Origin,
    pub execution: String,
    pub goal: String,
    /// The task that was active for it, if any.
    pub task_id: String,
    pub task_type: String,
    /// The files that were named, those in `edited` among them.
    pub files: Vec<RepoPath>,
    pub edited: Vec<RepoPath>,
    /// Where `commands` and `tests` ran.
    pub folder: RepoPath,
    pub commands: Vec<String>,
    pub tests: Vec<String>,
    pub errors: Vec<String>,
    pub next_steps: Vec<String>,
    /// A handoff's work is finished, or the Python tool has marked a failure resolved.
    pub finished: bool,
    /// A pass of its tests was observed, not only reported.
    pub verified: bool,
    pub anchors: Vec<Anchor>,
    /// Set on a failure that was observed, and not reported.
    pub failure: Option<FailureDetails>,
}

impl Occurrence {
    /// The area of the repository that it is about, by the Python tool's rule.
    pub fn area(&self) -> String {
        self.files.first().map_or("unknown", area_of).to_owned()
    }
}

pub fn area_of(path: &RepoPath) -> &str {
    let depth = if ["src", "tests", "docs"].iter().any(|top| path.is_in(top)) { 2 } else { 1 };
    path.match_indices('/').nth(depth - 1).map_or(path, |(end, _)| &path[..end])
}

/// Equal for two wordings of a goal that differ only in case, spacing and punctuation.
pub fn goal_key(goal: &str) -> String {
    hash::hex(hash::of(words::normalise(&crate::base::redact::text(goal))))
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Row {
    pub id: String,
    pub record: String,
    pub time: Time,
    pub body: Body,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Body {
    Occurrence(Box<Occurrence>),
    Verdict(Box<Verdict>),
}

/// A statement about the occurrences that it lists. It says nothing of any other, so an occurrence that
/// a merge brings later reopens the record.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Verdict {
    pub kind: VerdictKind,
    pub covers: Vec<String>,
    pub scope: Scope,
    pub fix: Option<Fix>,
    pub anchors: Vec<Anchor>,
    /// The task that reports it.
    pub goal: String,
}

impl Verdict {
    /// One that covers nothing yet.
    pub fn new(kind: VerdictKind) -> Self {
        Self {
            kind,
            covers: Vec::new(),
            scope: Scope::Repo,
            fix: None,
            anchors: Vec::new(),
            goal: String::new(),
        }
    }

    pub fn resolved(fix: Fix, anchors: Vec<Anchor>) -> Self {
        Self { fix: Some(fix), anchors, ..Self::new(VerdictKind::Resolved) }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum VerdictKind {
    Resolved,
    /// It passed once with no change to its code.
    Flaky,
    /// A `finalize` has made an observed failure known beyond its work tree.
    Reported,
    Forgotten,
}

impl Row {
    pub fn new(record: String, time: Time, body: Body) -> Self {
        Self { id: hash::random_id(), record, time, body }
    }

    pub fn occurrence(&self) -> Option<&Occurrence> {
        match &self.body {
            Body::Occurrence(entry) => Some(entry),
            Body::Verdict(_) => None,
        }
    }

    pub fn verdict(&self) -> Option<&Verdict> {
        match &self.body {
            Body::Verdict(verdict) => Some(verdict),
            Body::Occurrence(_) => None,
        }
    }

    pub fn scope(&self) -> Scope {
        match &self.body {
            Body::Occurrence(entry) => entry.scope,
            Body::Verdict(verdict) => verdict.scope,
        }
    }
}

/// All the rows of one id, folded.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub id: String,
    /// The latest occurrence, with the files and anchors of the earlier ones after its own.
    pub latest: Occurrence,
    pub first_seen: Time,
    pub last_seen: Time,
    pub occurrences: usize,
    pub status: Option<Status>,
    /// The latest fix. It stays when the record reopens.
    pub fix: Option<Fix>,
    pub resolved_at: Option<Time>,
    /// How often it has passed with no change to its code.
    pub passes: usize,
    /// Whether a person or a `finalize` has told of it.
    pub is_reported: bool,
    /// Whether it was seen again, after a fix, on a later day.
    pub came_back: bool,
    /// The keys of every goal that it was seen under.
    pub goals: Vec<String>,
}

impl Record {
    pub fn key(&self) -> super::Key {
        super::tables::key(&self.id)
    }

    pub fn test_anchor(&self) -> Option<&Anchor> {
        let details = self.latest.failure.as_ref()?;
        let is_test = |anchor: &&Anchor| {
            Some(&anchor.path) == details.test_file.as_ref()
                && anchor.symbol.as_deref().unwrap_or("") == details.test_symbol
        };
        self.latest.anchors.iter().find(is_test)
    }

    /// The words that say what it is about.
    pub fn headline(&self) -> [&str; 2] {
        [&self.latest.summary, &self.latest.goal]
    }

    /// All the text that it can be found by.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        let entry = &self.latest;
        let lists = [&entry.errors, &entry.next_steps, &entry.tests, &entry.commands];
        (self.headline().into_iter())
            .chain([entry.detail.as_str()])
            .chain(lists.into_iter().flatten().map(String::as_str))
            .chain(self.fix.iter().map(|fix| fix.summary.as_str()))
            .chain(entry.anchors.iter().filter_map(|anchor| anchor.symbol.as_deref()))
            .chain(entry.files.iter().take(10).filter_map(|file| file.name().split('.').next()))
    }
}
