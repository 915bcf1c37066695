//! Ranks options by weighted scores, and works out the expected value of some outcomes.

use itertools::Itertools;
use serde::Serialize;
use serde_json::Value;

use super::items;
use crate::base::{Error, Result};
use crate::think::step::Inputs;

const ALGORITHM_TYPES: [&str; 5] = ["mdp", "mcts", "bandit", "bayesian", "hmm"];
/// How far from 1 the sum of the probabilities may be.
const PROBABILITY_TOLERANCE: f64 = 0.01;

/// The result of `decision_framework`.
#[derive(Serialize)]
pub struct Ranking {
    /// The best option first.
    ranking: Vec<ScoredOption>,
    /// How far the best is ahead of the second. `None` with only one option.
    lead: Option<f64>,
}

#[derive(Serialize)]
struct ScoredOption {
    name: String,
    /// The weighted mean of its scores.
    score: f64,
}

/// The result of `stochastic_algorithm`.
#[derive(Serialize)]
pub struct Expectation {
    expected_value: f64,
    variance: f64,
}

struct Outcome {
    probability: f64,
    value: f64,
}

/// `None` without both `criteria` and `options`.
pub fn rank_options(inputs: &Inputs) -> Result<Option<Ranking>> {
    let criteria = items::list(inputs, &["criteria"])?;
    let options = items::list(inputs, &["options"])?;
    if criteria.is_empty() || options.is_empty() {
        return Ok(None);
    }
    let weights = weights(criteria).ok_or_else(|| {
        Error::usage(
            "the weights must be numbers, none negative and not all zero",
            "correct `criteria`",
        )
    })?;
    let mut ranking = Vec::new();
    for option in options {
        let score = weighted_mean(option, criteria, &weights)?;
        ranking.push(ScoredOption { name: items::name(option), score });
    }
    ranking.sort_by(|a, b| b.score.total_cmp(&a.score));
    let lead = ranking.get(1).map(|second| round(ranking[0].score - second.score));
    for option in &mut ranking {
        option.score = round(option.score);
    }
    Ok(Some(Ranking { ranking, lead }))
}

/// The `weight` of each criterion, which is 1 if it has none. `None` if they cannot be used.
fn weights(criteria: &[Value]) -> Option<Vec<f64>> {
    let weight = |criterion: &Value| match criterion.get("weight") {
        Some(weight) => weight.as_f64().filter(|weight| *weight >= 0.0),
        None => Some(1.0),
    };
    let weights = criteria.iter().map(weight).collect::<Option<Vec<f64>>>()?;
    weights.iter().any(|weight| *weight > 0.0).then_some(weights)
}

/// An option's `scores` are an object keyed by criterion, or a list in the order of the criteria.
fn weighted_mean(option: &Value, criteria: &[Value], weights: &[f64]) -> Result<f64> {
    let total_weight: f64 = weights.iter().sum();
    let weighted = |(index, criterion): (usize, &Value)| {
        let criterion = items::name(criterion);
        let scores = &option["scores"];
        let Some(score) = scores[&criterion].as_f64().or(scores[index].as_f64()) else {
            return Err(Error::usage(
                format!("the option `{}` has no score for `{criterion}`", items::name(option)),
                "give each option `scores`, with a number for each criterion",
            ));
        };
        Ok(score * weights[index] / total_weight)
    };
    criteria.iter().enumerate().map(weighted).sum()
}

/// `None` without `outcomes`.
pub fn expectation(inputs: &Inputs) -> Result<Option<Expectation>> {
    let algorithm = inputs.get("algorithm_type").and_then(Value::as_str);
    if !algorithm.is_some_and(|name| ALGORITHM_TYPES.contains(&name)) {
        return Err(Error::usage(
            "there is no such `algorithm_type`",
            format!("there are {}", ALGORITHM_TYPES.iter().join(", ")),
        ));
    }
    let given = items::list(inputs, &["outcomes"])?;
    if given.is_empty() {
        return Ok(None);
    }
    let outcomes = read_outcomes(given).ok_or_else(|| {
        Error::usage(
            "each outcome needs a `value`, and a `probability` such that all add up to 1",
            "correct `outcomes`",
        )
    })?;
    let mean: f64 = outcomes.iter().map(|outcome| outcome.probability * outcome.value).sum();
    let variance =
        outcomes.iter().map(|outcome| outcome.probability * (outcome.value - mean).powi(2)).sum();
    Ok(Some(Expectation { expected_value: round(mean), variance: round(variance) }))
}

/// `None` unless they are a probability distribution.
fn read_outcomes(given: &[Value]) -> Option<Vec<Outcome>> {
    let mut outcomes = Vec::new();
    for outcome in given {
        let probability = outcome["probability"].as_f64().filter(|p| *p >= 0.0)?;
        outcomes.push(Outcome { probability, value: outcome["value"].as_f64()? });
    }
    let total: f64 = outcomes.iter().map(|outcome| outcome.probability).sum();
    ((total - 1.0).abs() < PROBABILITY_TOLERANCE).then_some(outcomes)
}

/// Rounds to four decimal places, as results show scores and shares.
pub fn round(number: f64) -> f64 {
    (number * 1e4).round() / 1e4
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn options_are_ranked_by_their_weighted_mean() {
        let inputs = json!({
            "criteria": [{"name": "speed", "weight": 2}, "cost"],
            "options": [{"name": "a", "scores": [1, 2]}, {"name": "b", "scores": {"cost": 1, "speed": 2}}],
        });
        assert_eq!(
            json!(rank_options(inputs.as_object().unwrap()).unwrap()),
            json!({"ranking": [{"name": "b", "score": 1.6667}, {"name": "a", "score": 1.3333}], "lead": 0.3333})
        );
    }

    #[test]
    fn weights_must_be_numbers_with_a_positive_sum() {
        assert_eq!(weights(&[json!("a"), json!({"weight": 0})]), Some(vec![1.0, 0.0]));
        assert_eq!(weights(&[json!({"weight": 0})]), None);
        assert_eq!(weights(&[json!("a"), json!({"weight": "2"})]), None);
    }
}
