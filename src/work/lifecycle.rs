//! Work that was begun and never ended.

use serde::Serialize;
use serde_json::{Value, json};

use super::open_work::OpenWork;
use crate::base::{Time, limits, text};
use crate::workspace::Context;

/// The Python tool's bounds, in hours. After the last open work counts as given up, and is no
/// longer worth a warning.
const OPEN_SITTING: i64 = 2;
const IDLE_TASK: i64 = 24;
const GIVEN_UP: i64 = 7 * 24;

#[derive(Serialize)]
pub struct Gap {
    code: &'static str,
    severity: &'static str,
    pub summary: String,
    task: String,
    pub suggested_next_action: &'static str,
}

pub struct Lifecycle {
    open: Vec<OpenWork>,
    pub gaps: Vec<Gap>,
}

impl Lifecycle {
    pub fn of(context: &Context) -> Self {
        let hours = |since: Time| context.now.0.saturating_sub(since.0) / 3_600_000;
        let gap = |code, goal: &str, fault: &str, since: Time, suggested_next_action| {
            let task = text::line(goal, limits::ECHO);
            let summary = format!("\"{task}\" {fault} {}", since.ago(context.now));
            Gap { code, severity: "warning", summary, task, suggested_next_action }
        };
        let mut open = OpenWork::all(context);
        open.retain(|open_work| open_work.is_open() && hours(open_work.baseline.time) < GIVEN_UP);
        let late = open.iter().filter(|open_work| hours(open_work.baseline.time) >= OPEN_SITTING);
        let mut gaps = Vec::from_iter(late.map(|OpenWork { goal, baseline, .. }| {
            gap(
                "session_started_but_not_finalized",
                goal,
                "has no finalize, and began",
                baseline.time,
                "run `aictx finalize`",
            )
        }));
        let idle =
            super::tasks::active(context, None).filter(|task| hours(task.updated) >= IDLE_TASK);
        gaps.extend(idle.map(|task| {
            gap(
                "stale_work_state",
                &task.goal,
                "is active, and last changed",
                task.updated,
                "run `aictx task update` or `aictx task close`",
            )
        }));
        Self { open, gaps }
    }

    pub fn to_json(&self) -> Value {
        let open = |open_work: &OpenWork| json!({"started": open_work.baseline.time.to_string(), "task": open_work.goal, "status": "resume_called, finalize_missing"});
        json!({
            "schema_version": "1.0", "status": if self.gaps.is_empty() { "ok" } else { "warning" },
            "open_sessions": self.open.iter().map(open).collect::<Value>(), "warnings": self.gaps,
            "thresholds": {"resume_finalize_hours": OPEN_SITTING, "stale_work_state_hours": IDLE_TASK},
        })
    }
}
