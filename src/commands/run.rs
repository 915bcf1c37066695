//! One run of a command, and whether it passed.

use itertools::Itertools;

use super::output::{Class, Reading};
use super::pipeline::{self, Operator, Part};
use super::shell;
use super::shell::Step;
use super::windows::dialect;
use crate::base::{RepoPath, Time};

/// Programs for which status 1 is an answer and no failure, and programs that only filter the
/// output of others.
const QUERY_PROGRAMS: &[&str] = &[
    "grep", "egrep", "fgrep", "zgrep", "rg", "ag", "ack", "diff", "cmp", "test", "[", "[[",
    "which", "type", "pgrep", "pkill", "pidof", "lsof", "expr", "false", "jq",
];
const GIT_QUERIES: &[&str] =
    &["diff", "grep", "check-ignore", "merge-base", "config", "rev-parse", "show-ref"];
/// The exit codes for "not executable" and "not found", and cmd's for the latter.
const NEVER_RAN: [i32; 3] = [126, 127, 9009];
/// Windows' `STATUS_CONTROL_C_EXIT`.
const STOPPED_BY_CONTROL_C: i32 = 0xC000_013A_u32.cast_signed();
/// Hang-up, Ctrl-C, quit, a closed pipe and a request to terminate.
const STOPPED_BY_SIGNAL: [i32; 5] = [1, 2, 3, 13, 15];

/// A finished command, with what its output says.
pub struct Run {
    /// The command without a leading `cd`, and the folder that it ran in after one.
    pub command: String,
    pub folder: RepoPath,
    pub steps: Vec<Step>,
    /// The same with their pipes and redirections.
    pub parts: Vec<Part>,
    pub exit_code: Option<i32>,
    pub reading: Reading,
    /// The folder that its output says it worked in.
    pub entered: Option<RepoPath>,
    /// The commit that was tested, if not the work tree.
    pub commit: Option<String>,
    /// When it started by the system's clock, if that is known.
    pub started: Option<Time>,
    /// Whether it is one round of a watcher, which may run only some of its tests or tools.
    pub is_round: bool,
}

/// Whether a run passed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    Passed,
    Failed,
    /// Nothing can be learnt from it.
    Unclear,
}

impl Run {
    /// `locate` turns the argument of a `cd` into a folder of the repository.
    pub fn new(
        line: &str,
        folder: RepoPath,
        locate: impl Fn(&RepoPath, &str) -> Option<RepoPath>,
    ) -> Self {
        let mut command = line.trim();
        let mut folder = folder;
        let is_powershell = dialect::is_powershell(command);
        let ends: &[&str] = if is_powershell { &["&&", ";", "\n"] } else { &["&&"] };
        let own =
            |text: &str| if is_powershell { dialect::as_powershell(text) } else { text.into() };
        while let Some((first, rest)) =
            ends.iter().filter_map(|end| command.split_once(end)).min_by_key(|it| it.0.len())
            && let [Step { program, arguments, .. }] = &shell::steps(&own(first))[..]
            && let ("cd", [target]) = (program.as_str(), &arguments[..])
            && let Some(target) = locate(&folder, target)
        {
            (command, folder) = (rest.trim(), target);
        }
        let command = own(command);
        let parts = pipeline::parts(&command);
        let reading = Reading::default();
        Self {
            command,
            folder,
            steps: shell::steps_of(&parts),
            parts,
            exit_code: None,
            reading,
            entered: None,
            commit: None,
            started: None,
            is_round: false,
        }
    }

    pub fn outcome(&self) -> Outcome {
        let reading = &self.reading;
        let says_failed = reading.succeeded == Some(false)
            || (reading.succeeded.is_none() && !reading.problems.is_empty());
        let only_logged = !reading.problems.is_empty()
            && reading.problems.iter().all(|p| p.class == Class::Crash);
        let stopped = |code: i32| {
            STOPPED_BY_SIGNAL.contains(&code.saturating_sub(128))
                || STOPPED_BY_SIGNAL.contains(&code.saturating_neg())
                || code == STOPPED_BY_CONTROL_C
        };
        match self.exit_code {
            _ if reading.interrupted || self.steps.iter().any(only_lists) => Outcome::Unclear,
            Some(code) if NEVER_RAN.contains(&code) || stopped(code) => Outcome::Unclear,
            // A program that ends well may have logged a traceback on its way.
            Some(0) if only_logged && self.steps.len() == 1 => Outcome::Passed,
            // `pytest | tail` hides the status, while `cat old.log` tests nothing.
            Some(0) if says_failed && self.steps.iter().any(builds_or_tests) => Outcome::Failed,
            Some(0) if says_failed && self.has_linter() && !self.has_own_status() => {
                Outcome::Failed
            }
            Some(0) if says_failed => Outcome::Unclear,
            Some(0) if reading.succeeded.is_none() && self.hides_status() => Outcome::Unclear,
            Some(0) => Outcome::Passed,
            Some(1) if !says_failed && self.steps.last().is_some_and(is_query) => Outcome::Unclear,
            Some(_) => Outcome::Failed,
            None if says_failed => Outcome::Failed,
            None if reading.succeeded == Some(true) => Outcome::Passed,
            None => Outcome::Unclear,
        }
    }

