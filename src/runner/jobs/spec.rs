//! What a job is asked to do, and the check that a provider can do it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::settings::Settings;
use crate::base::{Error, Result, settings};
use crate::runner::provider::{Ability, Provider, Sandbox};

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
    pub policy: Vec<Ability>,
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
        if self.navigator.is_some() && self.mode != Mode::Pair {
            return Err(Error::usage("only a pair has a navigator", "add --mode pair"));
        }
        self.complete_policy();
        let named = Some(self.provider.as_str()).filter(|name| !name.is_empty());
        let driver = Provider::choose(settings, named, &self.policy)?;
        if self.mode == Mode::Pair {
            let name = self.navigator.as_deref().unwrap_or(&driver.name);
            self.navigator = Some(Provider::choose(settings, Some(name), &[])?.name);
        }
        self.provider = driver.name;
        Ok(())
    }

    /// Makes the sandbox agree with the policy, and adds the abilities that the options rely on.
    fn complete_policy(&mut self) {
        if self.policy.contains(&Ability::ReadOnly) {
            self.sandbox = Sandbox::ReadOnly;
        }
        if self.sandbox == Sandbox::ReadOnly {
            self.require(Ability::ReadOnly);
        }
        if self.max_turns.is_some() {
            self.require(Ability::TurnLimit);
        }
        if self.mode == Mode::Research {
            self.require(Ability::Search);
        }
    }

    fn require(&mut self, ability: Ability) {
        if !self.policy.contains(&ability) {
            self.policy.push(ability);
        }
    }

    /// What this provider must enforce. The policy does not bind one that only navigates.
    pub(super) fn policy_for(&self, provider: &str) -> &[Ability] {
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
            policy: vec![Ability::ReadOnly],
            ..JobSpec::default()
        };
        spec.complete_policy();
        assert_eq!(spec.sandbox, Sandbox::ReadOnly);
        assert_eq!(spec.policy, [Ability::ReadOnly, Ability::TurnLimit, Ability::Search]);
    }
}
