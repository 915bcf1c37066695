//! Finds where an edit from a transcript landed: in which commit or in today's file, and in which
//! functions.

use std::cell::RefCell;
use std::num::NonZeroUsize;
use std::sync::Arc;

use itertools::Itertools;
use lru::LruCache;
use memchr::memmem;

use crate::anchor;
use crate::base::git::Git;
use crate::base::{RepoPath, Time, text};
use crate::changes::history::Commit;
use crate::failures::tested_code::Site;
use crate::map::Source;
use crate::store::Anchor;
use crate::transcript::Hunk;
use crate::workspace::Context;

/// How many of a file's commits after an edit are searched for it.
const MOST_COMMITS: usize = 6;
/// A commit that is amended keeps the time at which it was first made.
const AMENDED_WITHIN_MS: i64 = 3_600_000;
/// A shorter line, such as `return nil`, says nothing of where it came from.
const SHORTEST_LINE: usize = 8;
const CACHED: NonZeroUsize = NonZeroUsize::new(256).expect("it is not zero");

/// One hunk of an edit.
#[derive(Clone)]
pub struct Change {
    pub path: RepoPath,
    pub hunk: Hunk,
    pub time: Time,
}

/// The changes of one function, in the first version that has them.
pub struct Landed {
    pub site: Site,
    /// `None` if only the work tree has them.
    pub commit: Option<Commit>,
    pub hunks: Vec<Hunk>,
    /// The lines that it owes to them.
    pub lines: Vec<String>,
}

/// Commits, each with the second at which it was last amended or rebased.
type Log = Vec<(i64, Commit)>;

pub struct Landings<'a> {
    pub context: &'a Context<'a>,
    /// The commits of a file from a day on, the oldest first.
    commits: RefCell<LruCache<(RepoPath, i64), Log>>,
}

impl Change {
    /// The added lines by which it can be recognised.
    pub fn telling_lines(&self) -> impl Iterator<Item = &str> {
        self.hunk.added().map(str::trim).filter(|line| line.len() >= SHORTEST_LINE)
    }

    pub fn reversed(&self) -> Self {
        let Hunk { before, after } = self.hunk.clone();
        Self { hunk: Hunk { before: after, after: before }, ..self.clone() }
    }

    /// The lines of a text that are its work, each with its one-based number. A change that adds none
    /// is known by its surroundings.
    fn lines_in(&self, text: &str) -> Vec<(u32, String)> {
        let only_place = |part: &str| {
            let at = memmem::find_iter(text.as_bytes(), part).exactly_one().ok()?;
            Some(memchr::memchr_iter(b'\n', &text.as_bytes()[..at]).count() as u32 + 1)
        };
        let after = &self.hunk.after;
        let whole = Some(after.trim()).filter(|it| it.len() >= SHORTEST_LINE).and_then(only_place);
        let number_within = |line: &str| {
            let offset = after.trim().lines().position(|it| it.trim() == line)?;
            Some(whole? + offset as u32)
        };
        let place =
            |line: &str| Some((number_within(line).or_else(|| only_place(line))?, line.into()));
        let lines = self.telling_lines().filter_map(place).collect_vec();
        let only_removes =
            self.telling_lines().next().is_none() && !text.contains(self.hunk.before.trim());
        let middle = whole.map(|first| first + after.trim().lines().count() as u32 / 2);
        match middle.filter(|_| only_removes) {
            Some(line) => vec![(line, after.trim().into())],
            None => lines,
        }
    }
}

impl Landed {
    /// It is made on the code of that time, so that it tells whether the code has changed since.
    pub fn anchor(&self, context: &Context) -> Anchor {
        let Site { source, .. } = &self.site;
        match &self.commit {
            Some(commit) => anchor::capture(source, self.site.symbol(), Some(&commit.id)),
            None => context.anchor(source, self.site.symbol()),
        }
    }

