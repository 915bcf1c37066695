//! How many executions each figure of `report real-usage` rests on. The Python tool's callers expect
//! a number for every figure, so one that rests on none is 0, and is listed as not evaluated.

use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};
use serde_json::Value;

use crate::base::text::counted;
use crate::ops::block::Table;
use crate::store::python::compliance_totals::ComplianceTotals;
use crate::store::python::execution_totals::ExecutionTotals;

/// It serializes as two keys of the report: `evaluated`, with a count for each figure, and
/// `not_evaluated`, with the figures whose count is 0.
pub struct Evaluated(Vec<Figure>);

struct Figure {
    /// Its keys in the report, joined by dots.
    path: &'static str,
    label: &'static str,
    executions: usize,
}

/// The plain counts that the table starts with.
const COUNTS: [(&str, &str); 5] = [
    ("total_executions", "executions"),
    ("error_capture.failed_executions", "executions that failed"),
    ("failure_patterns.open", "open failures"),
    ("failure_patterns.resolved", "resolved failures"),
    ("work_state.threads_count", "tasks"),
];

impl Evaluated {
    pub fn new(totals: &ExecutionTotals, contracts: &ComplianceTotals) -> Self {
        let (all, reads) = (totals.executions, totals.with_reads());
        let checked = |check: &str| contracts.checks_made.get(check).copied().unwrap_or(0);
        let figures = [
            ("avg_execution_time_ms", "mean time", totals.timed),
            ("avg_files_opened", "mean files read", reads),
            ("avg_reopened_files", "mean files read again", reads),
            ("redundant_exploration_cases", "read too many files", reads),
            ("error_capture.notable_error_count", "errors met", totals.with_runs),
            ("error_capture.error_event_count", "failures seen in runs", totals.with_runs),
            ("strategy_reuse_rate", "were given a strategy", all),
            (
                "continuity_health.packet_context_usefulness.packet_usage_rate",
                "began with context",
                all,
            ),
            ("contract_compliance.avg_score", "mean contract score", contracts.scored),
            (
                "contract_compliance.first_action_follow_rate",
                "used the proposed first file",
                checked("followed_first_action"),
            ),
            (
                "contract_compliance.edit_scope_follow_rate",
                "kept to the proposed files",
                checked("edited_within_scope"),
            ),
            (
                "contract_compliance.canonical_test_use_rate",
                "ran the proposed tests",
                checked("canonical_test_used"),
            ),
            ("contract_compliance.finalize_use_rate", "called finalize", checked("finalize_used")),
        ];
        Self(figures.map(|(path, label, executions)| Figure { path, label, executions }).into())
    }

    /// The main figures of the report for a person. `report` is its JSON.
    pub fn table(&self, report: &Value) -> Table {
        let value = |path: &str| path.split('.').fold(report, |value, key| &value[key]);
        let count =
            |(path, label): (&str, &str)| [label.into(), value(path).to_string(), "".into()];
        let figure = |&Figure { path, label, executions }: &Figure| {
            let number = value(path).as_f64().unwrap_or_default();
            let shown = match path {
                _ if executions == 0 => return [label.into(), "not evaluated".into(), "".into()],
                _ if path.ends_with("_rate") => format!("{:.0}%", number * 100.0),
                _ if path.ends_with("_ms") => format!("{:.1} s", number / 1000.0),
                _ => value(path).to_string(),
            };
            [label.into(), shown, counted(executions, "execution")]
        };
        let rows = COUNTS.into_iter().map(count).chain(self.0.iter().map(figure));
        Table::new(["figure", "value", "measured in"], rows)
    }
}

impl Serialize for Evaluated {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let counts = Value::from_iter(self.0.iter().map(|it| (it.path, it.executions)));
        let without = self.0.iter().filter(|it| it.executions == 0).map(|it| it.path);
        let mut map = out.serialize_map(Some(2))?;
        map.serialize_entry("evaluated", &counts)?;
        map.serialize_entry("not_evaluated", &Vec::from_iter(without))?;
        map.end()
    }
}
