//! The handoff: what was done, to which files, and what should happen next.

use itertools::Itertools;

use super::report::Report;
use crate::base::{Result, hash, text};
use crate::changes::Changes;
use crate::store::{Kind, Occurrence, OccurrenceSource, goal_key};
use crate::work::tasks;
use crate::work::test_runs::TestRuns;
use crate::workspace::Context;

/// A row names no more files than this, the product's code first.
const MOST_FILES: usize = 50;
const EXECUTION_ID_BYTES: usize = 120;

pub fn build(
    context: &Context,
    report: &Report,
    goal: String,
    changes: &Changes,
) -> Result<Occurrence> {
    let edited = changes.paths.iter().chain(&report.edited);
    let edited = edited.unique().take(MOST_FILES).cloned().collect_vec();
    let files = edited.iter().chain(&report.metrics.opened);
    let files = files.unique().take(MOST_FILES).cloned().collect();
    // A pass counts only if it is the latest run on the code as it now stands.
    let latest_run = TestRuns::after_edits(context, &edited).into_iter().next();
    let pass = latest_run.filter(|run| run.passed && report.succeeded);
    let task =
        tasks::active(context, Some(&goal)).filter(|task| goal_key(&task.goal) == goal_key(&goal));
    let execution = match &report.execution {
        Some(id) => text::line(id, EXECUTION_ID_BYTES),
        None => hash::random_id(),
    };
    let mut handoff = Occurrence {
        kind: Kind::Handoff,
        task_id: task.map(|task| task.id).unwrap_or_default(),
        summary: report.summary.clone(),
        source: OccurrenceSource::Finalize,
        origin: context.origin()?,
        execution,
        folder: pass.as_ref().map_or_else(|| context.folder(), |pass| pass.folder.clone()),
        verified: pass.is_some(),
        commands: report.commands.clone(),
        tests: pass
            .iter()
            .map(|pass| &pass.command)
            .chain(&report.tests)
            .unique()
            .cloned()
            .collect(),
        errors: report.errors.clone(),
        next_steps: report.next_steps.clone(),
        finished: report.succeeded,
        goal,
        files,
        edited,
        ..Occurrence::default()
    };
    let guessed = report.metrics.observed.task_type(&handoff);
    handoff.task_type = report.task_type.clone().unwrap_or_else(|| guessed.into());
    Ok(handoff)
}
