//! A store that is shared through git: merges, work trees and compaction.

use serde_json::json;

use crate::support::{MONEY, REPORT, Repo};

fn shared() -> Repo {
    let repo = Repo::ledger();
    repo.text("init --portable-continuity");
    repo.commit("Share the records");
    repo
}

fn failure_id(repo: &Repo) -> String {
    repo.records("--kind failure")[0]["id"].as_str().unwrap().to_owned()
}

#[test]
fn two_clones_merge_or_rebase_with_no_conflict_and_no_loss() {
    for pull in ["--rebase", "--no-rebase --no-edit"] {
        let first = shared();
        first.text("task start Goal");
        first.text(&format!(
            "finalize --status failure --task Other --summary Broke --files-edited {MONEY}"
        ));
        first.commit("Begin");
        let second = first.cloned("second");
        for (repo, name) in [(&first, "one"), (&second, "two")] {
            repo.text(&format!(
                r#"task update --json-patch '{{"verified": ["{name}"], "next_action": "{name}"}}'"#
            ));
            repo.text(&format!("memory add --kind decision --text {name}"));
            repo.text(&format!("memory resolve {} --summary {name}", failure_id(repo)));
            repo.text(&format!(
                "finalize --status success --task {name} --summary Done --files-edited {REPORT}"
            ));
            repo.commit(name);
        }
        second.git(&format!("pull -q {pull}"));
        first.git("pull -q --ff-only ../second main");
        assert_eq!(first.json("memory list"), second.json("memory list"));
        assert_eq!(first.json("task show goal"), second.json("task show goal"));
        assert_eq!((first.records("").len(), first.statuses()), (8, vec!["resolved".into()]));
        assert_eq!(first.json("task show goal")["verified"].as_array().unwrap().len(), 2);
        assert_eq!(second.git("status --porcelain"), "");
    }
}

#[test]
fn neither_a_reset_nor_a_checkout_loses_a_record() {
    let repo = Repo::ledger();
    repo.text("memory add --text before");
    repo.text("init --portable-continuity");
    repo.commit("Share");
    repo.text("memory add --text during");
    repo.text("task start Goal");
    repo.git("reset -q --hard");
    repo.git("clean -qfd");
    repo.git("checkout -q HEAD^");
    repo.text("memory add --text detached");
    repo.git("checkout -q main");
    assert_eq!(repo.summaries("memory list"), ["detached", "during", "before"]);
    assert_eq!(repo.json("task show goal")["goal"], "Goal");
}

#[test]
fn a_red_run_dirties_nothing_until_finalize_shares_it() {
    let repo = shared();
    repo.run("sh -c 'echo first; exit 2'");
    repo.text(&format!("memory forget {}", failure_id(&repo)));
    repo.commit("Forget");
    repo.run("sh -c 'echo second; exit 2'");
    repo.text("resume --task Goal");
    assert_eq!(repo.git("status --porcelain"), "");
    repo.text("finalize --status success --summary Stopped");
    repo.commit("Share");
    let clone = repo.cloned("other");
    assert_eq!(clone.summaries("memory list --kind failure"), ["second"]);
    assert!(!clone.read(".aictx/failure_memory/failure_patterns.jsonl").contains("first"));
}

#[test]
fn a_linked_work_tree_shares_into_its_own_logs() {
    let repo = shared();
    repo.git("worktree add -q ../linked");
    let linked = repo.beside("linked");
    linked.text("memory add --text linked");
    assert_eq!(
        [repo.git("status --porcelain"), linked.git("status --porcelain")],
        ["", "?? .aictx/records/events.jsonl\n"]
    );
    repo.git("worktree remove --force ../linked");
    assert_eq!(repo.summaries("memory list"), ["linked"]);
}

#[test]
fn a_submodule_has_its_own_store_and_a_moved_repository_keeps_its_records() {
    let repo = Repo::ledger();
    let library = repo.cloned("library");
    repo.git(&format!(
        "-c protocol.file.allow=always submodule add -q {} inner",
        library.root.display()
    ));
    repo.inside("inner/src").text("memory add --text inner --at ledger/money.py:4");
    repo.text(&format!("memory add --text outer --at {MONEY}:4"));
    let before = repo.json("memory list");
    let old_path = json!({"decision": "absolute", "related_paths": [repo.path(REPORT)]});
    let moved = repo.beside("renamed");
    std::fs::rename(&repo.root, &moved.root).unwrap();
    assert_eq!(
        (moved.json("memory list"), moved.inside("inner").summaries("memory list")),
        (before, vec!["inner".into()])
    );
    moved.write(".aictx/continuity/decisions.jsonl", old_path.to_string());
    assert_eq!(moved.summaries(&format!("why {REPORT}")), ["absolute"]);
}

