//! The keys of `finalize --full` and `--include-view`, which only the Python tool's callers read.

use serde_json::{Value, json};

use super::capsule::gap_json;
use super::extra_keys::{Extended, WithExtraKeys, stable_keys};
use super::view;
use crate::base::git::Differing;
use crate::base::json::merged;
use crate::base::{RepoPath, Result, redact};
use crate::finalize::Outcome;
use crate::finalize::reply::{FinalizeReply, Limits};
use crate::ops::finalize::Finalize;
use crate::ops::{Reply, Request};
use crate::store::python::LatestHandoff;
use crate::store::python::compliance_log::LoggedGap;
use crate::store::{ALL, Kind};
use crate::workspace::Context;

impl Request for WithExtraKeys<Finalize> {
    const WORDS: Option<&'static str> = Some("summary");
    const IGNORED_SWITCHES: &'static [&'static str] = &["online_view"];
    const IGNORED_TEXTS: &'static [&'static str] = &["agent_id", "adapter_id"];

    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let Self(request) = self;
        let include_view = request.include_view;
        let mut own = request.run(context)?;
        let mut extra = own.is_full.then(|| state_keys(context, &own.outcome));
        match include_view.then(|| view::write(context, None)) {
            Some(Ok(written)) => {
                let view = merged(view::files(context), written.paths());
                extra = Some(merged(extra.unwrap_or(json!({})), json!({"continuity_view": view})));
            }
            Some(Err(error)) => own.outcome.warnings.push(error.message),
            None => {}
        }
        let json = extra.map(|extra| {
            if own.is_full {
                full_reply(context, &own, extra)
            } else {
                own.fit(|body| merged(json!(body), extra.clone()))
            }
        });
        Ok(Extended { own, json })
    }
}

/// The keys on the state of the view's files and of git.
pub fn state_keys(context: &Context, outcome: &Outcome) -> Value {
    json!({
        "continuity_view": view::files(context),
        "git_state": git_state(context, &outcome.handoff.edited),
    })
}

/// `state` comes from `state_keys`.
pub fn full_reply(context: &Context, own: &FinalizeReply, state: Value) -> Value {
    let Outcome { handoff, compliance, stored, .. } = &own.outcome;
    let task_type = &handoff.task_type;
    let area = handoff.area();
    let text = own.to_text();
    let body = own.body(Limits::NONE);
    let handoffs = context.read(|store| store.newest(Some(Kind::Handoff), None, ALL));
    let section = |line: &str| json!({"kind": "line", "canonical_text": line.trim()});
    let gaps = compliance.gaps.iter().map(|gap| {
        gap_json(&LoggedGap {
            code: <&str>::from(gap.code).into(),
            severity: gap.severity.to_string(),
            detail: gap.detail.into(),
            evidence: gap.evidence.clone(),
        })
    });
    let evidence = json!({
        "files_edited": handoff.edited,
        "commands_executed": handoff.commands,
        "tests_executed": handoff.tests,
        "pass_observed": handoff.verified,
    });
    let reply = merged(json!(body), state);
    let extra = json!({
        "handoff_persisted": {
            "path": body.handoff_persisted.path,
            "history": {
                "path": body.handoff_persisted.history.path,
                "count": handoffs.map_or(0, |keys| keys.len()),
            },
            "handoff": LatestHandoff::new(handoff, context.now),
        },
        "contract_compliance": compliance.report(&handoff.goal),
        "public_json_contract": stable_keys(&reply),
        "execution_mode": "plain",
        "finalized_at": context.now.to_string(),
        "reuse_confidence": if handoff.verified { "high" } else { "low" },
        "prepared_task_type": task_type,
        "final_task_type": task_type,
        "effective_task_type": task_type,
        "prepared_area_id": area,
        "final_area_id": area,
        "effective_area_id": area,
        "agent_summary_render_payload": {
            "title": "aictx",
            "details_path": "",
            "canonical_text": text,
            "sections": text.lines().map(section).collect::<Value>(),
        },
        "contract_gaps": gaps.collect::<Value>(),
        "contract_adherence": compliance.summary(),
        "learning_persisted": null,
        "decisions_persisted": [],
        "semantic_repo_persisted": null,
        "agent_summary": {
            "summary": handoff.summary,
            "task": handoff.goal,
            "stored": stored.as_ref().map(|record| record.latest.kind),
        },
        "agent_summary_policy": {"append_to_final_response": !own.messages.is_muted()},
        "final_task_resolution": {"task_type": task_type},
        "telemetry_entry": {
            "execution_id": handoff.execution,
            "success": handoff.finished,
            "task_type": task_type,
        },
        "capture_quality": evidence,
        "value_evidence": evidence,
        "aictx_feedback": {},
        "continuity_metrics_persisted": {},
        "continuity_value": {},
        "feedback_persisted": {},
    });
    let mut reply = merged(reply, extra);
    redact::json(&mut reply);
    reply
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
        "available": true,
        "branch": head.branch.as_deref().unwrap_or("HEAD"),
        "commit": head.commit.as_deref().unwrap_or(""),
        "dirty": !status.is_empty(),
        "changed_count": status.len(),
        "changed_files": paths(&|_| true),
        "sample": sample.collect::<Value>(),
        "staged_files": paths(&|file| !" ?".contains(file.staged)),
        "unstaged_files": paths(&|file| file.unstaged != ' '),
        "untracked_files": paths(&|file| file.staged == '?'),
        "files_edited_uncommitted": paths(&|file| edited.contains(&file.path)),
        "files_edited_unstaged": paths(&|file| file.unstaged != ' ' && edited.contains(&file.path)),
    })
}
