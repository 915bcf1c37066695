//! Figures on how aictx has been used here, from this work tree's metrics and the records.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::base::{Result, distinct};
use crate::store::fields::Fields;
use crate::store::{ALL, COMPLIANCE_LOG, EXECUTION_LOG, Kind, Status};
use crate::workspace::Context;

/// The Python tool's bounds: more files than these, opened or opened again, is wandering.
const MOST_OPENED: usize = 8;
const MOST_REOPENED: usize = 2;

fn length(row: &Value, key: &str) -> usize {
    Fields(row).items(key).len()
}

fn share(part: usize, whole: usize) -> f64 {
    (part as f64 / whole.max(1) as f64 * 1e4).round() / 1e4
}

pub fn tally(names: impl Iterator<Item = String>) -> BTreeMap<String, usize> {
    names.filter(|name| !name.is_empty()).fold(BTreeMap::new(), |mut counts, name| {
        *counts.entry(name).or_default() += 1;
        counts
    })
}

/// What the latest execution shows of going round in circles. `ongoing` is one that has not ended.
pub fn reflect(context: &Context, ongoing: Option<Value>) -> Value {
    let rows = context.store.last_metric(EXECUTION_LOG).into_iter().chain(ongoing);
    let row = rows.max_by_key(|row| Fields(row).text("timestamp")).unwrap_or_default();
    let (opened, reopened) =
        (Fields(&row).texts("files_opened"), Fields(&row).texts("files_reopened"));
    let (issue, reason, next) = match () {
        _ if reopened.len() > MOST_REOPENED => (
            "looping_on_same_files",
            "several files were opened more than once",
            "write down a hypothesis, and test it",
        ),
        _ if opened.len() > MOST_OPENED => (
            "too_much_exploration",
            "many files were opened",
            "narrow the search with `aictx map query`",
        ),
        _ => ("none", "the latest execution shows no loop and no wandering", "continue"),
    };
    let entry_points =
        distinct([Fields(&row).texts("files_edited"), reopened.clone(), opened.clone()].concat());
    json!({
        "possible_issue": issue, "reason": reason, "suggested_next_action": next, "opened_files_count": opened.len(),
        "reopened_files": reopened, "recommended_entry_points": &entry_points[..entry_points.len().min(3)],
    })
}

