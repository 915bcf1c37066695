//! A record, which is what the rest of the program reads, and the keys that it is found by.

use serde::{Deserialize, Serialize};

use super::anchor::Anchor;
use super::kind::Status;
use super::occurrence::Occurrence;
use super::row::Fix;
use crate::base::{Time, hash, redact, words};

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
    /// The latest fix. It stays when the record reopens.
    pub fix: Option<Fix>,
    pub resolved_at: Option<Time>,
    /// How often it has passed with no change to its code.
    pub passes: usize,
    /// Whether a person or a `finalize` has reported it, as opposed to it only being observed.
    pub is_reported: bool,
    /// Whether it occurred again on a later day than its first fix.
    pub came_back: bool,
    /// The [`goal_key`] of every goal that it occurred under.
    pub goals: Vec<String>,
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
            .chain(latest.anchors.iter().filter_map(|anchor| anchor.symbol.as_deref()))
            .chain(latest.files.iter().take(10).filter_map(|file| file.name().split('.').next()))
    }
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
