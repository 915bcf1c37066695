//! Work that was begun and never ended: a `resume` with no `finalize`, or an idle active task.

use serde::Serialize;

use super::open_work::OpenWork;
use super::tasks;
use crate::base::{Time, limits, text};
use crate::workspace::Context;

/// Open work gets a warning after this many hours.
const UNFINALIZED_HOURS: i64 = 2;
/// After this many it counts as given up, and is no longer worth a warning.
const GIVEN_UP_HOURS: i64 = 7 * 24;
/// The active task gets a warning after this many hours with no change.
const IDLE_TASK_HOURS: i64 = 24;

/// The work that is open now. It serializes as the reply of `report lifecycle`.
#[derive(Serialize)]
pub struct Lifecycle {
    schema_version: &'static str,
    status: Level,
    open_sessions: Vec<Unfinalized>,
    #[serde(rename = "warnings")]
    pub gaps: Vec<Gap>,
    thresholds: Thresholds,
}

/// A warning about work that has been open or idle for too long.
#[derive(Serialize)]
pub struct Gap {
    code: GapCode,
    severity: Level,
    pub summary: String,
    task: String,
    pub suggested_next_action: &'static str,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum GapCode {
    SessionStartedButNotFinalized,
    StaleWorkState,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Level {
    Ok,
    Warning,
}

#[derive(Serialize)]
struct Unfinalized {
    started: String,
    task: String,
    status: &'static str,
}

#[derive(Serialize)]
struct Thresholds {
    resume_finalize_hours: i64,
    stale_work_state_hours: i64,
}

impl Lifecycle {
    pub fn load(context: &Context) -> Self {
        let now = context.now;
        let hours_since = |time: Time| now.0.saturating_sub(time.0) / 3_600_000;
        let mut open_sessions = Vec::new();
        let mut gaps = Vec::new();
        for work in OpenWork::all(context) {
            let began = work.baseline.time;
            if !work.is_open() || hours_since(began) >= GIVEN_UP_HOURS {
                continue;
            }
            if hours_since(began) >= UNFINALIZED_HOURS {
                gaps.push(Gap::new(GapCode::SessionStartedButNotFinalized, &work.goal, began, now));
            }
            open_sessions.push(Unfinalized {
                started: began.to_string(),
                task: work.goal,
                status: "resume_called, finalize_missing",
            });
        }
        if let Some(task) = tasks::active(context, None)
            && hours_since(task.updated) >= IDLE_TASK_HOURS
        {
            gaps.push(Gap::new(GapCode::StaleWorkState, &task.goal, task.updated, now));
        }
        Self {
            schema_version: "1.0",
            status: if gaps.is_empty() { Level::Ok } else { Level::Warning },
            open_sessions,
            gaps,
            thresholds: Thresholds {
                resume_finalize_hours: UNFINALIZED_HOURS,
                stale_work_state_hours: IDLE_TASK_HOURS,
            },
        }
    }
}

impl Gap {
    fn new(code: GapCode, goal: &str, since: Time, now: Time) -> Self {
        let (problem, suggested_next_action) = match code {
            GapCode::SessionStartedButNotFinalized => {
                ("was never finalized; it began", "run `aictx finalize`")
            }
            GapCode::StaleWorkState => (
                "is the active task, and last changed",
                "run `aictx task update` or `aictx task close`",
            ),
        };
        let task = text::line(goal, limits::ECHO);
        let summary = format!("\"{task}\" {problem} {}", since.ago(now));
        Self { code, severity: Level::Warning, summary, task, suggested_next_action }
    }
}
