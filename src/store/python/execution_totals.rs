//! The sums of the execution log, which has one row for each finalized piece of work.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::store::EXECUTION_LOG;
use crate::store::fields::Fields;
use crate::store::files::Totals;

/// The Python tool's bounds. An execution that opens, or opens again, more files explores too much.
pub const MOST_OPENED: usize = 8;
pub const MOST_REOPENED: usize = 2;

/// The keys of the lists that an execution is expected to capture.
const CAPTURED_LISTS: [&str; 6] = [
    "files_opened",
    "files_edited",
    "commands_executed",
    "tests_executed",
    "notable_errors",
    "error_events",
];

/// Sums and counts over all executions.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ExecutionTotals {
    pub executions: usize,
    pub failed: usize,
    pub with_strategy: usize,
    /// Those that were given a capsule, which the Python tool calls a packet.
    pub with_packet: usize,
    pub with_too_much_exploration: usize,
    pub areas: BTreeSet<String>,
    /// Those whose time was measured, and the sum of those times.
    pub timed: usize,
    timed_milliseconds: u64,
    files_opened: usize,
    files_reopened: usize,
    /// Those with a command or an error on record. Nobody knows whether the others met errors.
    pub with_runs: usize,
    pub notable_errors: usize,
    pub error_events: usize,
    captured: BTreeMap<String, usize>,
}

impl Totals for ExecutionTotals {
    const LOG: &str = EXECUTION_LOG;

    fn add(&mut self, row: &Value) {
        let length = |key: &str| Fields(row).items(key).len();
        let (opened, reopened) = (length("files_opened"), length("files_reopened"));
        self.executions += 1;
        self.failed += usize::from(row["success"] == false);
        self.with_strategy += usize::from(row["used_strategy"] == true);
        self.with_packet += usize::from(row["used_packet"] == true);
        self.with_too_much_exploration +=
            usize::from(opened > MOST_OPENED || reopened > MOST_REOPENED);
        self.areas.extend(Some(Fields(row).text("area_id")).filter(|area| !area.is_empty()));
        let milliseconds = row["execution_time_ms"].as_u64().unwrap_or(0);
        self.timed += usize::from(milliseconds > 0);
        self.timed_milliseconds = self.timed_milliseconds.saturating_add(milliseconds);
        self.files_opened += opened;
        self.files_reopened += reopened;
        self.with_runs += usize::from(
            CAPTURED_LISTS.iter().any(|key| !key.starts_with("files_") && length(key) > 0),
        );
        self.notable_errors += length("notable_errors");
        self.error_events += length("error_events");
        for key in CAPTURED_LISTS.into_iter().filter(|key| length(key) > 0) {
            *self.captured.entry(key.into()).or_default() += 1;
        }
    }
}

impl ExecutionTotals {
    pub fn mean_milliseconds(&self) -> u64 {
        self.timed_milliseconds / self.timed.max(1) as u64
    }

    pub fn mean_files_opened(&self) -> usize {
        self.rounded_mean(self.files_opened)
    }

    pub fn mean_files_reopened(&self) -> usize {
        self.rounded_mean(self.files_reopened)
    }

    fn rounded_mean(&self, total: usize) -> usize {
        (total + self.with_reads() / 2) / self.with_reads().max(1)
    }

    /// How many executions have any read on record. A read leaves no trace, so only a hook or the
    /// caller can tell of one.
    pub fn with_reads(&self) -> usize {
        self.capture_coverage()["files_opened"]
    }

    /// For each list that an execution can capture, how many executions have something in it.
    pub fn capture_coverage(&self) -> BTreeMap<&'static str, usize> {
        CAPTURED_LISTS.map(|key| (key, self.captured.get(key).copied().unwrap_or(0))).into()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn odd_fields_do_not_cost_a_row() {
        let mut totals = ExecutionTotals::default();
        totals.add(&json!({"files_opened": ["a", "b"], "execution_time_ms": 9, "success": false}));
        totals.add(
            &json!({"files_opened": "c", "execution_time_ms": "soon", "files_reopened": [1, 2, 3]}),
        );
        assert_eq!((totals.executions, totals.failed, totals.with_too_much_exploration), (2, 1, 1));
        assert_eq!((totals.mean_files_opened(), totals.mean_milliseconds()), (2, 9));
        assert_eq!(totals.capture_coverage()["files_opened"], 2);
    }
}
