//! A capsule in the Python tool's other shapes: those of `next`, `prepare` and an execution.

use itertools::Itertools;
use serde::Serialize;
use serde_json::{Value, json};

use crate::base::RepoPath;
use crate::base::json::merged;
use crate::recall::Match;
use crate::recall::quality::Quality;
use crate::render::hit::{HitJson, HitKind};
use crate::render::{quality, reason};
use crate::resume::capsule::Capsule;
use crate::store::python::area_of;
use crate::store::python::compliance_log::LoggedGap;
use crate::store::python::task_type;
use crate::store::task::Task;
use crate::store::{Kind, Occurrence};
use crate::work::contract::Confidence;
use crate::work::tasks;

/// The reply of `next`.
#[derive(Serialize)]
pub struct Next {
    pub continuity_brief: Value,
    ranked_items: Vec<Value>,
    why_loaded: Value,
}

/// A task's type, with where it comes from.
#[derive(Serialize)]
pub struct TaskTypeResolution<'a> {
    pub task_type: &'a str,
    source: &'static str,
    confidence: f64,
    fallback: bool,
    ambiguous: bool,
    signals: [(); 0],
    evidence: [(); 0],
}

impl<'a> TaskTypeResolution<'a> {
    pub fn new(declared: Option<&'a str>, goal: &str) -> Self {
        let task_type = declared.unwrap_or_else(|| task_type::guess(goal));
        let fallback = declared.is_none() && task_type == task_type::UNKNOWN;
        let (source, confidence) = match declared {
            Some(_) => ("explicit", 1.0),
            None if fallback => ("unknown_fallback", 0.0),
            // A keyword is weak evidence.
            None => ("heuristic", 0.5),
        };
        Self {
            task_type,
            source,
            confidence,
            fallback,
            ambiguous: fallback,
            signals: [],
            evidence: [],
        }
    }
}

/// A gap of the compliance log, in the shape that replies give it.
pub fn gap_json(gap: &LoggedGap) -> Value {
    let LoggedGap { code, severity, detail, evidence } = gap;
    let is_test = code.starts_with("canonical_test");
    json!({
        "next_action": format!("{} {evidence}", if is_test { "run" } else { "look at" }),
        "related_paths": Vec::from_iter((!is_test).then_some(evidence)),
        "recommended_command": if is_test { evidence } else { "" },
        "kind": code,
        "severity": severity,
        "source_code": code,
        "blocking": false,
        "summary": format!("{detail}: {evidence}"),
    })
}

impl Capsule {
    pub fn agent_label(&self) -> String {
        format!("{}@{}", self.agent, self.repository)
    }

    pub fn banner_policy(&self) -> Value {
        json!({"show_in_first_user_visible_response": !self.messages.is_muted()})
    }

    pub fn files(&self) -> Vec<&RepoPath> {
        let contract = &self.contract;
        contract
            .primary
            .iter()
            .chain(&contract.secondary)
            .chain(self.hits.iter().map(|hit| &hit.path))
            .unique()
            .collect()
    }

    fn tests(&self) -> Vec<&String> {
        self.contract.test.iter().map(|test| &test.command).collect()
    }

    pub fn next_steps(&self) -> Vec<&str> {
        let own =
            self.work.iter().map(|task| task.next_action.as_str()).filter(|next| !next.is_empty());
        own.chain(
            self.occurrences(Kind::Handoff)
                .flat_map(|latest| &latest.next_steps)
                .map(String::as_str),
        )
        .collect()
    }

    fn why_loaded(&self) -> Value {
        let why = |kind| {
            self.of_kind(kind).flat_map(|found| reason::texts(&found.why)).unique().collect_vec()
        };
        json!({
            "handoff": why(Kind::Handoff),
            "decisions": why(Kind::Decision),
            "failures": why(Kind::Failure),
            "procedural_reuse": why(Kind::Strategy),
            "repo_map": Vec::from_iter(self.hits.iter().take(1).flat_map(|hit| &hit.reasons)),
            "semantic_repo": Vec::from_iter(self.area.iter().map(|area| &area.area_id)),
        })
    }

    fn work_state(&self) -> Value {
        let brief = |task: &Task| {
            json!({
                "task_id": task.id,
                "status": task.status,
                "goal": &task.goal,
                "current_hypothesis": &task.current_hypothesis,
                "next_action": &task.next_action,
                "recommended_commands": task.recommended_commands,
            })
        };
        self.work.as_ref().map_or(json!({}), brief)
    }

