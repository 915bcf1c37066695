//! Files that only grow, other than the logs of records and tasks. All that is added is redacted.

use rustc_hash::FxHashSet;
use serde::Serialize;
use serde_json::Value;

use crate::base::{Result, redact};
use crate::store::handle::Store;
use crate::store::{encode, log};

impl Store {
    /// The objects in a JSON Lines file, redacted. Lines that hold none are skipped.
    pub fn rows(&self, relative: &str) -> Vec<Value> {
        let mut copies = self.holders_of(relative).map(|location| location.read_rows(relative));
        let first = copies.next().unwrap_or_default();
        // The journal has the rows of every work tree in their order, and lacks only pulled ones.
        let Some(mut rows) = copies.next().filter(|rows| !rows.is_empty()) else { return first };
        let known: FxHashSet<&Value> = first.iter().collect();
        if rows.iter().all(|row| known.contains(row)) {
            return first;
        }
        let known: FxHashSet<Value> = rows.iter().cloned().collect();
        rows.extend(first.into_iter().filter(|row| !known.contains(row)));
        rows
    }

    /// Appends rows to a JSON Lines file, and syncs them.
    pub fn add_rows(&self, relative: &str, rows: Vec<impl Serialize>) -> Result<()> {
        let lines: String = rows.into_iter().map(encode::json_line).collect();
        self.write_each(relative, |to| log::append(&to.create_parents(relative)?, &lines).map(drop))
    }

    /// Appends text to a file, without syncing it.
    pub fn add_text(&self, relative: &str, text: &str) -> Result<()> {
        self.append_unsynced(relative, &redact::text(text))
    }

    /// `lines` must already be redacted.
    pub(super) fn append_unsynced(&self, relative: &str, lines: &str) -> Result<()> {
        self.write_each(relative, |location| {
            log::append_unsynced(&location.create_parents(relative)?, lines).map(drop)
        })
    }
}
