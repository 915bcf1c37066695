//! What follows a `finalize` once its records are safe. None of it can fail the call.

use serde_json::json;

use super::Outcome;
use crate::base::json::merged;
use crate::base::{RepoPath, Result};
use crate::resume::area;
use crate::store::task::{EventKind, Field, Patch};
use crate::store::{COMPLIANCE_LOG, EXECUTION_LOG, Kind, Occurrence};
use crate::work::tasks;
use crate::workspace::Context;

/// What the caller reports of how the work went, beyond what a record keeps.
#[derive(Default)]
pub struct WorkMetrics {
    pub opened: Vec<RepoPath>,
    pub reopened: Vec<RepoPath>,
    pub milliseconds: Option<i64>,
    pub used_strategy: bool,
    /// A change to the active task.
    pub work_state: Option<Patch>,
}

/// `dirty` are the files that differ from `HEAD` now.
pub fn apply(context: &Context, outcome: &mut Outcome, metrics: WorkMetrics, dirty: &[RepoPath]) {
    let left_strategy =
        outcome.stored.as_ref().is_some_and(|record| record.latest.kind == Kind::Strategy);
    let updated = update_task(context, &outcome.handoff, metrics.work_state.clone(), dirty);
    let steps = [
        context.store.share(),
        updated.map(|changed| outcome.work = changed),
        log(context, outcome, &metrics),
        if outcome.handoff.files.is_empty() {
            Ok(())
        } else {
            area::export(context, &outcome.handoff, left_strategy)
        },
    ];
    outcome.warnings.extend(steps.into_iter().filter_map(Result::err).map(|error| error.message));
}

/// The task that this work belongs to learns its files and its passing test. It is never closed
/// here, and none is ever made.
fn update_task(
    context: &Context,
    handoff: &Occurrence,
    asked: Option<Patch>,
    dirty: &[RepoPath],
) -> Result<Option<tasks::Changed>> {
    let named = Some(handoff.task_id.clone()).filter(|id| !id.is_empty());
    let Some(id) =
        named.or_else(|| asked.as_ref().and_then(|_| tasks::chosen(context)).map(|task| task.id))
    else {
        return Ok(None);
    };
    let mut patch = Patch::default()
        .with(Field::SourceExecutionIds(vec![handoff.execution.clone()]))
        .with(Field::ActiveFiles(handoff.edited.iter().map(ToString::to_string).collect()));
    if let Some(step) = handoff.next_steps.first() {
        patch = patch.with(Field::NextAction(step.clone()));
    }
    if let Some(test) = handoff.tests.first().filter(|_| handoff.verified) {
        patch = patch.with(Field::Verified(vec![format!("`{test}` passed")]));
    }
    let patch = patch.overridden_by(asked.unwrap_or_default());
    tasks::change_knowing(context, &id, EventKind::Updated, patch, dirty).map(Some)
}

fn log(context: &Context, outcome: &Outcome, metrics: &WorkMetrics) -> Result<()> {
    let (handoff, timestamp) = (&outcome.handoff, context.now.to_string());
    if outcome.compliance.is_evaluated() {
        let ids = json!({"execution_id": handoff.execution, "contract_id": context.owner(), "session_id": "", "timestamp": timestamp});
        context
            .store
            .add_metric(COMPLIANCE_LOG, merged(outcome.compliance.to_json(&handoff.goal), ids))?;
    }
    log_execution(context, handoff, metrics, outcome.compliance.has_contract())
}

pub fn log_execution(
    context: &Context,
    handoff: &Occurrence,
    metrics: &WorkMetrics,
    had_capsule: bool,
) -> Result<()> {
    context.store.add_metric(EXECUTION_LOG, json!({
        "task_id": handoff.execution, "task_type": handoff.task_type, "area_id": handoff.area(),
        "files_opened": metrics.opened, "files_edited": handoff.edited, "files_reopened": metrics.reopened,
        "commands_executed": handoff.commands, "tests_executed": handoff.tests, "notable_errors": handoff.errors,
        "error_events": [], "success": handoff.finished, "used_packet": had_capsule,
        "used_strategy": metrics.used_strategy, "execution_time_ms": metrics.milliseconds.unwrap_or(0), "timestamp": context.now.to_string(),
    }))
}
