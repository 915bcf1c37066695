//! `report usage`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::Request;
use super::block::Table;
use super::reply::{Output, Reply};
use crate::base::Result;
use crate::runner::usage::{Totals, UsageReport};
use crate::workspace::Context;

/// Sum up the tokens, cost and time of sessions and jobs, by session, provider and day
#[derive(Deserialize, JsonSchema)]
pub struct ReportUsage {}

impl Request for ReportUsage {
    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let report = UsageReport::load(context.store);
        let mut rows = Vec::new();
        if report.total.calls > 0 {
            rows.push(row("all".into(), &report.total));
        }
        for group in report.by_session.iter().chain(&report.by_provider).chain(&report.by_day) {
            rows.push(row(format!("{} {}", group.key.kind(), group.key.name()), &group.totals));
        }
        let table = Table::new(["of", "calls", "tokens in", "out", "usd", "seconds"], rows);
        Ok(Output::table(report, table, "No session or job has run here."))
    }
}

fn row(label: String, totals: &Totals) -> [String; 6] {
    [
        label,
        totals.calls.to_string(),
        totals.usage.input_tokens.to_string(),
        totals.usage.output_tokens.to_string(),
        format!("{:.2}", totals.usage.cost_usd),
        format!("{:.0}", totals.seconds),
    ]
}
