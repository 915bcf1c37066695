//! A row, which is one line of a log, and the verdicts that a row can hold.

use serde::{Deserialize, Serialize};

use super::anchor::Anchor;
use super::fix::{Attempt, Fix, FixDetails};
use super::kind::Scope;
use super::occurrence::Occurrence;
use super::repeat::Repeat;
use crate::base::{Time, hash};

/// One line of a log.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Row {
    pub id: String,
    /// The id of the record that the row belongs to.
    pub record: String,
    pub time: Time,
    pub body: Body,
}

/// The content of a row.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Body {
    Occurrence(Box<Occurrence>),
    Verdict(Box<Verdict>),
    /// Only the store sees these. A reader gets the occurrence that one stands for.
    Repeat(Box<Repeat>),
}

impl Row {
    /// A row with a new random id.
    pub fn new(record: String, time: Time, body: Body) -> Self {
        Self { id: hash::random_id(), record, time, body }
    }

    pub fn occurrence(&self) -> Option<&Occurrence> {
        match &self.body {
            Body::Occurrence(occurrence) => Some(occurrence),
            _ => None,
        }
    }

    pub fn verdict(&self) -> Option<&Verdict> {
        match &self.body {
            Body::Verdict(verdict) => Some(verdict),
            _ => None,
        }
    }

    pub fn scope(&self) -> Scope {
        match &self.body {
            Body::Occurrence(occurrence) => occurrence.scope,
            Body::Verdict(verdict) => verdict.scope,
            Body::Repeat(_) => Scope::Repo,
        }
    }
}

/// A statement about the occurrences that it lists. It does not apply to any other, so an
/// occurrence that a merge brings later reopens the record.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Verdict {
    pub kind: VerdictKind,
    /// The row ids of the occurrences, or for `Withdrawn` those of other verdicts.
    pub covers: Vec<String>,
    pub scope: Scope,
    pub fix: Option<Fix>,
    pub fix_details: FixDetails,
    pub attempt: Option<Attempt>,
    /// Where the fix was made.
    pub anchors: Vec<Anchor>,
    /// For `Reported`, the goal of the task that reported the occurrences.
    pub goal: String,
    /// For `Superseded`, the id of the newer record.
    pub by: String,
}

impl Verdict {
    /// A verdict that covers nothing yet.
    pub fn new(kind: VerdictKind) -> Self {
        Self {
            kind,
            covers: Vec::new(),
            scope: Scope::Repo,
            fix: None,
            fix_details: FixDetails::default(),
            attempt: None,
            anchors: Vec::new(),
            goal: String::new(),
            by: String::new(),
        }
    }

    pub fn resolved(fix: Fix, anchors: Vec<Anchor>) -> Self {
        Self { fix: Some(fix), anchors, ..Self::new(VerdictKind::Resolved) }
    }
}

/// What a verdict says about its occurrences.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum VerdictKind {
    Resolved,
    /// The test passed once with no change to its code.
    Flaky,
    /// A `finalize` has made an observed failure visible to other work trees.
    Reported,
    Forgotten,
    /// A commit has changed the failure's suspect, and no run has shown whether that fixed it.
    Changed,
    /// A change was made for the record's sake, and taken back.
    Attempted,
    /// The verdicts that it covers no longer hold.
    Withdrawn,
    /// A newer record has taken its place.
    Superseded,
}
