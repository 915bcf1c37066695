//! The command line: read the flags, call an operation, print its reply.

mod arguments;
mod grammar;
mod manual;
mod run;
mod run_execution;
mod terminal;

use std::io;
use std::io::{IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::ArgMatches;
use console::style;
use serde_json::{Value, json};

use self::terminal::progress::Progress;
use self::terminal::prompt::{is_agreed, pick};
use crate::base::control::Control;
use crate::base::root::Root;
use crate::base::settings::Layered;
use crate::base::{Error, ErrorKind, IoContext, Result, settings, text};
use crate::ops;
use crate::ops::{Operation, Reply};
use crate::setup::Profile;
use crate::workspace::{Caller, Context, Workspace};

/// What the command line asks of `main`.
pub enum Outcome {
    Exit(ExitCode),
    ServeEditor,
    ServeAgent {
        profile: Profile,
        folder: PathBuf,
        session: Option<String>,
    },
    ServeHttp {
        folder: PathBuf,
        port: Option<u16>,
        allows_exec: bool,
        opens_browser: bool,
        as_json: bool,
    },
    Hook {
        agent: String,
        event: String,
    },
}

pub fn run() -> Outcome {
    let arguments = arguments::with_text_last(std::env::args_os().collect());
    // A hook may neither fail on its arguments, nor spend time on the grammar of the other commands.
    let word = |index: usize| {
        arguments.get(index).map(|word| word.to_string_lossy().into_owned()).unwrap_or_default()
    };
    if word(1) == "hook"
        && !["--help", "-h"].contains(&word(2).as_str())
        && (arguments.len() > 2 || !io::stdin().is_terminal())
    {
        return Outcome::Hook { agent: word(2), event: word(3) };
    }
    let wants_json =
        arguments.iter().take_while(|argument| *argument != "--").any(|a| a == "--json");
    let words = Vec::from_iter((1..arguments.len()).map(word));
    let is_old_think = words
        .iter()
        .skip_while(|word| *word != "think")
        .any(|word| word.starts_with("thought=") || word.starts_with("--thought"));
    let mut command = grammar::command();
    let matches = match command.try_get_matches_from_mut(arguments) {
        Ok(matches) => matches,
        Err(_) if is_old_think => return Outcome::Exit(fail(&ops::old_think_form(), wants_json)),
        Err(error) if error.use_stderr() && wants_json => {
            return Outcome::Exit(fail(&usage_error(&error), true));
        }
        Err(error) => {
            let _ = error.print();
            return Outcome::Exit(ExitCode::from(error.exit_code() as u8));
        }
    };
    let (name, matches) = arguments::chosen(&matches);
    let wants_json = matches.get_flag("json");
    let name = if name.is_empty() { "overview".into() } else { name };
    if let Err(error) = take_config_file(matches) {
        return Outcome::Exit(fail(&error, wants_json));
    }
    let done = |()| ExitCode::SUCCESS;
    let folder = matches.get_one::<PathBuf>("repo").cloned().unwrap_or_else(|| ".".into());
    let status = match (ops::named(&name), name.as_str()) {
        (_, "view") if matches.get_flag("open") => {
            return Outcome::ServeHttp {
                folder,
                port: Some(0),
                allows_exec: false,
                opens_browser: true,
                as_json: wants_json,
            };
        }
        (None, "serve") => {
            Root::find(&folder).iter().for_each(warn_of_settings);
            let (port, allows_exec) =
                (matches.get_one("port").copied(), matches.get_flag("allow-exec"));
            return Outcome::ServeHttp {
                folder,
                port,
                allows_exec,
                opens_browser: false,
                as_json: wants_json,
            };
        }
        (Some(operation), _) => call(operation, matches),
        (None, "lsp") => return Outcome::ServeEditor,
        (None, "mcp-server") => {
            let text = |name| matches.get_one::<String>(name).cloned();
            let profile =
                text("profile").and_then(|name| Profile::named(&name)).unwrap_or_default();
            return Outcome::ServeAgent { profile, folder, session: text("session-id") };
        }
        (None, "hook") => {
            let [agent, event] = ["agent", "event"]
                .map(|name| matches.get_one::<String>(name).cloned().unwrap_or_default());
            return Outcome::Hook { agent, event };
        }
        (None, "run") => Ok(run::run(matches)),
        (None, run_execution::NAME) => run_execution::execute(matches),
        (None, "completions") => print(&manual::completions(matches)).map(done),
        (None, "man") => print(&manual::page()).map(done),
        (None, _) => print(&manual::advanced(&command)).map(done),
    };
    Outcome::Exit(status.unwrap_or_else(|error| fail(&error, wants_json)))
}

/// Puts `--config-file` in the environment, where the settings and our child processes find it.
fn take_config_file(matches: &ArgMatches) -> Result<()> {
    if let Some(file) = matches.get_one::<PathBuf>("config-file") {
        let path = file.canonicalize().cannot("read", file)?;
        // SAFETY: no other thread has been started yet.
        unsafe { std::env::set_var(settings::NAMED_FILE, path) };
    }
    Ok(())
}

/// A fault that is worse than a warning is left to whoever needs the settings.
fn warn_of_settings(root: &Root) {
    Layered::of(root).iter().flat_map(|all| &all.warnings).for_each(|warning| warn(warning));
}

fn warn(warning: &str) {
    let _ = writeln!(
        io::stderr(),
        "{} {}",
        style("warning:").for_stderr().yellow(),
        text::printable(warning)
    );
}

fn call(operation: &Operation, matches: &ArgMatches) -> Result<ExitCode> {
    let (mut parameters, as_json) =
        (arguments::parameters(operation, matches)?, matches.get_flag("json"));
    let named_repo = operation.repo_in.and_then(|(name, pointer)| {
        let content: Value = serde_json::from_str(parameters.get(name)?.as_str()?).ok()?;
        content.pointer(pointer)?.as_str().map(PathBuf::from)
    });
    // An agent that runs here has the terminal to itself.
    let progress = Progress::new(!as_json && !operation.name.starts_with("session"));
    let control = progress.sink().map(Control::reporting_to).unwrap_or_default();
    with_context(operation.name, matches, named_repo, control, |context| {
        if operation.access == ops::Access::Exec || operation.name == "overview" {
            warn_of_settings(context.root);
        }
        let is_named = ["id", "session", "from"]
            .iter()
            .any(|key| parameters.get(*key).is_some_and(Value::is_string));
        if let Some(choices) = operation.choices.filter(|_| context.has_terminal && !is_named) {
            parameters.insert("id".into(), json!(pick(choices(context), &context.control)?));
        }
        let mut reply = progress.during(|| operation.call(context, parameters.clone()))?;
        print_reply(context, &*reply, as_json)?;
        if reply.needs_yes() && !as_json && is_agreed() {
            parameters.insert("yes".into(), true.into());
            reply = operation.call(context, parameters)?;
            print_reply(context, &*reply, as_json)?;
        }
        Ok(ExitCode::from(reply.status()))
    })
}

/// The repository is that of `--repo`, else `named`, else that of the current folder.
fn with_context<T>(
    name: &str,
    matches: &ArgMatches,
    named: Option<PathBuf>,
    control: Control,
    work: impl FnOnce(&Context) -> Result<T>,
) -> Result<T> {
    let start = matches.get_one::<PathBuf>("repo").cloned().or(named).unwrap_or_else(|| ".".into());
    // The process is about to end, and freeing a large map piece by piece would only delay that.
    let workspace = Box::leak(Box::new(Workspace::for_command(Root::find(&start)?)));
    let session = matches.get_one::<String>("session-id").cloned();
    let is_for_person = !matches.get_flag("json");
    let has_terminal = is_for_person && io::stdin().is_terminal() && io::stdout().is_terminal();
    let mut caller = Caller {
        folder: start.canonicalize().ok(),
        session,
        has_terminal,
        control,
        ..Caller::default()
    };
    if ops::named(name).is_some_and(|operation| operation.access == ops::Access::Exec) {
        caller.control.cancel_on_signals();
        caller.control.listener = is_for_person
            .then_some(|said| drop(print(&format!("{}\n", text::printable(said.trim_end())))));
    }
    work(&ops::context(workspace, caller, name)?)
}

fn print_reply(context: &Context, reply: &dyn Reply, as_json: bool) -> Result<()> {
    if as_json {
        return print(&format!("{}\n", reply.json()));
    }
    reply.warnings().iter().for_each(|warning| warn(warning));
    if io::stdout().is_terminal() {
        return print(&terminal::render(context, reply.blocks()));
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

pub fn fail(error: &Error, as_json: bool) -> ExitCode {
    let error = error.clone().cleaned();
    if as_json {
        let _ = print(&format!("{}\n", json!({"error": error})));
    } else {
        let (fault, hint) =
            (style("error:").for_stderr().red().bold(), style("hint:").for_stderr().dim());
        let _ = writeln!(io::stderr(), "{fault} {}\n{hint} {}", error.message, error.hint);
    }
    ExitCode::from(if error.kind == ErrorKind::Usage { 2 } else { 1 })
}
