//! The commands that test, lint and build each project on this machine, and the forms that fail here.
//!
//! They are learned from runs, and all work trees share them. They never come through git, so a job's
//! gate may run them.
//!
//! - This file holds what is known, and answers questions about it.
//! - `learn.rs` adds what one run shows.

mod learn;

use std::cmp::Reverse;
use std::path::PathBuf;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

pub use self::learn::{Seen, learn_from_run};
use crate::base::fs::{self, ChecksummedFile};
use crate::base::{RepoPath, Result, Time, path};
use crate::commands::invocation::{self, Form, Purpose};
use crate::commands::test_command::{self, Source, TestCommand};
use crate::projects;
use crate::workspace::Context;

const FILE: &str = "known-commands";
const MOST_COMMANDS: usize = 100;
const MOST_MISTAKES: usize = 30;
/// How many of a command's latest runs count towards how usual it is.
const MOST_RUNS: usize = 32;
/// A command that was last used this long before another of its kind has been replaced by that.
const REPLACED_DAYS: i64 = 30;

#[derive(Default, Clone, PartialEq, Serialize, Deserialize)]
pub struct KnownCommands {
    commands: Vec<KnownCommand>,
    mistakes: Vec<Mistake>,
}

/// A command that has been seen to do its work.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct KnownCommand {
    pub form: Form,
    /// When it ran, and when it passed just as `form.line` has it. The latest is last.
    runs: Vec<Time>,
    passes: Vec<Time>,
    /// Whether it is known only from transcripts of another clone.
    pub is_from_elsewhere: bool,
}

/// A form of a command that failed, and the form that then worked.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Mistake {
    pub form: Form,
    pub error: String,
    pub time: Time,
    /// `None` until another form has worked.
    pub remedy: Option<Form>,
    real_time: Time,
    kind: learn::FailureKind,
    choice: Vec<String>,
    /// A hash of the work tree's path. Another may have other packages installed.
    worktree: u64,
}

impl ChecksummedFile for KnownCommands {
    const LAYOUT: u64 = 1;
}

impl KnownCommand {
    pub fn last_pass(&self) -> Option<Time> {
        self.passes.last().copied()
    }

    pub fn last_run(&self) -> Time {
        self.runs.last().copied().unwrap_or_default()
    }

    fn to_test_command(&self) -> TestCommand {
        let source = match !self.passes.is_empty() && !self.is_from_elsewhere {
            true => Source::PreviousSuccessfulCommand,
            false => Source::PreviousCommand,
        };
        let Form { line, folder, .. } = &self.form;
        TestCommand { command: line.clone(), folder: folder.shown().into(), source }
    }
}

impl Mistake {
    /// Whether the script or target that was missing has been added.
    fn is_outdated(&self, context: &Context) -> bool {
        let Form { job, project, .. } = &self.form;
        let error = self.error.to_lowercase();
        let was_missing = job.is_script
            && ["missing script", "no rule to make"].iter().any(|it| error.contains(it));
        let has = |file, text: String| {
            let path = context.on_disk(&project.child(file));
            path.and_then(|path| fs::read_text(&path))
                .is_some_and(|all| format!("\n{all}").contains(&text))
        };
        was_missing
            && (has("package.json", format!("\"{}\":", job.name))
                || has("Makefile", format!("\n{}:", job.name)))
    }
}

impl KnownCommands {
    pub fn load(context: &Context) -> Self {
        context.store.load_common(FILE).unwrap_or_default()
    }

    /// Adds what was learned from transcripts. Adding the same again changes nothing.
    pub fn add(context: &Context, other: Self) -> Result<()> {
        context.store.update_common(FILE, |known: &mut Self| known.merge(other))
    }

    pub fn merge(&mut self, other: Self) {
        other.commands.into_iter().for_each(|command| self.add_command(command));
        for mistake in other.mistakes.into_iter().filter(|it| it.remedy.is_some()) {
            if !self.mistakes.iter().any(|it| is_same(&it.form, &mistake.form)) {
                self.mistakes.push(mistake);
            }
        }
        let commands = &self.commands;
        self.mistakes.retain(|mistake| {
            let mut same = commands.iter().filter(|it| is_same(&it.form, &mistake.form));
            same.all(|command| command.last_run() <= mistake.time)
        });
        self.trim();
    }

