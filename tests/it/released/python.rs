//! The Python tool's stores, and its commands for scripts that wrap an agent.

use serde_json::json;

use super::resume::run_reports;
use super::scenario::{Scenario, TASK, snapshot_commands};
use crate::support::{MONEY, REPORT, copy, project_path};

const CSV_TASK: &str = "Add delimiter option to CSV export";

fn open_store(s: &mut Scenario, version: &str) {
    copy(&project_path(&format!("tests/fixtures/store-{version}")), &s.repo.path(".aictx"));
    s.set_time("2026-12-25T05:00:00Z");
    s.run(&[
        "memory list",
        "task list",
        "task status",
        "task show contract-carryover-fix-negative-amount-parsing",
        &format!("resume --full --task '{CSV_TASK}'"),
        "portability status",
    ]);
}

#[test]
fn a_store_of_7_0_1() {
    snapshot_commands("python_7_0_1", |s| {
        open_store(s, "7.0.1");
        run_reports(s, CSV_TASK);
        s.repo.append(REPORT, "DELIMITER = ','\n");
        s.run(&["doctor --release-readiness", "finalize --full --status success --summary Done"]);
    });
}

#[test]
fn a_store_of_6_4_3() {
    snapshot_commands("python_6_4_3", |s| {
        open_store(s, "6.4.3");
        s.run(&["report real-usage", "messages mute", "finalize --status failure --summary No"]);
    });
}

#[test]
fn steer() {
    snapshot_commands("steer", |s| {
        s.run(&[&format!("steer --message 'Do not touch {MONEY}'"), "steer That is wrong"]);
    });
}

#[test]
fn wrapped_executions() {
    snapshot_commands("executions", |s| {
        s.populate();
        let prepared = s.run_one(&format!(
            r#"internal execution prepare --task '{TASK}' --agent-id a --execution-id e1 --task-type testing
            --files-opened {MONEY} --files-reopened {MONEY} --work-state-json '{{"next_action": "Go on"}}'
            --adapter-id b --timestamp t --execution-mode plain --skill-id s --skill-name s --skill-path s --skill-source s"#
        ));
        s.repo.write("../prepared.json", prepared);
        let decision = json!({"decision": "Cents", "rationale": "Exact", "related_paths": [MONEY], "alternatives": ["Floats"], "risks": ["Overflow"]});
        let subsystem = json!({"name": "money", "description": "Amounts", "key_paths": [MONEY], "fragile_areas": ["signs"]});
        s.run(&[
            &format!(
                "internal execution finalize --prepared ../prepared.json --success --result-summary Done \
                 --validated-learning --decision-json '{decision}' --semantic-json '{subsystem}'"
            ),
            "reflect",
            r#"internal execution finalize --prepared ../prepared.json --error-event-json '{"message": "Broke"}'"#,
            "internal run-execution --task Check --agent-id a -- sh -c 'echo broke; exit 3'",
        ]);
    });
}
