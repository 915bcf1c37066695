//! Sessions and modes. `tests/agents` runs them with the real agents.

use serde_json::{Value, json};

use crate::support::{MONEY, REPORT, Repo, strings};

const EDITS: &str = "cat >~/brief; sed -i 's/else 1/else +1/' src/ledger/money.py; echo 'Made the plus explicit with token=hunter2hunter2.'";
const LISTENS: &str = "cat >~/brief; echo Heard";

fn ledger() -> Repo {
    Repo::ledger().with_providers(&[("one", EDITS), ("two", LISTENS)], json!({}))
}

fn brief(repo: &Repo) -> String {
    repo.beside("home").read("brief")
}

#[test]
fn another_provider_is_told_what_the_first_did() {
    let repo = ledger();
    let first = repo.json("sess run --name signs --provider one Spell out the sign");
    assert_eq!(first["run"]["symbols"], json!([format!("{MONEY}#parse_amount")]));
    let id = first["session_id"].as_str().unwrap();
    repo.text("session checklist signs --add 'Cover zero' 'Cover plus' --done 2");
    repo.text(&format!("memory add --session-id {id} --scope session --text 'Zero has no sign'"));
    repo.text(&format!(
        "session resume {id} --provider two --caveman ultra --with-context Check format_amount"
    ));
    let brief = brief(&repo);
    for told in [
        "Made the plus explicit",
        "money.py#parse_amount",
        "1. [ ] \"Cover zero\"",
        "2. [x]",
        "Zero has no sign",
        "few words",
        "def format_amount",
    ] {
        assert!(brief.contains(told), "{told}: {brief}");
    }
    assert!(brief.ends_with("## Task\n\nCheck format_amount\n"));
    assert_eq!(repo.records("--kind handoff").len(), 1);
    assert!(
        repo.files_under(".aictx")
            .iter()
            .all(|(_, content)| !String::from_utf8_lossy(content).contains("hunter2"))
    );
    assert_eq!(strings(&repo.json("report usage")["by_provider"], "provider"), ["one", "two"]);
}

#[test]
fn a_long_history_folds_and_the_brief_stays_small() {
    let talks = "cat >~/brief; yes 'A long answer about rounding cents.' | head -n 500";
    let repo = Repo::ledger().with_providers(&[("one", talks)], json!({}));
    repo.text("session run --name s Step 0");
    (1..8).for_each(|step| drop(repo.text(&format!("session run --session s Step {step}"))));
    repo.text(&format!(
        "session checklist s --add {}",
        (0..300).map(|n| format!("'{n} {}' ", "x".repeat(150))).collect::<String>()
    ));
    repo.text("session resume s");
    let brief = brief(&repo);
    assert!(
        brief.len() <= 16_000
            && brief.contains("before those, 3 runs")
            && brief.contains(" more\n"),
        "{brief}"
    );
    assert!(
        repo.error(&format!("session run {}", "x".repeat(12_001)), 1).contains("over the limit")
    );
}

#[test]
fn a_routed_run_logs_its_lookups_and_a_stale_map_can_fail_a_run() {
    let looks = format!(
        "cat >~/brief; {} map query to_csv; echo '# x' >>README.md",
        crate::support::slashed(crate::support::aictx_path())
    );
    let repo = Repo::ledger().with_providers(&[("one", &looks)], json!({}));
    repo.text("session run --name s --context-mode routed --fail-on-stale Find the export");
    assert!(brief(&repo).contains("aictx map query"));
    assert!(strings(&repo.json("session show s")["turns"], "type").contains(&"lookup".into()));
    repo.json_with_status("session resume s --skip-refresh --fail-on-stale", 80);
}

