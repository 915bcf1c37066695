//! Starting, updating and closing tasks.

use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::{Client, MONEY, REPORT, Repo};

#[test]
fn the_active_task_leads_the_capsule_until_it_is_closed() {
    let repo = Repo::ledger();
    let state = json!({"current_hypothesis": "Commas", "active_files": [format!("./{REPORT}")], "discarded_paths": "regex", "colour": 1});
    let started = repo.json(&format!("task start 'Quote CSV names' --initial-json '{state}'"));
    assert_eq!(
        (&started["task_id"], &started["ignored_fields"]),
        (&json!("quote-csv-names"), &json!(["colour"]))
    );
    repo.write(
        "../patch.json",
        "\u{feff}{\"next_action\": \"Use the csv module\",\r\n \"verified\": [\"plain names\"]}",
    );
    assert_eq!(
        repo.json("task update --from-file ../patch.json")["changed_fields"],
        json!(["next_action", "verified"])
    );
    Client::start(&repo)
        .request("aictx/taskUpdate", json!({"json_patch": {"risks": ["old readers"]}}));

    let reply = repo.json("resume --task 'Quote the CSV names'");
    assert_eq!(
        (&reply["loaded_context"][0]["kind"], &reply["loaded_context"][0]["hypothesis"]),
        (&json!("work_state"), &json!("Commas"))
    );
    let capsule = &reply["capsule"];
    assert_eq!(
        [&capsule["next_action"], &capsule["avoid"][0], &capsule["validated"][0]],
        ["Use the csv module", "regex", "plain names"]
    );
    assert_eq!(
        [&capsule["first_action"]["path"], &reply["execution_contract"]["contract_strength"]],
        [REPORT, "strict"]
    );

    assert_eq!(repo.json("task close --status paused")["risks"], json!(["old readers"]));
    assert_eq!(repo.json("task status"), json!({"active": false}));
    assert_eq!(repo.json("task resume quote-csv-names")["status"], "in_progress");
    assert_eq!(repo.json("task list")["tasks"][0]["active"], true);
}

#[test]
fn a_task_stays_on_its_branch_and_in_its_work_tree() {
    let repo = Repo::ledger();
    repo.git("checkout -q -b feature");
    repo.commit("Begin");
    repo.text("task start 'Quote CSV names'");
    repo.git("worktree add -q ../linked main");
    assert_eq!(repo.beside("linked").json("task status")["active"], false);
    assert_eq!(repo.beside("linked").json("task list")["total"], 1);
    let state =
        |task: &str| repo.json(&format!("resume --task '{task}'"))["task_state"]["status"].clone();
    repo.git("checkout -q -b other main");
    assert_eq!(state("Quote CSV names"), "unknown");
    repo.git("merge -q feature");
    assert_eq!([state("Round amounts"), state("Quote CSV names")], ["unknown", "active"]);
}

#[test]
fn eighty_parallel_updates_all_survive() {
    let repo = Repo::ledger();
    repo.text("task start Goal");
    let start = |n| {
        repo.aictx(&format!(r#"task update --json-patch '{{"verified": ["item {n}"]}}'"#))
            .stdout(Stdio::null())
            .spawn()
            .unwrap()
    };
    let children: Vec<_> = (0..80).map(start).collect();
    assert!(children.into_iter().all(|mut child| child.wait().unwrap().success()));
    assert_eq!(repo.json("task show goal")["verified"].as_array().unwrap().len(), 80);
    let snapshot: Value =
        serde_json::from_str(&repo.read(".aictx/tasks/threads/goal.json")).unwrap();
    assert_eq!(snapshot["verified"].as_array().unwrap().len(), 80);
    repo.write(".aictx/tasks/threads/goal.json", "");
    assert_eq!(repo.json("task show goal")["verified"].as_array().unwrap().len(), 80);
}

#[test]
fn ids_tell_goals_apart_and_starting_again_wipes_nothing() {
    let repo = Repo::ledger();
    for goal in ["修复金额", "修复日期", "Support C++", "Support C#", "Use password=swordfish"]
    {
        repo.text(&format!(r#"task start '{goal}' --initial-json '{{"verified": ["kept"]}}'"#));
    }
    assert_eq!(repo.json("task start 修复金额")["verified"], json!(["kept"]));
    assert_eq!(repo.json("task list")["total"], 5);
    assert!(
        !format!("{:?}", repo.files_under(".aictx")).contains("swordfish")
            && !repo.text("task list").contains("swordfish")
    );
}

#[test]
fn a_bad_patch_or_id_changes_nothing() {
    let repo = Repo::ledger();
    repo.text("task start Goal");
    // This first notes that the journal has the task.
    repo.text("task list");
    let before = repo.files_under(".aictx");
    for (line, cause) in [
        ("update --json-patch '{'", "not valid JSON"),
        ("update --json-patch '[]'", "not a JSON object"),
        (r#"update --json-patch '{"next_action": "x", "verified": [1]}'"#, "`verified` must be"),
        (r#"close --json-patch '{"status": "done"}'"#, "`status` must be"),
        (r#"update --json-patch '{"active_files": ["../x"]}'"#, "outside"),
        ("update --from-file missing.json", "missing.json"),
        ("update --task-id nothing --json-patch {}", "no task"),
        ("show ../../goal", "no task"),
        ("start Other --task-id ../x", "cannot be"),
    ] {
        assert!(repo.error(&format!("task {line}"), 1).contains(cause), "{line}");
    }
    assert_eq!(repo.files_under(".aictx"), before);
}

#[test]
fn success_under_a_tasks_id_resolves_its_failure_after_a_new_goal() {
    let repo = Repo::ledger();
    repo.text("task start 'First wording'");
    repo.text(&format!("finalize --status failure --summary Broke --files-edited {MONEY}"));
    repo.text(r#"task update --json-patch '{"goal": "Other words"}'"#);
    let reply = repo.json("finalize --status success --summary Mended --task 'Other words'");
    assert_eq!(
        (repo.statuses(), &reply["work_state_updated"]["task_id"]),
        (vec!["resolved".into()], &json!("first-wording"))
    );
    assert_eq!(repo.json("task status")["active_files"], json!([MONEY]));
}

#[test]
fn a_patch_may_have_comments_and_trailing_commas() {
    let repo = Repo::ledger();
    repo.text("task start Sign");
    repo.write("patch.json", "// mine\r\n{\"next_action\": \"Test\",}");
    assert_eq!(repo.json("task update --from-file ./patch.json")["next_action"], "Test");
}
