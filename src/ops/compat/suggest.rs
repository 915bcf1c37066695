//! `suggest` and `reuse`: one answer under two sets of keys, as the Python tool has them.

use rustc_hash::FxHashSet;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::base::words::{self, Splitter};
use crate::base::{RepoPath, Result};
use crate::map::Outline;
use crate::ops::finalize::Evidence;
use crate::ops::reply::Output;
use crate::ops::{Reply, Request};
use crate::recall;
use crate::recall::{LEADERS, NewTask, Signal, TASK_WORDS};
use crate::render::reason;
use crate::store::Record;
use crate::workspace::Context;

/// Words for a sort of fault. Like `TASK_WORDS`, they do not say what a request is about.
const FAULTS: &str = "broken crash hang leak overflow panic regression slow";

/// Suggest the files of a past task like this one
#[derive(Deserialize, JsonSchema)]
pub struct Suggest {
    #[serde(flatten)]
    work: Work,
}

/// Give the past success that best fits this task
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

    /// `keys` names the latest points and the files.
    fn hint(&self, context: &Context, source: &str, keys: [&str; 2]) -> Result<Value> {
        let evidence = &self.evidence;
        let opened =
            context.locate_all(&[&evidence.files_opened[..], &evidence.files_edited].concat());
        // The words of a command would drown those of a request, so they only stand in for one.
        let text = if self.request.trim().is_empty() { self.text() } else { self.request.clone() };
        let task = NewTask {
            text: &text,
            task_type: self.task_type.as_deref(),
            files: &opened,
            commands: &evidence.commands_executed,
            tests: &evidence.tests_executed,
            errors: &evidence.notable_errors,
        };
        let hint = recall::hint(context, &task)?.filter(|hint| {
            let defined = hint.files.first().and_then(|file| context.code.outline(file));
            hint.signals.positive().any(|(signal, _)| signal.is_evidence())
                || shares_subject(&text, &hint.strategy.record, &hint.files[..1])
                || defined.is_some_and(|outline| names_symbol(&text, &outline))
        });
        let best = hint.as_ref();
        let latest = best.map(|best| &best.strategy.record.latest);
        let files = best.map_or(&[][..], |best| &best.files);
        let reasons = best.map(|best| reason::texts(&best.why)).unwrap_or_default();
        let parts = best.into_iter().flat_map(|best| &best.signals.0);
        let mut points = Vec::from_iter(
            parts.map(|(signal, score)| (key_of(*signal), (score * 1000.0).round() as i64)),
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
            "similarity_breakdown": Value::from_iter(points),
            "overlapping_files": Vec::from_iter(files.iter().filter(|file| opened.contains(file))),
            "related_commands": latest.map_or(&[][..], |latest| &latest.commands),
            "related_tests": latest.map_or(&[][..], |latest| &latest.tests),
            "task_type": latest.map_or("", |latest| &latest.task_type),
            "strategy": best.map(|best| &best.strategy),
        }))
    }
}

/// Whether a past task or its files have two of the words that give a request its subject, or the
/// only one. One word among several is often chance: any large project has a `route` or a `table`.
fn shares_subject(request: &str, past: &Record, files: &[RepoPath]) -> bool {
    let mut splitter = Splitter::default();
    let generic = splitter.query_terms(&format!("{TASK_WORDS} {FAULTS}"));
    let mut subject = splitter.query_terms(request);
    subject.retain(|term| !generic.contains(term));
    let mut known = FxHashSet::default();
    for text in past.texts().chain(files.iter().map(|file| &**file)) {
        splitter.each_term(text, |term| _ = known.insert(term));
    }
    subject.iter().filter(|term| known.contains(term)).count() >= subject.len().min(2)
}

/// Whether a request has the name of a symbol, and that name is more than one word.
fn names_symbol(request: &str, outline: &Outline) -> bool {
    let compounds: FxHashSet<&str> =
        words::names(request).filter(|name| words::part_count(name) > 1).collect();
    outline.symbols.iter().any(|symbol| compounds.contains(symbol.name()))
}

/// A signal's name in a reply: the Python tool's, where it has that signal.
fn key_of(signal: Signal) -> &'static str {
    match signal {
        Signal::Text => "prompt_similarity",
        Signal::Opened => "primary_entry_point",
        Signal::Files => "file_overlap",
        Signal::Commands => "command_overlap",
        Signal::Tests => "test_overlap",
        Signal::Errors => "error_similarity",
        same => same.into(),
    }
}

impl Request for Suggest {
    const WORDS: Option<&'static str> = Some("request");

    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        self.work
            .hint(context, "strategy_memory", ["suggested_entry_points", "suggested_files"])
            .map(Output::as_json)
    }
}

impl Request for Reuse {
    const WORDS: Option<&'static str> = Some("request");

    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        self.work
            .hint(context, "previous_successful_execution", ["entry_points", "files_used"])
            .map(Output::as_json)
    }
}