    /// Whether status 0 and the lack of any complaint still leave it open how the run ended. A test
    /// or a build has to say that it passed; another program only has to be seen whole.
    fn hides_status(&self) -> bool {
        !self.has_own_status() && (self.reading.is_cut || self.steps.iter().any(builds_or_tests))
    }

    /// Whether a failure would have been the line's status, unlike in `pytest; echo done`.
    pub fn has_own_status(&self) -> bool {
        let has_pipefail = self.command.contains("pipefail");
        let Some((last, earlier)) = self.main_parts().split_last() else { return true };
        last.operator() != Operator::Background
            && earlier.iter().all(|part| match part.operator() {
                Operator::And => true,
                Operator::Pipe => has_pipefail,
                Operator::Or | Operator::Background | Operator::Then => false,
            })
    }

    /// Whether git changes the files after the tests, as in `git stash; pytest; git stash pop`.
    /// The code that was tested is then no longer there to be seen.
    pub fn leaves_other_code(&self) -> bool {
        let from_check = self.steps.iter().skip_while(|step| !builds_or_tests(step));
        from_check.skip(1).any(Step::changes_files_with_git)
    }

    /// The parts from the first test on; with no test, from the last build or the last that works.
    pub(super) fn main_parts(&self) -> &[Part] {
        let last = |test: fn(&Step) -> bool| self.parts.iter().rposition(|part| test(&part.step));
        let start = self.parts.iter().position(|part| part.step.is_test());
        let start = start
            .or_else(|| last(Step::is_known_tool))
            .or_else(|| last(|step| !step.is_viewer() && !is_query(step)));
        &self.parts[start.unwrap_or(0)..]
    }

    fn has_linter(&self) -> bool {
        self.steps.iter().any(Step::is_linter)
    }

    /// The step that the run is about: its test runner, else its build tool, else its last.
    pub fn main_step(&self) -> Option<&Step> {
        let find = |test: fn(&Step) -> bool| self.steps.iter().rfind(|step| test(step));
        find(Step::is_test)
            .or_else(|| find(Step::is_build_tool))
            .or_else(|| find(|step| !is_query(step) && !step.is_viewer()))
            .or_else(|| find(|step| !is_query(step)))
    }

    /// The folder that it worked in, which a flag or an inner `cd` may have moved.
    pub fn place(&self) -> RepoPath {
        if let Some(entered) = &self.entered {
            return entered.clone();
        }
        let moves = self.steps.iter().filter_map(Step::moves_to);
        moves.fold(self.folder.clone(), |from, to| from.join(&to).unwrap_or(from))
    }

    /// Whether it tests, builds or lints, and nothing after that can have been what failed.
    pub fn failed_in_check(&self) -> bool {
        let is_idle = |step: &&Step| step.is_viewer() || step.program == "cd";
        self.steps.iter().rfind(|step| !is_idle(step)).is_some_and(Step::checks)
    }

    /// Whether any test ran.
    pub fn tested(&self) -> bool {
        self.reading
            .ran
            .map_or(self.steps.iter().any(|it| it.is_test() && !it.runs_no_test()), |ran| ran > 0)
    }
}

/// The one folder below the run's own that make, or a recipe that it echoes, says it entered.
pub fn entered(
    output: &str,
    run: &Run,
    locate: impl Fn(&RepoPath, &str) -> Option<RepoPath>,
) -> Option<RepoPath> {
    let target = |line| {
        let by_make = || {
            str::split_once(line, ": Entering directory ")
                .map(|(_, quoted)| quoted.trim_matches(['\'', '`']))
        };
        let by_recipe = || {
            line.trim_start_matches("> ")
                .strip_prefix("cd ")?
                .split_once(" && ")
                .map(|(folder, _)| folder)
        };
        locate(&run.folder, by_make().or_else(by_recipe)?).filter(|folder| *folder != run.folder)
    };
    let lines = output.lines().filter(|_| run.steps.iter().any(Step::runs_project_script));
    lines.filter_map(target).unique().exactly_one().ok()
}

fn builds_or_tests(step: &Step) -> bool {
    step.is_test() || step.is_build_tool()
}

/// Such a run reports each test as passed, and has run none.
fn only_lists(step: &Step) -> bool {
    step.is_test() && step.arguments.iter().any(|word| word == "--dry-run")
}

fn is_query(step: &Step) -> bool {
    let asks_git = step.program == "git"
        && step.arguments.iter().any(|word| GIT_QUERIES.contains(&word.as_str()));
    asks_git || QUERY_PROGRAMS.contains(&step.program.as_str())
}
