use std::fmt::Write;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Reply, Request};
use crate::base::git::Differing;
use crate::base::json::merged;
use crate::base::root::STORE_FOLDER;
use crate::base::text::counted;
use crate::base::{RepoPath, Result, Time, distinct, limits, redact, text};
use crate::finalize;
use crate::finalize::{Outcome, Report};
use crate::store::{ALL, Kind, Log, Record};
use crate::work::{contract, preferences};
use crate::workspace::Context;

const REPLY_BYTES: usize = 2000;

/// End a task: record how it went, at the code that it changed
#[derive(Deserialize, JsonSchema)]
pub struct Finalize {
    /// How the task ended
    status: Ending,
    /// What was done, or what went wrong
    summary: String,
    /// The task [default: the one given to `resume`, else the active one]
    task: Option<String>,
    #[schemars(extend("x-hidden" = true))]
    request: Option<String>,
    /// The sort of work, such as bug_fixing [default: guessed from the task]
    task_type: Option<String>,
    /// The error that stopped the task
    error: Option<String>,
    #[serde(flatten)]
    evidence: Evidence,
    /// What whoever goes on should do
    #[serde(default)]
    next_steps: Vec<String>,
    /// Cut nothing and leave nothing out
    #[serde(default)]
    full: bool,
    #[serde(default)]
    #[schemars(extend("x-hidden" = true))]
    include_view: bool,
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Evidence {
    /// Files that were read
    pub files_opened: Vec<String>,
    /// Files that were edited, beyond those that a diff shows
    pub files_edited: Vec<String>,
    /// Commands that were run
    pub commands_executed: Vec<String>,
    /// Test commands that were run
    pub tests_executed: Vec<String>,
    /// Errors that were met
    pub notable_errors: Vec<String>,
}

#[derive(Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "snake_case")]
enum Ending {
    Success,
    Failure,
}

impl Evidence {
    pub fn into_report(self, context: &Context, succeeded: bool, summary: String) -> Report {
        let fault = |given: &String| match context.locate(given) {
            Ok(path) => {
                context.on_disk(&path).is_none().then_some("does not exist, so it gets no anchor")
            }
            Err(_) => Some("is outside the repository, and is left out"),
        };
        let warning = |given| {
            fault(given).map(|fault| format!("{} {fault}", text::line(&redact::text(given), 80)))
        };
        let mut report = Report {
            succeeded,
            summary: summary.trim().to_owned(),
            edited: context.locate_all(&self.files_edited),
            warnings: self.files_edited.iter().filter_map(warning).collect(),
            commands: self.commands_executed,
            tests: self.tests_executed,
            errors: self.notable_errors,
            ..Report::default()
        };
        report.metrics.opened = context.locate_all(&self.files_opened);
        report
    }
}

pub struct Finalized {
    outcome: Outcome,
    muted: bool,
    full: bool,
    now: Time,
    /// How many there are; counted for the full reply only.
    handoffs: usize,
    /// Keys that only some flags bring.
    more: Value,
}

impl Request for Finalize {
    const IGNORED_SWITCHES: &'static [&'static str] = &["online_view"];
    const IGNORED_TEXTS: &'static [&'static str] = &["agent_id", "adapter_id"];

    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let mut report =
            self.evidence.into_report(context, self.status == Ending::Success, self.summary);
        report.goal = self.task.or(self.request).map(|goal| goal.trim().to_owned());
        report.errors = distinct(self.error.into_iter().chain(report.errors));
        (report.task_type, report.next_steps) = (self.task_type, self.next_steps);
        let mut finalized = Finalized::of(context, report, self.full)?;
        match self.include_view.then(|| super::compat::view::View::default().write(context)) {
            Some(Ok(view)) => {
                finalized.more["continuity_view"] =
                    merged(super::compat::view::files(context), view.data["view"].clone())
            }
            Some(Err(error)) => finalized.outcome.warnings.push(error.message),
            None => {}
        }
        Ok(finalized)
    }
}

