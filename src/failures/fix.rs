//! What fixed an incident: the net change since it began, as far as that can be tied to it.

use std::sync::Arc;

use itertools::Itertools;

use super::pending::{FunctionEdit, PendingChange, Versions, fix_verdict};
use super::reach::Reach;
use super::tested_code::{Site, TestedCode, source_at};
use crate::base::git::object_id;
use crate::base::{RepoPath, Result, words};
use crate::changes::compare::Nature;
use crate::changes::{Changes, Touched};
use crate::map::Role;
use crate::map::syntax::language::Language;
use crate::store::{
    Anchor, Basis, Class, FailureDetails, Fix, FixKind, MOST_ANCHORS, Occurrence, Occurrences,
    Record, Row, UNKNOWN_CAUSE, Verdict, VerdictKind,
};
use crate::work::test_runs;
use crate::workspace::Context;

/// How many of an incident's tests are followed to the code that they use.
const MOST_TESTS: usize = 4;

/// A fix, ready to be stored.
pub struct Explained {
    pub verdict: Verdict,
    edits: Vec<FunctionEdit>,
}

impl Explained {
    pub fn unknown() -> Self {
        Self { verdict: Verdict::resolved(unknown(), Vec::new()), edits: Vec::new() }
    }

    /// The change to follow, once `rows` hold the verdict. `first` is how the incident began.
    pub fn pending(
        self,
        context: &Context,
        first: &Occurrence,
        rows: &[Row],
    ) -> Option<PendingChange> {
        let details = &self.verdict.fix_details;
        if !details.commit.is_empty() {
            return Some(PendingChange::more_of_commit(context, &details.commit, rows));
        }
        let is_followed = |it: &FailureDetails| {
            matches!(it.class, Class::Test | Class::Crash) && !it.is_side_effect
        };
        (first.failure.as_ref().is_none_or(is_followed)
            && !self.edits.is_empty()
            && !rows.is_empty())
        .then(|| PendingChange::fix(context, self.edits, first, rows))
    }
}

/// The earliest unresolved occurrence among the records of one incident.
pub fn first_occurrence(context: &Context, records: &[Record]) -> Result<Option<Occurrence>> {
    let worktree = context.store.known_worktree_id();
    let mut earliest = Vec::new();
    for record in records {
        let rows = context.read(|store| store.rows(&record.id))?;
        let occurrences = Occurrences::new(&rows, &worktree);
        let incident = |it: &Occurrence| it.failure.as_ref().map(|it| it.incident.clone());
        let own =
            occurrences.unresolved().filter(|(_, it)| incident(it) == incident(&record.latest));
        earliest.extend(own.last().map(|(row, occurrence)| (row.time, occurrence.clone())));
    }
    Ok(earliest.into_iter().min_by_key(|(time, _)| *time).map(|(_, occurrence)| occurrence))
}

/// The commit that changed the incident's suspect before any run was seen, if the code still has it.
pub fn already_committed(tree: &TestedCode, records: &[Record]) -> Option<Explained> {
    let changed = records.iter().find_map(|record| record.untested_fix.as_deref())?;
    let site = tree.site_of(changed.anchors.first()?)?;
    changed.fix_details.patches.first()?.is_applied(&site.line_hashes()).then(|| Explained {
        verdict: Verdict { kind: VerdictKind::Resolved, ..changed.clone() },
        edits: Vec::new(),
    })
}

/// What has been changed against an incident that still fails. `records` are its open ones.
pub fn tried(tree: &TestedCode, records: &[Record]) -> Result<Option<PendingChange>> {
    let context = tree.context;
    let Some(first) = first_occurrence(context, records)? else { return Ok(None) };
    let is_test =
        first.failure.as_ref().is_some_and(|it| matches!(it.class, Class::Test | Class::Crash));
    let Some(baseline) = test_runs::load_baseline(context, &first.execution).filter(|_| is_test)
    else {
        return Ok(None);
    };
    let changes = Changes::since(context, Some(&baseline))?;
    let tied = tied_symbols(tree, records, &first, &changes, &changes)?;
    let edits = tied.iter().filter(|(site, _)| !site.is_test_code());
    let edits = edits
        .filter_map(|(site, _)| FunctionEdit::new(&changes, site, tree.anchor(site)))
        .collect_vec();
    let ids = records.iter().map(|record| record.id.clone()).collect();
    Ok((!edits.is_empty()).then(|| PendingChange::tried(context, edits, ids)))
}