#[test]
fn init_and_clean_touch_only_their_own_blocks() {
    let (ignored, attributes) = ("*.log\r\n.aictx/\r\n# mine", "*.png binary\n");
    let repo = Repo::with(&[
        (".gitignore", ignored),
        (".gitattributes", attributes),
        (".aictx/tasks/threads/old.json", "{}"),
    ]);
    repo.git("add -f .aictx");
    assert!(repo.text("init --yes --portable-continuity").contains("git rm --cached"));
    assert!(
        repo.read(".gitignore").starts_with(ignored)
            && repo.read(".gitattributes").starts_with(attributes)
    );
    assert_eq!(repo.json("init")["changed"], json!([]));
    assert!(repo.git("status --porcelain -uall").contains("?? .aictx/continuity/portability.json"));
    assert!(repo.error("init --portable-continuity --no-gitignore", 2).contains("contradicts"));

    let refused = repo.aictx("clean").output().unwrap();
    assert!(
        !refused.status.success()
            && String::from_utf8(refused.stdout).unwrap().contains("remove .aictx")
            && repo.path(".aictx").exists()
    );
    assert_eq!(repo.json("clean --yes")["updated"], json!([".gitignore", ".gitattributes"]));
    assert_eq!(
        (repo.read(".gitignore"), repo.read(".gitattributes"), repo.path(".aictx").exists()),
        (ignored.into(), attributes.into(), false)
    );
}

