//! The Python tool's log of how each piece of work kept its contract. Either tool may have written a
//! row, so its words are read as plain text.

use serde::Serialize;
use serde_json::Value;

use super::compliance_totals::ComplianceTotals;
use crate::base::{Result, Time};
use crate::store::fields::Fields;
use crate::store::{COMPLIANCE_LOG, Store};

/// What is read of a row.
#[derive(Default)]
pub struct LoggedResult {
    pub goal: String,
    pub status: String,
    pub score: Option<f64>,
    pub main_issue: String,
    pub summary: String,
    /// The violations, and then the warnings.
    pub gaps: Vec<LoggedGap>,
}

/// One way in which the work left its contract.
pub struct LoggedGap {
    pub code: String,
    pub severity: String,
    pub detail: String,
    pub evidence: String,
}

#[derive(Serialize)]
struct Row<'a, T> {
    #[serde(flatten)]
    report: T,
    execution_id: &'a str,
    contract_id: &'a str,
    session_id: &'a str,
    timestamp: String,
}

/// Appends a report, with the execution that it judges and the caller whose contract that had.
pub fn append(
    store: &Store,
    report: impl Serialize,
    execution: &str,
    owner: &str,
    now: Time,
) -> Result<()> {
    let row = Row {
        report,
        execution_id: execution,
        contract_id: owner,
        session_id: "",
        timestamp: now.to_string(),
    };
    store.add_metric(COMPLIANCE_LOG, row)?;
    store.roll_up_metrics::<ComplianceTotals>()
}

pub fn last(store: &Store) -> Option<LoggedResult> {
    let row = store.last_metric(COMPLIANCE_LOG)?;
    let fields = Fields(&row);
    let gaps = fields.items("violations").iter().chain(fields.items("warnings"));
    Some(LoggedResult {
        goal: fields.text("task_goal"),
        status: fields.text("status"),
        score: row["score"].as_f64(),
        main_issue: fields.text("main_issue"),
        summary: fields.text("compact_summary"),
        gaps: gaps.map(read_gap).collect(),
    })
}

fn read_gap(gap: &Value) -> LoggedGap {
    let gap = Fields(gap);
    LoggedGap {
        code: gap.text("code"),
        severity: gap.text("severity"),
        detail: gap.text("detail"),
        evidence: gap.text("evidence"),
    }
}
