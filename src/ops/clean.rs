//! `clean`: removes aictx from a repository.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::install::{FileChanges, RefusedFile};
use super::reply::Output;
use super::{Json, Reply, Request};
use crate::base::Result;
use crate::setup::{CleanPlan, Plan, Scope};
use crate::workspace::Context;

/// Delete this repository's .aictx/ and its journal, and take out what `init` put in; asks first
#[derive(Deserialize, JsonSchema)]
pub struct Clean {
    /// Delete without asking
    #[serde(default)]
    yes: bool,
}

#[derive(Serialize)]
struct CleanReply {
    repo: String,
    removed: Vec<String>,
    updated: Vec<String>,
    #[serde(flatten)]
    outcome: Outcome,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Outcome {
    Done { refused: Vec<RefusedFile> },
    NeedsYes { would_remove: Vec<String>, would_update: Vec<String>, hint: &'static str },
}

impl Request for Clean {
    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let root = context.root;
        let plan = CleanPlan::new(context)?;
        if self.yes {
            plan.remove_jobs(context)?;
        }
        let agents_plan = Plan::for_removal(Scope::Repository(&root.path));
        let agent_files = FileChanges::apply(root, &agents_plan, !self.yes)?;
        let warnings = agent_files.warnings();
        let status = agent_files.status();

        let repo = root.path.to_string_lossy().into_owned();
        let mut removed = Vec::from_iter(plan.paths_to_remove().map(|path| root.shown(path)));
        removed.extend(agent_files.removed);
        let mut updated = Vec::from_iter(plan.paths_to_update().map(|path| root.shown(path)));
        updated.extend(agent_files.updated);
        let has_changes = !removed.is_empty() || !updated.is_empty();
        if has_changes && !self.yes {
            return Ok(ask_for_yes(repo, removed, updated));
        }

        plan.remove_store(context)?;
        let outcome = Outcome::Done { refused: agent_files.refused };
        let reply = CleanReply { repo, removed, updated, outcome };
        let text = format!("{}\n", reply.json());
        Ok(Output { warnings, status, ..Output::new(reply, text) })
    }
}

fn ask_for_yes(
    repo: String,
    would_remove: Vec<String>,
    would_update: Vec<String>,
) -> Output<CleanReply> {
    let mut text = "This deletes every record that is not in git:\n".to_owned();
    text.extend(would_remove.iter().map(|path| format!("  remove {path}\n")));
    text.extend(would_update.iter().map(|path| format!("  take aictx out of {path}\n")));
    let outcome = Outcome::NeedsYes { would_remove, would_update, hint: "run again with --yes" };
    let reply = CleanReply { repo, removed: Vec::new(), updated: Vec::new(), outcome };
    Output { needs_yes: true, status: 1, ..Output::new(reply, text) }
}
