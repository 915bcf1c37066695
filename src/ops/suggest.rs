//! `suggest` and `reuse`: one answer under two sets of keys, as the Python tool has them.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::finalize::Evidence;
use super::{Plain, Reply, Request};
use crate::base::{RepoPath, Result, distinct};
use crate::recall::{self, Asked, Match};
use crate::store::Kind;
use crate::workspace::Snapshot;

/// Suggest the files of a past task like this one; prints JSON
#[derive(Deserialize, JsonSchema)]
pub struct Suggest {
    #[serde(flatten)]
    work: Work,
}

/// Give the past success that best fits this task; prints JSON
#[derive(Deserialize, JsonSchema)]
pub struct Reuse {
    #[serde(flatten)]
    work: Work,
}

#[derive(Deserialize, JsonSchema)]
pub struct Work {
    /// The task
    #[serde(default)]
    request: String,
    /// The sort of work, such as bug_fixing
    task_type: Option<String>,
    #[serde(flatten)]
    evidence: Evidence,
}

impl Work {
    /// The request, with whatever else the caller has told of the work.
    pub fn text(&self) -> String {
        let Evidence { commands_executed, tests_executed, notable_errors, .. } = &self.evidence;
        let more = [commands_executed, tests_executed, notable_errors].into_iter().flatten();
        std::iter::once(&self.request)
            .chain(more)
            .map(String::as_str)
            .collect::<Vec<_>>()
            .join("\n")
    }

    /// `keys` names the entry points and the files.
    fn hint(&self, snapshot: &Snapshot, source: &str, keys: [&str; 2]) -> Result<Value> {
        let opened = snapshot.locate_all(&self.evidence.files_opened);
        let asked = Asked {
            text: &self.text(),
            files: &opened,
            kinds: &[Kind::Strategy],
            ..Asked::default()
        };
        let mut matches = recall::related(snapshot, &asked)?;
        matches.sort_by_key(|found| {
            self.task_type.as_ref().is_some_and(|t| *t != found.recalled.record.entry.task_type)
        });
        let best = matches.first();
        let entry = best.map(|best| &best.recalled.record.entry);
        let files = best.map(|best| files(snapshot, best)).unwrap_or_default();
        let reasons = best.map(|best| best.reasons.clone()).unwrap_or_default();
        let points = |score: f32| json!((score * 1000.0).round() as i64);
        let parts = best
            .into_iter()
            .flat_map(|best| best.parts.iter().copied().chain([("total", best.score)]));
        Ok(json!({
            "source": if best.is_some() { source } else { "none" },
            keys[0]: &files[..files.len().min(3)],
            keys[1]: files,
            "selection_reason": reasons.join("; "),
            "matched_signals": reasons,
            "similarity_breakdown": parts.map(|(name, score)| (name.to_owned(), points(score))).collect::<Map<_, _>>(),
            "overlapping_files": Vec::from_iter(files.iter().filter(|file| opened.contains(file))),
            "related_commands": entry.map_or(&[][..], |entry| &entry.commands),
            "related_tests": entry.map_or(&[][..], |entry| &entry.tests),
            "task_type": entry.map_or("", |entry| &entry.task_type),
            "strategy": best.map(|best| &best.recalled),
        }))
    }
}

/// Where its code is today, then the other files that it used and that still exist.
fn files(snapshot: &Snapshot, found: &Match) -> Vec<RepoPath> {
    let places = found.recalled.living_places().map(|place| &place.path);
    distinct(
        places
            .chain(found.recalled.record.entry.files.iter().filter(|file| snapshot.exists(file)))
            .cloned(),
    )
}

impl Request for Suggest {
    fn run(self, snapshot: &Snapshot) -> Result<impl Reply + 'static> {
        self.work
            .hint(snapshot, "strategy_memory", ["suggested_entry_points", "suggested_files"])
            .map(Plain::json)
    }
}

impl Request for Reuse {
    fn run(self, snapshot: &Snapshot) -> Result<impl Reply + 'static> {
        self.work
            .hint(snapshot, "previous_successful_execution", ["entry_points", "files_used"])
            .map(Plain::json)
    }
}
