//! The store's logs and cache: what is written where, and how damage is handled.

use serde_json::Value;

use crate::support::{MONEY, REPORT, Repo, symlink};

const EVENTS: &str = ".aictx/records/events.jsonl";

#[test]
fn rows_go_to_the_python_tools_logs_and_stay_out_of_git() {
    let repo = Repo::ledger();
    repo.text(&format!(
        "finalize --status failure --task Goal --summary 'Broke\u{2028}it' --files-edited {MONEY}"
    ));
    repo.text(&format!(
        "finalize --status success --task Goal --summary Mended --files-edited {MONEY}"
    ));
    let first = |log: &str| -> Value {
        serde_json::from_str(repo.read(&format!(".aictx/{log}")).lines().next().unwrap()).unwrap()
    };
    assert_eq!(first("strategy_memory/strategies.jsonl")["task_text"], "Goal");
    assert_eq!(first("failure_memory/failure_patterns.jsonl")["related_paths"][0], MONEY);
    assert_eq!(first("continuity/handoffs.jsonl")["status"], "failed");
    assert_eq!(first("continuity/handoff.json")["summary"], "Mended");
    assert_eq!(first("records/events.jsonl")["event"], "resolved");
    assert!(!repo.read(".aictx/continuity/handoffs.jsonl").contains('\u{2028}'));
    assert_eq!(repo.git("status --porcelain"), "");
}

#[test]
fn the_python_tools_stores_open() {
    for version in ["6.4.3", "7.0.1"] {
        let repo = Repo::ledger_with_store(version);
        let counts = ["strategy", "failure", "handoff", "decision"]
            .map(|kind| repo.records(&format!("--kind {kind}")).len());
        assert_eq!(counts, [5, 3, 9, 2]);
        assert_eq!(repo.records("--status open").len(), 2);
        assert_eq!(repo.json("suggest --request 'Add CSV export'")["strategy"]["id"], "exec-csv");
        assert_eq!(
            repo.json("suggest --request 'Implement checksum'")["strategy"]["id"],
            "exec-checksum"
        );
        assert_eq!(repo.json(&format!("why {REPORT}"))["total"], 2);
    }
}

#[test]
fn no_damage_to_the_cache_changes_an_answer() {
    let repo = Repo::ledger_with_store("7.0.1");
    repo.text(&format!("memory add --text 'CSV needs quoting' --at {REPORT}:11"));
    let answers = || {
        ["memory list", "resume --task 'Quote the CSV export'", "map query amount"]
            .map(|line| repo.json(line))
    };
    let expected = answers();
    let damages: [fn(Vec<u8>) -> Vec<u8>; 3] = [
        |_| Vec::new(),
        |bytes| bytes[..bytes.len() / 2].to_vec(),
        |bytes| bytes.iter().map(|byte| if *byte == b'C' { b'X' } else { *byte }).collect(),
    ];
    for damage in damages {
        for index in 0..repo.files_under(".aictx/cache").len() {
            let (path, content) = repo.files_under(".aictx/cache").swap_remove(index);
            if !path.ends_with(".gitignore") {
                std::fs::write(&path, damage(content)).unwrap();
                assert_eq!(answers(), expected, "{}", path.display());
            }
        }
    }
    repo.remove(".aictx/cache");
    assert_eq!(answers(), expected);
    repo.remove(".aictx/cache");
    repo.write(".aictx/cache", "a file where the folder should be");
    assert_eq!(answers(), expected);
}

#[test]
fn a_log_that_is_rewritten_is_read_again() {
    let repo = Repo::ledger();
    repo.text("memory add --text first");
    repo.text("memory add --text other");
    repo.replace(EVENTS, "first", "FIRST");
    assert_eq!(repo.summaries("memory list"), ["other", "FIRST"]);
    let kept = repo.read(EVENTS).lines().next().unwrap().to_owned();
    repo.write(EVENTS, kept);
    assert_eq!(repo.summaries("memory list"), ["other", "FIRST"], "the journal has both");
    repo.remove_git();
    assert_eq!(repo.summaries("memory list"), ["FIRST"]);
    repo.write(EVENTS, "");
    assert_eq!(repo.json("memory list")["total"], 0);
}

#[test]
fn a_bad_line_is_reported_left_in_place_and_costs_no_other() {
    let repo = Repo::ledger();
    repo.write(EVENTS, "\u{feff}{\"event\": \"note\", \"text\": \"first\", \"extra\": {\"a\": 1}}\r\n\r\n<<<<<<< HEAD\n");
    repo.append(
        EVENTS,
        format!("{{\"event\": \"note\", \"text\": \"{}\"}}\n", "x".repeat(1 << 20)),
    );
    repo.append(EVENTS, b"{\"event\": \"note\", \"text\": \"torn \xc3");
    let before = std::fs::read(repo.path(EVENTS)).unwrap();
    repo.text("memory add --text second");
    assert!(std::fs::read(repo.path(EVENTS)).unwrap().starts_with(&before));
    assert_eq!(repo.summaries("memory list"), ["second", "first"]);
    let warnings = repo.json("memory list")["warnings"].to_string();
    for expected in [
        "events.jsonl:3 is skipped: it is a conflict marker",
        "events.jsonl:4",
        "1 MiB",
        "events.jsonl:5",
    ] {
        assert!(warnings.contains(expected), "{warnings}");
    }
    assert!(
        repo.json("resume --task x")["warnings"][0].as_str().unwrap().contains("events.jsonl:3")
    );
}

