//! The part of a reply that lists the changes to agents' files.

use itertools::Itertools;
use serde::Serialize;

use crate::base::Result;
use crate::base::root::Root;
use crate::ops::reply::Output;
use crate::setup::{Action, Change, Plan};

/// The changes to agents' files that were made, or in a dry run would be made.
#[derive(Serialize)]
pub struct FileChanges {
    dry_run: bool,
    /// Includes the files that were created.
    pub updated: Vec<String>,
    pub removed: Vec<String>,
    pub changes: Vec<FileChange>,
    pub refused: Vec<RefusedFile>,
}

/// What happened to one file.
#[derive(Serialize)]
pub struct FileChange {
    pub path: String,
    action: Action,
    parts: Vec<&'static str>,
}

/// A file that was left as it is, and why.
#[derive(Serialize)]
pub struct RefusedFile {
    path: String,
    reason: String,
}

impl FileChanges {
    /// Writes the plan's files, unless this is a dry run.
    pub fn apply(root: &Root, plan: &Plan, dry_run: bool) -> Result<Self> {
        if !dry_run {
            plan.apply()?;
        }
        let changes = plan.changes().map(|change| FileChange::new(root, change)).collect_vec();
        let mut updated = Vec::new();
        let mut removed = Vec::new();
        for change in &changes {
            match change.action {
                Action::Create | Action::Update => updated.push(change.path.clone()),
                Action::Remove => removed.push(change.path.clone()),
            }
        }
        let refused = plan.refusals().iter().map(|refusal| RefusedFile {
            path: root.shown(&refusal.path),
            reason: refusal.reason.clone(),
        });
        Ok(Self { dry_run, updated, removed, changes, refused: refused.collect() })
    }

    /// One indented line for each changed file.
    pub fn lines(&self) -> String {
        let past_tense = if self.dry_run { "" } else { "d" };
        let line = |FileChange { path, action, parts }: &FileChange| {
            format!("  {action}{past_tense} {path} ({})\n", parts.join(", "))
        };
        self.changes.iter().map(line).collect()
    }

    pub fn warnings(&self) -> Vec<String> {
        let warning = |RefusedFile { path, reason }: &RefusedFile| {
            format!("{path} {reason}; it was left as it is. Correct it and run this again")
        };
        self.refused.iter().map(warning).collect()
    }

    /// The exit status, which is 1 if a file was refused.
    pub fn status(&self) -> u8 {
        u8::from(!self.refused.is_empty())
    }

    pub fn into_output(self, text: String) -> Output<Self> {
        Output { warnings: self.warnings(), status: self.status(), ..Output::new(self, text) }
    }
}

impl FileChange {
    fn new(root: &Root, change: &Change) -> Self {
        Self {
            path: root.shown(&change.path),
            action: change.action(),
            parts: change.parts.iter().map(|part| part.name()).unique().collect(),
        }
    }
}
