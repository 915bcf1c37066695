//! What hooks tell an agent, and what they record of its work.

use serde_json::{Value, json};

use crate::support::{Chat, MONEY, PASSED, REPORT, Repo, places, project_path};

const GOAL: &str = "Accept spaces around an amount";

fn enabled() -> Repo {
    let repo = Repo::ledger();
    repo.text("init");
    repo.commit("Enable");
    repo
}

fn strip(chat: &Chat) {
    chat.edit(MONEY, "def parse_amount(text):", "def parse_amount(text):\n    text = text.strip()");
}

fn titles(repo: &Repo, kind: &str) -> Vec<String> {
    repo.summaries(&format!("memory list --kind {kind}"))
}

#[test]
fn the_real_agents_payloads_leave_a_fix_a_strategy_and_a_handoff_even_when_delivered_twice() {
    for agent in ["claude", "codex", "gemini", "copilot", "opencode"] {
        let repo = enabled();
        repo.replace(MONEY, "return sign * (", "return (");
        repo.commit("Simplify");
        let events =
            std::fs::read_to_string(project_path(&format!("tests/fixtures/hooks/{agent}.jsonl")))
                .unwrap();
        for line in events.replace("$REPO", &crate::support::slashed(&repo.root)).lines() {
            let sent: Value = serde_json::from_str(line).unwrap();
            let (event, payload) = (sent["event"].as_str().unwrap(), sent["payload"].to_string());
            if payload.contains("return sign *") && repo.read(MONEY).contains("return (") {
                repo.replace(MONEY, "return (", "return sign * (");
            }
            for _ in 0..2 {
                repo.hook(&format!("{agent} {event}"), &payload);
            }
        }
        let failure = &repo.records("--kind failure")[0];
        assert_eq!(
            (&failure["occurrences"], &failure["fix"]["symbols"]),
            (&json!(1), &json!(["parse_amount"])),
            "{agent}"
        );
        assert_eq!(
            titles(&repo, "strategy"),
            ["Keep the sign of negative amounts in parse_amount"],
            "{agent}"
        );
        assert_eq!(titles(&repo, "handoff").len(), 1, "{agent}");
        assert_eq!(repo.json("reflect")["opened_files_count"], 1, "{agent}");
    }
}

#[test]
fn a_prompt_brings_only_what_is_relevant_and_only_once_until_compaction() {
    let repo = enabled();
    repo.text(&format!(
        "memory add --kind decision --text 'parse_amount never uses a float' --at {MONEY}:5"
    ));
    let chat = repo.chat("a");
    assert_eq!(chat.send("SessionStart", json!({"source": "startup"})), "");
    assert_eq!(chat.prompt("Write a poem about the sea"), "");
    let told = chat.prompt("Let parse_amount take a float");
    assert!(
        told.contains(
            r#"decision: "parse_amount never uses a float" at "src/ledger/money.py:4 parse_amount""#
        ),
        "{told}"
    );
    assert_eq!(chat.prompt("Why does parse_amount avoid a float?"), "");
    assert_eq!(chat.edit(MONEY, "else 1", "else +1"), "");
    assert!(chat.send("SessionStart", json!({"source": "compact"})).contains("never uses a float"));
    assert!(repo.chat("b").prompt("Let parse_amount take a float").contains("never uses a float"));
}