    pub fn quality(&self) -> Quality<'_> {
        let records = self
            .records
            .iter()
            .map(|found| (&found.recalled.record, found.recalled.code_state_at_worst()));
        Quality::new(records, self.now)
    }

    pub fn discarded_hypotheses(&self) -> Value {
        self.work.as_ref().map_or(json!([]), |task| json!(task.discarded_hypotheses))
    }

    pub fn strategy_hint(&self) -> Value {
        let hint = |found: &Match| {
            let latest = &found.recalled.record.latest;
            let shared =
                Vec::from_iter(latest.files.iter().filter(|file| self.files().contains(file)));
            json!({
                "task_id": latest.execution,
                "why_it_worked": latest.detail,
                "reuse_when": latest.summary,
                "avoid_when": "",
                "evidence_quality": if latest.verified { "high" } else { "low" },
                "reuse_confidence": Confidence::from_score(found.score),
                "selection_reason": reason::joined(&found.why),
                "matched_signals": reason::texts(&found.why),
                "similarity_breakdown": found.signals,
                "based_on": "previous_successful_execution",
                "entry_points": latest.files,
                "primary_entry_point": latest.files.first(),
                "files_used": latest.files,
                "overlapping_files": shared,
                "related_commands": latest.commands,
                "related_tests": latest.tests,
            })
        };
        self.of_kind(Kind::Strategy).next().map_or(json!({}), hint)
    }

    /// What the last contract for this same work left undone, the gravest first.
    pub fn carryover_gaps(&self) -> Vec<Value> {
        let same = self.previous.iter().filter(|row| tasks::are_alike(&row.goal, &self.task));
        same.flat_map(|row| &row.gaps).map(gap_json).collect()
    }

    pub fn to_next(&self) -> Next {
        let item = |found: &Match| {
            let record = &found.recalled.record;
            json!({
                "kind": record.latest.kind,
                "id": record.id,
                "title": record.latest.summary,
                "score": (found.score * 100.0).round() as i64,
                "reasons": reason::texts(&found.why),
                "paths": record.latest.files,
                "metadata": {
                    "status": found.recalled.status,
                    "timestamp": record.last_seen.to_string(),
                },
            })
        };
        let hits = self.hits.iter().map(|hit| {
            merged(json!(HitJson::new(hit, HitKind::RepoMap)), json!({"paths": [hit.path]}))
        });
        let items: Vec<Value> = self.records.iter().map(item).chain(hits).collect();
        let open = self.records.iter().filter(|found| found.recalled.is_open());
        let risks = self
            .work
            .iter()
            .flat_map(|task| task.risks.iter().map(String::as_str))
            .chain(open.map(|found| found.recalled.record.latest.summary.as_str()));
        let commands = self
            .work
            .iter()
            .flat_map(|task| task.recommended_commands.iter().map(String::as_str))
            .chain(self.tests().into_iter().map(String::as_str));
        let continuity_brief = json!({
            "version": 2,
            "where_to_continue": self.next_steps(),
            "active_work_state": self.work_state(),
            "recent_work_state": {},
            "active_decisions": Vec::from_iter(self.occurrences(Kind::Decision).map(|latest| &latest.summary)),
            "probable_paths": self.files(),
            "known_risks": Vec::from_iter(risks),
            "recommended_commands": commands.unique().collect_vec(),
            "recommended_tests": self.tests(),
            "reuse_confidence": Confidence::from_score(self.of_kind(Kind::Strategy).next().map_or(0.0, |found| found.score)),
            "discarded_hypotheses": self.discarded_hypotheses(),
            "strategy_hint": self.strategy_hint(),
            "top_ranked_items": &items[..items.len().min(5)],
            "why_loaded": self.why_loaded(),
        });
        Next { continuity_brief, ranked_items: items, why_loaded: self.why_loaded() }
    }

    pub fn to_task_context(&self, resolution: &TaskTypeResolution) -> Value {
        let file = |(path, rank): (&&RepoPath, usize)| {
            let hit = self.hits.iter().find(|hit| hit.path == **path);
            let why = hit.map_or_else(
                || "the task or a related record names it".to_owned(),
                |hit| hit.reasons.join("; "),
            );
            json!({
                "path": path,
                "rank": rank,
                "source": if hit.is_some() { "repo_map" } else { "memory" },
                "why_loaded": why,
            })
        };
        let records = |kind, more: fn(&Occurrence) -> Value| -> Value {
            let show = |found: &Match| {
                merged(
                    merged(json!(found.recalled), more(&found.recalled.record.latest)),
                    json!({"why_loaded": reason::joined(&found.why)}),
                )
            };
            self.of_kind(kind).map(show).collect()
        };
        let first = json!({
            "type": "open_file",
            "path": self.contract.first_file.as_deref().unwrap_or(""),
            "reason": self.contract.reason,
        });
        json!({
            "schema_version": "1.0",
            "mode": "task_context_pack",
            "goal": {
                "raw": self.task,
                "normalized": crate::base::text::line(&self.task, usize::MAX),
            },
            "task_type": resolution.task_type,
            "task_type_confidence": resolution.confidence,
            "task_type_resolution": resolution,
            "relevant_files": self.files().iter().zip(1..).map(file).collect::<Value>(),
            "relevant_areas": self.files().into_iter().map(area_of).unique().map(|area| json!({
                "area": area,
            })).collect::<Value>(),
            "repo_map_entrypoints": self.hits.iter().map(|hit| HitJson::new(hit, HitKind::RepoMap)).collect_vec(),
            "work_state": merged(json!({"active": self.work.is_some()}), self.work_state()),
            "decisions": records(Kind::Decision, |latest| json!({
                "decision": latest.summary,
                "subsystem": latest.area(),
                "related_paths": latest.files,
            })),
            "handoffs": records(Kind::Handoff, |latest| json!({
                "next_steps": latest.next_steps,
                "recommended_starting_points": latest.files,
            })),
            "failures": records(Kind::Failure, |latest| json!({
                "error_text": latest.summary,
                "related_paths": latest.files,
            })),
            "strategies": records(Kind::Strategy, |_| json!({})),
            "execution_contract": {
                "mode": "focused_context_only",
                "task_goal": self.task,
                "first_action": first,
                "validation_expectations": self.tests(),
                "read_only_pack": true,
            },
            "validation_expectations": self.tests(),
            "suggested_first_action": self.next_steps().first().copied().or(self.contract.first_file.as_deref()).unwrap_or(""),
            "staleness_warnings": quality::issues(&self.quality()),
            "continuity_quality": quality::BriefReport::new(&self.quality()),
            "why_loaded": self.why_loaded(),
            "warnings": self.warnings,
        })
    }
}
