//! The repository's own build and tests, run on a job's edits.

use std::process::Command;

use serde_json::json;

use super::Gate;
use super::supervisor::Supervisor;
use crate::base::capture::Capture;
use crate::base::process::limited;
use crate::base::process::limited::End;
use crate::base::{Error, RepoPath, Result, distinct, text};
use crate::commands::test_command;
use crate::commands::test_command::TestCommand;
use crate::failures::record::CommandRun;

const MOST_FILES: usize = 200;
/// The status with which pytest and unittest say that they found no test.
const NO_TESTS: i32 = 5;

pub fn run(supervisor: &mut Supervisor) -> Result<()> {
    let steps = steps(supervisor)?;
    let mut gate = Gate {
        status: "skipped".into(),
        commands: steps.iter().map(TestCommand::line).collect(),
        detail: String::new(),
    };
    let outcome = steps.iter().try_for_each(|step| {
        if check(supervisor, step, &mut gate.detail)? {
            gate.status = "passed".into();
        }
        Ok(())
    });
    if outcome.is_err() {
        gate.status = "failed".into();
    }
    supervisor.tell(json!({"type": "gate", "status": gate.status}));
    supervisor.job.gate = Some(gate);
    outcome
}

/// Those of each project that the job changed. The tree that started it has the first word, so that
/// a job cannot pass by deleting a manifest.
fn steps(supervisor: &Supervisor) -> Result<Vec<TestCommand>> {
    let own = supervisor.shift.context()?;
    let files = supervisor.job.files.iter().take(MOST_FILES).filter_map(|file| RepoPath::new(file));
    let test = |file: Option<&RepoPath>| {
        test_command::from_manifest(supervisor.origin, file)
            .or_else(|| test_command::from_manifest(&own, file))
    };
    let mut tests = Vec::from_iter(files.filter_map(|file| test(Some(&file))));
    tests.extend(test(None).filter(|_| tests.is_empty()));
    let folders = distinct(
        tests.iter().map(|test| test.folder.clone()).chain(tests.is_empty().then(|| ".".into())),
    );
    let builds = folders.iter().filter_map(|folder| test_command::build(supervisor.origin, folder));
    Ok(distinct(builds.chain(tests)))
}

/// Whether it ran anything. If it fails, `detail` gets the end of its output.
fn check(supervisor: &Supervisor, step: &TestCommand, detail: &mut String) -> Result<bool> {
    let words = shlex::split(&step.command).unwrap_or_default();
    let Some((program, arguments)) = words.split_first() else { return Ok(false) };
    let folder =
        supervisor.trees.root_of(&supervisor.job, supervisor.origin.root).path.join(&step.folder);
    let (mut command, mut output) = (Command::new(program), Capture::default());
    command.args(arguments).current_dir(folder).env("CI", "1");
    let (end, errors) = supervisor.on_leash(|leash| {
        limited::run(&mut command, String::new(), leash, |line| output.push(line.as_bytes()))
    })?;
    supervisor.check(end)?;
    let (End::Exited(code), output) = (end, errors + &output.into_text()) else { return Ok(false) };
    supervisor.tell(json!({"type": "command", "command": step.line(), "exit_code": code}));
    if code == NO_TESTS && program.starts_with("python") {
        return Ok(false);
    }
    supervisor.shift.observe(CommandRun {
        command: &step.command,
        output: &output,
        exit_code: Some(code),
        folder: RepoPath::new(&step.folder),
        ..CommandRun::default()
    });
    if code == 0 {
        return Ok(true);
    }
    // A key is known by its first line, which the cut may take.
    let output = crate::base::redact::text(&output);
    let lines = Vec::from_iter(output.lines().rev().take(30));
    *detail = text::printable(
        &lines.iter().rev().map(|line| text::cut(line, 300) + "\n").collect::<String>(),
    )
    .into_owned();
    Err(Error::invalid(
        format!("the gate failed: `{}` exited with status {code}", step.line()),
        "read `aictx job show`",
    ))
}
