//! Fixes that last, attempts that do not, and edits that undo a fix, with real git and `cargo test`.

use serde_json::{Value, json};

use crate::support::shop::{FAULT, LIB, TEST, TESTS, committed_bug, mend, red, shop};
use crate::support::{Client, Repo, strings};

const FIXED: &str = "1 ↺ fixed here: Keep the sign";
const UNDONE: &str = "1 ⚠ undoes a fix: Keep the sign";
/// Passes the one test, and is wrong for every other amount.
const STOPGAP: (&str, &str) = ("    sign * ", "    -sign * ");

fn lenses(repo: &Repo) -> Vec<String> {
    Client::start(repo).lenses(LIB)
}

/// The record of the fault itself, and not of what an attempt broke.
fn failure(repo: &Repo) -> Value {
    let is_it = |record: &Value| record["summary"].as_str().unwrap().contains("left: 150 ");
    repo.records("--kind failure").into_iter().find(is_it).unwrap()
}

/// The bug is mended and seen to pass, and nothing is committed.
fn mended() -> Repo {
    let repo = committed_bug();
    mend(&repo);
    assert!(repo.run(TEST).0);
    repo
}

fn fixed() -> Repo {
    let repo = mended();
    repo.commit("Keep the sign");
    repo
}

#[test]
fn a_fix_takes_the_words_of_its_commit_through_amend_rebase_and_squash() {
    let repo = mended();
    assert_eq!(lenses(&repo), ["1 ↺ fixed here: failed with 150 != -150"]);
    repo.git("switch -qc work");
    repo.commit("wip");
    assert_eq!(lenses(&repo), ["1 ↺ fixed here: failed with 150 != -150"]);
    repo.git("commit -q --amend -m 'Keep the sign'");
    assert_eq!(lenses(&repo), [FIXED]);

    repo.git("switch -q main");
    assert_eq!(lenses(&repo), [""; 0]);
    repo.replace(LIB, "    1\n", "    2\n");
    repo.commit("Other work");
    repo.git("rebase -q main work");
    assert_eq!(lenses(&repo), [FIXED]);
    repo.git("switch -q main");
    repo.git("merge -q --squash work");
    repo.commit("Read negative amounts");
    repo.git("branch -qD work");
    assert_eq!(lenses(&repo), ["1 ↺ fixed here: Read negative amounts"]);
    assert_eq!(
        (&failure(&repo)["attempts"], Client::start(&repo).lenses(TESTS).len()),
        (&json!([]), 0)
    );
}

#[test]
fn a_slip_leaves_no_lens_and_no_warning_and_a_bug_that_a_new_test_found_does() {
    let repo = shop();
    red(&repo);
    mend(&repo);
    assert!(repo.run(TEST).0);
    repo.replace(LIB, FAULT.0, FAULT.1);
    assert_eq!(lenses(&repo), [""; 0]);
    assert!(repo.run(TEST).1.contains("seen before"));
    mend(&repo);

    repo.append(TESTS, "#[test]\nfn two() {\n    assert_eq!(shop::unrelated(), 2);\n}\n");
    assert!(!repo.run(TEST).0);
    repo.replace(LIB, "    1\n", "    // It counts from two.\n    2\n");
    assert!(repo.run(TEST).0);
    repo.commit("Count from two");
    assert_eq!(lenses(&repo), ["6 ↺ fixed here: Count from two"]);
    assert_eq!(repo.records("--kind failure")[0]["fix"]["excerpt"], "- 1\n+ 2");
}

