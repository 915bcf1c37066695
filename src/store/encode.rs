//! Rows as JSON: every field that the Python tool writes, and ours under `aictx`.

use serde_json::{Value, json};

use super::{Body, Kind, Occurrence, Row, Verdict};
use crate::base::json::{merged, prune};
use crate::base::{Result, Time, limits, redact};

/// One line of a log, redacted, with its ending.
pub fn line(row: &Row) -> Result<String> {
    let (mut fields, ours) = match &row.body {
        Body::Occurrence(entry) => (shared_fields(row, entry), own_fields(entry)),
        Body::Verdict(verdict) => verdict_fields(verdict),
    };
    let mut ours =
        merged(json!({"row_id": row.id, "record_id": row.record, "time_ms": row.time}), ours);
    prune(&mut ours);
    fields["timestamp"] = json!(row.time.to_string());
    fields["aictx"] = ours;
    let line = text(fields) + "\n";
    limits::check("the record", line.len(), limits::ROW)?;
    Ok(line)
}

/// Redacted JSON on one line. The Python tool splits lines at three characters that JSON allows
/// in strings, so those are escaped.
pub fn text(value: impl serde::Serialize) -> String {
    let mut value = crate::base::json::value(value);
    redact::json(&mut value);
    let text = value.to_string();
    text.replace('\u{2028}', "\\u2028").replace('\u{2029}', "\\u2029").replace('\u{85}', "\\u0085")
}

fn shared_fields(row: &Row, entry: &Occurrence) -> Value {
    let entry_points = &entry.files[..entry.files.len().min(3)];
    let task_type = if entry.task_type.is_empty() { "unknown" } else { &entry.task_type };
    let first_command = entry.tests.iter().chain(&entry.commands).next().map_or("", String::as_str);
    let attempts: Vec<&String> =
        Some(&entry.detail).filter(|d| !d.is_empty()).into_iter().collect();
    match entry.kind {
        Kind::Strategy => json!({
            "task_id": entry.execution, "task_text": entry.summary, "task_type": task_type,
            "area_id": entry.area(), "primary_entry_point": entry.files.first(),
            "entry_points": entry_points, "files_used": entry.files, "files_edited": entry.edited,
            "commands_executed": entry.commands, "tests_executed": entry.tests,
            "notable_errors": entry.errors, "why_it_worked": entry.detail,
            "success": true, "is_failure": false,
        }),
        Kind::Failure => {
            let signature = row.record.trim_start_matches("failure::");
            json!({
                "failure_id": row.record, "signature": signature, "failure_signature": signature,
                "status": "open", "task_type": task_type, "area_id": entry.area(),
                "subsystem": entry.area(), "error_text": entry.summary, "symptoms": entry.errors,
                "failed_command": first_command, "ineffective_commands": entry.commands,
                "attempted_fix_summary": entry.detail, "failed_attempts": attempts,
                "files_involved": entry.files, "related_paths": entry.files,
                "last_execution_id": entry.execution, "resolution_hint": "", "resolved_by": "",
                "resolved_by_execution_id": "", "occurrences": 1, "previous_occurrences": 0,
                "session": 0, "toolchains": [], "phases": [], "error_codes": [],
                "error_fingerprints": [], "error_events": [],
            })
        }
        Kind::Handoff => json!({
            "execution_id": entry.execution, "summary": entry.summary, "reason": entry.goal,
            "task_type": task_type, "status": if entry.finished { "resolved" } else { "failed" },
            "completed": Vec::from_iter(entry.finished.then_some(&entry.summary)),
            "next_steps": entry.next_steps, "blocked": entry.errors, "risks": [],
            "recommended_starting_points": entry.files, "tests_observed": entry.tests,
            "files_observed": entry.files.len(),
        }),
        Kind::Decision => json!({
            "decision": entry.summary, "rationale": entry.detail, "subsystem": entry.area(),
            "execution_id": entry.execution, "related_paths": entry.files, "alternatives": [],
            "constraints": [], "risks": [], "session": 0,
        }),
        Kind::Note | Kind::Finding => json!({
            "event": entry.kind, "text": entry.summary, "detail": entry.detail,
            "related_paths": entry.files,
        }),
    }
}

/// No key here may look like a secret's name: the Python tool would redact its value.
fn own_fields(entry: &Occurrence) -> Value {
    let only = |kind: Kind, value: Value| if entry.kind == kind { value } else { Value::Null };
    json!({
        "source": entry.source, "scope": entry.scope, "owner": entry.owner, "origin": entry.origin,
        "folder": entry.folder, "verified": entry.verified.then_some(true), "anchors": entry.anchors,
        "check": entry.failure, "task": entry.task_id,
        "goal": only(Kind::Failure, json!(entry.goal)),
        "tests": only(Kind::Failure, json!(entry.tests)),
        "commands": only(Kind::Handoff, json!(entry.commands)),
    })
}

fn verdict_fields(verdict: &Verdict) -> (Value, Value) {
    let fields = json!({"event": verdict.kind, "covers": verdict.covers});
    (
        fields,
        json!({"scope": verdict.scope, "fix": verdict.fix, "anchors": verdict.anchors, "goal": verdict.goal}),
    )
}

/// The content of `handoff.json`, which hides the history from the Python tool if it is left stale.
pub fn latest_handoff(entry: &Occurrence, time: Time) -> Value {
    json!({
        "summary": entry.summary, "source_execution_id": entry.execution,
        "completed": Vec::from_iter(entry.finished.then_some(&entry.summary)), "next_steps": entry.next_steps,
        "blocked": entry.errors, "open_items": [], "risks": [], "recommended_starting_points": entry.files,
        "source_session": 0, "updated_at": time.to_string(),
    })
}
