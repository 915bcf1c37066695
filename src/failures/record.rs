//! Recording a run: its failures are stored, and those that it shows to be gone are settled.

use itertools::Itertools;

use super::passes::PassingRun;
use super::pending::{self, PendingChange};
use super::seen_before::{self, SeenBefore};
use super::tested_code::TestedCode;
use super::{describe, fix, incident, settle, suspects, verdict};
use crate::base::{RepoPath, Result, Time, hash};
use crate::changes::{Baseline, submodules};
use crate::commands::output::Problem;
use crate::commands::{Outcome, Run, output, shell};
use crate::recall::{Recalled, Undone};
use crate::render::run_hint;
use crate::store::{ALL, Body, OccurrenceSource, Origin, Record, Row, Status, VerdictKind};
use crate::work::open_work::OpenWork;
use crate::work::test_runs::TestRuns;
use crate::work::{local_commands, test_runs};
use crate::workspace::Context;

/// What a run added to the records.
#[derive(Default, serde::Serialize)]
pub struct RecordedRun {
    pub recorded: Vec<Recalled>,
    pub resolved: Vec<Recalled>,
    /// As they stood before this run, the best match first.
    pub seen_before: Vec<Recalled>,
    /// A fix from git's history that the failing code undoes.
    #[serde(skip)]
    pub undone: Option<Undone>,
}

impl RecordedRun {
    /// The lines to print after the command's own output.
    pub fn hint(&self) -> String {
        run_hint::text(&self.seen_before, self.undone.as_ref())
    }
}

/// A command that has ended.
#[derive(Default)]
pub struct CommandRun<'a> {
    pub command: &'a str,
    pub output: &'a str,
    pub exit_code: Option<i32>,
    /// The commit that it tested, if not the work tree.
    pub commit: Option<String>,
    /// Known only to `run`.
    pub started: Option<Time>,
    /// Where it began, if not in the caller's folder.
    pub folder: Option<RepoPath>,
}

/// Reads the output of a command, and writes the rows that it leads to.
pub fn record_run(context: &Context, finished: CommandRun) -> Result<RecordedRun> {
    let CommandRun { command, output, exit_code, commit, started, folder } = finished;
    if context.is_automatic && (shell::is_ours(command) || !context.store.is_enabled()) {
        return Ok(RecordedRun::default());
    }
    let locate = |from: &RepoPath, to: &str| {
        RepoPath::within(&context.root.path, &context.root.path.join(&**from).join(to))
    };
    let folder = folder.unwrap_or_else(|| context.folder());
    let mut run = Run { exit_code, commit, started, ..Run::new(command, folder, locate) };
    run.read(output);
    run.entered = crate::commands::entered(output, &run, locate);
    // A hook or an editor sees every command, so it records only what a reader knows.
    let guess = exit_code.filter(|_| run.needs_guess() && !context.is_automatic).map(|code| {
        let mut guess = output::guess(output);
        if guess.message.is_empty() {
            guess.message = format!("{} exited with status {code}", run.command);
        }
        guess
    });
    let source = if started.is_some() { OccurrenceSource::Run } else { OccurrenceSource::Observe };
    observe(context, &run, source, guess)
}

