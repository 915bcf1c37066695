//! Tasks.

use super::scenario::{TASK, TASK_STATE, snapshot_commands};
use crate::support::MONEY;

#[test]
fn tasks() {
    snapshot_commands("tasks", |s| {
        s.run(&["task status", "task list", "task close", "task update --json-patch {}"]);
        s.run_one("task start 'Quote names' --task-id quote");
        s.repo.append(MONEY, "ZERO = 0\n");
        s.repo.write(
            "../patch",
            r#"{"goal": "Quote all names", "risks": "Commas", "next_action": null}"#,
        );
        s.run(&[
            &format!("task start '{TASK}' --initial-json '{TASK_STATE}'"),
            r#"task update --json-patch '{"next_action": "Fix it", "verified": ["Zero"], "colour": 1,
                "uncertainties": [{"claim": "Commas are safe", "confidence": 1, "extra": [1]}, {"claim": "Bare"}],
                "discarded_hypotheses": [{"hypothesis": "Bare"}]}'"#,
            r#"task update --json-patch '{"risks": 3}'"#,
            r#"task update --json-patch '{"status": "sleeping"}'"#,
            "task update --json-patch '['",
            "task update --task-id quote --from-file ../patch",
            "task status",
            "task status --all",
            "task show quote",
            "task show none",
            r#"task close --status blocked --json-patch '{"risks": ["No data"]}'"#,
            "task resume quote",
            "task list --limit 1",
        ]);
        s.repo.git("checkout -q -b other");
        s.run(&[
            "task status",
            "task close --task-id quote",
            "task start 'Quote names' --task-id quote",
            "task close --status paused",
            "task close --task-id quote --status abandoned",
            "task list",
        ]);
    });
}

#[test]
fn a_task_with_odd_fields_and_no_git() {
    snapshot_commands("tasks_without_git", |s| {
        s.repo.remove_git();
        let thread = r#"{"task_id": "old", "goal": "Old", "status": "unheard", "risks": "One", "mine": {"a": 1},
            "uncertainties": ["Plain"], "contract_gaps": [{"kind": "missing_validation", "severity": "high"}]}"#;
        s.repo.write(".aictx/tasks/threads/old.json", thread);
        s.run(&["task show old", "task resume old", "task start New", "task list"]);
    });
}
