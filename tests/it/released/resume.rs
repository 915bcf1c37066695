//! `resume` and `finalize`, and the operations that report on the same state.

use super::scenario::{Scenario, TASK, TESTS, snapshot_commands};
use crate::support::{MONEY, REPORT};

pub fn run_reports(s: &mut Scenario, task: &str) {
    s.run(&[
        "overview",
        "next",
        &format!("prepare '{task}'"),
        &format!("suggest --request '{task}'"),
        &format!("reuse --request '{task}' --files-opened {MONEY}"),
        "reflect",
        "report real-usage",
        "report lifecycle",
        "report quality",
        "view",
        "internal boot",
    ]);
}

#[test]
fn an_empty_store() {
    snapshot_commands("empty", |s| {
        s.run(&["", "report usage", "guard --action before_first_edit", "view --mermaid"]);
        run_reports(s, "Write a poem");
        s.run(&[
            "resume --task 'Write a poem'",
            "resume --task 'Write a poem' --full",
            "finalize --status success --summary Nothing --full",
            "finalize --status success --summary 'No task'",
            "resume",
            "resume --task x --brief --full",
            "resume --task x --repo ../nowhere",
            "resum",
        ]);
    });
}

#[test]
fn resume() {
    snapshot_commands("resume", |s| {
        s.populate();
        s.run(&[
            &format!("resume --task '{TASK}'"),
            &format!("resume --task '{TASK}' --brief"),
            &format!("resume --task '{TASK}' --full --agent-id codex --session-id one"),
            "resume --task 'Quote the names in to_csv' --task-type testing",
            "messages status",
            "messages mute",
            "messages status",
            "resume --task 'AssertionError: 150 != -150' --brief",
            "finalize --status success --summary Quiet",
            "messages unmute",
        ]);
        s.repo.git("checkout -q -b other");
        s.set_time("2026-11-01T09:00:00Z");
        s.run_one(&format!("resume --task '{TASK}' --full"));
    });
}

#[test]
fn reports() {
    snapshot_commands("reports", |s| {
        s.populate();
        s.prepare(&format!("resume --task '{TASK}'"));
        run_reports(s, TASK);
        s.repo.append(MONEY, "ZERO = 0\n");
        s.run(&[
            "view --mermaid",
            "view --output report.md",
            &format!("guard --action before_first_edit --paths {MONEY}"),
            "guard --action edit --paths native/src/lib.rs",
            "guard --action scope_change --paths README.md",
            "guard --action risky_command --command 'rm -rf build'",
            "guard --action risky_command --command 'git reset --hard' --risk high",
            "guard --action finalize",
            "guard --action final_answer",
            "guard --action agent_switch",
        ]);
        s.set_time("2026-11-01T09:00:00Z");
        s.run(&[
            "guard --action continue_after_idle",
            "report lifecycle",
            "report quality --task sign",
        ]);
        s.prepare("task close");
        s.run(&["next", ""]);
    });
}

#[test]
fn finalize() {
    snapshot_commands("finalize", |s| {
        s.populate();
        let resume = format!("resume --task '{TASK}'");
        s.prepare(&resume);
        s.break_sign();
        s.repo.append("native/src/lib.rs", "fn stray() {}\n");
        s.repo.write("new.py", "");
        s.repo.git("add new.py");
        s.prepare(&format!("run -- {TESTS}"));
        s.run(&[
            &format!(
                "finalize --full --status failure --summary 'Lost the sign' --error 'TypeError: no sign' --task-type bug_fixing \
                 --files-opened {REPORT} --files-edited README.md --commands-executed make --tests-executed pytest \
                 --notable-errors 'E501 too long' --next-steps 'Undo it' --include-view"
            ),
            &format!("{resume} --full"),
        ]);
        s.fix_sign();
        s.prepare(&format!("run -- {TESTS}"));
        s.run_one(&format!(
            "finalize --full --status success --summary Restored --files-opened {MONEY}"
        ));
        s.prepare("resume --task 'Add a header to to_csv'");
        s.run_one("finalize --status failure --summary 'No header yet'");
        s.prepare("resume --task 'Add a header to to_csv'");
        s.repo.replace(REPORT, "return \"\".join", "return \"name\" + \"\".join");
        s.run(&[
            "finalize --status success --summary 'Added it'",
            "finalize --status done --summary x",
        ]);
    });
}
