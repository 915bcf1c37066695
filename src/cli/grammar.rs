//! The command line's grammar, made from the table of operations, and flags as parameters.

use std::fs::File;
use std::io::{self, IsTerminal};
use std::path::PathBuf;

use clap::builder::PossibleValuesParser;
use clap::{Arg, ArgAction, ArgMatches, Command, value_parser};
use serde_json::{Map, Value, json};

use crate::agents::{Agent, Profile};
use crate::base::capture::Capture;
use crate::base::{Error, IoContext, Result};
use crate::ops::parameters::{Kind, Parameter};
use crate::ops::{GROUPS, OPERATIONS, Operation};

pub fn command() -> Command {
    let flag = |name: &'static str| Arg::new(name).long(name).global(true).display_order(100);
    let mut root =
        Command::new("aictx")
            .about(env!("CARGO_PKG_DESCRIPTION"))
            .version(env!("CARGO_PKG_VERSION"))
            .disable_version_flag(true)
            .disable_help_subcommand(true)
            .infer_long_args(true)
            .args_override_self(true)
            .arg(
                Arg::new("version")
                    .short('v')
                    .short_alias('V')
                    .long("version")
                    .action(ArgAction::Version)
                    .help("Print the version"),
            )
            .arg(
                flag("repo")
                    .alias("root")
                    .value_name("PATH")
                    .value_parser(value_parser!(PathBuf))
                    .help("A folder in the repository [default: this one]"),
            )
            .arg(flag("json").action(ArgAction::SetTrue).help("Print JSON"))
            .arg(flag("session-id").value_name("ID").hide_short_help(true).help(
                "Keep this caller's baseline and session records apart [env: AICTX_SESSION_ID]",
            ));
    for operation in OPERATIONS {
        if operation.name == "observe" {
            root = root.subcommand(super::run::grammar());
        }
        root = insert(root, operation, "", operation.name);
    }
    let root = root
        .mut_subcommands(|group| {
            if group.get_name() == "internal" {
                group.subcommand(super::wrapped::grammar())
            } else if group.get_name() == "view" {
                group.arg(
                    Arg::new("open")
                        .long("open")
                        .action(ArgAction::SetTrue)
                        .help("Start the viewer instead, and open it in a browser"),
                )
            } else {
                group
            }
        })
        .args(
            ["banner", "no-banner"]
                .map(|name| Arg::new(name).long(name).action(ArgAction::SetTrue).hide(true)),
        )
        .subcommand(Command::new("advanced").about("List the other commands"));
    let stdio = Arg::new("stdio")
        .long("stdio")
        .action(ArgAction::SetTrue)
        .help("Accepted for editors that pass it");
    let parent = Arg::new("clientProcessId").long("clientProcessId").hide(true);
    root.subcommand(
        Command::new("lsp")
            .about("Serve an editor over standard input and output")
            .args([stdio, parent]),
    )
    .subcommands(for_agents())
    .subcommand(serve())
}

fn serve() -> Command {
    let port = Arg::new("port").long("port").value_name("N").value_parser(value_parser!(u16));
    let exec = Arg::new("allow-exec").long("allow-exec").action(ArgAction::SetTrue);
    Command::new("serve")
        .about("Serve the viewer and an HTTP API on this machine")
        .arg(port.help("The port; 0 picks a free one [default: `server_port`, else 8080]"))
        .arg(exec.help("Allow the operations that run a program"))
}

fn for_agents() -> [Command; 2] {
    let profile = Arg::new("profile")
        .long("profile")
        .value_name("PROFILE")
        .help("The set of tools [default: core]");
    let ignored = ["agent-id", "adapter-id"].map(|name| Arg::new(name).long(name).hide(true));
    let agent = Arg::new("agent").value_name("AGENT").required(true).help("The agent that runs it");
    let event = Arg::new("event")
        .value_name("EVENT")
        .required(true)
        .help("The agent's own name for the event");
    [
        Command::new("mcp-server")
            .about("Serve an agent with MCP over standard input and output")
            .arg(profile.value_parser(Profile::ALL.map(Profile::name)))
            .args(ignored),
        Command::new("hook")
            .about("Answer an agent's event, given on standard input; `init` sets this up")
            .args([agent.value_parser(Agent::ALL.map(Agent::name)), event]),
    ]
}

/// Adds an operation below `parent`, which stands for the words in `above`.
fn insert(parent: Command, operation: &Operation, above: &str, rest: &'static str) -> Command {
    let Some((word, rest)) = rest.split_once(' ') else {
        let signature = operation.signature();
        return parent.subcommand(
            Command::new(rest)
                .hide(operation.is_advanced && above.is_empty())
                .about(signature.help)
                .args(signature.parameters.iter().map(|parameter| {
                    // A person may pick the id instead.
                    argument(parameter).required(
                        parameter.required
                            && (parameter.name != "id" || operation.choices.is_none()),
                    )
                })),
        );
    };
    let words = format!("{above}{word}");
    let parent = match parent.find_subcommand(word) {
        Some(_) => parent,
        None => {
            let help = GROUPS.iter().find(|(name, _)| *name == words).map_or("", |(_, help)| help);
            parent.subcommand(
                Command::new(word)
                    .aliases((word == "session").then_some("sess"))
                    .hide(operation.is_advanced && above.is_empty())
                    .about(help)
                    .subcommand_required(true)
                    .arg_required_else_help(true),
            )
        }
    };
    parent.mut_subcommands(|group| match group.get_name() == word {
        true => insert(group, operation, &format!("{words} "), rest),
        false => group,
    })
}

