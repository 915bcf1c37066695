//! `internal boot` and `internal execution`, for scripts that wrap an agent's run.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::capsule::TaskTypeResolution;
use super::preferences::Preferences;
use super::{finalize, resume};
use crate::base::json::merged;
use crate::base::{Error, Result, Time, redact};
use crate::finalize::reply::FinalizeReply;
use crate::memory;
use crate::ops::finalize::Evidence;
use crate::ops::parameters::json_value;
use crate::ops::reply::Output;
use crate::ops::{Reply, Request};
use crate::resume::capsule;
use crate::resume::reply::ResumeReply;
use crate::resume::size::Size;
use crate::store::fields::Fields;
use crate::store::python::area_of;
use crate::store::python::{area, task_type};
use crate::store::task::Patch;
use crate::store::{EXECUTION_LOG, Kind, Occurrence};
use crate::work::tasks;
use crate::workspace::Context;

/// Give the preferences and the state of the store
#[derive(Deserialize, JsonSchema)]
pub struct Boot {}

impl Request for Boot {
    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let count = |kind| {
            context
                .read(|store| store.newest(Some(kind), None, crate::store::ALL))
                .map(|keys| keys.len())
        };
        Ok(Output::as_json(merged(
            json!(Preferences::load(context)),
            json!({
                "boot_summary": {
                    "version": env!("CARGO_PKG_VERSION"),
                    "records": context.read(|store| store.count())?,
                },
                "task_memory": {
                    "strategies": count(Kind::Strategy)?,
                    "tasks": context.store.tasks().len(),
                },
                "failure_memory": {"failures": count(Kind::Failure)?},
                "task_taxonomy": {"task_types": task_type::names()},
                "consistency_checks": consistency(context)?,
                "repo_bootstrap": {
                    "exists": context.store.is_enabled(),
                    "path": context.root.path.to_string_lossy(),
                },
                "session": {"repo_id": context.root.name(), "session_id": context.owner()},
                "user_defaults": {},
                "project_registry": {},
                "model_routing": {},
                "cost_optimizer": {},
                "memory_graph": {},
            }),
        )))
    }
}

fn consistency(context: &Context) -> Result<Value> {
    let problems = Vec::from_iter(context.store.problems()?.iter().map(ToString::to_string));
    Ok(json!({"status": if problems.is_empty() { "ok" } else { "warning" }, "issues": problems}))
}

/// The evidence flags that only these commands take.
#[derive(Clone, Default, Deserialize, JsonSchema)]
pub struct Signals {
    #[serde(flatten)]
    pub evidence: Evidence,
    /// Files that were read more than once
    #[serde(default)]
    files_reopened: Vec<String>,
    /// An error as a JSON object with a `message`; may be repeated
    #[serde(default)]
    error_event_json: Vec<String>,
    /// A patch for the active task
    work_state_json: Option<Value>,
    /// A file that holds such a patch
    #[schemars(extend("x-content" = "file"))]
    work_state_file: Option<String>,
}

impl Signals {
    /// The evidence with the events among its errors, the files reopened, and the patch.
    fn unpack(mut self, context: &Context) -> Result<(Evidence, Vec<String>, Patch)> {
        for event in self.error_event_json {
            let event = json_value("an error event", event.into())?;
            let message = Fields(&event).first_text(&["message", "code"]);
            self.evidence.notable_errors.extend((!message.is_empty()).then_some(message));
        }
        let patches = [self.work_state_file.map(Value::from), self.work_state_json];
        Ok((self.evidence, self.files_reopened, crate::ops::task::patch(context, patches)?.0))
    }
}

/// Begin an execution; save the JSON that this prints for `internal execution finalize`
#[derive(Deserialize, JsonSchema)]
pub struct Prepare {
    /// The task
    task: String,
    /// The agent's name
    agent_id: String,
    /// A name for this execution
    execution_id: String,
    /// The sort of work, such as bug_fixing [default: guessed from the task]
    task_type: Option<String>,
    #[serde(flatten)]
    signals: Signals,
}

const IGNORED: &[&str] = &[
    "adapter_id",
    "timestamp",
    "execution_mode",
    "skill_id",
    "skill_name",
    "skill_path",
    "skill_source",
];

