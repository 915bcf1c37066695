//! Recording a run: its failures are stored, and those that it shows to be gone are settled.

use std::time::Duration;

use itertools::Itertools;

use super::passes::PassingRun;
use super::pending::{self, PendingChange};
use super::seen_before::{self, SeenBefore};
use super::settle::Settled;
use super::sightings::{Channel, Sightings};
use super::tested_code::TestedCode;
use super::{describe, fix, incident, settle, suspects, verdict};
use crate::base::{RepoPath, Result, Time, hash};
use crate::changes::{Baseline, submodules};
use crate::commands::output::Problem;
use crate::commands::rounds::{Round, Rounds};
use crate::commands::{Outcome, Run, shell};
use crate::recall::{Recalled, Undone};
use crate::render::run_hint;
use crate::store::{ALL, Body, OccurrenceSource, Origin, Record, Row, Status, VerdictKind};
use crate::work::open_work::OpenWork;
use crate::work::test_runs::TestRuns;
use crate::work::{known_commands, local_commands, test_runs};
use crate::workspace::Context;

/// After this a run is recorded even though another is still at it.
const LONGEST_WAIT: Duration = Duration::from_secs(10);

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
    pub fn is_empty(&self) -> bool {
        self.recorded.is_empty() && self.resolved.is_empty()
    }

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
    /// The reports and other logs of the same run.
    pub more_outputs: &'a [&'a str],
    /// The commit that it tested, if not the work tree.
    pub commit: Option<String>,
    /// The same, if this clone does not have it.
    pub unfetched_commit: Option<String>,
    pub channel: Channel,
    /// When it began or wrote its report, by the system's clock.
    pub started: Option<Time>,
    /// Where it began, if not in the caller's folder.
    pub folder: Option<RepoPath>,
    /// Whether it is one round of a watcher.
    pub is_round: bool,
}

/// The same as `record_run`, for callers of which several may see one run at the same moment.
pub fn record_in_turn(context: &Context, finished: CommandRun) -> Result<RecordedRun> {
    let lock = context.store.is_enabled().then(|| context.store.lock_local("runs", LONGEST_WAIT));
    let recorded = record_run(context, finished);
    drop(lock);
    recorded
}

/// Reads the output of a command, and writes the rows that it leads to.
pub fn record_run(context: &Context, finished: CommandRun) -> Result<RecordedRun> {
    let CommandRun { command, output, exit_code, started, is_round, .. } = finished;
    if context.is_automatic && (shell::is_ours(command) || !context.store.is_enabled()) {
        return Ok(RecordedRun::default());
    }
    // Only a watcher's last round is about today's code, and its status says only how it was quit.
    if !is_round && let Some(last) = Rounds::last_in(command, output) {
        let Some(Round { command, output, exit_code }) = &last else {
            return Ok(RecordedRun::default());
        };
        let round =
            CommandRun { command, output, exit_code: *exit_code, is_round: true, ..finished };
        return record_run(context, round);
    }
    let locate = |from: &RepoPath, to: &str| context.folder_after_cd(from, to);
    let folder = finished.folder.clone().unwrap_or_else(|| context.folder());
    let commit = finished.commit.clone();
    let mut run = Run { exit_code, commit, started, is_round, ..Run::new(command, folder, locate) };
    run.read_all(output, finished.more_outputs);
    run.entered = crate::commands::entered(output, &run, locate);
    // A hook or an editor sees every command, and most that fail say nothing of the code.
    let guess = (!context.is_automatic || run.failed_in_check()).then(|| run.guess(output));
    let recorded = observe(context, &run, &finished, guess.flatten())?;
    let is_of_this_tree = run.commit.is_none() && finished.unfetched_commit.is_none();
    if is_of_this_tree && !is_round && context.store.is_enabled() {
        for mistake in known_commands::learn_from_run(context, &run, output)? {
            context.store.append_run(&settle::by_remedy(context, &mistake)?)?;
        }
    }
    Ok(recorded)
}

