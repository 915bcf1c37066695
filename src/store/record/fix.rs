//! What was changed about a failure: the fix that lasted, and the attempts that did not.

use serde::{Deserialize, Serialize};

use super::patch::Patch;
use crate::base::{RepoPath, Time};

/// The summary of a fix contains this text when no change could be tied to the failure.
pub const UNKNOWN_CAUSE: &str = "cause is unknown";

/// The most lines in an excerpt, and the most that it quotes of one run of removed lines.
pub const EXCERPT_LINES: usize = 12;
pub const EXCERPT_REMOVED_LINES: usize = EXCERPT_LINES / 2;

/// Whether an excerpt has reached one of its limits, so that lines may be missing from it.
pub fn may_be_cut(excerpt: &str) -> bool {
    let lines = Vec::from_iter(excerpt.lines());
    let are_removed = |run: &[&str]| run.iter().all(|line| line.starts_with('-'));
    lines.len() >= EXCERPT_LINES || lines.windows(EXCERPT_REMOVED_LINES).any(are_removed)
}

/// The change that resolved a failure or a finding.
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
    /// Whether the fix lists both this file and this symbol.
    pub fn is_at(&self, path: &RepoPath, symbol: Option<&str>) -> bool {
        self.files.contains(path) && self.symbols.iter().any(|name| Some(name.as_str()) == symbol)
    }

    pub fn has_known_cause(&self) -> bool {
        !self.summary.contains(UNKNOWN_CAUSE)
    }

    /// The summary of a fix that neither a commit nor a task has put into words.
    pub fn default_summary(&self, only_adds: bool) -> String {
        let verb = if only_adds { "Added" } else { "Changed" };
        let files = Vec::from_iter(self.files.iter().map(|file| &**file));
        format!("{verb} {} in {}", self.symbols.join(", "), files.join(", "))
    }

    /// Whether its summary is in a person's or an agent's words.
    pub fn is_worded(&self) -> bool {
        self.has_known_cause()
            && [false, true].iter().all(|adds| self.summary != self.default_summary(*adds))
    }
}

/// What is stored with a fix and is no part of its JSON in a reply.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct FixDetails {
    pub kind: FixKind,
    /// The commit that holds the fix. It is empty while the fix is provisional.
    pub commit: String,
    pub patches: Vec<Patch>,
    /// The whole diff. It is empty if the excerpt has all of it, and in the rows of earlier versions.
    pub diff: String,
}

/// Whether a fix is worth pointing out later. An unknown name is read as `Unstated`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FixKind {
    /// It mended a fault in committed code.
    Bug,
    /// The failing code was never committed, and the test passes without it.
    Slip,
    /// It is the code that a new test was written for.
    NewCode,
    /// Only test code changed.
    InTests,
    #[default]
    #[serde(other)]
    Unstated,
}

impl FixKind {
    pub fn is_minor(self) -> bool {
        matches!(self, Self::Slip | Self::NewCode | Self::InTests)
    }
}

/// A change that was tested or reported as done, and then taken back.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Attempt {
    /// When it was tried.
    pub time: Time,
    /// A few lines of the diff.
    pub excerpt: String,
    /// The whole diff, as in `FixDetails`.
    pub diff: String,
    /// Why it was taken back, in the words of a prompt or a revert, if one said.
    pub reason: String,
    /// Whether the failure went on with this change in place.
    pub still_failed: bool,
    pub patches: Vec<Patch>,
}
