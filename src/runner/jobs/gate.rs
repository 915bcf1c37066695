//! Runs the repository's own build and tests on a job's edits.

use std::path::Path;
use std::process::Command;

use itertools::Itertools;

use super::event::JobEvent;
use super::results::{Gate, GateStatus};
use super::worker::Worker;
use crate::base::capture::Capture;
use crate::base::process::limited;
use crate::base::{Error, RepoPath, Result, platform, redact, text};
use crate::commands::invocation::Purpose;
use crate::commands::test_command;
use crate::commands::test_command::{Source, TestCommand};
use crate::commands::windows::system::System;
use crate::failures::record::CommandRun;

/// How many of the changed files are looked at to find their projects.
const MOST_FILES: usize = 200;
/// The status with which pytest and unittest say that they found no test.
const NO_TESTS: i32 = 5;
/// How many lines from the end of a failed command's output the gate keeps.
const DETAIL_LINES: usize = 30;

enum StepResult {
    NothingRan,
    Passed,
    Failed { exit_code: i32, output: String },
}

/// Runs the steps until one fails, and sets the job's gate. A failed gate is an error.
pub fn run(worker: &mut Worker) -> Result<()> {
    let steps = find_steps(worker)?;
    let mut gate = Gate {
        status: GateStatus::Skipped,
        commands: steps.iter().map(TestCommand::line).collect(),
        detail: String::new(),
    };
    let outcome = run_steps(worker, &steps, &mut gate);
    if outcome.is_err() {
        gate.status = GateStatus::Failed;
    }
    worker.finish_gate(gate);
    outcome
}

/// The build commands, and then the test commands, of each project that the job changed. A command that
/// has worked on this machine comes before a manifest's. The manifests of the work tree that submitted
/// the job are read first, so that a job cannot pass by deleting one.
fn find_steps(worker: &Worker) -> Result<Vec<TestCommand>> {
    let worktree = worker.recorder.context()?;
    let known = &worker.known_commands;
    let test_for = |file: Option<&RepoPath>| {
        (known.to_run(&worktree, file, Purpose::Test))
            .or_else(|| test_command::from_manifest(worker.origin, file))
            .or_else(|| test_command::from_manifest(&worktree, file))
    };
    let files = worker.job.files.iter().take(MOST_FILES).filter_map(|file| RepoPath::new(file));
    let mut tests = Vec::from_iter(files.filter_map(|file| test_for(Some(&file))));
    if tests.is_empty() {
        tests.extend(test_for(None));
    }
    let mut folders = Vec::from_iter(tests.iter().map(|test| test.folder.clone()).unique());
    if folders.is_empty() {
        folders.push(".".into());
    }
    let build_for = |folder: &String| {
        let by_manifest = test_command::build(worker.origin, folder)?;
        let manifest = RepoPath::new(folder)?.child("package.json");
        known.to_run(&worktree, Some(&manifest), Purpose::Build).or(Some(by_manifest))
    };
    let builds = folders.iter().filter_map(build_for);
    Ok(builds.chain(tests).unique().collect())
}

fn run_steps(worker: &Worker, steps: &[TestCommand], gate: &mut Gate) -> Result<()> {
    for step in steps {
        match run_step(worker, step)? {
            StepResult::NothingRan => {}
            StepResult::Passed => gate.status = GateStatus::Passed,
            StepResult::Failed { exit_code, output } => {
                gate.detail = last_lines(&output);
                return Err(Error::invalid(
                    format!("the gate failed: `{}` exited with status {exit_code}", step.line()),
                    "read `aictx job show`",
                ));
            }
        }
    }
    Ok(())
}

fn run_step(worker: &Worker, step: &TestCommand) -> Result<StepResult> {
    let folder = worker.folder().join(&step.folder);
    let mut command = match step.source {
        // A learned command may set variables, or activate an environment first.
        Source::PreviousSuccessfulCommand | Source::PreviousCommand => {
            in_shell(&step.command, &folder)
        }
        _ => {
            let words = shlex::split(&step.command).unwrap_or_default();
            let Some((program, arguments)) = words.split_first() else {
                return Ok(StepResult::NothingRan);
            };
            let mut command = platform::command(program, &folder);
            command.args(arguments);
            command
        }
    };
    command.env("CI", "1");
    let mut stdout = Capture::default();
    let (end, stderr) = worker.with_limits(|limits| {
        limited::run(command, String::new(), limits, |line| stdout.push(line.as_bytes()))
    })?;
    let exit_code = worker.exit_code(end)?;
    let output = stderr + &stdout.into_text();
    worker.log_event(JobEvent::Command { command: step.line(), exit_code: Some(exit_code) });
    if exit_code == NO_TESTS && ["python", "pytest"].iter().any(|it| step.command.contains(it)) {
        return Ok(StepResult::NothingRan);
    }
    worker.recorder.record_run(CommandRun {
        command: &step.command,
        output: &output,
        exit_code: Some(exit_code),
        folder: RepoPath::new(&step.folder),
        ..CommandRun::default()
    });
    Ok(if exit_code == 0 { StepResult::Passed } else { StepResult::Failed { exit_code, output } })
}

/// On Windows, PowerShell gets a line that runs one of its scripts, and any line if there is no `sh`.
fn in_shell(line: &str, folder: &Path) -> Command {
    let is_for_powershell = System::current() != System::Unix && line.contains(".ps1");
    if let Some(sh) = platform::posix_shell().filter(|_| !is_for_powershell) {
        let mut command = platform::command(sh, folder);
        command.args(["-c", line]);
        return command;
    }
    // By itself PowerShell would report success after a missing program, or a skipped one.
    let typed = System::Windows.typed(line);
    let script = format!("$ErrorActionPreference = 'Stop'; {typed}; exit $LASTEXITCODE");
    let program = platform::find_program("pwsh").unwrap_or("powershell".into());
    let mut command = platform::command(program, folder);
    command.args(["-NoProfile", "-ExecutionPolicy", "Bypass", "-Command", &script]);
    command
}

fn last_lines(output: &str) -> String {
    // Redaction comes first: it knows a private key by its first line, which the cut may remove.
    let output = redact::text(output);
    let lines = output.lines().tail(DETAIL_LINES);
    let detail: String = lines.map(|line| text::cut(line, 300) + "\n").collect();
    text::printable(&detail).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_detail_is_the_end_of_the_output_without_colours() {
        let output = (1..=40).map(|number| format!("\x1b[31m{number}\x1b[0m")).join("\n");
        assert_eq!(last_lines(&output), (11..=40).join("\n") + "\n");
    }
}
