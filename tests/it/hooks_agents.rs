//! The ways of real agents: subagents, work trees, long runs, and reading before editing.

use std::io::{Seek, SeekFrom, Write};

use serde_json::{Value, json};

use crate::support::{Chat, FAILED, MONEY, PASSED, Repo, Session};

const GOAL: &str = "Keep the sign in parse_amount";
const TESTS: &str = "python3 -m unittest";

fn with_decisions() -> Repo {
    let repo = Repo::ledger();
    for (text, line) in [("Whole cents", 4), ("Two places", 11)] {
        repo.text(&format!("memory add --kind decision --text '{text}' --at {MONEY}:{line}"));
    }
    repo
}

fn tool(chat: &Chat, event: &str, name: &str, input: Value, response: Value) -> String {
    chat.send(event, json!({"tool_name": name, "tool_input": input, "tool_response": response}))
}

#[test]
fn a_decision_comes_when_its_own_function_is_read_or_about_to_be_edited() {
    let repo = with_decisions();
    let function = repo.read(MONEY).lines().take(7).collect::<Vec<_>>().join("\n");
    let patch = format!(
        "*** Update File: {MONEY}\n@@\n-    sign = -1 if text.startswith(\"-\") else 1\n+    x\n"
    );
    let found = function.lines().map(|line| format!("{MONEY}-1-{line}\n")).collect::<String>();
    let ways: [&dyn Fn(&Chat) -> String; 9] = [
        &|chat| {
            tool(
                chat,
                "PostToolUse",
                "Read",
                json!({"file_path": MONEY, "offset": 5, "limit": 2}),
                json!({}),
            )
        },
        &|chat| {
            tool(
                chat,
                "PreToolUse",
                "Edit",
                json!({"file_path": MONEY, "old_string": "sign = -1"}),
                json!({}),
            )
        },
        &|chat| tool(chat, "PreToolUse", "apply_patch", json!({"command": patch}), json!({})),
        &|chat| chat.ran("cd src && head -7 ledger/money.py", &function),
        &|chat| chat.before(&format!("sed -i 's/sign = -1/sign = 1/' {MONEY}")),
        &|chat| chat.ran("grep -rn -A5 parse_amount src", &found),
        &|chat| {
            tool(chat, "PostToolUse", "Grep", json!({"pattern": "x"}), json!({"content": found}))
        },
        &|chat| chat.before(&format!("sed -i 6d {MONEY}")),
        &|chat| {
            chat.before(&format!(
                "python3 - <<E\ns = open('{MONEY}').read()\nf.write(s.replace('sign = -1', ''))\nE"
            ))
        },
    ];
    for (way, session) in ways.into_iter().zip(["a", "b", "c", "d", "e", "f", "g", "h", "i"]) {
        let mut chat = repo.chat(session);
        let told = way(&chat);
        assert!(told.contains("Whole cents") && !told.contains("Two places"), "{session}: {told}");
        assert_eq!(way(&chat), "");
        chat.subagent = Some("one");
        assert_eq!(way(&chat), told);
    }
    let chat = repo.chat("z");
    assert_eq!(chat.ran(&format!("grep -n def {MONEY}"), "4:def parse_amount(text):\n"), "");
    assert_eq!(chat.before(&format!("echo 'X = 1' >> {MONEY}")), "");
    assert!(chat.before(&format!("cat > {MONEY} <<E\nE")).contains("Two places"));
}

#[test]
fn an_attempt_comes_when_its_function_is_read() {
    let repo = with_decisions();
    let chat = repo.chat("a");
    chat.prompt(GOAL);
    chat.edit(MONEY, "int(whole)", "float(whole)");
    chat.stop("Used a float.");
    chat.prompt("No, never use a float there");
    chat.edit(MONEY, "float(whole)", "int(whole)");
    chat.stop("Took it back.");
    let told = repo.chat("b").ran(&format!("cat {MONEY}"), "");
    assert!(told.contains("tried and taken back") && told.contains("never use a float"), "{told}");
}