/// `guess` stands in where the run failed and no reader found a problem.
fn observe(
    context: &Context,
    run: &Run,
    source: OccurrenceSource,
    guess: Option<Problem>,
) -> Result<RecordedRun> {
    context.root.require_repository()?;
    let outcome = run.outcome();
    if outcome == Outcome::Unclear || (run.commit.is_none() && run.leaves_other_code()) {
        return Ok(RecordedRun::default());
    }
    let problems =
        if run.reading.problems.is_empty() { guess.as_slice() } else { &run.reading.problems };
    let is_test_run = run.tested() || run.steps.iter().any(|step| step.is_test());
    if is_test_run || !problems.is_empty() {
        OpenWork::touch(context)?;
        pending::follow(context);
    }
    let found = match outcome == Outcome::Failed && !problems.is_empty() {
        true => failures(context, run, source, problems)?,
        false => Found::default(),
    };
    let Found { mut rows, recorded, seen_before, mut changes } = found;
    let settled = settle::settle(context, run, &recorded)?;
    let resolutions =
        settled.rows.iter().filter(|row| row.verdict().is_some_and(|it| it.fix.is_some()));
    let resolved = resolutions.map(|row| row.record.clone()).unique().collect_vec();
    rows.extend(settled.rows);
    changes.extend(settled.fixes);
    context.control.check()?;
    context.store.append_run(&rows)?;
    if !rows.is_empty() {
        pending::add(context, changes)?;
    }
    if run.commit.is_none() && is_test_run {
        TestRuns::save_run(context, run, outcome == Outcome::Passed && run.tested())?;
    }
    PassingRun::save(context, run)?;

    let recall = |record: Record| Recalled::new(context, record);
    let current = |ids: &[String]| -> Result<Vec<Recalled>> {
        let records = ids.iter().map(|id| context.read(|store| store.by_id(id)));
        records.filter_map(Result::transpose).map(|record| record.map(recall)).collect()
    };
    Ok(RecordedRun {
        recorded: current(&recorded)?,
        resolved: current(&resolved)?,
        seen_before: seen_before.records.into_iter().map(recall).collect(),
        undone: seen_before.undone,
    })
}

/// What the failures of a run lead to.
#[derive(Default)]
struct Found {
    rows: Vec<Row>,
    /// The ids of their records.
    recorded: Vec<String>,
    seen_before: SeenBefore,
    /// What has been tried against the incidents that go on.
    changes: Vec<PendingChange>,
}

fn failures(
    context: &Context,
    run: &Run,
    source: OccurrenceSource,
    problems: &[Problem],
) -> Result<Found> {
    let tree = TestedCode::new(context, run.commit.as_deref())?;
    let execution = hash::random_id();
    let mut origin = context.origin()?;
    let dirty = match &run.commit {
        Some(commit) => {
            origin = Origin { commit: commit.clone(), branch: String::new(), ..origin };
            false
        }
        None => {
            let baseline = Baseline::take(context)?;
            local_commands::add(context, &run.folder, &run.command)?;
            test_runs::save_baseline(context, &execution, &baseline)?;
            !baseline.is_clean()
        }
    };
    let mut failures = describe::failures(&tree, run, problems);
    let located = failures.iter().map(|failure| (failure.test(), &failure.located)).collect_vec();
    let blames = suspects::blame(&tree, run, &located)?;
    for (failure, blame) in failures.iter_mut().zip(blames) {
        failure.blame = blame;
    }
    incident::assign(&tree, &execution, &mut failures)?;

    let submodules = if run.commit.is_none() { submodules::state(context) } else { String::new() };
    let describe = |failure| {
        let (id, mut occurrence) = describe::occurrence(&tree, run, failure, dirty);
        occurrence.source = source.clone();
        occurrence.origin = origin.clone();
        occurrence.execution = execution.clone();
        if let Some(details) = &mut occurrence.failure {
            details.submodules = submodules.clone();
        }
        (id, occurrence)
    };
    let occurrences = failures.iter().map(describe).collect_vec();
    let mut found = Found {
        seen_before: seen_before::find(&tree, &failures, &occurrences)?,
        ..Found::default()
    };
    for incident in failures.iter().map(|failure| &failure.incident).unique() {
        let mut earlier = context.read(|store| store.records(store.of_incident(incident, ALL)?))?;
        earlier.retain(|record| record.status == Some(Status::Open));
        for record in earlier.iter().filter(|record| record.untested_fix.is_some()) {
            found.rows.extend(verdict::withdraw_all(context, record, VerdictKind::Changed)?);
        }
        if run.commit.is_none() {
            found.changes.extend(fix::tried(&tree, &earlier)?);
        }
    }
    for (id, occurrence) in occurrences.into_iter().unique_by(|(id, _)| id.clone()) {
        found.recorded.push(id.clone());
        found.rows.push(Row::new(id, context.now, Body::Occurrence(occurrence.into())));
    }
    Ok(found)
}
