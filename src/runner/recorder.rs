//! Records a provider's work in one work tree, with the same records that its hooks would write.

use super::provider::ProviderEvent;
use crate::base::root::Root;
use crate::base::{RepoPath, Result};
use crate::changes::{Baseline, Changes};
use crate::commands::shell;
use crate::failures::record;
use crate::failures::record::CommandRun;
use crate::resume::capsule;
use crate::resume::capsule::Capsule;
use crate::tracking::turn;
use crate::work::conversation::{Conversation, TaskActivity};
use crate::work::shown::Shown;
use crate::workspace::{Caller, Context, Workspace};

/// The most files, and the most symbols, that `Edits` lists.
const MOST_EDITS: usize = 100;

/// Follows a provider's work from `begin_turn` to `finish_turn`, as one turn of a conversation.
pub struct RunRecorder {
    workspace: Workspace,
    /// The id of the session or job, which owns the records.
    session: String,
    baseline: Option<Baseline>,
}

/// The files and symbols that a provider changed.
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

    /// A new context, which sees the work tree as it is now.
    pub fn context(&self) -> Result<Context<'_>> {
        self.workspace.context(Caller {
            session: Some(self.session.clone()),
            is_automatic: true,
            ..Caller::default()
        })
    }

    /// Saves the task as open work, takes a baseline, and returns what is on record for the task.
    pub fn begin_turn(&mut self, task: &str) -> Result<Capsule> {
        let context = self.context()?;
        let capsule = capsule::begin_implied(&context, task)?;
        let baseline = Baseline::take(&context)?;
        Conversation::update(&context, &context.owner(), |conversation| {
            conversation.edit_log.begin_turn();
            conversation.shown = Shown::default();
            conversation.has_hooks = false;
            conversation.last_message = String::new();
            if conversation.task.goal != capsule.task {
                conversation.task =
                    TaskActivity { goal: capsule.task.clone(), ..TaskActivity::default() };
            }
        })?;
        drop(context);
        self.baseline = Some(baseline);
        Ok(capsule)
    }

    /// Records a command that the agent ran, unless the agent's own hooks do that.
    pub fn record_event(&self, event: &ProviderEvent) {
        let ProviderEvent::Command { command, output, exit_code } = event else { return };
        if shell::only_looks(command) {
            return;
        }
        if self.conversation().is_some_and(|conversation| conversation.has_hooks) {
            return;
        }
        let run = CommandRun { command, output, exit_code: *exit_code, ..CommandRun::default() };
        self.record_run(run);
    }

    /// Records a finished command. An error is only logged, since it must not stop the agent.
    pub fn record_run(&self, run: CommandRun) {
        if let Err(error) = self.try_record_run(run) {
            tracing::warn!("a command was not recorded: {error}");
        }
    }

    fn try_record_run(&self, run: CommandRun) -> Result<()> {
        let context = self.context()?;
        let failures = record::record_run(&context, run)?.recorded;
        Conversation::update(&context, &context.owner(), |conversation| {
            for failure in failures {
                conversation.task.failed(failure.record.id);
            }
        })
    }

    fn conversation(&self) -> Option<Conversation> {
        Conversation::load(&self.context().ok()?)
    }

    /// The agent's last message, as its hooks reported it.
    pub fn last_message(&self) -> String {
        self.conversation().map(|conversation| conversation.last_message).unwrap_or_default()
    }

    /// The edits since the task began, for a turn that was never finished.
    pub fn unfinished_edits(&self) -> Result<Edits> {
        Ok(Edits::from_changes(&turn::changes(&self.context()?)?))
    }

    /// Records a handoff if anything changed, and a strategy if tests were seen to pass.
    pub fn finish_turn(&self, message: &str, has_completed: bool) -> Result<Edits> {
        let context = self.context()?;
        let mut conversation = Conversation::load(&context).unwrap_or_default();
        conversation.task.has_broken_off = !has_completed;
        turn::close(&context, &conversation, message)?;
        Ok(Edits::from_changes(&Changes::since(&context, self.baseline.as_ref())?))
    }
}

impl Edits {
    fn from_changes(changes: &Changes) -> Self {
        let symbols = changes
            .symbols("")
            .into_iter()
            .map(|touched| format!("{}#{}", touched.source.path, touched.symbol.qualified));
        Self {
            files: changes.paths.iter().take(MOST_EDITS).cloned().collect(),
            symbols: symbols.take(MOST_EDITS).collect(),
        }
    }
}
