//! What a job or a recipe needs of its provider. Each need is written as one word.

use std::fmt;
use std::num::NonZeroU32;

use itertools::Itertools;
use semver::VersionReq;
use serde::{Deserialize, Serialize};
use strum::VariantNames;

use crate::base::settings::Ability;
use crate::base::{Error, Result, text};

/// One word of a policy.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub enum Need {
    Ability(Ability),
    /// `max_turns.N`: the provider is stopped after so many turns.
    MaxTurns(NonZeroU32),
    /// `version.>=X`: the version that the provider's program reports.
    Version(VersionReq),
    /// No provider meets it. It is kept, so that a refusal can name it.
    Unknown(String),
}

/// The keys that a refusal adds to its error.
#[derive(Serialize)]
pub(super) struct Mismatch<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub provider: Option<&'a str>,
    pub requested_policy: &'a [Need],
    pub missing_capabilities: &'a [&'a Need],
    pub supported_capabilities: &'a [String],
}

impl Need {
    /// What a provider needs in order to be given these options.
    pub fn of_options(model: Option<&str>, effort: Option<&str>) -> Vec<Self> {
        let abilities = model.map(|_| Ability::Model).into_iter();
        abilities.chain(effort.map(|_| Ability::Effort)).map(Self::Ability).collect()
    }

    /// Refuses a policy that no provider could meet, whatever is installed.
    pub fn check_policy(policy: &[Self]) -> Result<()> {
        let unknown = policy.iter().filter(|need| matches!(need, Self::Unknown(_))).collect_vec();
        if !unknown.is_empty() {
            let forms = Ability::VARIANTS.iter().chain(&["max_turns.N", "version.>=X"]);
            let known = forms.map(ToString::to_string).collect_vec();
            let words = unknown.iter().map(|it| format!("`{}`", text::line(&it.to_string(), 60)));
            let error = Error::invalid(
                format!("there is no such need as {}", words.format(" or ")),
                format!(
                    "the needs are {}; quote a version in a shell, and give a schema with --schema",
                    known.join(", ")
                ),
            );
            return Err(error.with_details(Mismatch {
                provider: None,
                requested_policy: policy,
                missing_capabilities: &unknown,
                supported_capabilities: &known,
            }));
        }
        if let Some((one, other)) = Self::approval_policies(policy).sorted().dedup().next_tuple() {
            let message = format!("{one} and {other} contradict each other");
            return Err(Error::invalid(message, "keep one of them"));
        }
        Ok(())
    }

    pub fn approval_policies(policy: &[Self]) -> impl Iterator<Item = Ability> {
        policy.iter().filter_map(|need| match need {
            Self::Ability(ability) if ability.is_approval_policy() => Some(*ability),
            _ => None,
        })
    }
}

impl From<Ability> for Need {
    fn from(ability: Ability) -> Self {
        Self::Ability(ability)
    }
}

/// A hyphen counts as an underscore, since flags are spelled with one.
impl From<String> for Need {
    fn from(word: String) -> Self {
        let spelled = word.replace('-', "_");
        let known = if let Some(range) = word.strip_prefix("version.") {
            range.parse().ok().map(Self::Version)
        } else if let Some(count) = spelled.strip_prefix("max_turns.") {
            count.parse().ok().map(Self::MaxTurns)
        } else {
            spelled.parse().ok().map(Self::Ability)
        };
        known.unwrap_or(Self::Unknown(word))
    }
}

impl From<Need> for String {
    fn from(need: Need) -> Self {
        need.to_string()
    }
}

impl fmt::Display for Need {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Ability(ability) => ability.fmt(f),
            Self::MaxTurns(count) => write!(f, "max_turns.{count}"),
            Self::Version(range) => write!(f, "version.{range}"),
            Self::Unknown(word) => f.write_str(word),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_need_is_written_as_it_was_read_and_a_malformed_one_is_unknown() {
        for word in ["read_only", "approval.on_request", "max_turns.3", "version.>=2.1"] {
            let need = Need::from(word.to_owned());
            assert!(!matches!(need, Need::Unknown(_)) && need.to_string() == word, "{word}");
        }
        for word in ["approval.sometimes", "max_turns.0", "max_turns.-1", "version.", "version.new"]
        {
            assert_eq!(Need::from(word.to_owned()), Need::Unknown(word.into()));
        }
    }
}
