//! Whether records are shared through git, and what is wrong with that set-up or with the logs.

use itertools::Itertools;
use serde::Serialize;
use strum::Display;

use super::check::Finding;
use crate::base::root::INIT_MARKER;
use crate::base::text::counted;
use crate::base::{Result, json};
use crate::store::python::{PortabilityState, untrack_command};
use crate::store::{Compaction, Store};

pub(super) const RUN_COMPACT: &str = "run `aictx portability compact --apply`";

/// A file whose content `init` sets according to the mode of sharing.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum SharingFile {
    /// The store's `portability.json`.
    PortabilityState,
    Gitignore,
    Gitattributes,
}

/// The state of sharing through git.
pub struct SharingStatus {
    pub portable: bool,
    /// What a compaction would do to each file of the store.
    pub files: Vec<Compaction>,
    /// The files that are not as `init` would write them.
    pub out_of_sync: Vec<SharingFile>,
    pub has_gitattributes: bool,
    /// Exported files that git tracks because the Python tool committed them.
    pub tracked_snapshots: Vec<String>,
}

impl SharingStatus {
    /// Reads every log, and asks git which exported files it tracks.
    pub fn load(store: &Store) -> Result<Self> {
        let portable = store.is_portable();
        let [(_, ignore_edit), (gitattributes, attributes_edit)] = store.block_edits(portable)?;
        let mut out_of_sync = Vec::new();
        let expected = json::value(PortabilityState::new(true));
        if portable && store.json(INIT_MARKER).is_some_and(|state| state != expected) {
            out_of_sync.push(SharingFile::PortabilityState);
        }
        if ignore_edit.changes() {
            out_of_sync.push(SharingFile::Gitignore);
        }
        if attributes_edit.changes() {
            out_of_sync.push(SharingFile::Gitattributes);
        }
        if store.require_checked_out().is_err() {
            // The mode is not known, and `init` must not be advised.
            out_of_sync.clear();
        }
        Ok(Self {
            portable,
            files: store.compact(false)?,
            out_of_sync,
            has_gitattributes: gitattributes.is_file(),
            tracked_snapshots: store.tracked_snapshots(),
        })
    }

    /// What is wrong with the set-up for git, and then with each file of the store.
    pub fn findings(&self) -> Vec<Finding> {
        let mut findings = self.git_findings();
        for file in &self.files {
            findings.extend(secret_findings(file));
            if file.invalid_rows > 0 {
                findings.push(Finding::new(invalid_rows(file), "run `aictx doctor` for the lines"));
            }
        }
        findings
    }

    pub(super) fn git_findings(&self) -> Vec<Finding> {
        let mut findings = Vec::new();
        if !self.out_of_sync.is_empty() {
            let flag =
                if self.portable { "--portable-continuity" } else { "--no-portable-continuity" };
            findings.push(Finding::new(
                format!(
                    "these disagree with the choice to share records or not: {}",
                    self.out_of_sync.iter().join(", ")
                ),
                format!("run `aictx init {flag}`"),
            ));
        }
        if !self.tracked_snapshots.is_empty() {
            let count = counted(self.tracked_snapshots.len(), "snapshot");
            findings.push(Finding::new(
                format!("git tracks {count}, over which clones will conflict"),
                format!("run `{}`", untrack_command()),
            ));
        }
        findings
    }
}

pub(super) fn secret_findings(file: &Compaction) -> impl Iterator<Item = Finding> {
    file.secret_findings.iter().map(|secret| {
        let problem = format!(
            "{}:{} holds a secret ({}) in `{}`",
            secret.path, secret.line, secret.kind, secret.field
        );
        Finding::new(problem, RUN_COMPACT)
    })
}

/// Words the count of a file's invalid rows.
pub(super) fn invalid_rows(file: &Compaction) -> String {
    format!("{} has {}", file.path, counted(file.invalid_rows, "invalid row"))
}