impl Request for Prepare {
    const IGNORED_TEXTS: &'static [&'static str] = IGNORED;

    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let (evidence, files_reopened, patch) = self.signals.unpack(context)?;
        let own = ResumeReply::new(
            capsule::begin(context, self.task.trim(), &self.agent_id)?,
            Size::Full,
        );
        let resolution = TaskTypeResolution::new(self.task_type.as_deref(), &self.task);
        let capsule = &own.capsule;
        let kind = resolution.task_type;
        let body = own.body();
        let resumed = resume::export(context, &own, kind, &self.agent_id);
        let next = capsule.to_next();
        let signals = json!({
            "files_opened": context.locate_all(&evidence.files_opened),
            "files_edited": context.locate_all(&evidence.files_edited),
            "files_reopened": context.locate_all(&files_reopened),
            "commands_executed": evidence.commands_executed,
            "tests_executed": evidence.tests_executed,
            "notable_errors": evidence.notable_errors,
            "error_events": [],
        });
        let envelope = json!({
            "repo_root": context.root.path.to_string_lossy(),
            "user_request": capsule.task,
            "agent_id": self.agent_id,
            "execution_id": self.execution_id,
            "timestamp": context.now.to_string(),
            "work_state": patch,
            "adapter_id": self.agent_id,
            "declared_task_type": self.task_type,
            "execution_mode": "plain",
        });
        let observation = json!({
            "task_id": self.execution_id,
            "start_time_ms": context.now,
            "task_type": kind,
            "used_strategy": capsule.has_strategy(),
        });
        let area = capsule.contract.first_file.as_ref().map_or("unknown", area_of);
        let mut reply = merged(
            json!(Preferences::load(context)),
            json!({
                "envelope": merged(envelope, signals.clone()),
                "execution_observation": merged(observation, signals.clone()),
                "execution_mode": "plain",
                "resolved_task_type": kind,
                "prepared_task_type": kind,
                "area_id": area,
                "prepared_area_id": area,
                "prepared_at": context.now.to_string(),
                "session_count": capsule.work_number,
                "continuity_context": merged(json!(next), json!({
                    "capsule": body.capsule,
                    "loaded_context": body.loaded_context,
                    "agent_identity": resumed.agent_identity,
                    "warnings": body.warnings,
                })),
                "continuity_brief": next.continuity_brief,
                "resume_contract": merged(resumed.contract_ref, json!({
                    "execution_contract": resumed.contract,
                })),
                "active_work_state": capsule.work.as_ref().map_or(json!({
                }), |task| json!(crate::store::python::Thread::from(task))),
                "related_failures": capsule.of_kind(Kind::Failure).map(|found| merged(json!(found.recalled), json!({
                    "failure_id": found.recalled.record.id,
                }))).collect::<Value>(),
                "area_hints": capsule.area.as_ref().map_or(json!({}), |area| json!(area)),
                "startup_banner_text": body.startup_banner_text,
                "startup_banner_render_payload": body.startup_banner_render_payload,
                "message_visibility": capsule.messages.visibility(),
                "startup_banner_policy": capsule.banner_policy(),
                "continuity_summary_text": body.startup_banner_text,
                "agent_label": capsule.agent_label(),
                "task_resolution": resolution,
                "task_fingerprint": crate::store::goal_key(&capsule.task),
                "execution_signal_capture": signals,
                "repo_map_status": body.structural_context,
                "execution_hint": capsule.strategy_hint(),
                "consistency_checks": consistency(context)?,
                "retrieval_summary": {
                    "relevant_memory_count": capsule.records.len(),
                    "packet_built": false,
                },
                "telemetry_targets": {
                    "execution_logs": format!(".aictx/metrics/{EXECUTION_LOG}.jsonl"),
                },
                "work_state_git_status": {
                    "loadable": capsule.work.is_some(),
                    "current_branch": context.head().branch,
                    "current_head": context.head().commit,
                },
                "skill_metadata": {},
                "skill_detection": {"detected": false},
                "adapter_profile": {},
                "boot_sources": {},
                "packet": {},
                "packet_path": "",
            }),
        );
        redact::json(&mut reply);
        Ok(Output::as_json(reply))
    }
}

