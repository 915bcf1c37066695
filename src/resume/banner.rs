//! The banner: the few lines that an agent shows its user after `resume`.

use serde_json::{Value, json};

use super::capsule::Capsule;
use crate::base::json::merged;
use crate::base::text;

/// The banner's payload, whose `canonical_text` is the banner. Each text is cut to `echo` bytes,
/// and with none the banner is its header alone.
pub fn payload(capsule: &Capsule, echo: Option<usize>) -> Value {
    let (agent, repository) = (text::line(&capsule.agent, 24), text::line(&capsule.repository, 40));
    let header = format!("{agent}@{repository} · session #{} · awake", capsule.open_work);
    let mut lines = Vec::new();
    if let Some(echo) = echo.filter(|_| !capsule.muted) {
        let cut = |text: &str| text::line(text, echo);
        let line = |kind: &str, label: &str, key: &str, value: &str| json!({"kind": kind, "canonical_text": format!("{label}{}", cut(value)), key: cut(value)});
        if let Some(task) = &capsule.work {
            lines.push(merged(
                line("active_task", "Active task: ", "goal", &task.goal),
                json!({"next_action": cut(&task.next_action)}),
            ));
        }
        lines.push(match capsule.last.as_ref().map(|last| &last.latest) {
            None => line("no_previous_handoff", "", "message", "No earlier work is on record."),
            Some(last) if last.finished => {
                line("last_progress", "Last progress: ", "progress", &last.summary)
            }
            Some(last) => merged(
                line("blocked", "Left unfinished: ", "blocker", &last.summary),
                json!({"status": "failed"}),
            ),
        });
    }
    let header = if capsule.muted { String::new() } else { header };
    let body: Vec<&str> = lines.iter().filter_map(|line| line["canonical_text"].as_str()).collect();
    let banner = format!("{header}\n\n{}", body.join("\n"));
    json!({
        "header": {"agent_label": agent, "session_count": capsule.open_work, "canonical_text": header},
        "canonical_text": banner.trim(), "lines": lines,
    })
}
