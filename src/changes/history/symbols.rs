//! Finding which of a file's commits touched each of its symbols.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::commit::{Commit, CommitKind};
use super::log;
use super::log::{Hunk, Patch};
use crate::base::fs::ChecksummedFile;
use crate::base::git::Git;
use crate::base::{RepoPath, Result, hash, text};
use crate::changes::compare::hunks;
use crate::map::syntax::language;
use crate::map::{Outline, Source, Symbol};
use crate::workspace::Context;

/// The commits of one file, and of each symbol in it.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct History {
    /// The `HEAD` that this was read from.
    pub head: String,
    /// Every commit of the file, the newest first.
    pub(super) commits: Vec<Commit>,
    /// The file's blobs before and after each of them.
    pub(super) blobs: Vec<[String; 2]>,
    /// Each symbol at `head`.
    pub(super) symbols: Vec<SymbolCommits>,
    /// Whether the clone lacks old versions of the file, so that its symbols have no commits.
    #[serde(skip)]
    pub lacks_versions: bool,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct SymbolCommits {
    pub name: String,
    pub signature: String,
    pub touches: Vec<Touch>,
}

/// One commit's change to a symbol's lines.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Touch {
    /// An index into `History::commits`.
    pub commit: usize,
    /// The symbol's zero-based lines after that commit.
    pub lines: Range<u32>,
}

impl ChecksummedFile for History {
    const LAYOUT: u64 = language::cache_layout(2);
}

/// Where each symbol lies in one version of the file, in zero-based lines; empty before it existed.
type Spans = Arc<Vec<Range<u32>>>;

impl History {
    /// Runs git, unless the cache is current. Without git, or for a file that is in no commit, the
    /// history is empty.
    pub fn for_file(context: &Context, path: &RepoPath) -> Self {
        let Some((git, head)) = context.root.git.as_ref().zip(context.head().commit.as_ref())
        else {
            return Self::default();
        };
        // Deepening a shallow clone adds history under the same `HEAD`.
        let depth = crate::base::fs::read_text(&git.common.join("shallow")).unwrap_or_default();
        let name = format!("cache/history/{}", hash::id_of(&[path, &depth]));
        if let Some(known) =
            Self::from_cache(&context.root.path, &name).filter(|known| known.head == *head)
        {
            return known;
        }
        let read = Self::read(git, head, path)
            .inspect(|history| history.to_cache(&context.root.path, &name));
        read.inspect_err(|error| tracing::debug!("{error}"))
            .unwrap_or_else(|_| Self::without_versions(git, head, path))
    }

    /// A partial clone has the commits, and fetches a version of a file only when it is asked for.
    /// We never ask, and this is not cached, since the user's next git command may.
    fn without_versions(git: &Git, head: &str, path: &RepoPath) -> Self {
        let commits = log::commits(git, head, path).unwrap_or_default();
        Self { head: head.into(), commits, lacks_versions: git.is_partial(), ..Self::default() }
    }

    /// The commits of a symbol, or of the whole file, the newest first.
    pub fn commits(&self, symbol: Option<&Symbol>) -> Vec<&Commit> {
        let Some(symbol) = symbol else { return self.commits.iter().collect() };
        let namesakes: Vec<_> =
            self.symbols.iter().filter(|known| known.name == symbol.qualified).collect();
        let found = namesakes
            .iter()
            .find(|known| namesakes.len() == 1 || known.signature == symbol.signature);
        found
            .into_iter()
            .flat_map(|known| &known.touches)
            .map(|touch| &self.commits[touch.commit])
            .collect()
    }

    /// The fixes and reverts among them.
    pub fn notable(&self, symbol: Option<&Symbol>) -> Vec<&Commit> {
        self.commits(symbol)
            .into_iter()
            .filter(|commit| commit.kind != CommitKind::Change)
            .collect()
    }

