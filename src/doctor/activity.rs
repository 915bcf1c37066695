//! Checks of how well recent work was recorded.

use serde_json::Value;

use super::check::{Check, ExtraDetails, Finding, Severity};
use crate::base::root::Root;
use crate::base::text::counted;
use crate::base::{Result, Time};
use crate::recall::quality::Quality;
use crate::recall::{CodeState, has_newer_file};
use crate::render::quality::FullReport;
use crate::store::{COMPLIANCE_LOG, Store};
use crate::work::lifecycle::Lifecycle;
use crate::workspace::Context;

/// How many of the latest records, executions or contracts are examined.
const RECENT: usize = 20;

/// Whether any work was begun and never ended.
pub fn lifecycle_status(context: &Context, store: &Store) -> Check {
    let mut findings = Vec::new();
    if store.active_task_id().is_some_and(|id| !id.is_empty() && store.task(&id).is_none()) {
        findings.push(Finding::new(
            "the active task does not exist",
            "run `aictx task resume ID` or `aictx task start GOAL`",
        ));
    }
    let lifecycle = Lifecycle::load(context);
    for gap in &lifecycle.gaps {
        findings.push(Finding::new(&gap.summary, gap.suggested_next_action));
    }
    Check::new("lifecycle_status", Severity::Warning, "no work is left hanging", findings)
        .with_details(ExtraDetails::Lifecycle(lifecycle))
}

/// Scores the latest records by their age and by the times of their files, since following anchors
/// would write their cache.
pub fn continuity_quality(root: &Root, store: &Store, now: Time) -> Result<Check> {
    let latest = store.read("", |records| records.records(records.newest(None, None, RECENT)?))?;
    let code = |record| has_newer_file(root, record, now).then_some(CodeState::Changed);
    let quality = Quality::new(latest.iter().map(|record| (record, code(record))), now);
    let if_ok = match latest.len() {
        0 => "there are no records to judge yet".into(),
        _ => format!("the latest records score {} of 100 for being current", quality.score()),
    };
    let finding = quality.is_poor().then(|| {
        Finding::new(
            "most of the latest records are months old",
            "record today's work with `aictx run` and `aictx finalize`",
        )
    });
    Ok(Check::new("continuity_quality", Severity::Warning, if_ok, finding)
        .with_details(ExtraDetails::Quality(FullReport::new(&quality).into())))
}

/// Whether recent executions name the files or tests that they involved. The Python tool writes to
/// the same log, so a row may have any shape.
pub fn capture_quality(executions: &[Value]) -> Check {
    let names_nothing = |row: &&Value| {
        ["files_edited", "files_opened", "tests_executed"]
            .iter()
            .all(|key| row[key].as_array().is_none_or(Vec::is_empty))
    };
    let total = recent(executions).len();
    let empty = recent(executions).iter().filter(names_nothing).count();
    let executions = counted(total, "recent execution");
    let if_ok = match total {
        0 => "no work has been finalized yet".into(),
        _ => format!("files or tests are named in {} of {executions}", total - empty),
    };
    let finding = is_frequent(empty, total).then(|| {
        Finding::new(
            format!("{empty} of {total} recent executions name no file or test"),
            "call `aictx resume` before editing, and test with `aictx run`",
        )
    });
    Check::new("capture_quality", Severity::Warning, if_ok, finding)
}

/// Whether recent work kept to the contracts that `resume` gave. The Python tool writes this log too.
pub fn contract_compliance_health(store: &Store) -> Check {
    let rows = store.metrics(COMPLIANCE_LOG);
    let total = recent(&rows).len();
    let violated = recent(&rows).iter().filter(|row| row["status"] == "violated").count();
    let summary = match total {
        0 => "no contract has been evaluated yet".into(),
        _ => format!("{violated} of {} violated", counted(total, "recent contract")),
    };
    let finding = is_frequent(violated, total)
        .then(|| Finding::new(&summary, "give `resume` the task in more precise words"));
    Check::new("contract_compliance_health", Severity::Warning, summary, finding)
}

fn recent<T>(rows: &[T]) -> &[T] {
    &rows[rows.len().saturating_sub(RECENT)..]
}

/// Whether something happened at least three times, and in more than half of the cases.
fn is_frequent(count: usize, total: usize) -> bool {
    count >= 3 && count * 2 > total
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn capture_quality_warns_once_most_recent_executions_name_nothing() {
        let executions = |empty, named| {
            [
                vec![json!({"files_edited": []}); empty],
                vec![json!({"tests_executed": ["t"]}); named],
            ]
            .concat()
        };
        let summary = |empty, named| capture_quality(&executions(empty, named)).summary;
        assert_eq!(summary(2, 0), "files or tests are named in 0 of 2 recent executions");
        assert_eq!(summary(3, 3), "files or tests are named in 3 of 6 recent executions");
        assert_eq!(summary(3, 2), "3 of 5 recent executions name no file or test");
        assert_eq!(summary(50, 20), "files or tests are named in 20 of 20 recent executions");
    }
}
