//! A capsule in the Python tool's other shapes: those of `next`, `prepare` and an execution.

use serde_json::{Value, json};

use crate::base::json::merged;
use crate::base::{RepoPath, distinct};
use crate::recall::Match;
use crate::recall::hit::hit_to_json;
use crate::recall::quality::Quality;
use crate::resume::capsule::Capsule;
use crate::store::fields::Fields;
use crate::store::task::Task;
use crate::store::{Kind, Occurrence, Status, area_of};
use crate::work::contract::level;

impl Capsule {
    pub fn of_kind(&self, kind: Kind) -> impl Iterator<Item = &Match> {
        self.records.iter().filter(move |found| found.recalled.record.latest.kind == kind)
    }

    fn entries(&self, kind: Kind) -> impl Iterator<Item = &Occurrence> {
        self.of_kind(kind).map(|found| &found.recalled.record.latest)
    }

    pub fn files(&self) -> Vec<&RepoPath> {
        let contract = &self.contract;
        distinct(
            contract
                .primary
                .iter()
                .chain(&contract.secondary)
                .chain(self.hits.iter().map(|hit| &hit.path)),
        )
    }

    fn tests(&self) -> Vec<&String> {
        self.contract.test.iter().map(|test| &test.command).collect()
    }

    pub fn next_steps(&self) -> Vec<&str> {
        let own =
            self.work.iter().map(|task| task.next_action.as_str()).filter(|next| !next.is_empty());
        own.chain(
            self.entries(Kind::Handoff).flat_map(|entry| &entry.next_steps).map(String::as_str),
        )
        .collect()
    }

    fn why_loaded(&self) -> Value {
        let why = |kind| distinct(self.of_kind(kind).flat_map(|found| &found.reasons));
        json!({
            "handoff": why(Kind::Handoff), "decisions": why(Kind::Decision), "failures": why(Kind::Failure), "procedural_reuse": why(Kind::Strategy),
            "repo_map": Vec::from_iter(self.hits.iter().take(1).flat_map(|hit| &hit.reasons)),
            "semantic_repo": Vec::from_iter(self.area.iter().map(|area| &area.area_id)),
        })
    }

    fn work_state(&self) -> Value {
        let brief = |task: &Task| {
            json!({
                "task_id": task.id, "status": task.status, "goal": &task.goal, "current_hypothesis": &task.current_hypothesis,
                "next_action": &task.next_action, "recommended_commands": task.recommended_commands,
            })
        };
        self.work.as_ref().map_or(json!({}), brief)
    }