    /// The function's text before and after. Where the hunks no longer fit it, only theirs is known.
    pub fn texts(&self) -> Hunk {
        let after = self.site.text();
        let undo = |text: String, Hunk { before, after }: &Hunk| {
            let shared = |lines: &mut dyn Iterator<Item = (&str, &str)>| {
                lines.take_while(|(a, b)| a == b).map(|(line, _)| line.len()).sum::<usize>()
            };
            // The hunk's unchanged lines may reach beyond the function.
            let (old, new) = (before.split_inclusive('\n'), after.split_inclusive('\n'));
            let start = shared(&mut old.clone().zip(new.clone()));
            let end =
                shared(&mut old.rev().zip(new.rev())).min(before.len().min(after.len()) - start);
            let inner = [before, after].map(|it| it.get(start..it.len() - end).unwrap_or(it));
            let mut pairs = [[before.as_str(), after], inner].into_iter();
            let [old, new] =
                pairs.find(|[_, new]| !new.is_empty() && text.matches(new).count() == 1)?;
            Some(text.replacen(new, old, 1))
        };
        match self.hunks.iter().rev().try_fold(after.to_owned(), undo) {
            Some(before) => Hunk { before, after: after.into() },
            None => self.hunks.last().cloned().unwrap_or_default(),
        }
    }
}

impl<'a> Landings<'a> {
    pub fn new(context: &'a Context<'a>) -> Self {
        Self { context, commits: LruCache::new(CACHED).into() }
    }

    /// The functions, or files, that have some of the changes. Those with the most come first.
    pub fn of(&self, changes: &[Change]) -> Vec<Landed> {
        let by_path = changes.iter().into_group_map_by(|change| &change.path);
        let by_path = by_path.into_iter().sorted_by_key(|(path, _)| *path);
        let mut landed =
            by_path.flat_map(|(path, changes)| self.in_file(path, &changes)).collect_vec();
        landed.sort_by_key(|it| {
            (it.site.is_test_code(), it.site.index.is_none(), std::cmp::Reverse(it.lines.len()))
        });
        landed
    }

    fn in_file(&self, path: &RepoPath, changes: &[&Change]) -> Vec<Landed> {
        let commits = self.commits_since(path, changes[0].time);
        let names = commits.iter().map(|commit| Git::file_at(&commit.id, path)).collect_vec();
        let git = self.context.root.git.as_ref().filter(|_| !names.is_empty());
        let blobs = git.and_then(|git| git.blobs(&names).ok()).unwrap_or_default();
        let committed = commits
            .into_iter()
            .zip(blobs)
            .filter_map(|(commit, blob)| Some((Some(commit), text::decode(&blob?)?.into_owned())));
        let versions = committed.chain(self.context.code.saved_text(path).map(|text| (None, text)));
        let count = |text: &str| changes.iter().map(|it| it.lines_in(text).len()).sum::<usize>();
        let counted = versions.map(|(commit, text)| (count(&text), commit, text));
        let first_with_most = counted.min_by_key(|(count, ..)| std::cmp::Reverse(*count));
        let Some((1.., commit, text)) = first_with_most else { return Vec::new() };
        let source = Arc::new(Source::parse(path.clone(), text.into()));
        let mut landed: Vec<Landed> = Vec::new();
        for change in changes {
            for (number, line) in change.lines_in(&source.text) {
                let site = Site::at_line(source.clone(), number);
                let index =
                    landed.iter().position(|it| it.site.is_same(&site)).unwrap_or_else(|| {
                        landed.push(Landed {
                            site,
                            commit: commit.clone(),
                            hunks: Vec::new(),
                            lines: Vec::new(),
                        });
                        landed.len() - 1
                    });
                let Landed { hunks, lines, .. } = &mut landed[index];
                lines.push(line);
                if hunks.last() != Some(&change.hunk) {
                    hunks.push(change.hunk.clone());
                }
            }
        }
        landed
    }

    fn commits_since(&self, path: &RepoPath, time: Time) -> Vec<Commit> {
        let Some(git) = &self.context.root.git else { return Vec::new() };
        let list = || {
            let since = format!("--max-age={}", (time.seconds() - 86_400).max(1));
            let log =
                git.text(&["log", "--no-merges", &since, "--format=%ct %H %at %s", "--", path]);
            let parse = |line: &str| {
                let (committed, rest) = line.split_once(' ')?;
                Some((committed.parse().ok()?, Commit::parse(rest)?))
            };
            let commits = Vec::from_iter(log.unwrap_or_default().lines().rev().filter_map(parse));
            commits.into_iter().sorted_by_key(|(_, commit)| commit.time).collect()
        };
        let is_later = |(committed, commit): &&(i64, Commit)| {
            *committed >= time.seconds() && commit.time.0 > time.0 - AMENDED_WITHIN_MS
        };
        let mut cache = self.commits.borrow_mut();
        let later = cache.get_or_insert((path.clone(), time.day()), list).iter().filter(is_later);
        later.take(MOST_COMMITS).map(|(_, commit)| commit.clone()).collect()
    }
}
