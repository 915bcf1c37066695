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
use crate::failures::record::Heard;
use crate::resume::capsule;
use crate::resume::capsule::Capsule;
use crate::store::{Store, USAGE_LOG};
use crate::tracking::turn;
use crate::work::conversation::{Conversation, Progress};
use crate::workspace::{Caller, Snapshot, Workspace};

pub struct Shift {
    workspace: Workspace,
    session: String,
    baseline: Option<Baseline>,
}

/// What differs from when the shift began.
#[derive(Default)]
pub struct Edits {
    pub files: Vec<RepoPath>,
    /// Each as `PATH#SYMBOL`.
    pub symbols: Vec<String>,
}

impl Shift {
    pub fn new(root: Root, session: &str) -> Self {
        Self { workspace: Workspace::for_command(root), session: session.into(), baseline: None }
    }

    /// A view of the tree as it is now.
    pub fn snapshot(&self) -> Result<Snapshot<'_>> {
        self.workspace.snapshot(Caller {
            session: Some(self.session.clone()),
            is_automatic: true,
            ..Caller::default()
        })
    }

    pub fn begin(&mut self, task: &str) -> Result<Capsule> {
        let snapshot = self.snapshot()?;
        let capsule = capsule::begin_implied(&snapshot, task)?;
        let baseline = Baseline::take(&snapshot)?;
        Conversation::update(&snapshot, &snapshot.owner(), |talk| {
            talk.traces.begin_turn();
            talk.lose_context();
            (talk.has_hooks, talk.said) = (false, String::new());
            if talk.task.goal != capsule.task {
                talk.task = Progress { goal: capsule.task.clone(), ..Progress::default() };
            }
        })?;
        drop(snapshot);
        self.baseline = Some(baseline);
        Ok(capsule)
    }

    /// Learns from a command of the agent, unless its own hooks do. A fault here must not end its run.
    pub fn hear(&self, said: &Said) {
        let Said::Command { command, output, exit_code } = said else { return };
        let has_hooks = || {
            self.snapshot().is_ok_and(|snapshot| {
                Conversation::load(&snapshot).is_some_and(|talk| talk.has_hooks)
            })
        };
        if !shell::only_looks(command) && !has_hooks() {
            self.observe(Heard { command, output, exit_code: *exit_code, ..Heard::default() });
        }
    }

    pub fn observe(&self, heard: Heard) {
        let learn = || {
            let snapshot = self.snapshot()?;
            let failures = record::learn(&snapshot, heard)?.recorded;
            Conversation::update(&snapshot, &snapshot.owner(), |talk| {
                failures.into_iter().for_each(|id| talk.task.failed(id))
            })
        };
        let _ = learn().inspect_err(|error| tracing::warn!("a command was not recorded: {error}"));
    }

    /// What the agent's hooks last heard it say.
    pub fn last_words(&self) -> String {
        self.snapshot()
            .ok()
            .and_then(|snapshot| Conversation::load(&snapshot))
            .map(|talk| talk.said)
            .unwrap_or_default()
    }

    /// Leaves a handoff if anything changed, and a strategy if tests were seen to pass.
    pub fn end(&self, message: &str, has_completed: bool) -> Result<Edits> {
        let snapshot = self.snapshot()?;
        let mut talk = Conversation::load(&snapshot).unwrap_or_default();
        talk.task.has_broken_off = !has_completed;
        turn::close(&snapshot, &talk, message)?;
        Ok(Edits::of(&Changes::since(&snapshot, self.baseline.as_ref())?))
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
