//! One step of a think session, as it is stored.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::cite::{Citation, CitationStatus};

/// The caller's work product, with its top-level keys in snake case. It may hold any keys.
pub type Inputs = Map<String, Value>;

/// A move that the caller made, with its evidence as that was when the step was added.
#[derive(Clone, Serialize, Deserialize)]
pub struct Step {
    #[serde(rename = "move")]
    pub move_name: String,
    pub inputs: Inputs,
    pub evidence: Vec<Citation>,
    pub confidence: f64,
    /// The ids of the objections that it answers.
    pub answers: Vec<String>,
}

impl Step {
    pub fn has_evidence(&self, status: CitationStatus) -> bool {
        self.evidence.iter().any(|citation| citation.status == status)
    }

    /// Whether it has verified evidence and no refuted evidence. Only such a step can answer an objection.
    pub fn is_sound(&self) -> bool {
        self.has_evidence(CitationStatus::Verified) && !self.has_evidence(CitationStatus::Refuted)
    }

    /// The hypothesis that this step says is refuted: its own, else the last of the earlier steps.
    pub fn refuted_hypothesis<'a>(&'a self, earlier: &'a [Self]) -> Option<&'a str> {
        let says_refuted = ["hypothesis_action", "action", "verdict", "status", "result"]
            .iter()
            .filter_map(|key| self.text(key))
            .any(|text| matches!(text.trim().to_lowercase().as_str(), "refute" | "refuted"));
        if !says_refuted {
            return None;
        }
        self.text("hypothesis")
            .or_else(|| self.text("hypothesis_text"))
            .or_else(|| earlier.iter().rev().find_map(|step| step.text("hypothesis")))
    }

    /// All the texts in its inputs, one to a line.
    pub fn all_text(&self) -> String {
        let mut waiting = Vec::from_iter(self.inputs.values().rev());
        let mut all = String::new();
        while let Some(value) = waiting.pop() {
            match value {
                Value::String(text) => all.extend([text, "\n"]),
                Value::Array(items) => waiting.extend(items.iter().rev()),
                Value::Object(fields) => waiting.extend(fields.values().rev()),
                _ => {}
            }
        }
        all
    }

    fn text(&self, key: &str) -> Option<&str> {
        self.inputs.get(key)?.as_str()
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn step(inputs: Value) -> Step {
        let stored =
            json!({"move": "m", "inputs": inputs, "evidence": [], "confidence": 1, "answers": []});
        serde_json::from_value(stored).unwrap()
    }

    #[test]
    fn a_refutation_is_of_the_latest_hypothesis() {
        let earlier = [step(json!({"hypothesis": "a"})), step(json!({"hypothesis": "b"}))];
        let refuted = |inputs| step(inputs).refuted_hypothesis(&earlier).map(str::to_owned);
        assert_eq!(refuted(json!({"verdict": " Refuted"})).as_deref(), Some("b"));
        assert_eq!(refuted(json!({"action": "refute", "hypothesis": "c"})).as_deref(), Some("c"));
        assert_eq!(refuted(json!({"verdict": "confirmed"})), None);
    }
}
