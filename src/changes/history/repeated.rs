//! Finding the functions of a file that have been fixed again and again.
//!
//! A file's history names the commits that touched each function's lines. That is too generous for
//! a count, so the versions before and after each likely fix are parsed and compared.

use std::ops::Range;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::commit::{Commit, CommitKind};
use super::subject;
use super::symbols::{History, SymbolCommits, Touch};
use crate::base::fs::ChecksummedFile;
use crate::base::git::Git;
use crate::base::{RepoPath, Result, Time, hash};
use crate::map::syntax::language;
use crate::map::{Outline, Role, Source, Symbol};
use crate::workspace::Context;

const FEWEST_FIXES: usize = 3;
const DAYS: i64 = 730;
/// A commit that changes more of the product's files than this, or more functions of one file, is
/// mechanical or a rewrite, and says little about any one function.
const MOST_FILES: usize = 10;
const MOST_FUNCTIONS: usize = 8;
/// Bounds the work for one file. Each commit costs up to two parses.
const MOST_COMMITS: usize = 100;

/// The functions of one file that were fixed three or more times in the past two years.
#[derive(Default)]
pub struct RepeatedFixes(Vec<FixedFunction>);

struct FixedFunction {
    name: String,
    signature: String,
    /// The newest first.
    fixes: Vec<Commit>,
}

/// The functions that each commit changed in one file, by the commit's id. A wide commit has none.
#[derive(Default, Serialize, Deserialize)]
struct Changes(FxHashMap<String, Vec<ChangedFunction>>);

impl ChecksummedFile for Changes {
    const LAYOUT: u64 = language::cache_layout(1);
}

/// A function that was there before a commit, and has other code after it.
#[derive(Serialize, Deserialize)]
struct ChangedFunction {
    name: String,
    /// Its zero-based lines and the hash of its code, both after the commit.
    lines: Range<u32>,
    code: u64,
}

impl RepeatedFixes {
    /// Runs git and parses old versions, unless the cache has every commit that may count.
    pub fn load(context: &Context, path: &RepoPath, history: &History) -> Self {
        let git = context.root.git.as_ref().filter(|_| Role::from_path(path) == Role::Code);
        let Some(git) = git else { return Self::default() };
        let counts = history.commits.iter().map(|it| may_count(it, history, context.now));
        let counts = counts.collect_vec();
        let candidates = history.symbols.iter().filter_map(|symbol| {
            let touches = symbol.touches.iter().filter(|it| counts[it.commit]).collect_vec();
            (touches.len() >= FEWEST_FIXES).then_some((symbol, touches))
        });
        let candidates = candidates.collect_vec();
        if candidates.is_empty() {
            return Self::default();
        }
        let commits = candidates.iter().flat_map(|(_, touches)| touches).map(|it| it.commit);
        let commits = commits.sorted().dedup().take(MOST_COMMITS).collect_vec();
        let changes = Changes::load(context, git, path, history, &commits);
        let functions = candidates.iter().map(|(symbol, touches)| FixedFunction {
            name: symbol.name.clone(),
            signature: symbol.signature.clone(),
            fixes: changes.distinct_fixes(symbol, touches, history),
        });
        Self(functions.filter(|function| function.fixes.len() >= FEWEST_FIXES).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Each such function that an outline still has, with its fixes, the newest first.
    pub fn in_outline<'a>(
        &'a self,
        outline: &'a Outline,
        now: Time,
    ) -> impl Iterator<Item = (&'a Symbol, Vec<&'a Commit>)> {
        self.0.iter().filter_map(move |function| {
            let namesakes = outline.named(&function.name).collect_vec();
            let is_it = |it: &&&Symbol| namesakes.len() == 1 || it.signature == function.signature;
            let symbol = *namesakes.iter().find(is_it)?;
            let fixes = function.fixes.iter().filter(|it| is_recent(it, now)).collect_vec();
            (fixes.len() >= FEWEST_FIXES).then_some((symbol, fixes))
        })
    }
}

fn is_recent(commit: &Commit, now: Time) -> bool {
    commit.time.days_until(now) < DAYS
}

/// Whether a commit is a recent bug fix that no later commit says it reverts.
fn may_count(commit: &Commit, history: &History, now: Time) -> bool {
    let mut later = history.commits.iter().take_while(|it| it.id != commit.id);
    is_recent(commit, now)
        && subject::is_bug_fix(commit)
        && !later.any(|it| it.kind == CommitKind::Revert && it.summary.contains(&commit.summary))
}

impl Changes {
    /// `commits` are indexes into the history. What a commit changed never changes, so only those
    /// that the cache lacks are read.
    fn load(
        context: &Context,
        git: &Git,
        path: &RepoPath,
        history: &History,
        commits: &[usize],
    ) -> Self {
        let name = format!("cache/fixed-functions/{}", hash::id_of(&[path]));
        let mut known = Self::from_cache(&context.root.path, &name).unwrap_or_default();
        let id = |index: usize| &history.commits[index].id;
        let lacking = commits.iter().filter(|it| !known.0.contains_key(id(**it))).collect_vec();
        if lacking.is_empty() {
            return known;
        }
        known.0.retain(|known, _| commits.iter().any(|it| id(*it) == known));
        let mut read = || -> Result<()> {
            let widths = product_files(git, lacking.iter().map(|it| id(**it).as_str()))?;
            // One commit's old version is often the next one's new version.
            let mut last: Option<(&String, Source)> = None;
            for &&index in &lacking {
                let mut changed = Vec::new();
                if widths.get(id(index)).is_some_and(|files| *files <= MOST_FILES) {
                    let blobs = &history.blobs[index];
                    let Some([Some(old), Some(new)]) =
                        git.blobs(blobs)?.into_iter().collect_array()
                    else {
                        continue;
                    };
                    let parse = |bytes: &[u8]| Source::from_bytes(path.clone(), bytes);
                    let reused = last.take().filter(|(blob, _)| **blob == blobs[1]);
                    let new = reused.map_or_else(|| parse(&new), |(_, source)| source);
                    let old = parse(&old);
                    changed = changed_functions(&old, &new);
                    last = Some((&blobs[0], old));
                }
                known.0.insert(id(index).clone(), changed);
            }
            Ok(())
        };
        if let Err(error) = read() {
            tracing::debug!("{error}");
        }
        known.to_cache(&context.root.path, &name);
        known
    }

