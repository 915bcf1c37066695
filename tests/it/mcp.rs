//! The MCP server, line by line. `tests/agents` has the official clients.

use serde_json::json;

use crate::support::{MONEY, Repo, Session, places, strings};

#[test]
fn the_core_profile_is_small_and_the_guides_examples_run_on_it() {
    let repo = Repo::ledger();
    let mut session = Session::start(&repo, "core");
    let list = session.ask("tools/list", json!({}));
    assert!(
        list.to_string().len() < 12_000 && list["result"]["tools"].as_array().unwrap().len() <= 13
    );
    let guide = session.ask("resources/read", json!({"uri": "aictx://guides/caller"}))["result"]["contents"][0]["text"].take();
    let examples =
        Vec::from_iter(guide.as_str().unwrap().lines().filter(|line| line.starts_with('{')));
    assert!(examples.len() >= 5);
    for example in examples {
        if example.contains("aictx_finalize") {
            repo.replace(MONEY, "else 1", "else +1");
        }
        let reply = session.ask("tools/call", serde_json::from_str(example).unwrap());
        assert_eq!(reply["result"]["structuredContent"]["ok"], true, "{example}: {reply}");
    }
    assert_eq!(
        places(&repo.records("--kind strategy")[0]),
        [format!("fresh {MONEY}:4 parse_amount")]
    );
}

#[test]
fn readonly_changes_no_record() {
    let repo = Repo::ledger();
    repo.text("memory add --text 'Amounts are cents'");
    let before = repo.records("");
    let mut session = Session::start(&repo, "readonly");
    let tools = session.ask("tools/list", json!({}))["result"]["tools"].take();
    assert!(
        tools.as_array().unwrap().iter().all(|tool| tool["annotations"]["readOnlyHint"] == true)
    );
    assert!(!strings(&tools, "name").contains(&"aictx_finalize".into()));
    let write = json!({"name": "aictx_memory_add", "arguments": {"text": "x"}});
    assert_eq!(session.ask("tools/call", write)["error"]["code"], -32602);
    assert_eq!(session.call("view", json!({"mermaid": false, "output": "README.md"}))["ok"], true);
    assert_eq!((repo.records(""), repo.git("status --porcelain")), (before, String::new()));
}

#[test]
fn the_python_tools_arguments_work() {
    let repo = Repo::ledger();
    let mut session = Session::start(&repo, "full");
    let task = session.call(
        "task_start",
        json!({"repo": ".", "goal": "Round half up", "hypothesis": "A float", "files": [MONEY]}),
    );
    session.call("task_update", json!({"verification": "It is a float"}));
    let task = session.call("task_show", json!({"task_id": task["task_id"]}));
    assert_eq!(
        (&task["current_hypothesis"], &task["verified"]),
        (&json!("A float"), &json!(["It is a float"]))
    );
    let decision = session.call("record_decision", json!({"title": "Money", "decision": "Use cents", "rationale": "exact", "scope": "ledger", "files": [MONEY]}));
    assert_eq!(
        (&decision["detail"], places(&decision)),
        (&json!("Money: exact"), vec![format!("fresh {MONEY}:1")])
    );
    let failure = session.call(
        "record_failure",
        json!({"error": "Off by one", "command": "make", "resolution": "Rounded"}),
    );
    assert_eq!(failure["fix"]["summary"], "Rounded");
    assert_eq!(
        session.call("resume", json!({"task": "Round half up", "mode": "brief"}))["ok"],
        true
    );
    session.call("messages_set", json!({"mode": "muted"}));
    assert!(repo.text("messages status --json").contains("\"muted\""));
}

#[test]
fn bad_input_costs_one_request() {
    let repo = Repo::ledger();
    let mut session = Session::start(&repo, "core");
    session.send("not JSON");
    session.send(r#"{"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": 7}"#);
    for (arguments, message) in [
        (json!({}), "`query` is missing"),
        (json!({"query": 3}), "must be a string"),
        (json!({"query": "x", "repo": "/no/where"}), "cannot open"),
    ] {
        let reply = session.call("map_query", arguments);
        assert!(reply["error"]["message"].as_str().unwrap().contains(message), "{reply}");
    }
    assert!(session.ask("resources/read", json!({"uri": "aictx://none"}))["error"].is_object());
    assert_eq!(
        session.call("map_query", json!({"query": "to_csv"}))["results"][0]["title"],
        "to_csv"
    );
}

#[test]
fn with_text_a_result_is_only_what_a_person_gets() {
    let repo = Repo::ledger();
    let mut session = Session::start(&repo, "core --text");
    let mut call = |name, arguments| {
        session.ask("tools/call", json!({"name": name, "arguments": arguments}))["result"].take()
    };
    let result = call("aictx_resume", json!({"task": "Keep the sign in parse_amount"}));
    let text = result["content"][0]["text"].as_str().unwrap();
    assert!(
        result.get("structuredContent").is_none() && text.contains(MONEY) && text.len() < 600,
        "{text}"
    );
    let result = call("aictx_memory_forget", json!({"id": "note::none"}));
    assert!(
        result["isError"] == true
            && result["content"][0]["text"].as_str().unwrap().contains("memory list")
    );
}

#[test]
fn arguments_are_taken_as_clients_send_them() {
    let repo = Repo::ledger();
    let mut session = Session::start(&repo, "core");
    let found = session
        .call("map_query", json!({"query": "amount", "limit": "1", "wait_for_previous": true}));
    assert_eq!(found["results"].as_array().unwrap().len(), 1);
    let old = session.call("memory_add", json!({"text": "12", "pin": "True"}));
    assert_eq!((&old["summary"], &old["pinned"]), (&json!("12"), &json!(true)));
    session.call("memory_add", json!({"text": "13", "supersedes": json!([old["id"]]).to_string()}));
    assert_eq!(repo.records("--pinned")[0]["summary"], "13");
    assert_eq!(session.call("map_query", json!({"query": "a", "limit": "many"}))["ok"], false);
    session.send(r#"{"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": {"name": "aictx_memory_add", "arguments": {"text": "half \ud83d"}}}"#);
    assert_eq!(session.receive()["result"]["structuredContent"]["summary"], "half \u{fffd}");
}

#[test]
fn a_server_that_starts_in_the_home_folder_works_in_the_clients_root() {
    let repo = Repo::ledger();
    let other = repo.cloned("other");
    let mut session = Session::with_capabilities(
        &repo.inside("../home"),
        "core",
        json!({"roots": {"listChanged": true}}),
    );
    for root in [&repo, &other] {
        session.send(r#"{"jsonrpc": "2.0", "method": "notifications/roots/list_changed"}"#);
        session.ask("ping", json!({}));
        session.send(r#"{"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": {"name": "aictx_memory_add", "arguments": {"text": "Here"}}}"#);
        let asked = session.receive();
        assert_eq!(asked["method"], "roots/list");
        let roots = json!([{"uri": crate::support::file_uri(&root.root)}]);
        session.send(
            &json!({"jsonrpc": "2.0", "id": asked["id"], "result": {"roots": roots}}).to_string(),
        );
        assert_eq!(session.receive()["id"], 2);
        assert_eq!(root.summaries("memory list"), ["Here"]);
    }
}
