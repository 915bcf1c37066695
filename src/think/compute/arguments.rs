//! Simple checks of an argument: how many sources it has, and whether it assumes its conclusion.

use itertools::Itertools;
use serde_json::Value;

use super::items;
use crate::base::{Error, Result};
use crate::think::step::Inputs;

/// Phrases that take for granted what should be shown.
const LOADED_PHRASES: [&str; 10] = [
    "obviously",
    "clearly",
    "everyone knows",
    "always",
    "never",
    "must be",
    "can't be",
    "already invested",
    "works on my machine",
    "as expected",
];

/// Fails with fewer than two `sources`.
pub fn count_sources(inputs: &Inputs) -> Result<usize> {
    let count = items::list(inputs, &["sources"])?.len();
    if count < 2 {
        return Err(Error::usage("source_comparison needs two or more `sources`", "add one"));
    }
    Ok(count)
}

/// The loaded phrases that occur as whole words in the input `issue`.
pub fn loaded_phrases(inputs: &Inputs) -> Vec<&'static str> {
    let issue = inputs.get("issue").and_then(Value::as_str).unwrap_or_default();
    let issue = issue.to_lowercase().replace('’', "'");
    let mut words =
        issue.split(|c: char| !c.is_alphanumeric() && c != '\'').filter(|word| !word.is_empty());
    let text = format!(" {} ", words.join(" "));
    LOADED_PHRASES.into_iter().filter(|phrase| text.contains(&format!(" {phrase} "))).collect()
}
