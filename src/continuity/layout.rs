//! A capsule as JSON and as text, within a budget of bytes.

use std::fmt::Write;

use serde_json::{Value, json};

use super::capsule::Capsule;
use crate::base::json::{merged, prune};
use crate::base::{Time, distinct, limits, text};
use crate::map::search::Hit;
use crate::recall::Match;
use crate::store::{Kind, Log, Status};

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Size {
    Brief,
    Default,
    Full,
}

impl Size {
    fn bytes(self) -> usize {
        match self {
            Self::Brief => 2000,
            Self::Default => 8000,
            Self::Full => usize::MAX,
        }
    }
}

/// A capsule with what did not fit taken out.
pub struct Fitted {
    capsule: Capsule,
    size: Size,
    /// How many bytes of any one text are repeated.
    echo: usize,
    dropped: usize,
    bytes: usize,
}

impl Fitted {
    pub fn new(capsule: Capsule, size: Size) -> Self {
        let echo = match size {
            Size::Brief => 120,
            Size::Default => limits::ECHO,
            Size::Full => usize::MAX,
        };
        let mut fitted = Self { capsule, size, echo, dropped: 0, bytes: 1000 };
        loop {
            fitted.bytes = fitted.to_json().to_string().len();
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
        let Capsule { records, hits, warnings, .. } = &mut self.capsule;
        if hits.len() >= records.len() {
            hits.pop().is_some() || warnings.pop().is_some()
        } else {
            records.pop().is_some()
        }
    }

    fn cut(&self, text: &str) -> String {
        if self.size == Size::Full { text.to_owned() } else { text::line(text, self.echo) }
    }

    /// What the brief form leaves out, because another key says the same.
    fn unless_brief(&self, value: Value) -> Value {
        if self.size == Size::Brief { Value::Null } else { value }
    }

    pub fn to_json(&self) -> Value {
        let capsule = &self.capsule;
        let (banner, payload) = self.banner();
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
        let mut reply = json!({
            "schema_version": "1.0",
            "request": self.cut(&capsule.task),
            "startup_banner_text": banner,
            "startup_banner_render_payload": payload,
            "capsule": self.summary(),
            "loaded_context": Vec::from_iter(capsule.records.iter().enumerate().map(|(n, found)| self.context(found, n + 1))),
            "structural_entry_points": Vec::from_iter(capsule.hits.iter().map(|hit| self.entry_point(hit))),
            "structural_context": merged(json!({"files_indexed": capsule.files_indexed}), self.unless_brief(index)),
            "execution_contract": self.contract(),
            "previous_contract_result": self.unless_brief(json!({"status": "not_evaluated", "score": null, "main_issue": "", "compact_summary": ""})),
            "task_state": self.task_state(),
            "warnings": warnings,
            "budget": {
                "target_tokens": (self.size != Size::Full).then(|| self.size.bytes() / 4),
                "estimated_tokens": self.bytes / 4, "chars": self.bytes, "dropped": self.dropped,
            },
        });
        if self.size == Size::Brief {
            prune(&mut reply);
        }
        reply
    }

    fn banner(&self) -> (String, Value) {
        let capsule = &self.capsule;
        let (agent, repository) =
            (text::line(&capsule.agent, 24), text::line(&capsule.repository, 40));
        let header = format!("{agent}@{repository} · session #{} · awake", capsule.sitting);
        let line = |kind: &str, label: &str, key: &str, value: &str| {
            let value = text::line(value, self.echo.min(120));
            json!({"kind": kind, "canonical_text": format!("{label}{value}"), key: value})
        };
        let mut lines = Vec::new();
        match &capsule.last {
            _ if self.size == Size::Brief => {
                return (header, json!({"header": {"session_count": capsule.sitting}}));
            }
            None => lines.push(line(
                "no_previous_handoff",
                "",
                "message",
                "No earlier work is on record.",
            )),
            Some(last) if last.entry.finished => lines.push(line(
                "last_progress",
                "Last progress: ",
                "progress",
                &last.entry.summary,
            )),
            Some(last) => lines.push(merged(
                line("blocked", "Left unfinished: ", "blocker", &last.entry.summary),
                json!({"status": "failed"}),
            )),
        }
        let body: Vec<&str> =
            lines.iter().filter_map(|line| line["canonical_text"].as_str()).collect();
        let banner = format!("{header}\n\n{}", body.join("\n"));
        let header = json!({"agent_label": agent, "session_count": capsule.sitting, "canonical_text": header});
        let payload = json!({"header": header, "lines": lines, "canonical_text": banner});
        (banner, payload)
    }

    fn summaries(&self, wanted: impl Fn(&Match) -> bool) -> Vec<String> {
        self.capsule
            .records
            .iter()
            .filter(|found| wanted(found))
            .map(|found| self.cut(&found.recalled.record.entry.summary))
            .collect()
    }

    fn summary(&self) -> Value {
        let capsule = &self.capsule;
        let of_kind = |kind: Kind| self.summaries(|found| found.recalled.record.entry.kind == kind);
        let last = capsule.last.as_ref().map(|last| &last.entry);
        let related = capsule
            .records
            .iter()
            .map(|found| &found.recalled.record.entry)
            .find(|entry| entry.kind == Kind::Handoff);
        let point = |hit: &Hit| json!({"path": hit.path, "reason": self.cut(hit.reasons.first().map_or("", |r| r))});
        let (primary, secondary) = capsule.hits.split_at(capsule.hits.len().min(2));
        let paths = |hits: &[Hit]| Vec::from_iter(hits.iter().map(|hit| hit.path.clone()));
        let always = json!({
            "last_progress": last.map(|last| self.cut(&last.summary)).unwrap_or_default(),
            "next_action": related.and_then(|handoff| handoff.next_steps.first()).map(|step| self.cut(step)).unwrap_or_default(),
        });
        merged(
            always,
            self.unless_brief(json!({
                "current_request": self.cut(&capsule.task),
                "resuming": related.map(|handoff| self.cut(&handoff.goal)).unwrap_or_default(),
                "strategy": of_kind(Kind::Strategy).into_iter().next().unwrap_or_default(),
                "first_action": self.first_action(),
                "entry_points": Vec::from_iter(primary.iter().map(point)),
                "fallback_entry_points": Vec::from_iter(secondary.iter().map(point)),
                "repo_map": {"primary": paths(primary), "secondary": paths(secondary), "avoid": []},
                "validated": self.summaries(|found| found.recalled.record.entry.verified),
                "failures": self.summaries(|found| found.recalled.status == Some(Status::Open)),
                "decisions": of_kind(Kind::Decision),
                "avoid": [],
            })),
        )
    }

    fn context(&self, found: &Match, rank: usize) -> Value {
        let recalled = &found.recalled;
        let (record, entry) = (&recalled.record, &recalled.record.entry);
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
        let places = recalled.living_places();
        let files = entry.files.iter().filter(|_| recalled.places.is_empty());
        let mut paths = distinct(places.map(|place| &place.path).chain(files));
        paths.truncate(if self.size == Size::Brief { 1 } else { 3 });
        let symbols = distinct(recalled.living_places().filter_map(|place| place.symbol.as_ref()));
        let mut item = json!({
            "kind": entry.kind, "id": record.id, "summary": self.cut(&entry.summary), "status": recalled.status,
            "fix": record.fix.as_ref().map(|fix| self.cut(&fix.summary)),
            "symbols": &symbols[..symbols.len().min(3)], "age": record.last_seen.ago(recalled.now),
            "code": recalled.code_state(), "selection_reason": self.cut(&found.reasons.join("; ")),
            "detail": self.unless_brief(json!(self.cut(&entry.detail))),
        });
        prune(&mut item);
        item["related_paths"] = json!(paths);
        merged(item, self.unless_brief(json!({
            "source": Log::of_kind(entry.kind).path(), "source_id": source_id, "role": role, "rank": rank,
            "confidence": level(found.score), "staleness": staleness(record.last_seen, recalled.now),
            "match_reasons": Vec::from_iter(found.parts.iter().filter(|part| part.1 > 0.0).map(|part| part.0)),
        })))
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

    fn first_action(&self) -> Value {
        let (kind, binding, path, reason) = match &self.capsule.first_file {
            Some(first) => ("open_file", "must_open_first", &*first.path, first.reason.as_str()),
            None => (
                "inspect_entry_points",
                "must_inspect_listed_entry_points_only",
                "",
                "nothing matches the task closely",
            ),
        };
        merged(
            json!({"type": kind, "path": path}),
            self.unless_brief(json!({"binding": binding, "reason": self.cut(reason)})),
        )
    }

    fn contract(&self) -> Value {
        let capsule = &self.capsule;
        let confidence = capsule.first_file.as_ref().map_or(0.0, |first| first.confidence);
        let strength = match level(confidence) {
            "high" => "strict",
            "medium" => "soft",
            _ => "exploratory",
        };
        let test_command = match &capsule.test_command {
            // Half a command is worse than none, so a long one is left out and not cut.
            Some(found)
                if found.command.len() + found.folder.len() <= self.echo.saturating_mul(2) =>
            {
                json!(found)
            }
            _ => json!({"command": "", "folder": "", "source": "none"}),
        };
        let always = json!({"contract_strength": strength, "first_action": self.first_action(), "test_command": test_command});
        merged(
            always,
            self.unless_brief(json!({"mode": "closed_loop", "task_goal": self.cut(&capsule.task)})),
        )
    }

    fn task_state(&self) -> Value {
        let handoff = self
            .capsule
            .records
            .iter()
            .find(|found| found.recalled.record.entry.kind == Kind::Handoff);
        let (status, reason) = match handoff.filter(|found| found.score >= 0.8) {
            Some(found) if found.recalled.record.entry.finished => {
                ("completed", "its last handoff was a success")
            }
            Some(_) => ("blocked", "its last handoff was a failure"),
            None => ("unknown", "no handoff is about this task"),
        };
        let confidence = if status == "unknown" { "low" } else { "medium" };
        merged(
            json!({"status": status}),
            self.unless_brief(json!({"confidence": confidence, "reason": reason})),
        )
    }

    pub fn to_text(&self) -> String {
        let capsule = &self.capsule;
        let mut out = format!("{}\n\nTask: {}\n", self.banner().0, self.cut(&capsule.task));
        if !capsule.records.is_empty() {
            out.push_str("\nOn record\n");
        }
        for Match { recalled, reasons, .. } in &capsule.records {
            let lines = recalled.to_text(self.echo);
            let _ = writeln!(out, "- {lines}  why: {}", self.cut(&reasons.join("; ")));
        }
        if !capsule.hits.is_empty() {
            out.push_str("\nStart here\n");
        }
        for hit in &capsule.hits {
            let _ = writeln!(out, "- {}", hit_to_text(hit));
        }
        if let Some(test) = &capsule.test_command {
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
        out
    }
}

/// A hit in the shape that the Python tool gives one.
pub fn hit_to_json(hit: &Hit, kind: &str) -> Value {
    let symbol = hit.symbols.first();
    let title = symbol.map_or(hit.path.name(), |symbol| symbol.name());
    json!({
        "kind": kind, "id": format!("{}::{title}", hit.path), "title": title, "path": hit.path,
        "symbols": Vec::from_iter(hit.symbols.iter().map(|symbol| &symbol.qualified)),
        "score": (hit.score * 100.0).ceil() as i64, "reasons": hit.reasons,
        "metadata": {
            "symbol": symbol.map_or("", |symbol| &symbol.qualified),
            "symbol_kind": symbol.map_or("file", |symbol| symbol.kind.name()),
            "language": crate::map::language::Language::of(&hit.path).map_or("", |language| language.name),
            "line": symbol.map_or(1, |symbol| symbol.line),
        },
    })
}

pub fn hit_to_text(hit: &Hit) -> String {
    let place = match hit.symbols.first() {
        Some(symbol) => format!("{}:{} {}", hit.path, symbol.line, symbol.qualified),
        None => hit.path.to_string(),
    };
    format!("{place}  ({})", hit.reasons.join("; "))
}

fn level(score: f32) -> &'static str {
    match score {
        0.75.. => "high",
        0.45.. => "medium",
        _ => "low",
    }
}

fn staleness(then: Time, now: Time) -> &'static str {
    match then.days_until(now) {
        _ if !then.is_known() => "unknown",
        ..=7 => "fresh",
        8..=30 => "recent",
        31..=90 => "old",
        _ => "stale",
    }
}
