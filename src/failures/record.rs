//! Recording a run: its failures are stored, and those that it shows to be gone are settled.

use itertools::Itertools;

use super::tested_code::TestedCode;
use super::{describe, settle};
use crate::base::{RepoPath, Result, Time, hash, words};
use crate::changes::Baseline;
use crate::commands::output::Problem;
use crate::commands::{Outcome, Run, output, shell};
use crate::recall::Recalled;
use crate::store::{Body, Occurrence, OccurrenceSource, Origin, Record, Row};
use crate::work::test_runs;
use crate::work::test_runs::TestRuns;
use crate::workspace::Context;

/// How many failures with the same error or test are looked at for an earlier fix.
const MOST_LOOKALIKES: usize = 20;

/// What a run added to the records.
#[derive(Default, serde::Serialize)]
pub struct RecordedRun {
    pub recorded: Vec<Recalled>,
    pub resolved: Vec<Recalled>,
    /// As they stood before this run, those with a fix first.
    pub seen_before: Vec<Recalled>,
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
    if outcome == Outcome::Unclear {
        return Ok(RecordedRun::default());
    }
    let problems =
        if run.reading.problems.is_empty() { guess.as_slice() } else { &run.reading.problems };
    let (mut recorded, mut seen_before) = (Vec::new(), Vec::new());
    let mut rows = Vec::new();
    if outcome == Outcome::Failed && !problems.is_empty() {
        for (id, occurrence) in failures(context, run, source, problems)? {
            seen_before.extend(earlier(context, &id, &occurrence)?);
            recorded.push(id.clone());
            rows.push(Row::new(id, context.now, Body::Occurrence(occurrence.into())));
        }
    }
    let settled = settle::settle(context, run, &recorded)?;
    let resolutions =
        settled.iter().filter(|row| row.verdict().is_some_and(|verdict| verdict.fix.is_some()));
    let resolved = resolutions.map(|row| row.record.clone()).unique().collect_vec();
    rows.extend(settled);
    context.control.check()?;
    context.store.append_unshared(&rows)?;
    if run.commit.is_none() && (run.tested() || run.steps.iter().any(|step| step.is_test())) {
        TestRuns::save_run(context, run, outcome == Outcome::Passed && run.tested())?;
    }
    seen_before.sort_by(|a, b| (a.fix.is_none(), &a.id).cmp(&(b.fix.is_none(), &b.id)));
    seen_before.dedup_by(|a, b| a.id == b.id);
    let recall = |record: Record| Recalled::new(context, record);
    let current = |ids: &[String]| -> Result<Vec<Recalled>> {
        let records = ids.iter().map(|id| context.read(|store| store.by_id(id)));
        records.filter_map(Result::transpose).map(|record| record.map(recall)).collect()
    };
    Ok(RecordedRun {
        recorded: current(&recorded)?,
        resolved: current(&resolved)?,
        seen_before: seen_before.into_iter().map(recall).collect(),
    })
}

fn failures(
    context: &Context,
    run: &Run,
    source: OccurrenceSource,
    problems: &[Problem],
) -> Result<Vec<(String, Occurrence)>> {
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
            test_runs::save_baseline(context, &execution, &baseline)?;
            !baseline.is_clean()
        }
    };
    let mut found = describe::occurrences(&tree, run, problems, dirty);
    for (_, occurrence) in &mut found {
        (occurrence.source, occurrence.origin, occurrence.execution) =
            (source.clone(), origin.clone(), execution.clone());
    }
    Ok(found)
}

/// The record of this failure, and failing a fix there, one that is the same failure under other
/// names: the same error in the same code, or the same test with an error that only follows a rename.
fn earlier(context: &Context, id: &str, occurrence: &Occurrence) -> Result<Vec<Record>> {
    let Some(details) = &occurrence.failure else { return Ok(Vec::new()) };
    let (own, lookalikes) = context.read(|store| {
        let mut keys = store.failures_with_message(&details.message, MOST_LOOKALIKES)?;
        keys.extend(store.failures_of_test(&details.name, MOST_LOOKALIKES)?);
        Ok((store.by_id(id)?, store.records(keys.into_iter().unique().collect_vec())?))
    })?;
    if own.as_ref().is_some_and(|own| own.fix.is_some()) {
        return Ok(Vec::from_iter(own));
    }
    let is_the_same = |other: &Record| {
        let mut summary = other.latest.summary.clone();
        let mut shares_code = false;
        for anchor in &other.latest.anchors {
            let place = context.place(anchor);
            shares_code |= !place.is_lost()
                && occurrence
                    .anchors
                    .iter()
                    .any(|new| (&new.path, &new.symbol) == (&place.path, &place.symbol));
            let [old, new] = [&anchor.symbol, &place.symbol]
                .map(|name| words::names(name.as_deref().unwrap_or("")).last());
            if let Some((old, new)) = old.zip(new) {
                summary = summary.replace(old, new);
            }
        }
        shares_code
            && [&summary, &other.latest.summary]
                .iter()
                .any(|text| super::signature::message_key(text) == details.message)
    };
    let fixed = lookalikes
        .into_iter()
        .filter(|other| other.id != id && other.fix.is_some())
        .find(is_the_same);
    Ok(fixed.into_iter().chain(own).collect())
}