    fn add_command(&mut self, mut new: KnownCommand) {
        if let Some(index) = self.commands.iter().position(|it| is_same(&it.form, &new.form)) {
            let old = self.commands.remove(index);
            if old.last_run() >= new.last_run() {
                new.form = old.form;
            }
            if old.is_from_elsewhere == new.is_from_elsewhere {
                new.passes = latest(old.passes, new.passes);
            } else if new.is_from_elsewhere {
                (new.passes, new.is_from_elsewhere) = (old.passes, false);
            }
            new.runs = latest(old.runs, new.runs);
        }
        self.commands.push(new);
    }

    fn trim(&mut self) {
        // Commands for single files come and go, and must not push out the others.
        self.commands
            .sort_by_key(|it| Reverse((!it.form.is_partial, it.last_run(), it.form.key.clone())));
        self.commands.truncate(MOST_COMMANDS);
        self.mistakes.sort_by_key(|mistake| Reverse(mistake.time));
        self.mistakes.truncate(MOST_MISTAKES);
    }

    /// The usual command of each purpose in each project, the projects in use most recently first. Each
    /// can be started from this work tree.
    pub fn usual(&self, context: &Context) -> Vec<KnownCommand> {
        let worth_telling = self.commands.iter().filter(|command| {
            let form = &command.form;
            (form.purpose == Purpose::Test || (!form.is_partial && !command.passes.is_empty()))
                && !self.fails_here(context, form)
        });
        let usable = worth_telling.filter_map(|command| {
            let form = as_usable_here(context, &command.form)?;
            let project = projects::containing(context, &form.project);
            // In a folder below its project, a command may test only that folder.
            let is_partial = form.is_partial || project != form.project;
            Some(KnownCommand { form: Form { project, is_partial, ..form }, ..command.clone() })
        });
        let groups = usable.into_group_map_by(|it| (it.form.project.clone(), it.form.purpose));
        let mut usual = groups.into_values().filter_map(most_usual).collect_vec();
        let latest = usual.iter().map(|it| (it.form.project.clone(), it.last_run()));
        let latest = latest.into_grouping_map().max();
        usual.sort_by_cached_key(|KnownCommand { form, .. }| {
            (Reverse(latest[&form.project]), form.project.clone(), form.purpose)
        });
        usual
    }

    /// The usual command for the project of a file, or for the root if there is no file.
    pub fn for_file(
        &self,
        context: &Context,
        file: Option<&RepoPath>,
        purpose: Purpose,
    ) -> Option<KnownCommand> {
        let project = file.map(|file| projects::containing(context, file)).unwrap_or_default();
        let covers = |command: &KnownCommand| {
            let form = &command.form;
            let is_of_project = form.project == project;
            // A workspace's command covers its members, if it is for their language.
            let is_above = file.is_some_and(|file| file.is_in(&form.project));
            form.purpose == purpose
                && !form.line.contains("[redacted:")
                && (is_of_project || is_above)
                && file.is_none_or(|file| test_command::suits(&form.line, file, is_of_project))
        };
        let suitable = self.usual(context).into_iter().filter(covers);
        suitable.min_by_key(|it| (it.form.is_partial, Reverse(it.form.project.len())))
    }

    /// The command that tests a file: the one that is usual here, else that of its project's manifest
    /// unless that is known not to start.
    pub fn test_command(&self, context: &Context, file: Option<&RepoPath>) -> Option<TestCommand> {
        let learned = self.for_file(context, file, Purpose::Test);
        let by_manifest =
            || test_command::from_manifest(context, file).filter(|it| self.may_work(context, it));
        match learned {
            // Some other file's tests are of less use than all, if those are run the same way.
            Some(learned) if learned.form.is_partial => {
                let starts_alike = |whole: &TestCommand| {
                    let start = whole.command.split(' ').take(3).join(" ");
                    learned.form.line.starts_with(&start)
                };
                by_manifest().filter(starts_alike).or(Some(learned.to_test_command()))
            }
            Some(learned) => Some(learned.to_test_command()),
            None => by_manifest(),
        }
    }

