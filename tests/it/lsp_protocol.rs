//! The language server under bad messages, odd paths and cancellation.

use serde_json::{Value, json};

use crate::support::{Client, MONEY, Repo, strings};

fn with_note() -> Repo {
    let repo = Repo::ledger();
    repo.text(&format!("memory add --text Note --at {MONEY}:4"));
    repo
}

#[test]
fn bad_messages_are_answered_and_the_server_goes_on() {
    let mut client = Client::start(&with_note());
    let refusal = |client: &mut Client| {
        client.wait_for(|message| message["error"].is_object())["error"].take()
    };
    for (body, code) in [
        (&b"{not json"[..], -32700),
        (b"\xff\xfe", -32700),
        (b"[1, 2]", -32600),
        (b"{\"id\": 7}", -32600),
    ] {
        client.send_frame(body);
        assert_eq!(refusal(&mut client)["code"], code);
    }
    client.send_bytes(b"Content-Length: many\r\n\r\nnoise with no end of line");
    client.send_frame(br#"{"jsonrpc": "2.0", "id": 999, "result": null}"#);
    client.send_bytes(format!("Content-Length: {}\r\n\r\n", (64 << 20) + 1).as_bytes());
    assert!(refusal(&mut client)["message"].as_str().unwrap().contains("64 MiB"));
    client.send_bytes(&vec![b' '; (64 << 20) + 1]);
    assert_eq!(client.lenses(MONEY), ["4 ✎ note: Note"]);
}

#[test]
fn wrong_parameters_are_named() {
    let mut client = Client::start(&with_note());
    for (method, parameters, cause) in [
        ("aictx/resume", json!({}), "`task` is missing"),
        ("aictx/resume", json!({"task": 3}), "`task` must be a string"),
        ("aictx/resume", json!({"task": "x", "breif": true}), "no parameter `breif`"),
        ("aictx/resume", json!(["x"]), "must be an object"),
        ("aictx/mapQuery", json!({"query": "x", "limit": -1}), "`limit` must be"),
        ("aictx/finalize", json!({"status": "ok", "summary": "x"}), "one of success, failure"),
        ("workspace/executeCommand", json!({"command": "aictx.nothing"}), "no command"),
        ("textDocument/hover", json!({}), "missing field"),
    ] {
        let error = client.failing(method, parameters);
        assert_eq!(error["code"], -32602);
        assert!(error["message"].as_str().unwrap().contains(cause), "{error}");
    }
    assert_eq!(
        client.failing("aictx/memoryShow", json!({"id": "nothing"}))["data"]["kind"],
        "not_found"
    );
    assert_eq!(client.failing("aictx/nothing", json!({}))["code"], -32601);
}

#[test]
fn a_thousand_edits_apply_in_order() {
    let mut client = Client::start(&with_note());
    client.open(MONEY);
    for line in 1..=1000 {
        client.edit(MONEY, (line, 0), (line, 0), &format!("x{line} = 1\n"));
    }
    client.edit(MONEY, (5, 0), (2, 0), "a range that ends before it starts");
    assert_eq!(client.lenses(MONEY), ["1004 ✎ note: Note"]);
    assert_eq!(
        client.request("aictx/mapQuery", json!({"query": "x777"}))[0]["metadata"]["line"],
        778
    );
}

#[test]
fn half_a_surrogate_pair_does_not_lose_its_edit() {
    let mut client = Client::start(&with_note());
    client.open(MONEY);
    let start = json!({"line": 0, "character": 0});
    let changes = json!([{"range": {"start": start, "end": start}, "text": "# HALF\n"}]);
    let parameters = json!({"textDocument": {"uri": client.uri(MONEY), "version": 2}, "contentChanges": changes});
    let message =
        json!({"jsonrpc": "2.0", "method": "textDocument/didChange", "params": parameters});
    client.send_frame(message.to_string().replace("HALF", r"\ud83d").as_bytes());
    assert_eq!(client.lenses(MONEY), ["5 ✎ note: Note"]);
}

#[test]
fn positions_are_in_the_encoding_that_was_agreed() {
    let repo = Repo::with(&[("a.js", "\r\n/* 😀é */ function name() {}\r\n")]);
    repo.text("memory add --text Note --at a.js:2");
    for (offered, agreed, column) in
        [(json!(["utf-16"]), "utf-16", 19), (json!(["utf-8", "utf-16"]), "utf-8", 22)]
    {
        let mut client = Client::spawn(&repo);
        let result = client.initialize(json!({"rootUri": client.uri(""), "capabilities": {"general": {"positionEncodings": offered}}}));
        assert_eq!(result["capabilities"]["positionEncoding"], agreed);
        client.open("a.js");
        client.edit("a.js", (1, column - 9), (1, column - 9), "async ");
        assert_eq!(
            client.raw_lenses(&client.uri("a.js"))[0]["range"]["start"],
            json!({"line": 1, "character": column + 6})
        );
    }
}

#[test]
fn every_spelling_of_a_path_is_one_file() {
    let repo = Repo::with(&[("my app/[id]/é.py", "def page(): pass\n")]);
    repo.text("memory add --text Note --at 'my app/[id]/é.py:1'");
    let mut client = Client::start(&repo);
    client.open_as(&client.uri("my%20app/%5bid%5d/%c3%a9.py"), "\n\ndef page(): pass\n");
    for spelling in ["my app/[id]/é.py", "my%20app/[id]/%C3%A9.py", "../repo/my app/[id]/é.py"] {
        assert_eq!(client.lenses(spelling), ["3 ✎ note: Note"], "{spelling}");
    }
}

#[test]
fn a_folder_that_is_opened_through_a_link_is_the_same_repository() {
    let repo = with_note();
    crate::support::symlink(&repo.root, repo.path("../link"));
    let mut client = Client::start(&repo.beside("link"));
    let expected = Client::start(&repo).lenses(MONEY)[0].replacen('4', "6", 1);
    client.open_as(&client.uri(MONEY), &format!("\n\n{}", repo.read(MONEY)));
    for spelling in [MONEY, &format!("../repo/{MONEY}")] {
        assert_eq!(client.lenses(spelling), [&*expected], "{spelling}");
    }
}

#[test]
fn documents_of_no_repository_get_empty_answers() {
    let repo = with_note();
    repo.write("../elsewhere/a.py", "def zebra(): pass\n");
    let mut client = Client::start(&repo);
    for uri in [
        "untitled:Untitled-1",
        "file://",
        &client.uri("../elsewhere/a.py"),
        "file:///no/such/folder/a.py",
    ] {
        client.open_as(uri, "def zebra(): pass\n");
        assert_eq!(client.raw_lenses(uri), json!([]));
    }
    assert_eq!(client.request("aictx/mapQuery", json!({"query": "zebra"})), json!([]));
    assert!(!repo.path("../elsewhere/.aictx").exists());
}

#[test]
fn with_no_root_or_the_home_as_root_only_a_files_own_repository_is_served() {
    let repo = with_note();
    repo.text("memory add --text Mine --scope user");
    for root in [Value::Null, json!(crate::support::file_uri(&repo.home))] {
        let mut client = Client::spawn(&repo);
        client.initialize(json!({"rootUri": root, "capabilities": Client::capabilities()}));
        assert!(
            client.failing("aictx/mapQuery", json!({"query": "x"}))["message"]
                .as_str()
                .unwrap()
                .contains("`repo`")
        );
        assert!(
            client.failing("aictx/mapStatus", json!({"repo": repo.home}))["message"]
                .as_str()
                .unwrap()
                .contains("home folder")
        );
        client.open(MONEY);
        assert_eq!(client.lenses(MONEY), ["4 ✎ note: Note"]);
        assert_eq!(
            strings(
                &client.request("aictx/mapQuery", json!({"query": "to_csv", "limit": 1})),
                "title"
            ),
            ["to_csv"]
        );
    }
    assert!(!repo.home.join(".aictx/cache").exists());
}

#[test]
fn a_request_that_waits_can_be_cancelled_while_others_are_served() {
    let repo = with_note();
    let mut client = Client::start(&repo);
    let lock = std::fs::File::open(repo.path(".aictx/cache/map/lock")).unwrap();
    lock.lock().unwrap();
    let waiting: Vec<u64> =
        (0..6).map(|_| client.begin("aictx/mapRefresh", json!({"full": true}))).collect();
    assert_eq!(client.lenses(MONEY), ["4 ✎ note: Note"]);
    for id in waiting {
        client.notify("$/cancelRequest", json!({"id": id}));
        assert_eq!(client.response(id)["error"]["code"], -32800);
    }
    drop(lock);
    assert_eq!(client.request("aictx/mapRefresh", json!({}))["files_indexed"], 8);
}

#[test]
fn the_server_ends_with_its_editor() {
    let repo = with_note();
    for (shutdown, exit, status) in [
        (Some(json!({})), true, 0),
        (Some(Value::Null), false, 0),
        (None, true, 1),
        (None, false, 1),
    ] {
        let mut client = Client::start(&repo);
        shutdown.map(|parameters| client.request("shutdown", parameters));
        let input = if exit {
            (client.notify("exit", Value::Null), client.child.stdin.take()).1
        } else {
            None
        };
        assert_eq!(client.child.wait().unwrap().code(), Some(status));
        drop(input);
    }

    let mut editor = repo.program("cat").stdin(std::process::Stdio::piped()).spawn().unwrap();
    let mut client = Client::spawn(&repo);
    client.initialize(json!({"processId": editor.id(), "capabilities": {}}));
    let _still_open = client.child.stdin.take();
    editor.wait().unwrap();
    assert_eq!(client.child.wait().unwrap().code(), Some(1));
}

#[test]
fn an_unknown_request_that_starts_with_a_dollar_is_answered() {
    let mut client = Client::start(&Repo::ledger());
    let id = client.begin("$/unknown", json!({}));
    assert_eq!(client.response(id)["error"]["code"], -32601);
}