impl Finalized {
    pub fn of(context: &Context, report: Report, full: bool) -> Result<Self> {
        let outcome = finalize::finalize(context, report)?;
        let count = || context.read(|store| store.newest(Some(Kind::Handoff), None, ALL)).ok();
        let handoffs = full.then(count).flatten().map_or(0, |keys| keys.len());
        let more = match full {
            true => {
                json!({"continuity_view": super::compat::view::files(context), "git_state": git_state(context, &outcome.handoff.edited)})
            }
            false => json!({}),
        };
        Ok(Self {
            outcome,
            muted: preferences::is_muted(context),
            full,
            now: context.now,
            handoffs,
            more,
        })
    }

    /// `echo` bounds each text, and `most` each list.
    fn json_within(&self, echo: usize, most: usize) -> Value {
        let Outcome { handoff, stored, resolved, compliance, work, warnings } = &self.outcome;
        let path = |kind| format!("{STORE_FOLDER}/{}", Log::of_kind(kind).path());
        let of_kind = |kind| stored.as_ref().filter(|record| record.latest.kind == kind);
        let reply = json!({
            "execution_id": handoff.execution,
            "agent_summary_text": self.summary(echo),
            "strategy_persisted": of_kind(Kind::Strategy).map(|Record { id, .. }| json!({"path": path(Kind::Strategy), "task_id": handoff.execution, "id": id})),
            "failure_persisted": of_kind(Kind::Failure).map(|Record { id, occurrences, latest: entry, .. }| json!({
                "path": path(Kind::Failure), "failure_id": id, "signature": id.trim_start_matches("failure::"),
                "existing": *occurrences > 1, "occurrences": occurrences, "error_codes": [], "phases": Vec::from_iter(entry.failure.iter().map(|check| check.class)),
                "toolchains": Vec::from_iter(entry.failure.iter().map(|check| &check.tool)),
            })),
            "resolved_failures": &resolved[..resolved.len().min(most)],
            "handoff_persisted": {
                "path": format!("{STORE_FOLDER}/continuity/handoff.json"), "history": {"path": path(Kind::Handoff)},
                "handoff": {"summary": text::cut(&redact::text(&handoff.summary), echo), "source_execution_id": handoff.execution},
            },
            "work_state_updated": work.as_ref().map(|changed| json!({
                "updated": true, "task_id": changed.task.id, "fields": changed.fields,
                "path": format!("{STORE_FOLDER}/tasks/threads/{}.json", changed.task.id),
            })),
            "contract_compliance": compliance.to_brief_json(),
            "message_visibility": preferences::visibility(self.muted),
            "warnings": Vec::from_iter(warnings.iter().take(most / 4).map(|warning| text::cut(warning, echo))),
        });
        merged(reply, self.more.clone())
    }

    /// With the keys that only the Python tool's callers read.
    fn json_in_full(&self) -> Value {
        let Outcome { handoff, compliance, stored, .. } = &self.outcome;
        let (kind, area, summary) = (&handoff.task_type, handoff.area(), self.summary(usize::MAX));
        let gap = |gap| contract::gap_to_json(&json!(gap));
        let section = |line: &str| json!({"kind": "line", "canonical_text": line.trim()});
        let evidence = json!({"files_edited": handoff.edited, "commands_executed": handoff.commands, "tests_executed": handoff.tests, "pass_observed": handoff.verified});
        let mut reply = merged(
            self.json_within(usize::MAX, usize::MAX),
            json!({
                "public_json_contract": super::resume::stable_keys(&self.json_within(0, 0)),
                "execution_mode": "plain", "finalized_at": self.now.to_string(), "reuse_confidence": if handoff.verified { "high" } else { "low" },
                "prepared_task_type": kind, "final_task_type": kind, "effective_task_type": kind,
                "prepared_area_id": area, "final_area_id": area, "effective_area_id": area,
                "agent_summary_render_payload": {"title": "aictx", "details_path": "", "canonical_text": summary, "sections": summary.lines().map(section).collect::<Value>()},
                "contract_compliance": compliance.to_json(&handoff.goal), "contract_gaps": compliance.gaps.iter().map(gap).collect::<Value>(),
                "contract_adherence": compliance.to_brief_json(), "learning_persisted": null, "decisions_persisted": [], "semantic_repo_persisted": null,
                "agent_summary": {"summary": handoff.summary, "task": handoff.goal, "stored": stored.as_ref().map(|record| record.latest.kind)},
                "agent_summary_policy": {"append_to_final_response": !self.muted}, "final_task_resolution": {"task_type": kind},
                "telemetry_entry": {"execution_id": handoff.execution, "success": handoff.finished, "task_type": kind},
                "capture_quality": evidence, "value_evidence": evidence,
                "aictx_feedback": {}, "continuity_metrics_persisted": {}, "continuity_value": {}, "feedback_persisted": {},
            }),
        );
        let persisted = &mut reply["handoff_persisted"];
        persisted["history"]["count"] = json!(self.handoffs);
        persisted["handoff"] = crate::store::latest_handoff(handoff, self.now);
        redact::json(&mut reply);
        reply
    }

