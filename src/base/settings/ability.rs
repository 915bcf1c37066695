//! The abilities that a provider may have. Recipes need them, and the user's own providers declare them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// In the arguments that a provider declares, this stands for the value of an ability.
pub const PLACEHOLDER: &str = "{}";

// What a provider's program enforces or accepts. What a prompt merely asks for does not count. A doc
// comment would become part of the settings' schema.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Ability {
    ReadOnly,
    StructuredOutput,
    Resume,
    TurnLimit,
    Search,
    // Nobody is asked: a step that needs approval is refused.
    #[serde(rename = "approval.never")]
    #[strum(serialize = "approval.never")]
    ApprovalNever,
    // A person is asked before such a step.
    #[serde(rename = "approval.on_request")]
    #[strum(serialize = "approval.on_request")]
    ApprovalOnRequest,
    Model,
    Effort,
}

impl Ability {
    /// Whether it only says that the program takes the option of this name.
    pub fn is_option(self) -> bool {
        matches!(self, Self::Model | Self::Effort)
    }

    pub fn is_approval_policy(self) -> bool {
        matches!(self, Self::ApprovalNever | Self::ApprovalOnRequest)
    }

    /// Why a provider of the user's cannot have this ability with these arguments.
    pub(super) fn problem_with(self, arguments: &[String]) -> Option<String> {
        let has_value =
            self.is_option() || matches!(self, Self::StructuredOutput | Self::TurnLimit);
        if self == Self::Resume {
            Some("cannot declare `resume`, since plain text names no conversation".into())
        } else if has_value && !arguments.iter().any(|word| word.contains(PLACEHOLDER)) {
            Some(format!(
                "needs `{PLACEHOLDER}` in its arguments for `{self}`, where the value goes"
            ))
        } else {
            None
        }
    }
}
