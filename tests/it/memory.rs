//! Adding, listing, resolving and forgetting records.

use serde_json::json;

use crate::support::{MONEY, REPORT, Repo, places};

#[test]
fn a_record_is_added_found_and_forgotten() {
    let repo = Repo::ledger().at_time("2026-01-02T03:04:05Z");
    let added = repo
        .inside("src")
        .json("memory add --kind decision --text 'Amounts are whole cents' --at ledger/money.py:5");
    assert_eq!(places(&added), ["fresh src/ledger/money.py:4 parse_amount"]);
    for (key, value) in [
        ("kind", "decision"),
        ("scope", "repo"),
        ("branch", "main"),
        ("timestamp", "2026-01-02T03:04:05Z"),
    ] {
        assert_eq!(added[key], value);
    }
    let id = added["id"].as_str().unwrap();
    assert_eq!(repo.json(&format!("memory show {}", &id["decision::".len()..][..6])), added);
    assert_eq!(repo.json("memory search cent"), json!({"records": [added], "total": 1}));
    assert!(repo.error(&format!("memory resolve {id}"), 1).contains("only a failure or a finding"));
    assert_eq!(repo.json(&format!("memory forget {id}")), added);
    assert_eq!(repo.json("memory search cent")["total"], 0);
    assert!(repo.error(&format!("memory show {id}"), 1).contains("no record"));
}

#[test]
fn lists_are_filtered_and_paged() {
    let repo = Repo::ledger();
    for (text, flags) in [
        ("one", format!("--at {MONEY}")),
        ("two", format!("--kind finding --at {REPORT}:8")),
        ("three", "--at README.md".into()),
    ] {
        repo.text(&format!("memory add --text {text} {flags}"));
    }
    assert_eq!(repo.summaries("memory list"), ["three", "two", "one"]);
    assert_eq!(repo.summaries("memory list --kind note --path src"), ["one"]);
    assert_eq!(repo.summaries("memory list --status open"), ["two"]);
    assert_eq!(repo.summaries("memory list --limit 1 --offset 1"), ["two"]);
    assert_eq!(repo.json("memory list --limit 0")["total"], 3);
}

#[test]
fn why_gives_the_symbol_on_a_line_and_what_is_around_it() {
    let repo = Repo::ledger();
    for (text, line) in [("file", ""), ("class", ":4"), ("total", ":8"), ("csv", ":11")] {
        repo.text(&format!("memory add --text {text} --at {REPORT}{line}"));
    }
    assert_eq!(repo.summaries(&format!("why {REPORT}:12:9")), ["csv", "class", "file"]);
    assert_eq!(
        repo.summaries(&format!("why {}", repo.path(REPORT).display())),
        ["csv", "total", "class", "file"]
    );
    assert_eq!(repo.json("why src")["total"], 4);
    assert!(repo.text(&format!("why {MONEY}")).starts_with("No records.\n"));
}

#[test]
fn a_failure_is_resolved_by_its_own_task_only_and_reopens() {
    let repo = Repo::ledger();
    let fail = format!(
        "finalize --status failure --task 'Fix signs' --summary 'Lost the sign' --error '-150 != 150' --files-opened {MONEY}"
    );
    let failed = repo.json(&fail);
    assert!(failed["strategy_persisted"].is_null());
    let id = failed["failure_persisted"]["failure_id"].as_str().unwrap();
    let failure = || repo.json(&format!("memory show {id}"));
    assert_eq!(places(&failure()), ["fresh src/ledger/money.py:1"]);

    let other = repo.json(&format!(
        "finalize --status success --task 'Fix rounding' --summary Done --files-edited {MONEY}"
    ));
    assert_eq!((&other["resolved_failures"], &failure()["status"]), (&json!([]), &json!("open")));

    repo.replace(MONEY, "return sign *", "return +sign *");
    let same = repo.json("finalize --status success --task 'fix signs.' --summary 'Kept the sign'");
    assert_eq!(same["resolved_failures"], json!([id]));
    assert_eq!(failure()["status"], "resolved");
    assert_eq!(failure()["fix"]["symbols"], json!(["parse_amount"]));
    assert_eq!(places(&failure())[0], "fresh src/ledger/money.py:4 parse_amount");

    assert_eq!(repo.json(&fail)["failure_persisted"]["occurrences"], 2);
    assert_eq!(
        (&failure()["status"], &failure()["fix"]["summary"]),
        (&json!("open"), &json!("Kept the sign"))
    );
    let resolved = repo.json(&format!("memory resolve {id} --summary 'By hand'"));
    assert_eq!(
        (&resolved["status"], &resolved["fix"]["summary"]),
        (&json!("resolved"), &json!("By hand"))
    );
}

#[test]
fn an_unseen_failure_in_changed_code_goes_stale() {
    let repo = Repo::ledger();
    repo.at_time("2026-01-01T00:00:00Z")
        .text(&format!("memory add --kind failure --text Boom --at {MONEY}:4"));
    let status = |day: &str| {
        repo.at_time(&format!("2026-01-{day}T00:00:00Z")).records("")[0]["status"].clone()
    };
    assert_eq!(status("20"), "open");
    repo.replace(MONEY, "return sign *", "return +sign *");
    assert_eq!([status("10"), status("20")], ["open", "stale"]);
    let later = repo.at_time("2026-01-20T00:00:00Z");
    assert_eq!(
        [later.records("--status open").len(), later.records("--status stale").len()],
        [0, 1]
    );
}

#[test]
fn scopes_decide_who_sees_a_record() {
    let repo = Repo::ledger();
    let other = repo.cloned("other");
    let mine = repo.json("memory add --text everywhere --scope user");
    repo.text("memory add --text here");
    repo.text("memory add --text now --scope session --session-id a");
    assert_eq!(repo.summaries("memory list --session-id a"), ["now", "here", "everywhere"]);
    assert_eq!(repo.summaries("memory list"), ["here", "everywhere"]);
    assert_eq!(other.summaries("memory list"), ["everywhere"]);
    other.text(&format!("memory forget {}", mine["id"].as_str().unwrap()));
    assert_eq!(repo.summaries("memory list"), ["here"]);
}

#[test]
fn text_in_any_script_is_searchable_and_never_drives_the_terminal() {
    let repo = Repo::ledger();
    for text in ["修复金额解析", "Ошибка округления", "\x1b]0;title\x07red \x1b[31malert"]
    {
        repo.text(&format!("memory add --text '{text}'"));
    }
    assert_eq!(repo.summaries("memory search 金额"), ["修复金额解析"]);
    assert_eq!(repo.summaries("memory search ошибка"), ["Ошибка округления"]);
    assert!(repo.text("memory list").starts_with("red alert\n"));
}

#[test]
fn one_error_in_two_tasks_stays_at_both_places() {
    let repo = Repo::ledger();
    for (task, file) in [("One", MONEY), ("Other", REPORT)] {
        repo.text(&format!("finalize --status failure --task {task} --summary Failed --error Timeout --files-edited {file}"));
    }
    repo.text("finalize --status success --task Other --summary Done");
    assert_eq!(repo.json(&format!("why {MONEY}"))["records"][0]["status"], "open");
}