#[test]
fn a_start_brings_what_was_left_open_and_an_edit_its_files_problems() {
    let repo = enabled();
    repo.text("task start 'Round half up'");
    repo.text(&format!("memory add --kind failure --text 'Drops a cent' --at {REPORT}:9"));
    repo.text(&format!("memory add --text 'Only a note' --at {REPORT}:9"));
    let told = repo.chat("a").send("SessionStart", json!({}));
    assert!(
        told.contains(r#"the active task: "Round half up""#) && told.contains("Drops a cent"),
        "{told}"
    );
    let chat = repo.chat("b");
    let told = chat.edit(REPORT, "self.rows = rows", "self.rows = list(rows)");
    assert!(
        told.contains(r#"open failure: "Drops a cent""#) && !told.contains("Only a note"),
        "{told}"
    );
    assert_eq!(chat.edit(REPORT, "list(rows)", "tuple(rows)"), "");
    repo.git(&format!("mv {REPORT} src/sums.py"));
    assert!(
        repo.chat("c")
            .edit("src/sums.py", "tuple(rows)", "rows")
            .contains("src/sums.py:8 Report.total")
    );
}

#[test]
fn a_known_failure_brings_its_fix_at_once() {
    let repo = enabled();
    let chat = repo.chat("a");
    chat.edit(MONEY, "return sign * (", "return (");
    assert_eq!(chat.fail(), "");
    chat.edit(MONEY, "return (", "return sign * (");
    chat.pass();
    chat.edit(MONEY, "return sign * (", "return (");
    assert!(chat.fail().contains(r#""+ return sign * (int(whole)"#));
    assert_eq!(chat.fail(), "");
    assert_eq!(repo.records("--kind failure")[0]["occurrences"], 3);
}

#[test]
fn a_task_over_several_turns_leaves_one_strategy_under_its_goal() {
    let repo = enabled();
    let chat = repo.chat("a");
    chat.prompt(GOAL);
    chat.stop("I would strip the text. Shall I?");
    assert!(repo.records("").is_empty());
    chat.prompt("yes, go on");
    strip(&chat);
    chat.stop("Stripped it.");
    assert_eq!(
        (titles(&repo, "handoff"), titles(&repo, "strategy")),
        (vec!["Stripped it.".into()], vec![])
    );

    chat.prompt("run the tests");
    chat.pass();
    chat.stop("They pass.");
    chat.prompt("thanks");
    chat.stop("Glad to help.");
    assert_eq!(
        (titles(&repo, "handoff"), titles(&repo, "strategy")),
        (vec!["They pass.".into()], vec![GOAL.into()])
    );

    chat.prompt("Now add a header row to the CSV export");
    chat.edit(REPORT, "return \"\".join", "return \"name\" + \"\".join");
    chat.pass();
    chat.stop("Added it.");
    let strategies = repo.records("--kind strategy");
    assert_eq!(
        strategies.iter().map(places).collect::<Vec<_>>(),
        [[format!("fresh {REPORT}:11 Report.to_csv")], [format!("fresh {MONEY}:4 parse_amount")]]
    );
    assert_eq!(repo.json("report lifecycle")["open_sessions"], json!([]));
}

#[test]
fn a_later_finalize_doubles_neither_the_handoff_nor_the_strategy() {
    for (flags, title) in
        [("", GOAL), ("--session-id a", GOAL), ("--task 'Trim the input'", "Trim the input")]
    {
        let repo = enabled();
        let chat = repo.chat("a");
        chat.prompt(GOAL);
        strip(&chat);
        chat.pass();
        chat.stop("Stripped it.");
        repo.text(&format!("finalize --status success --summary 'By hand' {flags}"));
        chat.prompt("ok");
        chat.stop("Nothing more.");
        assert_eq!(
            (titles(&repo, "handoff"), titles(&repo, "strategy")),
            (vec!["By hand".into()], vec![title.into()]),
            "{flags}"
        );
        assert_eq!(
            places(&repo.records("--kind strategy")[0]),
            [format!("fresh {MONEY}:4 parse_amount")]
        );
    }
}

#[test]
fn a_finalize_that_reports_failure_takes_the_automatic_strategy_back() {
    let repo = enabled();
    let chat = repo.chat("a");
    chat.prompt(GOAL);
    strip(&chat);
    chat.pass();
    chat.stop("Stripped it.");
    repo.text("finalize --status failure --summary 'Tabs still fail'");
    assert_eq!(titles(&repo, "strategy"), [""; 0]);
}

#[test]
fn two_agents_keep_their_edits_and_their_passes_apart() {
    let repo = enabled();
    let (one, other) = (repo.chat("a"), repo.chat("b"));
    one.prompt(GOAL);
    other.prompt("Print a plus before positive cents");
    strip(&one);
    other.edit(MONEY, "else \"\"", "else \"+\"");
    other.send("PreToolUse", json!({"tool_name": "Bash", "tool_input": {"command": "sed"}}));
    repo.replace(REPORT, "self.rows = rows", "self.rows = list(rows)");
    other.ran(&format!("sed -i s/a/b/ {REPORT}"), "");
    one.pass();
    other.stop("Added the plus.");
    one.stop("Stripped it.");
    let strategies = repo.records("--kind strategy");
    assert_eq!(
        strategies.iter().map(places).collect::<Vec<_>>(),
        [[format!("fresh {MONEY}:4 parse_amount")]]
    );
    assert_eq!(strategies[0]["files"], json!([MONEY]));

    // A call that its hook has announced belongs to that conversation.
    other.send("PreToolUse", json!({"tool_name": "mcp__aictx__aictx_finalize", "tool_input": {}}));
    repo.text("finalize --status success --summary 'A plus'");
    let mut found = places(&repo.records("--kind strategy")[0]);
    found.sort();
    assert_eq!(
        found,
        [format!("fresh {MONEY}:11 format_amount"), format!("fresh {REPORT}:5 Report.__init__")]
    );
    assert_eq!(titles(&repo, "strategy"), ["Print a plus before positive cents", GOAL]);
}

#[test]
fn a_command_in_the_background_is_no_pass() {
    let repo = enabled();
    let chat = repo.chat("a");
    chat.prompt(GOAL);
    strip(&chat);
    let input = json!({"command": "python3 -m unittest", "run_in_background": true});
    chat.send(
        "PostToolUse",
        json!({"tool_name": "Bash", "tool_input": input, "tool_response": {"stdout": ""}}),
    );
    chat.stop("");
    assert_eq!(
        (titles(&repo, "handoff"), titles(&repo, "strategy")),
        (vec![format!("Edited {MONEY}")], vec![])
    );
}

#[test]
fn reads_reach_reflect() {
    let repo = enabled();
    let chat = repo.chat("a");
    for path in [MONEY, REPORT, "README.md"].repeat(2) {
        chat.send("PostToolUse", json!({"tool_name": "Read", "tool_input": {"file_path": path}}));
    }
    assert_eq!(repo.json("reflect")["possible_issue"], "looping_on_same_files");
}

/// The task has had one turn, with an edit and no test.
fn with_untested_edit(check: impl FnOnce(&Repo, &Chat)) {
    let repo = enabled();
    let chat = repo.chat("a");
    chat.prompt(GOAL);
    strip(&chat);
    chat.stop("Stripped it.");
    check(&repo, &chat);
}

#[test]
fn a_hidden_status_or_another_tests_pass_is_no_success() {
    with_untested_edit(|repo, chat| {
        chat.fail();
        chat.edit(MONEY, "else 1", "else +1");
        chat.ran("python3 -m unittest >log 2>&1; echo done", "done");
        chat.ran("python3 -m unittest tests.test_report", &PASSED.replace("3 tests", "2 tests"));
        chat.stop("I could not fix it.");
        assert_eq!((repo.statuses(), titles(repo, "strategy")), (vec!["open".into()], vec![]));
        chat.ran("python3 -m unittest && aictx finalize --status success --summary x", PASSED);
        assert_eq!(repo.statuses(), ["resolved"]);
    });
}

#[test]
fn a_prompt_that_changes_nothing_does_not_end_the_task_before_it() {
    with_untested_edit(|repo, chat| {
        chat.prompt("Why does lstrip matter here?");
        chat.stop("It drops the minus.");
        chat.prompt("Run the unit tests");
        chat.pass();
        chat.stop("They pass.");
        assert_eq!(titles(repo, "strategy"), [GOAL]);
        chat.prompt("Commit it with a clear message");
        repo.commit("Strip");
        repo.text("finalize --status success --summary 'By hand'");
        assert_eq!(
            (titles(repo, "handoff"), titles(repo, "strategy")),
            (vec!["By hand".into()], vec![GOAL.into()])
        );
    });
}

#[test]
fn a_resume_rewords_an_open_task_and_leaves_a_done_one_alone() {
    with_untested_edit(|repo, chat| {
        repo.text("resume --session-id a --task 'Trim the input'");
        chat.pass();
        chat.stop("They pass.");
        repo.text("resume --session-id a --task 'Copy the rows'");
        chat.edit(REPORT, "self.rows = rows", "self.rows = list(rows)");
        chat.pass();
        chat.stop("Copied them.");
        assert_eq!(titles(repo, "strategy"), ["Copy the rows", "Trim the input"]);
    });
}

#[test]
fn a_persons_own_task_leaves_the_agents_records_alone() {
    with_untested_edit(|repo, chat| {
        chat.pass();
        chat.stop("They pass.");
        repo.replace(REPORT, "self.rows = rows", "self.rows = list(rows)");
        chat.send("PreToolUse", json!({"tool_name": "mcp__aictx__aictx_why"}));
        repo.text("finalize --status success --summary Done --task 'Copy the rows'");
        assert_eq!(titles(repo, "strategy"), ["Copy the rows", GOAL]);
    });
}

#[test]
fn work_on_a_branch_that_is_merged_in_the_same_turn_counts() {
    let repo = enabled();
    let chat = repo.chat("a");
    chat.prompt(GOAL);
    repo.git("checkout -qb work");
    strip(&chat);
    repo.commit("Strip");
    repo.git("checkout -q main");
    repo.git("merge -q work");
    chat.pass();
    chat.stop("Merged.");
    assert_eq!(
        places(&repo.records("--kind strategy")[0]),
        [format!("fresh {MONEY}:4 parse_amount")]
    );
}
