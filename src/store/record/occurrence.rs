//! An occurrence: one report of a failure, a finding, a decision, a note, a strategy or a handoff.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::anchor::Anchor;
use super::kind::{Kind, Scope};
use super::patch::Patch;
use crate::base::RepoPath;

/// One occurrence of a record. A field that does not apply to its kind is empty.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Occurrence {
    pub kind: Kind,
    pub scope: Scope,
    /// The session that a record of session scope belongs to.
    pub owner: String,
    pub summary: String,
    pub detail: String,
    pub source: OccurrenceSource,
    pub origin: Origin,
    pub execution: String,
    pub goal: String,
    /// The task that was active at the time, if any.
    pub task_id: String,
    pub task_type: String,
    /// The files that were named, including those in `edited`.
    pub files: Vec<RepoPath>,
    pub edited: Vec<RepoPath>,
    /// Where `commands` and `tests` ran.
    pub folder: RepoPath,
    pub commands: Vec<String>,
    pub tests: Vec<String>,
    pub errors: Vec<String>,
    pub next_steps: Vec<String>,
    /// For a handoff, whether its work is finished. For a failure, whether the row itself has the
    /// status `resolved`; we never write that, and append a verdict instead.
    pub finished: bool,
    /// Whether a pass of its tests was observed, and not only reported.
    pub verified: bool,
    /// Whether it is a rule that every start and every `resume` brings.
    pub pinned: bool,
    pub anchors: Vec<Anchor>,
    /// Set on a failure that was observed in a run, and `None` on one that was only reported.
    pub failure: Option<FailureDetails>,
    /// For a strategy, its change to the function of its first anchor.
    pub patch: Option<Patch>,
}

/// What wrote an occurrence. It is stored as its name, in the logs and in the cache.
#[derive(Debug, Clone, Default, PartialEq, Eq, strum::AsRefStr, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum OccurrenceSource {
    /// The row does not say.
    #[default]
    #[strum(serialize = "")]
    Unstated,
    Finalize,
    /// A hook, at the end of a turn.
    Hook,
    /// `import`, from an agent's transcript.
    Import,
    /// `memory add`.
    Manual,
    /// A Markdown file under `memory/source/`.
    NoteFile,
    /// The output of a command that somebody else ran.
    Observe,
    /// A row without our own fields; see `python/decode.rs`.
    Python,
    /// A job that reviewed code.
    Review,
    /// A command that aictx ran itself.
    Run,
    /// A name that this version does not know. It is kept as it was read.
    #[strum(default, transparent)]
    Other(String),
}

impl OccurrenceSource {
    pub fn name(&self) -> &str {
        self.as_ref()
    }
}

impl Serialize for OccurrenceSource {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl<'de> Deserialize<'de> for OccurrenceSource {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(String::deserialize(deserializer)?.as_str().into())
    }
}

/// The branch, commit and work tree in which a row was written.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Origin {
    pub branch: String,
    pub commit: String,
    pub worktree: String,
}

/// What a run showed about a failure. It decides which later runs can settle the failure.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct FailureDetails {
    pub class: Class,
    /// The output reader that recognised the failure.
    pub tool: String,
    /// The program that was run.
    pub program: String,
    /// The hash of the error message, without the parts that differ from run to run.
    pub message: String,
    /// The test as its runner names it.
    pub name: String,
    pub case: String,
    pub scope: Vec<String>,
    /// The test as the map names it.
    pub test_file: Option<RepoPath>,
    pub test_symbol: String,
    /// How many tests the run ran.
    pub ran: usize,
    /// How many tests the run skipped or deselected.
    pub left_out: usize,
    /// Whether the code that failed was uncommitted. Other work trees do not see such a failure
    /// until it is reported or resolved.
    pub uncommitted: bool,
    /// Whether the test was committed before the code that failed it.
    pub committed_test: bool,
    /// The id that it shares with the other failures of one cause.
    pub incident: String,
    /// The address of the anchor that is blamed. It is empty if no candidate stood out.
    pub suspect: String,
    /// The addresses of the code that was weighed, the likeliest first.
    pub candidates: Vec<String>,
    pub basis: Basis,
    /// More code in which the bug may be. A change to it leaves the failure unconfirmed.
    pub watched: Vec<Watched>,
    /// Whether it first came with an edit that was made against its incident, or in the midst of it.
    pub is_side_effect: bool,
    /// Whether its record had a committed fix that the tested code did not have yet.
    pub predates_fix: bool,
    /// Whether the output gave only the start of the message, or none of it.
    pub is_cut: bool,
    /// Whether the run had more failures than were recorded.
    pub is_partial: bool,
    /// A hash of the state of the repository's submodules, if it has any.
    pub submodules: String,
}

/// A function as it was when a failure was seen. Unlike an anchor, it is not followed if it moves.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Watched {
    pub path: RepoPath,
    /// It is empty for the file's code outside every symbol, such as its imports.
    pub symbol: String,
    /// The hash of its code, as in an anchor.
    pub body: String,
}

/// Where the candidates for a failure's suspect came from. An unknown name is read as `Unstated`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Basis {
    /// They changed since the test last passed.
    SincePass,
    /// They have uncommitted edits.
    Uncommitted,
    /// One of the latest commits changed them.
    RecentCommit,
    /// The output names the place.
    Trace,
    /// The test calls them.
    Called,
    #[default]
    #[serde(other)]
    Unstated,
}

impl Basis {
    /// Whether the candidates were chosen because they changed.
    pub fn is_change(self) -> bool {
        matches!(self, Self::SincePass | Self::Uncommitted | Self::RecentCommit)
    }
}

/// The sort of an observed failure. An unknown name is read as `Crash`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Class {
    Test,
    Compile,
    Lint,
    /// Many tests failed for one cause outside the repository.
    Outside,
    #[default]
    #[serde(other)]
    Crash,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_source_is_stored_as_its_name_whether_or_not_it_is_known() {
        for (name, source) in [
            ("run", OccurrenceSource::Run),
            ("", OccurrenceSource::Unstated),
            ("Importer", OccurrenceSource::Other("Importer".into())),
        ] {
            let bytes = postcard::to_stdvec(&source).unwrap();
            assert_eq!(bytes, postcard::to_stdvec(name).unwrap());
            assert_eq!(postcard::from_bytes::<OccurrenceSource>(&bytes).unwrap(), source);
        }
    }
}
