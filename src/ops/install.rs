//! `install`, `uninstall`, `mcp install` and `mcp status`, and what they share with `init`.

use std::path::Path;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Plain, Reply, Request};
use crate::base::agent::Agent;
use crate::base::json::merged;
use crate::base::{Error, Result, distinct};
use crate::doctor::agents;
use crate::setup;
use crate::setup::{Change, Part, Plan, Profile, Reach};
use crate::workspace::Context;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Choice {
    /// Any of claude, codex, gemini, cursor, copilot and opencode, or none [default: those in use]
    pub agent: Vec<String>,
    /// Say what would change, and change nothing
    pub dry_run: bool,
    /// Leave out the hooks
    no_hooks: bool,
    /// Leave out the MCP server
    no_mcp: bool,
    /// The MCP server's set of tools [default: as before, else core]
    mcp_profile: Option<Profile>,
}

impl Choice {
    pub fn agents(&self, detect: impl FnOnce() -> Vec<Agent>) -> Result<Vec<Agent>> {
        let names =
            self.agent.iter().flat_map(|names| names.split(',')).filter(|name| *name != "none");
        let agent = |name: &str| {
            let known = Agent::ALL.map(Agent::name).join(", ");
            Agent::named(name).ok_or_else(|| {
                Error::usage(format!("there is no agent `{name}`"), format!("there are {known}"))
            })
        };
        if self.agent.is_empty() {
            Ok(detect())
        } else {
            distinct(names).into_iter().map(agent).collect()
        }
    }

    pub fn set_up(&self, context: &Context, reach: Reach, agents: &[Agent]) -> Result<Plain> {
        let is_wanted =
            |part: Part| !(self.no_mcp && part.is_server() || self.no_hooks && part.is_hooks());
        let mut done = carry_out(
            context,
            Plan::set_up(reach, agents, is_wanted, self.mcp_profile),
            self.dry_run,
        )?;
        let names = Vec::from_iter(agents.iter().map(|agent| agent.name()));
        let heading = match (names.join(", "), self.dry_run) {
            (names, _) if names.is_empty() => {
                "No agent was set up; `--agent NAME` names one.\n".to_owned()
            }
            (names, _) if done.text.is_empty() && done.status == 0 => {
                format!("Already set up for {names}.\n")
            }
            (names, true) => format!("Would set up {names}:\n"),
            (names, false) => format!("Set up {names}:\n"),
        };
        let has_new_hooks = !self.dry_run && !self.no_hooks && !done.text.is_empty();
        let advice = (has_new_hooks && agents.contains(&Agent::Codex))
            .then_some("Codex runs new hooks once you have approved them with /hooks.\n");
        done.text = heading + &done.text + advice.unwrap_or_default();
        done.warnings.extend(agents::program_fault().filter(|_| !agents.is_empty()));
        done.data = merged(done.data, json!({"agents": names, "warnings": done.warnings}));
        Ok(done)
    }
}

pub fn carry_out(context: &Context, plan: Plan, dry_run: bool) -> Result<Plain> {
    if !dry_run {
        plan.apply()?;
    }
    let action = |Change { edit, .. }: &Change| match (&edit.old, &edit.new) {
        (None, _) => "create",
        (_, None) => "remove",
        _ => "update",
    };
    let parts = |change: &Change| distinct(change.parts.iter().map(|part| part.name()));
    let shown = |path: &Path| context.root.shown(path);
    let line = |change: &Change| {
        format!(
            "  {}{} {} ({})\n",
            action(change),
            if dry_run { "" } else { "d" },
            shown(&change.path),
            parts(change).join(", ")
        )
    };
    let paths = |removed: bool| {
        Vec::from_iter(
            plan.changes()
                .filter(|change| change.edit.new.is_none() == removed)
                .map(|change| shown(&change.path)),
        )
    };
    let json = json!({
        "dry_run": dry_run, "updated": paths(false), "removed": paths(true),
        "changes": plan.changes().map(|change| json!({"path": shown(&change.path), "action": action(change), "parts": parts(change)})).collect::<Value>(),
        "refused": plan.refused.iter().map(|(path, fault)| json!({"path": shown(path), "reason": fault})).collect::<Value>(),
    });
    let warning = |(path, fault): &(std::path::PathBuf, String)| {
        format!("{} {fault}; it is left as it is, so mend it and run this again", shown(path))
    };
    Ok(Plain {
        warnings: plan.refused.iter().map(warning).collect(),
        status: (!plan.refused.is_empty()).into(),
        ..Plain::new(json, plan.changes().map(line).collect())
    })
}

fn home<'a>(context: &'a Context) -> Result<&'a Path> {
    context
        .root
        .home
        .as_deref()
        .ok_or_else(|| Error::invalid("there is no home folder", "set HOME"))
}

/// Set up your agents for every repository; their hooks act only where aictx is enabled
#[derive(Deserialize, JsonSchema)]
pub struct Install {
    #[serde(flatten)]
    choice: Choice,
    #[serde(default)]
    #[schemars(extend("x-hidden" = true))]
    install_codex_global: bool,
}

impl Request for Install {
    const IGNORED_SWITCHES: &'static [&'static str] = &["yes", "manual", "with_repomap"];
    const IGNORED_TEXTS: &'static [&'static str] =
        &["workspace_root", "workspace_id", "cross_project_mode"];

    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let home = home(context)?;
        let mut agents = self.choice.agents(|| setup::detect(None, Some(home)))?;
        agents.extend(
            (self.install_codex_global && !agents.contains(&Agent::Codex)).then_some(Agent::Codex),
        );
        self.choice.set_up(context, Reach::User(home), &agents)
    }
}

/// Take out what `install` put in, and keep every record; prints JSON
#[derive(Deserialize, JsonSchema)]
pub struct Uninstall {
    /// Say what would change, and change nothing
    #[serde(default)]
    dry_run: bool,
}

impl Request for Uninstall {
    const IGNORED_SWITCHES: &'static [&'static str] = &["yes"];

    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let done = carry_out(context, Plan::take_out(Reach::User(home(context)?)), self.dry_run)?;
        Ok(Plain { text: format!("{}\n", done.data), ..done })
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
        let reach = if self.global {
            Reach::User(home(context)?)
        } else {
            root.require_repository().map(|()| Reach::Repository(&root.path))?
        };
        let mut agents = setup::detect((!self.global).then_some(&*root.path), root.home.as_deref());
        agents.extend((agents.is_empty() && !self.global).then_some(Agent::Claude));
        let done = carry_out(
            context,
            Plan::set_up(reach, &agents, Part::is_server, self.profile),
            self.dry_run,
        )?;
        Ok(Plain {
            text: if done.text.is_empty() { "Nothing to change.\n".into() } else { done.text },
            ..done
        })
    }
}

/// List the settings that name the MCP server
#[derive(Deserialize, JsonSchema)]
pub struct McpStatus {}

impl Request for McpStatus {
    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let root = context.root;
        let reaches = Vec::from_iter(
            [Reach::Repository(&root.path)]
                .into_iter()
                .chain(root.home.as_deref().map(Reach::User)),
        );
        let parts = reaches.iter().flat_map(|reach| {
            Agent::ALL.into_iter().flat_map(|agent| setup::in_place(reach, agent))
        });
        let files = distinct(
            parts.filter(|(_, part, _)| part.is_server()).map(|(path, ..)| root.shown(&path)),
        );
        let text = if files.is_empty() {
            "No settings name it; `aictx init` adds it.".into()
        } else {
            files.join("\n")
        };
        Ok(Plain::new(json!({"installed": !files.is_empty(), "files": files}), text + "\n"))
    }
}
