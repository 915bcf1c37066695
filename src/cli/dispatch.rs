//! Parses the program's arguments, and runs the command or tells `main` which server to start.

use std::ffi::OsString;
use std::io;
use std::io::IsTerminal;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{ArgMatches, Command};

use super::call::call;
use super::output::{fail, print, warn_of_settings};
use super::{arguments, chat, grammar, manual, other_names, run_execution};
use crate::base::root::Root;
use crate::base::{Error, IoContext, Result, path, settings, text};
use crate::ops;
use crate::setup::{Profile, Shell};

/// What `main` should do next.
pub enum Outcome {
    Exit(ExitCode),
    /// Start the language server.
    ServeEditor,
    /// Start the MCP server.
    ServeAgent {
        profile: Profile,
        folder: Option<PathBuf>,
        session: Option<String>,
        is_text: bool,
    },
    /// Start the viewer and the HTTP API.
    ServeHttp {
        folder: PathBuf,
        port: Option<u16>,
        allows_exec: bool,
        opens_browser: bool,
        as_json: bool,
    },
    /// Answer one event of an agent.
    Hook {
        agent: String,
        event: String,
    },
}

pub fn run() -> Outcome {
    let mut arguments: Vec<OsString> = std::env::args_os().collect();
    if arguments.first().and_then(|name| name.to_str()).is_some_and(Shell::stands_in_for) {
        arguments.splice(..0, ["aictx", "run", "--auto", "--"].map(OsString::from));
    }
    let arguments = arguments::with_text_last(other_names::replace(arguments));
    let all_words: Vec<String> =
        arguments.iter().map(|word| word.to_string_lossy().into_owned()).collect();
    let words = all_words.get(1..).unwrap_or_default();
    if let Some(hook) = hook_call(words) {
        return hook;
    }
    let narrow = words.first().and_then(|word| grammar::starting_with(word));
    let mut root = narrow.unwrap_or_else(grammar::command);
    let matches = match root.try_get_matches_from_mut(arguments) {
        Ok(matches) => matches,
        Err(error) => return Outcome::Exit(report_parse_error(&error, words)),
    };
    let (name, matches) = arguments::chosen(&matches);
    let name = if name.is_empty() { ops::DEFAULT_OPERATION } else { &name };
    set_config_file(matches)
        .and_then(|()| dispatch(name, matches, &root))
        .unwrap_or_else(|error| Outcome::Exit(fail(&error, matches.get_flag("json"))))
}

/// Recognises `aictx hook` without the grammar, because a hook must neither fail on its arguments
/// nor spend time on building the other commands. A person who wants its help gets `None`.
fn hook_call(words: &[String]) -> Option<Outcome> {
    let word = |index: usize| words.get(index).map_or("", String::as_str);
    let wants_help =
        || ["--help", "-h"].contains(&word(1)) || (words.len() == 1 && io::stdin().is_terminal());
    if word(0) != "hook" || wants_help() {
        return None;
    }
    Some(Outcome::Hook { agent: word(1).into(), event: word(2).into() })
}

/// Prints a usage error, or the help or version that clap also reports as an error.
fn report_parse_error(error: &clap::Error, words: &[String]) -> ExitCode {
    let as_json = words.iter().take_while(|word| *word != "--").any(|word| word == "--json");
    if let Some(error) = retired_parameter_error(words) {
        return fail(&error, as_json);
    }
    if as_json && error.use_stderr() {
        let rendered = error.render().to_string();
        let cause = rendered.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default();
        let hint = "add --help to the command to see its flags";
        return fail(&Error::usage(text::line(cause, 400), hint), true);
    }
    let _ = error.print();
    ExitCode::from(error.exit_code() as u8)
}

/// The error for a retired parameter that follows the first word of its operation, as `--NAME` or
/// as `NAME=`.
fn retired_parameter_error(words: &[String]) -> Option<Error> {
    ops::OPERATIONS.iter().find_map(|operation| {
        let retired = operation.retired_parameter?;
        let first_word = operation.name.split(' ').next()?;
        let spellings = [format!("--{}", retired.name), format!("{}=", retired.name)];
        let mut rest = words.iter().skip_while(|word| *word != first_word);
        rest.any(|word| spellings.iter().any(|start| word.starts_with(start))).then(retired.error)
    })
}

/// Puts `--config-file` in the environment, where the settings and our child processes find it.
fn set_config_file(matches: &ArgMatches) -> Result<()> {
    if let Some(file) = matches.get_one::<PathBuf>("config-file") {
        let path = path::canonical(file).cannot("read", file)?;
        // SAFETY: no other thread has been started yet.
        unsafe { std::env::set_var(settings::NAMED_FILE, path) };
    }
    Ok(())
}

/// `name` is that of an operation, or of a command that only the command line has.
fn dispatch(name: &str, matches: &ArgMatches, root: &Command) -> Result<Outcome> {
    let as_json = matches.get_flag("json");
    let folder = matches.get_one::<PathBuf>("repo").cloned().unwrap_or_else(|| ".".into());
    if let Some(operation) = ops::named(name) {
        if operation.has_viewer && matches.get_flag("open") {
            return Ok(Outcome::ServeHttp {
                folder,
                port: Some(0),
                allows_exec: false,
                opens_browser: true,
                as_json,
            });
        }
        return call(operation, matches).map(Outcome::Exit);
    }
    let text = |flag| matches.get_one::<String>(flag).cloned();
    let print_and_exit = |text: String| print(&text).map(|()| Outcome::Exit(ExitCode::SUCCESS));
    match name {
        "serve" => {
            if let Ok(root) = Root::find(&folder) {
                warn_of_settings(&root);
            }
            Ok(Outcome::ServeHttp {
                folder,
                port: matches.get_one("port").copied(),
                allows_exec: matches.get_flag("allow-exec"),
                opens_browser: false,
                as_json,
            })
        }
        "lsp" => Ok(Outcome::ServeEditor),
        "mcp-server" => Ok(Outcome::ServeAgent {
            profile: text("profile").and_then(|name| Profile::named(&name)).unwrap_or_default(),
            folder: matches.get_one::<PathBuf>("repo").cloned(),
            session: text("session-id"),
            is_text: matches.get_flag("text"),
        }),
        "hook" => Ok(Outcome::Hook {
            agent: text("agent").unwrap_or_default(),
            event: text("event").unwrap_or_default(),
        }),
        "run" => Ok(Outcome::Exit(super::run::run(matches))),
        "chat" => chat::run(matches).map(Outcome::Exit),
        run_execution::NAME => run_execution::execute(matches).map(Outcome::Exit),
        "completions" => print_and_exit(manual::completions(grammar::command(), matches)),
        "shell-init" => {
            let named = text("shell").and_then(|name| name.parse().ok());
            let shell = named.or_else(Shell::from_environment).ok_or_else(|| {
                Error::usage(
                    "$SHELL is not bash, zsh, fish or pwsh",
                    "name one: aictx shell-init bash",
                )
            })?;
            print_and_exit(shell.script()?)
        }
        "man" => print_and_exit(manual::page(grammar::command())),
        _ => print_and_exit(manual::advanced(root)),
    }
}
