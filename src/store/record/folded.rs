//! A record, which is what the rest of the program reads, and the keys that it is found by.

use serde::{Deserialize, Serialize};

use super::anchor::Anchor;
use super::fix::{Attempt, Fix, FixDetails, FixKind};
use super::kind::{Kind, Status};
use super::occurrence::{Basis, Class, Occurrence, Origin};
use super::row::Verdict;
use crate::base::{Time, hash, redact, words};

/// What the id of an incident starts with.
pub const INCIDENT_PREFIX: &str = "incident::";

/// All the rows of one id, folded.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub id: String,
    /// The latest occurrence, with the files and anchors of the earlier ones after its own. For a
    /// failure or a finding, an open occurrence is preferred to a later one that is not.
    pub latest: Occurrence,
    pub first_seen: Time,
    pub last_seen: Time,
    pub occurrences: usize,
    /// `None` unless it is a failure or a finding.
    pub status: Option<Status>,
    /// Where its earliest open occurrence was seen, if that is not `latest`.
    pub open_since: Option<Box<Origin>>,
    /// The latest fix. It stays when the record reopens.
    pub fix: Option<Fix>,
    pub fix_details: FixDetails,
    /// The `Changed` verdict of a commit that may have fixed an open failure.
    pub untested_fix: Option<Box<Verdict>>,
    /// Those with a reason first, and then the latest.
    pub attempts: Vec<Attempt>,
    pub resolved_at: Option<Time>,
    /// How often it has passed with no change to its code.
    pub passes: usize,
    /// Whether a person or a `finalize` has reported it, as opposed to it only being observed.
    pub is_reported: bool,
    /// Whether it occurred again on a later day than its first fix.
    pub came_back: bool,
    /// The [`goal_key`] of every goal that it occurred under.
    pub goals: Vec<String>,
    /// The id of the record that has taken its place. It is then shown only to someone who looks for it.
    pub superseded_by: Option<String>,
}

impl Record {
    pub fn key(&self) -> Key {
        key_of(&self.id)
    }

    /// The anchor on the test that failed.
    pub fn test_anchor(&self) -> Option<&Anchor> {
        let details = self.latest.failure.as_ref()?;
        let is_test = |anchor: &&Anchor| {
            Some(&anchor.path) == details.test_file.as_ref()
                && anchor.symbol.as_deref().unwrap_or("") == details.test_symbol
        };
        self.latest.anchors.iter().find(is_test)
    }

    /// The anchor that a failure is blamed on. Where its row does not say, that is the first one.
    pub fn suspect_anchor(&self) -> Option<&Anchor> {
        let anchors = &self.latest.anchors;
        match self.latest.failure.as_ref().filter(|details| details.basis != Basis::Unstated) {
            Some(details) => anchors.iter().find(|anchor| anchor.address() == details.suspect),
            None => anchors.first().filter(|first| Some(*first) != self.test_anchor()),
        }
    }

    /// The anchors on the code that was weighed as a failure's suspect.
    pub fn candidate_anchors(&self) -> impl Iterator<Item = &Anchor> {
        let candidates = self.latest.failure.iter().flat_map(|details| &details.candidates);
        candidates.filter_map(|address| {
            self.latest.anchors.iter().find(|anchor| anchor.address() == *address)
        })
    }

    /// The anchor on the first symbol of its fix.
    pub fn fix_anchor(&self) -> Option<&Anchor> {
        let fix = self.fix.as_ref()?;
        let first = fix.symbols.first()?;
        let is_fixed = |anchor: &&Anchor| {
            anchor.symbol.as_ref() == Some(first) && fix.files.contains(&anchor.path)
        };
        self.latest.anchors.iter().find(is_fixed)
    }

    /// The id of a failure's incident. Where its row has none, the failures that one run blamed on
    /// the same code share one.
    pub fn incident(&self) -> Option<String> {
        let latest = Some(&self.latest).filter(|latest| latest.kind == Kind::Failure)?;
        Some(match &latest.failure {
            Some(details) if !details.incident.is_empty() => details.incident.clone(),
            Some(_) if !latest.anchors.is_empty() => {
                incident_id(&latest.execution, &latest.anchors[0].address())
            }
            _ => incident_id(&self.id, ""),
        })
    }

    /// The incident's id for a failure, and the record's own for any other.
    pub fn incident_or_id(&self) -> String {
        self.incident().unwrap_or_else(|| self.id.clone())
    }

    /// A key that is equal for records which are shown as one item: the failures of one incident, or
    /// of several that one change resolved.
    pub fn item_key(&self) -> String {
        match self
            .fix
            .as_ref()
            .filter(|fix| self.status == Some(Status::Resolved) && !fix.excerpt.is_empty())
        {
            Some(fix) => hash::id_of(&[&fix.summary, &fix.excerpt]),
            None => self.incident_or_id(),
        }
    }

    /// Whether its fix is of no use unless the same error returns: that of a slip, of a new test's
    /// first failure, or of a compiler's or linter's error.
    pub fn has_minor_fix(&self) -> bool {
        let Some(details) = &self.latest.failure else { return false };
        let is_slip = details.uncommitted && details.committed_test;
        let only_adds = |fix: &Fix| fix.summary == fix.default_summary(true);
        match self.fix_details.kind {
            _ if matches!(details.class, Class::Compile | Class::Lint) => true,
            FixKind::Unstated => {
                (is_slip && !self.is_reported && !self.came_back)
                    || self.fix.as_ref().is_some_and(only_adds)
            }
            kind => kind.is_minor(),
        }
    }

    pub fn is_superseded(&self) -> bool {
        self.superseded_by.is_some()
    }

    pub fn is_pinned(&self) -> bool {
        self.latest.pinned && !self.is_superseded()
    }

    /// Whether it is a note that exists only to hold the attempts of one task.
    pub fn is_attempt(&self) -> bool {
        self.latest.kind == Kind::Note && !self.attempts.is_empty()
    }

    /// The summary and the goal, which say what the record is about.
    pub fn headline(&self) -> [&str; 2] {
        [&self.latest.summary, &self.latest.goal]
    }

    /// All the text that a search can find it by.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        let latest = &self.latest;
        let lists = [&latest.errors, &latest.next_steps, &latest.tests, &latest.commands];
        (self.headline().into_iter())
            .chain([latest.detail.as_str()])
            .chain(lists.into_iter().flatten().map(String::as_str))
            .chain(self.fix.iter().map(|fix| fix.summary.as_str()))
            .chain(self.attempts.iter().map(|attempt| attempt.reason.as_str()))
            .chain(latest.anchors.iter().filter_map(|anchor| anchor.symbol.as_deref()))
            .chain(latest.files.iter().take(10).filter_map(|file| file.name().split('.').next()))
    }
}

/// The id of the incident that a run found with one cause.
pub fn incident_id(execution: &str, cause: &str) -> String {
    format!("{INCIDENT_PREFIX}{}", hash::id_of(&[execution, cause]))
}

/// The id of the note that holds the attempts of one goal.
pub fn attempt_note_id(goal: &str) -> String {
    Kind::Note.id(&hash::id_of(&["attempt", &goal_key(goal)]))
}

/// The hash of a record's id, under which the cache stores the record.
pub type Key = i64;

pub fn key_of(id: &str) -> Key {
    hash::digest(id) as i64
}

/// A hash that is equal for two goals that differ only in case, spacing and punctuation.
pub fn goal_key(goal: &str) -> String {
    hash::hex(hash::digest(words::normalise(&redact::text(goal))))
}
