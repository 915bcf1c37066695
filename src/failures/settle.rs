//! Ending the failures that a run shows to be gone: as resolved, with their fix, or as flaky.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::tested_code::TestedCode;
use super::{coverage, fix, verdict};
use crate::base::git::{Git, object_id};
use crate::base::platform::Stamp;
use crate::base::{RepoPath, Result, redact};
use crate::changes::{Baseline, Changes};
use crate::commands::{Run, identity, rerunnable};
use crate::projects;
use crate::store::{Class, Origin, Record, Row, Status, Verdict, VerdictKind};
use crate::work::test_runs;
use crate::workspace::Context;

/// How many of the newest unsettled failures are looked at under each of a run's names.
const MOST_CANDIDATES: usize = 200;

/// The verdicts that a run gives. `failing` holds the ids of what it has just recorded.
pub fn settle(context: &Context, run: &Run, failing: &[String]) -> Result<Vec<Row>> {
    let command = redact::text(&run.command);
    let program = run.main_step().map(|step| step.program.as_str());
    let mut records = context.read(|store| {
        let mut keys = store.unresolved_of_command(&run.folder, &command, MOST_CANDIDATES)?;
        // A reported failure names no program, and is found by the plainer forms of the line.
        for plain in rerunnable(&command).into_iter().chain([identity(&command)]) {
            keys.extend(store.unresolved_of_command(&run.folder, &plain, MOST_CANDIDATES)?);
        }
        for tool in run.reading.tools.iter().map(AsRef::as_ref).chain(program) {
            keys.extend(store.unresolved_of_tool(tool, MOST_CANDIDATES)?);
        }
        // A test that is named as passing may have failed under another runner.
        if !run.reading.passed.is_empty() {
            keys.extend(store.unresolved_observed(MOST_CANDIDATES)?);
        }
        store.records(keys.into_iter().unique().collect_vec())
    })?;
    records.retain(|record| {
        !failing.contains(&record.id) && coverage::shows_gone(context, run, record)
    });
    if records.is_empty() {
        return Ok(Vec::new());
    }

    let tree = TestedCode::new(context, run.commit.as_deref())?;
    let mut by_execution: FxHashMap<String, Since> = FxHashMap::default();
    let mut rows = Vec::new();
    for record in &records {
        let execution = &record.latest.execution;
        if !by_execution.contains_key(execution) {
            by_execution.insert(execution.clone(), Since::compare(context, run, record)?);
        }
        let kind = match &by_execution[execution] {
            Since::NotLater => continue,
            Since::Unknown if record.status == Some(Status::Flaky) => continue,
            Since::Unknown => Verdict::resolved(fix::unknown(), Vec::new()),
            Since::Changed(changes) => match judge(&tree, run, record, changes) {
                Some(kind) => kind,
                None => continue,
            },
        };
        let mut covers =
            verdict::row_ids(context, record, |occurrences| occurrences.unresolved().collect())?;
        if record.status == Some(Status::Flaky) && kind.kind == VerdictKind::Flaky {
            covers.truncate(1);
        }
        rows.extend(verdict::rows(context, record, covers, &kind));
    }
    Ok(rows)
}

/// How the code that passed stands to the code that failed.
enum Since {
    /// It is older, or on another line of work.
    NotLater,
    Changed(Box<Changes>),
    /// The code that failed can no longer be had.
    Unknown,
}

impl Since {
    fn compare(context: &Context, run: &Run, record: &Record) -> Result<Self> {
        let occurrence = &record.latest;
        let git = context.root.git.as_ref();
        let failed =
            git.zip(object_id(&occurrence.origin.commit)).and_then(|(git, id)| git.commit(&id));
        let is_own_edit = occurrence.failure.as_ref().is_some_and(|details| details.uncommitted);
        if let Some((git, failed)) = git.zip(failed.as_deref()) {
            if let Some(passed) = &run.commit {
                return Ok(match git.is_ancestor(failed, passed) && !is_own_edit {
                    true => Self::Changed(Changes::between(context, git, failed, passed)?.into()),
                    false => Self::NotLater,
                });
            }
            if !is_later(context, git, failed, &occurrence.origin) {
                return Ok(Self::NotLater);
            }
        }
        let from_commit = || Baseline::at_commit(git?, failed.clone().filter(|_| !is_own_edit)?);
        Ok(match test_runs::load_baseline(context, &occurrence.execution).or_else(from_commit) {
            Some(baseline) if run.commit.is_none() => {
                Self::Changed(Changes::since(context, Some(&baseline))?.into())
            }
            _ if run.commit.is_some() && is_own_edit => Self::NotLater,
            _ => Self::Unknown,
        })
    }
}

/// A rebase or an amend leaves the branch's name, and a squash merge leaves no branch at all.
fn is_later(context: &Context, git: &Git, failed: &str, origin: &Origin) -> bool {
    let head = context.head();
    let Some(passed) = head.commit.as_deref() else { return true };
    let is_gone =
        || head.branch.is_some() && git.commit(&format!("refs/heads/{}", origin.branch)).is_none();
    let same_line =
        || head.branch.as_ref() == Some(&origin.branch) || (!origin.branch.is_empty() && is_gone());
    passed == failed || git.is_ancestor(failed, passed) || same_line()
}

fn judge(tree: &TestedCode, run: &Run, record: &Record, changes: &Changes) -> Option<Verdict> {
    let context = tree.context;
    let details = record.latest.failure.as_ref();
    let subject =
        details.and_then(|details| details.test_file.as_ref()).unwrap_or(&record.latest.folder);
    // What the run itself wrote, such as a report or a counter, did not make it pass.
    let predates_run = |path: &&RepoPath| {
        let changed = Stamp::read(&context.root.path.join(&***path)).map(Stamp::changed);
        run.started.zip(changed).is_none_or(|(started, changed)| {
            changed < started || crate::map::Role::from_path(path).is_code()
        })
    };
    let differing: Vec<RepoPath> = changes.differing.iter().filter(predates_run).cloned().collect();
    // A compiler is never flaky: it passes on the same code once its environment is mended.
    let can_be_flaky = details.is_some_and(|details| details.class == Class::Test);
    if can_be_flaky
        && !projects::is_affected(context, &projects::containing(context, subject), &differing)
    {
        return Some(Verdict::new(VerdictKind::Flaky));
    }
    let (fix, anchors) = fix::explain(tree, record, changes);
    // That a flaky test passes once more says nothing, unless its own code has changed.
    (record.status != Some(Status::Flaky) || !anchors.is_empty())
        .then(|| Verdict::resolved(fix, anchors))
}
