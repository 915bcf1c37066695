//! Coding agents: what their hooks tell them, setting them up, and running them.

pub mod faults;
pub mod jobs;
pub mod notes;
pub mod provider;
pub mod recipes;
pub mod sessions;
mod shift;
pub mod wiring;

use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Agent {
    Claude,
    Codex,
    Gemini,
    Cursor,
    Copilot,
    Opencode,
}

impl Agent {
    pub const ALL: [Self; 6] =
        [Self::Claude, Self::Codex, Self::Gemini, Self::Cursor, Self::Copilot, Self::Opencode];

    pub fn name(self) -> &'static str {
        ["claude", "codex", "gemini", "cursor", "copilot", "opencode"][self as usize]
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|agent| agent.name() == name)
    }
}

// A set of MCP tools. A doc comment here would replace the help of each flag that takes one.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Profile {
    #[default]
    Core,
    Readonly,
    Standard,
    Full,
}

impl Profile {
    pub const ALL: [Self; 4] = [Self::Core, Self::Readonly, Self::Standard, Self::Full];

    pub fn name(self) -> &'static str {
        ["core", "readonly", "standard", "full"][self as usize]
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|profile| profile.name() == name)
    }
}
