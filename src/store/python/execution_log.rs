//! The Python tool's log of executions, which gets a row for each piece of work that ends.

use serde::Serialize;

use super::execution_totals::ExecutionTotals;
use crate::base::{RepoPath, Result, Time};
use crate::store::{EXECUTION_LOG, Occurrence, Store};

/// What the log holds of a piece of work, beyond its handoff.
pub struct Execution<'a> {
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
    commands_executed: &'a [String],
    tests_executed: &'a [String],
    notable_errors: &'a [String],
    error_events: [(); 0],
    success: bool,
    used_packet: bool,
    used_strategy: bool,
    execution_time_ms: i64,
    timestamp: String,
}

pub fn append(store: &Store, handoff: &Occurrence, execution: &Execution) -> Result<()> {
    let row = Row {
        task_id: &handoff.execution,
        task_type: &handoff.task_type,
        area_id: &handoff.area(),
        files_opened: execution.opened,
        files_edited: &handoff.edited,
        files_reopened: execution.reopened,
        commands_executed: &handoff.commands,
        tests_executed: &handoff.tests,
        notable_errors: &handoff.errors,
        error_events: [],
        success: handoff.finished,
        used_packet: execution.had_capsule,
        used_strategy: execution.used_strategy,
        execution_time_ms: execution.milliseconds.unwrap_or(0),
        timestamp: execution.ended.to_string(),
    };
    store.add_metric(EXECUTION_LOG, row)?;
    store.roll_up_metrics::<ExecutionTotals>()
}
