//! Checks of git, the settings, and the folders of the work tree.

use std::path::Path;

use super::check::{Check, Finding, Severity};
use super::sharing::SharingStatus;
use crate::base::root::{INIT_MARKER, Root};
use crate::base::settings::Layered;
use crate::base::store_dir::STORE_FOLDER;
use crate::base::{Result, fs};
use crate::map::syntax::stalled;
use crate::store::Store;
use crate::workspace::Context;

pub fn repo_initialized(store: &Store) -> Check {
    let finding = (!store.is_enabled())
        .then(|| Finding::new("the repository is not enabled", "run `aictx init`"));
    Check::new("repo_initialized", Severity::Warning, "the repository is enabled", finding)
}

/// Runs git, to see that it works here.
pub fn git(root: &Root) -> Check {
    let Some(git) = &root.git else {
        return Check::ok("git", "there is no git repository, and none is needed");
    };
    let finding = git.run(&["rev-parse", "--git-dir"], &[]).err().map(Finding::from);
    Check::new("git", Severity::Error, "git works here", finding)
}

pub fn settings(root: &Root) -> Check {
    let if_ok = "the settings are valid";
    match Layered::load(root) {
        Ok(settings) => {
            let finding = |warning| Finding::new(warning, "correct or remove that key");
            Check::new(
                "settings",
                Severity::Warning,
                if_ok,
                settings.warnings.into_iter().map(finding),
            )
        }
        Err(error) => Check::new("settings", Severity::Error, if_ok, [error.into()]),
    }
}

pub fn stray_stores(context: &Context) -> Result<Check> {
    let mut findings = Vec::new();
    for folder in context.mapper.list_folders()? {
        let store = folder.child(STORE_FOLDER);
        if !folder.is_empty() && is_stray(&context.root.path.join(&*store)) {
            findings.push(Finding::new(
                format!("{store} is a stray store, which is not read"),
                format!(
                    "append its logs to those in {STORE_FOLDER}/ and delete {store}, or run `aictx init` in a project of its own"
                ),
            ));
        }
    }
    Ok(Check::new("stray_stores", Severity::Warning, "no subfolder has a stray store", findings))
}

/// A store in a subfolder is stray, unless `init` ran there or the folder is a git repository.
fn is_stray(store: &Path) -> bool {
    store.is_dir()
        && !store.join(INIT_MARKER).exists()
        && !fs::folder_of(store).join(".git").exists()
}

/// The files on which a grammar has hung.
pub fn stalled_files(root: &Root) -> Check {
    let finding = |path| {
        Finding::new(
            format!("the parser hangs on {path}, so its symbols are not mapped"),
            "it is tried again when it changes; please report it with the smallest text that does this",
        )
    };
    let findings = stalled::files(&root.path).into_iter().map(finding);
    Check::new("stalled_files", Severity::Warning, "no file has made a parser hang", findings)
}

pub fn journal(store: &Store) -> Check {
    let finding = store.check_journal().err().map(Finding::from);
    Check::new(
        "journal",
        Severity::Warning,
        "records can be backed up in git's own folder",
        finding,
    )
}

pub fn portability(sharing: &SharingStatus) -> Check {
    let if_ok =
        if sharing.portable { "records are shared through git" } else { "records stay out of git" };
    Check::new("portability", Severity::Warning, if_ok, sharing.git_findings())
}
