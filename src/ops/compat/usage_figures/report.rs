//! The reply of `report real-usage`, from this work tree's metrics, the records, the tasks and the map.

use std::collections::BTreeMap;

use serde::Serialize;

use super::arithmetic::{Tally, rate, tally};
use super::compliance::ComplianceFigures;
use super::evaluated::Evaluated;
use crate::base::{Result, Time};
use crate::ops::map::MapStatus;
use crate::store::python::compliance_totals::ComplianceTotals;
use crate::store::python::execution_totals::ExecutionTotals;
use crate::store::{ALL, Compaction, Kind, Record, Status};
use crate::work::tasks;
use crate::workspace::Context;

/// A handoff that is older than this is stale.
const FRESH_HANDOFF_DAYS: i64 = 90;
/// How many of the latest tasks have their statuses counted.
const RECENT_TASKS: usize = 20;

/// The keys are the Python tool's, so several figures appear twice.
#[derive(Serialize)]
pub struct RealUsageReport {
    total_executions: usize,
    avg_execution_time_ms: u64,
    avg_files_opened: usize,
    avg_reopened_files: usize,
    strategy_usage: usize,
    strategy_reuse_rate: f64,
    packet_usage: usize,
    redundant_exploration_cases: usize,
    failure_pattern_count: usize,
    agent_summaries: usize,
    area_count: usize,
    capture_coverage: BTreeMap<&'static str, usize>,
    error_capture: ErrorCapture,
    failure_patterns: FailureCounts,
    memory_hygiene: MemoryHygiene,
    continuity_metrics: ContinuityMetrics,
    continuity_health: ContinuityHealth,
    repo_map: MapStatus,
    work_state: WorkState,
    contract_compliance: ComplianceFigures,
    #[serde(flatten)]
    pub evaluated: Evaluated,
}

#[derive(Serialize)]
struct ErrorCapture {
    failed_executions: usize,
    notable_error_count: usize,
    error_event_count: usize,
    executions_with_notable_errors: usize,
    executions_with_error_events: usize,
    toolchains_seen: Vec<String>,
    top_toolchains: Tally,
}

#[derive(Serialize)]
struct FailureCounts {
    open: usize,
    resolved: usize,
    flaky: usize,
}

/// The duplicate rows that `portability compact` would remove.
#[derive(Serialize)]
struct MemoryHygiene {
    duplicate_failure_candidates: usize,
    duplicate_strategy_candidates: usize,
    destructive_cleanup_performed: bool,
}

#[derive(Serialize)]
struct ContinuityMetrics {
    strategy_reuse_count: usize,
    non_reuse_count: usize,
}

#[derive(Serialize)]
struct ContinuityHealth {
    handoff_freshness: HandoffFreshness,
    packet_context_usefulness: PacketUsefulness,
}

#[derive(Serialize)]
struct HandoffFreshness {
    present: bool,
    updated_at: String,
    stale: bool,
}

#[derive(Serialize)]
struct PacketUsefulness {
    packet_usage: usize,
    packet_usage_rate: f64,
    strategy_usage_rate: f64,
}

/// The tasks. The id and status are those of the active one, or empty.
#[derive(Serialize)]
struct WorkState {
    active: bool,
    task_id: String,
    status: String,
    last_updated_at: String,
    threads_count: usize,
    recent_statuses: Tally,
}

