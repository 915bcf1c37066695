//! What is done again and again takes little room, and gives the same answers as if it took more.

use serde_json::json;

use crate::support::{MONEY, Repo, places, shop};

const FAILURES: &str = ".aictx/failure_memory/failure_patterns.jsonl";

fn bytes_under(repo: &Repo, folder: &str) -> usize {
    repo.files_under(folder).iter().map(|(_, content)| content.len()).sum()
}

#[test]
fn a_failure_that_recurs_has_one_row_and_follows_the_code() {
    let repo = shop::committed_bug();
    let counts = || {
        (
            repo.read(FAILURES).lines().count(),
            repo.records("--kind failure")[0]["occurrences"].clone(),
        )
    };
    repo.run(shop::TEST);
    repo.commit("Nothing");
    repo.run(shop::TEST);
    assert_eq!(counts(), (1, json!(3)));

    repo.replace(shop::LIB, "sign * text", "1 * sign * text");
    repo.run(shop::TEST);
    let rows = counts().0;
    repo.replace(shop::LIB, "1 * sign", "1 * 1 * sign");
    repo.run(shop::TEST);
    assert_eq!(counts(), (rows, json!(5)));
    let record = &repo.records("--kind failure")[0];
    assert_eq!(places(record)[0], "fresh src/money.rs:1 parse");

    shop::mend(&repo);
    repo.run(shop::TEST);
    assert_eq!(repo.statuses(), ["resolved"]);
    // A program that skips `seen` events must learn that the failure is back.
    shop::red(&repo);
    assert_eq!((counts(), repo.statuses()), ((rows + 1, json!(6)), vec!["open".into()]));
}

#[test]
fn repeats_are_shared_and_are_erased_with_their_failure() {
    let repo = Repo::ledger();
    repo.text("init --agent none --portable-continuity");
    repo.commit("Share");
    for _ in 0..3 {
        repo.run("sh -c 'echo broken; exit 2'");
    }
    repo.text("finalize --status success --summary Stopped");
    repo.commit("Work");
    let other = repo.cloned("other");
    let failure = &other.records("--kind failure")[0];
    assert_eq!(failure["occurrences"], 3);
    other.text(&format!("memory forget {}", failure["id"].as_str().unwrap()));
    other.text("portability compact --apply");
    assert!(!other.read(".aictx/records/events.jsonl").contains("seen"));
}

#[test]
fn callers_share_one_copy_of_a_dirty_file_and_each_finds_its_change() {
    let repo = Repo::ledger();
    let code: String = (0..500).map(|n| format!("def f{n}(a):\n    return a * {n}\n\n")).collect();
    repo.write("new.py", &code);
    for caller in 0..10 {
        repo.text(&format!("resume --task Goal --session-id s{caller}"));
    }
    assert!(bytes_under(&repo, ".aictx/local") < 4 * code.len());
    repo.replace("new.py", "a * 7\n", "a + 7\n");
    repo.text("finalize --status success --summary Done --session-id s3");
    assert_eq!(places(&repo.records("--kind strategy")[0]), ["fresh new.py:22 f7"]);
}

#[test]
fn the_report_is_the_same_after_metrics_roll_up() {
    let row = json!({
        "files_opened": ["a"], "execution_time_ms": 9, "area_id": "x", "status": "partial",
        "score": 0.5, "checks": {"finalize_used": true}, "warnings": [{"code": "late"}],
    });
    let report_with = |padding: usize| {
        let repo = Repo::ledger().at_time("2026-12-25T05:00:00Z");
        let rows = format!("{row}{}\n", " ".repeat(padding)).repeat(300);
        repo.write(".aictx/metrics/execution_logs.jsonl", &rows);
        repo.write(".aictx/metrics/contract_compliance.jsonl", &rows);
        for name in ["parse_amount", "format_amount"] {
            repo.text(&format!("resume --task 'Fix {name} in {MONEY}'"));
            repo.append(MONEY, "X = 1\n");
            repo.text(&format!("finalize --status success --summary Done --files-opened {MONEY} --tests-executed pytest"));
        }
        let logs = repo.files_under(".aictx/metrics");
        let lines = logs.iter().map(|(_, log)| String::from_utf8_lossy(log).lines().count());
        (repo.json("report real-usage"), Vec::from_iter(lines))
    };
    let (whole, rolled_up) = (report_with(0), report_with(2000));
    assert_eq!((whole.1, rolled_up.1), (vec![302, 302], vec![52, 52]));
    assert_eq!((&whole.0["total_executions"], &whole.0), (&json!(302), &rolled_up.0));
}

#[test]
fn a_new_work_tree_starts_from_the_main_cache_without_its_private_failures() {
    let repo = Repo::ledger();
    repo.text("memory add --text Shared");
    repo.append(MONEY, "X = 1\n");
    repo.run("sh -c 'echo broken; exit 2'");
    // These bytes count the database's transactions, so a copy has more than one that is built.
    let database = ".aictx/cache/records/index.sqlite";
    let header = |repo: &Repo| std::fs::read(repo.path(database)).unwrap()[24..28].to_vec();
    for n in 0..5 {
        repo.text(&format!("memory add --kind decision --text 'Rule {n}'"));
    }
    repo.git("worktree add -q ../linked");
    let linked = repo.beside("linked");
    assert_eq!((repo.statuses().len(), linked.statuses().len()), (1, 0));
    assert!(header(&linked) > header(&repo));
    let answer = linked.json("memory list");
    linked.remove(".aictx/cache");
    repo.remove(".aictx/cache");
    assert_eq!(linked.json("memory list"), answer);
}
