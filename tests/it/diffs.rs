//! What `finalize` takes to be the caller's own work.

use crate::support::{MONEY, REPORT, Repo, places};

fn edit_parse(repo: &Repo) {
    repo.replace(MONEY, "sign = -1 if", "sign = -1 if text and");
}

fn edit_format(repo: &Repo) {
    repo.replace(MONEY, "cents < 0", "0 > cents");
}

fn edit_total(repo: &Repo) {
    repo.replace(REPORT, "return sum(", "return 0 + sum(");
}

/// The symbols or files of the strategy that a success leaves.
fn finish(repo: &Repo, flags: &str) -> Vec<String> {
    let reply = repo.json(&format!("finalize --status success --summary Done {flags}"));
    let id = reply["strategy_persisted"]["id"].as_str().expect("a strategy");
    let places = places(&repo.json(&format!("memory show {id}")));
    places.iter().map(|place| place.rsplit(' ').next().unwrap().to_owned()).collect()
}

fn begun() -> Repo {
    let repo = Repo::ledger();
    repo.text("resume --task 'Tidy up'");
    repo
}

#[test]
fn with_no_baseline_the_diff_is_against_head() {
    let repo = Repo::ledger();
    edit_parse(&repo);
    repo.write("src/new.py", "def added(): return 1\n");
    assert_eq!(finish(&repo, "--task 'Fix parsing'"), ["parse_amount", "added"]);
}

#[test]
fn edits_from_before_the_baseline_are_left_out() {
    let repo = Repo::ledger();
    edit_format(&repo);
    edit_total(&repo);
    repo.text("resume --task 'Tidy up'");
    edit_parse(&repo);
    repo.text("resume --task 'tidy  up!'");
    assert_eq!(finish(&repo, ""), ["parse_amount"]);
    let strategy = &repo.records("--kind strategy")[0];
    assert_eq!((&strategy["summary"], &strategy["files"]), (&"Tidy up".into(), &[MONEY].into()));
}

#[test]
fn finalize_advances_the_baseline() {
    let repo = begun();
    edit_parse(&repo);
    finish(&repo, "");
    assert!(repo.json("finalize --status success --summary Again")["strategy_persisted"].is_null());
    edit_total(&repo);
    assert_eq!(finish(&repo, "--task Other"), ["Report.total"]);
}

#[test]
fn commits_in_between_count() {
    let repo = begun();
    edit_parse(&repo);
    repo.commit("Parse");
    edit_total(&repo);
    assert_eq!(finish(&repo, "--task parse"), ["parse_amount", "Report.total"]);
}

#[test]
fn what_a_pull_brings_does_not_count() {
    for (pull, reflog) in [("--rebase", true), ("--no-rebase --no-edit", true), ("--rebase", false)]
    {
        let upstream = Repo::ledger().env("GIT_AUTHOR_EMAIL", "teammate@example.com");
        let repo = upstream.cloned("mine").env("GIT_AUTHOR_EMAIL", "dev@example.com");
        if !reflog {
            repo.git("config core.logAllRefUpdates false");
            repo.remove(".git/logs");
        }
        repo.text("resume --task 'Tidy up'");
        edit_parse(&repo);
        repo.commit("Mine");
        edit_format(&upstream);
        edit_total(&upstream);
        upstream.commit("Theirs");
        repo.git(&format!("pull -q {pull}"));
        assert_eq!(finish(&repo, ""), ["parse_amount"], "{pull}");
        assert_eq!(repo.records("--kind strategy")[0]["files"], serde_json::json!([MONEY]));
    }
}

#[test]
fn what_a_checkout_or_an_open_merge_brings_does_not_count() {
    for step in
        ["checkout -q other", "merge -q --no-commit --no-ff other", "merge -q --squash other"]
    {
        let repo = Repo::ledger();
        repo.git("checkout -q -b other");
        edit_format(&repo);
        repo.commit("Other");
        repo.git("checkout -q main");
        repo.text("resume --task 'Tidy up'");
        repo.git(step);
        edit_parse(&repo);
        assert_eq!(finish(&repo, ""), ["parse_amount"], "{step}");
    }
}

