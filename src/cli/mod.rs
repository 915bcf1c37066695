//! The command line: read the flags, call an operation, print its reply.

mod grammar;
mod run;

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::ArgMatches;
use serde_json::json;

use crate::base::root::Root;
use crate::base::{Error, ErrorKind, IoContext, Result, redact, text};
use crate::ops::{OPERATIONS, Operation, Reply};
use crate::workspace::{Caller, Snapshot, Workspace};

/// What the command line asks of `main`.
pub enum Outcome {
    Exit(ExitCode),
    ServeEditor,
}

pub fn run() -> Outcome {
    let arguments = grammar::with_text_last(std::env::args_os().collect());
    let wants_json =
        arguments.iter().take_while(|argument| *argument != "--").any(|a| a == "--json");
    let mut command = grammar::command();
    let matches = match command.try_get_matches_from_mut(arguments) {
        Ok(matches) => matches,
        Err(error) if error.use_stderr() && wants_json => {
            return Outcome::Exit(fail(&usage_error(&error), true));
        }
        Err(error) => {
            let _ = error.print();
            return Outcome::Exit(ExitCode::from(error.exit_code() as u8));
        }
    };
    let (name, matches) = grammar::chosen(&matches);
    let wants_json = matches.get_flag("json");
    let printed = match OPERATIONS.iter().find(|operation| operation.name == name) {
        Some(operation) => {
            call(operation, matches).and_then(|reply| print_reply(&*reply, wants_json))
        }
        None if name == "lsp" => return Outcome::ServeEditor,
        None if name == "run" => return Outcome::Exit(run::run(matches)),
        None => print(&command.render_help().to_string()),
    };
    Outcome::Exit(printed.map_or_else(|error| fail(&error, wants_json), |()| ExitCode::SUCCESS))
}

fn call(operation: &Operation, matches: &ArgMatches) -> Result<Box<dyn Reply>> {
    with_snapshot(matches, |snapshot| {
        operation.call(snapshot, grammar::parameters(operation, matches)?)
    })
}

fn with_snapshot<T>(matches: &ArgMatches, work: impl FnOnce(&Snapshot) -> Result<T>) -> Result<T> {
    let start = matches.get_one::<PathBuf>("repo").cloned().unwrap_or_else(|| ".".into());
    // The process is about to end, and freeing a large map piece by piece would only delay that.
    let workspace = Box::leak(Box::new(Workspace::for_command(Root::find(&start)?)));
    let session = matches.get_one::<String>("session-id").cloned();
    let caller = Caller { folder: start.canonicalize().ok(), session, ..Caller::default() };
    work(&workspace.snapshot(caller)?)
}

fn print_reply(reply: &dyn Reply, as_json: bool) -> Result<()> {
    if as_json {
        return print(&format!("{}\n", reply.json()));
    }
    for warning in reply.warnings() {
        let _ = writeln!(io::stderr(), "warning: {}", text::printable(warning));
    }
    print(&text::printable(&reply.text()))
}

fn print(text: &str) -> Result<()> {
    match io::stdout().lock().write_all(text.as_bytes()) {
        // The reader, `head` for instance, has all that it wants.
        Err(cause) if cause.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.cannot("write", "the standard output".as_ref()),
    }
}

fn usage_error(error: &clap::Error) -> Error {
    let rendered = error.render().to_string();
    let cause = rendered.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default();
    Error::usage(text::line(cause, 400), "add --help to the command to see its flags")
}

fn fail(error: &Error, as_json: bool) -> ExitCode {
    let clean = |text: &str| text::line(&redact::text(text), 1000);
    let error = Error::new(error.kind, clean(&error.message), clean(&error.hint));
    if as_json {
        let _ = print(&format!("{}\n", json!({"error": error})));
    } else {
        let _ = writeln!(io::stderr(), "error: {}\nhint: {}", error.message, error.hint);
    }
    ExitCode::from(if error.kind == ErrorKind::Usage { 2 } else { 1 })
}
