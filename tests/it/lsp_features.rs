//! What the language server shows: lenses, hovers, diagnostics and progress.

use serde_json::{Value, json};

use crate::support::{Client, MONEY, REPORT, Repo, strings};

fn with_failure() -> Repo {
    let repo = Repo::ledger();
    repo.text(&format!(
        "memory add --kind failure --text 'AssertionError: 150 != -150' --at {MONEY}:4"
    ));
    repo
}

const FAILURE: &str = "✗ 1 failure: 150 != -150";

fn titles(client: &mut Client, query: &str) -> Vec<String> {
    strings(&client.request("aictx/mapQuery", json!({"query": query, "limit": 5})), "title")
}

#[test]
fn unsaved_text_is_in_the_map_until_its_buffer_closes() {
    let repo = with_failure();
    let mut client = Client::start(&repo);
    client.open(MONEY);
    client.edit(MONEY, (2, 0), (2, 0), "def zebra():\n    pass\n");
    client.open_as(&client.uri("unsaved.py"), "def giraffe(): pass");
    assert_eq!(
        [titles(&mut client, "zebra"), titles(&mut client, "giraffe")],
        [["zebra"], ["giraffe"]]
    );
    assert_eq!(repo.text("map query zebra --json"), "[]\n");
    let finalized =
        client.request("aictx/finalize", json!({"status": "success", "summary": "Nothing saved"}));
    assert!(finalized["strategy_persisted"].is_null());
    client.close(MONEY);
    assert!(titles(&mut client, "zebra").is_empty());
}

#[test]
fn a_query_sees_a_file_that_was_just_written() {
    let repo = with_failure();
    let mut client = Client::start(&repo);
    for n in 0..20 {
        repo.write(&format!("new{}/a.py", n / 4), format!("def zebra{n}(): pass\n"));
        assert_eq!(titles(&mut client, &format!("zebra{n}"))[0], format!("zebra{n}"));
    }
}

#[test]
fn a_lens_stays_on_its_function_while_lines_are_typed_above() {
    let mut client = Client::start(&with_failure());
    client.open(MONEY);
    let (mut line, mut column) = (2, 0);
    for key in "def added(a, b='😀'):\n    return [a,\n  b]\n\n".chars() {
        client.edit(MONEY, (line, column), (line, column), &key.to_string());
        (line, column) =
            if key == '\n' { (line + 1, 0) } else { (line, column + key.len_utf16() as u32) };
        assert_eq!(client.lenses(MONEY), [format!("{} {FAILURE}", line + 2)]);
    }
    client.edit(MONEY, (8, 11), (8, 13), "-2");
    assert_eq!(client.lenses(MONEY), ["8 ? 1 failure before this edit: 150 != -150"]);
    client.edit(MONEY, (7, 0), (11, 0), "");
    assert!(client.lenses(MONEY).is_empty());
    client.close(MONEY);
    assert_eq!(client.lenses(MONEY), [format!("4 {FAILURE}")]);
}

#[test]
fn the_terminal_and_the_editor_see_each_others_writes() {
    for repo in [Repo::ledger(), Repo::ledger().env("AICTX_POLL", "1")] {
        let mut client = Client::start(&repo);
        client.open(REPORT);
        assert!(client.lenses(REPORT).is_empty());
        assert!(
            !repo.path(".aictx").exists(),
            "nothing is written before the repository is enabled"
        );

        repo.replace(REPORT, "{name},", "{name!s},");
        client.open(REPORT);
        repo.text("finalize --status success --task 'Add CSV export' --summary Done");
        client.await_lenses(REPORT, &["11 ✓ done before: Add CSV export"]);

        client.request(
            "aictx/finalize",
            json!({"status": "failure", "task": "Quote names", "summary": "Commas break it"}),
        );
        assert_eq!(
            repo.json("resume --task 'Quote names'")["loaded_context"][0]["summary"],
            "Commas break it"
        );
        client.status(|status| status["open_failures"] == 1);
    }
}

#[test]
fn a_file_shows_eight_lenses_one_of_a_kind_and_open_failures_first() {
    let text: String = (0..12).map(|n| format!("def f{n}(): return {n}\n")).collect();
    let repo = Repo::with(&[("a.py", &format!("import os\n{text}"))]);
    for text in ["Old", "New"] {
        repo.text(&format!("memory add --kind failure --text {text} --at a.py:13"));
    }
    (2..13)
        .for_each(|line| drop(repo.text(&format!("memory add --text n{line} --at a.py:{line}"))));
    repo.text("memory add --kind decision --text Whole --at a.py");
    let lenses = Client::start(&repo).lenses("a.py");
    assert_eq!(lenses.len(), 8);
    assert_eq!(
        [&lenses[0], &lenses[1], &lenses[7]],
        ["1 ◆ decision: Whole", "7 ✎ note: n7", "13 ✗ 2 failures: New"]
    );
}

