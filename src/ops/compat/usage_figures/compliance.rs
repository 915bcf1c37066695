//! The sums of the compliance log, which says how well each piece of work kept to its contract.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::arithmetic::{Tally, mean, rate, tally};
use crate::base::json::or_empty;
use crate::store::fields::Fields;

/// The `contract_compliance` part of `report real-usage`.
#[derive(Serialize)]
pub struct ComplianceFigures {
    evaluated: usize,
    followed: usize,
    partial: usize,
    violated: usize,
    not_evaluated: usize,
    avg_score: f64,
    first_action_follow_rate: f64,
    edit_scope_follow_rate: f64,
    canonical_test_use_rate: f64,
    finalize_use_rate: f64,
    top_violations: Tally,
    top_warnings: Tally,
    #[serde(serialize_with = "or_empty")]
    latest: Option<LatestResult>,
}

/// Some fields of the last row, each exactly as it was stored.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct LatestResult {
    status: Value,
    score: Value,
    main_issue: Value,
    compact_summary: Value,
}

impl ComplianceFigures {
    pub fn from_rows(rows: &[Value]) -> Self {
        let with_status = |status: &str| rows.iter().filter(|row| row["status"] == status).count();
        // Rows where the check could not be made do not count.
        let pass_rate = |check: &str| {
            let results = rows.iter().filter_map(|row| row["checks"][check].as_bool());
            rate(results.clone().filter(|has_passed| *has_passed).count(), results.count())
        };
        let codes = |key: &str| {
            let gaps = rows.iter().flat_map(|row| Fields(row).items(key));
            tally(gaps.map(|gap| Fields(gap).text("code")))
        };
        let scores = Vec::from_iter(rows.iter().filter_map(|row| row["score"].as_f64()));
        let not_evaluated = with_status("not_evaluated");
        Self {
            evaluated: rows.len() - not_evaluated,
            followed: with_status("followed"),
            partial: with_status("partial"),
            violated: with_status("violated"),
            not_evaluated,
            avg_score: mean(scores.iter().sum(), scores.len()),
            first_action_follow_rate: pass_rate("followed_first_action"),
            edit_scope_follow_rate: pass_rate("edited_within_scope"),
            canonical_test_use_rate: pass_rate("canonical_test_used"),
            finalize_use_rate: pass_rate("finalize_used"),
            top_violations: codes("violations"),
            top_warnings: codes("warnings"),
            latest: rows.last().map(|row| LatestResult::deserialize(row).unwrap_or_default()),
        }
    }
}
