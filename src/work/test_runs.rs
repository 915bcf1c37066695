//! The latest test runs of this work tree, and a baseline of the code at each run that failed.

use serde::{Deserialize, Serialize};

use super::open_work::OpenWork;
use crate::base::fs::ChecksummedFile;
use crate::base::platform::Stamp;
use crate::base::{RepoPath, Result, Time, hash, redact};
use crate::changes::Baseline;
use crate::commands::Run;
use crate::store::Limit;
use crate::workspace::Context;

const FILE: &str = "test-runs";
const MOST_RUNS: usize = 32;
const BASELINES: &str = "failures";
/// A failure whose baseline has gone is compared from its commit.
const MOST_BASELINES: usize = 100;

/// The latest run of each test command, the newest first.
#[derive(Default, Serialize, Deserialize)]
pub struct TestRuns(Vec<TestRun>);

/// One observed run of a test command.
#[derive(Clone, Serialize, Deserialize)]
pub struct TestRun {
    pub command: String,
    pub folder: RepoPath,
    pub passed: bool,
    pub time: Time,
    /// By the file system's clock.
    started: Time,
    /// Empty if no session is known to have run it.
    owner: String,
}

impl ChecksummedFile for TestRuns {
    const LAYOUT: u64 = 2;
    const SURVIVES_COPYING: bool = true;
}

impl TestRuns {
    /// Saves a run in place of the last of its command. It scans no files, so a passing run stays cheap.
    pub fn save_run(context: &Context, run: &Run, passed: bool) -> Result<()> {
        let (command, folder) = (redact::text(&run.command).into_owned(), run.folder.clone());
        let started = run.started.unwrap_or_else(Time::real);
        let owner = if context.is_anonymous() { String::new() } else { context.owner() };
        context.store.update_local(FILE, |runs: &mut Self| {
            runs.0.retain(|known| {
                (&known.command, &known.folder, &known.owner) != (&command, &folder, &owner)
            });
            runs.0
                .insert(0, TestRun { command, folder, passed, time: context.now, started, owner });
            runs.0.truncate(MOST_RUNS);
        })
    }

    /// The runs of every session, the latest first.
    pub fn by_all_callers(context: &Context) -> Vec<TestRun> {
        context.store.load_local::<Self>(FILE).unwrap_or_default().0
    }

    /// Those that no other session ran.
    fn own(context: &Context) -> Vec<TestRun> {
        let mut runs = Self::by_all_callers(context);
        runs.retain(|run| {
            context.is_anonymous() || run.owner.is_empty() || run.owner == context.owner()
        });
        runs
    }

    pub fn since(context: &Context, time: Time) -> Vec<TestRun> {
        Self::own(context).into_iter().filter(|run| run.time >= time).collect()
    }

    /// The runs that began after the last edit of these files, in a folder that holds one of them.
    /// The latest is first.
    pub fn after_edits(context: &Context, edited: &[RepoPath]) -> Vec<TestRun> {
        let mut runs = Self::own(context);
        let changed = |path: &RepoPath| path.stamp(&context.root.path).map(Stamp::changed);
        // A run writes reports and caches of its own, so only code counts.
        let code = edited.iter().filter(|path| crate::map::Role::from_path(path).is_code());
        let last_edit = code.filter_map(changed).max().unwrap_or_default();
        runs.retain(|run| {
            run.started >= last_edit && edited.iter().any(|path| path.is_in(&run.folder))
        });
        runs
    }
}

impl ChecksummedFile for Baseline {
    const LAYOUT: u64 = 2;
    const SURVIVES_COPYING: bool = true;
}

pub fn save_baseline(context: &Context, execution: &str, baseline: &Baseline) -> Result<()> {
    let baseline = OpenWork::share_files(context, baseline)?;
    context.store.save_local(&baseline_file(execution), &baseline)?;
    context.store.trim_local(BASELINES, Limit::files(MOST_BASELINES));
    Ok(())
}

pub fn load_baseline(context: &Context, execution: &str) -> Option<Baseline> {
    context.store.load_local(&baseline_file(execution))
}

/// Hashed, because the id comes from a row.
fn baseline_file(execution: &str) -> String {
    format!("{BASELINES}/{}", hash::id_of(&[execution]))
}
