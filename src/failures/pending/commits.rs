//! The versions of a function in the commits since some point.

use std::cell::{OnceCell, RefCell};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::base::git::Git;
use crate::base::{RepoPath, Time, limits, redact, text};
use crate::changes::history::Commit;
use crate::changes::own_subjects;
use crate::failures::tested_code::{Site, source_at};
use crate::map::Source;

/// How many commits of a file are searched.
const MOST_COMMITS: &str = "--max-count=30";
/// How many of the latest stashes are searched.
const MOST_STASHES: usize = 5;

type FileAtRevision = (String, RepoPath);

/// Reads files from git, each version once.
pub struct Versions<'a> {
    git: &'a Git,
    pub head: &'a str,
    sources: RefCell<FxHashMap<FileAtRevision, Option<Arc<Source>>>>,
    /// The answers of `since`.
    logs: RefCell<FxHashMap<FileAtRevision, Vec<Commit>>>,
    own_subjects: OnceCell<Vec<String>>,
}

impl<'a> Versions<'a> {
    pub fn new(git: &'a Git, head: &'a str) -> Self {
        let (sources, logs) = Default::default();
        Self { git, head, sources, logs, own_subjects: OnceCell::new() }
    }

    /// A symbol or a file as a revision has it.
    pub fn at(&self, revision: &str, path: &RepoPath, symbol: Option<&str>) -> Option<Site> {
        let read = || source_at(self.git, revision, path).map(Arc::new);
        let mut sources = self.sources.borrow_mut();
        Site::named(
            sources.entry((revision.into(), path.clone())).or_insert_with(read).clone()?,
            symbol,
        )
    }

    /// The same in each of the latest stashes.
    pub fn stashed(&self, path: &RepoPath, symbol: Option<&str>) -> Vec<Site> {
        let limit = format!("--max-count={MOST_STASHES}");
        let stashes = self.git.text(&["rev-list", "--walk-reflogs", &limit, "refs/stash", "--"]);
        let stashes = stashes.unwrap_or_default();
        // A stash keeps untracked files in its third parent.
        let revisions = stashes.lines().flat_map(|id| [id.to_owned(), format!("{id}^3")]);
        revisions.filter_map(|revision| self.at(&revision, path, symbol)).collect()
    }

    /// The same in the commits since a time that other branches have, and `HEAD` does not.
    pub fn on_other_branches(
        &self,
        path: &RepoPath,
        symbol: Option<&str>,
        since: Time,
    ) -> Vec<Site> {
        let since = format!("--since=@{}", since.seconds() - 1);
        let listed = self.git.text(&[
            "rev-list",
            MOST_COMMITS,
            &since,
            "--branches",
            "--not",
            self.head,
            "--",
            path,
        ]);
        listed
            .unwrap_or_default()
            .lines()
            .filter_map(|commit| self.at(commit, path, symbol))
            .collect()
    }

    /// The commits of `HEAD` that changed a file and that `base` does not have, the oldest first.
    pub fn since(&self, base: Option<&str>, path: &RepoPath) -> Vec<Commit> {
        if base == Some(self.head) {
            return Vec::new();
        }
        let key = (base.unwrap_or_default().into(), path.clone());
        self.logs.borrow_mut().entry(key).or_insert_with(|| self.log(base, path)).clone()
    }

    fn log(&self, base: Option<&str>, path: &RepoPath) -> Vec<Commit> {
        let format = format!("--format={}", Commit::FORMAT);
        let excluded = base.map(|base| format!("^{base}"));
        let options = ["log", "--no-merges", "--no-notes", "--topo-order", "--ignore-missing"];
        // Without the full history, git leaves out the side of a merge whose version was dropped.
        let range = ["--full-history", MOST_COMMITS, &format, self.head];
        let excluded = excluded.as_deref();
        let arguments = [&options[..], &range, excluded.as_slice(), &["--", path]];
        let log = self.git.text(&arguments.concat()).unwrap_or_default();
        log.lines().rev().filter_map(Commit::parse).collect()
    }

    /// Whether the user made a commit here, or made one that a rebase has turned into it.
    pub fn is_own(&self, commit: &Commit) -> bool {
        self.own_subjects.get_or_init(|| own_subjects(self.git)).contains(&commit.summary)
    }

    /// What the message of a revert says besides git's own words.
    pub fn reason_of(&self, revert: &Commit) -> String {
        let body =
            self.git.text(&["log", "-1", "--format=%b", &revert.id, "--"]).unwrap_or_default();
        let own =
            Vec::from_iter(body.lines().filter(|line| !line.starts_with("This reverts commit ")));
        match text::line(&redact::text(&own.join(" ")), limits::ECHO) {
            words if words.is_empty() && !revert.summary.starts_with("Revert \"") => {
                revert.summary.clone()
            }
            words => words,
        }
    }
}
