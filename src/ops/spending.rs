//! `report usage`.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Plain, Reply, Request};
use crate::agents::provider::Usage;
use crate::base::json::merged;
use crate::base::{Result, text};
use crate::store::USAGE_LOG;
use crate::store::fields::Fields;
use crate::workspace::Snapshot;

/// Sum up the tokens, cost and time of sessions and jobs, by session, provider and day
#[derive(Deserialize, JsonSchema)]
pub struct Spending {}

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

    fn line(&self, name: &str) -> String {
        let Usage { input_tokens, output_tokens, cost_usd } = self.usage;
        format!(
            "{:18}{:7}{input_tokens:12}{output_tokens:10}{cost_usd:9.2}{:9.0}\n",
            text::line(name, 18),
            self.calls,
            self.seconds
        )
    }
}

impl Request for Spending {
    fn run(self, snapshot: &Snapshot) -> Result<impl Reply + 'static> {
        let (rows, mut total) = (snapshot.store.metrics(USAGE_LOG), Sum::default());
        rows.iter().for_each(|row| total.add(row));
        let mut json = json!({"total": total.to_json()});
        let mut text = format!(
            "{:18}{:>7}{:>12}{:>10}{:>9}{:>9}\n{}",
            "",
            "calls",
            "tokens in",
            "out",
            "USD",
            "seconds",
            total.line("all")
        );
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
            text.extend(
                ["\n".to_owned()].into_iter().chain(sums.iter().map(|(name, sum)| sum.line(name))),
            );
        }
        Ok(Plain::new(
            json,
            if rows.is_empty() { "No session or job has run here.\n".into() } else { text },
        ))
    }
}
