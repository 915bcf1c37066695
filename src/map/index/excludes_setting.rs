//! Git's `core.excludesFile` and `core.ignoreCase`. Asking git takes a tenth of a query's time, so its
//! answer is kept while its files of settings stay as they are.

use std::path::PathBuf;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::base::git::Git;
use crate::base::platform::Stamp;
use crate::base::root::Root;
use crate::base::{hash, path};

/// Git's answer, and what it depends on.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ExcludesSetting {
    path: Option<String>,
    pub ignores_case: bool,
    /// Each file that holds settings or may come to.
    sources: Vec<(String, Option<Stamp>)>,
    /// The hash of the variables that choose those files.
    environment: u64,
    has_includes: bool,
}

impl ExcludesSetting {
    /// This one if it still holds, else git's answer now.
    pub fn refreshed(&self, root: &Root) -> Self {
        let Some(git) = &root.git else { return Self::default() };
        let is_unchanged = |(path, then): &(String, Option<Stamp>)| stamp(path) == *then;
        if self.environment != environment() || !self.sources.iter().all(is_unchanged) {
            return Self::ask(root, git);
        }
        // An included file may be missing or empty now, and a condition may depend on the branch.
        let path = if self.has_includes { named_file(git) } else { self.path.clone() };
        Self { path, ..self.clone() }
    }

    /// The user's file of ignore rules.
    pub fn users_file(&self, root: &Root) -> Option<PathBuf> {
        match root.git.as_ref().zip(self.path.as_ref()) {
            Some((git, path)) => Some(git.top.join(path)),
            None => Some(settings_folder(root)?.join("git/ignore")),
        }
    }

    fn ask(root: &Root, git: &Git) -> Self {
        let listing = git.text(&["config", "--list", "--show-origin", "-z"]).unwrap_or_default();
        let mut files = vec![git.common.join("config"), git.folder.join("config.worktree")];
        files.extend(root.home.as_ref().map(|home| home.join(".gitconfig")));
        files.extend(settings_folder(root).map(|folder| folder.join("git/config")));
        files.extend(
            ["GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM"]
                .iter()
                .filter_map(std::env::var_os)
                .map(PathBuf::from),
        );
        files.push("/etc/gitconfig".into());
        let mut is_set = false;
        let mut has_includes = false;
        let mut ignores_case = false;
        for (origin, setting) in listing.split('\0').tuples() {
            files.extend(origin.strip_prefix("file:").map(|path| git.top.join(path)));
            is_set |= setting.starts_with("core.excludesfile\n");
            has_includes |= setting.starts_with("include");
            if let Some(value) = setting.strip_prefix("core.ignorecase") {
                // A key with no value is true.
                ignores_case = ["", "\ntrue", "\nyes", "\non", "\n1"]
                    .iter()
                    .any(|it| it.eq_ignore_ascii_case(value));
            }
        }
        let files = files.iter().map(|path| path.to_string_lossy().into_owned()).unique();
        Self {
            sources: files.map(|path| (path.clone(), stamp(&path).map(Stamp::settled))).collect(),
            path: is_set.then(|| named_file(git)).flatten(),
            environment: environment(),
            has_includes,
            ignores_case,
        }
    }
}

fn named_file(git: &Git) -> Option<String> {
    git.line(&["config", "--type=path", "--get", "core.excludesFile"])
}

/// A file of settings is often a link.
fn stamp(path: &str) -> Option<Stamp> {
    Stamp::read(&path::canonical(path).ok()?)
}

fn environment() -> u64 {
    let matters =
        |name: &str| name.starts_with("GIT_CONFIG") || ["HOME", "XDG_CONFIG_HOME"].contains(&name);
    let variables = std::env::vars_os().filter(|(name, _)| name.to_str().is_some_and(matters));
    let texts = variables.sorted().flat_map(|(name, value)| [name, value]);
    texts.fold(1, |sum, text| hash::chain(sum, text.as_encoded_bytes()))
}

fn settings_folder(root: &Root) -> Option<PathBuf> {
    let named = std::env::var_os("XDG_CONFIG_HOME").filter(|path| !path.is_empty());
    named.map(PathBuf::from).or_else(|| Some(root.home.as_ref()?.join(".config")))
}
