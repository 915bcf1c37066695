//! What the code was when each test last passed. It is kept for each run, and not for each test.

use std::cmp::Reverse;
use std::time::Duration;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::coverage::has_passed_whole;
use crate::base::fs::ChecksummedFile;
use crate::base::platform::Stamp;
use crate::base::{Error, RepoPath, Result, Time, hash, platform, redact};
use crate::changes::Baseline;
use crate::commands::output::Test;
use crate::commands::selection::{self, Picks};
use crate::commands::{Run, identity};
use crate::map::Role;
use crate::store::{FailureDetails, Limit};
use crate::work::open_work::OpenWork;
use crate::workspace::Context;

const FOLDER: &str = "passes";
const MOST_RUNS: usize = 32;
/// Runs whose baseline another process is taking.
const WAITING: &str = "passes-waiting";
const MOST_WAITING: usize = 8;
const LONGEST_WAIT: Duration = Duration::from_secs(30);
/// That of some 400 files.
const LARGE_INDEX_BYTES: u64 = 40_000;
/// With no commit, a baseline describes every file.
const MOST_RUNS_WITHOUT_GIT: usize = 4;

/// A run in which some tests passed.
#[derive(Serialize, Deserialize)]
pub struct PassingRun {
    command: String,
    folder: RepoPath,
    entered: Option<RepoPath>,
    time: Time,
    /// By the file system's clock.
    ended: Time,
    /// The hashes of the tests that it names as passing.
    passed: Vec<u64>,
    /// The hashes of those that it names as failing or skipped. It is `None` if a test that it
    /// does not name may have failed too.
    not_passed: Option<Vec<u64>>,
    pub code: Baseline,
}

impl ChecksummedFile for PassingRun {
    const LAYOUT: u64 = 1;
    const SURVIVES_COPYING: bool = true;
}

impl PassingRun {
    /// Saves a run in place of the last one that had the same command, branch and failures.
    pub fn save(context: &Context, run: &Run) -> Result<()> {
        let reading = &run.reading;
        let keys = |test: &Test| key(&test.name, &test.case);
        let failed = reading.problems.iter().filter_map(|problem| problem.test.as_ref());
        let not_passed = failed.clone().chain(&reading.skipped).map(keys).sorted().collect_vec();
        let only_tests_failed = failed.count() == reading.problems.len();
        let is_whole = !reading.stopped_early
            && !reading.lists_passes
            && (has_passed_whole(run) || (only_tests_failed && reading.names_every_failure()));
        if !run.tested() || (!is_whole && reading.passed.is_empty()) {
            return Ok(());
        }
        let is_deferred = run.commit.is_none() && is_scan_too_slow(context);
        let code = match run.commit.clone().zip(context.root.git.as_ref()) {
            Some((commit, git)) => Baseline::at_commit(git, commit),
            None if is_deferred => Baseline::at_head(context),
            None => Some(Baseline::take_shapes(context)?),
        };
        let Some(code) = code else { return Ok(()) };
        let command = redact::text(&run.command).into_owned();
        let branch = context.head().branch.as_deref().unwrap_or_default();
        let name =
            hash::id_of(&[&identity(&command), &run.folder, branch, &not_passed.iter().join(" ")]);
        let saved = Self {
            command,
            folder: run.folder.clone(),
            entered: run.entered.clone(),
            time: context.now,
            ended: Time::real(),
            passed: reading.passed.iter().map(keys).collect(),
            not_passed: is_whole.then_some(not_passed),
            code,
        };
        if !is_deferred {
            return saved.keep(context, &name);
        }
        context.store.save_local(&format!("{WAITING}/{name}"), &saved)?;
        context.store.trim_local(WAITING, Limit::files(MOST_WAITING));
        let command = platform::own_command(&["internal", "pass", &name], &context.root.path)?;
        platform::start_detached(command, platform::Priority::Low)
            .map(drop)
            .map_err(Error::internal)
    }

    /// Adds the state of the work tree to a run that a hook has left waiting, and returns whether it
    /// did. It does not if the code has changed since the run.
    pub fn complete(context: &Context, name: &str) -> Result<bool> {
        let name = name.replace(|c: char| !c.is_ascii_hexdigit(), "");
        // Runs that come in quick succession share one scan.
        let _lock = context.store.lock_local(WAITING, LONGEST_WAIT)?;
        let load = |folder| context.store.load_local::<Self>(&format!("{folder}/{name}"));
        let Some(run) = load(WAITING) else { return Ok(false) };
        if load(FOLDER).is_some_and(|kept| kept.ended >= run.ended) {
            return Ok(true);
        }
        let code = Baseline::take_shapes(context)?;
        let is_newer = |path: &RepoPath| {
            let stamp = path.stamp(&context.root.path);
            Role::from_path(path).is_code() && stamp.is_some_and(|it| it.changed() > run.ended)
        };
        if code.commit != run.code.commit || code.dirty_paths().iter().any(is_newer) {
            return Ok(false);
        }
        Self { code, ..run }.keep(context, &name).map(|()| true)
    }

    fn keep(mut self, context: &Context, name: &str) -> Result<()> {
        self.code = OpenWork::share_files(context, &self.code)?;
        context.store.save_local(&format!("{FOLDER}/{name}"), &self)?;
        let most = if self.code.commit.is_some() { MOST_RUNS } else { MOST_RUNS_WITHOUT_GIT };
        context.store.trim_local(FOLDER, Limit::files(most));
        Ok(())
    }

    /// Those on commits that `HEAD` has come first, and among them the newest.
    pub fn all(context: &Context) -> Vec<Self> {
        let mut all: Vec<Self> = context.store.all_local(FOLDER);
        all.sort_by_cached_key(|run| {
            let is_here = run.code.commit.as_ref().is_none_or(|commit| context.has_commit(commit));
            Reverse((is_here, run.time))
        });
        all
    }

    /// Whether a test of `file` passed in it, supposing that the test existed. `now` is the run in
    /// which it fails.
    pub fn shows(
        &self,
        context: &Context,
        now: &Run,
        file: &RepoPath,
        test: &FailureDetails,
    ) -> bool {
        let key = key(&test.name, &test.case);
        let then = Run {
            entered: self.entered.clone(),
            ..Run::new(&self.command, self.folder.clone(), |_, _| None)
        };
        let picks = selection::picks(context, &then, file, test);
        if self.passed.contains(&key) {
            return picks != Picks::No;
        }
        let is_same =
            self.folder == now.folder && identity(&self.command) == identity(&now.command);
        self.not_passed.as_ref().is_some_and(|tests| !tests.contains(&key))
            && (is_same || picks == Picks::Yes)
    }
}

/// Whether this is a hook that has not scanned the tree, in a repository where that would keep the
/// agent waiting. The size of git's index stands for the number of files.
fn is_scan_too_slow(context: &Context) -> bool {
    let index = context.root.git.as_ref().and_then(|git| Stamp::read(&git.folder.join("index")));
    context.control.indexing_ends.is_some()
        && context.code.scanned().is_none()
        && context.head().commit.is_some()
        && index.is_some_and(|index| index.size > LARGE_INDEX_BYTES)
}

fn key(name: &str, case: &str) -> u64 {
    hash::chain(hash::digest(name), case)
}
