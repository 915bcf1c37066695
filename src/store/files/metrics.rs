//! The logs under `metrics/`. They hold figures and not records, so they are not synced.
//!
//! When a log grows large, its older rows are replaced by one first row that holds their totals.

use std::path::PathBuf;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::base::{IoContext, Result, fs, redact};
use crate::store::encode;
use crate::store::fields::{Fields, parse_line};
use crate::store::handle::Store;

/// How well each execution kept to its contract.
pub const COMPLIANCE_LOG: &str = "contract_compliance";
/// One row for each execution that was finalized.
pub const EXECUTION_LOG: &str = "execution_logs";
/// What each call to an agent used. Its report lists every session and day, so it keeps its rows.
pub const USAGE_LOG: &str = "usage";
/// How far from its end a log is searched for its last row.
const LAST_ROW_BYTES: u64 = 64 << 10;
/// A log of this size is rolled up.
const ROLL_UP_BYTES: u64 = 512 << 10;
/// How many of the latest rows then stay. `doctor` looks at twenty.
const KEPT_ROWS: usize = 50;
const TOTALS_KEY: &str = "rolled_up";

/// The sums of some rows of one log.
pub trait Totals: Default + Serialize + DeserializeOwned {
    const LOG: &str;

    fn add(&mut self, row: &Value);
}

#[derive(Serialize)]
struct TotalsRow<T> {
    rolled_up: T,
}

impl Store {
    pub fn add_metric(&self, name: &str, row: impl Serialize) -> Result<()> {
        self.append_unsynced(&path_of(name), &encode::json_line(row))
    }

    /// Rolls up the older rows of a log, if it is large.
    pub fn roll_up_metrics<T: Totals>(&self) -> Result<()> {
        let own = &self.locations.own;
        let is_large = |path: &PathBuf| path.metadata().is_ok_and(|it| it.len() >= ROLL_UP_BYTES);
        let Some(path) = own.existing(&path_of(T::LOG)).filter(is_large) else { return Ok(()) };
        let _lock = own.open_for_writing()?;
        let bytes = fs::read_whole(&path).cannot("read", &path)?;
        let lines = bytes.split(|byte| *byte == b'\n');
        let mut rows = Vec::from_iter(lines.flat_map(|line| parse_line(line).objects));
        // Long rows must not make every later call roll up again.
        let kept = KEPT_ROWS.min(rows.len() / 2);
        let latest = rows.split_off(rows.len() - kept);
        let mut content = encode::json_line(TotalsRow { rolled_up: sum::<T>(&rows) });
        content.extend(latest.iter().map(encode::json_line));
        fs::replace(&path, content.as_bytes())
    }

    /// The totals of all the rows that a log has ever had.
    pub fn metric_totals<T: Totals>(&self) -> T {
        sum(&self.rows(&path_of(T::LOG)))
    }

    /// The rows of a log that have not been rolled up, redacted.
    pub fn metrics(&self, name: &str) -> Vec<Value> {
        let mut rows = self.rows(&path_of(name));
        rows.retain(|row| row.get(TOTALS_KEY).is_none());
        rows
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

fn sum<T: Totals>(rows: &[Value]) -> T {
    let earlier = rows.first().and_then(|row| Fields(row).parsed::<T>(TOTALS_KEY));
    let mut totals = earlier.unwrap_or_default();
    rows.iter().filter(|row| row.get(TOTALS_KEY).is_none()).for_each(|row| totals.add(row));
    totals
}

fn path_of(name: &str) -> String {
    format!("metrics/{name}.jsonl")
}
