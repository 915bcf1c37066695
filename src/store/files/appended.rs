//! Files that only grow, other than the logs of records and tasks. All that is added is redacted.

use serde::Serialize;
use serde_json::Value;

use crate::base::{Result, redact};
use crate::store::handle::Store;
use crate::store::{encode, log};

impl Store {
    /// The objects in a JSON Lines file, redacted. Lines that hold none are skipped.
    pub fn rows(&self, relative: &str) -> Vec<Value> {
        self.locations.own.read_rows(relative)
    }

    /// Appends rows to a JSON Lines file, and syncs them.
    pub fn add_rows(&self, relative: &str, rows: Vec<impl Serialize>) -> Result<()> {
        let lines: String = rows.into_iter().map(encode::json_line).collect();
        let _lock = self.locations.own.open_for_writing()?;
        log::append(&self.locations.own.create_parents(relative)?, &lines).map(drop)
    }

    /// Appends text to a file, without syncing it.
    pub fn add_text(&self, relative: &str, text: &str) -> Result<()> {
        self.append_unsynced(relative, &redact::text(text))
    }

    /// `lines` must already be redacted.
    pub(super) fn append_unsynced(&self, relative: &str, lines: &str) -> Result<()> {
        let _lock = self.locations.own.open_for_writing()?;
        log::append_unsynced(&self.locations.own.create_parents(relative)?, lines).map(drop)
    }
}