#[test]
fn what_was_taken_back_is_an_attempt_and_never_the_fix() {
    let repo = committed_bug();
    let bug = repo.read(LIB);
    for (attempt, passes) in [("    2 * sign * ", false), (STOPGAP.1, true)] {
        repo.write(LIB, bug.replace(STOPGAP.0, attempt));
        assert_eq!(repo.run(TEST).0, passes);
    }
    repo.write(LIB, &bug);
    assert_eq!(repo.json("overview")["open_failures"], 1);
    assert_eq!(lenses(&repo), ["1 ✗ 1 test fails: 150 != -150"]);
    repo.replace(LIB, "    let sign", "    dbg!(text);\n    let sign");
    repo.run(TEST);
    repo.write(LIB, &bug);
    mend(&repo);
    assert!(repo.run(TEST).0);
    repo.commit("Keep the sign");

    let record = failure(&repo);
    assert_eq!(record["fix"]["excerpt"].as_str().unwrap().lines().count(), 2);
    let attempts = strings(&record["attempts"], "excerpt");
    assert!(attempts.len() == 2 && attempts.concat().contains("+ -sign * "), "{attempts:?}");
    let chat = repo.chat("a");
    let told = chat.edit(LIB, STOPGAP.0, STOPGAP.1);
    assert!(told.contains("this edit was made before") && !told.contains("undoes"), "{told}");
    let told = chat.edit(LIB, FAULT.0, FAULT.1);
    assert!(told.contains("undoes a fix") && told.contains("left: 150 right"), "{told}");
}

#[test]
fn a_stash_or_a_switch_takes_nothing_back() {
    let repo = mended();
    repo.git("stash -q");
    assert_eq!((repo.statuses(), lenses(&repo).len()), (vec!["resolved".to_owned()], 0));
    repo.git("stash pop -q");
    repo.git("switch -qc work");
    repo.commit("Keep the sign");
    repo.git("switch -q main");
    assert_eq!(
        (repo.statuses(), &failure(&repo)["attempts"]),
        (vec!["resolved".to_owned()], &json!([]))
    );
    repo.git("switch -q work");
    assert_eq!(lenses(&repo), [FIXED]);
}

#[test]
fn a_revert_or_a_reset_takes_a_committed_fix_back_and_its_return_restores_it() {
    let repo = fixed();
    assert_eq!(lenses(&repo), [FIXED]);
    repo.git("reset -q --hard HEAD~");
    assert_eq!(repo.statuses(), ["open"]);
    repo.git("reset -q --hard ORIG_HEAD");
    assert_eq!((lenses(&repo), &failure(&repo)["attempts"]), (vec![FIXED.to_owned()], &json!([])));

    repo.git("revert -n HEAD");
    repo.git("commit -q -m 'Revert \"Keep the sign\"' -m 'It broke refunds.'");
    let record = failure(&repo);
    assert_eq!((&record["status"], &record["fix"]), (&json!("open"), &Value::Null));
    assert_eq!(record["attempts"][0]["reason"], "It broke refunds.");
}

#[test]
fn undoing_a_fix_warns_while_it_is_typed_and_until_it_is_committed() {
    let repo = fixed();
    let mut client = Client::start(&repo);
    client.open(LIB);
    let column = repo.read(LIB).lines().nth(1).unwrap().find("-1 }").unwrap() as u32;
    client.edit(LIB, (1, column), (1, column + 1), "");
    assert_eq!(client.lenses(LIB), [UNDONE]);
    client.edit(LIB, (1, column), (1, column), "2");
    assert_eq!(client.lenses(LIB), [FIXED]);
    client.close(LIB);

    repo.replace(LIB, FAULT.0, FAULT.1);
    assert_eq!(client.lenses(LIB), [UNDONE]);
    repo.commit("Simplify again");
    assert_eq!(client.lenses(LIB), [""; 0]);
    assert_eq!(failure(&repo)["fix"]["summary"], "Keep the sign");
}