    /// The latest revert of each innermost symbol that has one, or of a file with no symbols.
    pub fn reverts<'a>(&'a self, outline: &'a Outline) -> Vec<(Option<&'a Symbol>, &'a Commit)> {
        let is_revert = |commit: &&Commit| commit.kind == CommitKind::Revert;
        let Some(latest) = self.commits.iter().find(is_revert) else { return Vec::new() };
        if outline.symbols.is_empty() {
            return vec![(None, latest)];
        }
        let touched = self
            .symbols
            .iter()
            .filter(|known| known.touches.iter().any(|it| is_revert(&&self.commits[it.commit])));
        let symbols = touched.flat_map(|known| outline.named(&known.name));
        let all: Vec<(&Symbol, &Commit)> = symbols
            .filter_map(|s| Some((s, self.commits(Some(s)).into_iter().find(is_revert)?)))
            .collect();
        let has_inner = |(outer, commit): &&(&Symbol, &Commit)| {
            all.iter().any(|(s, c)| c.id == commit.id && s.owner() == outer.qualified)
        };
        let mut innermost: Vec<_> = all
            .iter()
            .filter(|found| !has_inner(found))
            .map(|(symbol, commit)| (Some(*symbol), *commit))
            .collect();
        innermost.sort_by_key(|(symbol, _)| symbol.map(|symbol| symbol.line));
        innermost.dedup_by_key(|(symbol, _)| symbol.map(|symbol| symbol.line));
        innermost
    }

    pub fn has_revert(&self) -> bool {
        self.commits.iter().any(|commit| commit.kind == CommitKind::Revert)
    }

    /// Carries each symbol's lines back through the patches, as `git log -L` does for one range.
    /// Spans are kept by blob, so the two sides of a merge do not disturb each other.
    fn read(git: &Git, head: &str, path: &RepoPath) -> Result<Self> {
        let Some(blob) = git.blobs(&[Git::file_at(head, path)])?.pop().flatten() else {
            return Ok(Self { head: head.into(), ..Self::default() });
        };
        let (patches, source) = rayon::join(
            || log::patches(git, head, path),
            || Source::from_bytes(path.clone(), &blob),
        );
        let patches = patches?;
        let symbols = &source.outline.symbols;
        let at_head: Spans = Arc::new(
            symbols.iter().map(|symbol| symbol.first_line - 1..symbol.last_line).collect(),
        );

        // A version that no later patch starts from is `HEAD`'s, or went into a merge.
        let mut spans: FxHashMap<&str, Spans> = FxHashMap::default();
        let mut explained = rustc_hash::FxHashSet::default();
        let unexplained = patches.iter().filter(|patch| {
            let is_new = !patch.new_blob.is_empty() && !explained.contains(&patch.new_blob);
            explained.insert(&patch.old_blob);
            is_new
        });
        let unexplained: Vec<&Patch> = unexplained.collect();
        let names: Vec<String> = unexplained.iter().map(|patch| patch.new_blob.clone()).collect();
        for (patch, content) in unexplained.iter().zip(git.blobs(&names)?) {
            let content = content.unwrap_or_default();
            let between = hunks(&text::decode(&content).unwrap_or_default(), &source.text);
            spans.insert(&patch.new_blob, carry_back(&at_head, &between));
        }

        let mut touched = vec![Vec::new(); symbols.len()];
        for (index, patch) in patches.iter().enumerate() {
            let Some(after) = spans.get(patch.new_blob.as_str()).cloned() else { continue };
            for (span, touches) in after.iter().zip(&mut touched) {
                if patch.hunks.iter().any(|hunk| hunk.touches(span)) {
                    touches.push(Touch { commit: index, lines: span.clone() });
                }
            }
            let between: Vec<_> = patch
                .hunks
                .iter()
                .map(|Hunk { old, new, .. }| (old.clone(), new.clone()))
                .collect();
            spans.insert(&patch.old_blob, carry_back(&after, &between));
        }
        let symbol = |(symbol, touches): (&Symbol, _)| SymbolCommits {
            name: symbol.qualified.clone(),
            signature: symbol.signature.clone(),
            touches,
        };
        let symbols = symbols.iter().zip(touched).map(symbol).collect();
        drop(spans);
        let (commits, blobs) =
            patches.into_iter().map(|it| (it.commit, [it.old_blob, it.new_blob])).unzip();
        Ok(Self { head: head.into(), commits, blobs, symbols, lacks_versions: false })
    }
}

/// The spans before some hunks, each given as its old and new lines.
fn carry_back(spans: &Spans, hunks: &[(Range<u32>, Range<u32>)]) -> Spans {
    // The old lines that a new line stands for: itself, shifted, or those that its hunk replaced.
    let before = |line: u32| match hunks
        .partition_point(|(_, new)| new.start <= line)
        .checked_sub(1)
        .map(|n| &hunks[n])
    {
        Some((old, new)) if line < new.end && old.len() == new.len() => {
            old.start + (line - new.start)..old.start + (line - new.start) + 1
        }
        Some((old, new)) if line < new.end => old.clone(),
        Some((old, new)) => old.end + (line - new.end)..old.end + (line - new.end) + 1,
        None => line..line + 1,
    };
    let carry = |span: &Range<u32>| {
        if span.is_empty() { 0..0 } else { before(span.start).start..before(span.end - 1).end }
    };
    Arc::new(spans.iter().map(carry).collect())
}
