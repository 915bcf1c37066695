//! One conversation of Claude Code, as its hooks would report it.

use std::io::Write;
use std::process::Stdio;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use super::Repo;

pub const PASSED: &str = "...\n----------------------------------------------------------------------\nRan 3 tests in 0.001s\n\nOK\n";
pub const FAILED: &str = r#".F.
======================================================================
FAIL: test_negative (tests.test_money.MoneyTest.test_negative)
----------------------------------------------------------------------
Traceback (most recent call last):
  File "tests/test_money.py", line 8, in test_negative
    self.assertEqual(parse_amount("-1.50"), -150)
AssertionError: 150 != -150

----------------------------------------------------------------------
Ran 3 tests in 0.001s

FAILED (failures=1)
"#;

impl Repo {
    /// Runs a hook, which must succeed and print JSON or nothing.
    #[track_caller]
    pub fn hook(&self, words: &str, payload: impl AsRef<[u8]>) -> Value {
        let mut command = self.aictx(&format!("hook {words}"));
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let _ = child.stdin.take().unwrap().write_all(payload.as_ref());
        let output = child.wait_with_output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{output:?}");
        if output.stdout.is_empty() {
            Value::Null
        } else {
            serde_json::from_slice(&output.stdout).unwrap()
        }
    }

    pub fn chat(&self, session: &'static str) -> Chat<'_> {
        Chat { repo: self, session, subagent: None }
    }
}

/// Sends the hook events of one conversation.
pub struct Chat<'a> {
    repo: &'a Repo,
    session: &'static str,
    pub subagent: Option<&'static str>,
}

impl Chat<'_> {
    /// Gives the text for the model.
    pub fn send(&self, event: &str, mut payload: Value) -> String {
        static CALLS: AtomicUsize = AtomicUsize::new(0);
        (payload["session_id"], payload["cwd"]) = (json!(self.session), json!(self.repo.root));
        payload["agent_id"] = json!(self.subagent);
        payload["tool_use_id"] = json!(CALLS.fetch_add(1, Ordering::SeqCst).to_string());
        let reply = self.repo.hook(&format!("claude {event}"), payload.to_string());
        reply["hookSpecificOutput"]["additionalContext"].as_str().unwrap_or_default().to_owned()
    }

    pub fn start(&self) -> String {
        self.send("SessionStart", json!({"source": "startup"}))
    }

    pub fn before(&self, command: &str) -> String {
        self.send("PreToolUse", json!({"tool_name": "Bash", "tool_input": {"command": command}}))
    }

    pub fn prompt(&self, prompt: &str) -> String {
        self.send("UserPromptSubmit", json!({"prompt": prompt}))
    }

    pub fn stop(&self, message: &str) {
        assert_eq!(self.send("Stop", json!({"last_assistant_message": message})), "");
    }

    pub fn edit(&self, path: &str, old: &str, new: &str) -> String {
        self.repo.replace(path, old, new);
        let input =
            json!({"file_path": self.repo.path(path), "old_string": old, "new_string": new});
        self.send("PostToolUse", json!({"tool_name": "Edit", "tool_input": input}))
    }

    pub fn ran(&self, command: &str, stdout: &str) -> String {
        self.send("PostToolUse", json!({"tool_name": "Bash", "tool_input": {"command": command}, "tool_response": {"stdout": stdout}}))
    }

    pub fn pass(&self) {
        self.ran("python3 -m unittest", PASSED);
    }

    pub fn fail(&self) -> String {
        let error = format!("Exit code 1\n{FAILED}");
        self.send("PostToolUseFailure", json!({"tool_name": "Bash", "tool_input": {"command": "python3 -m unittest"}, "error": error}))
    }
}
