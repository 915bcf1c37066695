//! Commands as people type them: without flags or quotes, and under other names.

use serde_json::json;

use crate::support::{FAILED, MONEY, PASSED, Repo};

fn observe(repo: &Repo, output: &str, exit_code: i32) {
    repo.write("../log", output);
    repo.text(&format!(
        "observe --command 'python3 -m unittest' --exit-code {exit_code} --output ../log"
    ));
}

#[test]
fn a_text_needs_neither_its_flag_nor_quotes() {
    let repo = Repo::ledger();
    for line in
        ["Keep the sign", "'Keep the sign' --brief", "--task Keep the sign", "-m 'Keep the sign'"]
    {
        assert_eq!(repo.json(&format!("resume {line}"))["request"], "Keep the sign", "{line}");
    }
    let added = repo.json(&format!("memory add Amounts are cents --at {MONEY}:4 --kind decision"));
    assert_eq!(added["summary"], "Amounts are cents");
    assert_eq!(repo.summaries("memory search amounts in cents"), ["Amounts are cents"]);
    assert_eq!(repo.json("map query parse an amount")[0]["path"], MONEY);
    assert_eq!(repo.json("task start Keep the sign")["goal"], "Keep the sign");
    assert_eq!(repo.json("task show Keep the sign")["task_id"], "keep-the-sign");
    assert_eq!(repo.json("task close keep-the-sign")["status"], "resolved");
    assert!(repo.error("memory add Cents --detail floats round", 2).contains("`round`"));
    assert!(repo.error("memory add", 2).contains("`text` is missing"));
}

#[test]
fn other_names_lead_to_the_same_commands() {
    let repo = Repo::ledger();
    repo.text("remember Amounts are cents");
    for (typed, meant) in [
        ("version", "--version"),
        ("sessions", "session list"),
        ("--json memories", "--json memory list"),
        ("help server", "serve --help"),
        ("status", "overview"),
    ] {
        assert_eq!(repo.text(typed), repo.text(meant), "{typed}");
    }
    assert_eq!(repo.error("update", 1), repo.error("upgrade apply", 1));
}

#[test]
fn a_task_has_the_same_state_wherever_it_is_shown() {
    let repo = Repo::ledger();
    repo.text("task start Keep the sign");
    for state in ["in progress", "blocked"] {
        for line in ["task list", "task status", "overview", "resume Keep the sign"] {
            assert!(repo.text(line).contains(state), "{line}");
        }
        repo.text(r#"task update --json-patch '{"status": "blocked"}'"#);
    }
}

#[test]
fn finalize_says_where_a_status_came_from() {
    let repo = Repo::ledger();
    let end = |summary: &str| {
        let mut reply = repo.json(&format!("finalize {summary}"));
        json!([reply["status"].take(), reply["status_source"].take()])
    };
    repo.text("resume Describe the ledger");
    repo.append("README.md", "More.\n");
    assert_eq!(end("No luck, nothing worked"), json!(["unknown", "none"]));
    assert_eq!(
        [repo.records("--kind strategy").len(), repo.records("--kind failure").len()],
        [0, 0]
    );
    assert_eq!(end("Said more --status success"), json!([null, null]));
    assert_eq!(repo.records("--kind strategy")[0]["files"], json!(["README.md"]));

    repo.text("resume Keep the sign");
    repo.replace(MONEY, "else 1", "else +1");
    observe(&repo, FAILED, 1);
    assert_eq!(end("Changed the sign"), json!(["failure", "test_run"]));
    repo.replace(MONEY, "else +1", "else 1 * 1");
    assert_eq!(end("Kept it"), json!(["unknown", "none"]));
    assert_eq!(repo.statuses(), ["open"]);
    observe(&repo, PASSED, 0);
    assert!(repo.error("finalize could not keep it", 2).contains("may be of a failure"));
    assert_eq!(end("Kept it"), json!(["success", "test_run"]));

    repo.text("messages mute");
    assert!(repo.json("finalize Looked around")["warnings"].to_string().contains("left open"));
}
