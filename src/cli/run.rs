//! `aictx run`: runs a command and records its failures. The command's output and exit status are
//! passed on unchanged, even if recording fails.

use std::ffi::OsString;
use std::io;
use std::io::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{Arg, ArgMatches, Command, value_parser};
use itertools::Itertools;

use crate::base::platform::tee;
use crate::base::root::Root;
use crate::base::{Error, Time};
use crate::failures::record::{CommandRun, record_run};

pub fn grammar() -> Command {
    Command::new("run")
        .about("Run a command; remember how it failed, and later what fixed it")
        .arg(words().trailing_var_arg(true))
}

/// The argument that takes the program and its own arguments.
pub fn words() -> Arg {
    let words =
        Arg::new("command").required(true).num_args(1..).value_parser(value_parser!(OsString));
    words.value_name("COMMAND").help("The program and its arguments, after --")
}

/// The command to start. With `--repo`, it runs in that folder.
pub fn command(matches: &ArgMatches, words: &[&OsString]) -> std::process::Command {
    let mut command = std::process::Command::new(words[0]);
    command.args(&words[1..]);
    if let Some(folder) = matches.get_one::<PathBuf>("repo") {
        command.current_dir(folder);
    }
    command
}

/// The status that a shell gives a command which it cannot start.
pub fn code_of(cause: &io::Error) -> i32 {
    if cause.kind() == io::ErrorKind::NotFound { 127 } else { 126 }
}

pub fn run(matches: &ArgMatches) -> ExitCode {
    if let Some(Err(error)) = matches.get_one::<PathBuf>("repo").map(|folder| Root::find(folder)) {
        return super::fail(&error, matches.get_flag("json"));
    }
    let words: Vec<&OsString> = matches.get_many("command").into_iter().flatten().collect();
    let command = command(matches, &words);
    let started = Time::real();
    let mut ended = match tee::run(command) {
        Ok(ended) => ended,
        Err(cause) => {
            let _ = writeln!(io::stderr(), "aictx: cannot run {}: {cause}", words[0].display());
            return ExitCode::from(code_of(&cause) as u8);
        }
    };
    ended.pass_on_interrupt();
    if let Some(cause) =
        ended.lost_output.as_ref().filter(|it| it.kind() != io::ErrorKind::BrokenPipe)
    {
        let _ = writeln!(
            io::stderr(),
            "aictx: cannot write the output of {}: {cause}",
            words[0].display()
        );
        return ExitCode::from((ended.code() as u8).max(1));
    }
    // A command whose pipe was closed did not run its course, however it ended.
    if !ended.was_interrupted && ended.lost_output.is_none() {
        let output = std::mem::take(&mut ended.output).into_text();
        let run = CommandRun {
            folder: None,
            command: &line(&words),
            exit_code: Some(ended.code()),
            output: &output,
            commit: None,
            started: Some(started),
        };
        let _ = io::stderr().write_all(record(matches, run).as_bytes());
    }
    ExitCode::from(ended.code() as u8)
}

/// Records a run, and returns the lines to print after it. An error or a panic becomes such a line.
fn record(matches: &ArgMatches, run: CommandRun) -> String {
    let record_and_hint = || {
        super::with_context("run", matches, None, Default::default(), |context| {
            context.store.sync();
            record_run(context, run)
        })
        .map(|recorded| recorded.hint())
    };
    catch_unwind(AssertUnwindSafe(record_and_hint))
        .unwrap_or_else(|_| Err(Error::internal("a panic")))
        .unwrap_or_else(|error| format!("aictx: nothing was recorded: {}\n", error.message))
}

/// The words as one would type them, with quotes only where a shell needs them.
pub fn line(words: &[&OsString]) -> String {
    let quoted = |word: &&OsString| {
        let word = word.to_string_lossy();
        let is_plain = !word.is_empty()
            && word.chars().all(|c| c.is_alphanumeric() || "-_./:=,@%+".contains(c));
        if is_plain { word.into_owned() } else { format!("'{}'", word.replace('\'', r"'\''")) }
    };
    words.iter().map(quoted).join(" ")
}
