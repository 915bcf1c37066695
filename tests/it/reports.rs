//! Report files that the language server notices.

use std::time::{Duration, SystemTime};

use crate::support::{Client, MONEY, Repo};

const FAILURE: &str = r#"<failure message="AssertionError: 150 != -150"/>"#;
const RED: &str = "4 ✗ 1 test fails: 150 != -150";

pub fn report(test: &str, result: &str) -> String {
    let case = format!(
        r#"<testcase classname="tests.test_money.MoneyTest" name="{test}">{result}</testcase>"#
    );
    format!("<?xml version=\"1.0\"?>\n<testsuite name=\"ledger\">\n{case}\n</testsuite>\n")
}

fn broken() -> Repo {
    let repo = Repo::ledger();
    repo.write(".git/info/exclude", "build\nout\n*.xml\n");
    repo.text("init --agent none");
    repo.replace(MONEY, "sign = -1 if", "sign = 1 if");
    repo
}

/// Writes a report of another test, and waits for its record. All earlier reports have then been read.
fn catch_up(repo: &Repo, editor: &mut Client) {
    repo.write("last.xml", report("test_last", r#"<failure message="the last"/>"#));
    while !repo.summaries("memory list").contains(&"the last".to_owned()) {
        editor.notification("aictx/changed", |_| true);
    }
}

#[test]
fn a_report_in_a_new_ignored_folder_becomes_a_lens_once_and_the_next_settles_it() {
    let repo = broken();
    let mut editors = [Client::start(&repo), Client::start(&repo)];
    let path = "build/test-results/test/TEST-money.xml";
    repo.write(path, report("test_negative", FAILURE));
    editors.iter_mut().for_each(|editor| editor.await_lenses(MONEY, &[RED]));
    repo.replace(MONEY, "sign = 1 if", "sign = -1 if");
    std::fs::remove_dir_all(repo.path("build")).unwrap();
    repo.write(path, report("test_negative", ""));
    while repo.statuses() != ["resolved"] {
        editors[0].notification("aictx/changed", |_| true);
    }
    assert_eq!(repo.records("")[0]["occurrences"], 1);
}

#[test]
fn a_setting_names_more_places() {
    let repo = broken();
    repo.write(".aictx/config.json", r#"{"report_paths": ["out/*/results.xml", "../*.xml"]}"#);
    let mut editor = Client::start(&repo);
    repo.write("../outside.xml", report("test_format", FAILURE));
    repo.write("out/unit/results.xml", report("test_negative", FAILURE));
    editor.await_lenses(MONEY, &[RED]);
    assert_eq!(repo.statuses(), ["open"]);
}

#[test]
fn a_report_that_is_old_tracked_or_unfinished_adds_nothing() {
    let repo = broken();
    let failing = report("test_negative", FAILURE);
    repo.write("before.xml", &failing);
    repo.write("reports/sample.xml", "");
    repo.git("add -f reports/sample.xml");
    let mut editor = Client::start(&repo);
    repo.write("../restored.xml", &failing);
    let restored = std::fs::File::options().write(true).open(repo.path("../restored.xml")).unwrap();
    restored.set_modified(SystemTime::now() - Duration::from_secs(3600)).unwrap();
    std::fs::rename(repo.path("../restored.xml"), repo.path("restored.xml")).unwrap();
    repo.write("reports/sample.xml", &failing);
    repo.write("half.xml", failing.replace("</testsuite>", ""));
    catch_up(&repo, &mut editor);
    assert_eq!(repo.statuses(), ["open"]);
}

#[test]
fn a_run_and_its_report_are_recorded_once_whichever_comes_first() {
    // The second waits until the server has recorded its report.
    for wait in ["", "until grep -rqs test_negative .git/aictx; do sleep 0.05; done"] {
        let repo = broken();
        let mut editor = Client::start(&repo);
        repo.write("../report", report("test_negative", FAILURE));
        let console = "FAILED tests/test_money.py::MoneyTest::test_negative - other words\\n1 failed in 0.01s";
        repo.write(
            "../test.sh",
            format!("cp ../report junit.xml\n{wait}\nprintf '{console}\\n'\nexit 1\n"),
        );
        repo.run("sh ../test.sh");
        catch_up(&repo, &mut editor);
        let counts: Vec<_> = repo.records("").iter().map(|it| it["occurrences"].clone()).collect();
        assert_eq!(counts, [1, 1], "{wait}");
    }
}

#[test]
fn an_analysers_next_report_settles_what_it_no_longer_lists() {
    let repo = broken();
    let sarif = |tool: &str, results: &str| {
        format!(
            r#"{{"version": "2.1.0", "runs": [{{"tool": {{"driver": {{"name": "{tool}"}}}}, "results": [{results}]}}]}}"#
        )
    };
    let place = format!(
        r#"{{"physicalLocation": {{"artifactLocation": {{"uri": "{MONEY}"}}, "region": {{"startLine": 5}}}}}}"#
    );
    let finding = format!(
        r#"{{"level": "error", "message": {{"text": "odd sign"}}, "locations": [{place}]}}"#
    );
    for (tool, results, status) in
        [("one", &*finding, "open"), ("other", "", "open"), ("one", "", "resolved")]
    {
        repo.write("../report.sarif", sarif(tool, results));
        repo.text("observe ../report.sarif");
        assert_eq!(repo.statuses(), [status], "{tool}");
    }
}

#[test]
fn a_test_that_passes_on_a_retry_is_flaky() {
    let repo = Repo::ledger();
    let second =
        r#"<testcase classname="tests.test_money.MoneyTest" name="test_negative"/></testsuite>"#;
    repo.write("../report.xml", report("test_negative", FAILURE).replace("</testsuite>", second));
    repo.text("observe --exit-code 0 ../report.xml");
    assert_eq!(repo.statuses(), ["flaky"]);
    // If the run failed, and nothing else did, they were two tests of one name.
    repo.text("observe --exit-code 1 ../report.xml");
    assert_eq!(repo.statuses(), ["open"]);
}

#[test]
fn a_copy_of_a_dated_report_is_not_another_run() {
    let repo = broken();
    let mut editor = Client::start(&repo);
    let red =
        report("test_negative", FAILURE).replace("name=\"ledger\"", "timestamp=\"2026-03-01\"");
    repo.write("new.xml", &red);
    editor.await_lenses(MONEY, &[RED]);
    repo.write("copy.xml", &red);
    catch_up(&repo, &mut editor);
    assert!(repo.records("").iter().all(|record| record["occurrences"] == 1));
}
