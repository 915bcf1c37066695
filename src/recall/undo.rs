//! Notices when uncommitted code returns to the text that a fix replaced, or repeats an attempt.
//!
//! The fix may be a record's, or a commit of kind `fix`. `HEAD` must hold it, so a branch that never
//! had it gets no warning, and committing the reversal ends the warning.

use std::cell::OnceCell;
use std::ops::Range;

use itertools::Itertools;

use crate::base::{RepoPath, Result, Time, fs};
use crate::changes::committed::CommittedFile;
use crate::changes::history::{Commit, FixCommits};
use crate::changes::lines;
use crate::map::{Source, Symbol};
use crate::store::patch::LineHash;
use crate::store::{Attempt, Patch, Record};
use crate::workspace::Context;

/// A hook must be fast, so it looks at this many of a file's newest records.
const MOST_RECORDS: usize = 512;

/// A function whose uncommitted code undoes a fix.
#[derive(Debug, Clone)]
pub struct Undone {
    pub path: RepoPath,
    pub symbol: String,
    pub name_range: Range<usize>,
    /// One-based.
    pub line: u32,
    /// The fix's summary, or its commit's subject.
    pub words: String,
    pub time: Time,
    /// The commit that holds the fix, if that is known.
    pub commit: String,
    /// The failure that it fixed, if that is on record.
    pub record: Option<Record>,
}

/// Where a fix is known from.
#[derive(Clone, Copy)]
enum Known<'a> {
    Record(&'a Record),
    Commit(&'a Commit),
}

/// The fixes that a version of a file undoes, at most one for each function.
pub fn undone<'a>(
    context: &Context,
    source: &Source,
    records: impl Iterator<Item = &'a Record>,
    commits: &'a FixCommits,
) -> Vec<Undone> {
    let fixes = fixes(records, commits);
    if fixes.is_empty() {
        return Vec::new();
    }
    let committed = CommittedFile::load(context, &source.path);
    let edited = source.outline.symbols.iter().filter_map(|symbol| {
        let before = committed.symbol(symbol).filter(|it| it.can_hold_fix)?;
        (committed.body(Some(symbol)) != Some(symbol.body)).then_some((symbol, before))
    });
    let mut found = Vec::new();
    for (symbol, before) in edited {
        let now = OnceCell::new();
        let now = || now.get_or_init(|| lines::hashes(&source.path, source.lines_of(Some(symbol))));
        let is_undone = |(known, patch): &&(Known, &Patch)| {
            is_at(context, *known, patch, source, symbol)
                && patch.is_undone(&committed.lines[before.lines.clone()], now())
        };
        found.extend(
            fixes.iter().find(is_undone).map(|(known, _)| Undone::new(*known, source, symbol)),
        );
    }
    found
}

/// The same for a file as it is saved. It is parsed only if its lines suggest that it undoes a fix.
/// This runs git the first time that it meets a committed version of the file.
pub fn undone_on_disk(context: &Context, path: &RepoPath) -> Result<Vec<Undone>> {
    let commits = FixCommits::load(context, path);
    let records = newest_in_file(context, path)?;
    let fixes = fixes(records.iter(), &commits);
    let Some(now) = saved_lines(context, path).filter(|_| !fixes.is_empty()) else {
        return Ok(Vec::new());
    };
    let committed = CommittedFile::load(context, path);
    let mut hunks = fixes.iter().flat_map(|(_, patch)| &patch.hunks);
    let may_undo = hunks.any(|hunk| hunk.may_be_undone(&committed.lines, &now));
    let source = may_undo.then(|| context.code.saved_source(path)).flatten();
    Ok(source.map(|it| undone(context, &it, records.iter(), &commits)).unwrap_or_default())
}

