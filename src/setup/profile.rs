//! The sets of tools that the MCP server can offer.

use schemars::JsonSchema;
use serde::Deserialize;
use strum::{EnumString, IntoStaticStr};

// A set of MCP tools. A doc comment here would replace the help of each flag that takes one.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema, EnumString, IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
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
        self.into()
    }

    pub fn named(name: &str) -> Option<Self> {
        name.parse().ok()
    }
}
