//! `aictx run`: runs a command and records its failures. The command's output and exit status are
//! passed on unchanged, even if recording fails.

use std::ffi::OsString;
use std::io;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::{Mutex, mpsc};

use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};
use itertools::Itertools;

use crate::base::capture::Capture;
use crate::base::feed::Feed;
use crate::base::platform::tee::{self, Ended};
use crate::base::root::Root;
use crate::base::{Error, Result, Time, limits, locked, path, platform, redact, text};
use crate::commands::shell::{self, Step};
use crate::commands::windows::paths;
use crate::commands::windows::system::System;
use crate::failures::live::LiveRun;
use crate::failures::record::RecordedRun;
use crate::failures::sightings::Channel;
use crate::ops;
use crate::setup::Shell;
use crate::workspace::{Caller, Workspace};

/// The hidden flags with which `chat` runs a shell: the line that the shell is given, which is
/// recorded as a hook would record it, and a file for the end of the output.
pub const SHELL_LINE: &str = "shell-line";
pub const OUTPUT_END: &str = "output-end";
const OUTPUT_END_BYTES: usize = 4000;

pub fn grammar() -> Command {
    Command::new("run")
        .about("Run a command; remember how it failed, and later what fixed it")
        .arg(Arg::new("auto").long("auto").action(ArgAction::SetTrue).help(
            "Record only a command that tests, builds or lints, and only in an enabled repository",
        ))
        .arg(Arg::new(SHELL_LINE).long(SHELL_LINE).hide(true))
        .arg(Arg::new(OUTPUT_END).long(OUTPUT_END).value_parser(value_parser!(PathBuf)).hide(true))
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
    let folder = matches.get_one::<PathBuf>("repo").map_or(".".as_ref(), PathBuf::as_path);
    let mut command = platform::command(words[0], folder);
    command.args(&words[1..]);
    command
}

/// The status that a shell gives a command which it cannot start.
pub fn code_of(cause: &io::Error) -> i32 {
    if cause.kind() == io::ErrorKind::NotFound { 127 } else { 126 }
}

pub fn run(matches: &ArgMatches) -> ExitCode {
    let folder = matches.get_one::<PathBuf>("repo").cloned();
    let root = Root::find(folder.as_deref().unwrap_or(".".as_ref()));
    if let (Some(_), Err(error)) = (&folder, &root) {
        return super::fail(error, matches.get_flag("json"));
    }
    let words: Vec<&OsString> = matches.get_many("command").into_iter().flatten().collect();
    let cannot_run = |cause: io::Error| {
        let _ = writeln!(io::stderr(), "aictx: cannot run {}: {cause}", words[0].display());
        ExitCode::from(code_of(&cause) as u8)
    };
    let shell_line = matches.get_one::<String>(SHELL_LINE);
    let line = shell_line.cloned().unwrap_or_else(|| line(&words));
    let command = command(matches, &words);
    // The process ends with the command, and freeing a large map piece by piece would delay that.
    let workspace = Box::leak(Box::new(root.map(Workspace::for_command)));
    let is_wanted = || {
        let is_enabled = workspace.as_ref().is_ok_and(|it| it.store.is_enabled());
        is_enabled && shell::steps(&line).iter().any(Step::checks)
    };
    if matches.get_flag("auto") && !is_wanted() {
        return cannot_run(platform::become_program(command));
    }
    let open = || {
        let workspace = workspace.as_ref().map_err(Clone::clone)?;
        let caller = Caller {
            folder: path::canonical(folder.as_deref().unwrap_or(".".as_ref())).ok(),
            session: matches.get_one::<String>("session-id").cloned(),
            is_automatic: shell_line.is_some(),
            ..Caller::default()
        };
        ops::context(workspace, caller, "run")
    };
    let (feed, started) = (Feed::default(), Time::real());
    let (end, ends) = mpsc::channel();
    let copy =
        matches.get_one::<PathBuf>(OUTPUT_END).map(|file| (file, Mutex::<Capture>::default()));
    let ended = std::thread::scope(|scope| {
        let (open, line, feed) = (&open, &line, &feed);
        let record = move || {
            let mut run = LiveRun::new(open, line, Channel::Run, started);
            run.follow(feed, report);
            if let Ok(exit_code) = ends.recv() {
                report(run.finish(feed, exit_code));
            }
        };
        let recorder =
            std::thread::Builder::new().stack_size(limits::STACK).spawn_scoped(scope, record)?;
        let listener = |bytes: &[u8]| {
            feed.push(bytes);
            copy.iter().for_each(|(_, copy)| locked(copy).push(bytes));
        };
        let ended = match tee::run(command, &listener) {
            Err(cause) if tee::lacks_interpreter(&cause) => {
                let shell = OsString::from(Shell::default_interpreter());
                tee::run(self::command(matches, &[&[&shell], &words[..]].concat()), &listener)
            }
            ended => ended,
        };
        // A command whose pipe was closed did not run its course, however it ended.
        let is_whole = |it: &&Ended| !it.was_interrupted && it.lost_output.is_none();
        let _ = end.send(ended.as_ref().ok().filter(is_whole).map(Ended::code));
        feed.end();
        if recorder.join().is_err() {
            report(Err(Error::internal("a panic")));
        }
        ended
    });
    let ended = match ended {
        Ok(ended) => ended,
        Err(cause) => return cannot_run(cause),
    };
    if let Some((file, copy)) = copy {
        let _ = std::fs::write(file, output_end(&std::mem::take(&mut *locked(&copy)).into_text()));
    }
    match matches.get_flag("auto") {
        true => ended.pass_on_signal(),
        false => ended.pass_on_interrupt(),
    }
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
    ExitCode::from(ended.code() as u8)
}

/// The last lines of an output, redacted.
fn output_end(output: &str) -> String {
    let output = text::printable(output);
    let output = redact::text(&output);
    match output.ceil_char_boundary(output.len().saturating_sub(OUTPUT_END_BYTES)) {
        0 => output.into_owned(),
        start => format!("…{}", &output[start..]),
    }
}

/// Prints the hint after a run or a round, or why it was not recorded.
fn report(recorded: Result<RecordedRun>) {
    let lines = recorded.map_or_else(
        |error| format!("aictx: nothing was recorded: {}\n", error.message),
        |recorded| recorded.hint(),
    );
    let _ = io::stderr().write_all(lines.as_bytes());
}

/// The words as one would type them, with quotes only where a shell needs them.
pub fn line(words: &[&OsString]) -> String {
    let mut words = Vec::from_iter(words.iter().map(|word| word.to_string_lossy().into_owned()));
    if System::current() != System::Unix {
        words = paths::with_slashes_in_folders(&words);
    }
    let quoted = |word: String| {
        let is_plain = !word.is_empty()
            && word.chars().all(|c| c.is_alphanumeric() || "-_./:=,@%+".contains(c));
        if is_plain { word } else { format!("'{}'", word.replace('\'', r"'\''")) }
    };
    words.into_iter().map(quoted).join(" ")
}
