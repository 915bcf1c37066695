//! The preferences that the Python tool shares. Only the switch for messages has an effect here.

use serde_json::{Value, json};

use crate::base::json::merged;
use crate::base::{Result, redact};
use crate::store::fields::Fields;
use crate::workspace::Context;

const FILE: &str = "memory/user_preferences.json";

pub fn is_muted(context: &Context) -> bool {
    context.store.json(FILE).is_some_and(|preferences| preferences["messages"]["mode"] == "muted")
}

pub fn mode(muted: bool) -> &'static str {
    if muted { "muted" } else { "unmuted" }
}

pub fn set_muted(context: &Context, muted: bool) -> Result<()> {
    context.store.update_json(FILE, |preferences| {
        let known = Some(preferences["messages"].take())
            .filter(Value::is_object)
            .unwrap_or_else(|| json!({}));
        preferences["messages"] = merged(known, json!({"mode": mode(muted)}));
    })
}

pub fn visibility(muted: bool) -> Value {
    json!({"mode": mode(muted), "startup_banner_suppressed": muted, "agent_summary_suppressed": muted})
}

/// Under the keys that the Python tool's replies give them.
pub fn to_json(context: &Context) -> Value {
    let object = |value: Option<Value>| value.filter(Value::is_object).unwrap_or_else(|| json!({}));
    let mut all = object(context.store.json(FILE));
    redact::json(&mut all);
    let communication = object(all.get("communication").cloned());
    let language = Fields(&all).text("preferred_language");
    let keys = communication.as_object().into_iter().flatten();
    let sources: Value = keys.map(|(key, _)| (key.as_str(), "repo_preferences")).collect();
    json!({
        "effective_preferences": all, "communication_policy": communication, "communication_sources": sources,
        "preferred_language": language, "preferred_language_source": if language.is_empty() { "" } else { "repo_preferences" },
        "runtime_text_policy": {"communication": communication, "fallback_language": language},
    })
}