pub fn argument(parameter: &Parameter) -> Arg {
    let Parameter { name, help, kind, .. } = parameter;
    let mut argument =
        Arg::new(name).help(help).required(parameter.required).hide(parameter.hidden);
    if !parameter.positional {
        argument = argument.long(name.replace('_', "-"));
    }
    let value = argument.clone().value_name(name.rsplit('_').next().unwrap_or(name).to_uppercase());
    match kind {
        Kind::Text | Kind::Texts if parameter.trailing => {
            value.num_args(1..).action(ArgAction::Append)
        }
        Kind::Switch => argument.action(ArgAction::SetTrue),
        Kind::Count => argument.value_name("N").value_parser(value_parser!(u64)),
        // An error such as `-150 != 150` may be the value.
        Kind::Text | Kind::Json => value.allow_hyphen_values(!parameter.positional),
        Kind::Number => {
            argument.value_name("N").allow_negative_numbers(true).value_parser(value_parser!(f64))
        }
        Kind::Integer => {
            argument.value_name("N").allow_negative_numbers(true).value_parser(value_parser!(i32))
        }
        Kind::Content { .. } => argument.value_name("FILE").value_parser(value_parser!(PathBuf)),
        Kind::Texts => argument.value_name("VALUE").num_args(0..).action(ArgAction::Append),
        Kind::Choice(choices) => value.value_parser(PossibleValuesParser::new(choices)),
    }
}

/// The commands that the first page of help leaves out.
pub fn advanced(root: &Command) -> String {
    let line = |command: &Command| {
        format!("  {:12} {}\n", command.get_name(), command.get_about().unwrap_or_default())
    };
    format!(
        "Commands:\n{}",
        root.get_subcommands()
            .filter(|command| command.is_hide_set())
            .map(line)
            .collect::<String>()
    )
}

/// The words of the command that was given, and its own matches.
pub fn chosen(mut matches: &ArgMatches) -> (String, &ArgMatches) {
    let mut words = Vec::new();
    while let Some((word, inner)) = matches.subcommand() {
        words.push(word);
        matches = inner;
    }
    (words.join(" "), matches)
}

pub fn parameters(operation: &Operation, matches: &ArgMatches) -> Result<Map<String, Value>> {
    let value = |Parameter { name, kind, trailing, .. }: Parameter| {
        let value = match kind {
            Kind::Text if trailing => json!(
                matches
                    .get_many::<String>(&name)
                    .map(|words| Vec::from_iter(words.cloned()).join(" "))
            ),
            Kind::Switch => json!(matches.get_flag(&name)),
            Kind::Count => json!(matches.get_one::<u64>(&name)),
            Kind::Text | Kind::Json | Kind::Choice(_) => json!(matches.get_one::<String>(&name)),
            Kind::Number => json!(matches.get_one::<f64>(&name)),
            Kind::Integer => json!(matches.get_one::<i32>(&name)),
            Kind::Content { defaults_to_stdin: false } if !matches.contains_id(&name) => {
                Value::Null
            }
            Kind::Content { .. } => content(matches.get_one(&name))?.into(),
            Kind::Texts => json!(matches.get_many::<String>(&name).map(Vec::from_iter)),
        };
        Ok((name, value))
    };
    operation.signature().parameters.into_iter().map(value).collect()
}

/// The text of a file, or of the standard input, with the middle of a huge one left out.
fn content(file: Option<&PathBuf>) -> Result<String> {
    let mut capture = Capture::default();
    match file.filter(|file| file.as_os_str() != "-") {
        Some(file) => File::open(file)
            .and_then(|mut opened| io::copy(&mut opened, &mut capture))
            .cannot("read", file)?,
        None if io::stdin().is_terminal() => {
            return Err(Error::usage(
                "there is no output to read",
                "pipe it in, or pass --output FILE",
            ));
        }
        None => io::copy(&mut io::stdin().lock(), &mut capture)
            .cannot("read", "the standard input".as_ref())?,
    };
    Ok(capture.into_text())
}

/// Clap takes any argument that starts with a dash for a flag. One whose first word is followed by
/// a space, such as a pasted `--- FAIL: TestParse`, is text, so it is moved behind a `--`.
pub fn with_text_last(mut arguments: Vec<std::ffi::OsString>) -> Vec<std::ffi::OsString> {
    let is_text = |text: &str| {
        text.starts_with('-')
            && text.split('=').next().is_some_and(|flag| flag.contains(char::is_whitespace))
    };
    let is_flag = |text: &str| text.starts_with("--") && !text.contains('=') && text != "--json";
    let found = arguments.windows(2).position(|pair| {
        is_text(&pair[1].to_string_lossy()) && !is_flag(&pair[0].to_string_lossy())
    });
    if let Some(index) = found.filter(|_| !arguments.iter().any(|argument| argument == "--")) {
        let text = arguments.remove(index + 1);
        arguments.extend(["--".into(), text]);
    }
    arguments
}
