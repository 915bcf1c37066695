//! `report usage`.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::block::Table;
use super::{Plain, Reply, Request};
use crate::base::Result;
use crate::base::json::merged;
use crate::runner::provider::Usage;
use crate::store::USAGE_LOG;
use crate::store::fields::Fields;
use crate::workspace::Context;

/// Sum up the tokens, cost and time of sessions and jobs, by session, provider and day
#[derive(Deserialize, JsonSchema)]
pub struct ReportUsage {}

#[derive(Default)]
struct Sum {
    calls: usize,
    usage: Usage,
    seconds: f64,
}

impl Sum {
    fn add(&mut self, row: &Value) {
        self.calls += 1;
        self.usage.add(Usage::deserialize(row).unwrap_or_default());
        self.seconds += row["seconds"].as_f64().unwrap_or(0.0);
    }

    fn to_json(&self) -> Value {
        merged(
            json!(self.usage),
            json!({"calls": self.calls, "seconds": (self.seconds * 1000.0).round() / 1000.0}),
        )
    }

    fn row(&self, name: String) -> [String; 6] {
        let Usage { input_tokens, output_tokens, cost_usd } = self.usage;
        [
            name,
            self.calls.to_string(),
            input_tokens.to_string(),
            output_tokens.to_string(),
            format!("{cost_usd:.2}"),
            format!("{:.0}", self.seconds),
        ]
    }
}

impl Request for ReportUsage {
    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let (rows, mut total) = (context.store.metrics(USAGE_LOG), Sum::default());
        rows.iter().for_each(|row| total.add(row));
        let mut json = json!({"total": total.to_json()});
        let mut lines = Vec::from_iter((!rows.is_empty()).then(|| total.row("all".into())));
        for key in ["session", "provider", "day"] {
            let mut sums: BTreeMap<String, Sum> = BTreeMap::new();
            for row in &rows {
                let name = if key == "day" {
                    format!("{:.10}", Fields(row).text("timestamp"))
                } else {
                    Fields(row).text(key)
                };
                sums.entry(name).or_default().add(row);
            }
            json[format!("by_{key}")] =
                sums.iter().map(|(name, sum)| merged(json!({key: name}), sum.to_json())).collect();
            lines.extend(sums.iter().map(|(name, sum)| sum.row(format!("{key} {name}"))));
        }
        let table = Table::new(["of", "calls", "tokens in", "out", "usd", "seconds"], lines);
        Ok(Plain::table(json, table, "No session or job has run here."))
    }
}
