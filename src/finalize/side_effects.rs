//! What follows a `finalize` once its records are safe. A step that fails becomes a warning.

use itertools::Itertools;

use super::report::{Outcome, Report, WorkMetrics};
use crate::base::{RepoPath, Result};
use crate::store::python::execution_log::{self, Execution};
use crate::store::python::{area, compliance_log};
use crate::store::task::{EventKind, Field, Patch};
use crate::store::{Kind, Occurrence};
use crate::work::tasks;
use crate::workspace::Context;

/// Updates the task, shares the drafts, and writes the logs of metrics. `dirty` are the files that
/// differ from `HEAD` now.
pub fn apply(context: &Context, outcome: &mut Outcome, report: Report, dirty: &[RepoPath]) {
    let updated = update_task(context, &outcome.handoff, report.task_patch, dirty);
    let steps = [
        context.store.share(),
        updated.map(|changed| outcome.task = changed),
        log(context, outcome, &report.metrics),
        count_in_area(context, outcome),
    ];
    outcome.warnings.extend(steps.into_iter().filter_map(Result::err).map(|error| error.message));
}

/// Adds the work's files, next step and passing test to the task that it belongs to. This never
/// starts or closes a task.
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
    let patch = patch.followed_by(asked.unwrap_or_default());
    tasks::change_with_dirty_files(context, &id, EventKind::Updated, patch, dirty).map(Some)
}

fn log(context: &Context, outcome: &Outcome, metrics: &WorkMetrics) -> Result<()> {
    let Outcome { handoff, compliance, .. } = outcome;
    if compliance.is_evaluated() {
        let report = compliance.report(&handoff.goal);
        let owner = context.owner();
        compliance_log::append(context.store, report, &handoff.execution, &owner, context.now)?;
    }
    log_execution(context, handoff, metrics, compliance.has_contract())
}

pub fn log_execution(
    context: &Context,
    handoff: &Occurrence,
    metrics: &WorkMetrics,
    had_capsule: bool,
) -> Result<()> {
    let observed = &metrics.observed;
    let execution = Execution {
        commands: handoff.commands.iter().chain(&observed.commands).unique().collect(),
        tests: handoff.tests.iter().chain(&observed.tests).unique().collect(),
        errors: handoff.errors.iter().chain(observed.errors()).unique().collect(),
        failures: &observed.failures,
        opened: &metrics.opened,
        reopened: &metrics.reopened,
        had_capsule,
        used_strategy: metrics.used_strategy,
        milliseconds: metrics.milliseconds.or(observed.milliseconds),
        ended: context.now,
    };
    execution_log::append(context.store, handoff, &execution)
}

fn count_in_area(context: &Context, outcome: &Outcome) -> Result<()> {
    if outcome.handoff.files.is_empty() {
        return Ok(());
    }
    area::count_work(context.store, &outcome.handoff, outcome.stored_as(Kind::Strategy).is_some())
}