/// `whole` has the changes since the incident's `first` occurrence, and `last` those since its latest.
pub fn explain(
    tree: &TestedCode,
    records: &[Record],
    first: &Occurrence,
    whole: &Changes,
    last: &Changes,
) -> Result<Explained> {
    let tied = tied_symbols(tree, records, first, whole, last)?;
    let Some((main, _)) = tied.first() else {
        let anchors = records.iter().flat_map(|record| &record.latest.anchors);
        let sites = anchors.filter_map(|anchor| tree.site_of(anchor)).collect_vec();
        let fix = without_symbols(whole, &sites);
        // A file of settings is named, and never quoted.
        let quoted = fix.files.iter().filter(|path| sites.iter().any(|it| it.path() == *path));
        let diff = whole.diff_at(quoted.map(|path| (path, None)), &fix.excerpt);
        let mut verdict = Verdict::resolved(fix, Vec::new());
        verdict.fix_details.diff = diff;
        return Ok(Explained { verdict, edits: Vec::new() });
    };
    let context = tree.context;
    let kind = kind_of(tree, first, whole, &tied);
    let anchors = tied.iter().map(|(site, _)| tree.anchor(site)).collect_vec();
    let edit = |((site, _), anchor): (&(Site, Nature), &Anchor)| {
        let edit = FunctionEdit::new(whole, site, anchor.clone())?;
        // Whatever was tried before the first run is no part of what the fix replaced.
        match committed_version(context, first, whole, site).filter(|_| kind == FixKind::Bug) {
            Some(committed) if committed.body() != site.body() => Some(edit.replacing(&committed)),
            _ => Some(edit),
        }
    };
    let edits = tied.iter().zip(&anchors).filter_map(edit).collect_vec();
    let only_adds = tied.iter().all(|(_, nature)| *nature == Nature::Added);
    let mut verdict = fix_verdict(anchors, &edits, only_adds);
    verdict.fix_details.kind = kind;
    if let Some(fix) = verdict.fix.as_mut().filter(|fix| fix.excerpt.is_empty()) {
        fix.excerpt = whole.excerpt_at(main.path(), main.symbol());
        let places = tied.iter().map(|(site, _)| (site.path(), site.symbol()));
        verdict.fix_details.diff = whole.diff_at(places, &fix.excerpt);
    }
    // A return to the committed code has no commit to wait for.
    let is_committed =
        committed_version(context, first, whole, main).is_some_and(|it| it.body() == main.body());
    Ok(Explained { verdict, edits: if is_committed { Vec::new() } else { edits } })
}

