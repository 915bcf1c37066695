//! The Python tool's stores, commands and keys.

use serde_json::{Value, json};

use crate::support::{Client, MONEY, REPORT, Repo, strings};

const TASK: &str = "Add delimiter option to CSV export";

/// Each dotted key with the JSON type of its value, one on a line.
fn types_of(reply: &Value, keys: &str) -> String {
    let describe = |key: &str| {
        let kind = match reply.pointer(&format!("/{}", key.replace('.', "/"))) {
            None => "MISSING",
            Some(Value::Null) => "null",
            Some(Value::Bool(_)) => "boolean",
            Some(Value::Number(_)) => "number",
            Some(Value::String(_)) => "string",
            Some(Value::Array(_)) => "array",
            Some(Value::Object(_)) => "object",
        };
        format!("{key}: {kind}\n")
    };
    keys.split_whitespace().map(describe).collect()
}

#[test]
fn both_fixture_stores_give_the_python_tools_answers() {
    for version in ["6.4.3", "7.0.1"] {
        let repo = Repo::ledger_with_store(version);
        let reply = repo.json(&format!("resume --task '{TASK}'"));
        let loaded = strings(&reply["loaded_context"], "source_id");
        assert_eq!(loaded[0], "work_state::add-delimiter-option-to-csv-export");
        for wanted in ["failure::python_test_repo", "exec-csv", "handoff::exec-delimiter"] {
            assert!(loaded.iter().any(|id| id.starts_with(wanted)), "{wanted} {loaded:?}");
        }
        assert!(!reply.to_string().contains("free of dependencies"));
        let contract = &reply["execution_contract"];
        assert_eq!(
            [&contract["first_action"]["path"], &contract["test_command"]["command"]],
            [REPORT, "python3 -m unittest tests.test_report"]
        );
        assert_eq!(
            (
                &reply["previous_contract_result"]["status"],
                &reply["capsule"]["area_memory"]["area_id"]
            ),
            (&json!("partial"), &json!("src/ledger"))
        );
        assert_eq!(repo.json("task list")["total"], 3);
        let mut client = Client::start(&repo);
        assert_eq!(client.lenses(REPORT).len(), 2);
        client.status(|status| status["active_task"] == TASK);
        assert_eq!(repo.json(&format!("finalize --status success --summary Done --task '{TASK}'"))["resolved_failures"].as_array().unwrap().len(), 1);
        assert_eq!(repo.records("--status open").len(), 1, "the Rust failure is another task's");
    }
}

#[test]
fn the_documented_keys_are_there() {
    let repo = Repo::ledger_with_store("7.0.1");
    let mut found = String::new();
    for (line, keys) in [
        (
            &*format!(
                "resume --full --task '{TASK}' --task-type testing --agent-id a --adapter-id b"
            ),
            "mode generated_at repo startup_banner_policy startup_guard contract_checks continuity_match.level contract_ref.path sources written_files.json execution_contract.finalize_command execution_contract.edit_scope.avoid execution_contract.first_action_policy.must_follow execution_contract.test_command.policy capsule.repo_map.primary.0.path",
        ),
        (
            "finalize --full --status failure --summary x --include-view",
            "execution_mode finalized_at effective_area_id agent_summary_render_payload.sections learning_persisted failure_persisted.toolchains contract_gaps contract_compliance.checks telemetry_entry value_evidence handoff_persisted.history.count handoff_persisted.handoff.blocked continuity_view.mermaid_path",
        ),
        (
            "next",
            "continuity_brief.where_to_continue.0 ranked_items.0.metadata why_loaded.failures",
        ),
        (
            "prepare 'CSV export'",
            "relevant_files.0.path repo_map_entrypoints work_state.active decisions handoffs failures execution_contract staleness_warnings",
        ),
        ("reflect", "possible_issue opened_files_count recommended_entry_points"),
        (
            "report real-usage",
            "total_executions strategy_reuse_rate capture_coverage error_capture failure_patterns.open memory_hygiene continuity_metrics continuity_health repo_map work_state contract_compliance.latest.status",
        ),
        (
            "portability status",
            "merge_policy.transport jsonl_compaction.files.0.rows_after secret_scan.findings sync.drift",
        ),
        ("internal boot", "boot_summary effective_preferences failure_memory session"),
        ("view", "view.markdown_path summary.strategies"),
    ] {
        found += &format!("$ aictx {line}\n{}\n", types_of(&repo.json(line), keys));
    }
    insta::with_settings!({snapshot_path => "../fixtures", prepend_module_to_snapshot => false, omit_expression => true}, {
        insta::assert_snapshot!("documented-keys", found);
    });
    assert!(repo.text("view --mermaid").starts_with("flowchart"));
    assert!(
        repo.text("advanced").contains("portability")
            && !repo.text("--help").contains("portability")
    );
}

#[test]
fn muting_silences_the_banner_and_the_summary_and_keeps_other_preferences() {
    let repo = Repo::ledger_with_store("6.4.3");
    assert_eq!(repo.json("messages mute"), json!({"messages": {"mode": "muted"}}));
    assert!(repo.read(".aictx/memory/user_preferences.json").contains("preferred_language"));
    assert_eq!(repo.json("resume --task x")["startup_banner_text"], "");
    assert_eq!(repo.text("finalize --status success --summary x"), "");
    repo.text("messages unmute");
    assert!(repo.text("resume --task x").contains("awake"));
}

