//! The system that aictx runs on, and how a POSIX line is typed there.

use itertools::Itertools;

use crate::map::syntax::shell::{self, Command};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum System {
    Unix,
    /// Windows, where the user types into PowerShell.
    Windows,
    /// Windows, under Git Bash or MSYS2.
    GitBash,
}

impl System {
    pub fn current() -> Self {
        match std::env::consts::FAMILY {
            "windows" if std::env::var_os("MSYSTEM").is_some() => Self::GitBash,
            "windows" => Self::Windows,
            _ => Self::Unix,
        }
    }

    /// A guessed command, with the name that its program has here. On Windows, `python3` is as a rule
    /// only a link to the Store. `is_found` says whether a program is on `PATH`.
    pub fn with_own_program(self, command: &str, is_found: fn(&str) -> bool) -> String {
        let (program, arguments) = command.split_once(' ').unwrap_or((command, ""));
        match program {
            _ if self == Self::Unix => command.into(),
            "python3" if is_found("python3") && !is_found("python") => command.into(),
            "python3" => format!("python {arguments}"),
            _ if program.ends_with("/gradlew") => format!("{program}.bat {arguments}"),
            _ if program.ends_with("/mvnw") => format!("{program}.cmd {arguments}"),
            _ => command.into(),
        }
    }

    /// A POSIX line that aictx has put together, as it is typed here.
    pub fn typed(self, line: &str) -> String {
        let converted = if self == Self::Windows { for_powershell(line) } else { None };
        converted.unwrap_or_else(|| line.into())
    }
}

/// For PowerShell 5.1 and later. `None` if the line has more than commands, `&&` and subshells.
fn for_powershell(line: &str) -> Option<String> {
    let mut rest = String::new();
    let mut is_in_subshell = false;
    for command in shell::commands(line)?.iter().rev() {
        if !command.redirections.is_empty() || command.separator.contains('|') {
            return None;
        }
        let mut text = statement(command);
        if command.separator.contains(')') {
            text += "; popd";
            is_in_subshell = true;
        }
        // Only a program sets `$LASTEXITCODE`.
        let is_program = !text.starts_with("cd ") && !text.starts_with(". ");
        if text.starts_with("cd ") && std::mem::take(&mut is_in_subshell) {
            text.replace_range(.."cd".len(), "pushd");
        }
        rest = match rest.as_str() {
            "" => text,
            _ if is_program && command.separator.contains("&&") => {
                format!("{text}; if ($LASTEXITCODE -eq 0) {{ {rest} }}")
            }
            _ => format!("{text}; {rest}"),
        };
    }
    Some(rest)
}

fn statement(command: &Command) -> String {
    let is_name = |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    let variables = command.words.iter().map_while(|word| {
        let (name, value) = word.split_once('=').filter(|(name, _)| is_name(name))?;
        Some(format!("$env:{name} = {}; ", string(value, command)))
    });
    let variables = variables.collect_vec();
    let call = command.words[variables.len()..].iter().map(|it| argument(it, command)).join(" ");
    let operator = if call.starts_with(['\'', '"']) { "& " } else { "" };
    format!("{}{operator}{call}", variables.concat())
}

/// PowerShell would split `-Da.b` and `-a:b`, and a script such as `npm.ps1` is not given a bare `--`.
fn argument(word: &str, command: &Command) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || "-_./:=*".contains(c);
    let is_split = word.starts_with('-') && !word.starts_with("--") && word.contains(['.', ':']);
    if word.is_empty() || word == "--" || is_split || !word.chars().all(is_plain) {
        return string(word, command);
    }
    word.into()
}

/// A variable that was not in quotes keeps its meaning.
fn string(text: &str, command: &Command) -> String {
    let is_expanded = text.contains('$')
        && text.chars().all(|c| c.is_alphanumeric() || "$_-./:=".contains(c))
        && command.text.split(' ').any(|word| word.ends_with(text) && !word.contains('\''));
    if is_expanded {
        let text = text.replace('$', "$env:").replace("$env:PWD", "$PWD");
        return format!("\"{}\"", text.replace("$env:HOME", "$HOME"));
    }
    // PowerShell takes the typographic single quotes for quotes too.
    let doubled = |c: char| std::iter::repeat_n(c, 1 + usize::from("'‘’‚‛".contains(c)));
    format!("'{}'", text.chars().flat_map(doubled).collect::<String>())
}
