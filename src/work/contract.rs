//! What `resume` proposes for a task: where to start, what to edit, and how to test it.

use serde::{Deserialize, Serialize};

use crate::base::RepoPath;
use crate::commands::test_command::TestCommand;
use crate::map::Role;

/// The proposal. It is advice, and nothing enforces it; `compliance` compares the work with it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Contract {
    pub first_file: Option<RepoPath>,
    /// Why that file was chosen.
    pub reason: String,
    /// From 0 to 1: how sure the match behind the first file is.
    pub confidence: f32,
    /// The files that the task should edit, and those that it may.
    pub primary: Vec<RepoPath>,
    pub secondary: Vec<RepoPath>,
    /// The map's best files.
    pub expected: Vec<RepoPath>,
    pub test: Option<TestCommand>,
}

/// A score from 0 to 1, in one word.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Confidence {
    High,
    Medium,
    Low,
}

impl Confidence {
    pub fn from_score(score: f32) -> Self {
        match score {
            0.75.. => Self::High,
            0.45.. => Self::Medium,
            _ => Self::Low,
        }
    }
}

/// How closely the work is expected to follow a contract.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Strength {
    /// To depart from it is a violation.
    Strict,
    /// To depart from it gets a warning.
    Soft,
    /// It binds neither the first file nor the scope.
    Exploratory,
}

impl Contract {
    pub fn strength(&self) -> Strength {
        match Confidence::from_score(self.confidence) {
            Confidence::High => Strength::Strict,
            Confidence::Medium => Strength::Soft,
            Confidence::Low => Strength::Exploratory,
        }
    }

    /// Whether an edit of this file leaves the scope. A test is in every scope.
    pub fn is_outside(&self, path: &RepoPath) -> bool {
        let is_listed = self.primary.contains(path) || self.secondary.contains(path);
        self.strength() != Strength::Exploratory
            && !is_listed
            && Role::from_path(path) != Role::Test
    }
}
