//! The top-level fields of the rows that the Python tool also reads, in the order in which they are
//! written. Fields that we have no value for are written empty.

use serde::Serialize;

use crate::base::RepoPath;
use crate::base::json::Empty;
use crate::store::record::Occurrence;

/// Serializes as `[]`.
pub(super) type EmptyList = [Empty; 0];

const MOST_ENTRY_POINTS: usize = 3;

/// The `status` of a failure or a handoff.
#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum RowStatus {
    Open,
    Resolved,
    Failed,
}

/// A row of `strategies.jsonl`.
#[derive(Serialize)]
pub struct StrategyRow<'a> {
    task_id: &'a str,
    task_text: &'a str,
    task_type: &'a str,
    area_id: String,
    primary_entry_point: Option<&'a RepoPath>,
    entry_points: &'a [RepoPath],
    files_used: &'a [RepoPath],
    files_edited: &'a [RepoPath],
    commands_executed: &'a [String],
    tests_executed: &'a [String],
    notable_errors: &'a [String],
    why_it_worked: &'a str,
    success: bool,
    is_failure: bool,
}

impl<'a> StrategyRow<'a> {
    pub fn new(strategy: &'a Occurrence) -> Self {
        let files = &strategy.files;
        Self {
            task_id: &strategy.execution,
            task_text: &strategy.summary,
            task_type: task_type(strategy),
            area_id: strategy.area(),
            primary_entry_point: files.first(),
            entry_points: &files[..files.len().min(MOST_ENTRY_POINTS)],
            files_used: files,
            files_edited: &strategy.edited,
            commands_executed: &strategy.commands,
            tests_executed: &strategy.tests,
            notable_errors: &strategy.errors,
            why_it_worked: &strategy.detail,
            success: true,
            is_failure: false,
        }
    }
}

/// A row of `failure_patterns.jsonl`. It is always written as open; a verdict resolves it.
#[derive(Serialize)]
pub struct FailureRow<'a> {
    failure_id: &'a str,
    signature: &'a str,
    failure_signature: &'a str,
    status: RowStatus,
    task_type: &'a str,
    area_id: String,
    subsystem: String,
    error_text: &'a str,
    symptoms: &'a [String],
    failed_command: &'a str,
    ineffective_commands: &'a [String],
    attempted_fix_summary: &'a str,
    failed_attempts: &'a [String],
    files_involved: &'a [RepoPath],
    related_paths: &'a [RepoPath],
    last_execution_id: &'a str,
    resolution_hint: &'a str,
    resolved_by: &'a str,
    resolved_by_execution_id: &'a str,
    occurrences: u8,
    previous_occurrences: u8,
    session: u8,
    toolchains: EmptyList,
    phases: EmptyList,
    error_codes: EmptyList,
    error_fingerprints: EmptyList,
    error_events: EmptyList,
}

impl<'a> FailureRow<'a> {
    pub fn new(record_id: &'a str, failure: &'a Occurrence) -> Self {
        let signature = record_id.trim_start_matches("failure::");
        let first_command = failure.tests.first().or(failure.commands.first());
        let detail = &failure.detail;
        Self {
            failure_id: record_id,
            signature,
            failure_signature: signature,
            status: RowStatus::Open,
            task_type: task_type(failure),
            area_id: failure.area(),
            subsystem: failure.area(),
            error_text: &failure.summary,
            symptoms: &failure.errors,
            failed_command: first_command.map_or("", String::as_str),
            ineffective_commands: &failure.commands,
            attempted_fix_summary: detail,
            failed_attempts: if detail.is_empty() { &[] } else { std::slice::from_ref(detail) },
            files_involved: &failure.files,
            related_paths: &failure.files,
            last_execution_id: &failure.execution,
            resolution_hint: "",
            resolved_by: "",
            resolved_by_execution_id: "",
            occurrences: 1,
            previous_occurrences: 0,
            session: 0,
            toolchains: [],
            phases: [],
            error_codes: [],
            error_fingerprints: [],
            error_events: [],
        }
    }
}

/// A row of `handoffs.jsonl`.
#[derive(Serialize)]
pub struct HandoffRow<'a> {
    execution_id: &'a str,
    summary: &'a str,
    reason: &'a str,
    task_type: &'a str,
    status: RowStatus,
    completed: &'a [String],
    next_steps: &'a [String],
    blocked: &'a [String],
    risks: EmptyList,
    recommended_starting_points: &'a [RepoPath],
    tests_observed: &'a [String],
    files_observed: usize,
}

impl<'a> HandoffRow<'a> {
    pub fn new(handoff: &'a Occurrence) -> Self {
        Self {
            execution_id: &handoff.execution,
            summary: &handoff.summary,
            reason: &handoff.goal,
            task_type: task_type(handoff),
            status: if handoff.finished { RowStatus::Resolved } else { RowStatus::Failed },
            completed: completed(handoff),
            next_steps: &handoff.next_steps,
            blocked: &handoff.errors,
            risks: [],
            recommended_starting_points: &handoff.files,
            tests_observed: &handoff.tests,
            files_observed: handoff.files.len(),
        }
    }
}

/// A row of `decisions.jsonl`.
#[derive(Serialize)]
pub struct DecisionRow<'a> {
    decision: &'a str,
    rationale: &'a str,
    subsystem: String,
    execution_id: &'a str,
    related_paths: &'a [RepoPath],
    alternatives: EmptyList,
    constraints: EmptyList,
    risks: EmptyList,
    session: u8,
}

impl<'a> DecisionRow<'a> {
    pub fn new(decision: &'a Occurrence) -> Self {
        Self {
            decision: &decision.summary,
            rationale: &decision.detail,
            subsystem: decision.area(),
            execution_id: &decision.execution,
            related_paths: &decision.files,
            alternatives: [],
            constraints: [],
            risks: [],
            session: 0,
        }
    }
}

fn task_type(occurrence: &Occurrence) -> &str {
    if occurrence.task_type.is_empty() { "unknown" } else { &occurrence.task_type }
}

/// The summary of a finished handoff, as a list of one.
pub(super) fn completed(handoff: &Occurrence) -> &[String] {
    if handoff.finished { std::slice::from_ref(&handoff.summary) } else { &[] }
}
