//! The providers that exist, what each can enforce, and the choice of one.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::base::agent::Agent;
use crate::base::settings::Settings;
use crate::base::{Error, Result, platform};

const BUILT_IN: [Agent; 4] = [Agent::Claude, Agent::Codex, Agent::Gemini, Agent::Opencode];

/// An agent's program that aictx can run: a built-in one, or one from the user's settings.
#[derive(Debug, Clone)]
pub struct Provider {
    pub name: String,
    /// `None` for a program from the settings, which answers in plain text.
    pub(super) agent: Option<Agent>,
    /// The program, and the arguments that it always gets.
    pub(super) command: Vec<String>,
}

/// What a provider's program enforces. What a prompt merely asks for does not count.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Ability {
    ReadOnly,
    StructuredOutput,
    Resume,
    TurnLimit,
    Search,
}

impl Provider {
    /// The built-in ones, and then those from the settings, which replace any of the same name.
    pub fn all(settings: &Settings) -> Vec<Self> {
        let built_in = BUILT_IN
            .into_iter()
            .filter(|agent| !settings.providers.contains_key(agent.name()))
            .map(|agent| Self {
                name: agent.name().into(),
                agent: Some(agent),
                command: vec![agent.name().into()],
            });
        let configured = settings.providers.iter().map(|(name, program)| Self {
            name: name.clone(),
            agent: None,
            command: program.command.clone(),
        });
        built_in.chain(configured).collect()
    }

    /// The provider of this name, if it is installed and has the abilities. With no name, it is the
    /// default of the settings, or else the first that is installed and has the abilities.
    pub fn choose(settings: &Settings, name: Option<&str>, needs: &[Ability]) -> Result<Self> {
        let all = Self::all(settings);
        let provider = find(&all, name.or(settings.default_provider.as_deref()), needs)?;
        let missing = provider.lacks(needs);
        if !missing.is_empty() {
            let able = Vec::from_iter(all.iter().filter(|other| other.lacks(needs).is_empty()));
            let hint = if able.is_empty() {
                "none of your providers can; `aictx job health` lists them".into()
            } else {
                format!("use --provider with one of {}", names(able))
            };
            let missing = missing.iter().join(", ");
            let message = format!("the provider {} cannot enforce {missing}", provider.name);
            return Err(Error::invalid(message, hint));
        }
        if !provider.is_installed() {
            return Err(Error::not_found(
                format!(
                    "the provider {} is not installed: `{}` was not found",
                    provider.name,
                    provider.program()
                ),
                "install it and put it on PATH, or name another with --provider",
            ));
        }
        Ok(provider.clone())
    }

    /// The providers to try after this one, in order.
    pub fn fallbacks(&self, settings: &Settings, needs: &[Ability]) -> Vec<Self> {
        let names = match &settings.fallback_providers {
            Some(names) => names.clone(),
            None => Self::all(settings).into_iter().map(|other| other.name).collect(),
        };
        names
            .iter()
            .filter(|name| **name != self.name)
            .filter_map(|name| Self::choose(settings, Some(name), needs).ok())
            .collect()
    }

    pub fn abilities(&self) -> &'static [Ability] {
        use Ability::*;
        match self.agent {
            Some(Agent::Claude) => &[ReadOnly, StructuredOutput, Resume, TurnLimit, Search],
            Some(Agent::Codex) => &[ReadOnly, StructuredOutput, Resume, Search],
            // A project's own settings can give Gemini and opencode their writing tools back.
            Some(_) => &[Resume],
            None => &[],
        }
    }

    fn lacks(&self, needs: &[Ability]) -> Vec<Ability> {
        needs.iter().filter(|need| !self.abilities().contains(need)).copied().collect()
    }

    pub(super) fn program(&self) -> &str {
        self.command.first().map_or("", String::as_str)
    }

    pub fn is_installed(&self) -> bool {
        self.command.first().is_some_and(|program| platform::find_program(program).is_some())
    }

    /// Whether it has an interactive mode that can be given our terminal.
    pub fn can_attach(&self) -> bool {
        self.agent.is_some()
    }
}

/// With no name, and no installed provider that has the abilities, this gives the first installed
/// one, so that the caller can say what it lacks.
fn find<'a>(all: &'a [Provider], name: Option<&str>, needs: &[Ability]) -> Result<&'a Provider> {
    let not_found = |message: String| {
        let known = names(all);
        let hint =
            format!("there are {known}; `providers.NAME.command` in ~/.aictx/config.json adds one");
        Error::not_found(message, hint)
    };
    if let Some(name) = name {
        let named = all.iter().find(|provider| provider.name == name);
        return named.ok_or_else(|| not_found(format!("there is no provider `{name}`")));
    }
    let installed = all.iter().filter(|provider| provider.is_installed());
    installed
        .find_or_first(|provider| provider.lacks(needs).is_empty())
        .ok_or_else(|| not_found("no provider is installed".into()))
}

fn names<'a>(providers: impl IntoIterator<Item = &'a Provider>) -> String {
    providers.into_iter().map(|provider| &provider.name).join(", ")
}
