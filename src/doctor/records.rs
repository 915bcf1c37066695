//! Checks of the store's logs.

use std::path::{Path, PathBuf};

use super::check::{Check, Finding, Severity};
use super::sharing::{RUN_COMPACT, SharingStatus, invalid_rows, secret_findings};
use crate::base::root::Root;
use crate::base::text::counted;
use crate::base::{Result, store_dir};
use crate::store::{Compaction, Log, Store};

const MEND_LINE: &str = "correct or delete that line; nothing else is lost";
const MEND_FOLDER: &str =
    "make it a folder that you may read; its records are not shown until then";

/// Whether every row of every log can be read.
pub fn store_integrity(root: &Root, store: &Store, sharing: &SharingStatus) -> Result<Check> {
    let mut findings = Vec::new();
    for problem in store.problems()?.iter() {
        let fix = if problem.line.is_some() { MEND_LINE } else { MEND_FOLDER };
        findings.push(Finding::new(problem.to_string(), fix));
    }
    // The store's problems cover the logs of records, but not those of tasks.
    for file in &sharing.files {
        if file.invalid_rows > 0 && file.path.ends_with(".events.jsonl") {
            findings.push(Finding::new(invalid_rows(file), MEND_LINE));
        }
    }
    for relative in Log::ALL.iter().map(|log| log.path()).chain(["local"]) {
        if let Some(link) = outermost_link(&root.path, relative) {
            findings.push(Finding::new(
                format!("{} is a symbolic link, which is never followed", link.display()),
                "replace the link with the file or folder that it points to",
            ));
        }
    }
    let count = store.read("", |records| records.count())?;
    let if_ok = match count {
        0 => "there are no records yet".into(),
        _ => format!("{} can be read", counted(count, "record")),
    };
    Ok(Check::new("store_integrity", Severity::Error, if_ok, findings))
}

/// The first symbolic link on the way from the root to a path in the store.
fn outermost_link(root: &Path, relative: &str) -> Option<PathBuf> {
    let path = store_dir::path(root, relative);
    let below_root = path.ancestors().take_while(|ancestor| *ancestor != root);
    below_root.filter(|ancestor| ancestor.is_symlink()).last().map(Path::to_owned)
}

/// A secret is an error if git shares the store, and otherwise a warning.
pub fn secrets(sharing: &SharingStatus) -> Check {
    let severity = if sharing.portable { Severity::Error } else { Severity::Warning };
    let findings = sharing.files.iter().flat_map(secret_findings);
    Check::new("secrets", severity, "no secret was found in the store", findings)
}

pub fn stale_duplicate_memory(sharing: &SharingStatus) -> Check {
    let rows = Compaction::total(&sharing.files, |it| it.duplicates_removed + it.forgotten_removed);
    let finding = (rows > 0).then(|| {
        Finding::new(
            format!("the logs hold {}", counted(rows, "repeated or forgotten row")),
            RUN_COMPACT,
        )
    });
    Check::new(
        "stale_duplicate_memory",
        Severity::Warning,
        "the logs have no repeated or forgotten rows to remove",
        finding,
    )
}
