use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Reply, Request};
use crate::base::json::merged;
use crate::base::{Error, Result};
use crate::resume::capsule;
use crate::resume::reply::{ResumeReply, Size};
use crate::work::lifecycle::Lifecycle;
use crate::work::{contract, preferences, task_type};
use crate::workspace::Context;

/// Start a task: what is on record about it, where to begin, and how to test it
#[derive(Deserialize, JsonSchema)]
pub struct Resume {
    /// What you are about to do, in a line or as a whole bug report
    task: String,
    /// Answer in at most 2,000 bytes, and not 8,000
    #[serde(default)]
    brief: bool,
    /// Cut nothing and leave nothing out
    #[serde(default)]
    full: bool,
    #[schemars(extend("x-hidden" = true))]
    agent_id: Option<String>,
    #[schemars(extend("x-hidden" = true))]
    adapter_id: Option<String>,
    #[schemars(extend("x-hidden" = true))]
    task_type: Option<String>,
}

struct Resumed {
    fitted: ResumeReply,
    /// With `--full`, the whole reply.
    full: Option<Value>,
}

impl Request for Resume {
    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let size = match (self.brief, self.full) {
            (true, true) => {
                return Err(Error::usage(
                    "--brief and --full contradict each other",
                    "give one of them",
                ));
            }
            (true, _) => Size::Brief,
            (_, true) => Size::Full,
            _ => Size::Default,
        };
        let agent = self.agent_id.as_deref().unwrap_or("aictx");
        let fitted = ResumeReply::new(capsule::begin(context, self.task.trim(), agent)?, size);
        let kind = self.task_type.as_deref().unwrap_or_else(|| task_type::guess(&self.task));
        let full = self.full.then(|| {
            in_full(context, &fitted, kind, self.adapter_id.as_deref().unwrap_or("generic"))
        });
        Ok(Resumed { full, fitted })
    }
}

/// Adds the keys that only the Python tool's callers read, and writes the files that they name.
pub fn in_full(context: &Context, fitted: &ResumeReply, task_type: &str, adapter: &str) -> Value {
    let (capsule, now) = (&fitted.capsule, context.now.to_string());
    let contract = &capsule.contract;
    let matched = json!({
        "level": contract::level(contract.confidence), "contract_strength": contract.strength(),
        "score": (contract.confidence * 10.0).round() as i64, "reason": contract.reason,
        "signals": crate::base::distinct(capsule.work.iter().map(|_| "work_state").chain(capsule.records.iter().map(|found| found.recalled.record.latest.kind.name()))),
    });
    let mut reply = fitted.to_json();
    let stable = stable_keys(&reply);
    let goal = shlex::try_quote(&capsule.task).unwrap_or_default();
    reply["execution_contract"] = merged(
        reply["execution_contract"].take(),
        json!({
            "continuity_match": matched, "expected_first_files_source": "repo_map", "forbidden_before_first_edit": [],
            "first_action_policy": {"must_follow": contract.strength() == "strict", "if_uncertain": "", "allowed_before_first_edit": contract.expected},
            "validation_policy": {"version": 1, "task_type": task_type, "required": contract.test.is_some(), "evidence": "observed_test_run"},
            "finalize_command": format!("aictx finalize --task {goal} --status success --summary SUMMARY"),
        }),
    );
    reply["execution_contract"]["test_command"]["policy"] = json!("");
    // A store that cannot be written has its warning already.
    let export = |relative: &str, text: &str| {
        context
            .store
            .export(relative, text)
            .map(|path| context.root.shown(&path))
            .unwrap_or_default()
    };
    let id = context.owner();
    let path = export(
        &format!("continuity/contracts/{id}.json"),
        &format!("{:#}\n", reply["execution_contract"]),
    );
    let (preferences, gaps) = (preferences::to_json(context), capsule.carryover_gaps());
    let lifecycle = Lifecycle::of(context);
    let source = |present: bool, path: &'static str| if present { path } else { "" };
    let mut reply = merged(
        reply,
        json!({
            "mode": "agent_brief", "generated_at": now, "repo": context.root.path.to_string_lossy(), "agent_id": capsule.agent,
            "continuity_match": matched, "startup_banner_policy": {"show_in_first_user_visible_response": !capsule.muted},
            "startup_guard": {}, "contract_checks": {}, "message_visibility": preferences::visibility(capsule.muted),
            "discarded_hypotheses": capsule.discarded_hypotheses(), "strategy_hint": capsule.strategy_hint(),
            "public_json_contract": stable, "adapter_id": adapter, "runner_contract": {}, "guard_triggers": [],
            "agent_identity": {"agent_id": capsule.agent, "adapter_id": adapter, "agent_label": format!("{}@{}", capsule.agent, capsule.repository), "session_id": id},
            "communication_policy": preferences["communication_policy"], "runtime_text_policy": preferences["runtime_text_policy"],
            "carryover_gaps": gaps, "strongest_carryover_gap": gaps.first().unwrap_or(&json!({})), "continuity_view": super::compat::view::files(context),
            "continuity_quality": merged(capsule.quality().to_json(), json!({"request": capsule.task, "task_type": task_type})),
            "lifecycle_status": lifecycle.to_json(), "lifecycle_gaps": lifecycle.gaps,
            "contract_ref": {"contract_id": id, "path": path, "session_id": id, "execution_id": "", "generated_at": now, "task_goal": capsule.task},
            "sources": {
                "handoff": source(capsule.last.is_some(), ".aictx/continuity/handoffs.jsonl"),
                "work_state": source(capsule.work.is_some(), ".aictx/tasks/active.json"), "repo_map": ".aictx/cache/map",
            },
        }),
    );
    let markdown = export("continuity/resume_capsule.md", &fitted.to_text());
    reply["written_files"] = json!({"markdown": markdown, "json": export("continuity/resume_capsule.json", &format!("{reply:#}\n"))});
    reply
}

/// Names the keys of the default reply, which every form has.
pub fn stable_keys(reply: &Value) -> Value {
    let keys = Vec::from_iter(reply.as_object().into_iter().flatten().map(|(key, _)| key));
    json!({"schema_version": "1.0", "stable_fields": keys, "diagnostic_fields": [], "compatibility": ""})
}

// TEMPORARY: derive it.
impl serde::Serialize for Resumed {
    fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let json: Value = { self.full.clone().unwrap_or_else(|| self.fitted.to_json()) };
        json.serialize(out)
    }
}

impl Reply for Resumed {
    fn text(&self) -> String {
        self.fitted.to_text()
    }
}
