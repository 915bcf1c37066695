//! `handoff.json`, an export of the latest handoff. The Python tool prefers it to the log of
//! handoffs, so an outdated one would hide the later rows from that tool.

use rustc_hash::FxHashSet;
use serde::Serialize;
use serde_json::Value;

use super::encode::{EmptyList, completed};
use crate::base::time::as_text;
use crate::base::{RepoPath, Result, Time, fs};
use crate::store::encode::json_line;
use crate::store::location::StoreLocation;
use crate::store::record::{Occurrence, Row};

const FILE: &str = "continuity/handoff.json";

/// The content of `handoff.json`.
#[derive(Serialize)]
pub struct LatestHandoff<'a> {
    summary: &'a str,
    source_execution_id: &'a str,
    completed: &'a [String],
    next_steps: &'a [String],
    blocked: &'a [String],
    open_items: EmptyList,
    risks: EmptyList,
    recommended_starting_points: &'a [RepoPath],
    source_session: u8,
    #[serde(serialize_with = "as_text")]
    updated_at: Time,
}

impl<'a> LatestHandoff<'a> {
    pub fn new(handoff: &'a Occurrence, time: Time) -> Self {
        Self {
            summary: &handoff.summary,
            source_execution_id: &handoff.execution,
            completed: completed(handoff),
            next_steps: &handoff.next_steps,
            blocked: &handoff.errors,
            open_items: [],
            risks: [],
            recommended_starting_points: &handoff.files,
            source_session: 0,
            updated_at: time,
        }
    }
}

/// Replaces the export with the handoff in a row.
pub fn export(location: &StoreLocation, row: &Row) -> Result<()> {
    let Some(handoff) = row.occurrence() else { return Ok(()) };
    let line = json_line(LatestHandoff::new(handoff, row.time));
    fs::replace_derived(&location.path(FILE), line.as_bytes())
}

/// Whether a file is the export, and holds a handoff with one of these summaries.
pub fn is_export_of(path: &str, content: &Value, summaries: &FxHashSet<String>) -> bool {
    path.ends_with(FILE)
        && content["summary"].as_str().is_some_and(|summary| summaries.contains(summary))
}
