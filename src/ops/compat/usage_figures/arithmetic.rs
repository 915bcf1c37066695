//! Counts and rates, rounded as the Python tool rounds them.

use std::collections::BTreeMap;

/// How often each name occurs.
pub type Tally = BTreeMap<String, usize>;

/// Empty names are left out.
pub fn tally(names: impl Iterator<Item = String>) -> Tally {
    let mut counts = Tally::new();
    for name in names.filter(|name| !name.is_empty()) {
        *counts.entry(name).or_default() += 1;
    }
    counts
}

/// To four decimal places, and 0 where there is nothing to count.
pub fn mean(sum: f64, count: usize) -> f64 {
    (sum / count.max(1) as f64 * 1e4).round() / 1e4
}

pub fn rate(part: usize, whole: usize) -> f64 {
    mean(part as f64, whole)
}
