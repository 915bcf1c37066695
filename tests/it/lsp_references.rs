//! The callers, tests and files that a hover shows, with nothing on record.

use serde_json::json;

use crate::support::{Client, MONEY, REPORT, Repo};

fn start(repo: &Repo) -> Client {
    repo.text("init");
    Client::start(repo)
}

/// The hover, with the repository's URI left out of its links.
fn hover(client: &mut Client, path: &str, line: u32, column: u32) -> String {
    client
        .hover(path, line, column)
        .unwrap_or_default()
        .replace(&client.uri(""), "")
        .replace(&crate::support::file_uri(client.repo.path("")), "")
}

#[test]
fn a_hover_links_to_callers_and_tests_and_follows_unsaved_edits() {
    let mut client = start(&Repo::ledger());
    assert_eq!(
        hover(&mut client, MONEY, 9, 6),
        "**Callers**\n\n\
         - [Report.to_csv](src/ledger/report.py#L12) · report.py:12\n\n\
         **Tests**\n\n\
         - [MoneyTest.test_format](tests/test_money.py#L13) · test_money.py:13\n\
         - [ReportTest.test_csv](tests/test_report.py#L10) · test_report.py:10, likely\n"
    );
    assert_eq!(client.hover(MONEY, 10, 6), None, "not on a name");
    assert_eq!(client.hover("tests/test_money.py", 6, 10), None, "nothing uses a test");

    client.open(REPORT);
    client.edit(REPORT, (8, 15), (8, 18), "max");
    assert!(!hover(&mut client, MONEY, 9, 6).contains("Report.total"));
    client.edit(REPORT, (8, 15), (8, 18), "format_amount");
    assert!(hover(&mut client, MONEY, 9, 6).contains("[Report.total](src/ledger/report.py#L9)"));
    client.edit(REPORT, (11, 0), (11, 0), "\n");
    assert!(hover(&mut client, MONEY, 9, 6).contains("[Report.to_csv](src/ledger/report.py#L13)"));
    client.close(REPORT);
    assert!(!hover(&mut client, MONEY, 9, 6).contains("Report.total"));
}

#[test]
fn a_guess_is_not_shown_and_a_long_list_is_cut() {
    let callers: String =
        (0..9).map(|n| format!("def use{n}(it):\n    it.get(helper())\n")).collect();
    let repo = Repo::with(&[
        ("a.py", "class A:\n    def get(self, key): pass\ndef helper(): pass\n"),
        ("b.py", "class B:\n    def get(self, key): pass\n"),
        ("[x](y) &z.py", &format!("from a import helper\n{callers}")),
    ]);
    let mut client = start(&repo);
    assert_eq!(client.hover("a.py", 1, 9), None);
    let shown = hover(&mut client, "a.py", 2, 5);
    let lines: Vec<&str> = shown.lines().collect();
    assert_eq!((lines[0], lines.len()), ("**Callers, 4 of 9 found**", 6), "{shown}");
    assert_eq!(lines[2], r"- [use0]([x]%28y%29%20%26z.py#L3) · \[x\]\(y) \&z.py:3");
}

#[test]
fn files_that_usually_change_together_are_shown_while_history_is_on() {
    let repo = Repo::with(&[("a.py", "def alone(): pass\n")]);
    for round in 0..3 {
        repo.append("a.py", format!("# {round}\n"));
        repo.append("schema.sql", format!("-- {round}\n"));
        repo.write(&format!("once{round}.txt"), "");
        repo.commit("Change both");
    }
    assert_eq!(Client::start(&repo).hover("a.py", 0, 5), None, "not enabled");
    let mut client = start(&repo);
    assert_eq!(
        hover(&mut client, "a.py", 0, 5),
        "**Changes with this file**\n\n- [schema.sql](schema.sql) · in 3 of its 4 recent commits\n"
    );
    client.notify("workspace/didChangeConfiguration", json!({"settings": {"history": false}}));
    assert_eq!(client.hover("a.py", 0, 5), None);
}

#[test]
fn a_test_that_is_named_after_the_symbol_is_first() {
    let tests = ["test_a", "test_b", "test_c", "test_make_cart"];
    let tests = tests.map(|name| format!("def {name}():\n    make_cart()\n")).concat();
    let repo = Repo::with(&[
        ("shop.py", "def make_cart(): pass\nFACTORY = make_cart\n"),
        ("test_shop.py", &format!("from shop import make_cart\n{tests}")),
    ]);
    let shown = hover(&mut start(&repo), "shop.py", 0, 5);
    assert!(shown.starts_with("**Used by**"), "{shown}");
    assert!(shown.contains("**Tests, 3 of 4 found**\n\n- [test_make_cart]"), "{shown}");
}
