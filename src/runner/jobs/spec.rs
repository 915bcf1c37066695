//! What a job is asked to do, and whether a provider can.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::settings::Settings;
use crate::base::{Error, Result, settings};
use crate::runner::provider::{Ability, Provider, Sandbox};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    #[default]
    Solo,
    Diff,
    Pair,
    Review,
    Ask,
    Research,
}

impl Mode {
    pub fn name(self) -> &'static str {
        ["solo", "diff", "pair", "review", "ask", "research"][self as usize]
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Order {
    pub task: String,
    pub mode: Mode,
    pub provider: String,
    pub navigator: Option<String>,
    pub model: Option<String>,
    pub effort: Option<String>,
    pub role: Option<String>,
    pub sandbox: Sandbox,
    pub max_turns: Option<u32>,
    pub timeout: u64,
    pub recipe: Option<String>,
    /// What each provider that takes it must enforce.
    pub policy: Vec<Ability>,
}

impl Order {
    /// Fills in the providers, and refuses what they cannot enforce.
    pub(super) fn settle(&mut self, settings: &Settings) -> Result<()> {
        if self.sandbox == Sandbox::DangerFullAccess && settings.mode == settings::Mode::Safe {
            return Err(Error::invalid(
                "in safe mode a job never leaves its provider's sandbox",
                "leave out --sandbox, or set `mode` to `standard` in ~/.aictx/config.json",
            ));
        }
        if self.navigator.is_some() && self.mode != Mode::Pair {
            return Err(Error::usage("only a pair has a navigator", "add --mode pair"));
        }
        if self.policy.contains(&Ability::ReadOnly) {
            self.sandbox = Sandbox::ReadOnly;
        }
        let implied = [
            (self.sandbox == Sandbox::ReadOnly, Ability::ReadOnly),
            (self.max_turns.is_some(), Ability::TurnLimit),
            (self.mode == Mode::Research, Ability::Search),
        ];
        for (_, ability) in implied.into_iter().filter(|(is_implied, _)| *is_implied) {
            self.policy.extend((!self.policy.contains(&ability)).then_some(ability));
        }
        let driver = Provider::choose(
            settings,
            Some(self.provider.as_str()).filter(|name| !name.is_empty()),
            &self.policy,
        )?;
        if self.mode == Mode::Pair {
            self.navigator = Some(
                Provider::choose(
                    settings,
                    Some(self.navigator.as_deref().unwrap_or(&driver.name)),
                    &[],
                )?
                .name,
            );
        }
        self.provider = driver.name;
        Ok(())
    }
}