#[test]
fn a_contract_is_judged_by_what_was_observed_and_makes_no_task() {
    let repo = Repo::ledger();
    repo.write("run_tests.sh", "");
    let state = json!({"active_files": [REPORT], "recommended_commands": ["sh run_tests.sh"]});
    repo.text(&format!("task start 'CSV export' --initial-json '{state}'"));
    let judge = |work: &dyn Fn(), flags: &str| {
        repo.text("resume --task 'CSV export'");
        work();
        repo.json(&format!("finalize --full --status success --summary Done {flags}"))["contract_compliance"].take()
    };
    assert_eq!(judge(&|| {}, "")["status"], "not_evaluated");
    let claimed = judge(&|| repo.append(REPORT, "A = 1\n"), "--tests-executed 'sh run_tests.sh'");
    assert_eq!(
        [&claimed["status"], &claimed["structural_alignment"], &claimed["test_command"]["status"]],
        ["followed", "followed", "not_evaluated"]
    );
    let strayed = judge(
        &|| (repo.append("native/src/lib.rs", "fn a() {}\n"), repo.run("sh run_tests.sh")).0,
        "",
    );
    assert_eq!(
        [&strayed["status"], &strayed["main_issue"], &strayed["structural_alignment"]],
        ["violated", "edit_outside_scope", "ignored"]
    );
    assert_eq!(
        (&strayed["score"], &strayed["checks"]["canonical_test_used"]),
        (&json!(0.7), &json!(true))
    );
    assert_eq!(repo.read(".aictx/metrics/contract_compliance.jsonl").lines().count(), 2);
    assert_eq!(repo.json("resume --task Other")["previous_contract_result"]["status"], "violated");
    assert_eq!(repo.json("task list")["total"], 1);
}

#[test]
fn guard_reads_commands_and_not_their_quoted_words() {
    let repo = Repo::ledger();
    let decide = |flags: &str| repo.json(&format!("guard --action {flags}"))["decision"].clone();
    assert_eq!(decide(r#"risky_command --command 'echo "rm -rf x"' --risk high"#), "allow");
    assert_eq!(
        [
            decide("risky_command --command 'cd x && rm -rf .'"),
            decide("risky_command --command 'git reset --hard' --risk high")
        ],
        ["caution", "block"]
    );
    assert_eq!(decide("before_first_edit"), "re_ground");
    repo.text("resume --task 'Fix parse_amount'");
    assert_eq!(decide(&format!("before_first_edit --paths {MONEY}")), "allow");
    repo.append(MONEY, "A = 1\n");
    assert_eq!(decide("final_answer"), "caution");
}

#[test]
fn a_wrapped_execution_is_prepared_and_finalized() {
    let repo = Repo::ledger();
    let prepared = repo.text(&format!("internal execution prepare --task 'Tidy amounts' --agent-id a --execution-id e1 --files-opened {MONEY} --skill-id s"));
    repo.write("../home/prepared.json", prepared);
    let decision = json!({"decision": "Cents", "rationale": "Exact", "related_paths": [MONEY]});
    let subsystem = json!({"name": "money", "key_paths": [MONEY], "fragile_areas": ["signs"]});
    let line = format!(
        "internal execution finalize --prepared prepared.json --success --validated-learning --decision-json '{decision}' --semantic-json '{subsystem}'"
    );
    assert_eq!(repo.beside("home").json(&line)["strategy_persisted"]["task_id"], "e1");
    assert_eq!(repo.summaries(&format!("why {MONEY}")).len(), 2);
    assert_eq!(
        repo.json("resume --task 'Tidy amounts'")["capsule"]["area_memory"]["fragile_areas"],
        json!(["signs"])
    );

    let output = repo
        .aictx(
            "internal run-execution --task Check --agent-id a --json -- sh -c 'echo broke; exit 3'",
        )
        .output()
        .unwrap();
    let reply: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!((output.status.code(), &reply["stdout"]), (Some(3), &json!("broke\n")));
    assert_eq!(repo.summaries("memory list --kind failure"), ["broke"]);
}

#[test]
fn the_full_replies_judge_age_open_work_and_git() {
    let repo = Repo::ledger_with_store("7.0.1");
    let resume = format!("resume --full --task '{TASK}'");
    let first = repo.json(&resume);
    assert_eq!(first["strategy_hint"]["task_id"], "exec-csv");
    assert_eq!(
        (&first["continuity_quality"]["score"], &first["lifecycle_gaps"]),
        (&json!(100), &json!([]))
    );

    let later = repo.at_time("2026-12-27T05:00:00Z");
    assert_eq!(
        strings(&later.json(&resume)["lifecycle_gaps"], "code"),
        ["session_started_but_not_finalized", "stale_work_state"]
    );
    assert!(later.text("doctor").contains("was never finalized"));

    later.append("native/src/lib.rs", "fn a() {}\n");
    later.write("new.py", "");
    later.git("add new.py");
    let git = later.json("finalize --full --status failure --summary No")["git_state"].take();
    assert_eq!(
        [&git["staged_files"], &git["files_edited_unstaged"]],
        [&json!(["new.py"]), &json!(["native/src/lib.rs"])]
    );
    assert!(!later.text("doctor").contains("was never finalized"));
    assert_eq!(later.json(&resume)["strongest_carryover_gap"]["kind"], "edit_outside_scope");

    let aged = repo.at_time("2027-12-25T05:00:00Z").json(&resume)["continuity_quality"].take();
    assert_eq!((&aged["score"], &aged["issues"][0]["code"]), (&json!(40), &json!("old_record")));
}
