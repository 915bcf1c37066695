//! A capsule as JSON and as text, within a budget of bytes.

use std::fmt::Write;

use serde_json::{Value, json};

use super::banner;
use super::capsule::Capsule;
use crate::base::json::{merged, prune};
use crate::base::{limits, text};
use crate::map::search::Hit;
use crate::recall::Match;
use crate::recall::hit::{hit_to_json, hit_to_text};
use crate::render::task::Detail;
use crate::store::fields::Fields;
use crate::store::task::{Task, TaskStatus};
use crate::store::{Kind, Status};
use crate::work::contract::level;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Size {
    Brief,
    Default,
    Full,
}

impl Size {
    fn bytes(self) -> usize {
        [2000, 8000, usize::MAX][self as usize]
    }
}

/// A capsule with what did not fit taken out.
pub struct ResumeReply {
    pub capsule: Capsule,
    size: Size,
    /// How many bytes of any one text are repeated.
    echo: usize,
    dropped: usize,
    bytes: usize,
    json: Value,
}

impl ResumeReply {
    pub fn new(capsule: Capsule, size: Size) -> Self {
        let echo = [120, limits::ECHO, usize::MAX][size as usize];
        let mut fitted = Self { capsule, size, echo, dropped: 0, bytes: 1000, json: Value::Null };
        loop {
            fitted.json = fitted.render();
            fitted.bytes = fitted.json.to_string().len();
            // The line ending and the digits of `budget` need a little room.
            if fitted.bytes + 4 <= size.bytes() || fitted.echo < 8 {
                return fitted;
            }
            match fitted.drop_least_useful() {
                true => fitted.dropped += 1,
                false => fitted.echo /= 2,
            }
        }
    }

    /// Records and entry points go from the ends of their lists, in turn, and warnings last.
    fn drop_least_useful(&mut self) -> bool {
        let Capsule { records, hits, warnings, area, .. } = &mut self.capsule;
        match hits.len() >= records.len() {
            true => hits.pop().is_some() || area.take().is_some() || warnings.pop().is_some(),
            false => records.pop().is_some(),
        }
    }

    fn cut(&self, text: &str) -> String {
        if self.size == Size::Full { text.to_owned() } else { text::line(text, self.echo) }
    }

    fn with_detail<T>(&self, show: impl FnOnce(&Detail) -> T) -> T {
        let most = [1, 3, usize::MAX][self.size as usize];
        show(&Detail { cut: &|text| self.cut(text), is_brief: self.size == Size::Brief, most })
    }

    fn banner(&self) -> Value {
        banner::payload(&self.capsule, (self.size != Size::Brief).then_some(self.echo.min(120)))
    }

    pub fn to_json(&self) -> Value {
        merged(self.json.clone(), json!({"budget": self.budget()}))
    }

    fn budget(&self) -> Value {
        json!({
            "target_tokens": if self.size == Size::Full { self.bytes / 4 } else { self.size.bytes() / 4 },
            "estimated_tokens": self.bytes / 4, "chars": self.bytes, "dropped": self.dropped,
        })
    }

    fn render(&self) -> Value {
        let mut reply = self.with_detail(|detail| self.reply(detail));
        if self.size == Size::Brief {
            reply["startup_banner_render_payload"] =
                json!({"header": {"session_count": self.capsule.open_work}});
            prune(&mut reply);
        }
        reply
    }

