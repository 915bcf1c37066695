//! Commands that run their tests more than once, under `run` and in an editor's terminal.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};

use serde_json::json;

use crate::support::shop::{self, FAULT, LIB, TEST};
use crate::support::{Client, MONEY, Repo, places};

const RED: &str = "F\n_ test_negative _\nFAILED tests/test_money.py::MoneyTest::test_negative - assert 150 == -150\n1 failed in 0.01s\n";
const GREEN: &str = ".\n1 passed in 0.01s\n";
const BREAK: (&str, &str) = ("sign = -1 if", "sign = 1 if");

/// Prints what it is told to, as a watcher would, and exits with status 1 when its input ends.
fn watcher(repo: &Repo) -> Child {
    repo.write(".git/info/exclude", "watch.sh\n");
    repo.write("watch.sh", "cat\nexit 1\n");
    let mut command = repo.env("AICTX_LOG", "debug").aictx("run -- sh watch.sh");
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

fn await_statuses(repo: &Repo, editor: &mut Client, statuses: &[&str]) {
    while repo.statuses() != statuses {
        editor.notification("aictx/changed", |_| true);
    }
}

#[test]
fn a_loop_is_recorded_as_its_result_changes() {
    let repo = shop::shop();
    repo.text("init --agent none");
    let mut editor = Client::start(&repo);
    let script = format!("run -- sh -c 'while read -r key; do {TEST}; done; exit 1'");
    let mut child =
        repo.aictx(&script).stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
    let mut keys = child.stdin.take().unwrap();
    repo.replace(LIB, FAULT.0, FAULT.1);
    writeln!(keys).unwrap();
    await_statuses(&repo, &mut editor, &["open"]);
    assert_eq!(repo.records("")[0]["commands"], json!([TEST]));
    shop::mend(&repo);
    writeln!(keys).unwrap();
    await_statuses(&repo, &mut editor, &["resolved"]);
    drop(keys);
    assert_eq!(child.wait().unwrap().code(), Some(1));
    assert_eq!(repo.statuses(), ["resolved"]);
}

#[test]
fn an_edit_that_comes_as_a_timed_loop_starts_is_not_taken_for_a_flaky_test() {
    let repo = shop::shop();
    repo.text("init --agent none");
    let mut editor = Client::start(&repo);
    let good = repo.read(LIB);
    repo.write(".git/edit", good.replace(FAULT.0, FAULT.1));
    let turn = format!("mv .git/edit {LIB} 2>/dev/null; {TEST}; sleep 1");
    let script = format!("run -- sh -c 'while [ ! -e .git/stop ]; do {turn}; done'");
    let mut child = repo.aictx(&script).stdout(Stdio::null()).spawn().unwrap();
    await_statuses(&repo, &mut editor, &["open"]);
    repo.write(".git/edit", good);
    await_statuses(&repo, &mut editor, &["resolved"]);
    repo.write(".git/stop", "");
    child.wait().unwrap();
}

#[test]
fn a_round_is_about_the_code_that_it_began_with() {
    let repo = Repo::ledger();
    repo.text("init --agent none");
    repo.replace(MONEY, BREAK.0, BREAK.1);
    let mut child = watcher(&repo);
    let mut screen = child.stdin.take().unwrap();
    writeln!(screen, "[Running 'pytest']").unwrap();
    let mut log = BufReader::new(child.stderr.take().unwrap()).lines();
    assert!(log.any(|line| line.unwrap().contains("its code is known: true")));
    let mut editor = Client::start(&repo);
    repo.replace(MONEY, BREAK.1, "sign = -1  if");
    writeln!(screen, "{RED}[Finished running. Exit status: 1]").unwrap();
    await_statuses(&repo, &mut editor, &["open"]);
    let failure = &repo.records("")[0];
    assert_eq!(places(failure)[0], "changed src/ledger/money.py:4 parse_amount");
    assert_eq!(failure["confirmed"], false);
    writeln!(screen, "[Running 'pytest']\n{GREEN}[Finished running. Exit status: 0]").unwrap();
    await_statuses(&repo, &mut editor, &["resolved"]);
    drop(screen);
    child.wait().unwrap();
}

#[test]
fn quitting_a_watcher_in_a_round_records_nothing() {
    let repo = Repo::ledger();
    let mut child = watcher(&repo);
    writeln!(child.stdin.take().unwrap(), " DEV  v3.2.4 /shop\nerror: stopped").unwrap();
    assert_eq!(BufReader::new(child.stdout.take().unwrap()).lines().count(), 2);
    assert_eq!(child.wait().unwrap().code(), Some(1));
    assert!(repo.records("").is_empty());
}

#[test]
fn an_editor_streams_a_watchers_rounds_and_other_commands() {
    let repo = Repo::ledger();
    repo.text("init --agent none");
    let mut editor = Client::start(&repo);
    let observed = |editor: &mut Client, key: &str| {
        editor.notification("aictx/observed", |run| run[key][0].is_object())[key][0].take()
    };
    repo.replace(MONEY, BREAK.0, BREAK.1);
    editor.notify("aictx/output", json!({"id": "1", "repo": repo.root, "command": "ptw"}));
    editor.notify("aictx/output", json!({"id": "1", "output": RED}));
    assert_eq!(observed(&mut editor, "recorded")["status"], "open");
    repo.replace(MONEY, BREAK.1, BREAK.0);
    editor.notify("aictx/output", json!({"id": "1", "output": GREEN}));
    observed(&mut editor, "resolved");
    editor.notify("aictx/output", json!({"id": "1", "ended": true, "exit_code": 1}));

    for (id, command) in
        [("2", "ls prices"), ("3", "git push"), ("4", "cat log"), ("5", "make lint")]
    {
        let output = format!("error: no prices for {command}\nmake: *** [lint] Error 1\n");
        let whole =
            json!({"id": id, "command": command, "output": output, "ended": true, "exit_code": 2});
        editor.notify("aictx/output", whole);
    }
    assert_eq!(observed(&mut editor, "recorded")["summary"], "error: no prices for make lint");
    assert_eq!(repo.statuses(), ["open", "resolved"]);
}

#[test]
fn of_a_watchers_whole_output_only_the_last_round_counts() {
    let repo = Repo::ledger();
    let round = |output| format!("[Running 'pytest']\n{output}[Finished running]\n");
    for (rounds, statuses) in [([RED, GREEN], &[][..]), ([GREEN, RED], &["open"])] {
        repo.write("../log", rounds.map(round).concat());
        repo.text("observe --command 'cargo watch -s pytest' --exit-code 1 ../log");
        assert_eq!(repo.statuses(), statuses);
    }
}
