//! Opens the repository for one command, with what the global flags say about the caller.

use std::io;
use std::io::IsTerminal;
use std::path::PathBuf;

use clap::ArgMatches;

use super::output::print;
use crate::base::control::Control;
use crate::base::root::Root;
use crate::base::{Result, path, text};
use crate::ops;
use crate::ops::Access;
use crate::workspace::{Caller, Context, Workspace};

/// Runs `work` in the context of the command `name`. The repository is that of `--repo`, else that
/// of `named_repo`, else that of the current folder.
pub fn with_context<T>(
    name: &str,
    matches: &ArgMatches,
    named_repo: Option<PathBuf>,
    control: Control,
    work: impl FnOnce(&Context) -> Result<T>,
) -> Result<T> {
    let folder =
        matches.get_one::<PathBuf>("repo").cloned().or(named_repo).unwrap_or_else(|| ".".into());
    // The process is about to end, and freeing a large map piece by piece would only delay that.
    let workspace = Box::leak(Box::new(Workspace::for_command(Root::find(&folder)?)));
    let is_for_person = !matches.get_flag("json");
    let mut caller = Caller {
        folder: path::canonical(folder).ok(),
        session: matches.get_one::<String>("session-id").cloned(),
        has_terminal: is_for_person && io::stdin().is_terminal() && io::stdout().is_terminal(),
        control,
        ..Caller::default()
    };
    if ops::named(name).is_some_and(|operation| operation.access == Access::Exec) {
        caller.control.cancel_on_signals();
        caller.control.listener = is_for_person.then_some(print_message);
    }
    work(&ops::context(workspace, caller, name)?)
}

/// Prints what a running operation reports, such as an agent's progress.
fn print_message(message: &str) {
    let _ = print(&format!("{}\n", text::printable(message.trim_end())));
}
