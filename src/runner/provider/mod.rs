//! Agents' programs behind one interface: what each can enforce, how it is started, and what it says.

mod launch;
mod plain;
mod stream;

use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub use self::stream::{Fault, Said, Usage};
use crate::base::agent::Agent;
use crate::base::process::limited;
use crate::base::process::limited::{End, RunLimits};
use crate::base::settings::Settings;
use crate::base::{Error, Result, process, text};

const BUILT_IN: [Agent; 4] = [Agent::Claude, Agent::Codex, Agent::Gemini, Agent::Opencode];

#[derive(Debug, Clone)]
pub struct Provider {
    pub name: String,
    /// `None` for a program from the settings, which answers in plain text.
    agent: Option<Agent>,
    words: Vec<String>,
}

/// What a provider's program enforces. What a prompt merely asks for does not count.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Ability {
    ReadOnly,
    StructuredOutput,
    Resume,
    TurnLimit,
    Search,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Sandbox {
    ReadOnly,
    #[default]
    WorkspaceWrite,
    DangerFullAccess,
}

/// One call. What a provider cannot do is left out, so the caller has `choose` check that first.
#[derive(Default, Clone)]
pub struct Ask {
    pub prompt: String,
    pub sandbox: Sandbox,
    pub model: Option<String>,
    pub effort: Option<String>,
    pub schema: Option<Value>,
    pub most_turns: Option<u32>,
    pub may_search: bool,
    /// The provider's own id of a conversation to go on with.
    pub resume: Option<String>,
    /// The session that the agent's own calls to aictx belong to.
    pub session: String,
}

pub struct Answer {
    pub end: End,
    /// Its last message.
    pub text: String,
    pub usage: Usage,
    pub conversation: Option<String>,
    /// Set unless it ended well.
    pub fault: Option<Fault>,
}

impl Provider {
    pub fn all(settings: &Settings) -> Vec<Self> {
        let built_in =
            BUILT_IN.into_iter().filter(|agent| !settings.providers.contains_key(agent.name()));
        let built_in = built_in.map(|agent| Self {
            name: agent.name().into(),
            agent: Some(agent),
            words: vec![agent.name().into()],
        });
        let own = settings.providers.iter().map(|(name, program)| Self {
            name: name.clone(),
            agent: None,
            words: program.command.clone(),
        });
        built_in.chain(own).collect()
    }

    /// With no name: that of the settings, else the first that is installed and has what is needed.
    pub fn choose(settings: &Settings, name: Option<&str>, needs: &[Ability]) -> Result<Self> {
        let all = Self::all(settings);
        let known = Vec::from_iter(all.iter().map(|provider| provider.name.as_str())).join(", ");
        let hint =
            format!("there are {known}; `providers.NAME.command` in ~/.aictx/config.json adds one");
        let installed = || all.iter().filter(|provider| provider.is_installed());
        let provider = match name.or(settings.default_provider.as_deref()) {
            Some(name) => all
                .iter()
                .find(|provider| provider.name == name)
                .ok_or_else(|| Error::not_found(format!("there is no provider `{name}`"), hint)),
            None => installed()
                .find(|provider| provider.lacks(needs).is_empty())
                .or(installed().next())
                .ok_or_else(|| Error::not_found("no provider is installed", hint)),
        }?;
        let missing = provider.lacks(needs);
        if !missing.is_empty() {
            let able = Vec::from_iter(
                all.iter()
                    .filter(|other| other.lacks(needs).is_empty())
                    .map(|other| other.name.as_str()),
            );
            let missing = Vec::from_iter(
                missing
                    .iter()
                    .map(|ability| json!(ability).as_str().unwrap_or_default().to_owned()),
            );
            return Err(Error::invalid(
                format!("the provider {} cannot enforce {}", provider.name, missing.join(", ")),
                if able.is_empty() {
                    "none of your providers can; `aictx job health` lists them".into()
                } else {
                    format!("use --provider with one of {}", able.join(", "))
                },
            ));
        }
        if !provider.is_installed() {
            let program = provider.words.first().map_or("", String::as_str);
            return Err(Error::not_found(
                format!(
                    "the provider {} is not installed: `{program}` was not found",
                    provider.name
                ),
                "install it and put it on PATH, or name another with --provider",
            ));
        }
        Ok(provider.clone())
    }