#[test]
fn secrets_reach_no_file() {
    let repo = Repo::ledger();
    let secret = "hunter2swordfish";
    repo.append(MONEY, format!("\ndef connect(password='{secret}'):\n    pass\n"));
    repo.text(&format!("resume --task 'Try API_KEY={secret}' --session-id {secret}"));
    repo.text(&format!("memory add --text 'Use postgres://me:{secret}@db/x' --at {MONEY}:14"));
    let reply = repo.text(&format!("finalize --json --status failure --summary 'password={secret}' --error 'Bearer {secret}' --commands-executed 'cli --token {secret}'"));
    assert!(!reply.contains(secret));
    for (path, content) in repo.files_under(".aictx") {
        assert!(
            !format!("{path:?}{}", String::from_utf8_lossy(&content)).contains(secret),
            "{}",
            path.display()
        );
    }
    let foreign = format!(
        r#"{{"failure_id": "failure::password_{secret}", "error_text": "password={secret}"}}"#
    );
    repo.append(".aictx/failure_memory/failure_patterns.jsonl", foreign);
    assert_eq!(repo.records("--kind failure").len(), 2);
    assert!(!repo.text("memory list --json").contains(secret));
}

#[test]
fn a_newer_format_is_refused_and_left_alone() {
    let repo = Repo::ledger();
    repo.write(".aictx/records/format.json", r#"{"version": 99}"#);
    for line in ["memory add --text x", "resume --task x", "memory list", "init"] {
        assert!(repo.error(line, 1).contains("store format 99"));
    }
    assert_eq!(repo.files_under(".aictx").len(), 1);
}

#[test]
fn links_and_paths_in_a_store_lead_nowhere_outside() {
    let repo = Repo::ledger();
    repo.write("../outside/events.jsonl", "{\"event\": \"note\", \"text\": \"private\"}\n");
    repo.write(".aictx/continuity/decisions.jsonl", r#"{"decision": "d", "related_paths": ["../outside/events.jsonl", "/etc/hosts", "link/events.jsonl"]}"#);
    symlink("../../outside", repo.path(".aictx/records"));
    symlink("../outside", repo.path("link"));
    assert_eq!(crate::support::places(&repo.records("")[0]), ["lost link/events.jsonl:1"]);
    assert_eq!(repo.summaries("memory list"), ["d"]);
    assert!(repo.error("memory add --text x", 1).contains("is a link"));
    assert_eq!(repo.files_under("../outside").len(), 1);
}

#[test]
fn the_root_is_found_from_below_and_is_never_the_home() {
    let repo = Repo::ledger();
    repo.inside("src/ledger").text("memory add --text note");
    assert!(repo.path(EVENTS).exists() && !repo.path("src/ledger/.aictx").exists());

    let (home, project) = (repo.beside("home"), repo.beside("home/project"));
    project.write("a.py", "");
    home.text("memory add --text mine --scope user");
    project.text("memory add --text local");
    assert!(project.path(EVENTS).exists());
    assert!(home.error("map query x", 1).contains("home folder"));
    assert_eq!(home.summaries("memory list"), ["mine"]);
}

#[test]
fn a_linked_work_tree_shares_the_main_ones_records() {
    let repo = Repo::ledger();
    repo.git("worktree add -q ../linked");
    let linked = repo.beside("linked");
    repo.text("memory add --text main");
    linked.text(&format!("memory add --text linked --at {MONEY}:4"));
    assert_eq!(linked.summaries("memory list"), ["linked", "main"]);
    repo.git("worktree remove ../linked");
    let records = repo.records("");
    assert_eq!(records.len(), 2);
    assert_ne!(records[0]["worktree"], records[1]["worktree"]);
}

#[test]
fn a_row_is_read_after_one_torn_byte_and_in_any_case() {
    let repo = Repo::ledger();
    repo.write(".aictx/records/events.jsonl", r#"{{"event": " Note", "text": "Kept"}"#);
    assert_eq!(repo.summaries("memory list"), ["Kept"]);
}

#[test]
fn a_log_in_utf16_takes_no_record() {
    let (repo, log) = (Repo::ledger(), ".aictx/records/events.jsonl");
    let row = "\u{feff}{\"event\": \"note\", \"text\": \"Kept\"}\n";
    let wide = Vec::from_iter(row.encode_utf16().flat_map(u16::to_le_bytes));
    repo.write(log, &wide);
    assert!(repo.error("memory add --kind note --text New", 1).contains("must be UTF-8"));
    assert_eq!(std::fs::read(repo.path(log)).unwrap(), wide);
}