    fn reply(&self, detail: &Detail) -> Value {
        let capsule = &self.capsule;
        let mut warnings: Vec<String> =
            capsule.warnings.iter().map(|warning| self.cut(warning)).collect();
        if self.dropped > 0 {
            warnings
                .push(format!("{} left out; --full has all", text::counted(self.dropped, "item")));
        }
        let index = json!({
            "enabled": true, "available": true, "provider_available": true, "index_available": true,
            "query_available": true, "refresh_available": true, "used": !capsule.hits.is_empty(),
            "source": "repo_map", "last_refresh_status": if capsule.is_map_whole { "ok" } else { "partial" },
            "symbols_indexed": capsule.symbols_indexed, "entry_point_count": capsule.hits.len(),
        });
        let work = capsule
            .work
            .iter()
            .map(|task| detail.of_task(task, capsule.continues_work, capsule.now));
        let first_rank = 1 + usize::from(capsule.work.is_some());
        let records = capsule
            .records
            .iter()
            .zip(first_rank..)
            .map(|(found, rank)| detail.of_record(found, rank));
        let previous = Fields(capsule.previous.as_ref().unwrap_or(&Value::Null));
        let status = Some(previous.text("status"))
            .filter(|status| !status.is_empty())
            .unwrap_or("not_evaluated".into());
        let banner = self.banner();
        json!({
            "schema_version": "1.0",
            "request": self.cut(&capsule.task),
            "startup_banner_text": banner["canonical_text"],
            "startup_banner_render_payload": banner,
            "capsule": self.summary(detail),
            "loaded_context": work.chain(records).collect::<Value>(),
            "structural_entry_points": capsule.hits.iter().map(|hit| self.entry_point(hit)).collect::<Value>(),
            "structural_context": detail.unless_brief(json!({"files_indexed": capsule.files_indexed}), index),
            "execution_contract": self.contract(detail),
            "previous_contract_result": detail.unless_brief(json!({"status": self.cut(&status)}), json!({
                "score": previous.0["score"].as_f64(), "main_issue": self.cut(&previous.text("main_issue")),
                "compact_summary": self.cut(&previous.text("compact_summary")),
            })),
            "task_state": self.task_state(detail),
            "warnings": warnings,
            "budget": self.budget(),
        })
    }

    fn summaries(&self, wanted: impl Fn(&Match) -> bool) -> Vec<String> {
        let wanted = self.capsule.records.iter().filter(|found| wanted(found));
        wanted.map(|found| self.cut(&found.recalled.record.latest.summary)).collect()
    }

    fn summary(&self, detail: &Detail) -> Value {
        let capsule = &self.capsule;
        let of_kind =
            |kind: Kind| self.summaries(|found| found.recalled.record.latest.kind == kind);
        let no_task = Task::default();
        let task = capsule.work.as_ref().unwrap_or(&no_task);
        let handoff = capsule
            .records
            .iter()
            .map(|found| &found.recalled.record.latest)
            .find(|entry| entry.kind == Kind::Handoff);
        let either = |own: &str, from_handoff: Option<&String>| {
            let own = Some(own).filter(|text| !text.is_empty());
            self.cut(own.or(from_handoff.map(String::as_str)).unwrap_or_default())
        };
        let point = |hit: &Hit| json!({"path": hit.path, "reason": self.cut(hit.reasons.first().map_or("", |r| r))});
        let (primary, secondary) = capsule.hits.split_at(capsule.hits.len().min(2));
        let [primary, secondary] =
            [primary, secondary].map(|hits| Vec::from_iter(hits.iter().map(point)));
        let area = capsule.area.as_ref().map(|area| {
            let cut = |texts: &[String]| texts.iter().map(|text| self.cut(text)).collect::<Value>();
            merged(json!(area), json!({"related_tests": cut(&area.related_tests), "fragile_areas": cut(&area.fragile_areas)}))
        });
        let always = json!({
            "last_progress": capsule.last.as_ref().map(|last| self.cut(&last.latest.summary)).unwrap_or_default(),
            "next_action": either(&task.next_action, handoff.and_then(|handoff| handoff.next_steps.first())),
        });
        detail.unless_brief(always, json!({
            "current_request": self.cut(&capsule.task),
            "resuming": either(&task.goal, handoff.map(|handoff| &handoff.goal)),
            "strategy": of_kind(Kind::Strategy).into_iter().next().unwrap_or_default(),
            "first_action": self.first_action(detail),
            "entry_points": primary,
            "fallback_entry_points": secondary,
            "repo_map": {"primary": primary, "secondary": secondary, "avoid": []},
            "validated": ([detail.latest(&task.verified), self.summaries(|found| found.recalled.record.latest.verified)].concat()),
            "failures": self.summaries(|found| found.recalled.status == Some(Status::Open)),
            "decisions": of_kind(Kind::Decision),
            "avoid": ([detail.latest(&task.discarded_paths), detail.latest(&task.discarded_hypotheses)].concat()),
            "area_memory": area,
        }))
    }

    fn entry_point(&self, hit: &Hit) -> Value {
        let whole = hit_to_json(hit, "structural_entry_point");
        match self.size {
            Size::Brief => {
                json!({"path": hit.path, "title": whole["title"], "metadata": {"line": whole["metadata"]["line"]}})
            }
            _ => merged(whole, json!({"source": "repo_map"})),
        }
    }

