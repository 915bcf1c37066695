//! The command line: read the flags, call an operation, print its reply.

mod grammar;
mod run;
mod wrapped;

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::ArgMatches;
use serde_json::{Value, json};

use crate::agents::Profile;
use crate::base::root::Root;
use crate::base::{Error, ErrorKind, IoContext, Result, text};
use crate::ops::{self, Operation, Reply};
use crate::workspace::{Caller, Snapshot, Workspace};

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
    let arguments = grammar::with_text_last(std::env::args_os().collect());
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
    let (name, matches) = grammar::chosen(&matches);
    let wants_json = matches.get_flag("json");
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
        (None, wrapped::NAME) => wrapped::execute(matches),
        (None, "advanced") => print(&grammar::advanced(&command)).map(done),
        (None, _) => print(&command.render_help().to_string()).map(done),
    };
    Outcome::Exit(status.unwrap_or_else(|error| fail(&error, wants_json)))
}

fn call(operation: &Operation, matches: &ArgMatches) -> Result<ExitCode> {
    let (mut parameters, as_json) =
        (grammar::parameters(operation, matches)?, matches.get_flag("json"));
    let named_repo = operation.repo_in.and_then(|(name, pointer)| {
        let content: Value = serde_json::from_str(parameters.get(name)?.as_str()?).ok()?;
        content.pointer(pointer)?.as_str().map(PathBuf::from)
    });
    with_snapshot(operation.name, matches, named_repo, |snapshot| {
        let is_named = ["id", "session", "from"]
            .iter()
            .any(|key| parameters.get(*key).is_some_and(Value::is_string));
        if let Some(choices) = operation.choices.filter(|_| snapshot.has_terminal && !is_named) {
            parameters.insert("id".into(), json!(pick(choices(snapshot))?));
        }
        let mut reply = operation.call(snapshot, parameters.clone())?;
        print_reply(&*reply, as_json)?;
        if reply.needs_yes() && !as_json && is_agreed() {
            parameters.insert("yes".into(), true.into());
            reply = operation.call(snapshot, parameters)?;
            print_reply(&*reply, as_json)?;
        }
        Ok(ExitCode::from(reply.status()))
    })
}

/// `None` if there is nothing to pick from.
fn pick(mut choices: Vec<(String, String)>) -> Result<Option<String>> {
    if choices.is_empty() {
        return Ok(None);
    }
    let lines = choices.iter().map(|(_, line)| text::line(line, 200));
    let picked = dialoguer::Select::new()
        .with_prompt("Which one?")
        .items(lines)
        .default(0)
        .max_length(15)
        .interact_opt();
    let nothing =
        || Error::new(ErrorKind::Cancelled, "nothing was picked", "run it again, or give an id");
    Ok(Some(choices.swap_remove(picked.ok().flatten().ok_or_else(nothing)?).0))
}

/// With no terminal there is nobody to ask, and the answer is no.
fn is_agreed() -> bool {
    let mut answer = String::new();
    if io::stdin().is_terminal() {
        let _ =
            write!(io::stderr(), "Go on? [y/N] ").and_then(|()| io::stdin().read_line(&mut answer));
    }
    let agreed = ["y", "yes"].contains(&answer.trim().to_lowercase().as_str());
    if !agreed {
        let _ = writeln!(io::stderr(), "Nothing was done; --yes does it without asking.");
    }
    agreed
}

/// The repository is that of `--repo`, else `named`, else that of the current folder.
fn with_snapshot<T>(
    name: &str,
    matches: &ArgMatches,
    named: Option<PathBuf>,
    work: impl FnOnce(&Snapshot) -> Result<T>,
) -> Result<T> {
    let start = matches.get_one::<PathBuf>("repo").cloned().or(named).unwrap_or_else(|| ".".into());
    // The process is about to end, and freeing a large map piece by piece would only delay that.
    let workspace = Box::leak(Box::new(Workspace::for_command(Root::find(&start)?)));
    let session = matches.get_one::<String>("session-id").cloned();
    let is_for_person = !matches.get_flag("json");
    let has_terminal = is_for_person && io::stdin().is_terminal() && io::stdout().is_terminal();
    let mut caller =
        Caller { folder: start.canonicalize().ok(), session, has_terminal, ..Caller::default() };
    if ops::named(name).is_some_and(|operation| operation.access == ops::Access::Exec) {
        caller.control.cancel_on_signals();
        caller.control.listener = is_for_person
            .then_some(|said| drop(print(&format!("{}\n", text::printable(said.trim_end())))));
    }
    work(&ops::snapshot(workspace, caller, name)?)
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

pub fn fail(error: &Error, as_json: bool) -> ExitCode {
    let error = error.clone().cleaned();
    if as_json {
        let _ = print(&format!("{}\n", json!({"error": error})));
    } else {
        let _ = writeln!(io::stderr(), "error: {}\nhint: {}", error.message, error.hint);
    }
    ExitCode::from(if error.kind == ErrorKind::Usage { 2 } else { 1 })
}