#[test]
fn a_background_run_counts_when_it_ends_unless_the_code_changed_meanwhile() {
    let repo = with_decisions();
    let chat = repo.chat("a");
    let output = repo.home.join("output");
    let run = |id: &str, text: &str, ending: &str, meanwhile: &dyn Fn()| {
        chat.before(TESTS);
        tool(
            &chat,
            "PostToolUse",
            "Bash",
            json!({"command": TESTS}),
            json!({"stdout": PASSED, "backgroundTaskId": id}),
        );
        meanwhile();
        std::fs::write(&output, text).unwrap();
        let file = output.display();
        chat.prompt(&format!("<task-notification>\n<task-id>{id}</task-id>\n<output-file>{file}</output-file>\n{ending}</summary>\n</task-notification>"));
        repo.statuses()
    };
    let ending = |status, words| {
        format!("<status>{status}</status>\n<summary>Background command \"x\" {words}")
    };
    let (failed, passed) = (
        ending("failed", "failed with exit code 1"),
        ending("completed", "completed (exit code 0)"),
    );
    assert!(run("1", FAILED, &ending("killed", "was stopped"), &|| ()).is_empty());
    assert!(
        run("2", FAILED, &failed, &|| repo.replace(MONEY, "sign = -1", "sign = +1")).is_empty()
    );
    assert_eq!(run("3", FAILED, &failed, &|| ()), ["open"]);
    repo.replace(MONEY, "sign = +1", "sign = -1");
    repo.text("map refresh");
    assert_eq!(run("4", PASSED, &passed, &|| ()), ["resolved"]);
}

#[test]
fn output_in_a_file_is_read_only_from_a_regular_file_and_only_at_its_ends() {
    let repo = with_decisions();
    let (huge, pipe, link) = (repo.home.join("huge"), repo.pipe().0, repo.home.join("link"));
    let mut sparse = std::fs::File::create(&huge).unwrap();
    sparse.seek(SeekFrom::Start(2 << 30)).and_then(|_| write!(sparse, "\n{FAILED}")).unwrap();
    crate::support::symlink(&huge, &link);
    for (file, statuses) in [(&pipe, 0), (&link, 0), (&repo.home, 0), (&huge, 1)] {
        let response = json!({"stdout": "...", "persistedOutputPath": file});
        tool(
            &repo.chat("a"),
            "PostToolUse",
            "Bash",
            json!({"command": format!("{TESTS} | cat")}),
            response,
        );
        assert_eq!(repo.statuses().len(), statuses, "{file:?}");
    }
    assert!(!repo.path(".aictx/local/hooks.log").exists());
}

#[test]
fn a_conversation_takes_its_goal_and_its_mcp_calls_into_a_work_tree() {
    let repo = with_decisions();
    let mut server = Session::start(&repo, "core");
    assert!(
        repo.chat("a")
            .prompt(&format!("<ide_opened_file>a.py</ide_opened_file>{GOAL}"))
            .contains("Whole cents")
    );
    repo.git("worktree add -q .claude/worktrees/w");
    let tree = repo.inside(".claude/worktrees/w");
    let chat = tree.chat("a");
    assert_eq!(chat.edit(MONEY, "else 1", "else +1"), "");
    chat.pass();
    chat.stop("Done.");
    assert_eq!(repo.summaries("memory list --kind strategy"), [GOAL]);

    tool(&chat, "PreToolUse", "mcp__aictx__aictx_memory_add", json!({}), json!({}));
    assert_eq!(server.call("memory_add", json!({"text": "There"}))["branch"], "w");
    tool(&chat, "PostToolUse", "mcp__aictx__aictx_memory_add", json!({}), json!({}));
    assert_eq!(server.call("memory_add", json!({"text": "Here"}))["branch"], "main");
}

#[test]
fn each_edit_tool_of_vs_code_is_an_edit() {
    let repo = with_decisions();
    let replacements =
        json!({"replacements": [{"filePath": MONEY, "oldString": "x", "newString": "sign = -1"}]});
    for (name, input) in [
        ("multi_replace_string_in_file", replacements),
        ("insert_edit_into_file", json!({"filePath": MONEY})),
    ] {
        let payload =
            json!({"sessionId": name, "cwd": repo.root, "tool_name": name, "tool_input": input});
        assert!(
            repo.hook("copilot PostToolUse", payload.to_string())
                .to_string()
                .contains("Whole cents")
        );
    }
}