    fn first_action(&self, detail: &Detail) -> Value {
        let contract = &self.capsule.contract;
        let (kind, binding) = match contract.first_file {
            Some(_) => ("open_file", "must_open_first"),
            None => ("inspect_entry_points", "must_inspect_listed_entry_points_only"),
        };
        let always = json!({"type": kind, "path": contract.first_file.as_deref().unwrap_or("")});
        detail
            .unless_brief(always, json!({"binding": binding, "reason": self.cut(&contract.reason)}))
    }

    fn contract(&self, detail: &Detail) -> Value {
        let contract = &self.capsule.contract;
        let test_command = match &contract.test {
            // Half a command is worse than none, so a long one is left out and not cut.
            Some(found)
                if found.command.len() + found.folder.len() <= self.echo.saturating_mul(2) =>
            {
                json!(found)
            }
            _ => json!({"command": "", "folder": "", "source": "none"}),
        };
        let always = json!({"contract_strength": contract.strength(), "first_action": self.first_action(detail), "test_command": test_command});
        detail.unless_brief(always, json!({
            "mode": "closed_loop", "task_goal": self.cut(&self.capsule.task),
            "edit_scope": {"primary": contract.primary, "secondary_if_needed": contract.secondary, "avoid": []},
            "expected_first_files": contract.expected,
        }))
    }

    fn task_state(&self, detail: &Detail) -> Value {
        let capsule = &self.capsule;
        let handoff = capsule
            .records
            .iter()
            .find(|found| found.recalled.record.latest.kind == Kind::Handoff && found.score >= 0.8);
        let (status, confidence, reason) = match (&capsule.work, handoff) {
            (Some(task), _) if task.status == TaskStatus::Blocked => {
                ("blocked", 1.0, "the active task is blocked")
            }
            (Some(_), _) if capsule.continues_work => ("active", 1.0, "this is the active task"),
            (Some(_), _) => ("active", 0.5, "another task is active"),
            (_, Some(found)) if found.recalled.record.latest.finished => {
                ("completed", 0.5, "its last handoff was a success")
            }
            (_, Some(_)) => ("blocked", 0.5, "its last handoff was a failure"),
            (None, None) => ("unknown", 0.0, "no task or handoff is about this"),
        };
        detail.unless_brief(
            json!({"status": status}),
            json!({"confidence": level(confidence), "reason": reason}),
        )
    }

    pub fn to_text(&self) -> String {
        let capsule = &self.capsule;
        let banner = self.banner();
        let mut out = format!(
            "{}\n\nTask: {}\n",
            banner["canonical_text"].as_str().unwrap_or_default(),
            self.cut(&capsule.task)
        );
        if let Some(task) = &capsule.work {
            let _ = write!(
                out,
                "\nActive task\n{}",
                self.with_detail(|detail| crate::render::task::text(task, detail))
            );
        }
        if !capsule.records.is_empty() {
            out.push_str("\nOn record\n");
        }
        for Match { recalled, reasons, .. } in &capsule.records {
            let _ = writeln!(
                out,
                "- {}  why: {}",
                recalled.to_text(self.echo),
                self.cut(&reasons.join("; "))
            );
        }
        let first = capsule
            .contract
            .first_file
            .as_ref()
            .filter(|first| capsule.hits.first().is_none_or(|hit| hit.path != **first));
        if first.is_some() || !capsule.hits.is_empty() {
            out.push_str("\nStart here\n");
        }
        let first = first.map(|first| format!("{first}  ({})", capsule.contract.reason));
        for place in first.into_iter().chain(capsule.hits.iter().map(hit_to_text)) {
            let _ = writeln!(out, "- {place}");
        }
        if let Some(area) = capsule.area.as_ref().filter(|area| !area.fragile_areas.is_empty()) {
            let _ = writeln!(
                out,
                "\nFragile in {}: {}",
                area.area_id,
                self.cut(&area.fragile_areas.join("; "))
            );
        }
        if let Some(test) = &capsule.contract.test {
            let folder = if test.folder == "." { "the root" } else { &test.folder };
            let _ = writeln!(out, "\nTest with `{}` in {folder}", test.command);
        }
        if self.dropped > 0 {
            let _ =
                writeln!(out, "\n{} left out; --full has all", text::counted(self.dropped, "item"));
        }
        for warning in &capsule.warnings {
            let _ = writeln!(out, "warning: {warning}");
        }
        out.trim_start().to_owned()
    }
}
