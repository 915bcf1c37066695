//! A record's kind, scope and status.
//!
//! Requests take these enums as parameters, and a doc comment on one of them or on a variant would
//! change the help text and the schemas. They are therefore described in ordinary comments.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

// What a record is about.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Kind {
    Failure,
    Finding,
    Decision,
    #[default]
    Note,
    Strategy,
    Handoff,
}

impl Kind {
    pub const ALL: [Self; 6] =
        [Self::Failure, Self::Finding, Self::Decision, Self::Note, Self::Strategy, Self::Handoff];

    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Whether records of this kind have a status.
    pub fn is_problem(self) -> bool {
        matches!(self, Self::Failure | Self::Finding)
    }

    /// The id of a record of this kind, such as `note::KEY`.
    pub fn id(self, key: &str) -> String {
        format!("{}::{key}", self.name())
    }
}

// Who sees a record: everyone in the repository, one user in every repository, or one session.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Scope {
    #[default]
    Repo,
    User,
    Session,
}

// Where a failure or a finding stands.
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
    strum::IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Status {
    Open,
    Flaky,
    Resolved,
    // Never stored: it depends on today's code and date.
    Stale,
}

impl Status {
    pub fn name(self) -> &'static str {
        self.into()
    }
}
