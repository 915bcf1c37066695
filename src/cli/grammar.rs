//! The command line's grammar: a command for each operation, and the few that only it has.

use std::path::PathBuf;

use clap::{Arg, ArgAction, Command, value_parser};

use super::{arguments, chat, manual, other_names, run, run_execution};
use crate::base::agent::Agent;
use crate::ops::parameters::Parameter;
use crate::ops::{GROUPS, OPERATIONS, Operation};
use crate::setup::{Profile, Shell};

pub fn command() -> Command {
    with_operations(OPERATIONS.iter())
}

/// The grammar of only the operations that start with a word, if any do. Building them all takes a
/// tenth of a query's time.
pub fn starting_with(word: &str) -> Option<Command> {
    let starts = |operation: &&Operation| operation.name.split(' ').next() == Some(word);
    OPERATIONS.iter().find(starts).map(|_| with_operations(OPERATIONS.iter().filter(starts)))
}

fn with_operations(operations: impl Iterator<Item = &'static Operation>) -> Command {
    // Without `bin_name`, help on Windows would say `aictx.exe`.
    let mut root = Command::new("aictx")
        .bin_name("aictx")
        .about(env!("CARGO_PKG_DESCRIPTION"))
        .after_help(other_names::HELP)
        .version(env!("CARGO_PKG_VERSION"))
        .disable_version_flag(true)
        .disable_help_subcommand(true)
        .infer_long_args(true)
        .args_override_self(true)
        .args(top_level_flags());
    for operation in operations {
        if operation.has_run_command {
            root = root.subcommand(run::grammar());
        }
        root = insert(root, operation.name, operation_command(operation), operation.is_advanced);
    }
    insert(root, run_execution::NAME, run_execution::grammar(), true)
        .subcommand(Command::new("advanced").about("List the other commands"))
        .subcommands([chat::grammar(), lsp(), mcp_server(), hook(), serve(), shell_init()])
        .subcommands(manual::grammar())
}

fn shell_init() -> Command {
    let shell = Arg::new("shell").value_name("SHELL").value_parser(Shell::NAMES);
    Command::new("shell-init")
        .about("Print the script with which a shell observes your test runs")
        .arg(shell.help("The shell [default: that of $SHELL]"))
}

fn switch(name: &'static str) -> Arg {
    Arg::new(name).long(name).action(ArgAction::SetTrue)
}

fn top_level_flags() -> [Arg; 7] {
    let global = |name: &'static str| Arg::new(name).long(name).global(true).display_order(100);
    [
        Arg::new("version")
            .short('v')
            .short_alias('V')
            .long("version")
            .action(ArgAction::Version)
            .help("Print the version"),
        global("repo")
            .alias("root")
            .value_name("PATH")
            .value_parser(value_parser!(PathBuf))
            .help("A folder in the repository [default: this one]"),
        global("json").action(ArgAction::SetTrue).help("Print JSON"),
        global("config-file")
            .value_name("FILE")
            .value_parser(value_parser!(PathBuf))
            .hide_short_help(true)
            .help("Settings that win over yours and the repository's [env: AICTX_CONFIG_FILE]"),
        global("session-id")
            .value_name("ID")
            .hide_short_help(true)
            .help("Keep this caller's baseline and session records apart [env: AICTX_SESSION_ID]"),
        // These two are accepted for the sake of older scripts, and have no effect.
        switch("banner").hide(true),
        switch("no-banner").hide(true),
    ]
}

/// The command for the last word of an operation's name.
fn operation_command(operation: &Operation) -> Command {
    let signature = operation.signature();
    let mut help = signature.help;
    if operation.prints_json {
        help += "; prints JSON";
    }
    let argument = |parameter: &Parameter| {
        let may_be_picked = parameter.name == "id" && operation.choices.is_some();
        let may_be_left_out = may_be_picked || parameter.takes_words;
        arguments::grammar(parameter).required(parameter.required && !may_be_left_out)
    };
    let word = operation.name.rsplit(' ').next().unwrap_or_default();
    let command = Command::new(word).about(help).args(signature.parameters.iter().map(argument));
    let command = command.args(signature.parameters.iter().filter_map(arguments::paths_grammar));
    let command = command.args(signature.parameters.iter().filter_map(arguments::words_grammar));
    if !operation.has_viewer {
        return command;
    }
    command.arg(switch("open").help("Start the viewer instead, and open it in a browser"))
}

/// Adds the command whose full name is `name`, and any missing group above it. `is_advanced` hides
/// its first word from the help, unless an earlier command has added that word.
fn insert(root: Command, name: &'static str, command: Command, is_advanced: bool) -> Command {
    insert_below(root, name, 0, command, is_advanced)
}

/// `parent` stands for the words of `name` before the byte `start`.
fn insert_below(
    mut parent: Command,
    name: &'static str,
    start: usize,
    command: Command,
    is_hidden: bool,
) -> Command {
    let Some((word, _)) = name[start..].split_once(' ') else {
        return parent.subcommand(command.hide(is_hidden));
    };
    let end = start + word.len();
    if parent.find_subcommand(word).is_none() {
        parent = parent.subcommand(group_command(&name[..end], word).hide(is_hidden));
    }
    // `mut_subcommand` would move the group to the end of the list.
    let mut command = Some(command);
    parent.mut_subcommands(|group| match command.take_if(|_| group.get_name() == word) {
        Some(command) => insert_below(group, name, end + 1, command, false),
        None => group,
    })
}

/// `word` is the last word of the group's `name`.
fn group_command(name: &str, word: &'static str) -> Command {
    let group = GROUPS.iter().find(|group| group.name == name);
    Command::new(word)
        .aliases(group.and_then(|group| group.alias))
        .about(group.map_or("", |group| group.help))
        .subcommand_required(true)
        .arg_required_else_help(true)
}

fn lsp() -> Command {
    Command::new("lsp")
        .about("Serve an editor over standard input and output")
        .arg(switch("stdio").help("Accepted for editors that pass it"))
        .arg(Arg::new("clientProcessId").long("clientProcessId").hide(true))
}

fn mcp_server() -> Command {
    let profile = Arg::new("profile")
        .long("profile")
        .value_name("PROFILE")
        .help("The set of tools [default: core]")
        .value_parser(Profile::ALL.map(Profile::name));
    let ignored = ["agent-id", "adapter-id"].map(|name| Arg::new(name).long(name).hide(true));
    Command::new("mcp-server")
        .about("Serve an agent with MCP over standard input and output")
        .arg(profile)
        .arg(
            Arg::new("text")
                .long("text")
                .action(ArgAction::SetTrue)
                .help("Answer in the short text that a person gets, and not in JSON"),
        )
        .args(ignored)
}

fn hook() -> Command {
    let agent = Arg::new("agent")
        .value_name("AGENT")
        .required(true)
        .help("The agent that runs it")
        .value_parser(Agent::ALL.map(Agent::name));
    let event = Arg::new("event")
        .value_name("EVENT")
        .required(true)
        .help("The agent's own name for the event");
    Command::new("hook")
        .about("Answer an agent's event, given on standard input; `init` sets this up")
        .args([agent, event])
}

fn serve() -> Command {
    let port = Arg::new("port").long("port").value_name("N").value_parser(value_parser!(u16));
    Command::new("serve")
        .about("Serve the viewer and an HTTP API on this machine")
        .arg(port.help("The port; 0 picks a free one [default: `server_port`, else 8080]"))
        .arg(switch("allow-exec").help("Allow the operations that run a program"))
}
