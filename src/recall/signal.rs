//! The parts of a score, and the reasons that are given for choosing a record.

use serde::{Serialize, Serializer};

use crate::base::RepoPath;

/// One kind of evidence that a record or a file is relevant to a task.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Signal {
    /// The map finds the file for the task's text.
    Map,
    /// The file's past tasks, taken together, contain the task's words.
    History,
    /// The file's path contains the task's words.
    Path,
    /// The caller has the file open.
    Opened,
    /// The record contains the task's words.
    Text,
    /// The record's task was of the same type, such as a bug fix.
    TaskType,
    /// The record is from the same top folders as the task's files.
    Area,
    /// The record is in one of the task's files.
    Files,
    Commands,
    Tests,
    Errors,
    Recency,
}

impl Signal {
    /// Whether it ties a file to what the caller has already done.
    pub fn is_evidence(self) -> bool {
        matches!(self, Self::Opened | Self::Files | Self::Commands | Self::Tests | Self::Errors)
    }
}

/// What each signal adds to a score. It serializes as an object, in the order of measurement.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Scores(pub Vec<(Signal, f32)>);

impl Scores {
    pub fn total(&self) -> f32 {
        self.0.iter().map(|(_, score)| score).sum()
    }

    /// The signals that add something.
    pub fn positive(&self) -> impl Iterator<Item = (Signal, f32)> {
        self.0.iter().copied().filter(|(_, score)| *score > 0.0)
    }
}

impl Serialize for Scores {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        // As f64, a number has the same digits whether it is written at once or through a `Value`.
        out.collect_map(self.0.iter().map(|(signal, score)| (signal, f64::from(*score))))
    }
}

/// Why a record was chosen for a task. `render::reason` has the words for each.
#[derive(Debug, Clone, PartialEq)]
pub enum Reason {
    /// The words that the record and the task have in common, the rarest first.
    SharedWords(Vec<String>),
    /// It is anchored at this symbol, which the map finds for the task.
    AtMatchingSymbol(String),
    /// It is anchored in this file, which the map finds for the task.
    InMatchingFile(RepoPath),
    /// It is anchored in this file, which the caller named.
    InNamedFile(RepoPath),
    /// It is one of several past tasks in a file.
    AmongPastTasks {
        count: usize,
        path: RepoPath,
    },
    UsedNamedFile,
    SameArea,
    SameTaskType,
    SameCommand,
    SameTests,
    SimilarError,
}