/// `work` and `map` are the parts that other layers know.
pub fn report(context: &Context, work: Value, map: Value) -> Result<Value> {
    let rows = context.store.metrics(EXECUTION_LOG);
    let count = |test: &dyn Fn(&Value) -> bool| rows.iter().filter(|row| test(row)).count();
    let total = |key: &str| rows.iter().map(|row| length(row, key)).sum::<usize>();
    let mean = |sum: usize| (sum + rows.len() / 2) / rows.len().max(1);
    let kinds = [
        "files_opened",
        "files_edited",
        "commands_executed",
        "tests_executed",
        "notable_errors",
        "error_events",
    ];
    let coverage: BTreeMap<&str, usize> =
        kinds.map(|key| (key, count(&|row| length(row, key) > 0))).into();
    let (strategies, packets) =
        (count(&|row| row["used_strategy"] == true), count(&|row| row["used_packet"] == true));
    let wandering = count(&|row| {
        length(row, "files_opened") > MOST_OPENED || length(row, "files_reopened") > MOST_REOPENED
    });
    let milliseconds = rows
        .iter()
        .filter_map(|row| row["execution_time_ms"].as_u64())
        .fold(0u64, u64::saturating_add);

    let (failures, last) = context.read(|store| {
        Ok((
            store.records(store.newest(Some(Kind::Failure), None, ALL)?)?,
            store.records(store.newest(Some(Kind::Handoff), None, 1)?)?.pop(),
        ))
    })?;
    let with_status =
        |status| failures.iter().filter(|record| record.status == Some(status)).count();
    let tools = tally(
        failures.iter().filter_map(|record| Some(record.latest.failure.as_ref()?.tool.clone())),
    );
    let compaction = context.store.compact(false)?;
    let repeats = |name: &str| {
        compaction
            .iter()
            .filter(|file| file.path.contains(name))
            .map(|file| file.duplicates_removed)
            .sum::<usize>()
    };
    Ok(json!({
        "total_executions": rows.len(), "avg_execution_time_ms": milliseconds / rows.len().max(1) as u64,
        "avg_files_opened": mean(total("files_opened")), "avg_reopened_files": mean(total("files_reopened")),
        "strategy_usage": strategies, "strategy_reuse_rate": share(strategies, rows.len()), "packet_usage": packets,
        "redundant_exploration_cases": wandering, "failure_pattern_count": failures.len(), "agent_summaries": rows.len(),
        "area_count": tally(rows.iter().map(|row| Fields(row).text("area_id"))).len(),
        "capture_coverage": coverage,
        "error_capture": {
            "failed_executions": count(&|row| row["success"] == false), "notable_error_count": total("notable_errors"),
            "error_event_count": total("error_events"), "executions_with_notable_errors": coverage["notable_errors"],
            "executions_with_error_events": coverage["error_events"], "toolchains_seen": Vec::from_iter(tools.keys()), "top_toolchains": tools,
        },
        "failure_patterns": {"open": with_status(Status::Open), "resolved": with_status(Status::Resolved), "flaky": with_status(Status::Flaky)},
        "memory_hygiene": {"duplicate_failure_candidates": repeats("failure_patterns"), "duplicate_strategy_candidates": repeats("strategies"), "destructive_cleanup_performed": false},
        "continuity_metrics": {"strategy_reuse_count": strategies, "non_reuse_count": rows.len() - strategies},
        "continuity_health": {
            "handoff_freshness": {
                "present": last.is_some(), "updated_at": last.as_ref().map(|last| last.last_seen.to_string()).unwrap_or_default(),
                "stale": last.is_some_and(|last| last.last_seen.days_until(context.now) > 90),
            },
            "packet_context_usefulness": {"packet_usage": packets, "packet_usage_rate": share(packets, rows.len()), "strategy_usage_rate": share(strategies, rows.len())},
        },
        "repo_map": map, "work_state": work, "contract_compliance": compliance(&context.store.metrics(COMPLIANCE_LOG)),
    }))
}

fn compliance(rows: &[Value]) -> Value {
    let with_status = |status: &str| rows.iter().filter(|row| row["status"] == status).count();
    let rate = |check: &str| {
        let decided = rows.iter().filter_map(|row| row["checks"][check].as_bool());
        share(decided.clone().filter(|held| *held).count(), decided.count())
    };
    let codes = |key: &str| {
        tally(
            rows.iter().flat_map(|row| Fields(row).items(key)).map(|gap| Fields(gap).text("code")),
        )
    };
    let scores: Vec<f64> = rows.iter().filter_map(|row| row["score"].as_f64()).collect();
    let latest = rows.last().map(|row| json!({"status": row["status"], "score": row["score"], "main_issue": row["main_issue"], "compact_summary": row["compact_summary"]}));
    json!({
        "evaluated": rows.len() - with_status("not_evaluated"), "followed": with_status("followed"), "partial": with_status("partial"),
        "violated": with_status("violated"), "not_evaluated": with_status("not_evaluated"),
        "avg_score": (scores.iter().sum::<f64>() / scores.len().max(1) as f64 * 1e4).round() / 1e4,
        "first_action_follow_rate": rate("followed_first_action"), "edit_scope_follow_rate": rate("edited_within_scope"),
        "canonical_test_use_rate": rate("canonical_test_used"), "finalize_use_rate": rate("finalize_used"),
        "top_violations": codes("violations"), "top_warnings": codes("warnings"), "latest": latest.unwrap_or_else(|| json!({})),
    })
}
