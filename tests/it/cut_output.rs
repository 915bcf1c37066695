//! A run proves only what it shows: cut output, skipped tests, closed pipes and scans that did not
//! run.

use std::process::Stdio;

use serde_json::json;

use crate::support::Repo;

const UNITTEST: &str = "python3 -m unittest";
const TESTS: &str = "import unittest
from lib import total


class T(unittest.TestCase):
    def test_one(self):
        self.assertEqual(total([1]), 1)

    def test_two(self):
        self.assertEqual(total([2]), 2)
";

/// A project in which both tests have been seen to fail.
fn failing_project() -> Repo {
    let repo = Repo::with(&[("lib.py", "def total(xs):\n    return 0\n"), ("test_lib.py", TESTS)]);
    let output = [report("one", 7), report("two", 10), tally(2, "FAILED (failures=2)")].concat();
    observe(&repo, UNITTEST, 1, &output);
    assert_eq!(repo.statuses(), ["open", "open"]);
    repo.replace("lib.py", "return 0", "return sum(xs)");
    repo
}

fn report(test: &str, line: u32) -> String {
    format!(
        "{}\nFAIL: test_{test} (test_lib.T.test_{test})\n{}\nTraceback (most recent call last):\n  \
         File \"test_lib.py\", line {line}, in test_{test}\n    check()\nAssertionError: not {test}\n\n",
        "=".repeat(70),
        "-".repeat(70),
    )
}

fn tally(tests: usize, verdict: &str) -> String {
    format!("{}\nRan {tests} tests in 0.001s\n\n{verdict}\n", "-".repeat(70))
}

/// Returns how many failures were recorded, and how many resolved.
fn observe(repo: &Repo, command: &str, status: i32, output: &str) -> [usize; 2] {
    repo.write("../log", output);
    let command = shlex::try_quote(command).unwrap();
    let reply =
        repo.json(&format!("observe --command {command} --exit-code {status} --output ../log"));
    ["recorded", "resolved"].map(|key| reply[key].as_array().unwrap().len())
}

#[test]
fn a_failure_that_was_cut_off_stays_open() {
    let repo = failing_project();
    let end = report("two", 10) + &tally(2, "FAILED (failures=2)");
    let tail = format!("{UNITTEST} 2>&1 | tail -12");
    assert_eq!(observe(&repo, &tail, 0, &end), [1, 0]);
    assert_eq!(observe(&repo, &tail, 0, &tally(2, "FAILED (failures=2)")), [0, 0]);
    assert_eq!(observe(&repo, &format!("{UNITTEST} 2>&1 | head -8"), 0, &report("one", 7)), [1, 0]);
    let gap = format!("FF\n=====\n\n... [300 characters truncated] ...\n\nnot one\n\n{end}");
    assert_eq!(observe(&repo, UNITTEST, 1, &gap), [1, 0]);
    assert_eq!(repo.statuses(), ["open", "open"]);
}

#[test]
fn a_whole_tally_counts_through_a_pipe() {
    let repo = failing_project();
    let one_left = report("two", 10) + &tally(2, "FAILED (failures=1)");
    assert_eq!(observe(&repo, "python -m unittest 2>&1 | tail -12", 0, &one_left), [1, 1]);
    repo.replace("lib.py", "sum(xs)", "sum(xs, 0)");
    let verbose = format!("test_one (test_lib.T.test_one) ... ok\n\n{}", tally(2, "OK"));
    assert_eq!(observe(&repo, "python3 -m unittest -v 2>&1 | tail -6", 0, &verbose), [0, 1]);
}

#[test]
fn a_run_that_stops_at_its_first_failure_settles_no_other() {
    let repo = failing_project();
    let output = report("one", 7) + &tally(1, "FAILED (failures=1)");
    assert_eq!(observe(&repo, &format!("{UNITTEST} -f"), 1, &output), [1, 0]);
}

#[test]
fn go_proves_the_packages_that_are_shown() {
    let test =
        "package cart\n\nimport \"testing\"\n\nfunc TestSum(t *testing.T) {\n\tt.Error(Sum())\n}\n";
    let repo = Repo::with(&[
        ("go.mod", "module shop\n"),
        ("cart/cart.go", "package cart\n\nfunc Sum() int { return 0 }\n"),
        ("cart/cart_test.go", test),
    ]);
    let failed =
        "--- FAIL: TestSum (0.00s)\n    cart_test.go:6: got 0\nFAIL\nFAIL\tshop/cart\t0.1s\nFAIL\n";
    assert_eq!(observe(&repo, "go test ./...", 1, failed), [1, 0]);
    repo.replace("cart/cart.go", "return 0", "return 1");
    let tail = "go test ./... | tail -2";
    assert_eq!(observe(&repo, tail, 0, "FAIL\tshop/cart\t0.1s\nFAIL\n"), [0, 0]);
    assert_eq!(observe(&repo, tail, 0, "ok  \tshop/tax\t0.1s\nok  \tshop/web\t0.1s\n"), [0, 0]);
    assert_eq!(observe(&repo, tail, 0, "ok  \tshop/cart\t0.1s\nok  \tshop/web\t0.1s\n"), [0, 1]);
}

