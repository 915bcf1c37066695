//! The commands that are learned from runs, and the forms that are known to fail.

use serde_json::json;

use crate::support::{Chat, FAILED, MONEY, PASSED, PYTHON, Repo};

const NO_PYTEST: &str = "/usr/bin/python3: No module named pytest\n";
const PYTEST_PASSED: &str = "...  [100%]\n3 passed in 0.01s\n";
const NO_MODULE: &str = "Traceback (most recent call last):\n  File \"tests/runtests.py\", line 1, in <module>\n    import ledger\nModuleNotFoundError: No module named 'ledger'\n";

fn enabled() -> Repo {
    let repo = Repo::ledger();
    repo.text("init --agent none");
    repo.append(".git/info/exclude", ".venv\n");
    repo.write(".venv/bin/pytest", "");
    repo.write("tests/runtests.py", "import ledger\n");
    repo
}

fn failed(chat: &Chat, command: &str, output: &str) {
    let error = format!("Exit code 1\n{output}");
    chat.send(
        "PostToolUseFailure",
        json!({"tool_name": "Bash", "tool_input": {"command": command}, "error": error}),
    );
}

fn offered(repo: &Repo, task: &str) -> String {
    let test = &repo.json(&format!("resume --task '{task}'"))["execution_contract"]["test_command"];
    ["folder", "command", "source"].map(|key| test[key].as_str().unwrap()).join(" | ")
}

#[test]
fn a_wrong_interpreter_is_told_at_the_start_and_before_it_runs_again() {
    let repo = enabled();
    repo.write("pytest.ini", "");
    let chat = repo.chat("a");
    chat.ran(&format!("{PYTHON} -m pytest -q 2>&1 | tail"), NO_PYTEST);
    assert_eq!(offered(&repo, "Fix parse_amount"), " |  | none");
    chat.edit(MONEY, "else 1", "else +1");
    chat.ran("TZ=UTC .venv/bin/pytest -q --lf tests/test_money.py | tail", PYTEST_PASSED);
    assert_eq!(
        offered(&repo, "Fix parse_amount"),
        ". | TZ=UTC .venv/bin/pytest -q | previous_command"
    );
    assert!(repo.statuses().is_empty());

    let next = repo.chat("b");
    let lesson = r#"No module named pytest"; this form then worked: "TZ=UTC .venv/bin/pytest -q""#;
    let told = next.start();
    assert!(told.contains(lesson) && told.contains("no whole pass"), "{told}");
    assert_eq!(next.before("python3 -m unittest"), "");
    assert!(next.before(&format!("{PYTHON} -m pytest -x tests/test_report.py")).contains(lesson));
    assert_eq!(next.before(&format!("{PYTHON} -m pytest")), "");

    next.ran(&format!("{PYTHON} -m pytest"), PYTEST_PASSED);
    let told = repo.chat("c").start();
    assert!(
        told.ends_with(&format!(r#"the tests passed here with: "{PYTHON} -m pytest""#))
            && !told.contains("failed"),
        "{told}"
    );
}

#[test]
fn a_missing_variable_is_learned_only_if_nothing_else_changed() {
    let (bad, good) = ("python3 tests/runtests.py", "PYTHONPATH=src python3 tests/runtests.py");
    let between: [fn(&Chat); 3] = [
        |_| {},
        |chat| drop(chat.edit(MONEY, "else 1", "else +1")),
        |chat| drop(chat.ran("pip install -e .", "")),
    ];
    for (index, other_work) in between.into_iter().enumerate() {
        let repo = enabled();
        let chat = repo.chat("a");
        failed(&chat, bad, NO_MODULE);
        other_work(&chat);
        chat.ran(good, PASSED);
        assert_eq!(repo.chat("b").before(bad).contains(good), index == 0);
        assert!(index > 0 || repo.statuses() == ["resolved"]);
    }
}

#[test]
fn a_test_that_fails_and_others_that_pass_teach_no_mistake() {
    let repo = enabled();
    let chat = repo.chat("a");
    failed(&chat, "python3 -m unittest", FAILED);
    chat.ran("CI=1 python3 -m unittest tests.test_report", PASSED);
    chat.ran(".venv/bin/pytest tests/test_report.py", PYTEST_PASSED);
    assert!(!repo.chat("b").start().contains("then worked"));
}

#[test]
fn each_project_has_its_own_commands_in_every_work_tree() {
    let repo = enabled();
    let chat = repo.chat("a");
    chat.ran(".venv/bin/pytest -q", PYTEST_PASSED);
    chat.ran(
        "cd native && cargo clippy --all-targets && cargo test --features x",
        "test result: ok. 1 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out\n",
    );
    let told = repo.chat("b").start();
    assert!(
        told.contains(r#"the linter passed here with: "cd native && cargo clippy --all-targets""#),
        "{told}"
    );
    assert_eq!(
        offered(&repo, "Change native/src/lib.rs"),
        "native | cargo test --features x | previous_successful_command"
    );

    repo.git("worktree add -q ../linked");
    let whole_path = format!(". | {} -q |", crate::support::slashed(repo.path(".venv/bin/pytest")));
    assert!(offered(&repo.inside("../linked"), "Fix parse_amount").starts_with(&whole_path));
    repo.remove(".venv");
    assert!(offered(&repo, "Fix parse_amount").ends_with("project_convention"));
}

#[test]
fn a_command_that_was_only_reported_is_not_called_successful() {
    let repo = enabled();
    repo.text("resume --task 'Fix parse_amount'");
    repo.replace(MONEY, "else 1", "else +1");
    repo.text("finalize --status success --summary Done --tests-executed 'tox -e py'");
    assert_eq!(offered(&repo, "Fix parse_amount"), ". | tox -e py | previous_command");
    repo.chat("a").ran(".venv/bin/pytest", PYTEST_PASSED);
    assert_eq!(
        offered(&repo, "Fix parse_amount"),
        ". | .venv/bin/pytest | previous_successful_command"
    );
}

#[test]
fn another_suite_or_a_dropped_setting_is_no_remedy() {
    let missing = "Error: Cannot find module './gone.js'\n";
    for (bad, output, good) in [
        ("npm run test:e2e", missing, "npm test"),
        ("npx playwright test", "sh: 1: playwright: not found\n", "npm test"),
        ("go test ./...", "bash: go: command not found\n", "python3 -m unittest"),
        ("TZ=Asia/Tokyo python3 -m unittest", FAILED, "python3 -m unittest"),
        ("python3 tests/runtests.py --settings=pg", NO_MODULE, "python3 tests/runtests.py"),
    ] {
        let repo = enabled();
        failed(&repo.chat("a"), bad, output);
        repo.chat("a").ran(good, PASSED);
        assert_eq!(repo.chat("b").before(bad), "", "{bad}");
        assert!(output != missing || repo.statuses() == ["open"]);
    }
}

#[test]
fn a_warning_ends_once_what_was_missing_is_there() {
    let repo = enabled();
    let chat = repo.chat("a");
    failed(&chat, "python3 -m pytest", NO_PYTEST);
    failed(&chat, "make test", "make: *** No rule to make target 'test'.  Stop.\n");
    chat.ran(".venv/bin/pytest", PYTEST_PASSED);
    assert_eq!(repo.chat("b").start().matches("then worked").count(), 2);
    assert_eq!(chat.before("pip install pytest && python3 -m pytest"), "");
    chat.ran("pip install pytest==8", "");
    repo.write("Makefile", "test:\n");
    assert!(!repo.chat("c").start().contains("then worked"));
}