#[test]
fn a_fix_that_only_git_knows_is_guarded_too() {
    let repo = shop();
    let guard = "    if text.is_empty() {\n        return 0;\n    }\n";
    repo.replace(LIB, "    let sign", &format!("{guard}    let sign"));
    repo.commit("Fix a panic on empty text");
    repo.replace(LIB, "    1\n", "    2\n");
    repo.commit("Fix what clippy says");
    repo.text("init --agent none");
    let chat = repo.chat("a");
    assert_eq!(chat.edit(LIB, "    2\n", "    1\n") + &chat.edit(LIB, "return 0", "return 1"), "");
    let told = chat.edit(LIB, &guard.replace('0', "1"), "");
    assert!(told.contains("undoes a fix") && told.contains("Fix a panic on empty text"), "{told}");
    assert_eq!(lenses(&repo), ["1 ⚠ undoes a fix: Fix a panic on empty text"]);
    repo.git("checkout -q -- src");
    repo.git("switch -qc older HEAD~2");
    assert_eq!(lenses(&repo), [""; 0]);
}

#[test]
fn a_rejected_edit_is_told_with_its_reason_and_is_no_strategy() {
    let repo = shop();
    repo.text("init --agent none");
    let chat = repo.chat("first");
    chat.prompt("Make parse accept spaces");
    chat.edit(TESTS, "\"-150\"", "\"-150 \"");
    chat.edit(LIB, "text.trim_start", "text.replace(' ', \"\").trim_start");
    chat.ran(
        "cargo test",
        "test result: ok. 1 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out",
    );
    chat.stop("Removed the spaces.");
    assert_eq!(lenses(&repo), ["1 ✓ worked before: Make parse accept spaces"]);
    chat.prompt("No, a space inside a number must stay an error. Revert it.");
    repo.git("checkout -q src");
    chat.stop("Reverted.");

    assert_eq!(lenses(&repo), [""; 0]);
    let told = repo.chat("second").prompt("Make parse accept spaces");
    assert!(told.contains("tried and taken back") && told.contains("must stay an error"), "{told}");
    assert!(!told.contains("strategy"), "{told}");
    let avoid = &repo.json("resume --task 'Make parse accept spaces'")["capsule"]["avoid"];
    assert!(avoid[0].as_str().unwrap().contains("must stay an error"));
}

#[test]
fn one_task_leaves_one_lens_on_the_function_that_it_fixed() {
    let repo = committed_bug();
    repo.text("resume --task 'Make unrelated right'");
    mend(&repo);
    repo.replace(LIB, "    1\n", "    let one = 1;\n    one\n");
    repo.write("CHANGES.md", "# Changes\n\n- Signs are kept.\n");
    assert!(repo.run(TEST).0);
    repo.text("finalize --status success --summary 'Gave minus its sign'");
    assert_eq!(lenses(&repo), ["1 ✓ worked before: Make unrelated right"]);
    assert_eq!(Client::start(&repo).lenses("CHANGES.md"), [""; 0]);
    assert_eq!(failure(&repo)["fix"]["summary"], "Gave minus its sign");
}

#[test]
fn a_goal_lapses_when_it_is_left_or_merged_and_not_while_it_is_worked_on() {
    let goal_of = |repo: &Repo, summary: &str| {
        repo.replace(LIB, "() -> u8 {\n", "() -> u8 {\n    step();\n");
        repo.text(&format!("finalize --status success --summary {summary}"));
        repo.records("--kind handoff")[0]["task"].clone()
    };
    let repo = shop();
    let at = |time: &str| repo.at_time(&format!("2026-01-{time}:00:00Z"));
    at("01T08").text("resume --task Long");
    at("01T18").run(TEST);
    assert_eq!(goal_of(&at("02T04"), "First"), "Long");
    at("03T08").text("resume --task Forgotten");
    at("04T08").run("cargo test --no-run");
    assert_eq!(goal_of(&at("04T09"), "Second"), "Second");

    for steps in [&["merge -q work"][..], &["merge -q --squash work", "commit -qm Squashed"]] {
        let repo = shop();
        repo.text("resume --task Merged");
        repo.git("switch -qc work");
        repo.replace(LIB, FAULT.0, "{ -2 }");
        repo.commit("Work");
        repo.git("switch -q main");
        steps.iter().for_each(|step| drop(repo.git(step)));
        assert_eq!(goal_of(&repo, "Third"), "Third");
        assert_eq!(lenses(&repo), ["6 ✓ done before: Third"]);
    }
}

