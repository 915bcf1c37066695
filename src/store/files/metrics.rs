//! The logs under `metrics/`. They hold figures and not records, so they are not synced.

use serde::Serialize;
use serde_json::Value;

use crate::base::{Result, fs, redact};
use crate::store::encode;
use crate::store::fields::parse_line;
use crate::store::handle::Store;

/// How well each execution kept to its contract.
pub const COMPLIANCE_LOG: &str = "contract_compliance";
/// One row for each execution that was finalized.
pub const EXECUTION_LOG: &str = "execution_logs";
/// What each call to an agent used.
pub const USAGE_LOG: &str = "usage";
/// How far from its end a log is searched for its last row.
const LAST_ROW_BYTES: u64 = 64 << 10;

impl Store {
    pub fn add_metric(&self, name: &str, row: impl Serialize) -> Result<()> {
        self.append_unsynced(&path_of(name), &encode::json_line(row))
    }

    /// Every row of a log, redacted.
    pub fn metrics(&self, name: &str) -> Vec<Value> {
        self.rows(&path_of(name))
    }

    /// The last row of a log, redacted.
    pub fn last_metric(&self, name: &str) -> Option<Value> {
        let bytes = fs::read_end(&self.locations.own.existing(&path_of(name))?, LAST_ROW_BYTES)?;
        let mut lines = bytes.rsplit(|byte| *byte == b'\n');
        let mut row = lines.find_map(|line| parse_line(line).objects.pop())?;
        redact::json(&mut row);
        Some(row)
    }
}

fn path_of(name: &str) -> String {
    format!("metrics/{name}.jsonl")
}