    fn summary(&self, echo: usize) -> String {
        let Outcome { handoff, stored, resolved, compliance, .. } = &self.outcome;
        let cut = |text: &str| text::line(&redact::text(text), echo);
        let mut out = match stored {
            _ if self.muted => return String::new(),
            Some(Record { latest: entry, .. }) => {
                format!("Recorded a {}: {}\n", entry.kind.name(), cut(&entry.summary))
            }
            None => format!(
                "Recorded a handoff: {}\n  nothing was edited, so there is no strategy\n",
                cut(&handoff.summary)
            ),
        };
        let anchors = stored.iter().flat_map(|record| &record.latest.anchors);
        let places: Vec<&str> =
            anchors.map(|anchor| anchor.symbol.as_deref().unwrap_or(&anchor.path)).collect();
        if !places.is_empty() {
            let _ = writeln!(out, "  at {}", cut(&places.join(", ")));
        }
        if !resolved.is_empty() {
            let _ = writeln!(out, "  resolved {} of this task", counted(resolved.len(), "failure"));
        }
        if compliance.status() == "violated" {
            let _ = writeln!(out, "  {}", compliance.summary());
        }
        out
    }
}

fn git_state(context: &Context, edited: &[RepoPath]) -> Value {
    let Some(status) = context.root.git.as_ref().and_then(|git| git.status(&[], &["."]).ok())
    else {
        return json!({"available": false});
    };
    let paths = |wanted: &dyn Fn(&Differing) -> bool| {
        Vec::from_iter(status.iter().filter(|file| wanted(file)).map(|file| &file.path))
    };
    let sample =
        status.iter().take(8).map(|file| format!("{}{} {}", file.staged, file.unstaged, file.path));
    let head = context.head();
    json!({
        "available": true, "branch": head.branch.as_deref().unwrap_or("HEAD"), "commit": head.commit.as_deref().unwrap_or(""),
        "dirty": !status.is_empty(), "changed_count": status.len(), "changed_files": paths(&|_| true), "sample": sample.collect::<Value>(),
        "staged_files": paths(&|file| !" ?".contains(file.staged)), "unstaged_files": paths(&|file| file.unstaged != ' '),
        "untracked_files": paths(&|file| file.staged == '?'), "files_edited_uncommitted": paths(&|file| edited.contains(&file.path)),
        "files_edited_unstaged": paths(&|file| file.unstaged != ' ' && edited.contains(&file.path)),
    })
}

// TEMPORARY: derive it.
impl serde::Serialize for Finalized {
    fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let json: Value = {
            if self.full {
                return self.json_in_full().serialize(out);
            }
            let sizes = [(limits::ECHO, 20), (limits::ECHO, 8), (80, 4)].into_iter();
            let mut replies = sizes.map(|(echo, most)| self.json_within(echo, most));
            replies
                .find(|reply| reply.to_string().len() < REPLY_BYTES)
                .unwrap_or_else(|| self.json_within(20, 0))
        };
        json.serialize(out)
    }
}

impl Reply for Finalized {
    fn text(&self) -> String {
        self.summary(if self.full { usize::MAX } else { limits::ECHO })
    }

    fn warnings(&self) -> &[String] {
        &self.outcome.warnings
    }
}