#[test]
fn compacting_takes_out_repeats_secrets_and_forgotten_text_alone() {
    let repo = shared();
    let (handoffs, failures, decisions) = (
        ".aictx/continuity/handoffs.jsonl",
        ".aictx/failure_memory/failure_patterns.jsonl",
        ".aictx/continuity/decisions.jsonl",
    );
    let rows: String = (0..600)
        .map(|n| format!("{{\"summary\": \"row {n}\", \"extra\": {{\"kept\": true}}}}\n"))
        .collect();
    repo.write(handoffs, rows.repeat(2));
    repo.write(failures, r#"{"failure_id": "failure::password_swordfish", "signature": "password_swordfish", "error_text": "password=swordfish"}"#);
    repo.write(decisions, "{\"decision\": \"d\"}\n{\"decision\": \"d\"}\n=======\n");
    repo.text(&format!("memory resolve {}", failure_id(&repo)));
    let regretted = repo.json("memory add --text regrettable");
    let events = repo.read(".aictx/records/events.jsonl");
    repo.text(&format!("memory forget {}", regretted["id"].as_str().unwrap()));
    let (before, invalid) = (repo.json("memory list --limit 999"), repo.read(decisions));

    let status = repo.text("portability status --json");
    assert!(status.contains(r#""field":"error_text""#) && !status.contains("swordfish"));
    assert_eq!(repo.json("portability compact")["changed"], false);
    assert_eq!(repo.json("portability compact --apply")["blocked_by_invalid_rows"], true);
    assert_eq!((repo.read(handoffs), repo.read(decisions)), (rows, invalid));
    for (path, content) in repo.files_under(".aictx") {
        assert!(
            !["swordfish", "regrettable"]
                .iter()
                .any(|text| String::from_utf8_lossy(&content).contains(text)),
            "{}",
            path.display()
        );
    }
    repo.append(".aictx/records/events.jsonl", events);
    assert_eq!(repo.json("memory list --limit 999"), before, "the tombstone outlives the text");
}

#[test]
fn doctor_names_each_fix_and_writes_nothing() {
    let repo = Repo::ledger_with_store("7.0.1");
    repo.write("src/.aictx/continuity/handoffs.jsonl", "");
    let before = repo.files_under("");
    let text = repo.text("doctor --release-readiness");
    assert!(
        text.contains("src/.aictx is a stray store")
            && text.contains("fix: run `aictx init --portable-continuity`"),
        "{text}"
    );
    assert_eq!(repo.files_under(""), before);
    repo.append(".aictx/continuity/decisions.jsonl", "torn");
    let output = repo.aictx("doctor").output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8(output.stdout).unwrap().contains("decisions.jsonl:3"));
}

#[test]
fn a_store_that_cannot_be_written_can_still_be_read() {
    let repo = Repo::ledger();
    repo.text("memory add --text 'Amounts are cents'");
    // Permissions do not bind root, so folders stand in the way of the locks.
    for lock in [".aictx/local/lock", ".aictx/cache/records/lock"] {
        repo.remove(lock);
        repo.write(&format!("{lock}/x"), "");
    }
    assert!(repo.error("memory add --text other", 1).contains("cannot write"));
    assert_eq!(
        repo.json("resume --task 'amounts in cents'")["loaded_context"][0]["summary"],
        "Amounts are cents"
    );
}

#[test]
fn folding_ignores_order_repeats_and_the_cache() {
    let repo = Repo::ledger();
    repo.text("task start Goal");
    let mut random = fastrand::Rng::with_seed(11);
    for step in 0..60 {
        let (n, ids) = (random.u8(..3), crate::support::strings(&repo.records("").into(), "id"));
        let id = random.choice(&ids).cloned().unwrap_or_default();
        let line = match random.u8(..7) {
            0 | 1 => format!(
                "finalize --status failure --task t{n} --summary s --error e{}",
                random.u8(..3)
            ),
            2 => format!(
                "finalize --status success --task t{n} --summary s{step} --files-edited {MONEY}"
            ),
            3 => format!("memory resolve '{id}' --summary s{step}"),
            4 => format!("memory forget '{id}'"),
            5 => format!(
                r#"task update --json-patch '{{"next_action": "a{step}", "risks": ["r{n}"]}}'"#
            ),
            _ => format!("memory add --kind finding --text f{step}"),
        };
        // Clocks of different machines disagree, and tie.
        repo.at_time(&format!("2026-01-01T00:00:0{}Z", random.u8(..4)))
            .aictx(&line)
            .output()
            .unwrap();
    }
    let state = || [repo.json("memory list --limit 999"), repo.json("task show goal")];
    let expected = state();
    assert!(expected[0]["total"].as_u64() > Some(10));
    let mut logs = repo.files_under(".aictx");
    logs.retain(|(path, _)| path.extension().is_some_and(|extension| extension == "jsonl"));
    for _ in 0..8 {
        let mut rest = Vec::new();
        for (path, content) in &logs {
            let lines = content.split_inclusive(|byte| *byte == b'\n');
            let mut lines: Vec<&[u8]> =
                lines.flat_map(|line| vec![line; random.usize(1..3)]).collect();
            random.shuffle(&mut lines);
            let (early, late) = lines.split_at(random.usize(..=lines.len()));
            std::fs::write(path, early.concat()).unwrap();
            rest.push((path, late.concat()));
        }
        repo.text("memory list");
        rest.iter().for_each(|(path, late)| repo.append(path.to_str().unwrap(), late));
        assert_eq!(state(), expected, "with a cache that grew row by row");
        repo.remove(".aictx/cache");
        assert_eq!(state(), expected);
    }
}

#[test]
fn compacting_renames_a_task_whose_id_holds_a_secret() {
    let repo = Repo::ledger();
    let id = "deploy-password-swordfish";
    repo.write(
        &format!(".aictx/tasks/threads/{id}.json"),
        json!({"task_id": id, "goal": "Deploy password=swordfish"}).to_string(),
    );
    repo.write(".aictx/tasks/active.json", json!({"active_task_id": id}).to_string());
    repo.text("portability compact --apply");
    assert_eq!(repo.json("task status")["goal"], "Deploy password=[redacted:secret]");
    for (path, content) in repo.files_under(".aictx") {
        assert!(
            !format!("{path:?}{}", String::from_utf8_lossy(&content)).contains("swordfish"),
            "{}",
            path.display()
        );
    }
}

#[test]
fn compacting_leaves_words_that_are_a_tasks_id_and_erases_the_users_forgotten_text() {
    let repo = Repo::ledger();
    repo.text("task start 'password=swordfish leaked' --task-id rotate");
    repo.text("memory add --text 'rotate logs daily'");
    let id = repo.json("memory add --scope user --text Regretted")["id"].take();
    repo.text(&format!("memory forget {id}"));
    repo.text("portability compact --apply");
    assert_eq!(repo.summaries("memory list"), ["rotate logs daily"]);
    assert_eq!(repo.json("task status")["task_id"], "rotate");
    assert!(!repo.beside("home").read(".aictx/records/events.jsonl").contains("Regretted"));
}
