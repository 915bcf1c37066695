//! `aictx internal run-execution`: prepare, run a command, and finalize with what it showed.

use std::ffi::OsString;
use std::io;
use std::io::Write;
use std::process::ExitCode;

use clap::{Arg, ArgAction, ArgMatches, Command};
use serde_json::{Map, Value, json};

use super::{arguments, grammar, run};
use crate::base::{Result, Time, hash, process, text};
use crate::commands::shell::only_tests;
use crate::failures::record::{CommandRun, record_run};
use crate::ops;

pub const NAME: &str = "internal run-execution";
const PREPARE: &str = "internal execution prepare";
const FINALIZE: &str = "internal execution finalize";

pub fn grammar() -> Command {
    let flags = ops::named(PREPARE).into_iter().flat_map(|prepare| prepare.signature().parameters);
    let validated =
        Arg::new("validated_learning").long("validated-learning").action(ArgAction::SetTrue);
    Command::new("run-execution")
        .about("Run a command as one whole execution, from `prepare` to `finalize`")
        .args(flags.map(|flag| grammar::argument(&flag)))
        .mut_arg("execution_id", |id| id.required(false).default_value("auto"))
        .arg(validated.help("Store a strategy even if nothing was edited"))
        .arg(run::words().last(true))
}

pub fn execute(matches: &ArgMatches) -> Result<ExitCode> {
    let call = |name: &str, parameters: Map<String, Value>| {
        let operation = ops::named(name).ok_or_else(|| crate::base::Error::internal(name))?;
        super::with_context(NAME, matches, None, Default::default(), |context| {
            Ok(operation.call(context, parameters)?.json())
        })
    };
    let mut parameters = ops::named(PREPARE)
        .map(|prepare| arguments::parameters(prepare, matches))
        .transpose()?
        .unwrap_or_default();
    if parameters["execution_id"] == "auto" {
        parameters["execution_id"] = json!(format!("exec-{}", hash::random_id()));
    }
    let prepared = call(PREPARE, parameters)?;

    let words: Vec<&OsString> = matches.get_many("command").into_iter().flatten().collect();
    let (line, started) = (run::line(&words), Time::real());
    let (code, stdout, stderr) = match process::capture(&mut run::command(matches, &words), &[]) {
        Ok(output) => (process::exit_code(output.status), output.stdout, output.stderr),
        Err(cause) => (
            run::code_of(&cause),
            Vec::new(),
            format!("cannot run {}: {cause}\n", words[0].display()).into_bytes(),
        ),
    };
    let [out, err] = [&stdout, &stderr].map(|bytes| String::from_utf8_lossy(bytes).into_owned());
    let output = format!("{out}{err}");
    let summary =
        text::line(output.lines().rfind(|line| !line.trim().is_empty()).unwrap_or(&line), 500);
    let observe = CommandRun {
        folder: None,
        command: &line,
        exit_code: Some(code),
        output: &output,
        commit: None,
        started: Some(started),
    };
    let ending = json!({
        "prepared": prepared.to_string(), "success": code == 0, "result_summary": summary,
        "validated_learning": matches.get_flag("validated_learning"), "commands_executed": [line],
        "tests_executed": Vec::from_iter(only_tests(&line).then_some(&line)),
    });
    let finalized = super::with_context(NAME, matches, None, Default::default(), |context| {
        record_run(context, observe).map(drop)
    })
    .and_then(|()| call(FINALIZE, serde_json::from_value(ending).unwrap_or_default()))
    .unwrap_or_else(|error| json!({"error": error}));
    if matches.get_flag("json") {
        let command: Vec<_> = words.iter().map(|word| word.to_string_lossy()).collect();
        let id = &prepared["envelope"]["execution_id"];
        super::print(&format!(
            "{}\n",
            json!({"execution_id": id, "command": command, "exit_code": code, "stdout": out, "stderr": err, "prepared": prepared, "finalized": finalized})
        ))?;
    } else {
        let said = finalized["agent_summary_text"]
            .as_str()
            .or(finalized["error"]["message"].as_str())
            .unwrap_or_default();
        let _ = io::stdout()
            .write_all(&stdout)
            .and(io::stderr().write_all(&[&stderr, said.as_bytes()].concat()));
    }
    Ok(ExitCode::from(code as u8))
}