/// The changed symbols that can be tied to an incident, the likeliest first. A symbol is tied if a
/// test can reach it, the error names it, or it is the only one that changed in the imported files.
fn tied_symbols(
    tree: &TestedCode,
    records: &[Record],
    first: &Occurrence,
    whole: &Changes,
    last: &Changes,
) -> Result<Vec<(Site, Nature)>> {
    let mut touched = whole.symbols(&first.summary);
    touched.retain(|it| {
        it.nature != Nature::Commented && Role::from_path(&it.source.path) != Role::Doc
    });
    if touched.is_empty() {
        return Ok(Vec::new());
    }
    let site_of = |it: &Touched| Site::at_line(Arc::clone(it.source), it.symbol.line);
    let graph = tree.context.code.saved_graph()?;
    let suspect = records.iter().find_map(Record::suspect_anchor).and_then(|it| tree.site_of(it));
    let starts = records.iter().take(MOST_TESTS).flat_map(|record| match record.test_anchor() {
        Some(test) => std::slice::from_ref(test),
        None => &record.latest.anchors[..],
    });
    let starts = starts.filter_map(|anchor| tree.site_of(anchor)).chain(suspect.clone());
    let reaches: Vec<Reach> = starts.map(|start| Reach::new(&graph, &start)).collect();

    let is_imported =
        |site: &Site| !site.is_test_code() && reaches.iter().any(|it| it.imports(site.path()));
    let is_last = |site: &Site| {
        let mut changed = last.symbols("").into_iter().filter(|it| it.nature != Nature::Commented);
        changed.any(|it| site_of(&it).address() == site.address())
    };
    let sites = touched.iter().map(|it| (site_of(it), it.nature)).collect_vec();
    let sole = sites
        .iter()
        .filter(|(site, _)| is_imported(site) && is_last(site))
        .exactly_one()
        .ok()
        .filter(|(site, nature)| {
            *nature == Nature::Edited && !has_other_explanation(tree, records, last, site)
        });
    let details = first.failure.as_ref();
    let was_candidate =
        |site: &Site| details.is_some_and(|it| it.candidates.contains(&site.address()));
    let is_suspect =
        |site: &Site| suspect.as_ref().is_some_and(|it| it.address() == site.address());

    let mut ranked = Vec::new();
    for entry @ (site, _) in &sites {
        let steps = reaches.iter().filter_map(|reach| reach.steps_to(site)).min();
        let name = site.symbol().map_or("", |symbol| symbol.name());
        let is_named = name.len() > 3 && words::names(&first.summary).any(|word| word == name);
        let is_sole = sole.is_some_and(|(sole, _)| sole.is_same(site));
        let Some(steps) = steps.or((is_named || is_sole || was_candidate(site)).then_some(1))
        else {
            continue;
        };
        let is_function = site.symbol().is_some_and(|symbol| symbol.kind.is_callable());
        let rank = (site.is_test_code(), !is_function, !is_last(site), !is_suspect(site), steps);
        ranked.push((rank, entry.clone()));
    }
    ranked.sort_by_key(|(rank, _)| *rank);
    let mut tied = ranked.into_iter().map(|(_, entry)| entry).collect_vec();
    if tied.first().is_some_and(|(site, _)| !site.is_test_code()) {
        tied.retain(|(site, _)| !site.is_test_code());
    }
    // If the code that broke the test is mended, other edits are other work, unless it uses them.
    if let Some((mended, _)) = tied.first().filter(|(site, _)| is_suspect(site))
        && details.is_some_and(|details| details.basis.is_change())
    {
        let from_there = Reach::new(&graph, mended);
        tied.retain(|(site, _)| {
            was_candidate(site) || from_there.steps_to(site).is_some_and(|n| n <= 2)
        });
    }
    tied.truncate(MOST_ANCHORS);
    Ok(tied)
}

/// Whether something besides an edit that no test reaches may have made the tests pass: chance, a
/// pull, a deletion, or a change to a test or to the code that was blamed.
fn has_other_explanation(
    tree: &TestedCode,
    records: &[Record],
    last: &Changes,
    edited: &Site,
) -> bool {
    let has_changed = |anchor: &Anchor| {
        anchor.symbol.is_some()
            && tree
                .site_of(anchor)
                .is_none_or(|site| !site.holds(edited) && !site.has_code_of(anchor))
    };
    let is_explained = |record: &Record| {
        let mut blamed = record.suspect_anchor().into_iter().chain(record.test_anchor());
        record.passes > 0 || blamed.any(has_changed)
    };
    let is_pulled = |path: &RepoPath| Role::from_path(path).is_code() && !last.paths.contains(path);
    records.iter().any(is_explained) || last.differing.iter().any(is_pulled) || last.deletes_code()
}

