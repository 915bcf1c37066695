//! Documents that are generated from the grammar: shell completions, the man page, and the list
//! that `aictx advanced` prints. Each function takes the root command.

use clap::{Arg, ArgMatches, Command, value_parser};
use clap_complete::Shell;
use clap_mangen::Man;

use crate::base::agent::Agent;
use crate::ops::GROUPS;

pub fn grammar() -> [Command; 2] {
    let shell =
        Arg::new("shell").value_name("SHELL").required(true).value_parser(value_parser!(Shell));
    [
        Command::new("completions")
            .about("Print completions for a shell")
            .arg(shell.help("The shell")),
        Command::new("man").about("Print the man page"),
    ]
    .map(|command| command.hide(true))
}

/// Shows the commands that the first page of help leaves out, except the internal ones.
fn with_advanced_shown(root: Command) -> Command {
    root.mut_subcommands(|command| {
        let is_internal =
            GROUPS.iter().any(|group| group.is_internal && group.name == command.get_name());
        command.hide(is_internal)
    })
}

pub fn completions(root: Command, matches: &ArgMatches) -> String {
    let mut script = Vec::new();
    let shell = matches.get_one("shell").copied().unwrap_or(Shell::Bash);
    let whole = with_advanced_shown(root);
    let shown = whole.get_subcommands().filter(|command| !command.is_hide_set());
    // The generated scripts would list hidden commands too, so those are left out of a new root.
    let root = Command::new("aictx")
        .disable_help_subcommand(true)
        .disable_version_flag(true)
        .version(env!("CARGO_PKG_VERSION"))
        .args(whole.get_arguments())
        .subcommands(shown);
    let agents = Agent::ALL.map(Agent::name);
    let mut root = root.mut_subcommands(|command| {
        command.mut_args(|argument| {
            if argument.get_long() == Some("agent") {
                argument.value_parser(agents)
            } else {
                argument
            }
        })
    });
    clap_complete::generate(shell, &mut root, "aictx", &mut script);
    String::from_utf8_lossy(&script).into_owned()
}

/// The man page, with a section for each command.
pub fn page(root: Command) -> String {
    let mut root = with_advanced_shown(root).mut_args(|argument| argument.hide_short_help(false));
    root.build();
    let mut page = Vec::new();
    let man = Man::new(root.clone());
    let _ = man
        .render_title(&mut page)
        .and(man.render_name_section(&mut page))
        .and(man.render_synopsis_section(&mut page))
        .and(man.render_options_section(&mut page));
    format!(
        "{}.SH COMMANDS\n{}",
        String::from_utf8_lossy(&page),
        root.get_subcommands().map(sections).collect::<String>()
    )
}

/// The man page's section for a command, or the sections for the commands of a group.
fn sections(command: &Command) -> String {
    if command.is_hide_set() {
        return String::new();
    }
    if command.has_subcommands() {
        return command.get_subcommands().map(sections).collect();
    }
    let own = command.clone().mut_args(|argument| {
        let is_shared = argument.is_global_set() || argument.get_id() == "help";
        let is_hidden = argument.is_hide_set();
        argument.hide(is_shared || is_hidden).hide_short_help(false)
    });
    let man = Man::new(own);
    let mut text = Vec::new();
    let _ = man.render_description_section(&mut text).and(man.render_options_section(&mut text));
    let text = String::from_utf8_lossy(&text);
    // The page has its own headings and preamble, so those of this part are dropped.
    let body = text
        .split_inclusive('\n')
        .filter(|line| ![".SH", ".ie", ".el"].iter().any(|start| line.starts_with(start)));
    format!(".SS \"{}\"\n{}", command.get_bin_name().unwrap_or_default(), body.collect::<String>())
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
