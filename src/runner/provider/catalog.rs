//! The providers that exist, what each can enforce, and the choice of one.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use itertools::Itertools;
use semver::Version;

use super::need::{Mismatch, Need};
use super::version;
use crate::base::agent::Agent;
use crate::base::settings::{Ability, Settings};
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
    /// For a program from the settings, its abilities and the arguments that switch each on.
    pub(super) declared: BTreeMap<Ability, Vec<String>>,
    version_command: Vec<String>,
    /// Asked for only when a need depends on it, since that starts the program.
    version: OnceLock<Option<Version>>,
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
                declared: BTreeMap::new(),
                version_command: vec![agent.name().into(), "--version".into()],
                version: OnceLock::new(),
            });
        let configured = settings.providers.iter().map(|(name, program)| Self {
            name: name.clone(),
            agent: None,
            command: program.command.clone(),
            declared: program.supports.clone(),
            version_command: program.version_command.clone(),
            version: OnceLock::new(),
        });
        built_in.chain(configured).collect()
    }

    /// The provider of this name, if it is installed and meets the needs. With no name, it is the
    /// default of the settings, or else the first that is installed and meets them.
    pub fn choose(settings: &Settings, name: Option<&str>, needs: &[Need]) -> Result<Self> {
        let all = Self::all(settings);
        let provider = find(&all, name.or(settings.default_provider.as_deref()), needs)?;
        if !provider.lacks(needs).is_empty() {
            return Err(provider.refusal(needs, &all));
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

    /// Says what this provider lacks and what it has, and which others would do.
    fn refusal(&self, needs: &[Need], all: &[Self]) -> Error {
        let missing = self.lacks(needs);
        let mut supported = self.abilities().iter().map(Ability::to_string).collect_vec();
        let mut message =
            format!("the provider {} does not support {}", self.name, missing.iter().join(", "));
        if supported.is_empty() {
            message += "; it declares no abilities";
        } else {
            message += &format!("; it supports {}", supported.join(", "));
        }
        let is_version = |need: &&Need| matches!(need, Need::Version(_));
        if missing.iter().any(is_version) {
            match self.version() {
                Some(version) => message += &format!(", and its version is {version}"),
                None => message += ", and its version is not known",
            }
            supported.extend(self.version().map(|version| format!("version.={version}")));
        }

        let able = all.iter().filter(|other| other.is_installed() && other.lacks(needs).is_empty());
        let able = able.map(|other| &other.name).join(" or ");
        let mut hint = if able.is_empty() {
            "install a provider that does (`aictx job health` lists them)".into()
        } else {
            format!("use --provider {able}")
        };
        if self.agent.is_none() {
            let key = if missing.iter().all(is_version) { "version_command" } else { "supports" };
            hint += &format!(", or set `providers.{}.{key}` in ~/.aictx/config.json", self.name);
        }
        Error::invalid(message, hint).with_details(Mismatch {
            provider: Some(&self.name),
            requested_policy: needs,
            missing_capabilities: &missing,
            supported_capabilities: &supported,
        })
    }

    /// The other providers that may take over from this one, in the order of the settings.
    pub fn fallbacks(&self, settings: &Settings, needs: &[Need]) -> Vec<Self> {
        let all = Self::all(settings);
        let listed = match &settings.fallback_providers {
            Some(names) => {
                let named = |name| all.iter().find(|other| other.name == name).cloned();
                names.iter().map(String::as_str).unique().filter_map(named).collect()
            }
            None => all,
        };
        let may_take_over = |other: &Self| {
            other.name != self.name && other.is_installed() && other.lacks(needs).is_empty()
        };
        listed.into_iter().filter(may_take_over).collect()
    }

    pub fn abilities(&self) -> Vec<Ability> {
        use Ability::*;
        match self.agent {
            Some(Agent::Claude) => vec![
                ReadOnly,
                StructuredOutput,
                Resume,
                TurnLimit,
                Search,
                ApprovalNever,
                Model,
                Effort,
            ],
            Some(Agent::Codex) => {
                vec![ReadOnly, StructuredOutput, Resume, Search, ApprovalNever, Model, Effort]
            }
            // A project's own settings can give Gemini and opencode their writing tools back.
            Some(Agent::Gemini) => vec![Resume, Model],
            Some(_) => vec![Resume, Model, Effort],
            None => self.declared.keys().copied().collect(),
        }
    }

    fn lacks<'a>(&self, needs: &'a [Need]) -> Vec<&'a Need> {
        needs.iter().filter(|need| !self.meets(need)).collect()
    }

    fn meets(&self, need: &Need) -> bool {
        match need {
            Need::Ability(ability) => self.abilities().contains(ability),
            Need::MaxTurns(_) => self.abilities().contains(&Ability::TurnLimit),
            // A program that is missing is refused for that, and not for its version.
            Need::Version(_) if !self.is_installed() => true,
            Need::Version(range) => self.version().is_some_and(|version| range.matches(version)),
            Need::Unknown(_) => false,
        }
    }

    fn version(&self) -> Option<&Version> {
        self.version.get_or_init(|| version::ask(&self.version_command)).as_ref()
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

/// With no name, and no installed provider that meets the needs, this gives the first installed one,
/// so that the caller can say what it lacks.
fn find<'a>(all: &'a [Provider], name: Option<&str>, needs: &[Need]) -> Result<&'a Provider> {
    let not_found = |message: String, verb: &str| {
        let known = all.iter().map(|provider| &provider.name).join(", ");
        let hint = format!(
            "{verb} one of {known}, or add your own as `providers.NAME.command` in ~/.aictx/config.json"
        );
        Error::not_found(message, hint)
    };
    if let Some(name) = name {
        let named = all.iter().find(|provider| provider.name == name);
        return named.ok_or_else(|| not_found(format!("there is no provider `{name}`"), "name"));
    }
    let installed = all.iter().filter(|provider| provider.is_installed());
    installed
        .find_or_first(|provider| provider.lacks(needs).is_empty())
        .ok_or_else(|| not_found("no provider is installed".into(), "install"))
}