    /// The commits that changed a symbol's code. Two that name one ticket, or that leave the same
    /// code, are one fix.
    fn distinct_fixes(
        &self,
        symbol: &SymbolCommits,
        touches: &[&Touch],
        history: &History,
    ) -> Vec<Commit> {
        let fixes = touches.iter().filter_map(|touch| {
            let commit = &history.commits[touch.commit];
            // A function that has been renamed since is known by its lines.
            let is_it = |it: &&ChangedFunction| {
                let overlaps = it.lines.start < touch.lines.end && touch.lines.start < it.lines.end;
                it.lines == touch.lines || (overlaps && it.name == symbol.name)
            };
            Some((commit, self.0.get(&commit.id)?.iter().find(is_it)?.code))
        });
        let fixes = fixes.unique_by(|(_, code)| *code).map(|(commit, _)| commit);
        fixes.unique_by(|commit| subject::identity(commit)).cloned().collect()
    }
}

/// How many files of the product's code each commit changed.
fn product_files<'a>(
    git: &Git,
    commits: impl Iterator<Item = &'a str>,
) -> Result<FxHashMap<String, usize>> {
    let input: String = commits.flat_map(|id| [id, "\n"]).collect();
    let options = "log --no-walk --stdin -z --name-only --no-renames --no-notes --format=%x01%H";
    let log = git.run(&options.split(' ').collect_vec(), input.as_bytes())?;
    let count = |entry: &str| {
        let mut fields = entry.split('\0').map(|field| field.trim_start_matches('\n'));
        let id = fields.next()?.to_owned();
        let paths = fields.filter_map(RepoPath::new);
        Some((id, paths.filter(|path| Role::from_path(path) == Role::Code).count()))
    };
    Ok(String::from_utf8_lossy(&log).split('\x01').filter_map(count).collect())
}

/// Comments, layout and the code of inner functions do not count as a change.
fn changed_functions(old: &Source, new: &Source) -> Vec<ChangedFunction> {
    let is_changed = |symbol: &&Symbol| {
        let before = || old.outline.named(&symbol.qualified);
        new.is_product_function(symbol)
            && before().count() == new.outline.named(&symbol.qualified).count()
            && before().all(|it| it.own.code != symbol.own.code)
    };
    let changed = new.outline.symbols.iter().filter(is_changed).map(|symbol| ChangedFunction {
        name: symbol.qualified.clone(),
        lines: symbol.first_line - 1..symbol.last_line,
        code: symbol.own.code,
    });
    let changed = changed.collect_vec();
    if changed.len() <= MOST_FUNCTIONS { changed } else { Vec::new() }
}
