//! Whether the code in a repository's submodules has changed. A baseline does not look inside them.

use crate::base::hash;
use crate::workspace::Context;

/// A hash of each submodule's commit and of its uncommitted changes. It is empty without any.
pub fn state(context: &Context) -> String {
    let Some(git) = &context.root.git else { return String::new() };
    let submodules = git.submodules();
    if submodules.is_empty() {
        return String::new();
    }
    let options = ["--submodule=diff", "--ignore-submodules=untracked", "--no-ext-diff"];
    let paths = Vec::from_iter(submodules.iter().map(|(path, _)| &**path));
    let diff = git.text(&[&["diff"], &options[..], &["--"], &paths].concat()).unwrap_or_default();
    let links: String = submodules.iter().flat_map(|(path, commit)| [&**path, commit]).collect();
    hash::id_of(&[&links, &diff])
}
