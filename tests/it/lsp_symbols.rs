//! `workspace/symbol`, which only a setting turns on.

use serde_json::{Value, json};

use crate::support::{Client, MONEY, Repo};

fn start(repo: &Repo, options: Value) -> (Client, Value) {
    let mut client = Client::spawn(repo);
    let mut reply = client.initialize(json!({
        "rootUri": client.uri(""),
        "capabilities": {"workspace": {"symbol": {"dynamicRegistration": true}}},
        "initializationOptions": options,
    }));
    (client, reply["capabilities"]["workspaceSymbolProvider"].take())
}

/// Each as its name, its file's name, and the zero-based line and column of its name.
fn symbols(client: &mut Client, query: &str) -> Vec<String> {
    let show = |symbol: &Value| {
        let file = symbol["location"]["uri"].as_str().unwrap().rsplit('/').next().unwrap();
        let start = &symbol["location"]["range"]["start"];
        format!(
            "{} {file}:{}:{}",
            symbol["name"].as_str().unwrap(),
            start["line"],
            start["character"]
        )
    };
    let found = client.request("workspace/symbol", json!({"query": query}));
    found.as_array().unwrap().iter().map(show).collect()
}

#[test]
fn symbols_are_announced_and_answered_only_when_a_setting_asks() {
    let repo = Repo::ledger();
    repo.text("init");
    let (mut client, capability) = start(&repo, json!({}));
    assert!(capability.is_null() && symbols(&mut client, "to_csv").is_empty());
    client.notify("workspace/didChangeConfiguration", json!({"settings": {"symbols": true}}));
    client.notification("client/registerCapability", |it| {
        it["registrations"][0]["method"] == "workspace/symbol"
    });
    assert_eq!(symbols(&mut client, "to_csv"), ["to_csv report.py:10:8"]);
}

#[test]
fn the_best_fit_is_first_and_unsaved_text_counts() {
    let repo = Repo::ledger();
    repo.write("src/a.js", "/* 😀 */ function reportAll() {}\n");
    repo.text("init");
    let (mut client, capability) = start(&repo, json!({"symbols": true}));
    assert_eq!(capability, true);
    assert_eq!(
        symbols(&mut client, "report"),
        ["Report report.py:3:6", "reportAll a.js:0:18", "ReportTest test_report.py:5:6"]
    );
    assert_eq!(symbols(&mut client, "ReportTest::csv"), ["test_csv test_report.py:9:8"]);
    assert_eq!(symbols(&mut client, "prsamt"), ["parse_amount money.py:3:4"]);
    client.open(MONEY);
    client.edit(MONEY, (3, 0), (3, 9), "\ndef read");
    assert_eq!(
        symbols(&mut client, "_amount"),
        ["read_amount money.py:4:4", "format_amount money.py:10:4"]
    );
}

#[test]
fn the_reply_is_bounded_and_a_repository_that_is_not_enabled_is_not_scanned() {
    let many: String = (0..300).map(|number| format!("def f{number}(): pass\n")).collect();
    let repo = Repo::with(&[("a.py", &many), ("b.py", &many)]);
    let (mut client, _) = start(&repo, json!({"symbols": true}));
    assert!(symbols(&mut client, "f").is_empty() && !repo.path(".aictx").exists());
    client.request("aictx/init", json!({}));
    assert_eq!(symbols(&mut client, "").len(), 100);
    assert_eq!(symbols(&mut client, "f299"), ["f299 a.py:299:4", "f299 b.py:299:4"]);
}
