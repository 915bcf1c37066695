//! `observe` on what a CI job leaves: logs, reports, folders and archives.

use std::io::{Cursor, Write};

use serde_json::json;

use crate::reports::report;
use crate::support::{Client, MONEY, Repo};

const RED: &str = "FAILED tests/test_money.py::MoneyTest::test_negative - assert 150 == -150\n1 failed, 3 passed in 0.01s\n##[error]Process completed with exit code 1.";
const GREEN: &str = "4 passed in 0.01s";

/// A job of GitHub Actions whose linter only warns.
fn log(commit: &str, tests: &str) -> String {
    let step = |command| {
        format!("##[group]Run {command}\n{command}\nshell: /usr/bin/bash -e\n##[endgroup]")
    };
    let (lint, test) = (step("flake8 --exit-zero"), step("pytest -q"));
    let lines = format!(
        "##[group]Run actions/checkout@v4\n[command]/usr/bin/git log -1 --format=%H\n{commit}\n\
         {lint}\n{MONEY}:1:80: E501 line too long\n{test}\n{tests}\nPost job cleanup.\nCleaning up orphan processes"
    );
    lines.lines().map(|line| format!("2026-03-01T10:00:00.0000000Z {line}\n")).collect()
}

/// A commit on the branch `topic` that loses the sign. `main` is checked out again.
fn bad_commit(repo: &Repo) -> String {
    repo.git("switch -qc topic");
    repo.replace(MONEY, "sign = -1 if", "sign = 1 if");
    repo.commit("Simplify");
    repo.git("switch -q main");
    repo.git("rev-parse topic").trim().to_owned()
}

fn zip(files: &[(&str, &str)]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, text) in files {
        archive.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(text.as_bytes()).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

#[test]
fn a_log_names_its_command_and_commit_and_its_failure_stays_on_that_branch() {
    let repo = Repo::ledger();
    repo.write("../ci.log", log(&bad_commit(&repo), RED));
    let recorded = repo.json("observe ../ci.log")["recorded"].take();
    assert_eq!(
        (recorded.as_array().unwrap().len(), &recorded[0]["commands"]),
        (1, &json!(["pytest -q"]))
    );
    assert!(Client::start(&repo).lenses(MONEY).is_empty());
    repo.write("../ci.log", log(repo.git("rev-parse main").trim(), GREEN));
    repo.text("observe ../ci.log");
    assert_eq!(repo.statuses(), ["open"]);

    repo.git("switch -q topic");
    assert_eq!(Client::start(&repo).lenses(MONEY), ["4 ✗ 1 test fails: 150 != -150"]);
    repo.git("revert --no-edit HEAD");
    repo.write("../ci.log", log(repo.git("rev-parse HEAD").trim(), GREEN));
    repo.text("observe ../ci.log");
    assert_eq!(repo.statuses(), ["resolved"]);
}

#[test]
fn a_failure_of_a_commit_that_is_not_fetched_shows_nowhere_and_no_pass_settles_it() {
    let repo = Repo::ledger();
    repo.write("../ci.log", log(&"1a".repeat(20), RED));
    let warning = repo.aictx("observe ../ci.log").output().unwrap().stderr;
    assert!(String::from_utf8(warning).unwrap().contains("git fetch"));
    assert!(Client::start(&repo).lenses(MONEY).is_empty());
    repo.write("../local.log", GREEN);
    repo.text("observe --command 'pytest -q' --exit-code 0 ../local.log");
    assert_eq!(repo.statuses(), ["open"]);
}

#[test]
fn a_folder_or_an_archive_is_one_run_on_the_jobs_commit() {
    let failing = report("test_negative", r#"<failure message="AssertionError: 150 != -150"/>"#);
    let passing = report("test_negative", "");
    let console = RED.split("##").next().unwrap();
    let files =
        [("linux/a.xml", &*failing), ("mac/a.xml", &passing), ("out.log", console), ("a.png", "")];
    for path in ["../artifacts", "--output ../artifacts.zip"] {
        let repo = Repo::ledger();
        let commit = bad_commit(&repo);
        files.iter().for_each(|(name, text)| repo.write(&format!("../artifacts/{name}"), text));
        repo.write("../artifacts.zip", zip(&files));
        repo.env("GITHUB_SHA", &commit).text(&format!("observe {path}"));
        assert_eq!(repo.summaries("memory list"), ["AssertionError: 150 != -150"]);
        assert!(Client::start(&repo).lenses(MONEY).is_empty());
        // A report names no runner, and a quiet run of any that takes in the test settles it.
        repo.git("switch -q topic");
        repo.replace(MONEY, "sign = 1 if", "sign = -1 if");
        repo.write("../local.log", GREEN);
        repo.text("observe --command 'pytest -q' --exit-code 0 ../local.log");
        assert_eq!(repo.statuses(), ["resolved"]);
    }
}

#[test]
fn an_unknown_tools_failure_is_titled_by_its_error() {
    let repo = Repo::ledger();
    let output = "** (MatchError) no match of right hand side value: 150\n3 tests, 1 failure\n##[error]Process completed with exit code 2.";
    repo.write(
        "../ci.log",
        log(repo.git("rev-parse HEAD").trim(), output).replace("pytest -q", "mix test"),
    );
    repo.text("observe ../ci.log");
    assert_eq!(
        repo.summaries("memory list"),
        ["** (MatchError) no match of right hand side value: 150"]
    );
}

#[test]
fn what_cannot_be_read_is_refused_with_its_cause() {
    let repo = Repo::ledger();
    repo.write("../pictures/a.png", "");
    repo.write("../half.zip", &zip(&[("a.log", GREEN)])[..30]);
    repo.write("../notes.txt", "Buy milk\n");
    assert!(repo.error("observe ../pictures", 1).contains("holds no log or report"));
    assert!(repo.error("observe ../half.zip", 1).contains("cannot unpack"));
    assert!(repo.error("observe ../notes.txt", 2).contains("does not say what ran"));
    assert!(!repo.path(".aictx").exists());
}

#[test]
fn each_job_that_failed_in_a_check_leaves_a_record_and_no_other_does() {
    let job = |name: &str, command: &str, output: &str| {
        let lines = format!(
            "##[group]Run pytest -q\n##[endgroup]\n{GREEN}\n##[group]Run {command}\n##[endgroup]\n\
             {output}\n##[error]Process completed with exit code 1."
        );
        let line = |line| format!("{name}\tRun\t2026-03-01T10:00:00.0000000Z {line}\n");
        lines.lines().map(line).collect::<String>()
    };
    let repo = Repo::ledger();
    let push = job("release", "git push origin HEAD", "fatal: unable to access: 403");
    repo.write("../ci.log", &push);
    assert_eq!(repo.json("observe ../ci.log")["recorded"], json!([]));
    let lint = job("lint", "./scripts/lint", "error: the header is missing");
    repo.write("../ci.log", [push, lint, job("test", "pytest -q", RED)].concat());
    repo.text("observe ../ci.log");
    let mut titles = crate::support::strings(&json!(repo.records("")), "summary");
    titles.sort();
    assert_eq!(titles, ["AssertionError: assert 150 == -150", "error: the header is missing"]);
}
