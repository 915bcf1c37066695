//! Which code a failure is blamed on, and where it shows, with a real `cargo test`.

use serde_json::{Value, json};

use crate::support::shop::{FAULT, LIB, TEST, TESTS, committed_bug, mend, red, shop};
use crate::support::{Client, Repo, strings};

const TWO_TESTS: &str = "#[test]\nfn large() {\n    assert_eq!(parse(\"-9000\"), -9000);\n}\n";
const FAILS: &str = "1 ✗ 1 test fails: 150 != -150";

fn lenses(repo: &Repo, path: &str) -> Vec<String> {
    Client::start(repo).lenses(path)
}

fn open_failures(repo: &Repo) -> Value {
    repo.json("overview")["open_failures"].clone()
}

/// The test prints its result through a helper, which the failing line calls.
fn with_bystander() -> Repo {
    let repo = shop();
    repo.append(LIB, "\npub fn show(cents: i64) -> String {\n    cents.to_string()\n}\n");
    let test = "let cents = parse(\"-150\");\n    assert_eq!(shop::show(cents), \"-150\");";
    repo.replace(TESTS, "assert_eq!(parse(\"-150\"), -150);", test);
    repo.commit("Show amounts");
    repo
}

#[test]
fn the_suspect_is_what_changed_since_the_last_pass_whoever_changed_it() {
    let upstream = with_bystander();
    let repo = upstream.cloned("mine");
    repo.replace(LIB, "cents.to_string()", "format!(\"{cents}\")");
    assert!(repo.run(TEST).0);
    upstream.replace(LIB, FAULT.0, FAULT.1);
    upstream.replace(LIB, "    1\n", "    2\n");
    upstream.commit("Simplify");
    repo.git("pull -q --rebase --autostash");
    assert!(!repo.run(TEST).0);
    assert_eq!(lenses(&repo, LIB), ["1 ✗ 1 test fails: \"150\" != \"-150\""]);
    let story = repo.text("why src/money.rs:1");
    assert!(
        story.contains("suspect: parse, changed since the test last passed; or else unrelated\n"),
        "{story}"
    );
}

#[test]
fn on_a_tie_the_lens_is_on_the_test_alone_and_the_story_names_the_candidates() {
    let repo = with_bystander();
    repo.replace(LIB, "cents.to_string()", "format!(\"{cents}\")");
    red(&repo);
    assert_eq!((lenses(&repo, LIB).len(), lenses(&repo, TESTS).len()), (0, 1));
    assert!(repo.text("why tests/money.rs").contains("candidates: "));
}

#[test]
fn one_cause_is_one_item_everywhere_and_is_resolved_as_one() {
    let repo = shop();
    repo.append(TESTS, TWO_TESTS);
    repo.commit("Test more");
    red(&repo);
    repo.run(TEST);
    let shown = lenses(&repo, LIB);
    assert!(shown.len() == 1 && shown[0].starts_with("1 ✗ 2 tests fail: "), "{shown:?}");
    let items = &repo.json("resume --task 'Mend parse'")["loaded_context"];
    assert_eq!((items.as_array().unwrap().len(), &items[0]["tests"]), (1, &json!(2)));
    let told = repo.chat("new").send("SessionStart", json!({"source": "startup"}));
    assert!(told.lines().count() == 2 && told.contains("open failure of 2 tests"), "{told}");
    assert_eq!(open_failures(&repo), 2);

    let records = repo.records("--kind failure");
    let ids = strings(&records.clone().into(), "id");
    assert_eq!(records[0]["incident"], records[1]["incident"]);
    assert!(repo.error(&format!("memory resolve {} nothing", ids[0]), 1).contains("nothing"));
    assert_eq!(repo.statuses(), ["open"; 2]);
    let resolved = repo.json(&format!("memory resolve {}", records[0]["incident"]));
    assert_eq!(strings(&resolved["records"], "status"), ["resolved"; 2]);
    let forgotten = repo.json(&format!("memory forget {}", ids.join(" ")));
    assert_eq!((strings(&forgotten["records"], "id"), repo.statuses().len()), (ids, 0));
}

#[test]
fn a_failure_shows_only_where_its_code_is() {
    let repo = shop();
    red(&repo);
    repo.git("stash -q");
    assert_eq!((lenses(&repo, LIB).len(), lenses(&repo, TESTS).len()), (0, 0));
    assert_eq!(
        (open_failures(&repo), &repo.records("")[0]["confirmed"]),
        (json!(0), &json!(false))
    );
    assert_eq!(repo.json("resume --task 'Mend parse'")["loaded_context"], json!([]));
    repo.git("stash pop -q");
    repo.git("switch -qc theirs");
    repo.commit("Simplify");
    repo.run(TEST);
    assert_eq!(lenses(&repo, LIB), [FAILS]);
    repo.git("switch -q main");
    assert_eq!((lenses(&repo, LIB).len(), lenses(&repo, TESTS).len()), (0, 0));
    repo.git("merge -q --squash theirs");
    repo.commit("Squashed");
    assert_eq!(lenses(&repo, LIB), [FAILS]);
}

