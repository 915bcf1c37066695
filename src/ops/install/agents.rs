//! The flags and the reply that `init` and `install` share.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::changes::FileChanges;
use crate::base::agent::Agent;
use crate::base::root::Root;
use crate::base::{Error, Result};
use crate::ops::reply::Output;
use crate::setup;
use crate::setup::{Part, Plan, Profile, Scope};

// Which agents to set up, and with what. A doc comment here would go into the schemas.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct AgentOptions {
    /// Any of claude, codex, gemini, cursor, copilot and opencode, or none [default: those in use]
    agent: Vec<String>,
    /// Say what would change, and change nothing
    pub dry_run: bool,
    /// Leave out the hooks
    no_hooks: bool,
    /// Leave out the MCP server
    no_mcp: bool,
    /// The MCP server's set of tools [default: as before, else core]
    mcp_profile: Option<Profile>,
}

/// The result of setting up some agents.
#[derive(Serialize)]
pub struct AgentSetup {
    #[serde(flatten)]
    pub files: FileChanges,
    agents: Vec<&'static str>,
    warnings: Vec<String>,
}

impl AgentOptions {
    /// The agents that `--agent` names, or without that flag those that `detect` finds.
    pub fn agents(&self, detect: impl FnOnce() -> Vec<Agent>) -> Result<Vec<Agent>> {
        if self.agent.is_empty() {
            return Ok(detect());
        }
        let names = self.agent.iter().flat_map(|names| names.split(','));
        names.filter(|name| *name != "none").unique().map(parse_agent).collect()
    }

    /// Writes the agents' files, unless this is a dry run.
    pub fn install(
        &self,
        root: &Root,
        scope: Scope,
        agents: &[Agent],
    ) -> Result<Output<AgentSetup>> {
        let plan = Plan::for_install(scope, agents, |part| self.includes(part), self.mcp_profile);
        let files = FileChanges::apply(root, &plan, self.dry_run)?;
        let text = self.text(agents, &files);
        let status = files.status();
        let mut warnings = files.warnings();
        if !agents.is_empty() {
            warnings.extend(setup::problem_with_path());
        }
        let agents = agents.iter().map(|agent| agent.name()).collect();
        let data = AgentSetup { files, agents, warnings: warnings.clone() };
        Ok(Output { warnings, status, ..Output::new(data, text) })
    }

    fn includes(&self, part: Part) -> bool {
        let is_left_out = (self.no_mcp && part.is_server()) || (self.no_hooks && part.is_hooks());
        !is_left_out
    }

    fn text(&self, agents: &[Agent], files: &FileChanges) -> String {
        let names = agents.iter().map(|agent| agent.name()).join(", ");
        let mut text = if agents.is_empty() {
            "No agent was set up. To set one up, add `--agent NAME`.\n".to_owned()
        } else if files.changes.is_empty() && files.refused.is_empty() {
            format!("Already set up for {names}.\n")
        } else if self.dry_run {
            format!("Would set up {names}:\n")
        } else {
            format!("Set up {names}:\n")
        };
        text += &files.lines();
        let may_have_new_hooks = !self.dry_run && !self.no_hooks && !files.changes.is_empty();
        if may_have_new_hooks && agents.contains(&Agent::Codex) {
            text += "Codex runs new hooks once you have approved them with /hooks.\n";
        }
        text
    }
}

fn parse_agent(name: &str) -> Result<Agent> {
    Agent::named(name).ok_or_else(|| {
        let known = Agent::ALL.map(Agent::name).join(", ");
        Error::usage(format!("there is no agent `{name}`"), format!("use one of {known}"))
    })
}
