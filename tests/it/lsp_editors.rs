//! What plugins and their users rely on: settings, hover text, and notifications of changes.

use serde_json::{Value, json};

use crate::support::{Client, MONEY, REPORT, Repo};

const FAILURE: &str = "4 ✗ 1 failure: Loses the sign";
const NOTE: &str = "4 ✎ note: Amounts are cents";

fn remembering() -> Repo {
    let repo = Repo::ledger();
    repo.text(&format!("memory add --kind failure --text 'Loses the sign' --at {MONEY}:5"));
    repo.text(&format!("memory add --text 'Amounts are cents' --at {MONEY}:5"));
    repo
}

fn configure(client: &mut Client, settings: Value) {
    client.notify("workspace/didChangeConfiguration", json!({"settings": settings}));
}

#[test]
fn settings_choose_the_lenses_without_a_restart() {
    let repo = remembering();
    let mut client = Client::spawn(&repo);
    client.initialize(json!({
        "rootUri": client.uri(""), "capabilities": Client::capabilities(),
        "initializationOptions": {"lens": {"kinds": ["note"]}},
    }));
    client.await_lenses(MONEY, &[NOTE]);
    configure(&mut client, json!({"aictx": {"lens": {"kinds": null, "limit": 1}}}));
    client.await_lenses(MONEY, &[FAILURE]);
    configure(&mut client, json!({"lens": {"kinds": ["gossip"], "limit": 8}, "python": {}}));
    client.await_lenses(MONEY, &[FAILURE, NOTE]);
    let warning = client.notification("window/showMessage", |shown| shown["type"] == 2);
    assert!(warning["message"].as_str().unwrap().contains("lens.kinds is ignored"));
    configure(&mut client, json!({"lens": {"kinds": {}}}));
    client.await_lenses(MONEY, &[]);
}

#[test]
fn diagnostics_can_be_turned_on_raised_and_turned_off() {
    let mut client = Client::start(&remembering());
    client.open(MONEY);
    for (settings, severity) in [
        (json!({"mode": "on"}), json!(4)),
        (json!({"severity": "warning"}), json!(2)),
        (json!({"mode": "off"}), json!(null)),
    ] {
        configure(&mut client, json!({"diagnostics": settings}));
        client.notification("textDocument/publishDiagnostics", |published| {
            published["diagnostics"][0]["severity"] == severity
        });
    }
}

#[test]
fn history_can_be_turned_off() {
    let repo = remembering();
    repo.replace(REPORT, "def to_csv(self):", "def to_csv(self):\n        self.cached = True");
    repo.commit("Cache the rows");
    repo.git("revert --no-edit HEAD");
    let mut client = Client::start(&repo);
    while client.lenses(REPORT).is_empty() {
        client.wait_for(|message| message["method"] == "workspace/codeLens/refresh");
    }
    let subject = client.raw_lenses(&client.uri(REPORT))[0]["command"]["arguments"][0].take();
    assert_eq!(client.request("aictx/show", subject)["cards"][0]["facts"][0][0], "revert");
    configure(&mut client, json!({"history": false}));
    assert_eq!(client.lenses(REPORT), [""; 0]);
}

#[test]
fn a_card_links_to_its_code_and_holds_only_printable_lines() {
    let repo = Repo::ledger();
    let add = format!("memory add --kind failure --text 'a\x1b]0;b\x07 <i>\nc' --at {MONEY}:5");
    let id = repo.json(&add)["id"].take();
    let mut client = Client::start(&repo);
    let card = client.request("aictx/show", json!({"ids": [id]}))["cards"][0].take();
    assert_eq!((&card["title"], &card["can_resolve"]), (&json!("a <i> c"), &json!(true)));
    let label = format!("{MONEY}:4 parse_amount");
    assert_eq!(card["places"], json!([{"label": label, "file": repo.path(MONEY), "line": 4}]));
}

#[test]
fn with_no_plugin_the_story_opens_as_a_document_or_else_as_a_message() {
    let repo = remembering();
    let mut client = Client::spawn(&repo);
    let capabilities = json!({"window": {"showDocument": {"support": true}}});
    client.initialize(json!({"rootUri": client.uri(""), "capabilities": capabilities}));
    let command = client.raw_lenses(&client.uri(MONEY))[0]["command"].take();
    client.request("workspace/executeCommand", command);
    let uri = client.notification("window/showDocument", |_| true)["uri"].take();
    let page = std::fs::read_to_string(
        url::Url::parse(uri.as_str().unwrap()).unwrap().to_file_path().unwrap(),
    )
    .unwrap();
    assert!(page.starts_with("**Loses the sign**"), "{page}");
    // This client answers with no success.
    client.notification("window/showMessage", |shown| {
        shown["message"].as_str().unwrap().starts_with("Loses the sign")
    });
    client.open_as(uri.as_str().unwrap(), &page);
    assert_eq!(client.request("aictx/mapQuery", json!({"query": "unchanged"})), json!([]));
    assert_eq!(repo.git("status --porcelain"), "");
}

#[test]
fn enabling_and_tasks_are_announced() {
    let repo = Repo::ledger();
    let mut client = Client::spawn(&repo);
    client.initialize(json!({"rootUri": client.uri(""), "capabilities": Client::capabilities()}));
    client.status(|status| status["enabled"] == false);
    let reply = client.request("aictx/init", json!({"as_text": true}));
    assert!(reply["text"].as_str().unwrap().starts_with("aictx is enabled"));
    assert_eq!(reply["result"]["portable"], false);
    client.status(|status| status["enabled"] == true);

    repo.text("task start 'Round half up'");
    client.status(|status| status["active_task"] == "Round half up");
    client.forget_unread();
    repo.text("task update --json-patch '{\"next_action\": \"Test it\"}'");
    assert_eq!(client.notification("aictx/changed", |_| true)["repo"], json!(repo.root));
}

#[test]
fn a_terminal_does_not_count_what_run_has_counted() {
    let repo = remembering();
    let mut client = Client::start(&repo);
    let output = "src/ledger/money.py:5: error: Missing return statement  [return]\nFound 1 error in 1 file (checked 1 source file)\n";
    for (command, recorded) in [("aictx run -- mypy .", 0), ("mypy .", 1)] {
        let run = json!({"command": command, "exit_code": 1, "output": output});
        assert_eq!(
            client.request("aictx/observe", run)["recorded"].as_array().unwrap().len(),
            recorded
        );
    }
}

#[test]
fn the_count_of_open_failures_follows_edits_as_documents_open_and_close() {
    let repo = remembering();
    repo.text(&format!("memory add --kind failure --text 'Wrong sum' --at {REPORT}:9"));
    let mut client = Client::start(&repo);
    let await_count = |client: &mut Client, count: usize| {
        client.status(|status| status["open_failures"] == count);
        client.forget_unread();
    };
    client.forget_unread();
    client.open(MONEY);
    client.edit(MONEY, (4, 11), (4, 13), "-2");
    await_count(&mut client, 1);
    client.open(REPORT);
    client.edit(REPORT, (8, 15), (8, 18), "max");
    await_count(&mut client, 0);
    client.edit(MONEY, (4, 11), (4, 13), "-1");
    await_count(&mut client, 1);
    client.close(REPORT);
    await_count(&mut client, 2);
}