#[test]
fn an_edit_leaves_a_question_and_its_commit_is_done_before_until_the_test_fails_again() {
    let repo = committed_bug();
    repo.replace(LIB, "'-') { 1 }", "'-') { 2 }");
    assert_eq!(lenses(&repo, LIB), ["1 ? 1 test failed before this edit: 150 != -150"]);
    assert_eq!(open_failures(&repo), 0);
    repo.commit("Double it");
    assert_eq!(lenses(&repo, LIB), ["1 ✓ done before: Double it"]);
    assert_eq!(lenses(&repo.at_time("2030-01-01T00:00:00Z"), LIB), ["1 ✓ done before: Double it"]);
    assert!(!repo.run(TEST).0);
    assert_eq!(lenses(&repo, LIB), ["1 ✗ 1 test fails: 300 != -150"]);
    repo.git("checkout -q HEAD~2 -- src");
    repo.commit("Keep the sign");
    assert!(repo.run(TEST).0);
    assert_eq!(lenses(&repo, LIB), ["1 ↺ fixed here: Keep the sign"]);
}

#[test]
fn a_commit_to_other_code_leaves_a_failure_open() {
    let repo = committed_bug();
    repo.replace(LIB, "    1\n", "    2\n");
    repo.commit("Other work");
    assert_eq!(lenses(&repo, LIB), [FAILS]);
}

#[test]
fn a_fix_below_the_function_that_a_new_test_calls_ends_the_red_lens() {
    let repo = shop();
    repo.append(
        LIB,
        "\npub fn double(n: u8) -> u8 {\n    times(n)\n}\n\nfn times(n: u8) -> u8 {\n    n\n}\n",
    );
    repo.git("add -A");
    repo.git("commit -q --amend -m Start");
    (0..3).for_each(|_| drop(repo.git("commit -q --allow-empty -m Later")));
    repo.append(TESTS, "#[test]\nfn four() {\n    assert_eq!(shop::double(2), 4);\n}\n");
    assert!(!repo.run(TEST).0);
    assert_eq!(lenses(&repo, LIB), ["10 ✗ 1 test fails: 2 != 4"]);
    repo.replace(LIB, "    n\n", "    n * 2\n");
    repo.commit("Multiply");
    assert_eq!(lenses(&repo, LIB), ["14 ✓ done before: Multiply"]);
}

#[test]
fn the_same_bug_is_known_in_a_new_test_and_a_bland_message_elsewhere_is_not() {
    let repo = shop();
    repo.append(TESTS, "#[test]\nfn one() {\n    assert_eq!(shop::unrelated(), 1);\n}\n");
    repo.replace(LIB, "    1\n", "    2\n");
    repo.commit("Count");
    repo.run(TEST);
    repo.replace(LIB, "    2\n", "    1\n");
    repo.run(TEST);
    repo.commit("Start from one");

    repo.append(TESTS, "#[test]\nfn other() {\n    assert_eq!(parse(\"2\"), 1);\n}\n");
    assert_eq!(repo.run(&format!("{TEST} other")), (false, String::new()));
    repo.append(TESTS, "#[test]\nfn ten() {\n    assert_eq!(shop::unrelated() * 10, 10);\n}\n");
    repo.replace(LIB, "    1\n", "    2\n");
    assert!(repo.run(&format!("{TEST} ten")).1.contains("fix: Start from one (unrelated in"));
}

#[test]
fn a_cut_message_joins_the_full_record_in_either_order() {
    let cut = "F\n=== short test summary info ===\nFAILED test_a.py::test_a - ValueError: not a...\n1 failed in 0.01s\n";
    let full = cut.replace("not a...", "not a price");
    for outputs in [[cut, &full], [&full, cut]] {
        let repo = Repo::with(&[("test_a.py", "def test_a():\n    int('x')\n")]);
        for output in outputs {
            repo.write("../log", output);
            repo.text("observe --command pytest --exit-code 1 --output ../log");
        }
        assert_eq!(repo.summaries("memory list"), ["ValueError: not a price"]);
    }
}

#[test]
fn a_change_in_a_submodule_is_no_flakiness() {
    let inner = shop();
    let repo = inner.cloned("outer");
    repo.git(&format!(
        "-c protocol.file.allow=always submodule -q add {} inner",
        inner.root.display()
    ));
    repo.write(
        "src/lib.rs",
        "#[path = \"../inner/src/money.rs\"]\nmod money;\npub use money::*;\n",
    );
    repo.commit("Use the library");
    let library = repo.inside("inner");
    library.replace(LIB, FAULT.0, FAULT.1);
    assert!(!repo.run(TEST).0);
    mend(&library);
    assert!(repo.run(TEST).0);
    assert_eq!(repo.statuses(), ["resolved"]);
}

