//! The reply of `finalize`, as JSON within a budget of bytes and as text.

use std::fmt::Write;

use itertools::Itertools;
use serde::{Serialize, Serializer};

use super::report::Outcome;
use crate::affected::Summary;
use crate::base::store_dir::STORE_FOLDER;
use crate::base::text::counted;
use crate::base::{json, limits, redact, text};
use crate::store::python::preferences::{MessageMode, Visibility};
use crate::store::{Class, Kind, Log, Record};
use crate::work::compliance::{self, Status};
use crate::workspace::Context;

const REPLY_BYTES: usize = 2000;

/// An outcome, ready to be shown. It serializes as its `body` at the loosest limits that fit.
pub struct FinalizeReply {
    pub outcome: Outcome,
    pub messages: MessageMode,
    /// Whether nothing is to be cut.
    pub is_full: bool,
}

/// How much of each part a reply holds.
#[derive(Clone, Copy)]
pub struct Limits {
    /// The bytes of any one text.
    text: usize,
    /// The items of the list of resolved failures. That of warnings has a quarter as many.
    items: usize,
}

impl Limits {
    pub const NONE: Self = Self { text: usize::MAX, items: usize::MAX };
    const LOOSEST_FIRST: [Self; 3] = [
        Self { text: limits::ECHO, items: 20 },
        Self { text: limits::ECHO, items: 8 },
        Self { text: 80, items: 4 },
    ];
    const TIGHTEST: Self = Self { text: 20, items: 0 };
}

/// The JSON of the reply.
#[derive(Serialize)]
pub struct Body<'a> {
    execution_id: &'a str,
    /// Given only where the caller stated no status.
    #[serde(flatten)]
    inferred: Option<InferredStatus>,
    agent_summary_text: String,
    strategy_persisted: Option<StoredStrategy<'a>>,
    failure_persisted: Option<StoredFailure<'a>>,
    resolved_failures: &'a [String],
    pub handoff_persisted: StoredHandoff<'a>,
    work_state_updated: Option<UpdatedTask<'a>>,
    contract_compliance: compliance::Summary,
    #[serde(skip_serializing_if = "Option::is_none")]
    affected_tests: Option<Summary>,
    message_visibility: Visibility,
    warnings: Vec<String>,
}

#[derive(Serialize)]
struct InferredStatus {
    status: &'static str,
    status_source: &'static str,
}

#[derive(Serialize)]
struct StoredStrategy<'a> {
    path: String,
    task_id: &'a str,
    id: &'a str,
}

#[derive(Serialize)]
struct StoredFailure<'a> {
    path: String,
    failure_id: &'a str,
    signature: &'a str,
    existing: bool,
    occurrences: usize,
    error_codes: [(); 0],
    phases: Vec<Class>,
    toolchains: Vec<&'a str>,
}

/// Where the handoff is stored, and its summary.
#[derive(Serialize)]
pub struct StoredHandoff<'a> {
    pub path: String,
    pub history: HandoffLog,
    handoff: HandoffSummary<'a>,
}

/// The log that holds every handoff.
#[derive(Serialize)]
pub struct HandoffLog {
    pub path: String,
}

#[derive(Serialize)]
struct HandoffSummary<'a> {
    summary: String,
    source_execution_id: &'a str,
}

#[derive(Serialize)]
struct UpdatedTask<'a> {
    updated: bool,
    task_id: &'a str,
    fields: &'a [&'static str],
    path: String,
}

impl FinalizeReply {
    pub fn new(context: &Context, mut outcome: Outcome, is_full: bool) -> Self {
        let messages = MessageMode::load(context.store);
        // With the summary muted, the caller must still learn what was decided for it.
        if let Some(inferred) = outcome.inferred.as_ref().filter(|_| messages.is_muted()) {
            outcome.warnings.push(inferred.sentence(|test| text::line(test, limits::ECHO)));
        }
        Self { outcome, messages, is_full }
    }