impl RealUsageReport {
    pub fn load(context: &Context) -> Result<Self> {
        let work_state = WorkState::load(context);
        let totals: ExecutionTotals = context.store.metric_totals();
        let (failures, last_handoff) = context.read(|store| {
            let failures = store.records(store.newest(Some(Kind::Failure), None, ALL)?)?;
            let last_handoff = store.records(store.newest(Some(Kind::Handoff), None, 1)?)?.pop();
            Ok((failures, last_handoff.map(|handoff| handoff.last_seen)))
        })?;
        let contracts: ComplianceTotals = context.store.metric_totals();
        let strategy_rate = rate(totals.with_strategy, totals.executions);
        Ok(Self {
            total_executions: totals.executions,
            avg_execution_time_ms: totals.mean_milliseconds(),
            avg_files_opened: totals.mean_files_opened(),
            avg_reopened_files: totals.mean_files_reopened(),
            strategy_usage: totals.with_strategy,
            strategy_reuse_rate: strategy_rate,
            packet_usage: totals.with_packet,
            redundant_exploration_cases: totals.with_too_much_exploration,
            failure_pattern_count: failures.len(),
            agent_summaries: totals.executions,
            area_count: totals.areas.len(),
            error_capture: ErrorCapture::new(&totals, &failures),
            capture_coverage: totals.capture_coverage(),
            failure_patterns: FailureCounts::new(&failures),
            memory_hygiene: MemoryHygiene::load(context)?,
            continuity_metrics: ContinuityMetrics {
                strategy_reuse_count: totals.with_strategy,
                non_reuse_count: totals.executions - totals.with_strategy,
            },
            continuity_health: ContinuityHealth {
                handoff_freshness: HandoffFreshness::new(last_handoff, context.now),
                packet_context_usefulness: PacketUsefulness {
                    packet_usage: totals.with_packet,
                    packet_usage_rate: rate(totals.with_packet, totals.executions),
                    strategy_usage_rate: strategy_rate,
                },
            },
            repo_map: match context.store.is_enabled() {
                true => MapStatus::new(context.code.map()?),
                false => MapStatus::new(&context.mapper.last()),
            },
            work_state,
            contract_compliance: ComplianceFigures::load(
                context.store,
                &contracts,
                totals.executions,
            ),
            evaluated: Evaluated::new(&totals, &contracts),
        })
    }
}

impl ErrorCapture {
    fn new(totals: &ExecutionTotals, failures: &[Record]) -> Self {
        let details = failures.iter().filter_map(|record| record.latest.failure.as_ref());
        let tools = tally(details.map(|failure| failure.tool.clone()));
        Self {
            failed_executions: totals.failed,
            notable_error_count: totals.notable_errors,
            error_event_count: totals.error_events,
            executions_with_notable_errors: totals.capture_coverage()["notable_errors"],
            executions_with_error_events: totals.capture_coverage()["error_events"],
            toolchains_seen: tools.keys().cloned().collect(),
            top_toolchains: tools,
        }
    }
}

impl FailureCounts {
    fn new(failures: &[Record]) -> Self {
        let count = |status| failures.iter().filter(|record| record.status == Some(status)).count();
        Self {
            open: count(Status::Open),
            resolved: count(Status::Resolved),
            flaky: count(Status::Flaky),
        }
    }
}

impl MemoryHygiene {
    fn load(context: &Context) -> Result<Self> {
        let dry_run = context.store.compact(false)?;
        let duplicates_in = |log: &str| {
            let files = dry_run.iter().filter(|file| file.path.contains(log));
            Compaction::total(files, |file| file.duplicates_removed)
        };
        Ok(Self {
            duplicate_failure_candidates: duplicates_in("failure_patterns"),
            duplicate_strategy_candidates: duplicates_in("strategies"),
            destructive_cleanup_performed: false,
        })
    }
}

impl HandoffFreshness {
    fn new(last_handoff: Option<Time>, now: Time) -> Self {
        Self {
            present: last_handoff.is_some(),
            updated_at: last_handoff.map(|time| time.to_string()).unwrap_or_default(),
            stale: last_handoff.is_some_and(|time| time.days_until(now) > FRESH_HANDOFF_DAYS),
        }
    }
}

impl WorkState {
    fn load(context: &Context) -> Self {
        let all = context.store.tasks();
        let active = tasks::active(context, None);
        Self {
            active: active.is_some(),
            task_id: active.as_ref().map(|task| task.id.clone()).unwrap_or_default(),
            status: active.map(|task| task.status.to_string()).unwrap_or_default(),
            last_updated_at: all.first().map(|task| task.updated.to_string()).unwrap_or_default(),
            threads_count: all.len(),
            recent_statuses: tally(
                all.iter().take(RECENT_TASKS).map(|task| task.status.to_string()),
            ),
        }
    }
}