#[test]
fn in_a_large_repository_a_hook_leaves_the_baseline_of_a_pass_to_another_process() {
    let repo = Repo::ledger();
    (0..600).for_each(|n| repo.write(&format!("data/a-file-with-a-long-name-{n}.txt"), ""));
    repo.commit("Add data");
    repo.text("init --agent none");
    repo.chat("a").pass();
    let waiting = repo.files_under(".aictx/local/passes-waiting");
    let id = waiting[0].0.file_name().unwrap().to_str().unwrap();
    assert_eq!(repo.json(&format!("internal pass {id}"))["noted"], true);
    repo.replace("src/ledger/money.py", "sign = -1 if", "sign = +1 if");
    repo.chat("a").fail();
    assert!(repo.text("memory list").contains("parse_amount, changed since the test last passed"));
    repo.commit("Simplify");
    std::fs::remove_dir_all(waiting[0].0.parent().unwrap().with_file_name("passes")).unwrap();
    assert_eq!(repo.json(&format!("internal pass {id}"))["noted"], false);
}

#[test]
fn an_edit_that_the_test_plainly_does_not_use_is_not_blamed_for_an_old_bug() {
    let repo = shop();
    repo.replace(LIB, FAULT.0, FAULT.1);
    repo.git("commit -qa --amend -m Start");
    repo.replace(LIB, "    1\n", "    2\n");
    assert!(!repo.run(TEST).0);
    assert_eq!(lenses(&repo, LIB), [FAILS]);
}

#[test]
fn a_failure_stays_on_the_branch_that_has_no_fix() {
    let repo = committed_bug();
    repo.git("switch -qc work");
    repo.git("commit -q --allow-empty -m Later");
    assert!(!repo.run(TEST).0);
    repo.git("switch -q main");
    assert_eq!(lenses(&repo, LIB), [FAILS]);
    repo.git("switch -q work");
    mend(&repo);
    repo.commit("Keep the sign");
    assert_eq!(lenses(&repo, LIB), ["1 ✓ done before: Keep the sign"]);
    repo.git("switch -q main");
    assert_eq!(lenses(&repo, LIB), [FAILS]);
}

#[test]
fn a_pass_settles_a_failure_whose_commit_was_squashed() {
    let repo = shop();
    repo.git("switch -qc work");
    repo.replace(LIB, FAULT.0, FAULT.1);
    repo.commit("Simplify");
    assert!(!repo.run(TEST).0);
    repo.git("switch -q main");
    repo.git("merge -q --squash work");
    repo.commit("Squashed");
    mend(&repo);
    assert!(repo.run(TEST).0);
    assert_eq!(repo.statuses(), ["resolved"]);
}

#[test]
fn a_pass_on_stashed_code_is_neither_a_fix_nor_flakiness() {
    let repo = shop();
    red(&repo);
    repo.git("stash -q");
    assert!(repo.run(TEST).0);
    repo.git("stash pop -q");
    assert_eq!(lenses(&repo, LIB), [FAILS]);
    let passed = "test negative ... ok\n\ntest result: ok. 1 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out";
    repo.chat("a").ran(&format!("git stash -q && {TEST}; git stash pop -q"), passed);
    assert_eq!(lenses(&repo, LIB), [FAILS]);
}

#[test]
fn a_change_to_a_constant_or_an_import_ends_the_red_lens() {
    let repo = shop();
    repo.replace(LIB, FAULT.0, "{ MINUS }");
    repo.append(LIB, "\nconst MINUS: i64 = 1;\n");
    repo.git("commit -qa --amend -m Start");
    (0..3).for_each(|_| drop(repo.git("commit -q --allow-empty -m Later")));
    assert!(!repo.run(TEST).0);
    assert_eq!(lenses(&repo, LIB), [FAILS]);
    repo.replace(LIB, "i64 = 1", "i64 = -1");
    assert_eq!(lenses(&repo, LIB), [""; 0]);

    repo.replace(LIB, "    1\n", "    max(1, 2)\n");
    assert!(!repo.run(TEST).0);
    assert_eq!(lenses(&repo, LIB).len(), 1);
    repo.write(LIB, format!("use std::cmp::max;\n{}", repo.read(LIB)));
    assert_eq!(lenses(&repo, LIB), [""; 0]);
}

#[test]
fn the_failures_of_one_fix_share_its_whole_diff() {
    let repo = shop();
    repo.replace(LIB, FAULT.0, FAULT.1);
    repo.append(TESTS, TWO_TESTS);
    repo.commit("Test large amounts");
    assert!(!repo.run(TEST).0);
    let steps: String = (1..=20).map(|step| format!("\n    let _step_{step} = {step};")).collect();
    repo.replace(LIB, "-> i64 {", &format!("-> i64 {{{steps}"));
    mend(&repo);
    assert!(repo.run(TEST).0);
    let failures = repo.records("--kind failure");
    assert_eq!(failures.len(), 2);
    for failure in failures {
        assert!(repo.text(&format!("memory show {}", failure["id"])).contains("_step_20"));
    }
    assert_eq!(repo.read(".aictx/records/events.jsonl").matches("_step_20").count(), 1);
}
