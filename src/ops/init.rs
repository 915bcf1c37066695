//! `init`: enables aictx in a repository, and sets up its agents.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::install::{AgentOptions, AgentSetup};
use super::reply::Output;
use super::{Reply, Request};
use crate::base::agent::Agent;
use crate::base::text::counted;
use crate::base::{Error, Result};
use crate::setup::{Scope, Shell};
use crate::store::Store;
use crate::store::python::untrack_command;
use crate::workspace::Context;
use crate::{import, setup};

/// Enable aictx in this repository, and set up its agents
#[derive(Deserialize, JsonSchema)]
pub struct Init {
    #[serde(flatten)]
    options: AgentOptions,
    /// Share the records through git
    #[serde(default)]
    portable_continuity: bool,
    /// Keep the records out of git [default: as before, else this]
    #[serde(default)]
    no_portable_continuity: bool,
    /// Leave .gitignore alone
    #[serde(default)]
    no_gitignore: bool,
}

#[derive(Serialize)]
struct InitReply {
    repo: String,
    portable: bool,
    /// The files of the store and of git, and then those of the agents.
    changed: Vec<String>,
    recommendations: Vec<String>,
    #[serde(flatten)]
    agents: AgentSetup,
}

impl Request for Init {
    const IGNORED_SWITCHES: &'static [&'static str] = &["yes", "no_register", "manual"];

    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let root = context.root;
        let portable = self.wants_portable(context.store)?;
        let agents = self.options.agents(|| default_agents(context))?;
        let store_files = if self.options.dry_run {
            context.store.init_would_change(portable, !self.no_gitignore)?
        } else {
            context.store.init(portable, !self.no_gitignore)?
        };
        let installed = self.options.install(root, Scope::Repository(&root.path), &agents)?;
        if !self.options.dry_run && agents.contains(&Agent::Claude) {
            setup::exclude_local_settings(root)?;
        }

        let repo = root.path.to_string_lossy().into_owned();
        let mut changed = Vec::from_iter(store_files.iter().map(|path| root.shown(path)));
        let mut text = self.store_text(&repo, portable, &changed);
        if !context.is_automatic || !agents.is_empty() {
            text += &installed.text;
        }
        changed.extend(installed.data.files.changes.iter().map(|change| change.path.clone()));
        let advice = [
            untrack_advice(context.store),
            subfolder_advice(context, &agents),
            shell_advice(context),
            import_advice(context),
        ];
        let recommendations = Vec::from_iter(advice.into_iter().flatten());
        text.extend(recommendations.iter().map(|advice| format!("{advice}\n")));
        let reply = InitReply { repo, portable, changed, recommendations, agents: installed.data };
        Ok(Output {
            warnings: installed.warnings,
            status: installed.status,
            ..Output::new(reply, text)
        })
    }
}

impl Init {
    /// Whether records are to be shared through git. Without a flag the mode stays as it is.
    fn wants_portable(&self, store: &Store) -> Result<bool> {
        if self.portable_continuity && (self.no_portable_continuity || self.no_gitignore) {
            let other =
                if self.no_gitignore { "--no-gitignore" } else { "--no-portable-continuity" };
            return Err(Error::usage(
                format!("--portable-continuity contradicts {other}"),
                "give one of them",
            ));
        }
        Ok(self.portable_continuity || (store.is_portable() && !self.no_portable_continuity))
    }

    fn store_text(&self, repo: &str, portable: bool, changed: &[String]) -> String {
        let mode = if portable { "shared through git" } else { "kept out of git" };
        let state = if self.options.dry_run { "would be" } else { "is" };
        let verb = if self.options.dry_run { "write" } else { "wrote" };
        let mut text = format!("aictx {state} enabled in {repo}, with its records {mode}.\n");
        text.extend(changed.iter().map(|path| format!("  {verb} {path}\n")));
        text
    }
}

/// The agents to set up when none is named.
fn default_agents(context: &Context) -> Vec<Agent> {
    // Enabling aictx from an editor is not a request to change another program's settings.
    if context.is_automatic {
        return Vec::new();
    }
    setup::detect_agents(Some(&context.root.path), context.root.home.as_deref())
}

/// Advice for a person whose shell does not report its test runs yet.
fn shell_advice(context: &Context) -> Option<String> {
    let (shell, home) = Shell::from_environment().zip(context.root.home.as_deref())?;
    let is_needed = !context.is_automatic && !Shell::is_active() && !shell.is_in_profile(home);
    is_needed
        .then(|| format!("To let aictx see every test run in your shell, {}", shell.advice(home)))
}

fn subfolder_advice(context: &Context, agents: &[Agent]) -> Option<String> {
    let home = context.root.home.as_deref().filter(|_| agents.contains(&Agent::Gemini))?;
    let is_installed = setup::installed_parts(Scope::User(home), Agent::Gemini)
        .iter()
        .any(|it| it.part.is_hooks());
    let advice = "Gemini runs these hooks only when it is started at the root. For subfolders, run `aictx install --agent gemini`.";
    (!is_installed).then(|| advice.into())
}

fn import_advice(context: &Context) -> Option<String> {
    let advice = "You have past conversations with an agent about this repository. `aictx import` learns from them, and asks first.";
    (!context.is_automatic && import::has_transcripts(context.root)).then(|| advice.into())
}

/// Advice for a repository in which git tracks files that the Python tool committed.
fn untrack_advice(store: &Store) -> Option<String> {
    let tracked = store.tracked_snapshots();
    if tracked.is_empty() {
        return None;
    }
    Some(format!(
        "Git tracks {} that clones would conflict over. Untrack them with: {}",
        counted(tracked.len(), "snapshot"),
        untrack_command()
    ))
}
