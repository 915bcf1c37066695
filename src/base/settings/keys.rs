//! The settings, with their types and defaults. The doc comments here are the text of `aictx config
//! schema`.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::ability::Ability;

/// The settings of aictx
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Settings {
    /// With `safe`, an agent asks before a destructive command, and a job never leaves its sandbox
    pub mode: Mode,
    /// The provider to use when none is named; without it, the first that is installed
    pub default_provider: Option<String>,
    /// The providers to try after a rate limit or an expired login, in order, but with those that have failed lately last; without it, all that are installed
    pub fallback_providers: Option<Vec<String>>,
    /// How many jobs of one repository run at once
    pub job_concurrency: std::num::NonZeroUsize,
    /// The port of `aictx serve`
    pub server_port: u16,
    /// Providers of your own, by name, each as `{"command": [PROGRAM, ARGUMENT…]}`
    pub providers: BTreeMap<String, Program>,
    /// More places where the language server looks for test reports: files or folders from the repository's root, in which `*` stands for any text
    pub report_paths: Vec<String>,
    /// The folder, file or URL that `aictx upgrade` takes releases from
    pub upgrade_source: Option<String>,
}

// How much an agent may do unasked. A doc comment would become part of the schema.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Mode {
    Safe,
    Standard,
}

// A provider that the user defined. A doc comment would become part of the schema.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Program {
    /// A program and its arguments. It gets the prompt on standard input, and answers in plain text
    pub command: Vec<String>,
    /// What it enforces or accepts, each with the arguments to add when that is used. `{}` stands for the value
    #[serde(default)]
    pub supports: BTreeMap<Ability, Vec<String>>,
    /// A program and its arguments that print its version
    #[serde(default)]
    pub version_command: Vec<String>,
}

impl Program {
    pub(super) const KEYS: [&str; 3] = ["command", "supports", "version_command"];

    /// What is wrong with the provider of this name, if anything.
    pub(super) fn problem(&self, name: &str) -> Option<String> {
        if self.command.first().is_none_or(String::is_empty) {
            return Some(format!("the command of {name} names no program"));
        }
        let mut declared = self.supports.iter();
        let problem = declared.find_map(|(ability, arguments)| ability.problem_with(arguments))?;
        Some(format!("{name} {problem}"))
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            mode: Mode::Safe,
            default_provider: None,
            fallback_providers: None,
            job_concurrency: std::num::NonZeroUsize::MIN.saturating_add(1),
            server_port: 8080,
            providers: BTreeMap::new(),
            report_paths: Vec::new(),
            upgrade_source: None,
        }
    }
}

impl Settings {
    /// The JSON Schema of a settings file, which may also name its schema under `$schema`.
    pub fn schema() -> Value {
        let mut schema = schemars::schema_for!(Self);
        if let Some(Value::Object(properties)) = schema.get_mut("properties") {
            let string = schemars::SchemaGenerator::default().subschema_for::<String>();
            properties.insert("$schema".into(), string.to_value());
        }
        schema.insert("additionalProperties".into(), false.into());
        schema.to_value()
    }
}
