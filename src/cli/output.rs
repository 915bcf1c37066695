//! Prints replies, warnings and errors.

use std::io;
use std::io::{IsTerminal, Write};
use std::process::ExitCode;

use console::style;
use serde::Serialize;

use super::terminal;
use crate::base::root::Root;
use crate::base::settings::Layered;
use crate::base::{Error, ErrorKind, IoContext, Result, text};
use crate::ops::{Json, Reply};
use crate::workspace::Context;

/// An error as `--json` prints it.
#[derive(Serialize)]
pub struct ErrorReply {
    pub error: Error,
}

/// Prints a reply as JSON, as blocks for a terminal, or as plain text for a pipe.
pub fn print_reply(context: &Context, reply: &dyn Reply, as_json: bool) -> Result<()> {
    if as_json {
        return print_json(reply);
    }
    for warning in reply.warnings() {
        warn(warning);
    }
    if io::stdout().is_terminal() {
        return print(&terminal::render(context, reply.blocks()));
    }
    print(&text::printable(&reply.text()))
}

pub fn print_json(value: &(impl Json + ?Sized)) -> Result<()> {
    print(&format!("{}\n", value.json()))
}

pub fn print(text: &str) -> Result<()> {
    match io::stdout().lock().write_all(text.as_bytes()) {
        // The reader, `head` for instance, has all that it wants.
        Err(cause) if cause.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.cannot("write", "the standard output".as_ref()),
    }
}

/// Prints the warnings about the settings. An error in them is left to the code that needs them.
pub fn warn_of_settings(root: &Root) {
    for warning in Layered::load(root).iter().flat_map(|settings| &settings.warnings) {
        warn(warning);
    }
}

fn warn(warning: &str) {
    let label = style("warning:").for_stderr().yellow();
    let _ = writeln!(io::stderr(), "{label} {}", text::printable(warning));
}

/// Prints an error, and returns the exit status for it: 2 for a usage error, and else 1.
pub fn fail(error: &Error, as_json: bool) -> ExitCode {
    let status = if error.kind == ErrorKind::Usage { 2 } else { 1 };
    let error = error.clone().cleaned();
    if as_json {
        let _ = print_json(&ErrorReply { error });
    } else {
        let error_label = style("error:").for_stderr().red().bold();
        let hint_label = style("hint:").for_stderr().dim();
        let Error { message, hint, .. } = error;
        let _ = writeln!(io::stderr(), "{error_label} {message}\n{hint_label} {hint}");
    }
    ExitCode::from(status)
}
