//! Ending the failures that a run shows to be gone: as resolved, with their fix, or as flaky.

use rustc_hash::FxHashMap;

use super::tested_code::Tree;
use super::{coverage, fix};
use crate::base::git::{Git, object_id};
use crate::base::platform::Stamp;
use crate::base::{RepoPath, Result, distinct, redact};
use crate::changes::{Baseline, Changes};
use crate::commands::Run;
use crate::memory::{rows_of, verdict};
use crate::projects;
use crate::store::{Class, Link, Origin, Record, Row, Ruling, Status, Verdict, tag};
use crate::work::test_runs;
use crate::workspace::Snapshot;

/// How many of the newest unsettled failures are looked at under each of a run's names.
const MOST_CANDIDATES: usize = 200;

/// The verdicts that a run gives. `failing` holds the ids of what it has just recorded.
pub fn settle(snapshot: &Snapshot, run: &Run, failing: &[String]) -> Result<Vec<Row>> {
    let mut tags = vec![tag::command(&run.folder, &redact::text(&run.command))];
    tags.extend(run.reading.tools.iter().map(|tool| tag::tool(tool)));
    tags.extend(run.main_step().map(|step| tag::tool(&step.program)));
    // A test that is named as passing may have failed under another runner.
    tags.extend((!run.reading.passed.is_empty()).then(|| tag::OBSERVED.to_owned()));
    let mut records = snapshot.read(|store| {
        let keys = tags.iter().map(|tag| store.linked(Link::Tag(tag), MOST_CANDIDATES));
        store.records(distinct(keys.collect::<Result<Vec<_>, _>>()?.concat()))
    })?;
    records.retain(|record| {
        !failing.contains(&record.id) && coverage::shows_gone(snapshot, run, record)
    });
    if records.is_empty() {
        return Ok(Vec::new());
    }

    let tree = Tree::new(snapshot, run.commit.as_deref())?;
    let mut by_execution: FxHashMap<String, Since> = FxHashMap::default();
    let mut rows = Vec::new();
    for record in &records {
        let execution = &record.entry.execution;
        if !by_execution.contains_key(execution) {
            by_execution.insert(execution.clone(), Since::of(snapshot, run, record)?);
        }
        let ruling = match &by_execution[execution] {
            Since::NotLater => continue,
            Since::Unknown if record.status == Some(Status::Flaky) => continue,
            Since::Unknown => Verdict::resolved(fix::unknown(), Vec::new()),
            Since::Changed(changes) => match judge(&tree, run, record, changes) {
                Some(ruling) => ruling,
                None => continue,
            },
        };
        let mut covers = rows_of(snapshot, record, |sightings| sightings.unresolved().collect())?;
        if record.status == Some(Status::Flaky) && ruling.ruling == Ruling::Flaky {
            covers.truncate(1);
        }
        rows.extend(verdict(snapshot, record, covers, &ruling));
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
    fn of(snapshot: &Snapshot, run: &Run, record: &Record) -> Result<Self> {
        let entry = &record.entry;
        let git = snapshot.root.git.as_ref();
        let failed = git.zip(object_id(&entry.origin.commit)).and_then(|(git, id)| git.commit(&id));
        let is_own_edit = entry.check.as_ref().is_some_and(|check| check.uncommitted);
        if let Some((git, failed)) = git.zip(failed.as_deref()) {
            if let Some(passed) = &run.commit {
                return Ok(match git.is_ancestor(failed, passed) && !is_own_edit {
                    true => Self::Changed(Changes::between(snapshot, git, failed, passed)?.into()),
                    false => Self::NotLater,
                });
            }
            if !is_later(snapshot, git, failed, &entry.origin) {
                return Ok(Self::NotLater);
            }
        }
        let from_commit = || Baseline::at_commit(git?, failed.clone().filter(|_| !is_own_edit)?);
        Ok(match test_runs::load_baseline(snapshot, &entry.execution).or_else(from_commit) {
            Some(baseline) if run.commit.is_none() => {
                Self::Changed(Changes::since(snapshot, Some(&baseline))?.into())
            }
            _ if run.commit.is_some() && is_own_edit => Self::NotLater,
            _ => Self::Unknown,
        })
    }
}

/// A rebase or an amend leaves the branch's name, and a squash merge leaves no branch at all.
fn is_later(snapshot: &Snapshot, git: &Git, failed: &str, origin: &Origin) -> bool {
    let head = snapshot.head();
    let Some(passed) = head.commit.as_deref() else { return true };
    let is_gone =
        || head.branch.is_some() && git.commit(&format!("refs/heads/{}", origin.branch)).is_none();
    let same_line =
        || head.branch.as_ref() == Some(&origin.branch) || (!origin.branch.is_empty() && is_gone());
    passed == failed || git.is_ancestor(failed, passed) || same_line()
}

fn judge(tree: &Tree, run: &Run, record: &Record, changes: &Changes) -> Option<Verdict> {
    let snapshot = tree.snapshot;
    let check = record.entry.check.as_ref();
    let subject = check.and_then(|check| check.test_file.as_ref()).unwrap_or(&record.entry.folder);
    // What the run itself wrote, such as a report or a counter, did not make it pass.
    let predates_run = |path: &&RepoPath| {
        let changed = Stamp::of(&snapshot.root.path.join(&***path)).map(Stamp::changed);
        run.started.zip(changed).is_none_or(|(started, changed)| {
            changed < started || crate::map::Role::of(path).is_code()
        })
    };
    let differing: Vec<RepoPath> = changes.differing.iter().filter(predates_run).cloned().collect();
    // A compiler is never flaky: it passes on the same code once its environment is mended.
    let can_be_flaky = check.is_some_and(|check| check.class == Class::Test);
    if can_be_flaky
        && !projects::is_affected(snapshot, &projects::of(snapshot, subject), &differing)
    {
        return Some(Verdict::new(Ruling::Flaky));
    }
    let (fix, anchors) = fix::explain(tree, record, changes);
    // That a flaky test passes once more says nothing, unless its own code has changed.
    (record.status != Some(Status::Flaky) || !anchors.is_empty())
        .then(|| Verdict::resolved(fix, anchors))
}