    pub fn body(&self, limits: Limits) -> Body<'_> {
        let Outcome { handoff, resolved, compliance, task, warnings, .. } = &self.outcome;
        let strategy = self.outcome.stored_as(Kind::Strategy).map(|record| StoredStrategy {
            path: log_path(Kind::Strategy),
            task_id: &handoff.execution,
            id: &record.id,
        });
        let task = task.as_ref().map(|changed| UpdatedTask {
            updated: true,
            task_id: &changed.task.id,
            fields: &changed.fields,
            path: format!("{STORE_FOLDER}/tasks/threads/{}.json", changed.task.id),
        });
        let warnings = warnings.iter().take(limits.items / 4);
        Body {
            execution_id: &handoff.execution,
            inferred: self.outcome.inferred.as_ref().map(|inferred| InferredStatus {
                status: inferred.status(),
                status_source: inferred.source(),
            }),
            agent_summary_text: self.text_within(limits.text),
            strategy_persisted: strategy,
            failure_persisted: self.outcome.stored_as(Kind::Failure).map(StoredFailure::new),
            resolved_failures: &resolved[..resolved.len().min(limits.items)],
            handoff_persisted: StoredHandoff {
                path: format!("{STORE_FOLDER}/continuity/handoff.json"),
                history: HandoffLog { path: log_path(Kind::Handoff) },
                handoff: HandoffSummary {
                    summary: text::cut(&redact::text(&handoff.summary), limits.text),
                    source_execution_id: &handoff.execution,
                },
            },
            work_state_updated: task,
            contract_compliance: compliance.summary(),
            affected_tests: self.affected_within(limits),
            message_visibility: self.messages.visibility(),
            warnings: warnings.map(|warning| text::cut(warning, limits.text)).collect(),
        }
    }

    fn affected_within(&self, limits: Limits) -> Option<Summary> {
        let mut affected = self.outcome.affected.clone().filter(|_| limits.items > 0)?;
        affected.not_run.iter_mut().for_each(|tests| tests.truncate(limits.items / 2));
        Some(affected)
    }

    /// The loosest limits at which the body, as `extend` completes it, is within the budget.
    pub fn fit<'a, T: Serialize>(&'a self, extend: impl Fn(Body<'a>) -> T) -> T {
        if self.is_full {
            return extend(self.body(Limits::NONE));
        }
        let mut bodies = Limits::LOOSEST_FIRST.into_iter().map(|limits| extend(self.body(limits)));
        let fitting = bodies.find(|body| json::value(body).to_string().len() < REPLY_BYTES);
        fitting.unwrap_or_else(|| extend(self.body(Limits::TIGHTEST)))
    }

    /// The lines that an agent shows its user.
    pub fn to_text(&self) -> String {
        let mut text = self.text_within(if self.is_full { usize::MAX } else { limits::ECHO });
        if let Some(affected) = self
            .outcome
            .affected
            .as_ref()
            .filter(|it| it.not_run_total > Some(0) && !text.is_empty())
        {
            let _ = writeln!(text, "  run the affected tests with `{}`", affected.command);
        }
        text
    }

    fn text_within(&self, bytes: usize) -> String {
        if self.messages.is_muted() {
            return String::new();
        }
        let Outcome { handoff, stored, resolved, compliance, .. } = &self.outcome;
        let cut = |text: &str| text::line(&redact::text(text), bytes);
        let mut out = match stored.as_ref().map(|record| &record.latest) {
            Some(stored) => {
                format!("Recorded a {}: {}\n", stored.kind.name(), cut(&stored.summary))
            }
            None if !handoff.finished => format!("Recorded a handoff: {}\n", cut(&handoff.summary)),
            None => format!(
                "Recorded a handoff: {}\n  nothing was edited, so there is no strategy\n",
                cut(&handoff.summary)
            ),
        };
        let anchors = stored.as_ref().map_or(&[][..], |record| &record.latest.anchors);
        if !anchors.is_empty() {
            let mut places =
                anchors.iter().map(|anchor| anchor.symbol.as_deref().unwrap_or(&anchor.path));
            let _ = writeln!(out, "  at {}", cut(&places.join(", ")));
        }
        if let Some(inferred) = &self.outcome.inferred {
            let _ = writeln!(out, "  {}", inferred.sentence(cut));
        }
        if !resolved.is_empty() {
            let _ = writeln!(out, "  resolved {} of this task", counted(resolved.len(), "failure"));
        }
        let not_run = self.outcome.affected.iter().flat_map(|it| it.not_run.iter().flatten());
        let names =
            not_run.map(|test| test.split_once('#').map_or(&**test, |(_, name)| name)).join(", ");
        if !names.is_empty() {
            let _ = writeln!(
                out,
                "  affected tests not seen to run since the last edit: {}",
                cut(&names)
            );
        }
        if compliance.status() == Status::Violated {
            let _ = writeln!(out, "  {}", compliance.sentence());
        }
        out
    }
}

impl Serialize for FinalizeReply {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        self.fit(|body| body).serialize(out)
    }
}

impl<'a> StoredFailure<'a> {
    fn new(record: &'a Record) -> Self {
        let details = &record.latest.failure;
        Self {
            path: log_path(Kind::Failure),
            failure_id: &record.id,
            signature: record.id.trim_start_matches("failure::"),
            existing: record.occurrences > 1,
            occurrences: record.occurrences,
            error_codes: [],
            phases: details.iter().map(|details| details.class).collect(),
            toolchains: details.iter().map(|details| details.tool.as_str()).collect(),
        }
    }
}

fn log_path(kind: Kind) -> String {
    format!("{STORE_FOLDER}/{}", Log::of_kind(kind).path())
}