#[test]
fn a_branch_keeps_its_handoff_behind_many_of_another() {
    let repo = shop();
    repo.text("finalize --status failure --task Main --summary 'Half done'");
    repo.git("switch -qc other");
    (0..22).for_each(|n| drop(repo.text(&format!("memory add --kind handoff --text Other{n}"))));
    repo.git("switch -q main");
    assert_eq!(repo.json("overview")["last_handoff"]["summary"], "Half done");
}

#[test]
fn an_unrelated_edit_is_not_the_fix_if_the_test_was_changed_too() {
    let repo = committed_bug();
    repo.replace(TESTS, "), -150)", "), 150)");
    repo.replace(LIB, "    1\n", "    2\n");
    assert!(repo.run(TEST).0);
    repo.commit("Drop the sign");
    assert_eq!((&failure(&repo)["fix"]["symbols"], lenses(&repo).len()), (&json!(["negative"]), 0));
}

#[test]
fn a_run_on_a_commit_before_the_fix_does_not_reopen_the_failure() {
    let repo = fixed();
    assert_eq!(lenses(&repo), [FIXED]);
    repo.git("switch -q --detach HEAD~");
    assert!(!repo.run(TEST).0);
    assert_eq!(lenses(&repo), ["1 ✗ 1 test fails: 150 != -150"]);
    repo.git("switch -q main");
    assert_eq!(lenses(&repo), [FIXED]);
    assert_eq!(repo.statuses(), ["resolved"]);
}

#[test]
fn undoing_a_fix_to_a_constant_warns() {
    let repo = shop();
    repo.append(LIB, "\nconst RATE: u8 = 3;\n");
    repo.commit("Add a rate");
    repo.replace(LIB, "u8 = 3", "u8 = 1");
    repo.commit("Fix the rate");
    repo.text("init --agent none");
    let told = repo.chat("a").edit(LIB, "u8 = 1", "u8 = 3");
    assert!(told.contains("undoes a fix") && told.contains("Fix the rate"), "{told}");
}

#[test]
fn forgotten_work_leaves_no_attempt() {
    let repo = shop();
    repo.text("resume --task 'Count from two'");
    repo.replace(LIB, "    1\n", "    2\n");
    repo.text("finalize --status success --summary Done");
    repo.text(&format!("memory forget {}", strings(&json!(repo.records("")), "id").join(" ")));
    repo.git("checkout -q src");
    assert_eq!(repo.records(""), [Value::Null; 0]);
}

#[test]
fn a_fix_that_a_merge_replaces_with_another_is_no_attempt() {
    let repo = committed_bug();
    repo.git("switch -qc theirs");
    repo.replace(LIB, STOPGAP.0, STOPGAP.1);
    repo.commit("Turn the sign");
    repo.git("switch -q main");
    assert!(!repo.run(TEST).0);
    mend(&repo);
    assert!(repo.run(TEST).0);
    repo.commit("Keep the sign");
    repo.git("merge -q -s ours --no-commit theirs");
    repo.git(&format!("checkout theirs -- {LIB}"));
    repo.commit("Merge");
    assert!(repo.run(TEST).0);
    let record = failure(&repo);
    assert_eq!(record["attempts"], json!([]), "{record}");
    assert_eq!(record["fix"]["summary"], "Keep the sign");
}

#[test]
fn a_fault_that_is_committed_after_it_failed_gets_a_fix_in_the_words_of_its_commit() {
    for is_tested_before_commit in [true, false] {
        let repo = shop();
        red(&repo);
        repo.commit("Simplify");
        mend(&repo);
        if is_tested_before_commit {
            assert!(repo.run(TEST).0);
        }
        repo.commit("Keep the sign");
        assert!(repo.run(TEST).0);
        assert_eq!(failure(&repo)["fix"]["summary"], "Keep the sign");
        assert_eq!(lenses(&repo), [FIXED]);
    }
}
