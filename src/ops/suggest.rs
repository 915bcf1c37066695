//! `suggest` and `reuse`: one answer under two sets of keys, as the Python tool has them.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{Reply, Request};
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
struct Work {
    /// The task
    #[serde(default)]
    request: String,
    /// The sort of work, such as bug_fixing
    task_type: Option<String>,
    /// Files that have been read
    #[serde(default)]
    files_opened: Vec<String>,
    /// Commands that have been run
    #[serde(default)]
    commands_executed: Vec<String>,
    /// Test commands that have been run
    #[serde(default)]
    tests_executed: Vec<String>,
    /// Errors that have been met
    #[serde(default)]
    notable_errors: Vec<String>,
}

struct Hint(Value);

impl Reply for Hint {
    fn json(&self) -> Value {
        self.0.clone()
    }

    fn text(&self) -> String {
        format!("{}\n", self.0)
    }
}

impl Work {
    /// `keys` names the entry points and the files.
    fn hint(&self, snapshot: &Snapshot, source: &str, keys: [&str; 2]) -> Result<Value> {
        let opened = snapshot.locate_all(&self.files_opened);
        let lists = [&self.commands_executed, &self.tests_executed, &self.notable_errors];
        let text: Vec<&str> = std::iter::once(&self.request)
            .chain(lists.into_iter().flatten())
            .map(String::as_str)
            .collect();
        let asked = Asked {
            text: &text.join("\n"),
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
            .map(Hint)
    }
}

impl Request for Reuse {
    fn run(self, snapshot: &Snapshot) -> Result<impl Reply + 'static> {
        self.work
            .hint(snapshot, "previous_successful_execution", ["entry_points", "files_used"])
            .map(Hint)
    }
}