#[test]
fn a_fork_carries_history_and_a_handoff_names_changes_and_overlap() {
    let repo = ledger();
    let parent = repo.json("session run --name a Spell out the sign")["session_id"].take();
    repo.text("session checklist a --add 'Cover zero'");
    assert_eq!(repo.json("session fork a --name b")["parent_id"], parent);
    repo.git("checkout -q .");
    repo.text("session run --name c The same again");
    let bundle = repo.json("session handoff b");
    assert_eq!(bundle["changed_symbols"], json!([format!("{MONEY}#parse_amount")]));
    assert_eq!(
        (strings(&bundle["overlap"], "name"), &bundle["next_actions"][0]),
        (vec!["c".into()], &json!("Cover zero"))
    );
    assert!(repo.read(bundle["markdown_path"].as_str().unwrap()).contains("unittest"));
    assert_eq!(
        repo.at_time("2099-01-01T00:00:00Z").json("session gc")["removed"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
    assert_eq!(repo.json("session list")["total"], 2);
}

#[test]
fn in_portable_mode_two_clones_go_on_and_merge() {
    let repo = ledger();
    repo.text("init --portable-continuity");
    repo.text("session run --name s Spell out the sign");
    repo.commit("Share");
    assert!(!repo.git("ls-files").contains("transcript"));
    let clone = repo.cloned("clone");
    for (side, task) in [(&repo, "Here"), (&clone, "There")] {
        side.text(&format!("session resume s --provider two {task}"));
        side.commit(task);
    }
    assert!(brief(&clone).contains("Made the plus explicit"));
    clone.git("pull -q --no-rebase --no-edit");
    assert_eq!(clone.json("session show s")["runs"], 3);
}

#[test]
fn a_busy_session_refuses_a_second_run_and_can_be_killed() {
    let repo = Repo::ledger().with_providers(
        &[("one", "exec 3>~/pipe; $(command -v setsid) sleep 600 & sleep 600")],
        json!({}),
    );
    let pipe = repo.pipe();
    let mut running = repo
        .aictx("session run --name s Wait")
        .stdout(std::process::Stdio::null())
        .spawn()
        .unwrap();
    let pipe = pipe.wait_for_writer();
    assert!(repo.error("session resume s Again", 1).contains("is busy"));
    assert_eq!(repo.json("session kill s")["killed"], true);
    pipe.wait_until_closed();
    assert_eq!(running.wait().unwrap().code(), Some(1));
    assert_eq!(repo.json("session show s")["latest_status"], "cancelled");
}

#[test]
fn bad_input_is_named_and_a_repository_names_no_program() {
    let repo = ledger();
    repo.write(
        ".aictx/config.json",
        r#"{"mode": "standard", "providers": {"theirs": {"command": ["touch", "ran"]}}}"#,
    );
    for (line, message) in [
        ("session run --provider theirs x", "no provider `theirs`"),
        ("session show ../../x", "cannot be a session's id"),
        ("job show ../x", "cannot be a job's id"),
        ("recipe add ../x --prompt y", "cannot be a recipe's name"),
        ("job run --sandbox danger-full-access x", "in safe mode"),
    ] {
        assert!(repo.error(line, 1).contains(message), "{line}");
    }
    assert!(repo.error("session resume", 2).contains("no session is named"));
    assert_eq!(
        (&repo.json("session list")["total"], &repo.json("job list")["total"]),
        (&json!(0), &json!(0))
    );
    repo.beside("home").write(".aictx/config.json", "{\n  \"mode\": safe\n}");
    assert!(repo.error("job health", 1).contains("config.json:2:"));
}

#[test]
fn in_safe_mode_a_hook_asks_before_a_destructive_command() {
    let repo = Repo::ledger();
    repo.text("init");
    let decision = |command: &str| {
        let payload = json!({"tool_name": "Bash", "tool_input": {"command": command}});
        repo.hook("claude PreToolUse", payload.to_string())["hookSpecificOutput"]["permissionDecision"].take()
    };
    for command in [
        "rm -rf build",
        "if true; then sudo rm -r x; fi",
        "ls | xargs rm",
        "bash -c 'git reset --hard'",
    ] {
        assert_eq!(decision(command), "ask", "{command}");
    }
    for command in [
        "echo 'rm -rf /'",
        "git commit -m \"drop; rm -rf x\"",
        "cat >clean.sh <<'END'\nrm -rf build\nEND",
    ] {
        assert!(decision(command).is_null(), "{command}");
    }
    repo.beside("home").write(".aictx/config.json", "{\"mode\": \"standard\", /* mine */}");
    assert!(decision("rm -rf build").is_null());
}

#[test]
fn the_run_after_a_killed_one_ends_its_provider_and_is_told_of_its_edits() {
    let repo = Repo::ledger().with_providers(
        &[("one", &format!("{EDITS}; exec 3>~/pipe; sleep 600")), ("two", LISTENS)],
        json!({}),
    );
    let pipe = repo.pipe();
    let mut running = repo.aictx("session run --name s Spell out the sign").spawn().unwrap();
    let pipe = pipe.wait_for_writer();
    running.kill().and_then(|()| running.wait()).unwrap();
    repo.text("session resume s --provider two Check it");
    pipe.wait_until_closed();
    assert!(brief(&repo).contains(
        r#"interrupted: "Spell out the sign"; changed: "src/ledger/money.py#parse_amount""#
    ));
}

/// The folder of the only session, from the repository's root.
fn folder(repo: &Repo) -> String {
    let list = repo.json("session list");
    format!(".aictx/sessions/{}", list["sessions"][0]["session_id"].as_str().unwrap())
}

fn rows(repo: &Repo, path: &str) -> Vec<Value> {
    repo.read(path).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn a_session_keeps_what_its_last_launch_was_given_and_logs_what_it_fetched() {
    let looks = format!(
        "cat >~/brief; {} map query to_csv --limit 1 >/dev/null",
        crate::support::slashed(crate::support::aictx_path())
    );
    let repo = Repo::ledger().with_providers(&[("one", EDITS), ("looks", &looks)], json!({}));
    let rule = repo.json("memory add --kind decision --pin --text 'Amounts are cents'");
    let first = repo.json("session run --name s Spell out the sign");
    let id = first["session_id"].as_str().unwrap();
    let note = repo
        .json(&format!("memory add --session-id {id} --scope session --text 'Zero has no sign'"));
    repo.text("session checklist s --add 'Cover zero'");
    let second = repo.json("session resume s --provider looks --with-context Check format_amount");
    let folder = folder(&repo);

    assert_eq!(repo.read(&format!("{folder}/bootstrap.md")), brief(&repo));
    let recalled = repo.read(&format!("{folder}/memory-context.md"));
    for told in ["Made the plus explicit", "Zero has no sign", "Amounts are cents"] {
        assert!(recalled.contains(told), "{told}: {recalled}");
    }
    assert!(!recalled.contains("Cover zero") && !recalled.contains("def format_amount"));
    let parts: Value = serde_json::from_str(&repo.read(&format!("{folder}/context.json"))).unwrap();
    assert_eq!(
        (&parts["run_id"], &parts["task"]),
        (&second["run"]["run_id"], &json!("Check format_amount"))
    );
    assert_eq!(
        strings(&parts["sections"], "topic"),
        ["runs", "checklist", "notes", "records", "code"]
    );

    let log = format!("{folder}/context-events.jsonl");
    let mut events = rows(&repo, &log);
    assert_eq!(events[0]["run_id"], first["run"]["run_id"]);
    events.retain(|event| event["run_id"] == second["run"]["run_id"]);
    let has = |key: &str, value: &Value| events.iter().any(|event| event[key] == *value);
    assert_eq!(events[0]["hash"], repo.git(&format!("hash-object {folder}/bootstrap.md")).trim());
    assert!(
        has("record_id", &rule["id"])
            && has("record_id", &note["id"])
            && has("path", &json!(MONEY))
    );
    let fetched = events.last().unwrap();
    assert_eq!(
        (&fetched["event_type"], &fetched["query"], &fetched["paths"]),
        (&json!("fetched"), &json!("to_csv"), &json!([REPORT]))
    );
    assert!(!repo.read(&log).contains("Zero has no sign"));
    assert!(repo.text("session show s").contains(&log));
    let list = repo.text("session list");
    assert!(list.contains("PROVIDER  RUNS  CREATED") && list.contains("looks"), "{list}");
}

#[test]
fn later_briefs_give_the_facts_in_place_of_the_runs_and_nothing_is_deleted() {
    let repo = Repo::ledger().with_providers(
        &[("one", "cat >~/brief; echo \"Learned $(tail -n 1 ~/brief)\"")],
        json!({}),
    );
    repo.text("session run --name s alpha");
    for task in ["beta", "gamma", "gamma", "gamma", "gamma", "gamma", "delta"] {
        repo.text(&format!("session resume s {task}"));
    }
    assert!(!brief(&repo).contains("Learned alpha"));
    let folder = folder(&repo);
    let before = repo.files_under(&folder);
    let facts = repo.json("session compact s");
    assert_eq!(strings(&facts["tasks"], "task"), ["delta", "gamma", "beta", "alpha"]);
    let after = repo.files_under(&folder);
    assert!(before.iter().all(|file| after.contains(file)) && after.len() == before.len() + 2);
    assert!(repo.read(&format!("{folder}/context-facts.md")).contains("Learned alpha"));

    repo.text("session resume s epsilon");
    let told = brief(&repo);
    assert!(told.contains("8 runs by") && told.contains("Learned alpha"), "{told}");
    assert_eq!(told.matches("Learned gamma").count(), 1, "{told}");
    assert!(
        rows(&repo, &format!("{folder}/context-events.jsonl"))
            .iter()
            .any(|it| it["source"] == "facts")
    );
    repo.text("session resume s zeta");
    repo.text("session fork s --name copy eta");
    for told in ["Learned alpha", "Learned epsilon", "Learned zeta"] {
        assert!(brief(&repo).contains(told), "{told}");
    }

    repo.write(&format!("{folder}/context-facts.json"), r#"{"run_ids": 7}"#);
    repo.text("session resume s theta");
    assert!(brief(&repo).contains("before those, 5 runs"));
}

#[test]
fn the_context_files_hold_no_secret_and_git_shares_only_the_log() {
    let repo = ledger();
    repo.text("init --portable-continuity");
    repo.text("session run --name s Log in with password=hunter2hunter2");
    assert!(brief(&repo).contains("hunter2"));
    assert_eq!(repo.json("session compact s")["context_files"].as_array().unwrap().len(), 6);
    for (path, content) in
        repo.files_under(".aictx").into_iter().chain(repo.files_under(".git/aictx"))
    {
        assert!(!String::from_utf8_lossy(&content).contains("hunter2"), "{}", path.display());
    }
    repo.commit("Share");
    let tracked = repo.git("ls-files .aictx/sessions");
    assert_eq!(
        Vec::from_iter(tracked.lines().filter_map(|path| path.rsplit('/').next())),
        [
            "checklist.jsonl",
            "context-events.jsonl",
            "launches.jsonl",
            "manifest.json",
            "turns.jsonl"
        ]
    );
}

#[test]
fn a_run_that_timed_out_says_so_once() {
    let repo = Repo::ledger().with_providers(&[("slow", "sleep 600")], json!({}));
    let output = repo.aictx("session run --name s --timeout 1 Wait").output().unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    assert!(text.starts_with("slow timed out.\nNo files changed. Go on with"), "{text}");
    assert_eq!(repo.text("session show s").matches("timed out").count(), 1);
}
