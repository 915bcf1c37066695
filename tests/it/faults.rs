//! What cannot be read or written is named, and costs no more than itself.

use serde_json::json;

use crate::support::{MONEY, Repo};

#[test]
fn a_store_folder_that_cannot_be_listed_is_named() {
    let repo = Repo::ledger();
    repo.text("memory add --text 'Amounts are cents'");
    // Permissions do not stop root, and a file in the folder's place stops anyone.
    repo.write(".aictx/tasks", "");
    let is_named = |text: String| text.contains(".aictx/tasks is skipped");
    assert!(is_named(repo.json("memory list")["warnings"].to_string()));
    assert!(is_named(repo.json("resume --task 'Fix the rate'").to_string()));
    for line in ["task list", "doctor"] {
        let output = repo.aictx(line).output().unwrap();
        assert!(
            is_named(String::from_utf8([output.stdout, output.stderr].concat()).unwrap()),
            "{line}"
        );
    }
}

#[test]
fn a_store_that_cannot_be_written_still_answers_a_prompt() {
    let repo = Repo::ledger();
    repo.text(&format!("memory add --text 'parse_amount must strip spaces' --at {MONEY}:4"));
    repo.remove(".aictx/local/lock");
    repo.write(".aictx/local/lock/in-the-way", "");
    assert!(repo.chat("one").prompt("Make parse_amount strip spaces").contains("must strip"));
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "it needs /dev/full")]
fn run_fails_when_it_cannot_write_its_childs_output() {
    let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
    let output = Repo::ledger().aictx("run -- echo report").stdout(full).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("cannot write the output of echo"));
}

#[test]
fn folders_are_mapped_down_to_the_stated_depth() {
    let repo = Repo::ledger();
    let at_depth = |depth: usize| format!("{}zebrafish.py", "d/".repeat(depth));
    for depth in [64, 65, 400] {
        repo.write(&at_depth(depth), "def zebrafish(): pass\n");
    }
    let hits = repo.json("map query zebrafish");
    assert_eq!((hits.as_array().unwrap().len(), &hits[0]["path"]), (1, &json!(at_depth(64))));
}

#[test]
fn the_lists_of_two_patches_both_add() {
    let repo = Repo::ledger();
    repo.text("task start 'A goal'");
    repo.write("patch.json", r#"{"risks": ["one"], "next_action": "first"}"#);
    let task = repo.json(r#"task update --from-file patch.json --json-patch '{"risks": ["two"], "next_action": "second"}'"#);
    assert_eq!((&task["risks"], &task["next_action"]), (&json!(["one", "two"]), &json!("second")));
}
