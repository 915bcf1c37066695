//! Whether the code in a repository's submodules has changed. A baseline does not look inside them.

use crate::base::git::Git;
use crate::base::hash;
use crate::workspace::Context;

/// A hash of each submodule's commit and of its uncommitted changes. It is empty without any.
pub fn state(context: &Context) -> String {
    let has_submodules = |git: &&Git| git.top.join(".gitmodules").exists();
    let Some(git) = context.root.git.as_ref().filter(has_submodules) else { return String::new() };
    let options = ["--submodule=diff", "--ignore-submodules=untracked", "--no-ext-diff"];
    let listing = git.text(&["ls-files", "--stage", "-z"]).unwrap_or_default();
    let links = Vec::from_iter(listing.split('\0').filter(|entry| entry.starts_with("160000 ")));
    let paths = Vec::from_iter(links.iter().filter_map(|link| Some(link.split_once('\t')?.1)));
    if paths.is_empty() {
        return String::new();
    }
    let diff = git.text(&[&["diff"], &options[..], &["--"], &paths].concat()).unwrap_or_default();
    hash::id_of(&[&links.concat(), &diff])
}
