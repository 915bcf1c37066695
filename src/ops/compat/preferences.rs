//! The user's preferences, under the keys that the Python tool's replies give them.

use serde::Serialize;
use serde_json::{Value, json};

use crate::store::fields::Fields;
use crate::store::python::preferences;
use crate::workspace::Context;

const SOURCE: &str = "repo_preferences";

/// The keys that several replies begin with.
#[derive(Serialize)]
pub struct Preferences {
    effective_preferences: Value,
    pub communication_policy: Value,
    communication_sources: Value,
    preferred_language: String,
    preferred_language_source: &'static str,
    pub runtime_text_policy: Value,
}

impl Preferences {
    pub fn load(context: &Context) -> Self {
        let all = preferences::load(context.store).unwrap_or_else(|| json!({}));
        let communication = all["communication"].as_object().cloned().unwrap_or_default();
        let language = Fields(&all).text("preferred_language");
        Self {
            effective_preferences: all,
            communication_sources: communication.keys().map(|key| (key.as_str(), SOURCE)).collect(),
            preferred_language_source: if language.is_empty() { "" } else { SOURCE },
            runtime_text_policy: json!({"communication": communication, "fallback_language": language}),
            communication_policy: communication.into(),
            preferred_language: language,
        }
    }
}
