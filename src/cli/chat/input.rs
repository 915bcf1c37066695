//! What a line that is typed in a chat means.

use strum::{EnumMessage, IntoEnumIterator};

use crate::base::{Error, Result, text};

/// A line, read.
#[derive(Debug, PartialEq)]
pub enum Input<'a> {
    Nothing,
    Message(&'a str),
    Shell(&'a str),
    /// With the rest of the line.
    Command(Command, &'a str),
}

/// A command that starts with a slash. Its doc comment is its line in `/help`.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    strum::EnumIter,
    strum::EnumString,
    strum::IntoStaticStr,
    strum::EnumMessage,
)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Command {
    /// List the saved tasks. Add a description to save one, or NAME ARG… to run one
    #[strum(to_string = "tasks", serialize = "task")]
    Tasks,
    /// List the records. Add words to search them, or: add TEXT, show ID, forget ID
    Memory,
    /// Show the tokens and time that were used, and the latest sessions
    Insights,
    /// Ask before a destructive command
    Safe,
    /// Run commands without asking
    Standard,
    /// Go on with another agent: /provider NAME [MODEL]
    Provider,
    /// Start a new session
    New,
    /// Clear the screen. The conversation stays
    Clear,
    /// Show this list
    #[strum(to_string = "help", serialize = "?", serialize = "")]
    Help,
    /// Leave; so does Ctrl-D
    #[strum(to_string = "quit", serialize = "exit", serialize = "q")]
    Quit,
}

impl Command {
    pub fn names() -> impl Iterator<Item = &'static str> {
        Self::iter().map(Into::into)
    }

    /// Whether any text may follow it.
    fn takes_text(self) -> bool {
        matches!(self, Self::Tasks | Self::Memory | Self::Provider | Self::Help)
    }
}

pub fn help() -> String {
    let commands = Command::iter().map(|command| {
        (format!("/{}", <&str>::from(command)), command.get_documentation().unwrap_or_default())
    });
    let keys = [
        ("\\COMMAND", "Run it in the shell. The agent is told of it with your next message"),
        ("Tab", "Unfold or fold the tool calls. After a slash, complete the command"),
        ("Ctrl-J", "Start another line of the same message"),
        ("Ctrl-C", "Stop the agent. The session stays"),
    ];
    let rows = commands.chain(keys.map(|(key, meaning)| (key.to_owned(), meaning)));
    rows.map(|(name, meaning)| format!("{name:<10} {meaning}\n")).collect()
}

/// The first word, and the rest with no space around it.
pub fn first_word(text: &str) -> (&str, &str) {
    let (word, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    (word, rest.trim())
}

/// Takes the next input from lines that were typed ahead. A command is one line, and a message runs
/// up to the next command.
pub fn take_next(typed: &mut String) -> String {
    let is_message = |line: &&str| matches!(parse(line), Ok(Input::Message(_) | Input::Nothing));
    let lines = Vec::from_iter(typed.trim().lines());
    let count = lines.iter().copied().take_while(is_message).count().max(1).min(lines.len());
    let (next, rest) = (lines[..count].join("\n"), lines[count..].join("\n"));
    *typed = rest;
    next
}

pub fn parse(line: &str) -> Result<Input<'_>> {
    let line = line.trim_start_matches('\u{feff}').trim();
    if let Some(command) = line.strip_prefix('\\') {
        return match command.trim() {
            "" => Err(Error::usage(
                "no command follows the backslash",
                "type one, as in \\git status",
            )),
            command => Ok(Input::Shell(command)),
        };
    }
    let (word, rest) = first_word(line);
    // A message may start with a path or a comment, such as `/etc/hosts` or `/* this */`.
    let Some(name) = word.strip_prefix('/').filter(|name| !name.contains(['/', '.', '*'])) else {
        return Ok(match line {
            "" => Input::Nothing,
            "exit" | "quit" => Input::Command(Command::Quit, ""),
            message => Input::Message(message),
        });
    };
    let Ok(command) = name.parse::<Command>() else {
        let nearest = text::nearest(name, Command::names()).unwrap_or("help");
        return Err(Error::usage(
            format!("there is no command /{}", text::line(name, 40)),
            format!("the nearest is /{nearest}, and /help lists them all"),
        ));
    };
    if !rest.is_empty() && !command.takes_text() {
        let hint = "type it alone, and send the rest as a message";
        return Err(Error::usage(format!("nothing may follow {word}"), hint));
    }
    Ok(Input::Command(command, rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_that_was_typed_ahead_never_joins_a_command() {
        let mut typed = "\\ls\nthen; touch a\n/etc/hosts too\n/quit\n".to_owned();
        let taken = [(); 4].map(|()| take_next(&mut typed));
        assert_eq!(taken, ["\\ls", "then; touch a\n/etc/hosts too", "/quit", ""]);
    }

    #[test]
    fn a_line_is_a_message_a_shell_line_or_a_command() {
        for (line, input) in [
            (" \r", Input::Nothing),
            ("/etc/hosts is wrong", Input::Message("/etc/hosts is wrong")),
            ("exit the loop early", Input::Message("exit the loop early")),
            (" \\ rm -r a\\ b ", Input::Shell("rm -r a\\ b")),
            ("/Tasks  task-1 a", Input::Command(Command::Tasks, "task-1 a")),
            ("\u{feff}/", Input::Command(Command::Help, "")),
            ("exit", Input::Command(Command::Quit, "")),
        ] {
            assert_eq!(parse(line).unwrap(), input);
        }
        assert!(parse("/standrad").unwrap_err().hint.contains("/standard"));
        assert_eq!(parse("/safe now").unwrap_err().message, "nothing may follow /safe");
    }
}
