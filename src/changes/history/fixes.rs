//! The lines that a file's fix commits replaced, for noticing when an edit brings them back.

use itertools::Itertools;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::commit::{Commit, CommitKind};
use crate::base::fs::ChecksummedFile;
use crate::base::git::Git;
use crate::base::{RepoPath, Result, hash, text};
use crate::changes::committed::CommittedFile;
use crate::changes::lines;
use crate::map::Role;
use crate::map::syntax::language;
use crate::store::Patch;
use crate::store::patch::{Hunk, neighbours, positions};
use crate::workspace::Context;

const MOST_COMMITS: &str = "--max-count=300";
const MOST_FIXES: usize = 40;

/// The fixes that one version of a file still holds, the newest first.
#[derive(Default, Serialize, Deserialize)]
pub struct FixCommits {
    /// The hash of that version's bytes.
    content: u64,
    /// One for each function of each commit.
    pub fixes: Vec<(Commit, Patch)>,
}

impl ChecksummedFile for FixCommits {
    const LAYOUT: u64 = language::cache_layout(1);
}

impl FixCommits {
    /// What an earlier call of `load` found, which may be for another version. This never runs git.
    pub fn cached(context: &Context, path: &RepoPath) -> Self {
        Self::from_cache(&context.root.path, &cache_name(path)).unwrap_or_default()
    }

    /// Runs git, unless the cache is current.
    pub fn load(context: &Context, path: &RepoPath) -> Self {
        let git = context.root.git.as_ref().filter(|_| Role::from_path(path) == Role::Code);
        let Some((git, head)) = git.zip(context.head().commit.as_ref()) else {
            return Self::default();
        };
        let file = CommittedFile::load(context, path);
        let known = Self::cached(context, path);
        if known.content == file.content || file.symbols.is_empty() {
            return known;
        }
        let since = context.ancestry().cut_off().map(|seconds| format!("--since=@{seconds}"));
        let fixes = read(git, head, since.as_deref(), path, &file);
        let fixes = fixes.inspect_err(|error| tracing::debug!("{error}")).unwrap_or_default();
        let read = Self { content: file.content, fixes };
        read.to_cache(&context.root.path, &cache_name(path));
        read
    }
}

fn cache_name(path: &RepoPath) -> String {
    format!("cache/fixes/{}", hash::id_of(&[path]))
}

fn read(
    git: &Git,
    head: &str,
    since: Option<&str>,
    path: &RepoPath,
    file: &CommittedFile,
) -> Result<Vec<(Commit, Patch)>> {
    let format = format!("--format=%x00{}", Commit::FORMAT);
    let options = ["log", "--follow", "--raw", "--no-abbrev", "--no-notes", MOST_COMMITS, &format];
    let log = git.text(&[&options[..], since.as_slice(), &[head, "--", path]].concat())?;
    let fixes = log.split('\0').filter_map(fix_with_blobs).take(MOST_FIXES).collect_vec();
    let blobs = git.blobs(&fixes.iter().flat_map(|(_, blobs)| blobs.clone()).collect_vec())?;
    let patches = |((commit, _), versions): (&(Commit, _), &[Option<Vec<u8>>])| {
        let [old, new] = [0, 1].map(|side| {
            let text = versions[side].as_deref().and_then(text::decode);
            lines::hashes(path, &text.unwrap_or_default())
        });
        let patches = by_function(path, lines::hunks(&old, &new), file);
        patches.into_iter().map(|patch| (commit.clone(), patch)).collect_vec()
    };
    Ok(fixes.par_iter().zip(blobs.par_chunks(2)).flat_map(patches).collect())
}

/// A commit of kind `fix` that edited the file, with the blobs before and after it.
fn fix_with_blobs(entry: &str) -> Option<(Commit, [String; 2])> {
    let commit = Commit::parse(entry.lines().next()?).filter(|it| it.kind == CommitKind::Fix)?;
    let raw = entry.lines().find(|line| line.starts_with(":100"))?;
    let (old, new) = raw.split(' ').skip(2).next_tuple()?;
    Some((commit, [old.into(), new.into()]))
}

/// Groups the hunks that the file still holds by the innermost function around each.
fn by_function(path: &RepoPath, hunks: Vec<Hunk>, file: &CommittedFile) -> Vec<Patch> {
    let locate = |hunk: Hunk| {
        let in_context = [&[hunk.above], &hunk.added[..], &[hunk.below]].concat();
        let start = match positions(&file.lines, &in_context).exactly_one() {
            Ok(above) => above + 1,
            Err(_) => positions(&file.lines, &hunk.added).exactly_one().ok()?,
        };
        let end = start + hunk.added.len();
        // Lines that were added with the function's first line are the function, and no fix to it.
        let is_inside = |lines: &std::ops::Range<usize>| {
            (lines.start < start
                || (lines.start == start && !hunk.removed.is_empty() && end > start))
                && end <= lines.end
        };
        let symbol = file.symbols.iter().rfind(|symbol| is_inside(&symbol.lines))?;
        let first = symbol.lines.start;
        let (above, below) =
            neighbours(&file.lines[symbol.lines.clone()], start - first..end - first);
        symbol.can_hold_fix.then_some((&symbol.qualified, Hunk { above, below, ..hunk }))
    };
    let located = hunks.into_iter().filter_map(locate).chunk_by(|(symbol, _)| *symbol);
    let patches = located.into_iter().map(|(symbol, hunks)| Patch {
        path: path.clone(),
        symbol: Some(symbol.clone()),
        hunks: hunks.map(|(_, hunk)| hunk).collect(),
    });
    patches.collect()
}
