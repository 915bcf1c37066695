//! Which remembered files `suggest` names, and when it keeps quiet.

use serde_json::{Value, json};

use crate::support::{MONEY, REPORT, Repo};

/// Each strategy is its task, its file and any other fields. They are a day apart, the oldest first.
fn remembering(strategies: &[(&str, &str, Value)]) -> Repo {
    let repo = Repo::ledger().at_time("2026-03-01T00:00:00Z");
    let mut lines = String::new();
    for (day, (task, file, more)) in (1..).zip(strategies) {
        let mut row = json!({
            "task_id": format!("exec-{day}"), "task_text": task, "success": true,
            "files_edited": [file], "timestamp": format!("2026-02-{day:02}T00:00:00Z"),
        });
        row.as_object_mut().unwrap().extend(more.as_object().cloned().unwrap_or_default());
        lines += &format!("{row}\n");
    }
    repo.write(".aictx/strategy_memory/strategies.jsonl", lines);
    repo
}

#[test]
fn five_strategies_answer_their_own_subjects_and_no_other() {
    let repo = Repo::ledger_with_store("7.0.1");
    for (request, file) in [
        ("Quote names in the CSV export", REPORT),
        ("parse_amount drops the sign", MONEY),
        ("Checksum overflows", "native/src/lib.rs"),
    ] {
        let reply = repo.json(&format!("suggest --request '{request}'"));
        assert_eq!(reply["suggested_files"][0], file, "{request}");
    }
    for request in ["", "fix the garden gate", "add salt to the soup", "test the fire bell"] {
        let reply = repo.json(&format!("suggest --request '{request}'"));
        assert_eq!(reply["source"], "none", "{request}");
        assert_eq!(reply["similarity_breakdown"], json!({}));
    }
}

#[test]
fn one_word_in_common_gives_no_hint() {
    let tasks =
        ["Match a route by its host", "Sort each route by priority", "Log the chosen route"];
    let repo = remembering(&tasks.map(|task| (task, "src/route.py", Value::Null)));
    repo.write("src/route.py", "def route(host): pass\ndef strip_port(host): pass\n");
    let files =
        |request| repo.json(&format!("suggest --request '{request}'"))["suggested_files"].clone();
    for request in ["plan a route across the mountains", "add a route to the seaside"] {
        assert_eq!(files(request), json!([]), "{request}");
    }
    for request in
        ["The route crashes", "Wrong route for a long host", "strip_port drops the route"]
    {
        assert_eq!(files(request), json!(["src/route.py"]), "{request}");
    }
}

#[test]
fn the_map_chooses_between_equal_memories() {
    let repo = remembering(&[
        ("Handle empty input", REPORT, Value::Null),
        ("Handle empty input", MONEY, Value::Null),
    ]);
    for (name, file) in [("to_csv", REPORT), ("parse_amount", MONEY)] {
        let reply = repo.json(&format!("suggest --request 'Handle empty input in {name}'"));
        assert_eq!(reply["suggested_files"][0], file);
    }
}

#[test]
fn a_task_about_a_file_with_no_past_gets_no_hint() {
    let repo = remembering(&[("Speed up the export", REPORT, Value::Null)]);
    assert_eq!(repo.json("suggest --request 'Speed up the native checksum'")["source"], "none");
}

#[test]
fn a_repeated_task_in_any_script_needs_no_help_from_the_map() {
    let repo = remembering(&[("修复金额解析", MONEY, Value::Null)]);
    assert_eq!(repo.json("suggest --request '金额解析'")["suggested_files"], json!([MONEY]));
}

#[test]
fn all_that_the_caller_tells_counts_and_shows() {
    let older = json!({
        "task_type": "bug_fixing", "commands_executed": ["make lint"],
        "tests_executed": ["make quick"], "notable_errors": ["KeyError: 'zone' at 3"],
    });
    let repo = remembering(&[
        ("Mend the nightly job", "native/src/lib.rs", older),
        ("Mend the nightly job", REPORT, Value::Null),
    ]);
    for (flag, signal, strategy) in [
        ("", "recency", "exec-2"),
        ("--task-type bug_fixing", "task_type", "exec-1"),
        ("--files-opened native/Cargo.toml", "area", "exec-1"),
        ("--files-opened native/src/lib.rs", "file_overlap", "exec-1"),
        ("--commands-executed 'make lint'", "command_overlap", "exec-1"),
        ("--tests-executed 'make quick'", "test_overlap", "exec-1"),
        ("--notable-errors \"KeyError: 'zone' at 7\"", "error_similarity", "exec-1"),
    ] {
        let reply = repo.json(&format!("suggest --request 'Mend the nightly job' {flag}"));
        assert_eq!(reply["strategy"]["id"], strategy, "{flag}");
        let parts = reply["similarity_breakdown"].as_object().unwrap();
        assert!(parts[signal].as_i64().unwrap() > 0, "{flag}");
        let signals = parts.iter().filter(|(name, _)| *name != "total");
        assert_eq!(parts["total"], signals.filter_map(|(_, points)| points.as_i64()).sum::<i64>());
    }
}

#[test]
fn an_open_file_is_enough_and_a_deleted_one_is_never_hinted() {
    let repo = remembering(&[("Mend the nightly job", REPORT, Value::Null)]);
    let reply = repo.json(&format!("suggest --files-opened {REPORT}"));
    assert_eq!(reply["overlapping_files"], json!([REPORT]));
    repo.remove(REPORT);
    assert_eq!(repo.json("suggest --request 'Mend the nightly job'")["source"], "none");
}
