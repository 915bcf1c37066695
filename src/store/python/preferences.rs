//! The Python tool's file of preferences. Only its switch for messages has an effect here.

use serde::Serialize;
use serde_json::Value;

use crate::base::{Result, redact};
use crate::store::Store;

const FILE: &str = "memory/user_preferences.json";

/// Whether the banner of `resume` and the summary of `finalize` are shown.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, strum::Display, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum MessageMode {
    Muted,
    Unmuted,
}

impl MessageMode {
    pub fn load(store: &Store) -> Self {
        let muted: &str = Self::Muted.into();
        match store.json(FILE) {
            Some(preferences) if preferences["messages"]["mode"] == muted => Self::Muted,
            _ => Self::Unmuted,
        }
    }

    /// Keeps every other key of the file.
    pub fn save(self, store: &Store) -> Result<()> {
        store.update_json(FILE, |preferences| {
            let messages = &mut preferences["messages"];
            if !messages.is_object() {
                *messages = Value::Null;
            }
            messages["mode"] = self.to_string().into();
        })
    }

    pub fn is_muted(self) -> bool {
        self == Self::Muted
    }

    pub fn visibility(self) -> Visibility {
        Visibility {
            mode: self,
            startup_banner_suppressed: self.is_muted(),
            agent_summary_suppressed: self.is_muted(),
        }
    }
}

/// The mode as replies give it, under `message_visibility`.
#[derive(Serialize)]
pub struct Visibility {
    mode: MessageMode,
    startup_banner_suppressed: bool,
    agent_summary_suppressed: bool,
}

/// The whole file, redacted, if it holds an object.
pub fn load(store: &Store) -> Option<Value> {
    let mut preferences = store.json(FILE).filter(Value::is_object)?;
    redact::json(&mut preferences);
    Some(preferences)
}
