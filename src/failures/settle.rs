//! Ending the failures that a run shows to be gone: as resolved, with their fix, or as flaky.

use std::cmp::Reverse;
use std::rc::Rc;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::fix::Explained;
use super::pending::{PendingChange, Versions};
use super::signature::message_key;
use super::tested_code::{Site, TestedCode};
use super::{coverage, fix, verdict};
use crate::base::git::{Git, object_id};
use crate::base::platform::Stamp;
use crate::base::{RepoPath, Result, redact};
use crate::changes::{Baseline, Changes, submodules};
use crate::commands::{Run, identity, invocation, rerunnable};
use crate::projects;
use crate::store::{
    Anchor, Class, Fix, FixKind, Occurrence, Record, Row, Status, Verdict, VerdictKind,
};
use crate::work::known_commands::{self, Mistake};
use crate::work::test_runs;
use crate::workspace::Context;

/// How many of the newest unsettled failures are looked at under each of a run's names.
const MOST_CANDIDATES: usize = 200;

/// The verdicts that a run gives. `failing` holds the ids of what it has just recorded.
pub fn settle(context: &Context, run: &Run, failing: &[String]) -> Result<Settled> {
    let command = redact::text(&run.command);
    let program = run.main_step().map(|step| step.program.as_str());
    let mut records = context.read(|store| {
        let mut keys = store.unresolved_of_command(&run.folder, &command, MOST_CANDIDATES)?;
        // A reported failure names no program, and is found by the plainer forms of the line.
        for plain in rerunnable(&command).into_iter().chain([identity(&command)]) {
            keys.extend(store.unresolved_of_command(&run.folder, &plain, MOST_CANDIDATES)?);
        }
        let programs = run.steps.iter().filter(|step| step.checks()).map(|it| it.program.as_str());
        // A report does not say which runner wrote it.
        let formats = ["junit", "trx", "nunit", "xunit"].into_iter().filter(|_| run.tested());
        let tools = run.reading.tools.iter().map(AsRef::as_ref).chain(program).chain(programs);
        for tool in tools.chain(formats).unique() {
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
    let mut settled = Settled::default();
    if records.is_empty() {
        return Ok(settled);
    }

    let tree = TestedCode::new(context, run.commit.as_deref())?;
    let mut comparisons = Comparisons { run, known: FxHashMap::default() };
    // What an attempt broke was mended by taking the attempt back, and not by the fix.
    let cause = |record: &Record| {
        (record.incident(), record.latest.failure.as_ref().map(|it| it.is_side_effect))
    };
    records.sort_by_cached_key(cause);
    for incident in records.chunk_by(|a, b| cause(a) == cause(b)) {
        settle_incident(&tree, &mut comparisons, incident, &mut settled)?;
    }
    Ok(settled)
}

/// The verdicts on the failures of a command that was started wrongly, once the right form has worked.
pub fn by_remedy(context: &Context, mistake: &Mistake) -> Result<Vec<Row>> {
    let Some(remedy) = &mistake.remedy else { return Ok(Vec::new()) };
    let summary = format!("Ran `{}` instead, with no change to the code", remedy.line);
    let mut verdict = Verdict::resolved(Fix { summary, ..Fix::default() }, Vec::new());
    verdict.fix_details.kind = FixKind::Slip;
    let mut rows = Vec::new();
    for record in
        context.read(|store| store.records(store.unresolved_observed(MOST_CANDIDATES)?))?
    {
        let latest = &record.latest;
        let checks =
            latest.commands.iter().flat_map(|it| invocation::of_line(it, latest.folder.clone()));
        if checks.into_iter().any(|check| known_commands::is_same(&check.form, &mistake.form))
            && latest.failure.as_ref().is_some_and(|it| it.message == message_key(&mistake.error))
        {
            let covers = verdict::row_ids(context, &record, |it| it.unresolved().collect())?;
            rows.extend(verdict::rows(context, &record, covers, &verdict));
        }
    }
    Ok(rows)
}

/// The verdicts on failures whose tests passed when their runner tried them again.
pub fn flaky(context: &Context, ids: &[String]) -> Result<Vec<Row>> {
    let mut settled = Settled::default();
    for id in ids {
        if let Some(record) = context.read(|store| store.by_id(id))? {
            settled.add(context, &record, &Verdict::new(VerdictKind::Flaky))?;
        }
    }
    Ok(settled.rows)
}

/// The failures of one incident share one fix.
fn settle_incident(
    tree: &TestedCode,
    comparisons: &mut Comparisons,
    records: &[Record],
    settled: &mut Settled,
) -> Result<()> {
    let context = tree.context;
    let run = comparisons.run;
    let mut fixed = Vec::new();
    for record in records {
        match &*comparisons.since(context, &record.latest)? {
            Since::NotLater => {}
            Since::Changed(changes) if is_flaky(context, run, record, changes) => {
                settled.add(context, record, &Verdict::new(VerdictKind::Flaky))?;
            }
            _ => fixed.push(record.clone()),
        }
    }
    fixed.sort_by_key(|record| Reverse(record.last_seen));
    let Some(first) = fix::first_occurrence(context, &fixed)? else { return Ok(()) };
    let since_first = comparisons.since(context, &first)?;
    let since_last = comparisons.since(context, &fixed[0].latest)?;
    let explained = match (fix::already_committed(tree, &fixed), &*since_first, &*since_last) {
        (Some(committed), ..) => committed,
        (_, Since::Changed(whole), Since::Changed(last)) => {
            fix::explain(tree, &fixed, &first, whole, last)?
        }
        (_, _, Since::Changed(last)) => fix::explain(tree, &fixed, &fixed[0].latest, last, last)?,
        _ => Explained::unknown(),
    };
    let start = settled.rows.len();
    for record in &fixed {
        // That a flaky test passes once more says nothing, unless its own code has changed.
        if record.status != Some(Status::Flaky) || !explained.verdict.anchors.is_empty() {
            settled.add(context, record, &explained.verdict)?;
        }
    }
    settled.fixes.extend(explained.pending(context, &first, &settled.rows[start..]));
    Ok(())
}

/// What a run has settled.
#[derive(Default)]
pub struct Settled {
    pub rows: Vec<Row>,
    /// The fixes, which are provisional until they are committed.
    pub fixes: Vec<PendingChange>,
}

impl Settled {
    fn add(&mut self, context: &Context, record: &Record, ruling: &Verdict) -> Result<()> {
        let mut covers =
            verdict::row_ids(context, record, |occurrences| occurrences.unresolved().collect())?;
        if record.status == Some(Status::Flaky) && ruling.kind == VerdictKind::Flaky {
            covers.truncate(1);
        }
        self.rows.extend(verdict::rows(context, record, covers, ruling));
        Ok(())
    }
}

/// The code that a run tested, compared once with that of each failing run.
struct Comparisons<'a> {
    run: &'a Run,
    /// By the failing run's execution.
    known: FxHashMap<String, Rc<Since>>,
}

impl Comparisons<'_> {
    fn since(&mut self, context: &Context, failed: &Occurrence) -> Result<Rc<Since>> {
        if !self.known.contains_key(&failed.execution) {
            let since = Since::compare(context, self.run, failed)?;
            self.known.insert(failed.execution.clone(), since.into());
        }
        Ok(self.known[&failed.execution].clone())
    }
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
    fn compare(context: &Context, run: &Run, occurrence: &Occurrence) -> Result<Self> {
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
            if !is_later(context, git, failed, occurrence) || is_stashed(context, git, occurrence) {
                return Ok(Self::NotLater);
            }
        }
        let origin = &occurrence.origin;
        // It failed in CI, on a commit that this clone has yet to fetch.
        if git.is_some()
            && failed.is_none()
            && !origin.commit.is_empty()
            && origin.branch.is_empty()
            && !is_own_edit
        {
            return Ok(Self::NotLater);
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

/// Whether `HEAD` comes after the commit that failed, or after a rewrite of it. A rebase or an amend
/// leaves the branch's name, a squash merge may leave no branch, and any rewrite keeps the code.
fn is_later(context: &Context, git: &Git, failed: &str, occurrence: &Occurrence) -> bool {
    let (head, branch) = (context.head(), &occurrence.origin.branch);
    let Some(passed) = head.commit.as_deref() else { return true };
    let same_line = || match &head.branch {
        Some(current) => current == branch || (!branch.is_empty() && !git.has_branch(branch)),
        None => branch.is_empty() && !git.is_ancestor(passed, failed),
    };
    let had_its_change = |suspect: &Anchor| {
        let versions = Versions::new(git, passed);
        versions.since(Some(failed), &suspect.path).iter().any(|commit| {
            let version = versions.at(&commit.id, &suspect.path, suspect.symbol.as_deref());
            version.is_some_and(|site| site.has_code_of(suspect))
        })
    };
    passed == failed
        || git.is_ancestor(failed, passed)
        || same_line()
        || changed_suspect(occurrence).is_some_and(had_its_change)
}

/// Whether the edit that failed is in a stash, and its function is as `HEAD` has it. Nothing has
/// been fixed then.
fn is_stashed(context: &Context, git: &Git, occurrence: &Occurrence) -> bool {
    let is_own_edit = occurrence.failure.as_ref().is_some_and(|details| details.uncommitted);
    let suspect = changed_suspect(occurrence).filter(|_| is_own_edit);
    let Some((suspect, head)) = suspect.zip(context.head().commit.as_deref()) else { return false };
    let versions = Versions::new(git, head);
    let (path, symbol) = (&suspect.path, suspect.symbol.as_deref());
    let now = Site::of_anchor(context, suspect);
    now.as_ref().is_none_or(|site| !site.has_code_of(suspect))
        && versions.stashed(path, symbol).iter().any(|site| site.has_code_of(suspect))
        && versions.at(head, path, symbol).map(|it| it.body()) == now.map(|it| it.body())
}

/// The suspect, if it is blamed because it had changed.
fn changed_suspect(occurrence: &Occurrence) -> Option<&Anchor> {
    let details = occurrence.failure.as_ref().filter(|details| details.basis.is_change())?;
    occurrence.anchors.iter().find(|anchor| anchor.address() == details.suspect)
}

/// Whether a test has passed with no change that could matter to it.
fn is_flaky(context: &Context, run: &Run, record: &Record, changes: &Changes) -> bool {
    let details = record.latest.failure.as_ref();
    let subject =
        details.and_then(|details| details.test_file.as_ref()).unwrap_or(&record.latest.folder);
    // What the run itself wrote, such as a report or a counter, did not make it pass.
    let predates_run = |path: &&RepoPath| {
        let changed = path.stamp(&context.root.path).map(Stamp::changed);
        run.started.zip(changed).is_none_or(|(started, changed)| {
            changed < started || crate::map::Role::from_path(path).is_code()
        })
    };
    let differing: Vec<RepoPath> = changes.differing.iter().filter(predates_run).cloned().collect();
    // A compiler is never flaky: it passes on the same code once its environment is mended.
    details.is_some_and(|details| {
        details.class == Class::Test
            && !projects::is_affected(context, &projects::containing(context, subject), &differing)
            && (details.submodules.is_empty() || details.submodules == submodules::state(context))
    })
}
