//! `aictx internal run-execution`, which exists only for scripts that were written for the Python
//! tool. It calls `internal execution prepare`, runs a command, and calls `internal execution
//! finalize` with the result. New callers use `aictx run`.

use std::ffi::OsString;
use std::io;
use std::io::Write;
use std::process::ExitCode;

use clap::{Arg, ArgAction, ArgMatches, Command};
use serde::Serialize;
use serde_json::Value;

use super::context::with_context;
use super::output::{ErrorReply, print_json};
use super::{arguments, run};
use crate::base::{Error, Result, Time, hash, json, platform, process, text};
use crate::commands::shell::only_tests;
use crate::failures::record::{CommandRun, record_run};
use crate::failures::sightings::Channel;
use crate::ops;
use crate::workspace::Context;

pub const NAME: &str = "internal run-execution";
const PREPARE: &str = "internal execution prepare";
const FINALIZE: &str = "internal execution finalize";
/// JSON pointers to the only two fields that this command reads from those operations' replies.
const PREPARED_ID: &str = "/envelope/execution_id";
const FINALIZED_SUMMARY: &str = "/agent_summary_text";
/// As the execution's id, asks for a random one.
const AUTO_ID: &str = "auto";

/// What the command prints with `--json`.
#[derive(Serialize)]
struct ExecutionReply<'a> {
    execution_id: Option<&'a Value>,
    command: Vec<String>,
    exit_code: i32,
    stdout: &'a str,
    stderr: &'a str,
    prepared: &'a Value,
    finalized: Finalized,
}

/// The reply of `FINALIZE`, or the reason that there is none.
#[derive(Serialize)]
#[serde(untagged)]
enum Finalized {
    Reply(Value),
    Failed(ErrorReply),
}

#[derive(Serialize)]
struct FinalizeParameters<'a> {
    prepared: String,
    success: bool,
    result_summary: String,
    validated_learning: bool,
    commands_executed: [&'a str; 1],
    tests_executed: Vec<&'a str>,
}

/// The wrapped command after it has ended.
struct Finished {
    line: String,
    started: Time,
    exit_code: i32,
    stdout: Vec<u8>,
    stderr: Vec<u8>,
}

pub fn grammar() -> Command {
    let flags = ops::named(PREPARE).into_iter().flat_map(|prepare| prepare.signature().parameters);
    let validated =
        Arg::new("validated_learning").long("validated-learning").action(ArgAction::SetTrue);
    Command::new("run-execution")
        .about("Run a command as one whole execution, from `prepare` to `finalize`")
        .args(flags.map(|flag| arguments::grammar(&flag)))
        .mut_arg("execution_id", |id| id.required(false).default_value(AUTO_ID))
        .arg(validated.help("Store a strategy even if nothing was edited"))
        .arg(run::words().last(true))
}

pub fn execute(matches: &ArgMatches) -> Result<ExitCode> {
    let prepared = prepare(matches)?;
    let words: Vec<&OsString> = matches.get_many("command").into_iter().flatten().collect();
    let finished = run_command(matches, &words);
    let finalized = match finalize(matches, &prepared, &finished) {
        Ok(reply) => Finalized::Reply(reply),
        Err(error) => Finalized::Failed(ErrorReply { error }),
    };
    if matches.get_flag("json") {
        print_json(&ExecutionReply {
            execution_id: prepared.pointer(PREPARED_ID),
            command: words.iter().map(|word| word.to_string_lossy().into_owned()).collect(),
            exit_code: finished.exit_code,
            stdout: &String::from_utf8_lossy(&finished.stdout),
            stderr: &String::from_utf8_lossy(&finished.stderr),
            prepared: &prepared,
            finalized,
        })?;
    } else {
        let summary = match &finalized {
            Finalized::Reply(reply) => {
                reply.pointer(FINALIZED_SUMMARY).and_then(Value::as_str).unwrap_or_default()
            }
            Finalized::Failed(ErrorReply { error }) => &error.message,
        };
        let _ = io::stdout().write_all(&finished.stdout);
        let _ = io::stderr().write_all(&[&finished.stderr, summary.as_bytes()].concat());
    }
    Ok(ExitCode::from(finished.exit_code as u8))
}

/// Each step gets a new context, so that it sees the files and the time as they are then.
fn in_new_context<T>(matches: &ArgMatches, work: impl FnOnce(&Context) -> Result<T>) -> Result<T> {
    with_context(NAME, matches, None, Default::default(), work)
}

fn prepare(matches: &ArgMatches) -> Result<Value> {
    let operation = ops::named(PREPARE).ok_or_else(|| Error::internal(PREPARE))?;
    let mut parameters = arguments::parameters(operation, matches)?;
    if matches.get_one::<String>("execution_id").is_some_and(|id| id == AUTO_ID) {
        parameters.insert("execution_id".into(), format!("exec-{}", hash::random_id()).into());
    }
    in_new_context(matches, |context| Ok(operation.call(context, parameters)?.json()))
}

fn run_command(matches: &ArgMatches, words: &[&OsString]) -> Finished {
    let line = run::line(words);
    let started = Time::real();
    match process::capture(&mut run::command(matches, words), &[]) {
        Ok(output) => {
            let exit_code = platform::exit_code(output.status);
            Finished { line, started, exit_code, stdout: output.stdout, stderr: output.stderr }
        }
        Err(cause) => {
            let stderr = format!("cannot run {}: {cause}\n", words[0].display()).into_bytes();
            Finished { line, started, exit_code: run::code_of(&cause), stdout: Vec::new(), stderr }
        }
    }
}

/// Records the command's failures or passes, and then ends the execution.
fn finalize(matches: &ArgMatches, prepared: &Value, finished: &Finished) -> Result<Value> {
    let line = finished.line.as_str();
    let output =
        [&finished.stdout, &finished.stderr].map(|bytes| String::from_utf8_lossy(bytes)).concat();
    let run = CommandRun {
        folder: None,
        command: line,
        exit_code: Some(finished.exit_code),
        output: &output,
        channel: Channel::Run,
        started: Some(finished.started),
        ..CommandRun::default()
    };
    in_new_context(matches, |context| record_run(context, run).map(drop))?;

    let last_line = output.lines().rfind(|line| !line.trim().is_empty());
    let parameters = json::value(FinalizeParameters {
        prepared: prepared.to_string(),
        success: finished.exit_code == 0,
        result_summary: text::line(last_line.unwrap_or(line), 500),
        validated_learning: matches.get_flag("validated_learning"),
        commands_executed: [line],
        tests_executed: if only_tests(line) { vec![line] } else { Vec::new() },
    });
    in_new_context(matches, |context| ops::call(FINALIZE, context, parameters))
}
