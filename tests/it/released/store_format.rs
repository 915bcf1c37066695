//! A store of format 1, as the first release wrote it, opens whole.

use serde_json::json;

use super::scenario::{Scenario, snapshot_commands};
use crate::support::{MONEY, REPORT, copy, project_path};

const SESSION: &str = "sess_a8afdea60e74";

/// Puts the store in the ledger, with the files as they were when it was written.
pub fn open_store(s: &mut Scenario) {
    s.repo.replace(MONEY, "else 1", "else +1");
    s.commit("Spell out the plus");
    s.tick().git("revert --no-edit HEAD");
    s.repo.replace(
        REPORT,
        "    def to_csv",
        "    def size(self):\n        return 0\n\n    def to_csv",
    );
    copy(&project_path("tests/fixtures/store-format-1"), &s.repo.path(".aictx"));
    s.set_time("2026-12-26T09:00:00Z");
}

#[test]
fn all_that_was_stored_is_read() {
    let mut scenario = Scenario::new();
    open_store(&mut scenario);
    let repo = scenario.tick();
    let mut records = repo.records("");
    records.sort_by_key(|record| record["id"].to_string());
    let fields = |record: &serde_json::Value| {
        json!([
            record["id"],
            record["kind"],
            record["summary"],
            record["detail"],
            record["occurrences"],
            record["fix"]["symbols"]
        ])
    };
    assert_eq!(
        Vec::from_iter(records.iter().map(fields)),
        [
            json!([
                "decision::270bbfbf0740fbad",
                "decision",
                "Never format through a float",
                "",
                null,
                null
            ]),
            json!([
                "failure::e3a4408886e45c73",
                "failure",
                "AssertionError: 150 != -150",
                "in test_negative (tests/test_money.py)",
                1,
                ["parse_amount"]
            ]),
            json!(["failure::e4115b53292cd151", "failure", "Lost a cent", "Lost a cent", 1, null]),
            json!(["handoff::9bb3dfb6719de01c", "handoff", "Added it", "", null, null]),
            json!(["handoff::be7eab31b99d2ff8", "handoff", "Lost a cent", "", null, null]),
            json!(["note::daa06615c713c1a0", "note", "金额以分为单位", "Two\nlines", null, null]),
            json!([
                "strategy::41837081d08d1872",
                "strategy",
                "Add a total",
                "Added it",
                null,
                null
            ]),
        ]
    );
    let task = repo.json("task status");
    assert_eq!([&task["goal"], &task["risks"]], [&json!("Simplify parsing"), &json!(["Rounding"])]);
    assert_eq!(repo.json("recipe show tidy")["prompt"], "Tidy $1");
    let session = repo.json("session show first");
    assert_eq!([&session["session_id"], &session["name"]], [SESSION, "first"]);
    assert_eq!(
        repo.json("internal boot")["consistency_checks"],
        json!({"status": "ok", "issues": []})
    );
}

#[test]
fn replies_on_the_store() {
    snapshot_commands("store_format_1", |s| {
        open_store(s);
        s.run(&[
            "memory list",
            "task status",
            "recipe show tidy",
            "session show first",
            "report usage",
            "report lifecycle",
            "doctor",
        ]);
    });
}