#[test]
fn the_story_is_on_the_name_and_behind_the_lens() {
    let repo = with_failure();
    repo.text(&format!("memory add --text '[run](command:x) <b>' --at {MONEY}:4"));
    let mut client = Client::start(&repo);
    client.open(MONEY);
    let story = client.hover(MONEY, 3, 6).unwrap();
    assert!(
        story.starts_with(
            "**AssertionError: 150 != -150**\n\nfailure, open, just now · code unchanged since"
        ),
        "{story}"
    );
    assert!(story.contains(r"\[run\]\(command:x) \<b>"), "{story}");
    assert_eq!([client.hover(MONEY, 3, 1), client.hover(MONEY, 4, 6)], [None, None]);

    let command = client.raw_lenses(&client.uri(MONEY))[0]["command"].take();
    assert_eq!(command["command"], "aictx.show");
    assert_eq!(
        client.request("workspace/executeCommand", command)["records"][0]["kind"],
        "failure"
    );
    client.notification("window/showMessage", |shown| {
        shown["message"].as_str().unwrap().contains("150 != -150")
    });
}

#[test]
fn without_lenses_a_failure_is_a_hint_that_an_action_resolves() {
    let repo = with_failure();
    let mut client = Client::spawn(&repo);
    client.initialize(json!({"rootUri": client.uri(""), "capabilities": {}}));
    client.open(MONEY);
    let hints = |client: &mut Client, wanted: fn(&Value) -> bool| {
        client.notification("textDocument/publishDiagnostics", |published| {
            wanted(&published["diagnostics"])
        })["diagnostics"]
            .take()
    };
    let hint = hints(&mut client, |all| all[0].is_object())[0].take();
    assert_eq!((&hint["message"], &hint["severity"]), (&json!(FAILURE), &json!(4)));
    client.edit(MONEY, (0, 0), (0, 0), "\n");
    let hint = hints(&mut client, |all| all[0]["range"]["start"]["line"] == 4)[0].take();

    let others =
        json!([{"range": hint["range"], "message": "unused", "codeDescription": {"href": ""}}]);
    let at = json!({"textDocument": {"uri": client.uri(MONEY)}, "range": hint["range"], "context": {"diagnostics": others}});
    let actions = client.request("textDocument/codeAction", at);
    assert_eq!(
        strings(&actions, "command"),
        ["aictx.show", "aictx.memoryResolve", "aictx.memoryForget"]
    );
    assert_eq!(
        client.request("workspace/executeCommand", actions[1].clone())["status"],
        "resolved"
    );
    hints(&mut client, |all| *all == json!([]));
}

#[test]
fn a_request_gives_what_the_command_prints() {
    let repo = with_failure();
    let mut client = Client::start(&repo);
    assert_eq!(
        client.request("aictx/why", json!({"at": format!("{}:5", client.uri(MONEY))})),
        repo.json(&format!("why {MONEY}:5"))
    );
    assert_eq!(
        client.request("aictx/resume", json!({"task": "parse amounts"})),
        repo.json("resume --task 'parse amounts'")
    );
    for nothing in [json!(null), json!([]), json!({})] {
        assert_eq!(client.request("aictx/mapStatus", nothing), repo.json("map status"));
    }
    let command = json!({"command": "aictx.mapQuery", "arguments": [{"query": "csv"}]});
    assert_eq!(client.request("workspace/executeCommand", command), repo.json("map query csv"));
}

#[test]
fn indexing_reports_progress_and_status() {
    let repo = with_failure();
    repo.remove(".aictx/cache");
    let mut client = Client::start(&repo);
    assert_eq!(
        client.status(|status| status["state"] == "indexing")["repo"],
        repo.root.to_str().unwrap()
    );
    let begin = client.notification("$/progress", |progress| progress["value"]["kind"] == "begin");
    client.notification("$/progress", |progress| {
        progress["value"]["kind"] == "end" && progress["token"] == begin["token"]
    });
}

#[test]
fn each_workspace_folder_has_its_own_records() {
    let first = with_failure();
    let second = first.cloned("second");
    let folder =
        |repo: &Repo| json!({"uri": crate::support::file_uri(&repo.root), "name": "folder"});
    let mut client = Client::spawn(&first);
    client.initialize(
        json!({"workspaceFolders": [folder(&first)], "capabilities": Client::capabilities()}),
    );
    client.notify(
        "workspace/didChangeWorkspaceFolders",
        json!({"event": {"added": [folder(&second)], "removed": []}}),
    );
    client.request(
        "aictx/memoryAdd",
        json!({"repo": folder(&second)["uri"], "text": "Second", "at": format!("{MONEY}:10")}),
    );
    assert_eq!(client.lenses("../second/src/ledger/money.py"), ["10 ✎ note: Second"]);
    assert_eq!(client.lenses(MONEY), [format!("4 {FAILURE}")]);
    client.notify(
        "workspace/didChangeWorkspaceFolders",
        json!({"event": {"added": [], "removed": [folder(&first)]}}),
    );
    assert_eq!(
        strings(&client.request("aictx/memoryList", json!({}))["records"], "summary"),
        ["Second"]
    );
}

#[test]
fn the_manual_names_every_method_and_command() {
    let mut client = Client::spawn(&Repo::plain());
    let result = client.initialize(json!({"capabilities": {}}));
    let manual = std::fs::read_to_string(crate::support::project_path("docs/lsp.md")).unwrap();
    for command in result["capabilities"]["executeCommandProvider"]["commands"].as_array().unwrap()
    {
        let method = command.as_str().unwrap().replace('.', "/");
        assert!(manual.contains(&format!("`{method}`")), "docs/lsp.md lacks {method}");
    }
}