/// `guess` stands in where the run failed and no reader found a problem.
fn observe(
    context: &Context,
    run: &Run,
    given: &CommandRun,
    guess: Option<Problem>,
) -> Result<RecordedRun> {
    context.root.require_repository()?;
    let outcome = run.outcome();
    if outcome == Outcome::Unclear || (run.commit.is_none() && run.leaves_other_code()) {
        return Ok(RecordedRun::default());
    }
    let failing = if outcome == Outcome::Failed { &run.reading.problems[..] } else { &[] };
    let problems =
        failing.iter().cloned().chain(guess).chain(run.reading.flaky.clone()).collect_vec();
    let is_test_run = run.tested() || run.steps.iter().any(|step| step.is_test());
    if is_test_run || !problems.is_empty() {
        OpenWork::touch(context)?;
        if context.code.earlier.is_none() {
            pending::follow(context);
        }
    }
    let found = match problems.is_empty() {
        true => Found::default(),
        false => failures(context, run, given, &problems)?,
    };
    let Found { mut rows, recorded, flaky, seen_before, mut changes } = found;
    let is_comparable = given.unfetched_commit.is_none();
    let settled =
        if is_comparable { settle::settle(context, run, &recorded)? } else { Settled::default() };
    Sightings::remove(context, &settled.rows.iter().map(|row| &row.record).collect_vec())?;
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
    context.store.append_run(&settle::flaky(context, &flaky)?)?;
    if run.commit.is_none() && is_test_run && is_comparable && !run.command.is_empty() {
        TestRuns::save_run(context, run, outcome == Outcome::Passed && run.tested())?;
    }
    if is_comparable {
        PassingRun::save(context, run)?;
    }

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
    /// Those of them whose tests passed on a later try.
    flaky: Vec<String>,
    seen_before: SeenBefore,
    /// What has been tried against the incidents that go on.
    changes: Vec<PendingChange>,
}

fn failures(
    context: &Context,
    run: &Run,
    given: &CommandRun,
    problems: &[Problem],
) -> Result<Found> {
    let tree = TestedCode::new(context, run.commit.as_deref())?;
    let execution = hash::random_id();
    let mut origin = context.origin()?;
    let dirty = match run.commit.as_ref().or(given.unfetched_commit.as_ref()) {
        Some(commit) => {
            origin = Origin { commit: commit.clone(), branch: String::new(), ..origin };
            false
        }
        None => {
            let baseline = Baseline::take(context)?;
            if !run.command.is_empty() {
                local_commands::add(context, &run.folder, &run.command)?;
            }
            test_runs::save_baseline(context, &execution, &baseline)?;
            !baseline.is_clean()
        }
    };
    let mut failures = describe::failures(&tree, run, problems);
    let located = failures.iter().map(|failure| (failure.test(), &failure.located)).collect_vec();
    let blames = suspects::blame(&tree, run, &located)?;
    for (failure, blame) in failures.iter_mut().zip(blames) {
        // What has changed here says nothing of a commit that is not here.
        if given.unfetched_commit.is_none() || !blame.basis.is_change() {
            failure.blame = blame;
        }
    }
    incident::assign(&tree, &execution, &mut failures)?;

    let submodules = if run.commit.is_none() { submodules::state(context) } else { String::new() };
    let source = if given.channel == Channel::Run {
        OccurrenceSource::Run
    } else {
        OccurrenceSource::Observe
    };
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
        if run.commit.is_none() && given.unfetched_commit.is_none() {
            found.changes.extend(fix::tried(&tree, &earlier)?);
        }
    }
    let subjects =
        failures.iter().zip(&occurrences).map(|(it, (id, _))| (it.subject(), id.as_str()));
    let sighted = Sightings::add(context, given.channel, given.started, &subjects.collect_vec())?;
    for (((id, occurrence), failure), known) in occurrences.into_iter().zip(&failures).zip(sighted)
    {
        if !known.is_empty() {
            found.recorded.extend(known);
        } else if !found.recorded.contains(&id) {
            found.recorded.push(id.clone());
            found.flaky.extend(run.reading.flaky.contains(failure.problem).then(|| id.clone()));
            found.rows.push(Row::new(id, context.now, Body::Occurrence(occurrence.into())));
        }
    }
    found.recorded = found.recorded.into_iter().unique().collect();
    Ok(found)
}
