//! The sums of the compliance log, which says how well each piece of work kept to its contract.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::store::COMPLIANCE_LOG;
use crate::store::fields::Fields;
use crate::store::files::Totals;

/// Sums and counts over all contracts. Each map counts how often a name occurs.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ComplianceTotals {
    pub contracts: usize,
    pub statuses: BTreeMap<String, usize>,
    pub score: f64,
    /// How many had a score.
    pub scored: usize,
    /// The checks that could be made.
    pub checks_made: BTreeMap<String, usize>,
    pub checks_passed: BTreeMap<String, usize>,
    pub violations: BTreeMap<String, usize>,
    pub warnings: BTreeMap<String, usize>,
}

impl Totals for ComplianceTotals {
    const LOG: &str = COMPLIANCE_LOG;

    fn add(&mut self, row: &Value) {
        let count = |counts: &mut BTreeMap<String, usize>, name: &str| {
            if !name.is_empty() {
                *counts.entry(name.into()).or_default() += 1;
            }
        };
        self.contracts += 1;
        count(&mut self.statuses, row["status"].as_str().unwrap_or_default());
        if let Some(score) = row["score"].as_f64() {
            self.score += score;
            self.scored += 1;
        }
        for (check, result) in row["checks"].as_object().into_iter().flatten() {
            if result.is_boolean() {
                count(&mut self.checks_made, check);
            }
            if *result == true {
                count(&mut self.checks_passed, check);
            }
        }
        for (key, codes) in [("violations", &mut self.violations), ("warnings", &mut self.warnings)]
        {
            for gap in Fields(row).items(key) {
                count(codes, &Fields(gap).text("code"));
            }
        }
    }
}
