//! What one run teaches: that a command works, that it fails, or that it works where another failed.

use serde::{Deserialize, Serialize};

use super::{FILE, KnownCommand, KnownCommands, Mistake, is_same};
use crate::base::{RepoPath, Result, Time, hash, limits, redact, text, words};
use crate::commands::invocation::{self, Invocation, Purpose};
use crate::commands::output::{self, Class};
use crate::commands::shell::Step;
use crate::commands::{Outcome, Run, selection};
use crate::workspace::Context;

/// A command that works later than this is not taken for the answer to one that failed.
const REMEDY_WITHIN_MS: i64 = 30 * 60_000;
/// The status with which `timeout` ends.
const TIMED_OUT: i32 = 124;
/// Subcommands after which a program that could not start may do so.
const INSTALLS: &[&str] = &["install", "add", "i", "ci", "sync", "venv", "get", "create"];

/// How far a failed command got.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub(super) enum FailureKind {
    /// Its program, script or a flag is unknown, which no edit of the code would change.
    CannotStart,
    /// It ended before any test ran.
    BeforeTests,
    InTests {
        ran: usize,
    },
}

/// A run, with what the run itself does not say.
pub struct Seen<'a> {
    pub run: &'a Run,
    pub output: &'a str,
    pub time: Time,
    /// The same by the clock that gives files their times.
    pub real_time: Time,
    pub worktree: u64,
    pub is_from_elsewhere: bool,
    /// Turns the argument of a `cd` into a folder of the repository.
    pub locate: &'a dyn Fn(&RepoPath, &str) -> Option<RepoPath>,
    pub has_code_changed_since: &'a dyn Fn(Time) -> bool,
}

/// Saves what a run in this work tree teaches. Returns the mistakes that this run
/// has shown to be no fault of the code.
pub fn learn_from_run(context: &Context, run: &Run, output: &str) -> Result<Vec<Mistake>> {
    let seen = Seen {
        run,
        output,
        time: context.now,
        real_time: Time::real(),
        worktree: worktree_hash(context),
        is_from_elsewhere: false,
        locate: &|from, to| context.folder_after_cd(from, to),
        has_code_changed_since: &|time| context.code.has_changed_since(time),
    };
    // Most commands change nothing, and then need no lock.
    let known = KnownCommands::load(context);
    let mut trial = known.clone();
    let remedied = trial.learn(&seen);
    if trial != known {
        context.store.update_common(FILE, |current: &mut KnownCommands| {
            match *current == known {
                true => *current = trial,
                false => drop(current.learn(&seen)),
            }
        })?;
    }
    Ok(remedied)
}

pub(super) fn worktree_hash(context: &Context) -> u64 {
    hash::digest(context.root.path.as_os_str().as_encoded_bytes())
}

impl KnownCommands {
    /// See [`learn_from_run`].
    pub fn learn(&mut self, seen: &Seen) -> Vec<Mistake> {
        let run = seen.run;
        let checks = invocation::of_run(run, seen.locate);
        let installs = run.steps.iter().any(installs);
        self.mistakes.retain(|mistake| !run.steps.iter().any(|step| mistake.is_mended_by(step)));
        // After other work, it is not known which of the two made a later command succeed.
        if installs || checks.iter().all(|check| check.follows_other_work) {
            self.mistakes.retain(|it| {
                it.remedy.is_some() || (it.kind == FailureKind::CannotStart && !installs)
            });
        }
        let mut remedied = Vec::new();
        let count = run.steps.iter().filter(|step| step.checks()).count();
        let outcome = run.outcome();
        for check in &checks {
            let is_last = run.steps.iter().rfind(|step| step.checks()) == Some(&check.step);
            let has_passed = outcome == Outcome::Passed
                && (is_last || check.guards_the_rest)
                && (check.form.purpose != Purpose::Test || run.tested());
            let cannot_start = (count == 1).then(|| start_error(seen, &check.step)).flatten();
            if let Some(error) = cannot_start {
                self.add_mistake(seen, check, FailureKind::CannotStart, &error);
                continue;
            }
            let has_tested = count == 1 && check.form.purpose == Purpose::Test && ran_tests(run);
            if has_passed || has_tested {
                remedied.extend(self.add_working(seen, check, has_passed));
            }
            let has_failed = outcome == Outcome::Failed && run.exit_code != Some(TIMED_OUT);
            if has_failed && count == 1 && !output::is_misuse(seen.output) {
                let kind = match has_tested {
                    true => FailureKind::InTests { ran: run.reading.ran.unwrap_or(0) },
                    false => FailureKind::BeforeTests,
                };
                let problem =
                    run.reading.problems.first().cloned().or_else(|| run.guess(seen.output));
                // Another linter that passes is no remedy for one that complains.
                if let Some(problem) = problem.filter(|it| it.class != Class::Lint) {
                    self.add_mistake(seen, check, kind, &problem.message);
                }
            }
        }
        self.trim();
        remedied
    }

