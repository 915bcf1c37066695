//! Follows one conversation, and notes the tasks, fixes and corrections that it shows.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::landing::{Change, Landings};
use super::records::{self, Found, Task};
use super::sources::Checkout;
use crate::base::{RepoPath, Result, Time, hash, limits, text};
use crate::commands::invocation::{self, Purpose};
use crate::commands::windows::dialect;
use crate::commands::{Outcome, Run, named_files, shell};
use crate::failures::past;
use crate::map::Role;
use crate::store::Record;
use crate::tracking::goal::{goal_of, is_correction};
use crate::tracking::preamble;
use crate::transcript::{Action, Ending, Entry, Hunk, ShellTool};
use crate::work::known_commands::{KnownCommands, Seen};

// These bound the memory that one conversation takes.
const MOST_CHANGE_BYTES: usize = 8 << 20;
const MOST_HUNK_BYTES: usize = 128 << 10;
const MOST_OPEN: usize = 20;
const MOST_LANDED_LINES: usize = 1000;

/// What the conversations of one checkout have shown.
#[derive(Default)]
pub struct Findings {
    pub records: Vec<Found>,
    pub commands: KnownCommands,
    /// The hashes of lines that they wrote, and that this repository has had.
    pub landed_lines: FxHashSet<u64>,
}

/// A test that has failed, and not passed since.
struct OpenFailure {
    record: Record,
    /// How many changes had been made when it first failed, and when it last did.
    first_seen: usize,
    last_seen: usize,
    /// How many prompts there had been when it last did.
    prompts: usize,
}

/// A prompt that rejected some changes.
struct Correction {
    reason: String,
    changes: std::ops::Range<usize>,
    /// Whether git has put files back since.
    has_restored: bool,
}

pub struct Replay<'a> {
    landings: &'a Landings<'a>,
    checkout: &'a Checkout,
    findings: &'a mut Findings,
    /// Every change to code so far. The indexes below are into this.
    changes: Vec<Change>,
    change_bytes: usize,
    /// When a file last changed, by an edit or unseen.
    changed_at: Time,
    task: Task,
    task_start: usize,
    /// The latest turn that made a change.
    turn: std::ops::Range<usize>,
    has_turn_changed: bool,
    /// A prompt such as "commit it" reads like a goal, so one becomes a task only at its first edit.
    next_goal: Option<String>,
    prompts: usize,
    open: Vec<OpenFailure>,
    correction: Option<Correction>,
}

impl<'a> Replay<'a> {
    pub fn new(
        landings: &'a Landings<'a>,
        checkout: &'a Checkout,
        findings: &'a mut Findings,
    ) -> Self {
        Self {
            landings,
            checkout,
            findings,
            changes: Vec::new(),
            change_bytes: 0,
            changed_at: Time(0),
            task: Task::default(),
            task_start: 0,
            turn: 0..0,
            has_turn_changed: false,
            next_goal: None,
            prompts: 0,
            open: Vec::new(),
            correction: None,
        }
    }

    pub fn add(&mut self, Entry { time, folder, action }: Entry) -> Result<()> {
        match action {
            Action::Prompt(prompt) => {
                self.on_prompt(&text::cut(&preamble::typed(&prompt), limits::TEXT))
            }
            Action::Message(message) if self.has_turn_changed => self.task.message = message,
            Action::Message(_) => {}
            Action::Edit { path, hunks } => {
                if let Some(path) = self.checkout.locate(&folder.join(path)) {
                    self.on_edit(path, hunks, time);
                }
            }
            Action::Command { line, shell, ending } => {
                let line = match shell {
                    ShellTool::Bash => line,
                    ShellTool::PowerShell => dialect::as_powershell(&line),
                    ShellTool::Usual => dialect::as_typed_in(&folder.to_string_lossy(), &line),
                };
                if let Some(folder) =
                    self.checkout.locate(&folder).filter(|_| line.len() <= limits::TEXT)
                {
                    self.on_command(&line, folder, &ending, time)?;
                }
            }
            Action::HiddenWork => self.on_hidden_change(time),
        }
        Ok(())
    }

    pub fn finish(mut self) {
        self.end_correction();
        self.end_task();
    }

    fn on_prompt(&mut self, prompt: &str) {
        if prompt.is_empty() {
            return;
        }
        self.prompts += usize::from(!prompt.starts_with('/') || goal_of(prompt).is_some());
        self.end_correction();
        let has_just_changed = std::mem::take(&mut self.has_turn_changed);
        if has_just_changed && is_correction(prompt) {
            let changes = self.turn.clone();
            self.correction =
                Some(Correction { reason: prompt.into(), changes, has_restored: false });
            return;
        }
        let Some(goal) = goal_of(prompt) else { return };
        let is_under_way =
            self.next_goal.is_some() || (has_just_changed && self.task.pass.is_none());
        if !goal.follows_up || !is_under_way {
            self.next_goal = Some(goal.title);
        }
    }