    /// Those to try after this one, in order.
    pub fn fallbacks(&self, settings: &Settings, needs: &[Ability]) -> Vec<Self> {
        let names = settings
            .fallback_providers
            .clone()
            .unwrap_or_else(|| Self::all(settings).into_iter().map(|other| other.name).collect());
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
            // A project's own settings can give either of these its tools back.
            Some(_) => &[Resume],
            None => &[],
        }
    }

    fn lacks(&self, needs: &[Ability]) -> Vec<Ability> {
        needs.iter().filter(|need| !self.abilities().contains(need)).copied().collect()
    }

    pub fn is_installed(&self) -> bool {
        self.words.first().is_some_and(|program| process::find(program).is_some())
    }

    pub fn can_attach(&self) -> bool {
        self.agent.is_some()
    }

    /// Runs it in `folder` with no terminal, and passes on what it says as that comes.
    pub fn ask(
        &self,
        ask: &Ask,
        folder: &Path,
        leash: &RunLimits,
        mut hear: impl FnMut(&Said),
    ) -> Result<Answer> {
        let (mut command, _files) = launch::headless(self, ask)?;
        let (mut reader, mut plain) = (stream::Reader::default(), plain::Reader::default());
        let (end, errors) = limited::run(
            command.current_dir(folder),
            ask.prompt.clone(),
            leash,
            |line| match self.agent {
                Some(agent) => reader.read(agent, line).iter().for_each(&mut hear),
                None => plain.read(line).into_iter().for_each(|text| hear(&Said::Text { text })),
            },
        )?;
        let (unsaid, whole) = plain.finish();
        unsaid.into_iter().chain(reader.flush()).for_each(|text| hear(&reader.say(text)));
        let complaint = || {
            text::line(
                errors.lines().rfind(|line| !line.trim().is_empty()).unwrap_or("it gave no reason"),
                300,
            )
        };
        let fault = match end {
            End::Exited(0) if self.agent.is_some() && !reader.has_ended => reader
                .fault
                .or(Some(Fault::other(format!("it ended with no answer: {}", complaint())))),
            End::Exited(0) => reader.fault,
            End::Exited(code) => reader.fault.or_else(|| {
                Some(Fault::other(format!("it exited with status {code}: {}", complaint())))
            }),
            End::TimedOut => Some(Fault::other("it timed out".into())),
            End::Cancelled => Some(Fault::other("it was cancelled".into())),
        };
        Ok(Answer {
            end,
            fault,
            text: if self.agent.is_some() { reader.last_text } else { whole },
            usage: reader.usage,
            conversation: reader.conversation,
        })
    }

    /// Runs it on our terminal, where nothing that it says can be read.
    pub fn attach(&self, ask: &Ask, folder: &Path, leash: &RunLimits) -> Result<Answer> {
        let end = limited::run_attached(launch::attached(self, ask).current_dir(folder), leash)?;
        let fault = match end {
            End::Exited(0) => None,
            End::Exited(code) => Some(format!("it exited with status {code}")),
            End::TimedOut => Some("it timed out".into()),
            End::Cancelled => Some("it was cancelled".into()),
        };
        Ok(Answer {
            end,
            fault: fault.map(Fault::other),
            text: String::new(),
            usage: Usage::default(),
            conversation: None,
        })
    }
}

impl Answer {
    /// The last JSON object in its text that has this key, be it in a fence or among prose.
    pub fn object_with(&self, key: &str) -> Option<Value> {
        let (mut found, mut rest) = (None, self.text.as_str());
        for _ in 0..1000 {
            let Some(start) = rest.find('{') else { break };
            let mut values =
                serde_json::Deserializer::from_str(&rest[start..]).into_iter::<Value>();
            let object =
                values.next().and_then(Result::ok).filter(|object| object.get(key).is_some());
            rest = &rest[start + object.as_ref().map_or(1, |_| values.byte_offset())..];
            found = object.or(found);
        }
        found
    }
}
