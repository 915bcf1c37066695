//! `map affected`, and what `resume` and `finalize` say of the same tests. `tools` runs the commands.

use serde_json::json;

use crate::references::shop;
use crate::support::{PYTHON, Repo, strings};

const COMMAND: &str = "pytest tests/test_shop.py::test_negative tests/test_shop.py::test_sum";

fn break_parse(repo: &Repo) {
    repo.replace("shop/money.py", "if text.", "if not text.");
}

fn tests(repo: &Repo, arguments: &str) -> Vec<String> {
    strings(&repo.json(&format!("map affected {arguments}"))["tests"], "symbol")
}

#[test]
fn the_nearest_tests_of_the_uncommitted_change_come_with_their_command() {
    let repo = shop();
    let note = "No code has changed. Name a place, or a commit with --base.";
    let nothing = json!({"tests": [], "command": null, "together": [], "total": 0, "changed": 0, "note": note});
    assert_eq!(repo.json("map affected"), nothing);
    repo.replace("shop/money.py", "    return int", "    # Whole.\n    return int");
    repo.write("shop/cart.py", crate::references::CART.replace('\n', "\r\n"));
    assert_eq!(repo.json("map affected"), nothing);

    break_parse(&repo);
    let reply = repo.inside("shop").json("map affected");
    assert_eq!(strings(&reply["tests"], "reason"), ["uses parse", "uses parse through Cart.total"]);
    assert_eq!(reply["command"], format!("{PYTHON} -m {COMMAND}"));
    repo.replace("tests/test_shop.py", "== 'money'", "!= ''");
    assert_eq!(tests(&repo, "--limit 1"), ["test_label"]);
}

#[test]
fn places_and_a_base_stand_for_the_change() {
    let repo = shop();
    assert_eq!(tests(&repo, "Cart.total"), ["test_sum"]);
    assert_eq!(tests(&repo, "shop").len(), 3);
    repo.git("switch -qc work");
    break_parse(&repo);
    repo.commit("Break");
    repo.git("switch -q main");
    repo.replace("shop/money.py", "'money'", "'cash'");
    repo.commit("Other work");
    repo.git("switch -q work");
    assert_eq!(tests(&repo, "--base main"), ["test_negative", "test_sum"]);
    assert!(repo.error("map affected --base nowhere", 1).contains("no branch or commit nowhere"));
    assert!(repo.error("map affected --base=--all", 1).contains("no branch or commit"));
    assert!(Repo::plain().error("map affected", 1).contains("no commit"));
}

#[test]
fn the_users_of_a_renamed_or_deleted_function_are_affected() {
    let repo = shop();
    repo.replace("shop/money.py", "def parse", "def read");
    assert!(tests(&repo, "").contains(&"test_sum".into()));
    repo.git("checkout .");
    repo.git("mv shop/cart.py shop/basket.py");
    let first = &repo.json("map affected")["tests"][0];
    assert_eq!(first["symbol"], "test_sum");
    assert_eq!(first["reason"], "may depend on Cart, which was renamed, moved or deleted");
}

#[test]
fn a_changed_import_counts_beside_a_changed_function() {
    let repo = shop();
    repo.replace("shop/money.py", "'money'", "'cash'");
    repo.replace("shop/money.py", "def parse", "import missing\n\n\ndef parse");
    assert_eq!(tests(&repo, "")[..2], ["test_label", "test_negative"]);
}

#[test]
fn the_command_starts_where_the_suite_does_and_names_what_pytest_collects() {
    let repo = shop();
    repo.write("tests/conftest.py", "");
    let mixin = "from shop.cart import Cart\nclass Mixin:\n    def test_it(self): Cart().label()\nclass TestReal(Mixin): pass\n";
    repo.write("tests/test_mixin.py", mixin);
    let command = || repo.json("map affected Cart.label --limit 1")["command"].clone();
    assert_eq!(command(), format!("{PYTHON} -m pytest tests/test_mixin.py::TestReal::test_it"));
    repo.write(".git/log", "===== 4 passed in 0.01s =====\n");
    repo.json("observe --command 'pytest -q tests/' --exit-code 0 --output .git/log");
    assert_eq!(command(), "pytest -q tests/test_mixin.py::TestReal::test_it");
}

