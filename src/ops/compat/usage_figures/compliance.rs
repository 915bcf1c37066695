//! The figures of the compliance log, which says how well each piece of work kept to its contract.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::arithmetic::{Tally, mean, rate};
use crate::base::json::or_empty;
use crate::store::python::compliance_totals::ComplianceTotals;
use crate::store::{COMPLIANCE_LOG, Store};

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
    /// Work that nothing could judge has no row, so `executions` tells how much of it there was.
    pub fn load(store: &Store, totals: &ComplianceTotals, executions: usize) -> Self {
        let count = |counts: &Tally, name: &str| counts.get(name).copied().unwrap_or(0);
        let with_status = |status| count(&totals.statuses, status);
        let pass_rate =
            |check| rate(count(&totals.checks_passed, check), count(&totals.checks_made, check));
        let latest = store.last_metric(COMPLIANCE_LOG);
        let evaluated = totals.contracts.saturating_sub(with_status("not_evaluated"));
        Self {
            evaluated,
            followed: with_status("followed"),
            partial: with_status("partial"),
            violated: with_status("violated"),
            not_evaluated: executions.max(totals.contracts) - evaluated,
            avg_score: mean(totals.score, totals.scored),
            first_action_follow_rate: pass_rate("followed_first_action"),
            edit_scope_follow_rate: pass_rate("edited_within_scope"),
            canonical_test_use_rate: pass_rate("canonical_test_used"),
            finalize_use_rate: pass_rate("finalize_used"),
            top_violations: totals.violations.clone(),
            top_warnings: totals.warnings.clone(),
            latest: latest.map(|row| LatestResult::deserialize(row).unwrap_or_default()),
        }
    }
}
