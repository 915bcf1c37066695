//! `\COMMAND` in a chat: runs a shell line through `aictx run`, so that its failures are recorded.

use std::io;
use std::io::IsTerminal;
use std::path::PathBuf;
use std::process::Stdio;

use console::style;

use super::editor;
use super::state::{Chat, note};
use crate::base::settings::Mode;
use crate::base::{Error, IoContext, Result, fs, platform};
use crate::cli::output::print;
use crate::cli::run::{OUTPUT_END, SHELL_LINE};
use crate::commands::destructive;
use crate::commands::windows::dialect;
use crate::commands::windows::system::System;
use crate::runner::sessions::UserCommand;

/// How many of the latest commands the provider is told of.
const MOST_COMMANDS: usize = 3;

pub fn run(chat: &mut Chat, line: &str) -> Result<()> {
    if let ["cd"] | ["cd", _] = Vec::from_iter(line.split_whitespace())[..] {
        return Err(Error::usage(
            "each command has a shell of its own, so `cd` alone does nothing",
            "type \\cd FOLDER && COMMAND",
        ));
    }
    let shell = user_shell()?;
    let is_powershell =
        shell.file_stem().is_some_and(|name| name == "pwsh" || name == "powershell");
    let as_read = if is_powershell { dialect::as_powershell(line) } else { line.into() };
    if let Some(danger) = destructive::find(&as_read).filter(|_| chat.mode == Mode::Safe) {
        print(&format!("{} {danger}\n", style("Careful:").yellow()))?;
        if !matches!(
            editor::ask("Run it? [y/N] ").map(|it| it.to_lowercase()).as_deref(),
            Some("y" | "yes")
        ) {
            return note("It was not run. After /standard, nothing is asked.");
        }
    }

    let session = chat.session_for("chat")?;
    let folder = tempfile::tempdir().cannot("write in", &std::env::temp_dir())?;
    let output = folder.path().join("output");
    let mut command =
        platform::own_command(&["run", "--session-id", &session.session_id], &chat.folder)?;
    command.arg(format!("--{SHELL_LINE}={as_read}"));
    command.arg(format!("--{OUTPUT_END}")).arg(&output).arg("--").arg(&shell);
    command.args(if is_powershell { &["-NoProfile", "-Command"][..] } else { &["-c"] }).arg(line);
    if !io::stdin().is_terminal() {
        // The rest of a pipe is for the chat.
        command.stdin(Stdio::null());
    }
    let exit_code = {
        let _modes = platform::SavedModes::save();
        platform::exit_code(command.status().cannot("run", &shell)?)
    };
    let output = fs::read_text(&output).unwrap_or_default();
    // The next prompt would overwrite a line that has not ended.
    if !output.is_empty() && !output.ends_with('\n') {
        print("\n")?;
    }
    if exit_code != 0 {
        note(&format!("It exited with status {exit_code}."))?;
    }

    let command = UserCommand { line: line.into(), exit_code, output };
    chat.with_context(|context| session.log_user_command(context, &command))?;
    chat.commands.push(command);
    chat.commands.drain(..chat.commands.len().saturating_sub(MOST_COMMANDS));
    Ok(())
}

/// That of `$SHELL`; else PowerShell on Windows, and `sh` elsewhere.
fn user_shell() -> Result<PathBuf> {
    let named = std::env::var("SHELL").ok();
    let usual = if System::current() == System::Unix { &[][..] } else { &["pwsh", "powershell"] };
    let mut names = named.as_deref().into_iter().chain(usual.iter().copied());
    names
        .find_map(platform::find_program)
        .or_else(platform::posix_shell)
        .ok_or_else(|| Error::not_found("no shell was found", "set SHELL to the path of one"))
}
