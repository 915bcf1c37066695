//! The items of `loaded_context`: the active task, and each record with why it was chosen.

use serde_json::{Value, json};

use crate::base::json::{merged, prune};
use crate::base::{Time, distinct};
use crate::recall::Match;
use crate::recall::quality::staleness;
use crate::store::task::Task;
use crate::store::{Kind, Log, Status};
use crate::work::contract::level;

use crate::render::task::Detail;
impl Detail<'_> {
    pub fn of_task(&self, task: &Task, is_continued: bool, now: Time) -> Value {
        let (goal, next) = (&task.goal, &task.next_action);
        let reason = if is_continued {
            "the active task, which this one continues"
        } else {
            "the active task"
        };
        let mut item = json!({
            "kind": "work_state", "id": task.id, "summary": (self.cut)(if next.is_empty() { goal } else { next }),
            "goal": (self.cut)(goal), "hypothesis": (self.cut)(&task.current_hypothesis),
            "verified": self.latest(&task.verified), "unverified": self.latest(&task.unverified).into_iter().filter(|_| !self.is_brief).collect::<Value>(),
            "discarded_paths": self.latest(&task.discarded_paths), "age": task.updated.ago(now), "selection_reason": reason,
        });
        prune(&mut item);
        item["related_paths"] =
            task.files().iter().take(self.most).map(|path| (self.cut)(path)).collect();
        self.unless_brief(item, json!({
            "source": ".aictx/tasks/active.json", "source_id": format!("work_state::{}", task.id), "role": "carryover", "rank": 1,
            "confidence": if is_continued { "high" } else { "low" }, "staleness": staleness(task.updated, now), "match_reasons": ["active_work_state"],
        }))
    }

    pub fn of_record(&self, found: &Match, rank: usize) -> Value {
        let recalled = &found.recalled;
        let (record, entry) = (&recalled.record, &recalled.record.latest);
        let role = match (entry.kind, recalled.status) {
            (_, Some(Status::Open | Status::Flaky)) => "caution",
            (Kind::Handoff, _) if !entry.finished => "carryover",
            (Kind::Strategy, _) => "primary",
            _ => "background",
        };
        let source_id = match entry.kind {
            Kind::Handoff | Kind::Decision if !entry.execution.is_empty() => {
                entry.kind.id(&entry.execution)
            }
            Kind::Strategy => entry.execution.clone(),
            _ => record.id.clone(),
        };
        let files = entry.files.iter().filter(|_| recalled.places.is_empty());
        let paths = distinct(recalled.living_places().map(|place| &place.path).chain(files));
        let symbols = distinct(recalled.living_places().filter_map(|place| place.symbol.as_ref()));
        let mut item = json!({
            "kind": entry.kind, "id": record.id, "summary": (self.cut)(&entry.summary), "status": recalled.status,
            "fix": record.fix.as_ref().map(|fix| (self.cut)(&fix.summary)),
            "symbols": &symbols[..symbols.len().min(self.most.max(2))], "age": record.last_seen.ago(recalled.now),
            "code": recalled.code_state(), "selection_reason": (self.cut)(&found.reasons.join("; ")),
            "detail": (!self.is_brief).then(|| (self.cut)(&entry.detail)),
        });
        prune(&mut item);
        item["related_paths"] = json!(paths[..paths.len().min(self.most)]);
        self.unless_brief(item, json!({
            "source": format!(".aictx/{}", Log::of_kind(entry.kind).path()), "source_id": source_id, "role": role, "rank": rank,
            "confidence": level(found.score), "staleness": staleness(record.last_seen, recalled.now),
            "match_reasons": Vec::from_iter(found.parts.iter().filter(|part| part.1 > 0.0).map(|part| part.0)),
        }))
    }

    /// Adds what the brief form leaves out, because another key says the same.
    pub fn unless_brief(&self, always: Value, more: Value) -> Value {
        if self.is_brief { always } else { merged(always, more) }
    }
}