fn kind_of(
    tree: &TestedCode,
    first: &Occurrence,
    whole: &Changes,
    tied: &[(Site, Nature)],
) -> FixKind {
    let (main, _) = &tied[0];
    let is_added = |(_, nature): &&(Site, Nature)| *nature == Nature::Added;
    let was_missing = |(site, _): &(Site, Nature)| {
        site.symbol()
            .is_some_and(|symbol| words::names(&first.summary).any(|it| it == symbol.name()))
    };
    if first.failure.as_ref().is_some_and(|details| details.is_side_effect) {
        return FixKind::Slip;
    }
    if main.is_test_code() {
        return FixKind::InTests;
    }
    if tied.iter().all(|entry| is_added(&entry)) || tied.iter().filter(is_added).any(was_missing) {
        return FixKind::NewCode;
    }
    let Some(details) = first.failure.as_ref().filter(|it| it.uncommitted) else {
        return FixKind::Bug;
    };
    let name = main.symbol().map(|symbol| symbol.qualified.as_str());
    let failing = whole.old_source(main.path()).and_then(|source| Site::named(source, name));
    let context = tree.context;
    let at_head = || {
        let (git, head) = context.root.git.as_ref().zip(context.head().commit.as_ref())?;
        Site::named(source_at(git, head, main.path())?.into(), name)
    };
    let committed = committed_version(context, first, whole, main);
    let is_failing_code = |site: &Site| failing.as_ref().is_some_and(|it| it.body() == site.body());
    if committed.iter().any(is_failing_code) || at_head().iter().any(is_failing_code) {
        // Other uncommitted code broke a test that passed with this function as it was.
        let had_passed =
            details.basis == Basis::SincePass && !details.candidates.contains(&main.address());
        return if had_passed { FixKind::Slip } else { FixKind::Bug };
    }
    match committed {
        None if !first.origin.commit.is_empty() => FixKind::NewCode,
        // With no git, nothing is committed, and only a test that had passed shows a slip.
        None if details.basis == Basis::SincePass => FixKind::Slip,
        None => FixKind::Bug,
        Some(committed) if committed.body() == main.body() => FixKind::Slip,
        Some(_) if details.committed_test || details.class != Class::Test => FixKind::Slip,
        Some(_) => FixKind::Bug,
    }
}

/// A symbol as it is in the commit on which an occurrence was seen. If the version that failed was
/// uncommitted then and has been committed since, it is that version. `whole` has the changes since.
fn committed_version(
    context: &Context,
    occurrence: &Occurrence,
    whole: &Changes,
    site: &Site,
) -> Option<Site> {
    let commit = object_id(&occurrence.origin.commit)?;
    let versions = Versions::new(context.root.git.as_ref()?, context.head().commit.as_ref()?);
    let name = site.symbol().map(|symbol| symbol.qualified.as_str());
    let at = |commit: &str| versions.at(commit, site.path(), name);
    let committed_later = || {
        occurrence.failure.as_ref().filter(|details| details.uncommitted)?;
        let failing = Site::named(whole.old_source(site.path())?, name)?;
        let later = versions.since(Some(&commit), site.path());
        later.iter().filter_map(|later| at(&later.id)).find(|it| it.body() == failing.body())
    };
    committed_later().or_else(|| at(&commit))
}

/// An import in one of the failure's own files may be the fix, and so may a setting.
fn without_symbols(changes: &Changes, sites: &[Site]) -> Fix {
    let is_own = |path: &RepoPath| sites.iter().any(|site| site.path() == path);
    let is_setting = |path: &RepoPath| {
        Language::from_path(path).is_none() && Role::from_path(path) == Role::Other
    };
    let mut files: Vec<RepoPath> = changes
        .outside_symbols()
        .filter(|path| is_own(path) || is_setting(path))
        .cloned()
        .collect();
    files.sort_by_key(|path| !is_own(path));
    files.truncate(MOST_ANCHORS);
    let Some(first) = files.first() else { return unknown() };
    let excerpt = if is_own(first) { changes.excerpt_at(first, None) } else { String::new() };
    Fix {
        summary: format!("The {UNKNOWN_CAUSE}; {} changed", files.iter().join(", ")),
        files,
        excerpt,
        ..Fix::default()
    }
}

fn unknown() -> Fix {
    Fix { summary: format!("The {UNKNOWN_CAUSE}"), ..Fix::default() }
}