#[test]
fn a_new_skip_holds_back_only_the_tests_that_it_may_be() {
    let set_up = "TestCase):\n    def setUp(self):\n        self.skipTest('later')\n\n";
    for (old, new, resolved) in [
        ("import unittest", "import os, unittest", 2),
        ("    def test_one", "    @unittest.skip('later')\n    def test_one", 1),
        ("    def test_one", "    @needs_network\n    def test_one", 1),
        ("class T", "@needs_network\nclass T", 0),
        ("class T", "pytestmark = needs_network\n\n\nclass T", 0),
        ("class T", "raise unittest.SkipTest\n\n\nclass T", 0),
        ("TestCase):\n", set_up, 0),
    ] {
        let repo = failing_project();
        repo.replace("test_lib.py", old, new);
        assert_eq!(
            observe(&repo, UNITTEST, 0, &tally(3, "OK (skipped=1)")),
            [0, resolved],
            "{new}"
        );
    }
}

#[test]
fn a_cut_list_does_not_show_that_a_lint_is_gone() {
    let repo = Repo::with(&[("a.py", "x\n"), ("b.py", "y\n")]);
    let [a, b] = ["a", "b"].map(|name| format!("{name}.py:1:1: F821 Undefined name `{name}`\n"));
    assert_eq!(observe(&repo, "ruff check", 1, &format!("{a}{b}Found 2 errors.\n")), [2, 0]);
    let tail = "ruff check | tail -2";
    assert_eq!(observe(&repo, tail, 0, &format!("{b}Found 2 errors.\n")), [1, 0]);
    assert_eq!(observe(&repo, "ruff check | head -1", 0, &a), [1, 0]);
    assert_eq!(observe(&repo, tail, 0, &format!("{b}Found 1 error.\n")), [1, 1]);
}

#[test]
fn a_script_is_the_same_without_its_set_up_but_must_be_seen_to_pass() {
    let repo = Repo::with(&[("lib.py", "def total(xs):\n    return None + 1\n")]);
    let crash =
        "Traceback (most recent call last):\n  File \"lib.py\", line 2, in total\nTypeError: no\n";
    let written = "cat > ../try.py <<'END'\nimport lib\nEND\npython3 ../try.py";
    assert_eq!(observe(&repo, written, 1, crash), [1, 0]);
    repo.replace("lib.py", "None + ", "");
    assert_eq!(observe(&repo, "python3 ../try.py 2>&1 | tail -1", 0, "TypeError: no\n"), [0, 0]);
    assert_eq!(observe(&repo, "python3 ../try.py 2>/dev/null; echo done", 0, "done\n"), [0, 0]);
    assert_eq!(observe(&repo, "python3 ../try.py", 0, ""), [0, 1]);
}

#[test]
fn a_closed_pipe_is_no_failure() {
    let repo = Repo::with(&[("report.py", "print(1)\n")]);
    let mut command = repo.aictx("run -- sh -c 'yes; echo error: cannot write >&2; exit 1'");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    drop(child.stdout.take());
    assert_eq!(child.wait().unwrap().code(), Some(1));
    assert!(repo.statuses().is_empty());

    let crash = "Traceback (most recent call last):\n  File \"report.py\", line 1, in <module>\n\
                 BrokenPipeError: [Errno 32] Broken pipe\n";
    assert_eq!(observe(&repo, "set -o pipefail; python3 report.py | head -1", 1, crash), [0, 0]);
    assert_eq!(observe(&repo, "python3 report.py", 1, crash), [1, 0]);
}

#[test]
fn a_scan_that_did_not_run_is_neither_failure_nor_pass() {
    let repo = Repo::with(&[("a.py", "x\n")]);
    let sarif = |run| format!("{:#}", json!({"version": "2.1.0", "runs": [run]}));
    let place = json!({"physicalLocation": {"artifactLocation": {"uri": "a.py"}}});
    let result = json!({"level": "error", "message": {"text": "Tainted"}, "locations": [place]});
    assert_eq!(observe(&repo, "scan", 1, &sarif(json!({"results": [result]}))), [1, 0]);
    let failed = json!({"results": [], "invocations": [{"executionSuccessful": false}]});
    for run in [failed, json!({"results": null}), json!({})] {
        for status in [0, 2] {
            assert_eq!(observe(&repo, "scan", status, &sarif(run.clone())), [0, 0], "{run}");
        }
    }
    assert_eq!(observe(&repo, "scan", 0, &sarif(json!({"results": []}))), [0, 1]);
}
