//! The Python tool's notes, `steer`, usage figures and staleness.

use serde_json::{Value, json};

use crate::support::{MONEY, REPORT, Repo};

const NOTES: &str = ".aictx/memory/source/projects/ledger/money.md";

#[test]
fn notes_follow_their_files_and_stay_out_of_git() {
    let repo = Repo::ledger();
    repo.text("init --portable-continuity");
    let rule = format!("Refunds in {MONEY} are negative cents");
    repo.write(
        NOTES,
        format!("---\ntags: accounting\n---\n# Money\n\n- {rule}\n- Tax comes last\n"),
    );
    assert!(repo.text("resume Handle refunds as negative cents").contains(&rule));
    assert!(repo.text(&format!("why {MONEY}")).contains(&rule));
    assert_eq!(repo.summaries("memory search accounting").len(), 2);

    repo.replace(NOTES, "comes last", "comes first");
    assert!(repo.chat("one").prompt("Check whether tax comes first").contains("Tax comes first"));
    let tax = repo.json("memory search tax")["records"].take();
    assert_eq!((tax.as_array().unwrap().len(), &tax[0]["source"]), (1, &json!("note_file")));

    repo.text(&format!("memory forget {}", tax[0]["id"]));
    repo.append(NOTES, "- Round once\n");
    assert_eq!(repo.summaries("memory search tax"), [""; 0]);
    repo.remove(".aictx/local/note-files");
    repo.append(NOTES, "-\u{a0}Pasted from a page\n");
    assert_eq!(repo.summaries("memory search tax"), [""; 0]);
    assert_eq!(repo.summaries("memory search pasted"), ["Pasted from a page"]);
    repo.text("finalize --status success --summary Done");
    repo.commit("Share");
    assert!(!repo.git("log -p").contains("Refunds in"));
    assert_eq!(repo.cloned("clone").records("--kind note"), [Value::Null; 0]);

    let text = repo.read(NOTES);
    repo.remove(NOTES);
    assert_eq!(repo.records("--kind note"), [Value::Null; 0]);
    repo.write(NOTES, text);
    assert_eq!(repo.summaries("memory search refunds --kind note"), [rule]);
}

#[test]
fn steer_forbids_the_files_that_are_named_else_those_in_hand() {
    let repo = Repo::ledger();
    let forbidden = |message: &str| {
        let mut reply = repo.json(&format!("steer --message \"{message}\" --paths {REPORT}"));
        reply["suggested_updates"]["forbidden_paths"].take()
    };
    assert_eq!(forbidden(&format!("Don't touch {MONEY} and/or native.")), json!([MONEY, "native"]));
    assert_eq!(forbidden("Do not edit that one"), json!([REPORT]));

    repo.text("task start Keep the sign");
    let guess =
        repo.json("steer That is wrong")["suggested_updates"]["discarded_hypothesis"].take();
    let task = repo
        .json(&format!("task update --json-patch '{}'", json!({"discarded_hypotheses": [guess]})));
    assert_eq!(task["discarded_hypotheses"][0]["reason"], "That is wrong");
}

