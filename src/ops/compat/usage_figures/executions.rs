//! The sums of the execution log, which has one row for each finalized piece of work.

use std::collections::BTreeMap;

use serde_json::Value;

use super::arithmetic::tally;
use crate::store::fields::Fields;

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
pub struct ExecutionTotals {
    pub executions: usize,
    pub failed: usize,
    pub with_strategy: usize,
    /// Those that were given a capsule, which the Python tool calls a packet.
    pub with_packet: usize,
    pub with_too_much_exploration: usize,
    pub areas: usize,
    pub mean_milliseconds: u64,
    pub mean_files_opened: usize,
    pub mean_files_reopened: usize,
    pub notable_errors: usize,
    pub error_events: usize,
    /// For each list that an execution can capture, how many executions have something in it.
    pub capture_coverage: BTreeMap<&'static str, usize>,
}

impl ExecutionTotals {
    pub fn from_rows(rows: &[Value]) -> Self {
        let length = |row: &Value, key: &str| Fields(row).items(key).len();
        let count = |test: &dyn Fn(&Value) -> bool| rows.iter().filter(|row| test(row)).count();
        let total = |key: &str| rows.iter().map(|row| length(row, key)).sum::<usize>();
        let rounded_mean = |key: &str| (total(key) + rows.len() / 2) / rows.len().max(1);
        let times = rows.iter().filter_map(|row| row["execution_time_ms"].as_u64());
        Self {
            executions: rows.len(),
            failed: count(&|row| row["success"] == false),
            with_strategy: count(&|row| row["used_strategy"] == true),
            with_packet: count(&|row| row["used_packet"] == true),
            with_too_much_exploration: count(&|row| {
                length(row, "files_opened") > MOST_OPENED
                    || length(row, "files_reopened") > MOST_REOPENED
            }),
            areas: tally(rows.iter().map(|row| Fields(row).text("area_id"))).len(),
            mean_milliseconds: times.fold(0, u64::saturating_add) / rows.len().max(1) as u64,
            mean_files_opened: rounded_mean("files_opened"),
            mean_files_reopened: rounded_mean("files_reopened"),
            notable_errors: total("notable_errors"),
            error_events: total("error_events"),
            capture_coverage: CAPTURED_LISTS
                .map(|key| (key, count(&|row| length(row, key) > 0)))
                .into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn odd_fields_do_not_cost_a_row() {
        let totals = ExecutionTotals::from_rows(&[
            json!({"files_opened": ["a", "b"], "execution_time_ms": 9, "success": false}),
            json!({"files_opened": "c", "execution_time_ms": "soon", "files_reopened": [1, 2, 3]}),
        ]);
        assert_eq!((totals.executions, totals.failed, totals.with_too_much_exploration), (2, 1, 1));
        assert_eq!((totals.mean_files_opened, totals.mean_milliseconds), (2, 4));
        assert_eq!(totals.capture_coverage["files_opened"], 2);
    }
}
