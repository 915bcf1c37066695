//! The Python tool's log of executions, which gets a row for each piece of work that ends.

use serde::Serialize;

use super::execution_totals::ExecutionTotals;
use crate::base::{RepoPath, Result, Time, limits, text};
use crate::store::{Class, EXECUTION_LOG, Occurrence, Record, Store};

/// What the log holds of a piece of work, beyond its handoff.
pub struct Execution<'a> {
    /// These three hold what was reported and what was observed.
    pub commands: Vec<&'a String>,
    pub tests: Vec<&'a String>,
    pub errors: Vec<&'a String>,
    /// The failures that its runs showed.
    pub failures: &'a [Record],
    pub opened: &'a [RepoPath],
    pub reopened: &'a [RepoPath],
    pub had_capsule: bool,
    pub used_strategy: bool,
    pub milliseconds: Option<i64>,
    pub ended: Time,
}

#[derive(Serialize)]
struct Row<'a> {
    task_id: &'a str,
    task_type: &'a str,
    area_id: &'a str,
    files_opened: &'a [RepoPath],
    files_edited: &'a [RepoPath],
    files_reopened: &'a [RepoPath],
    commands_executed: &'a [&'a String],
    tests_executed: &'a [&'a String],
    notable_errors: &'a [&'a String],
    error_events: Vec<ErrorEvent<'a>>,
    success: bool,
    used_packet: bool,
    used_strategy: bool,
    /// 0 if it was not measured.
    execution_time_ms: i64,
    timestamp: String,
}

#[derive(Serialize)]
struct ErrorEvent<'a> {
    toolchain: &'a str,
    phase: Class,
    severity: &'static str,
    message: String,
    fingerprint: &'a str,
}

impl<'a> ErrorEvent<'a> {
    fn of(record: &'a Record) -> Option<Self> {
        let details = record.latest.failure.as_ref()?;
        Some(Self {
            toolchain: &details.tool,
            phase: details.class,
            severity: "error",
            message: text::line(&record.latest.summary, limits::ECHO),
            fingerprint: &record.id,
        })
    }
}

pub fn append(store: &Store, handoff: &Occurrence, execution: &Execution) -> Result<()> {
    let row = Row {
        task_id: &handoff.execution,
        task_type: &handoff.task_type,
        area_id: &handoff.area(),
        files_opened: execution.opened,
        files_edited: &handoff.edited,
        files_reopened: execution.reopened,
        commands_executed: &execution.commands,
        tests_executed: &execution.tests,
        notable_errors: &execution.errors,
        error_events: execution.failures.iter().filter_map(ErrorEvent::of).collect(),
        success: handoff.finished,
        used_packet: execution.had_capsule,
        used_strategy: execution.used_strategy,
        execution_time_ms: execution.milliseconds.unwrap_or(0),
        timestamp: execution.ended.to_string(),
    };
    store.add_metric(EXECUTION_LOG, row)?;
    store.roll_up_metrics::<ExecutionTotals>()
}