#[test]
fn usage_has_what_hooks_saw_and_names_what_nobody_measured() {
    let repo = Repo::ledger();
    repo.text("init");
    let at = |time: &str| repo.at_time(&format!("2026-12-25T10:{time}Z"));
    at("00:00").text("finalize --status success --summary 'Looked around'");
    let report = repo.json("report real-usage");
    assert_eq!(
        (&report["avg_execution_time_ms"], &report["evaluated"]["avg_execution_time_ms"]),
        (&json!(0), &json!(0))
    );
    assert!(report["not_evaluated"].to_string().contains("contract_compliance.avg_score"));
    assert_eq!(report["contract_compliance"]["not_evaluated"], 1);
    assert!(report["repo_map"]["files_indexed"].as_u64() > Some(0));
    let text = repo.text("report real-usage --text");
    assert!(text.lines().any(|it| it.starts_with("mean time") && it.ends_with("not evaluated")));

    let (start, end) = (at("01:00"), at("01:30"));
    start.chat("one").prompt("Negative amounts lose their sign");
    let chat = end.chat("one");
    chat.fail();
    chat.edit(MONEY, "else 1", "else +1");
    chat.ran("ruff check src", "All checks passed!");
    chat.ran("git status", "");
    chat.ran("rm -rf data && ruff check .", "All checks passed!");
    chat.pass();
    chat.stop("The sign is kept now");

    let log = repo.read(".aictx/strategy_memory/strategies.jsonl");
    let strategy: Value = serde_json::from_str(log.lines().last().unwrap()).unwrap();
    assert_eq!(strategy["commands_executed"], json!(["python3 -m unittest", "ruff check src"]));
    assert!(strategy["notable_errors"][0].as_str().unwrap().contains("150 != -150"));
    assert_eq!(strategy["task_type"], "bug_fixing");

    let report = repo.json("report real-usage");
    assert_eq!(report["avg_execution_time_ms"], 30_000);
    assert_eq!(report["capture_coverage"]["commands_executed"], 1);
    assert_eq!(report["error_capture"]["notable_error_count"], 1);
    assert_eq!(report["error_capture"]["error_event_count"], 1);
}

#[test]
fn a_record_is_not_fresh_once_its_code_has_changed() {
    let repo = Repo::ledger();
    repo.text(&format!("memory add Amounts keep their sign --at {MONEY}#parse_amount"));
    let grades = || {
        let task = "Amounts keep their sign";
        let loaded = repo.json(&format!("resume {task}"))["loaded_context"].take();
        let graded = repo.json(&format!("report quality {task}"))["loaded_items"].take();
        json!([loaded[0]["staleness"], graded[0]["staleness_status"]])
    };
    assert_eq!(grades(), json!(["fresh", "fresh"]));
    repo.replace(MONEY, "else 1", "else +1");
    assert_eq!(grades(), json!(["possibly_stale", "possibly_stale"]));
}

#[test]
fn a_record_with_no_hash_of_its_code_goes_by_the_time_of_its_file() {
    let repo = Repo::ledger();
    let row = json!({"decision": "Amounts keep their sign", "related_paths": [MONEY], "timestamp": "2026-01-10T00:00:00Z"});
    repo.write(".aictx/continuity/decisions.jsonl", format!("{row}\n"));
    let repo = repo.at_time("2026-01-12T00:00:00Z");
    let written_on = |day: u64| {
        let file = std::fs::File::options().write(true).open(repo.path(MONEY)).unwrap();
        let new_year = std::time::UNIX_EPOCH + std::time::Duration::from_secs(1_767_225_600);
        file.set_modified(new_year + std::time::Duration::from_secs((day - 1) * 86_400)).unwrap();
        drop(file);
        let doctor = repo.aictx("doctor --json").output().unwrap().stdout;
        let item = repo.json("resume Amounts keep their sign")["loaded_context"][0].take();
        let is_fresh_to_doctor = String::from_utf8(doctor).unwrap().contains(r#"_status":"fresh""#);
        json!([item["staleness"], item["code"], is_fresh_to_doctor])
    };
    assert_eq!(written_on(9), json!(["fresh", "unchanged", true]));
    assert_eq!(written_on(11), json!(["possibly_stale", null, false]));
}

#[test]
fn steer_forbids_no_file_that_the_message_may_allow() {
    let repo = Repo::ledger();
    for (message, forbidden) in [
        (format!("Do not touch {MONEY} or {REPORT}"), json!([MONEY, REPORT])),
        (format!("Do not edit anything except {MONEY}"), Value::Null),
        (format!("Do not touch {MONEY}, edit {REPORT}"), Value::Null),
    ] {
        let reply = repo.json(&format!("steer {message}"));
        assert_eq!(reply["suggested_updates"]["forbidden_paths"], forbidden, "{message}");
    }
}
