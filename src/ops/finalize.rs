use std::fmt::Write;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Reply, Request};
use crate::base::root::STORE_FOLDER;
use crate::base::text::{self, counted};
use crate::base::{Result, distinct, limits, redact};
use crate::continuity::finish::{self, Outcome, Report};
use crate::store::{Kind, Log, Record};
use crate::workspace::Snapshot;

const REPLY_BYTES: usize = 2000;

/// End a task: record how it went, at the code that it changed
#[derive(Deserialize, JsonSchema)]
pub struct Finalize {
    /// How the task ended
    status: Ending,
    /// What was done, or what went wrong
    summary: String,
    /// The task [default: the one given to `resume`]
    task: Option<String>,
    #[schemars(extend("x-hidden" = true))]
    request: Option<String>,
    /// The sort of work, such as bug_fixing [default: guessed from the task]
    task_type: Option<String>,
    /// The error that stopped the task
    error: Option<String>,
    /// Files that were read
    #[serde(default)]
    files_opened: Vec<String>,
    /// Files that were edited, beyond those that the diff shows
    #[serde(default)]
    files_edited: Vec<String>,
    /// Commands that were run
    #[serde(default)]
    commands_executed: Vec<String>,
    /// Test commands that were run
    #[serde(default)]
    tests_executed: Vec<String>,
    /// Errors that were met
    #[serde(default)]
    notable_errors: Vec<String>,
    /// What whoever goes on should do
    #[serde(default)]
    next_steps: Vec<String>,
    /// Cut nothing and leave nothing out
    #[serde(default)]
    full: bool,
    #[schemars(extend("x-hidden" = true))]
    #[serde(rename = "agent_id")]
    _agent_id: Option<String>,
}

#[derive(Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "snake_case")]
enum Ending {
    Success,
    Failure,
}

struct Finalized {
    outcome: Outcome,
    warnings: Vec<String>,
    full: bool,
}

impl Request for Finalize {
    fn run(self, snapshot: &Snapshot) -> Result<impl Reply + 'static> {
        let fault = |given: &String| match snapshot.locate(given) {
            Ok(path) => {
                snapshot.on_disk(&path).is_none().then_some("does not exist, so it gets no anchor")
            }
            Err(_) => Some("is outside the repository, and is left out"),
        };
        let warning = |given| {
            fault(given).map(|fault| format!("{} {fault}", text::line(&redact::text(given), 80)))
        };
        let warnings = self.files_edited.iter().filter_map(warning).collect();
        let report = Report {
            succeeded: self.status == Ending::Success,
            summary: self.summary.trim().to_owned(),
            goal: self.task.or(self.request).map(|goal| goal.trim().to_owned()),
            task_type: self.task_type,
            opened: snapshot.locate_all(&self.files_opened),
            edited: snapshot.locate_all(&self.files_edited),
            commands: self.commands_executed,
            tests: self.tests_executed,
            errors: distinct(self.error.into_iter().chain(self.notable_errors)),
            next_steps: self.next_steps,
        };
        Ok(Finalized { outcome: finish::finish(snapshot, report)?, warnings, full: self.full })
    }
}

impl Finalized {
    /// `echo` bounds each text, and `most` the list of failures.
    fn json_within(&self, echo: usize, most: usize) -> Value {
        let Outcome { handoff, stored, resolved } = &self.outcome;
        let path = |kind| format!("{STORE_FOLDER}/{}", Log::of_kind(kind).path());
        let of_kind = |kind| stored.as_ref().filter(|record| record.entry.kind == kind);
        json!({
            "execution_id": handoff.execution,
            "agent_summary_text": self.summary(echo),
            "strategy_persisted": of_kind(Kind::Strategy).map(|Record { id, .. }| {
                json!({"path": path(Kind::Strategy), "task_id": handoff.execution, "id": id})
            }),
            "failure_persisted": of_kind(Kind::Failure).map(|Record { id, occurrences, .. }| json!({
                "path": path(Kind::Failure), "failure_id": id, "signature": id.trim_start_matches("failure::"),
                "existing": *occurrences > 1, "occurrences": occurrences,
            })),
            "resolved_failures": &resolved[..resolved.len().min(most)],
            "handoff_persisted": {
                "path": format!("{STORE_FOLDER}/continuity/handoff.json"),
                "history": path(Kind::Handoff),
                "handoff": {
                    "summary": text::cut(&redact::text(&handoff.summary), echo),
                    "source_execution_id": handoff.execution,
                },
            },
            "warnings": &self.warnings[..self.warnings.len().min(most / 4)],
        "work_state_updated": null,
            "contract_compliance": {"status": "not_evaluated"},
            "message_visibility": {"mode": "unmuted", "startup_banner_suppressed": false, "agent_summary_suppressed": false},
        })
    }

    fn summary(&self, echo: usize) -> String {
        let Outcome { handoff, stored, resolved, .. } = &self.outcome;
        let cut = |text: &str| text::line(&redact::text(text), echo);
        let mut out = match stored {
            Some(Record { entry, .. }) => {
                format!("Recorded a {}: {}\n", entry.kind.name(), cut(&entry.summary))
            }
            None => format!(
                "Recorded a handoff: {}\n  nothing was edited, so there is no strategy\n",
                cut(&handoff.summary)
            ),
        };
        let anchors = stored.iter().flat_map(|record| &record.entry.anchors);
        let places: Vec<&str> =
            anchors.map(|anchor| anchor.symbol.as_deref().unwrap_or(&anchor.path)).collect();
        if !places.is_empty() {
            let _ = writeln!(out, "  at {}", cut(&places.join(", ")));
        }
        if !resolved.is_empty() {
            let _ = writeln!(out, "  resolved {} of this task", counted(resolved.len(), "failure"));
        }
        out
    }
}

impl Reply for Finalized {
    fn json(&self) -> Value {
        if self.full {
            return self.json_within(usize::MAX, usize::MAX);
        }
        let sizes = [(limits::ECHO, 20), (limits::ECHO, 8), (80, 4)].into_iter();
        let mut replies = sizes.map(|(echo, most)| self.json_within(echo, most));
        replies
            .find(|reply| reply.to_string().len() < REPLY_BYTES)
            .unwrap_or_else(|| self.json_within(20, 0))
    }

    fn text(&self) -> String {
        self.summary(if self.full { usize::MAX } else { limits::ECHO })
    }

    fn warnings(&self) -> &[String] {
        &self.warnings
    }
}