    /// The same for a command that may be run unasked, and that has to cover the file.
    pub fn to_run(
        &self,
        context: &Context,
        file: Option<&RepoPath>,
        purpose: Purpose,
    ) -> Option<TestCommand> {
        let command = self.for_file(context, file, purpose)?;
        // `conda activate` and `nvm use` are functions of an interactive shell.
        let needs_profile =
            [" activate ", "nvm use"].iter().any(|it| command.form.line.contains(it));
        let is_secret =
            |word: &String| word.split_once("=$").is_some_and(|(name, value)| name == value);
        let needs_secret = command.form.settings.iter().any(is_secret);
        (!command.is_from_elsewhere && !command.form.is_partial && !needs_profile && !needs_secret)
            .then(|| command.to_test_command())
    }

    /// Whether nothing is known against a command.
    pub fn may_work(&self, context: &Context, command: &TestCommand) -> bool {
        let folder = RepoPath::new(&command.folder).unwrap_or_default();
        let checks = invocation::of_line(&command.command, folder);
        checks.iter().all(|check| !self.fails_here(context, &check.form))
    }

    /// Whether a command of this form has run on this machine.
    pub fn has_run(&self, form: &Form) -> bool {
        self.commands.iter().any(|it| is_same(&it.form, form) && !it.is_from_elsewhere)
    }

    /// The mistakes with a remedy that can be started from this work tree, the latest first.
    pub fn remedied<'a>(&'a self, context: &'a Context) -> impl Iterator<Item = Mistake> + 'a {
        self.mistakes.iter().filter(|it| !it.is_outdated(context)).filter_map(|mistake| {
            let remedy = mistake.remedy.as_ref().filter(|it| !self.fails_here(context, it))?;
            Some(Mistake { remedy: Some(as_usable_here(context, remedy)?), ..mistake.clone() })
        })
    }

    fn fails_here(&self, context: &Context, form: &Form) -> bool {
        self.mistakes.iter().any(|mistake| {
            let cannot_start = mistake.kind == learn::FailureKind::CannotStart
                && mistake.worktree == learn::worktree_hash(context);
            is_same(&mistake.form, form)
                && (mistake.remedy.is_some() || cannot_start)
                && !mistake.is_outdated(context)
        })
    }
}

fn latest(old: Vec<Time>, new: Vec<Time>) -> Vec<Time> {
    old.into_iter().chain(new).sorted().dedup().tail(MOST_RUNS).collect()
}

pub fn is_same(one: &Form, other: &Form) -> bool {
    (&one.folder, &one.key) == (&other.folder, &other.key)
}

fn most_usual(commands: Vec<KnownCommand>) -> Option<KnownCommand> {
    let newest = commands.iter().map(KnownCommand::last_run).max()?;
    commands.into_iter().max_by_key(|it| {
        let is_current = it.last_run().days_until(newest) < REPLACED_DAYS;
        let standing = (!it.is_from_elsewhere, is_current, !it.form.is_partial);
        (standing, it.passes.len(), it.runs.len(), Reverse(it.form.line.len()), it.last_run())
    })
}

/// `None` if the form's folder or one of its programs is gone. A program that only the main work tree
/// has, such as one in a virtual environment, gets its whole path.
fn as_usable_here(context: &Context, form: &Form) -> Option<Form> {
    let folder = context.root.path.join(&*form.folder);
    let main = context.root.git.as_ref().and_then(|git| git.main_root());
    let mut usable = form.clone();
    for need in form.needs.iter().filter(|need| !need.starts_with(['~', '$'])) {
        if folder.join(need).exists() {
            continue;
        }
        let in_main: PathBuf = main.as_ref()?.join(&*form.folder).join(need).components().collect();
        let path = Some(in_main.as_path()).filter(|path| path.exists()).map(path::slashed)?;
        usable.line = usable.line.replacen(need, &shlex::try_quote(&path).ok()?, 1);
    }
    folder.is_dir().then_some(usable)
}
