//! What a provider is asked in one call.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::activity::Watcher;
use super::schema::Schema;
use crate::base::settings::Ability;

/// What a provider may touch. The names are those of Codex's `--sandbox`.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, strum::Display,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Sandbox {
    ReadOnly,
    #[default]
    WorkspaceWrite,
    DangerFullAccess,
}

/// One call to a provider. A provider ignores the parts that it does not support, so the caller
/// first has `Provider::choose` check for the abilities that it relies on.
#[derive(Default, Clone)]
pub struct ProviderRequest {
    pub prompt: String,
    pub sandbox: Sandbox,
    pub model: Option<String>,
    pub effort: Option<String>,
    pub schema: Option<Schema>,
    pub most_turns: Option<u32>,
    pub may_search: bool,
    /// One of the abilities that are approval policies. Without it, the provider's own applies.
    pub approval: Option<Ability>,
    /// The provider's own id of a conversation to go on with.
    pub resume: Option<String>,
    /// The session that the agent's own calls to aictx belong to.
    pub session: String,
    /// The person who follows a call that has no terminal, if there is one.
    pub watcher: Option<Arc<dyn Watcher>>,
}