    fn on_edit(&mut self, path: RepoPath, hunks: Vec<Hunk>, time: Time) {
        if Role::from_path(&path) == Role::Doc {
            return;
        }
        if let Some(goal) = self.next_goal.take() {
            self.end_task();
            self.task = Task { goal, began: time, ..Task::default() };
            self.task.standing.is_first = self.prompts == 1;
            self.task_start = self.changes.len();
        }
        if !std::mem::replace(&mut self.has_turn_changed, true) {
            self.turn.start = self.changes.len();
        }
        (self.changed_at, self.task.ended, self.task.pass) = (time, time, None);
        for hunk in hunks {
            let bytes = hunk.before.len() + hunk.after.len();
            if bytes > MOST_HUNK_BYTES || self.change_bytes > MOST_CHANGE_BYTES {
                self.on_hidden_change(time);
                continue;
            }
            self.change_bytes += bytes;
            self.changes.push(Change { path: path.clone(), hunk, time });
        }
        self.turn.end = self.changes.len();
    }

    /// The edits that are known no longer explain why a test passes.
    fn on_hidden_change(&mut self, time: Time) {
        self.changed_at = time;
        self.open.clear();
    }

    fn on_command(
        &mut self,
        line: &str,
        folder: RepoPath,
        ending: &Ending,
        time: Time,
    ) -> Result<()> {
        let locate = |from: &RepoPath, to: &str| self.checkout.folder_after_cd(from, to);
        let mut run = Run { exit_code: ending.exit_code, ..Run::new(line, folder, locate) };
        let restores = run.steps.iter().any(|step| step.changes_files_with_git());
        if restores || named_files::writes_code(&run.parts) {
            self.on_hidden_change(time);
            self.correction.iter_mut().for_each(|it| it.has_restored |= restores);
        }
        if restores || shell::only_looks(line) {
            return Ok(());
        }
        let checks = invocation::of_run(&run, locate);
        if !checks.is_empty() {
            run.read_all(&ending.output, &[]);
        }
        let changed_at = self.changed_at;
        self.findings.commands.learn(&Seen {
            run: &run,
            output: &ending.output,
            time,
            real_time: time,
            worktree: 0,
            is_from_elsewhere: !self.checkout.is_here,
            locate: &locate,
            has_code_changed_since: &|time| changed_at >= time,
        });
        let Some(test) = checks.iter().rfind(|it| it.form.purpose == Purpose::Test) else {
            return Ok(());
        };
        let line = test.with_choice.clone().unwrap_or_else(|| test.form.line.clone());
        match run.outcome() {
            Outcome::Unclear => return Ok(()),
            Outcome::Passed if run.tested() => {
                self.task.pass = Some((test.form.folder.clone(), line.clone()));
                self.task.has_failed = false;
            }
            Outcome::Passed => {}
            Outcome::Failed => (self.task.pass, self.task.has_failed) = (None, true),
        }
        self.settle(&run, time);
        self.add_failures(&run, (&test.form.folder, &line), time)
    }

    fn add_failures(&mut self, run: &Run, command: (&RepoPath, &str), time: Time) -> Result<()> {
        let seen = self.changes.len();
        for record in past::failures(self.landings.context, run, command, time)? {
            let test = |it: &Record| {
                it.latest.failure.as_ref().map(|it| (it.test_file.clone(), it.name.clone()))
            };
            match self.open.iter_mut().find(|open| test(&open.record) == test(&record)) {
                Some(open) => (open.last_seen, open.prompts) = (seen, self.prompts),
                None => self.open.push(OpenFailure {
                    record,
                    first_seen: seen,
                    last_seen: seen,
                    prompts: self.prompts,
                }),
            }
        }
        self.open.truncate(MOST_OPEN);
        Ok(())
    }

    fn settle(&mut self, run: &Run, time: Time) {
        let context = self.landings.context;
        let gone = self.open.extract_if(.., |open| past::shows_gone(context, run, &open.record));
        let by_cause = gone.into_group_map_by(|open| (open.first_seen, open.last_seen));
        for ((first_seen, last_seen), failures) in
            by_cause.into_iter().sorted_by_key(|(seen, _)| *seen)
        {
            if last_seen < self.changes.len() {
                let spans_turns = failures.iter().any(|open| open.prompts != self.prompts);
                let failures = failures.into_iter().map(|open| open.record).collect();
                let (earlier, fix) = self.changes.split_at(first_seen);
                let found =
                    records::fixed(self.landings, failures, earlier, fix, time, spans_turns);
                self.task.standing.has_fixed_a_test |= !found.is_empty();
                self.keep(found);
            }
        }
    }

    fn end_correction(&mut self) {
        let Some(Correction { reason, changes, has_restored }) = self.correction.take() else {
            return;
        };
        let (rejected, later) = (&self.changes[changes.clone()], &self.changes[changes.end..]);
        let found = records::attempt(
            self.landings,
            &self.task.goal,
            &reason,
            rejected,
            later,
            has_restored,
        );
        self.keep(found);
    }

    fn end_task(&mut self) {
        let changes = &self.changes[self.task_start..];
        let landed = self.landings.of(changes);
        let lines = landed.iter().flat_map(|it| &it.lines).map(hash::digest);
        let room = MOST_LANDED_LINES.saturating_sub(self.findings.landed_lines.len());
        self.findings.landed_lines.extend(lines.take(room));
        let found = records::strategy(self.landings.context, &self.task, changes, &landed);
        self.keep(found);
    }

    fn keep(&mut self, found: impl IntoIterator<Item = Found>) {
        let is_from_here = self.checkout.is_here;
        self.findings
            .records
            .extend(found.into_iter().map(|found| Found { is_from_here, ..found }));
    }
}