#[test]
fn renamed_or_reformatted_code_gets_no_anchor() {
    let repo = begun();
    for file in [MONEY, REPORT, "tests/test_money.py"] {
        repo.replace(file, "format_amount", "show_amount");
    }
    repo.replace(MONEY, "\"-\"", "'-'");
    edit_total(&repo);
    assert_eq!(finish(&repo, ""), ["Report.total"]);
}

#[test]
fn with_no_symbol_in_the_diff_the_files_are_the_anchors() {
    let repo = begun();
    repo.append("pyproject.toml", "# More.\n");
    assert_eq!(
        finish(&repo, &format!("--files-edited ./{REPORT} /etc/hosts")),
        ["pyproject.toml:1", "src/ledger/report.py:1"]
    );
}

#[test]
fn at_most_five_anchors_and_the_product_first() {
    let repo = begun();
    repo.append("tests/test_money.py", "\ndef test_rounding(): pass\n");
    (0..6).for_each(|n| repo.append(MONEY, format!("\ndef step{n}(): return {n}\n")));
    repo.append(REPORT, "\ndef round_total(): return 9\n");
    assert_eq!(
        finish(&repo, "--task Rounding"),
        ["round_total", "step0", "step1", "step2", "step3"]
    );
}

#[test]
fn it_works_without_git_and_before_a_first_commit() {
    for with_git in [false, true] {
        let repo = Repo::ledger();
        repo.remove_git();
        if with_git {
            repo.git("init -q");
        }
        repo.text("resume --task 'Tidy up'");
        edit_total(&repo);
        assert_eq!(finish(&repo, ""), ["Report.total"]);
    }
}

#[test]
fn converted_line_endings_are_no_edit() {
    let repo = Repo::ledger();
    repo.git("config core.autocrlf true");
    repo.remove("src");
    repo.git("checkout -q .");
    assert!(repo.read(MONEY).contains("\r\n"));
    edit_total(&repo);
    assert_eq!(finish(&repo, ""), ["Report.total"]);
    assert_eq!(repo.records("--kind strategy")[0]["files"], serde_json::json!([REPORT]));
}

#[test]
fn each_session_has_its_own_baseline() {
    let repo = Repo::ledger();
    repo.text("resume --task First --session-id one");
    edit_parse(&repo);
    repo.text("resume --task Second --session-id two");
    edit_total(&repo);
    assert_eq!(finish(&repo.env("AICTX_SESSION_ID", "two"), ""), ["Report.total"]);
    assert_eq!(finish(&repo, "--session-id one").len(), 2);
}

#[test]
fn a_root_may_lie_below_gits_top_level() {
    let repo = Repo::ledger();
    let inner = repo.inside("src");
    inner.write(".aictx/continuity/portability.json", "{}");
    edit_total(&repo);
    repo.append("README.md", "More.\n");
    assert_eq!(finish(&inner, ""), ["Report.total"]);
    assert_eq!(
        inner.records("--kind strategy")[0]["files"],
        serde_json::json!(["ledger/report.py"])
    );
}

#[test]
fn a_failed_attempt_counts_only_if_it_stays() {
    for (taken_back, expected) in [(true, "Report.total"), (false, "parse_amount")] {
        let repo = begun();
        edit_parse(&repo);
        repo.text("finalize --status failure --summary Failed");
        if taken_back {
            repo.git("checkout -q .");
            edit_total(&repo);
        }
        assert_eq!(finish(&repo, ""), [expected]);
    }
}

#[test]
fn a_named_file_that_cannot_be_used_is_warned_of() {
    let reply =
        begun().json("finalize --status success --summary Done --files-edited typo.py ../other.py");
    let expected = [
        "typo.py does not exist, so the record will not show there",
        "../other.py is outside the repository, and is left out",
    ];
    assert_eq!(reply["warnings"], serde_json::json!(expected));
}
