//! Which shell a command line is written for. A record holds only the line, so the line has to show it.

use super::lexer::Syntax;
use super::{cmdlets, paths, translate};
use crate::base::path::has_drive;
use crate::base::words::is_in;
use crate::map::syntax::shell::{self, Command};

/// Ends a line of PowerShell that would otherwise be misread. It is a comment in either shell.
const MARK: &str = " # PowerShell";
/// Parameters that no POSIX program has.
const OWN_PARAMETERS: [&str; 4] = ["-Recurse", "-WhatIf", "-ErrorAction", "-Tail"];

/// The language of a script.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    Posix,
    PowerShell,
    Cmd,
}

impl Dialect {
    /// `None` if the script is too complex to read.
    pub fn commands(self, script: &str) -> Option<Vec<Command>> {
        match self {
            Self::Posix => shell::commands(script),
            Self::PowerShell => translate::commands(script, Syntax::PowerShell),
            Self::Cmd => translate::commands(script, Syntax::Cmd),
        }
    }
}

/// The commands of a line for any shell, and that shell.
pub fn read(line: &str) -> Option<(Dialect, Vec<Command>)> {
    if !line.ends_with(MARK) {
        let commands = shell::commands(line)?;
        if !shows_powershell(line, &commands) {
            return Some((Dialect::Posix, commands));
        }
    }
    Some((Dialect::PowerShell, Dialect::PowerShell.commands(line)?))
}

/// Whether a line is taken for PowerShell's only by its looks, and may be Bash's after all.
pub fn is_guessed_powershell(line: &str) -> bool {
    !line.ends_with(MARK)
        && !line.split(' ').any(|it| OWN_PARAMETERS.contains(&it))
        && is_powershell(line)
}

pub fn is_powershell(line: &str) -> bool {
    read(line).is_some_and(|(dialect, _)| dialect == Dialect::PowerShell)
}

/// A line that PowerShell runs, with a comment that says so if it would be misread without one.
pub fn as_powershell(line: &str) -> String {
    let line = line.trim().trim_end_matches(MARK);
    let meaning = |commands: Vec<Command>| {
        let of = |it: Command| (it.words, it.redirections, it.separator.replace(';', ""));
        Vec::from_iter(commands.into_iter().map(of))
    };
    let is_understood = match read(line) {
        Some((Dialect::Posix, commands)) => {
            // PowerShell 5.1 has no `&&`, so there `cd api; pytest` is the way to run in a folder.
            let moves = matches!(&commands[..], [first, _, ..]
                if first.text.starts_with("cd ") && first.separator != "&&");
            !moves && Dialect::PowerShell.commands(line).map(meaning) == Some(meaning(commands))
        }
        other => other.is_some(),
    };
    if is_understood { line.into() } else { format!("{line}{MARK}") }
}

/// The same for a shell tool that runs PowerShell on Windows, unless its user has chosen Git Bash.
pub fn as_typed_in(folder: &str, line: &str) -> String {
    let is_posix = || shell::commands(line).is_some_and(|all| all.iter().any(shows_posix));
    if has_drive(folder) && !is_posix() { as_powershell(line) } else { line.into() }
}

/// This goes by the commands that Bash would find, so what is in quotes or in a here-document is no
/// sign. A line whose quotes the two shells would pair differently is left to Bash.
fn shows_powershell(line: &str, commands: &[Command]) -> bool {
    let calls = line.trim_start().starts_with("& ");
    let selects = line.contains("| select -");
    (calls || selects || commands.iter().any(has_powershell_words))
        && !commands.iter().any(shows_posix)
        && !["\\\"", "\\'", "\\\n", "`"].iter().any(|escape| line.contains(escape))
}

fn has_powershell_words(command: &Command) -> bool {
    let first = command.words.first().map_or("", String::as_str);
    let unquoted = command.text.split(['"', '\'']).next().unwrap_or_default();
    let is_own_word = |word: &str| {
        word == "$LASTEXITCODE"
            || word.to_lowercase().starts_with("$env:")
            || paths::is_path(word)
            || OWN_PARAMETERS.contains(&word)
    };
    cmdlets::is_cmdlet(first)
        || first == "$?"
        || unquoted.split(' ').any(is_own_word)
        || command.redirections.iter().any(|it| it.ends_with(">$null"))
}

fn shows_posix(command: &Command) -> bool {
    let first = command.words.first().map_or("", String::as_str);
    let sets_variable = first.split_once('=').is_some_and(|(name, _)| {
        !name.is_empty() && name.chars().all(|c| c.is_ascii_uppercase() || c == '_')
    });
    sets_variable
        || is_in("done fi esac export source eval trap", first)
        || command.redirections.iter().any(|it| it == "<<" || it.ends_with("/dev/null"))
}
