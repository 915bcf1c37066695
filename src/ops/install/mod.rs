//! `install`, `uninstall`, `mcp install` and `mcp status`, whose requests are in this file.
//!
//! - `agents` has the flags and the reply that `install` shares with `init`.
//! - `changes` has the list of changed files, which `init` and `clean` reply with too.

mod agents;
mod changes;

use std::path::Path;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use self::agents::{AgentOptions, AgentSetup};
pub use self::changes::{FileChanges, RefusedFile};
use super::reply::Output;
use super::{Json, Reply, Request};
use crate::base::agent::Agent;
use crate::base::root::Root;
use crate::base::{Error, Result};
use crate::setup;
use crate::setup::{Part, Plan, Profile, Scope};
use crate::workspace::Context;

/// Set up your agents for every repository; their hooks act only where aictx is enabled
#[derive(Deserialize, JsonSchema)]
pub struct Install {
    #[serde(flatten)]
    options: AgentOptions,
    #[serde(default)]
    #[schemars(extend("x-hidden" = true))]
    install_codex_global: bool,
}

impl Request for Install {
    const IGNORED_SWITCHES: &'static [&'static str] = &["yes", "manual", "with_repomap"];
    const IGNORED_TEXTS: &'static [&'static str] =
        &["workspace_root", "workspace_id", "cross_project_mode"];

    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let home = require_home(context.root)?;
        let mut agents = self.options.agents(|| setup::detect_agents(None, Some(home)))?;
        if self.install_codex_global && !agents.contains(&Agent::Codex) {
            agents.push(Agent::Codex);
        }
        self.options.install(context.root, Scope::User(home), &agents)
    }
}

/// Take out what `install` put in, and keep every record
#[derive(Deserialize, JsonSchema)]
pub struct Uninstall {
    /// Say what would change, and change nothing
    #[serde(default)]
    dry_run: bool,
}

impl Request for Uninstall {
    const IGNORED_SWITCHES: &'static [&'static str] = &["yes"];

    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let plan = Plan::for_removal(Scope::User(require_home(context.root)?));
        let files = FileChanges::apply(context.root, &plan, self.dry_run)?;
        let text = format!("{}\n", files.json());
        Ok(files.into_output(text))
    }
}

/// Add the MCP server alone to the settings of the agents in use, else to .mcp.json
#[derive(Deserialize, JsonSchema)]
pub struct McpInstall {
    /// Its set of tools [default: as before, else core]
    profile: Option<Profile>,
    /// Add it to your own settings, and not to the repository's
    #[serde(default)]
    global: bool,
    /// Say what would change, and change nothing
    #[serde(default)]
    dry_run: bool,
}

impl Request for McpInstall {
    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let root = context.root;
        let scope = if self.global {
            Scope::User(require_home(root)?)
        } else {
            root.require_repository()?;
            Scope::Repository(&root.path)
        };
        let repository = (!self.global).then_some(&*root.path);
        let mut agents = setup::detect_agents(repository, root.home.as_deref());
        if agents.is_empty() && !self.global {
            // Claude's file for servers is `.mcp.json`.
            agents.push(Agent::Claude);
        }
        let plan = Plan::for_install(scope, &agents, Part::is_server, self.profile);
        let files = FileChanges::apply(root, &plan, self.dry_run)?;
        let text =
            if files.changes.is_empty() { "Nothing to change.\n".into() } else { files.lines() };
        Ok(files.into_output(text))
    }
}

/// List the settings that name the MCP server
#[derive(Deserialize, JsonSchema)]
pub struct McpStatus {}

#[derive(Serialize)]
struct McpStatusReply {
    installed: bool,
    files: Vec<String>,
}

impl Request for McpStatus {
    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let paths = setup::files_with_server(context.root);
        let files = paths.iter().map(|path| context.root.shown(path)).unique().collect_vec();
        let installed = !files.is_empty();
        let text = if installed {
            files.join("\n") + "\n"
        } else {
            "No agent's settings have the MCP server. `aictx init` adds it.\n".into()
        };
        Ok(Output::new(McpStatusReply { installed, files }, text))
    }
}

fn require_home(root: &Root) -> Result<&Path> {
    root.home.as_deref().ok_or_else(|| Error::invalid("there is no home folder", "set HOME"))
}
