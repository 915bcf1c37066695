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
        let all = (report.total.calls > 0).then(|| ("all".to_owned(), &report.total));
        let groups = report.by_session.iter().chain(&report.by_provider).chain(&report.by_day);
        let groups = groups.map(|it| (format!("{} {}", it.key.kind(), it.key.name()), &it.totals));
        let table = usage_table(all.into_iter().chain(groups));
        Ok(Output::table(report, table, "No session or job has run here."))
    }
}

/// A row for each label and its sums.
pub fn usage_table<'a>(rows: impl Iterator<Item = (String, &'a Totals)>) -> Table {
    Table::new(["of", "calls", "tokens in", "out", "usd", "seconds"], rows.map(row))
}

/// A dash stands for what no provider has stated.
fn row((label, totals): (String, &Totals)) -> [String; 6] {
    let stated = |is_stated: bool, figure: String| if is_stated { figure } else { "-".into() };
    let usage = totals.usage;
    [
        label,
        totals.calls.to_string(),
        stated(usage.input_tokens > 0, usage.input_tokens.to_string()),
        stated(usage.input_tokens > 0, usage.output_tokens.to_string()),
        stated(usage.cost_usd > 0.0, format!("{:.2}", usage.cost_usd)),
        format!("{:.0}", totals.seconds),
    ]
}
