//! The user's settings in the editor. `docs/lsp.md` lists the keys.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::base::text;
use crate::recall::LensSettings;

/// All the settings, with defaults for those that the editor has not sent.
#[derive(Debug, Clone, PartialEq)]
pub struct Settings {
    pub lens: LensSettings,
    pub diagnostics: Mode,
    pub severity: Severity,
    /// Whether lenses and hovers include fixes and reverts from git.
    pub history: bool,
    /// Whether `workspace/symbol` is answered. It would double what a language's own server finds.
    pub symbols: bool,
}

/// When open problems are also published as diagnostics.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    /// Only in an editor that cannot show lenses.
    Auto,
    On,
    Off,
}

/// The severity of those diagnostics.
#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    Hint,
    Information,
    Warning,
    Error,
}

impl Default for Settings {
    fn default() -> Self {
        let lens = LensSettings::default();
        Self {
            lens,
            diagnostics: Mode::Auto,
            severity: Severity::Hint,
            history: true,
            symbols: false,
        }
    }
}

impl Settings {
    /// Takes the keys that are given, alone or under `aictx`, and returns a warning for each bad value.
    pub fn update(&mut self, given: &Value) -> Vec<String> {
        let given = given.get("aictx").unwrap_or(given);
        let default = Self::default();
        let warnings = [
            take(given, "lens.kinds", &mut self.lens.kinds, default.lens.kinds),
            take(given, "lens.limit", &mut self.lens.limit, default.lens.limit),
            take(given, "diagnostics.mode", &mut self.diagnostics, default.diagnostics),
            take(given, "diagnostics.severity", &mut self.severity, default.severity),
            take(given, "history", &mut self.history, default.history),
            take(given, "symbols", &mut self.symbols, default.symbols),
        ];
        warnings.into_iter().flatten().collect()
    }
}

/// Sets `slot` from a dotted key, if that is given. `null` restores the default.
fn take<T: DeserializeOwned>(given: &Value, key: &str, slot: &mut T, default: T) -> Option<String> {
    let value = key.split('.').try_fold(given, |value, name| value.get(name))?;
    // Lua cannot tell an empty list from an empty object.
    let is_empty = value.as_object().is_some_and(|fields| fields.is_empty());
    let value = if is_empty { &Value::Array(Vec::new()) } else { value };
    match Option::<T>::deserialize(value) {
        Ok(chosen) => *slot = chosen.unwrap_or(default),
        Err(cause) => {
            let cause = text::line(&cause.to_string(), 200);
            return Some(format!("aictx: the setting {key} is ignored: {cause}"));
        }
    }
    None
}
