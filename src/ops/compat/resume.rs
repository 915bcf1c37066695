//! The keys of `resume --full` that only the Python tool's callers read, and the files that they name.

use itertools::Itertools;
use serde_json::{Value, json};

use super::extra_keys::{Extended, WithExtraKeys, stable_keys};
use super::preferences::Preferences;
use super::view;
use crate::base::Result;
use crate::base::json::merged;
use crate::ops::resume::Resume;
use crate::ops::{Reply, Request};
use crate::render::quality::FullReport;
use crate::resume::body::ContractBody;
use crate::resume::capsule::Capsule;
use crate::resume::reply::ResumeReply;
use crate::store::python::task_type;
use crate::work::contract::{Confidence, Strength};
use crate::work::lifecycle::Lifecycle;
use crate::workspace::Context;

impl Request for WithExtraKeys<Resume> {
    const WORDS: Option<&'static str> = Some("task");
    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let Self(request) = self;
        let own = request.run(context)?;
        let json = request.full.then(|| {
            let guess = || task_type::guess(&request.task);
            let task_type = request.task_type.as_deref().unwrap_or_else(guess);
            let adapter = request.adapter_id.as_deref().unwrap_or("generic");
            export(context, &own, task_type, adapter).reply
        });
        Ok(Extended { own, json })
    }
}

/// The full reply, and those parts of it that `internal execution prepare` repeats.
pub struct Exported {
    pub reply: Value,
    pub contract: Value,
    pub contract_ref: Value,
    pub agent_identity: Value,
}

/// Makes the full reply, and writes it and its contract to files.
pub fn export(context: &Context, own: &ResumeReply, task_type: &str, adapter: &str) -> Exported {
    let capsule = &own.capsule;
    let now = context.now.to_string();
    let id = context.owner();
    // A store that cannot be written has its warning already.
    let write = |relative: &str, text: &str| {
        let path = context.store.export(relative, text);
        path.map(|path| context.root.shown(&path)).unwrap_or_default()
    };
    let contract = contract(capsule, &own.body().execution_contract, task_type);
    let contract_ref = json!({
        "contract_id": id,
        "path": write(&format!("continuity/contracts/{id}.json"), &format!("{contract:#}\n")),
        "session_id": id,
        "execution_id": "",
        "generated_at": now,
        "task_goal": capsule.task,
    });
    let agent_identity = json!({
        "agent_id": capsule.agent,
        "adapter_id": adapter,
        "agent_label": capsule.agent_label(),
        "session_id": id,
    });
    let preferences = Preferences::load(context);
    let gaps = capsule.carryover_gaps();
    let lifecycle = Lifecycle::load(context);
    let quality = json!({"request": capsule.task, "task_type": task_type});
    let source = |is_present: bool, path: &'static str| if is_present { path } else { "" };
    let extra = json!({
        "execution_contract": contract,
        "mode": "agent_brief",
        "generated_at": now,
        "repo": context.root.path.to_string_lossy(),
        "agent_id": capsule.agent,
        "continuity_match": continuity_match(capsule),
        "startup_banner_policy": capsule.banner_policy(),
        "startup_guard": {},
        "contract_checks": {},
        "message_visibility": capsule.messages.visibility(),
        "discarded_hypotheses": capsule.discarded_hypotheses(),
        "strategy_hint": capsule.strategy_hint(),
        "public_json_contract": stable_keys(own),
        "adapter_id": adapter,
        "runner_contract": {},
        "guard_triggers": [],
        "agent_identity": agent_identity,
        "communication_policy": preferences.communication_policy,
        "runtime_text_policy": preferences.runtime_text_policy,
        "carryover_gaps": gaps,
        "strongest_carryover_gap": gaps.first().unwrap_or(&json!({})),
        "continuity_view": view::files(context),
        "continuity_quality": merged(json!(FullReport::new(&capsule.quality())), quality),
        "lifecycle_status": lifecycle,
        "lifecycle_gaps": lifecycle.gaps,
        "contract_ref": contract_ref,
        "sources": {
            "handoff": source(capsule.last.is_some(), ".aictx/continuity/handoffs.jsonl"),
            "work_state": source(capsule.work.is_some(), ".aictx/tasks/active.json"),
            "repo_map": ".aictx/cache/map",
        },
    });
    let reply = merged(json!(own), extra);
    let written = json!({"written_files": {
        "markdown": write("continuity/resume_capsule.md", &own.to_text()),
        "json": write("continuity/resume_capsule.json", &format!("{reply:#}\n")),
    }});
    Exported { reply: merged(reply, written), contract, contract_ref, agent_identity }
}

fn contract(capsule: &Capsule, own: &ContractBody, task_type: &str) -> Value {
    let contract = &capsule.contract;
    let goal = shlex::try_quote(&capsule.task).unwrap_or_default();
    let extra = json!({
        "test_command": merged(json!(own.test_command), json!({"policy": ""})),
        "continuity_match": continuity_match(capsule),
        "expected_first_files_source": "repo_map",
        "forbidden_before_first_edit": [],
        "first_action_policy": {
            "must_follow": contract.strength() == Strength::Strict,
            "if_uncertain": "",
            "allowed_before_first_edit": contract.expected,
        },
        "validation_policy": {
            "version": 1,
            "task_type": task_type,
            "required": contract.test.is_some(),
            "evidence": "observed_test_run",
        },
        "finalize_command":
            format!("aictx finalize --task {goal} --status success --summary SUMMARY"),
    });
    merged(json!(own), extra)
}

fn continuity_match(capsule: &Capsule) -> Value {
    let contract = &capsule.contract;
    let kinds = capsule.records.iter().map(|found| found.recalled.record.latest.kind.name());
    let signals = capsule.work.iter().map(|_| "work_state").chain(kinds);
    json!({
        "level": Confidence::from_score(contract.confidence),
        "contract_strength": contract.strength(),
        "score": (contract.confidence * 10.0).round() as i64,
        "reason": contract.reason,
        "signals": signals.unique().collect_vec(),
    })
}
