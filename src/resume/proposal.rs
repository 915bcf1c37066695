//! Where a task should start, what it may edit, and how it is tested.

use itertools::Itertools;

use crate::base::{RepoPath, Result};
use crate::commands::invocation::Purpose;
use crate::commands::test_command;
use crate::commands::test_command::{Source, TestCommand};
use crate::map::Role;
use crate::map::search::Hit;
use crate::recall::Match;
use crate::store::task::Task;
use crate::store::{Kind, Occurrence};
use crate::work::contract::Contract;
use crate::work::known_commands::KnownCommands;
use crate::workspace::Context;

/// A record that matches this well says where to start and what may be edited.
const GOOD_MATCH: f32 = 0.6;
const MOST_IN_SCOPE: usize = 6;

/// The first file is one of the active task's, else where a record that matches well lies, else
/// the map's best hit if that covers enough of the task.
pub fn propose(
    context: &Context,
    active_files: &[RepoPath],
    records: &[Match],
    hits: &[Hit],
) -> Contract {
    let files_of = |found: &Match| -> Vec<RepoPath> {
        let paths = found
            .recalled
            .living_places()
            .map(|place| &place.path)
            .chain(&found.recalled.record.latest.files);
        let mut paths: Vec<RepoPath> = paths.filter(|path| context.exists(path)).cloned().collect();
        paths.sort_by_key(Role::from_path);
        paths
    };
    let good = || records.iter().filter(|found| found.score >= GOOD_MATCH);
    let from_work =
        active_files.first().map(|path| (path.clone(), 1.0, "the active task is there".to_owned()));
    let from_record = good().find_map(|found| {
        let reason = format!("a related {} is there", found.recalled.record.latest.kind.name());
        Some((files_of(found).into_iter().next()?, found.score.min(0.99), reason))
    });
    // A hit of the map alone stays below the confidence of a strict contract.
    let from_map = hits.first().filter(|hit| hit.is_direct).map(|hit| {
        (hit.path.clone(), 0.7 * hit.coverage, hit.reasons.first().cloned().unwrap_or_default())
    });
    let first =
        [from_work, from_record, from_map].into_iter().flatten().max_by(|a, b| a.1.total_cmp(&b.1));
    let expected: Vec<RepoPath> = hits.iter().take(3).map(|hit| hit.path.clone()).collect();
    let Some((path, confidence, reason)) = first else {
        return Contract {
            reason: "nothing matches the task closely".into(),
            expected,
            ..Contract::default()
        };
    };
    let others =
        active_files.iter().cloned().chain(good().flat_map(files_of)).chain(expected.clone());
    let secondary = others.unique().filter(|other| *other != path).take(MOST_IN_SCOPE).collect();
    Contract {
        first_file: Some(path.clone()),
        reason,
        confidence,
        primary: vec![path],
        secondary,
        expected,
        test: None,
    }
}

/// The active task's command, else one that passed here for this file, else the usual one here, else
/// one that a record reports, else the project's convention. None is known to fail here.
/// A related task in another file says nothing of how this one is tested.
pub fn choose_test_command(
    context: &Context,
    work: Option<&Task>,
    records: &[Match],
    file: Option<&RepoPath>,
) -> Result<Option<TestCommand>> {
    let in_file = match file {
        Some(file) => context.read(|store| store.records(store.naming_file(file, 12)?))?,
        None => Vec::new(),
    };
    let past = (records.iter().map(|found| &found.recalled.record).chain(&in_file))
        .map(|record| &record.latest)
        .filter(|latest| {
            latest.kind == Kind::Strategy || (latest.kind == Kind::Handoff && latest.finished)
        })
        .filter(|latest| {
            file.is_none_or(|file| latest.files.is_empty() || latest.files.contains(file))
        })
        .filter(|latest| context.on_disk(&latest.folder).is_some());
    let known = KnownCommands::load(context);
    let may_work = |command: &TestCommand| known.may_work(context, command);
    let is_here = |latest: &Occurrence| latest.origin.worktree == context.store.known_worktree_id();
    let of_record = |latest| {
        let command =
            test_command::from_past(latest, |form| known.has_run(form) || is_here(latest));
        Some((command.filter(may_work)?, latest.verified))
    };
    let (past, is_verified) = past.filter_map(of_record).next().unzip();
    let recommended = work.and_then(test_command::from_task).filter(may_work);
    let recommended =
        recommended.filter(|own| past.as_ref().is_none_or(|past| past.command != own.command));
    let has_passed_here = is_verified == Some(true)
        && past.as_ref().is_some_and(|it| it.source == Source::PreviousSuccessfulCommand);
    let past =
        past.filter(|_| has_passed_here || known.for_file(context, file, Purpose::Test).is_none());
    Ok(recommended.or(past).or_else(|| known.test_command(context, file)))
}