/// End an execution that `internal execution prepare` began
#[derive(Deserialize, JsonSchema)]
pub struct Finalize {
    /// The file with what `prepare` printed
    #[schemars(extend("x-content" = "file"))]
    prepared: String,
    /// The execution succeeded
    #[serde(default)]
    success: bool,
    /// What was done, or what went wrong
    result_summary: Option<String>,
    /// Store a strategy even if nothing was edited
    #[serde(default)]
    validated_learning: bool,
    /// A decision as a JSON object; may be repeated
    #[serde(default)]
    decision_json: Vec<String>,
    /// A subsystem's description as a JSON object with a `name`; may be repeated
    #[serde(default)]
    semantic_json: Vec<String>,
    #[serde(flatten)]
    signals: Signals,
}

impl Request for Finalize {
    const REPO_IN: Option<(&'static str, &'static str)> = Some(("prepared", "/envelope/repo_root"));

    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let prepared = json_value("--prepared", self.prepared.into())?;
        let (envelope, observation) =
            (Fields(&prepared).inner("envelope"), Fields(&prepared).inner("execution_observation"));
        let goal = Some(envelope.text("user_request")).filter(|goal| !goal.is_empty());
        let goal = goal.ok_or_else(|| {
            Error::invalid(
                "--prepared names no task",
                "pass what `aictx internal execution prepare` printed",
            )
        })?;
        let objects = |what: &str, key: &str, texts: Vec<String>| -> Result<Vec<Value>> {
            let lacking = || {
                Error::invalid(format!("{what} has no `{key}`"), "add that key to the JSON object")
            };
            texts
                .into_iter()
                .map(|text| {
                    Some(json_value(what, text.into())?)
                        .filter(|object| object[key].is_string())
                        .ok_or_else(lacking)
                })
                .collect()
        };
        let (decisions, subsystems) = (
            objects("a decision", "decision", self.decision_json)?,
            objects("a subsystem", "name", self.semantic_json)?,
        );

        let (evidence, files_reopened, later) = self.signals.unpack(context)?;
        let both = |key: &str, given: Vec<String>| {
            observation.texts(key).into_iter().chain(given).unique().collect_vec()
        };
        let evidence = Evidence {
            files_opened: both("files_opened", evidence.files_opened),
            files_edited: both("files_edited", evidence.files_edited),
            commands_executed: both("commands_executed", evidence.commands_executed),
            tests_executed: both("tests_executed", evidence.tests_executed),
            notable_errors: both("notable_errors", evidence.notable_errors),
        };
        let (mut patch, _) =
            crate::ops::task::patch(context, [envelope.0.get("work_state").cloned(), None])?;
        patch.0.extend(later.0);
        if !patch.0.is_empty() && tasks::chosen(context).is_none() {
            tasks::start(context, &goal, None, Default::default())?;
        }
        let mut report = evidence.into_report(
            context,
            self.success,
            self.result_summary.unwrap_or_else(|| goal.clone()),
        );
        (report.goal, report.is_validated) = (Some(goal), self.validated_learning);
        report.execution = Some(envelope.text("execution_id")).filter(|id| !id.is_empty());
        report.task_type = Some(observation.text("task_type")).filter(|kind| !kind.is_empty());
        report.metrics.reopened = context.locate_all(&both("files_reopened", files_reopened));
        report.metrics.milliseconds = observation
            .parsed("start_time_ms")
            .map(|start: Time| context.now.0.saturating_sub(start.0).max(0));
        report.task_patch = Some(patch).filter(|patch| !patch.0.is_empty());
        let own = FinalizeReply::new(context, crate::finalize::finalize(context, report)?, true);
        let finalized =
            finalize::full_reply(context, &own, finalize::state_keys(context, &own.outcome));

        for decision in decisions.iter().map(Fields) {
            let files = context.locate_all(&decision.texts("related_paths"));
            let sources = files
                .iter()
                .filter_map(|file| context.code.saved_source(file))
                .take(crate::store::MOST_ANCHORS);
            let anchors = sources.map(|source| context.anchor(&source, None)).collect();
            let occurrence = Occurrence {
                kind: Kind::Decision,
                summary: decision.text("decision"),
                detail: decision.text("rationale"),
                files,
                anchors,
                ..Occurrence::default()
            };
            memory::add(context, occurrence)?;
        }
        for subsystem in &subsystems {
            area::save_subsystem(context.store, subsystem)?;
        }
        let described = (!subsystems.is_empty()).then(|| json!({"subsystems": subsystems}));
        let mut reply = merged(
            finalized,
            json!({"decisions_persisted": decisions, "semantic_repo_persisted": described}),
        );
        redact::json(&mut reply);
        Ok(Output::as_json(reply))
    }
}