    fn add_working(&mut self, seen: &Seen, check: &Invocation, has_passed: bool) -> Vec<Mistake> {
        let form = &check.form;
        // A form that needs its remedy only for some tests is not cleared by a run of others.
        self.mistakes.retain(|it| {
            let is_cleared = !matches!(it.kind, FailureKind::InTests { .. })
                || it.remedy.is_none()
                || (has_passed && (check.choice.is_empty() || check.choice == it.choice));
            !(is_same(&it.form, form) && is_cleared)
        });
        self.add_command(KnownCommand {
            form: form.clone(),
            runs: vec![seen.time],
            passes: Vec::from_iter((has_passed && check.is_whole()).then_some(seen.time)),
            is_from_elsewhere: seen.is_from_elsewhere,
        });
        let mut remedied = Vec::new();
        for mistake in &mut self.mistakes {
            if !seen.is_from_elsewhere && mistake.is_remedied_by(seen, check, has_passed) {
                mistake.remedy = Some(form.clone());
                let leaves_tests_out = selection::has_filter(&check.step);
                if mistake.kind != FailureKind::CannotStart && !leaves_tests_out {
                    remedied.push(mistake.clone());
                }
            }
        }
        remedied
    }

    fn add_mistake(&mut self, seen: &Seen, check: &Invocation, kind: FailureKind, error: &str) {
        if let Some(index) = self.mistakes.iter().position(|it| is_same(&it.form, &check.form)) {
            if self.mistakes[index].remedy.is_some() {
                return;
            }
            self.mistakes.remove(index);
        }
        self.mistakes.push(Mistake {
            form: check.form.clone(),
            error: text::line(&redact::text(error), limits::ECHO),
            time: seen.time,
            real_time: seen.real_time,
            remedy: None,
            kind,
            choice: check.choice.clone(),
            worktree: seen.worktree,
        });
    }
}

impl Mistake {
    fn is_remedied_by(&self, seen: &Seen, check: &Invocation, has_passed: bool) -> bool {
        let (bad, good) = (&self.form, &check.form);
        let is_same_job = bad.job.name == good.job.name;
        let is_same_project = bad.project == good.project;
        // What was taken away, such as a build tag, may be just what showed a real fault.
        let only_adds = || bad.settings.iter().all(|word| good.settings.contains(word));
        let covers_it = || {
            is_same_job
                && is_same_project
                && only_adds()
                && (check.choice.is_empty() || check.choice == self.choice)
                // Other tests that pass say nothing about the ones that failed.
                && (!good.is_partial
                    || (bad.is_partial && bad.settings.last() == good.settings.last()))
                && check.with_choice.is_some()
                && !(seen.has_code_changed_since)(self.real_time)
        };
        self.remedy.is_none()
            && self.worktree == seen.worktree
            && (0..REMEDY_WITHIN_MS).contains(&(seen.time.0 - self.time.0))
            && bad.purpose == good.purpose
            && !is_same(bad, good)
            && match self.kind {
                FailureKind::CannotStart => {
                    (is_same_job && good.project.is_in(&bad.project))
                        || (is_same_project && bad.job.is_guess_at(&good.job))
                }
                FailureKind::BeforeTests => covers_it(),
                // A flaky test would pass with any other flag too. A new variable or launcher is
                // seldom added without a reason.
                FailureKind::InTests { ran } => {
                    let start =
                        |key: &'_ str| key.split(&check.step.program).next().map(str::to_owned);
                    has_passed
                        && start(&bad.key) != start(&good.key)
                        && seen.run.reading.ran.unwrap_or(0) >= ran
                        && covers_it()
                }
            }
    }

    /// Whether a step installs what its error says is missing.
    fn is_mended_by(&self, step: &Step) -> bool {
        let mut packages =
            step.arguments.iter().skip(1).filter_map(|word| words::names(word).next());
        installs(step)
            && packages.any(|name| name.len() > 2 && words::names(&self.error).any(|it| it == name))
    }
}

fn installs(step: &Step) -> bool {
    step.arguments.iter().take(3).any(|word| INSTALLS.contains(&word.as_str()))
        && step.program != "git"
}

fn start_error(seen: &Seen, step: &Step) -> Option<String> {
    let run = seen.run;
    let has_run = run.reading.ran > Some(0) || run.reading.succeeded == Some(true);
    let is_success = run.exit_code == Some(0) && run.has_own_status();
    (!has_run && !is_success).then(|| output::start_error(seen.output, &step.program))?
}

/// Whether the run got as far as its tests, and those are all that failed.
fn ran_tests(run: &Run) -> bool {
    let problems = &run.reading.problems;
    let is_import = |message: &str| {
        ["ImportError", "ModuleNotFoundError"].iter().any(|it| message.starts_with(it))
    };
    run.outcome() == Outcome::Failed
        && !problems.is_empty()
        && problems.iter().all(|it| it.class == Class::Test && !is_import(&it.message))
}
