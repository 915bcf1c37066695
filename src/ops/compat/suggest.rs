//! `suggest` and `reuse`: one answer under two sets of keys, as the Python tool has them.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::base::Result;
use crate::ops::finalize::Evidence;
use crate::ops::{Plain, Reply, Request};
use crate::recall;
use crate::recall::{LEADERS, Task};
use crate::workspace::Context;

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
    fn hint(&self, context: &Context, source: &str, keys: [&str; 2]) -> Result<Value> {
        let evidence = &self.evidence;
        let opened =
            context.locate_all(&[&evidence.files_opened[..], &evidence.files_edited].concat());
        // The words of a command would drown those of a request, so they only stand in for one.
        let text = if self.request.trim().is_empty() { self.text() } else { self.request.clone() };
        let task = Task {
            text: &text,
            task_type: self.task_type.as_deref(),
            files: &opened,
            commands: &evidence.commands_executed,
            tests: &evidence.tests_executed,
            errors: &evidence.notable_errors,
        };
        let hint = recall::hint(context, &task)?;
        let best = hint.as_ref();
        let entry = best.map(|best| &best.strategy.record.latest);
        let files = best.map_or(&[][..], |best| &best.files);
        let reasons = best.map_or(&[][..], |best| &best.reasons);
        let parts = best.into_iter().flat_map(|best| &best.parts);
        let mut points = Vec::from_iter(
            parts.map(|(name, score)| (key_of(name), (score * 1000.0).round() as i64)),
        );
        // Every strategy is a success, so the Python tool's two signals for that tell nothing here.
        points.extend(
            best.into_iter().flat_map(|_| [("success_status", 0), ("execution_evidence", 0)]),
        );
        let total: i64 = points.iter().map(|(_, points)| points).sum();
        points.extend(best.map(|_| ("total", total)));
        Ok(json!({
            "source": if best.is_some() { source } else { "none" },
            keys[0]: &files[..files.len().min(LEADERS)],
            keys[1]: files,
            "selection_reason": reasons.join("; "),
            "matched_signals": reasons,
            "similarity_breakdown": points.into_iter().map(|(name, points)| (name.to_owned(), json!(points))).collect::<Map<_, _>>(),
            "overlapping_files": Vec::from_iter(files.iter().filter(|file| opened.contains(file))),
            "related_commands": entry.map_or(&[][..], |entry| &entry.commands),
            "related_tests": entry.map_or(&[][..], |entry| &entry.tests),
            "task_type": entry.map_or("", |entry| &entry.task_type),
            "strategy": best.map(|best| &best.strategy),
        }))
    }
}

/// A signal's name in a reply: the Python tool's, where it has that signal.
fn key_of(signal: &'static str) -> &'static str {
    match signal {
        "text" => "prompt_similarity",
        "opened" => "primary_entry_point",
        "files" => "file_overlap",
        "commands" => "command_overlap",
        "tests" => "test_overlap",
        "errors" => "error_similarity",
        same => same,
    }
}

impl Request for Suggest {
    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        self.work
            .hint(context, "strategy_memory", ["suggested_entry_points", "suggested_files"])
            .map(Plain::as_json)
    }
}

impl Request for Reuse {
    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        self.work
            .hint(context, "previous_successful_execution", ["entry_points", "files_used"])
            .map(Plain::as_json)
    }
}
