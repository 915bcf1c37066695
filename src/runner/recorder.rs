//! A provider's work in one tree, and the records that it leaves: the same as its hooks would.

use std::time::Instant;

use serde_json::json;

use super::provider::{Answer, Provider, Said};
use crate::base::json::merged;
use crate::base::root::Root;
use crate::base::{RepoPath, Result};
use crate::changes::{Baseline, Changes};
use crate::commands::shell;
use crate::failures::record;
use crate::failures::record::CommandRun;
use crate::resume::capsule;
use crate::resume::capsule::Capsule;
use crate::store::{Store, USAGE_LOG};
use crate::tracking::turn;
use crate::work::conversation::{Conversation, TaskActivity};
use crate::workspace::{Caller, Context, Workspace};

pub struct RunRecorder {
    workspace: Workspace,
    session: String,
    baseline: Option<Baseline>,
}

/// What differs from when the run began.
#[derive(Default)]
pub struct Edits {
    pub files: Vec<RepoPath>,
    /// Each as `PATH#SYMBOL`.
    pub symbols: Vec<String>,
}

impl RunRecorder {
    pub fn new(root: Root, session: &str) -> Self {
        Self { workspace: Workspace::for_command(root), session: session.into(), baseline: None }
    }

    /// A view of the tree as it is now.
    pub fn context(&self) -> Result<Context<'_>> {
        self.workspace.context(Caller {
            session: Some(self.session.clone()),
            is_automatic: true,
            ..Caller::default()
        })
    }

    pub fn begin(&mut self, task: &str) -> Result<Capsule> {
        let context = self.context()?;
        let capsule = capsule::begin_implied(&context, task)?;
        let baseline = Baseline::take(&context)?;
        Conversation::update(&context, &context.owner(), |conversation| {
            conversation.traces.begin_turn();
            conversation.lose_context();
            (conversation.has_hooks, conversation.said) = (false, String::new());
            if conversation.task.goal != capsule.task {
                conversation.task =
                    TaskActivity { goal: capsule.task.clone(), ..TaskActivity::default() };
            }
        })?;
        drop(context);
        self.baseline = Some(baseline);
        Ok(capsule)
    }

    /// Learns from a command of the agent, unless its own hooks do. A fault here must not end its run.
    pub fn hear(&self, said: &Said) {
        let Said::Command { command, output, exit_code } = said else { return };
        let has_hooks = || {
            self.context().is_ok_and(|context| {
                Conversation::load(&context).is_some_and(|conversation| conversation.has_hooks)
            })
        };
        if !shell::only_looks(command) && !has_hooks() {
            self.observe(CommandRun {
                command,
                output,
                exit_code: *exit_code,
                ..CommandRun::default()
            });
        }
    }

    pub fn observe(&self, heard: CommandRun) {
        let learn = || {
            let context = self.context()?;
            let failures = record::record_run(&context, heard)?.recorded;
            Conversation::update(&context, &context.owner(), |conversation| {
                failures.into_iter().for_each(|found| conversation.task.failed(found.record.id))
            })
        };
        let _ = learn().inspect_err(|error| tracing::warn!("a command was not recorded: {error}"));
    }

    /// What the agent's hooks last heard it say.
    pub fn last_words(&self) -> String {
        self.context()
            .ok()
            .and_then(|context| Conversation::load(&context))
            .map(|conversation| conversation.said)
            .unwrap_or_default()
    }

    /// Leaves a handoff if anything changed, and a strategy if tests were seen to pass.
    pub fn end(&self, message: &str, has_completed: bool) -> Result<Edits> {
        let context = self.context()?;
        let mut conversation = Conversation::load(&context).unwrap_or_default();
        conversation.task.has_broken_off = !has_completed;
        turn::close(&context, &conversation, message)?;
        Ok(Edits::of(&Changes::since(&context, self.baseline.as_ref())?))
    }
}

impl Edits {
    const MOST: usize = 100;

    pub fn of(changes: &Changes) -> Self {
        let symbols = changes
            .symbols("")
            .into_iter()
            .map(|touched| format!("{}#{}", touched.source.path, touched.symbol.qualified));
        Self {
            files: changes.paths.iter().take(Self::MOST).cloned().collect(),
            symbols: symbols.take(Self::MOST).collect(),
        }
    }
}

/// Adds one call to what `report usage` sums up. `session` is the id of a session or a job.
pub fn log_usage(
    store: &Store,
    session: &str,
    provider: &Provider,
    answer: &Answer,
    began: Instant,
) {
    let call = json!({"timestamp": crate::base::Time::now().to_string(), "session": session, "provider": provider.name, "seconds": began.elapsed().as_secs_f64()});
    let _ = store
        .add_metric(USAGE_LOG, merged(call, json!(answer.usage)))
        .inspect_err(|error| tracing::warn!("{error}"));
}
