//! The replies of each agent's hooks, and what they write.

use serde_json::{Value, json};

use super::scenario::{Scenario, TASK, TESTS, snapshot};
use crate::support::{FAILED, MONEY, PASSED, project_path};

fn send(s: &mut Scenario, agent: &str, event: &str, payload: &Value) {
    s.run_with_input(&format!("hook {agent} {event}"), &payload.to_string());
}

fn begin(s: &mut Scenario) {
    s.populate();
    s.break_sign();
    s.commit("Simplify");
    s.prepare("map refresh");
}

/// Sends the events of a real conversation, and then its first command again as a destructive one.
fn replay(agent: &str) {
    snapshot(&format!("hooks_{agent}"), |s| {
        begin(s);
        let path = project_path(&format!("tests/fixtures/hooks/{agent}.jsonl"));
        let events = std::fs::read_to_string(path).unwrap();
        let events = events.replace("$REPO", &crate::support::slashed(&s.repo.root));
        let command = "python3 -B -m unittest tests.test_money";
        let destructive = events.lines().find(|line| line.contains(command)).unwrap();
        let destructive = destructive.replace(command, "rm -rf build");
        for line in events.lines().chain([&*destructive]) {
            if line.contains("return sign *") && s.repo.read(MONEY).contains("return (") {
                s.fix_sign();
            }
            let sent: Value = serde_json::from_str(line).unwrap();
            send(s, agent, sent["event"].as_str().unwrap(), &sent["payload"]);
        }
    });
}

#[test]
fn claude() {
    replay("claude");
}

#[test]
fn codex() {
    replay("codex");
}

#[test]
fn copilot() {
    replay("copilot");
}

#[test]
fn gemini() {
    replay("gemini");
}

#[test]
fn opencode() {
    replay("opencode");
}

#[test]
fn cursor() {
    snapshot("hooks_cursor", |s| {
        begin(s);
        let shell = |id: &str, code: i32, stdout: &str| {
            let output = json!({"exitCode": code, "stdout": stdout}).to_string();
            json!({"tool_name": "Shell", "tool_use_id": id, "tool_input": {"command": TESTS}, "tool_output": output})
        };
        let edits = json!([{"old_string": "return (", "new_string": "return sign * ("}]);
        for (event, mut payload) in [
            ("sessionStart", json!({})),
            ("beforeSubmitPrompt", json!({"prompt": TASK})),
            ("beforeShellExecution", json!({"command": "rm -rf build"})),
            ("postToolUse", shell("1", 1, FAILED)),
            ("afterFileEdit", json!({"file_path": s.repo.path(MONEY), "edits": edits})),
            ("postToolUse", shell("2", 0, PASSED)),
            ("afterAgentResponse", json!({"text": "Applied the sign."})),
            ("stop", json!({"status": "completed"})),
        ] {
            if event == "afterFileEdit" {
                s.fix_sign();
            }
            payload["conversation_id"] = json!("c");
            payload["cursor_version"] = json!("2");
            payload["workspace_roots"] = json!([s.repo.root]);
            send(s, "cursor", event, &payload);
        }
    });
}

#[test]
fn an_edit_and_a_turn_that_ends_with_failing_tests() {
    snapshot("hooks_unfinished", |s| {
        s.populate();
        s.prepare("task close");
        let edit = json!({"file_path": s.repo.path(MONEY), "old_string": "return sign * (", "new_string": "return ("});
        for (event, mut payload) in [
            ("UserPromptSubmit", json!({"prompt": "Make it all shorter"})),
            ("PostToolUse", json!({"tool_name": "Edit", "tool_use_id": "1", "tool_input": edit})),
            (
                "PostToolUseFailure",
                json!({"tool_name": "Bash", "tool_use_id": "2", "tool_input": {"command": TESTS}, "error": format!("Exit code 1\n{FAILED}")}),
            ),
            ("Stop", json!({"last_assistant_message": "It still fails."})),
            ("SessionStart", json!({"source": "compact"})),
            ("UserPromptSubmit", json!({"prompt": "continue"})),
            ("SessionEnd", json!({})),
        ] {
            if event == "PostToolUse" {
                s.break_sign();
            }
            payload["session_id"] = json!("a");
            payload["cwd"] = json!(s.repo.root);
            send(s, "claude", event, &payload);
        }
    });
}