    pub fn quality(&self) -> Quality<'_> {
        let records =
            self.records.iter().map(|found| (&found.recalled.record, found.recalled.is_lost()));
        Quality::of(records, self.now)
    }

    pub fn discarded_hypotheses(&self) -> Value {
        self.work.as_ref().map_or(json!([]), |task| json!(task.discarded_hypotheses))
    }

    pub fn strategy_hint(&self) -> Value {
        let hint = |found: &Match| {
            let entry = &found.recalled.record.latest;
            let shared =
                Vec::from_iter(entry.files.iter().filter(|file| self.files().contains(file)));
            json!({
                "task_id": entry.execution, "why_it_worked": entry.detail, "reuse_when": entry.summary, "avoid_when": "",
                "evidence_quality": if entry.verified { "high" } else { "low" }, "reuse_confidence": level(found.score),
                "selection_reason": found.reasons.join("; "), "matched_signals": found.reasons, "similarity_breakdown": Value::from_iter(found.parts.iter().copied()),
                "based_on": "previous_successful_execution", "entry_points": entry.files, "primary_entry_point": entry.files.first(),
                "files_used": entry.files, "overlapping_files": shared, "related_commands": entry.commands, "related_tests": entry.tests,
            })
        };
        self.of_kind(Kind::Strategy).next().map_or(json!({}), hint)
    }

    /// What the last contract for this same work left undone, the gravest first.
    pub fn carryover_gaps(&self) -> Vec<Value> {
        let same = self
            .previous
            .iter()
            .map(Fields)
            .filter(|row| crate::work::tasks::are_alike(&row.text("task_goal"), &self.task));
        let gaps = same.flat_map(|row| [row.items("violations"), row.items("warnings")]).flatten();
        gaps.map(crate::work::contract::gap_to_json).collect()
    }

    pub fn to_next(&self) -> Value {
        let item = |found: &Match| {
            let record = &found.recalled.record;
            json!({
                "kind": record.latest.kind, "id": record.id, "title": record.latest.summary, "score": (found.score * 100.0).round() as i64,
                "reasons": found.reasons, "paths": record.latest.files, "metadata": {"status": found.recalled.status, "timestamp": record.last_seen.to_string()},
            })
        };
        let hits = self
            .hits
            .iter()
            .map(|hit| merged(hit_to_json(hit, "repo_map"), json!({"paths": [hit.path]})));
        let items: Vec<Value> = self.records.iter().map(item).chain(hits).collect();
        let open = self.records.iter().filter(|found| found.recalled.status == Some(Status::Open));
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
        json!({
            "continuity_brief": {
                "version": 2, "where_to_continue": self.next_steps(), "active_work_state": self.work_state(), "recent_work_state": {},
                "active_decisions": Vec::from_iter(self.entries(Kind::Decision).map(|entry| &entry.summary)),
                "probable_paths": self.files(), "known_risks": Vec::from_iter(risks), "recommended_commands": distinct(commands),
                "recommended_tests": self.tests(), "reuse_confidence": level(self.of_kind(Kind::Strategy).next().map_or(0.0, |found| found.score)),
                "discarded_hypotheses": self.discarded_hypotheses(), "strategy_hint": self.strategy_hint(),
                "top_ranked_items": &items[..items.len().min(5)], "why_loaded": self.why_loaded(),
            },
            "ranked_items": items, "why_loaded": self.why_loaded(),
        })
    }

    pub fn to_task_context(&self, resolution: Value) -> Value {
        let file = |(path, rank): (&&RepoPath, usize)| {
            let hit = self.hits.iter().find(|hit| hit.path == **path);
            let why = hit.map_or_else(
                || "the task or a related record names it".to_owned(),
                |hit| hit.reasons.join("; "),
            );
            json!({"path": path, "rank": rank, "source": if hit.is_some() { "repo_map" } else { "memory" }, "why_loaded": why})
        };
        let records = |kind, more: fn(&Occurrence) -> Value| -> Value {
            let show = |found: &Match| {
                merged(
                    merged(json!(found.recalled), more(&found.recalled.record.latest)),
                    json!({"why_loaded": found.reasons.join("; ")}),
                )
            };
            self.of_kind(kind).map(show).collect()
        };
        let first = json!({"type": "open_file", "path": self.contract.first_file.as_deref().unwrap_or(""), "reason": self.contract.reason});
        json!({
            "schema_version": "1.0", "mode": "task_context_pack", "goal": {"raw": self.task, "normalized": crate::base::text::line(&self.task, usize::MAX)},
            "task_type": resolution["task_type"], "task_type_confidence": resolution["confidence"], "task_type_resolution": resolution,
            "relevant_files": self.files().iter().zip(1..).map(file).collect::<Value>(),
            "relevant_areas": distinct(self.files().into_iter().map(area_of)).iter().map(|area| json!({"area": area})).collect::<Value>(),
            "repo_map_entrypoints": self.hits.iter().map(|hit| hit_to_json(hit, "repo_map")).collect::<Value>(),
            "work_state": merged(json!({"active": self.work.is_some()}), self.work_state()),
            "decisions": records(Kind::Decision, |entry| json!({"decision": entry.summary, "subsystem": entry.area(), "related_paths": entry.files})),
            "handoffs": records(Kind::Handoff, |entry| json!({"next_steps": entry.next_steps, "recommended_starting_points": entry.files})),
            "failures": records(Kind::Failure, |entry| json!({"error_text": entry.summary, "related_paths": entry.files})),
            "strategies": records(Kind::Strategy, |_| json!({})),
            "execution_contract": {"mode": "focused_context_only", "task_goal": self.task, "first_action": first, "validation_expectations": self.tests(), "read_only_pack": true},
            "validation_expectations": self.tests(),
            "suggested_first_action": self.next_steps().first().copied().or(self.contract.first_file.as_deref()).unwrap_or(""),
            "staleness_warnings": self.quality().issues(), "continuity_quality": self.quality().to_brief_json(),
            "why_loaded": self.why_loaded(), "warnings": self.warnings,
        })
    }
}
