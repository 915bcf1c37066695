//! `portability compact`.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::Result;
use crate::base::text::counted;
use crate::ops::reply::Output;
use crate::ops::{Reply, Request};
use crate::store::Compaction;
use crate::workspace::Context;

/// Take repeated rows, secrets and forgotten text out of the logs
#[derive(Deserialize, JsonSchema)]
pub struct Compact {
    /// Do it; without this it only says what would go
    #[serde(default)]
    apply: bool,
}

/// What a compaction did or would do, in total and for each file.
#[derive(Serialize)]
pub struct CompactReply {
    applied: bool,
    changed: bool,
    would_change: bool,
    blocked_by_invalid_rows: bool,
    invalid_rows: usize,
    duplicates_removed: usize,
    forgotten_removed: usize,
    /// Always 0, since a compaction never shortens a log.
    rows_truncated: usize,
    secret_redactions: usize,
    secret_findings: usize,
    files: Vec<CompactedFile>,
}

#[derive(Serialize)]
struct CompactedFile {
    #[serde(flatten)]
    compaction: Compaction,
    /// Always 0.
    rows_truncated: usize,
    secret_redactions: usize,
    blocked_by_invalid_rows: bool,
}

impl Request for Compact {
    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let files = context.store.compact(self.apply)?;
        let mut text: String = files.iter().filter_map(file_line).collect();
        if text.is_empty() {
            text += "Nothing to remove.\n";
        }
        Ok(Output::new(CompactReply::new(files, self.apply), text))
    }
}

impl CompactReply {
    pub fn new(files: Vec<Compaction>, applied: bool) -> Self {
        let invalid_rows = files.iter().map(|file| file.invalid_rows).sum();
        let secrets = files.iter().map(|file| file.secret_findings.len()).sum();
        Self {
            applied,
            changed: files.iter().any(|file| file.changed),
            would_change: files.iter().any(|file| file.would_change),
            blocked_by_invalid_rows: invalid_rows > 0,
            invalid_rows,
            duplicates_removed: Compaction::total(&files, |file| file.duplicates_removed),
            forgotten_removed: Compaction::total(&files, |file| file.forgotten_removed),
            rows_truncated: 0,
            secret_redactions: secrets,
            secret_findings: secrets,
            files: files.into_iter().map(CompactedFile::new).collect(),
        }
    }
}

impl CompactedFile {
    fn new(compaction: Compaction) -> Self {
        Self {
            rows_truncated: 0,
            secret_redactions: compaction.secret_findings.len(),
            blocked_by_invalid_rows: compaction.invalid_rows > 0,
            compaction,
        }
    }
}

/// `None` for a file that is fine as it is.
fn file_line(file: &Compaction) -> Option<String> {
    let path = &file.path;
    if file.invalid_rows > 0 {
        let rows = counted(file.invalid_rows, "invalid row");
        return Some(format!(
            "{path}: left as it is, for its {rows}; `aictx doctor` names the lines\n"
        ));
    }
    if !file.would_change {
        return None;
    }
    let counts = [
        (file.duplicates_removed, "repeated row"),
        (file.forgotten_removed, "forgotten row"),
        (file.secret_findings.len(), "secret"),
    ];
    let mut removed = counts
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, noun)| counted(*count, noun))
        .join(", ");
    if removed.is_empty() {
        removed += "a secret in an id";
    }
    let verb = if file.changed { "removed" } else { "--apply would remove" };
    Some(format!("{path}: {verb} {removed}\n"))
}
