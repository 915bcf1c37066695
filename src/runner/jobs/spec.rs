//! What a job is asked to do, and the check that a provider can do it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::base::settings::Settings;
use crate::base::{Error, Result, settings};
use crate::runner::provider::{Ability, Need, Provider, Sandbox};

/// As the name of a navigator, this makes a pair a solo job.
const NO_NAVIGATOR: &str = "none";

/// The kind of work that a job does. The help of `job run --mode` describes each.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Mode {
    #[default]
    Solo,
    Diff,
    Pair,
    Review,
    Ask,
    Research,
}

/// A job's task and options.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct JobSpec {
    pub task: String,
    pub mode: Mode,
    /// Empty until `resolve` has chosen one, if the caller named none.
    pub provider: String,
    /// The provider that reviews the patch of a pair.
    pub navigator: Option<String>,
    pub model: Option<String>,
    pub effort: Option<String>,
    pub role: Option<String>,
    pub sandbox: Sandbox,
    pub max_turns: Option<u32>,
    /// In seconds.
    pub timeout: u64,
    pub recipe: Option<String>,
    /// What each provider that takes the job must enforce.
    pub policy: Vec<Need>,
    /// The JSON Schema that the answer must have.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub schema: Option<Map<String, Value>>,
}

/// The code that a job starts from, with every revision resolved to a commit.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Target {
    pub commit: String,
    /// The commit where the change under review starts.
    pub since: Option<String>,
    pub path: Option<String>,
}

impl JobSpec {
    /// Completes the policy, fills in the providers, and refuses what they cannot enforce.
    pub(super) fn resolve(&mut self, settings: &Settings) -> Result<()> {
        if self.sandbox == Sandbox::DangerFullAccess && settings.mode == settings::Mode::Safe {
            return Err(Error::invalid(
                "in safe mode a job never leaves its provider's sandbox",
                "leave out --sandbox, or set `mode` to `standard` in ~/.aictx/config.json",
            ));
        }
        if self.navigator.as_deref() == Some(NO_NAVIGATOR)
            && !settings.providers.contains_key(NO_NAVIGATOR)
        {
            self.navigator = None;
            if self.mode == Mode::Pair {
                self.mode = Mode::Solo;
            }
        }
        if self.navigator.is_some() && self.mode != Mode::Pair {
            return Err(Error::usage("only a pair has a navigator", "add --mode pair"));
        }
        self.check_demands()?;
        self.complete_policy();
        // Gemini has no setting for effort. It is not refused for that, since scripts may pass one.
        let is_gemini = self.provider == "gemini" && !settings.providers.contains_key("gemini");
        let effort = self.effort.as_deref().filter(|_| !is_gemini);
        let options = Need::of_options(self.model.as_deref(), effort);
        let needs = [self.policy.clone(), options].concat();
        let named = Some(self.provider.as_str()).filter(|name| !name.is_empty());
        let driver = Provider::choose(settings, named, &needs)?;
        if self.mode == Mode::Pair {
            let name = self.navigator.as_deref().unwrap_or(&driver.name);
            self.navigator = Some(Provider::choose(settings, Some(name), &[])?.name);
        }
        self.provider = driver.name;
        Ok(())
    }

    /// Refuses a policy or a schema that no provider could meet.
    pub fn check_demands(&self) -> Result<()> {
        Need::check_policy(&self.policy)?;
        let Some(schema) = &self.schema else { return Ok(()) };
        if self.mode != Mode::Ask {
            return Err(Error::invalid(
                format!("a recipe of mode {} cannot have a schema", self.mode),
                "give it the mode ask, or leave the schema out",
            ));
        }
        if schema.get("type").is_none_or(|kind| kind != "object") {
            return Err(Error::invalid(
                "the schema does not describe an object",
                r#"begin it with {"type": "object", "properties": …}"#,
            ));
        }
        Ok(())
    }

    /// Makes the options agree with the policy, and adds the abilities that the options rely on.
    fn complete_policy(&mut self) {
        if self.is_read_only() {
            self.sandbox = Sandbox::ReadOnly;
        }
        if self.sandbox == Sandbox::ReadOnly {
            self.require(Ability::ReadOnly);
        }
        if self.max_turns.is_some() {
            self.require(Ability::TurnLimit);
        }
        let limits = self.policy.iter().filter_map(|need| match need {
            Need::MaxTurns(count) => Some(count.get()),
            _ => None,
        });
        self.max_turns = limits.chain(self.max_turns).min();
        if self.schema.is_some() {
            self.require(Ability::StructuredOutput);
        }
        if self.mode == Mode::Research {
            self.require(Ability::Search);
        }
    }

    fn require(&mut self, ability: Ability) {
        if !self.policy.contains(&ability.into()) {
            self.policy.push(ability.into());
        }
    }

    /// Whether every provider that takes the job must be unable to write.
    pub(super) fn is_read_only(&self) -> bool {
        self.policy.contains(&Ability::ReadOnly.into())
    }

    /// What this provider must enforce. The policy does not bind one that only navigates.
    pub(super) fn policy_for(&self, provider: &str) -> &[Need] {
        let only_navigates =
            self.navigator.as_deref() == Some(provider) && provider != self.provider;
        if only_navigates { &[] } else { &self.policy }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_options_and_the_policy_complete_each_other() {
        let mut spec = JobSpec {
            mode: Mode::Research,
            max_turns: Some(3),
            policy: vec![Ability::ReadOnly.into()],
            ..JobSpec::default()
        };
        spec.complete_policy();
        assert_eq!(spec.sandbox, Sandbox::ReadOnly);
        assert_eq!(
            spec.policy,
            [Ability::ReadOnly, Ability::TurnLimit, Ability::Search].map(Need::from)
        );
    }
}
