//! Questions to the person at the terminal.

use std::io;
use std::io::{IsTerminal, Write};

use crate::base::control::Control;
use crate::base::{Error, ErrorKind, Result, text};

/// Shows a menu of ids with their descriptions, and returns the id that was picked. Returns `None`
/// if there is nothing to pick from.
pub fn pick(mut choices: Vec<(String, String)>, control: &Control) -> Result<Option<String>> {
    if choices.is_empty() {
        return Ok(None);
    }
    let width = usize::from(console::Term::stderr().size().1).saturating_sub(3).max(10);
    let lines = choices
        .iter()
        .map(|(_, line)| console::truncate_str(&text::line(line, 400), width, "…").into_owned());
    // If Ctrl-C ended the process, the cursor would stay hidden.
    control.cancel_on_signals();
    let picked = dialoguer::Select::new()
        .with_prompt("Which one?")
        .items(lines)
        .default(0)
        .max_length(15)
        .interact_opt()
        .inspect_err(|_| drop(console::Term::stderr().show_cursor()));
    let Ok(Some(index)) = picked else {
        let hint = "run it again, or give an id";
        return Err(Error::new(ErrorKind::Cancelled, "nothing was picked", hint));
    };
    let (id, _) = choices.swap_remove(index);
    Ok(Some(id))
}

/// Asks whether to go on. Without a terminal the answer is no.
pub fn confirm() -> bool {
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