/// The attempts that the uncommitted code of a saved file makes again, each with its record.
pub fn repeated_attempts(context: &Context, path: &RepoPath) -> Result<Vec<(Record, Attempt)>> {
    let mut records = newest_in_file(context, path)?;
    records.retain(|record| !record.attempts.is_empty());
    let Some(now) = (!records.is_empty()).then(|| saved_lines(context, path)).flatten() else {
        return Ok(Vec::new());
    };
    let committed = CommittedFile::load(context, path);
    let is_repeated = |patch: &Patch| {
        let has_lines = patch.hunks.iter().all(|it| it.added.is_empty() || it.is_applied(&now));
        let Some(source) = has_lines.then(|| context.code.saved_source(path)).flatten() else {
            return false;
        };
        let symbol = patch.symbol.as_ref().and_then(|name| source.outline.named(name).next());
        let before =
            symbol.and_then(|it| committed.symbol(it)).map(|it| &committed.lines[it.lines.clone()]);
        symbol.is_some() == patch.symbol.is_some()
            && patch.is_applied(&lines::hashes(path, source.lines_of(symbol)))
            && !patch.is_applied(before.unwrap_or(&committed.lines))
    };
    let attempts =
        records.iter().flat_map(|record| record.attempts.iter().map(move |it| (record, it)));
    let repeated =
        attempts.filter(|(_, it)| it.patches.iter().filter(|it| it.path == *path).any(is_repeated));
    let with_reasons_first = repeated.sorted_by_key(|(_, attempt)| attempt.reason.is_empty());
    let distinct = with_reasons_first.unique_by(|(_, attempt)| &attempt.excerpt);
    Ok(distinct.map(|(record, attempt)| (record.clone(), attempt.clone())).collect())
}

fn newest_in_file(context: &Context, path: &RepoPath) -> Result<Vec<Record>> {
    context.read(|store| store.records(store.anchored_at(path, MOST_RECORDS)?))
}

fn saved_lines(context: &Context, path: &RepoPath) -> Option<Vec<LineHash>> {
    Some(lines::hashes(path, &fs::read_text(&context.on_disk(path)?)?))
}

/// A record comes before a commit, since it can say what failed.
fn fixes<'a>(
    records: impl Iterator<Item = &'a Record>,
    commits: &'a FixCommits,
) -> Vec<(Known<'a>, &'a Patch)> {
    let of_records = records.filter(|record| !record.has_minor_fix()).flat_map(|record| {
        record.fix_details.patches.iter().map(move |patch| (Known::Record(record), patch))
    });
    of_records
        .chain(commits.fixes.iter().map(|(commit, patch)| (Known::Commit(commit), patch)))
        .collect()
}

/// Whether a patch is of this symbol. A record's anchor follows a function that has moved.
fn is_at(context: &Context, known: Known, patch: &Patch, source: &Source, symbol: &Symbol) -> bool {
    let anchors = match known {
        Known::Record(record) => &record.latest.anchors[..],
        Known::Commit(_) => &[],
    };
    match anchors.iter().find(|it| (&it.path, &it.symbol) == (&patch.path, &patch.symbol)) {
        Some(anchor) => {
            let place = context.place(anchor);
            !place.is_lost() && place.path == source.path && place.name_range == symbol.name_range
        }
        None => patch.path == source.path && patch.symbol.as_ref() == Some(&symbol.qualified),
    }
}

impl Undone {
    fn new(known: Known, source: &Source, symbol: &Symbol) -> Self {
        let (words, time, commit, record) = match known {
            Known::Commit(commit) => (commit.summary.clone(), commit.time, commit.id.clone(), None),
            Known::Record(record) => (
                record.fix.as_ref().map(|fix| fix.summary.clone()).unwrap_or_default(),
                record.resolved_at.unwrap_or(record.last_seen),
                record.fix_details.commit.clone(),
                Some(record.clone()),
            ),
        };
        Self {
            path: source.path.clone(),
            symbol: symbol.qualified.clone(),
            name_range: symbol.name_range.clone(),
            line: symbol.line,
            words,
            time,
            commit,
            record,
        }
    }
}
