//! The command line's grammar, made from the table of operations.

use std::path::PathBuf;

use clap::builder::PossibleValuesParser;
use clap::{Arg, ArgAction, Command, value_parser};

use crate::base::agent::Agent;
use crate::ops::parameters::{Kind, Parameter};
use crate::ops::{GROUPS, OPERATIONS, Operation};
use crate::setup::Profile;

pub fn command() -> Command {
    let flag = |name: &'static str| Arg::new(name).long(name).global(true).display_order(100);
    let mut root = Command::new("aictx")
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
        .arg(
            flag("config-file")
                .value_name("FILE")
                .value_parser(value_parser!(PathBuf))
                .hide_short_help(true)
                .help("Settings that win over yours and the repository's [env: AICTX_CONFIG_FILE]"),
        )
        .arg(
            flag("session-id").value_name("ID").hide_short_help(true).help(
                "Keep this caller's baseline and session records apart [env: AICTX_SESSION_ID]",
            ),
        );
    for operation in OPERATIONS {
        if operation.name == "observe" {
            root = root.subcommand(super::run::grammar());
        }
        root = insert(root, operation, "", operation.name);
    }
    let root = root
        .mut_subcommands(|group| {
            if group.get_name() == "internal" {
                group.subcommand(super::run_execution::grammar())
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
    .subcommands(super::manual::grammar())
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