#[test]
fn history_and_recorded_failures_add_what_calls_do_not_show() {
    let repo = shop();
    repo.write(
        "tests/test_cli.py",
        "import subprocess\n\n\ndef test_runs():\n    subprocess.run('shop')\n",
    );
    repo.commit("Add a test");
    for round in 0..4 {
        repo.append("shop/money.py", format!("# {round}\n"));
        repo.append("prices.csv", format!("{round}\n"));
        repo.commit("Change the prices");
    }
    repo.write("green.log", "===== 4 passed in 0.01s =====\n");
    repo.json("observe --command pytest --exit-code 0 --output green.log");
    break_parse(&repo);
    repo.write("red.log", "=== short test summary info ===\nFAILED tests/test_cli.py::test_runs - assert 1\n===== 1 failed, 3 passed in 0.01s =====\n");
    // The test has to import the code for that to be blamed.
    repo.write("tests/conftest.py", "import shop.money\n");
    repo.json("observe --command pytest --exit-code 1 --output red.log");
    let reply = repo.json("map affected");
    assert_eq!(reply["tests"][0]["reason"], "has failed before at parse");
    assert_eq!(reply["tests"][0]["symbol"], "test_runs");
    let reason = "changed in 4 of the last 5 commits of shop/money.py";
    assert_eq!(reply["together"], json!([{"path": "prices.csv", "reason": reason}]));
}

#[test]
fn no_tests_and_a_huge_change_get_honest_answers() {
    let repo = Repo::with(&[("a.py", "def a(): return 1\n")]);
    repo.replace("a.py", "1", "2");
    assert_eq!(repo.text("map affected"), "The map knows no tests in this repository.\n");

    let repo = shop();
    (0..300).for_each(|n| repo.write(&format!("shop/m{n}.py"), format!("def f{n}(): pass\n")));
    let reply = repo.json("map affected");
    assert_eq!(reply["changed"], 300);
    assert!(reply["warnings"][0].as_str().unwrap().contains("too large"));
}

#[test]
fn resume_and_finalize_name_the_command_and_the_tests_that_did_not_run() {
    let repo = shop();
    assert!(repo.json("resume --task 'Read signs'").get("affected_tests").is_none());
    break_parse(&repo);
    assert_eq!(
        repo.json("resume --task 'Read signs'")["affected_tests"]["command"],
        format!("{PYTHON} -m {COMMAND}")
    );

    repo.write(".git/one.log", "===== 1 passed in 0.01s =====\n");
    repo.json("observe --command 'pytest tests/test_shop.py::test_negative' --exit-code 0 --output .git/one.log");
    let reply = repo.json("finalize --status success --summary Done");
    assert_eq!(reply["affected_tests"]["command"], COMMAND);
    assert_eq!(reply["affected_tests"]["not_run"], json!(["tests/test_shop.py#test_sum"]));
    assert!(
        reply["agent_summary_text"]
            .as_str()
            .unwrap()
            .contains("not seen to run since the last edit: test_sum")
    );

    repo.replace("shop/money.py", "if not text.", "if text.strip().");
    repo.json("observe --command 'pytest -m \"not slow\"' --exit-code 0 --output .git/one.log");
    assert_eq!(
        repo.json("finalize --status success --summary Again")["affected_tests"]["not_run"],
        json!([])
    );
}

/// Changes a file's 20, and checks what the command then runs.
#[cfg(feature = "real-tools")]
pub fn only_the_affected_test_runs(repo: &Repo, file: &str, tally: &str) {
    repo.replace(file, "20", "21");
    let reply = repo.json("map affected");
    assert!(reply.get("warnings").is_none(), "{reply}");
    let command = reply["command"].as_str().unwrap();
    let output = repo
        .program("sh")
        .args(["-c", &format!("{command} 2>&1")])
        .env("NO_COLOR", "1")
        .output()
        .unwrap();
    let printed = String::from_utf8_lossy(&output.stdout);
    assert!(
        !output.status.success() && printed.contains(tally) && !printed.contains("UNRELATED"),
        "{command}\n{printed}"
    );
}
