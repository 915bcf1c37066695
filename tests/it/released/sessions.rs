//! Sessions.

use std::collections::HashMap;
use std::process::Stdio;

use serde_json::{Value, json};

use super::scenario::{Scenario, TESTS, snapshot_commands};
use crate::support::{FAILED, MONEY, project_path};

pub const EDITS: &str = "cat >>~/prompts; printf '\\n\\ndef zero():\\n    return 0\\n' >>src/ledger/money.py; echo 'Added zero.'";
/// Opens the pipe to say that it runs, and then waits to be ended.
pub const HANGS: &str = "exec 3>~/pipe; sleep 600";

pub fn set_providers(s: &mut Scenario, scripts: &[(&str, &str)]) {
    s.repo = s.repo.clone().with_providers(scripts, json!({"job_concurrency": 1}));
}

pub fn install_claude(s: &Scenario) {
    let script = std::fs::read_to_string(project_path("tests/fixtures/programs/claude")).unwrap();
    crate::support::write_script(&s.repo.beside("bin").path("claude"), &script);
}

/// Makes the stand-in for Claude Code run the tests, edit a file and give this answer.
pub fn set_claude_answer(s: &Scenario, answer: &Value) {
    let message =
        |kind, block| json!({"type": kind, "session_id": "c1", "message": {"content": [block]}});
    let text = answer.as_str().map_or_else(|| answer.to_string(), str::to_owned);
    let events = [
        message(
            "assistant",
            json!({"type": "tool_use", "id": "1", "name": "Bash", "input": {"command": TESTS}}),
        ),
        message(
            "user",
            json!({"type": "tool_result", "tool_use_id": "1", "is_error": true, "content": format!("Exit code 1\n{FAILED}")}),
        ),
        message(
            "assistant",
            json!({"type": "tool_use", "id": "2", "name": "Edit", "input": {"file_path": MONEY}}),
        ),
        message("user", json!({"type": "tool_result", "tool_use_id": "2", "content": "Done"})),
        message("assistant", json!({"type": "text", "text": text})),
        json!({"type": "result", "usage": {"input_tokens": 1200, "output_tokens": 34}, "total_cost_usd": 0.25}),
    ];
    s.repo.beside("home").write("stream", events.map(|event| format!("{event}\n")).concat());
}

/// Gives the logged calls fixed durations and names, since the report of usage sums the first and
/// sorts by the second.
pub fn settle_usage(s: &Scenario) {
    let path = ".aictx/metrics/usage.jsonl";
    let (mut names, mut settled) = (HashMap::new(), String::new());
    for line in s.repo.read(path).lines() {
        let mut row: Value = serde_json::from_str(line).unwrap();
        let next = format!("run{}", names.len() + 1);
        row["session"] = json!(names.entry(row["session"].to_string()).or_insert(next));
        row["seconds"] = json!(1.25);
        settled += &format!("{row}\n");
    }
    s.repo.write(path, settled);
}

#[test]
fn sessions() {
    snapshot_commands("sessions", |s| {
        let looks = "cat >>~/prompts; aictx map query to_csv >/dev/null; echo '# x' >>README.md";
        set_providers(s, &[("edits", EDITS), ("looks", looks), ("fails", "echo No >&2; exit 3")]);
        install_claude(s);
        set_claude_answer(s, &json!("The sign is lost."));
        s.run(&["session list", "session gc", "session show none", "session resume"]);
        s.populate();
        s.run(&[
            "session run --name first Add zero beside parse_amount",
            "session checklist first",
            "session checklist first --add 'Cover zero' 'Cover plus' Spare --done 2",
            "session checklist first --undo 2 --done 'Cover zero' --remove 3",
            "session resume first --provider claude --model small --caveman --with-context Check format_amount",
            "session fork first --name second",
            "session fork first --name third --provider looks --context-mode routed Find the export",
            "session resume third --skip-refresh --fail-on-stale",
            "session run --name failing --provider fails Try",
        ]);
        s.repo.git("checkout -q .");
        s.prepare("session run --name overlapping Add zero again");
        s.run(&[
            "session list",
            "session list --limit 1 --offset 1",
            "session show first",
            "session show third --limit 2",
            "session handoff first",
            "session handoff failing",
            "session kill first",
            "session run --provider nobody x",
        ]);
        settle_usage(s);
        s.run(&["report usage", "session compact first"]);
        s.set_time("2026-11-01T09:00:00Z");
        s.run(&["session gc --dry-run", "session gc"]);
    });
}

#[test]
fn a_busy_session() {
    snapshot_commands("sessions_busy", |s| {
        set_providers(s, &[("hangs", HANGS)]);
        let pipe = s.repo.pipe();
        let mut command = s.tick().aictx("session run --name busy Wait");
        let mut running = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        let _pipe = pipe.wait_for_writer();
        s.run(&["session list", "session resume busy Again", "session kill busy"]);
        running.wait().unwrap();
        s.run_one("session show busy");
    });
}
