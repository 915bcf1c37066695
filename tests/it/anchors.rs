//! Anchors follow their code through edits, renames and moves.

use crate::support::{Client, MONEY, REPORT, Repo, places};

fn note(repo: &Repo, at: &str) -> impl Fn() -> String + use<> {
    let id =
        repo.json(&format!("memory add --text note --at {at}"))["id"].as_str().unwrap().to_owned();
    let repo = repo.clone();
    move || places(&repo.json(&format!("memory show {id}"))).remove(0)
}

#[test]
fn an_anchor_is_fresh_then_changed_then_lost() {
    let repo = Repo::ledger();
    let place = note(&repo, &format!("{REPORT}:12"));
    assert_eq!(place(), "fresh src/ledger/report.py:11 Report.to_csv");
    repo.replace(REPORT, "class Report:", "LIMIT = 3\n\n\nclass Report:");
    repo.replace(REPORT, "\"\".join(", "''.join(  # one row a line\n            ");
    assert_eq!(place(), "fresh src/ledger/report.py:14 Report.to_csv");
    repo.replace(REPORT, "{name},", "{name};");
    assert_eq!(place(), "changed src/ledger/report.py:14 Report.to_csv");
    repo.write(REPORT, "class Report:\n    pass\n");
    assert_eq!(place(), "lost src/ledger/report.py:11 Report.to_csv");
}

#[test]
fn a_line_outside_every_symbol_means_the_file() {
    let repo = Repo::ledger();
    let place = note(&repo, &format!("{MONEY}:1"));
    assert_eq!(place(), "fresh src/ledger/money.py:1");
    repo.remove(MONEY);
    assert_eq!(place(), "lost src/ledger/money.py:1");
    assert_eq!(repo.summaries(&format!("why {MONEY}")), ["note"]);
}

#[test]
fn overloads_stay_apart() {
    let (by_number, by_text) =
        ("int add(int n) { return total + n; }\n", "int add(String s) { return parse(s, 10); }\n");
    let class = |members: &[&str]| format!("class A {{\n{}}}\n", members.concat());
    let repo = Repo::with(&[("A.java", &class(&[by_number, by_text]))]);
    let place = note(&repo, "A.java:3");
    repo.write("A.java", class(&[&by_text.replace("10", "16"), by_number]));
    assert_eq!(place(), "changed A.java:2 A.add");
    repo.write("A.java", class(&[by_number]));
    assert_eq!(place(), "lost A.java:3 A.add");
}

#[test]
fn an_anchor_is_stored_in_full() {
    let repo = Repo::ledger();
    repo.text(&format!("memory add --text note --at {MONEY}:5"));
    let row: serde_json::Value =
        serde_json::from_str(&repo.read(".aictx/records/events.jsonl")).unwrap();
    let anchor = &row["aictx"]["anchors"][0];
    assert_eq!(anchor["kind"], "function");
    assert_eq!(anchor["signature"], "def parse_amount(text)");
    assert_eq!(anchor["blob"], repo.git(&format!("rev-parse HEAD:{MONEY}")).trim());
    assert_eq!(anchor["commit"], repo.git("rev-parse HEAD").trim());
    assert!(anchor["sketch"].as_str().unwrap().starts_with("1:"));
}

const TOTAL: &str =
    "def total(items):\n    prices = [item.price for item in items]\n    return sum(prices) * 2\n";
const OTHER: &str = "def greet(name):\n    print('hello', name)\n";

/// The same files with git, and without.
fn both(files: &[(&str, &str)]) -> [Repo; 2] {
    let plain = Repo::plain();
    files.iter().for_each(|(path, text)| plain.write(path, text));
    [Repo::with(files), plain]
}

#[test]
fn a_tiny_function_is_followed_through_two_renames_and_moves() {
    for repo in both(&[("a.py", &format!("{OTHER}\n{TOTAL}"))]) {
        let place = note(&repo, "a.py:4");
        repo.replace("a.py", "total", "amount");
        assert_eq!(place(), "moved a.py:4 amount");
        repo.write("a.py", OTHER);
        assert_eq!(place(), "lost a.py:4 total");
        repo.write("b.py", TOTAL.replace("total", "cost").replace('2', "3"));
        assert_eq!(place(), "moved b.py:1 cost");
        repo.remove("b.py");
        repo.write("lib/c.py", TOTAL.replace("total", "charge"));
        assert_eq!(place(), "moved lib/c.py:1 charge");
        repo.remove(".aictx/cache");
        assert_eq!(place(), "moved lib/c.py:1 charge");
        repo.write("lib/c.py", "def charge(card):\n    return card.debit()\n");
        assert_eq!(place(), "lost a.py:4 total");
    }
}

#[test]
fn every_language_is_followed() {
    let functions = [
        ("rs", "fn NAME(items: &[Item]) -> u32 { items.iter().map(Item::price).sum() }\n"),
        ("go", "func NAME(items []Item) int { return sum(prices(items), 0) }\n"),
        ("ts", "export const NAME = (items: Item[]) => items.map(price).reduce(add, 0);\n"),
        ("js", "function NAME(items) { return items.map(price).reduce(add, 0); }\n"),
    ];
    for (extension, function) in functions {
        let (old, new) = (format!("a.{extension}"), format!("b.{extension}"));
        let repo = Repo::with(&[(&old, &function.replace("NAME", "total"))]);
        let place = note(&repo, &format!("{old}:1"));
        repo.write(&old, "");
        repo.write(&new, function.replace("NAME", "cost"));
        assert_eq!(place(), format!("moved {new}:1 cost"));
    }
}

#[test]
fn a_method_is_followed_to_a_new_signature_and_another_class() {
    let methods =
        "int add(int n) { return total + n; }\nint add(String s) { return parse(s, 10); }\n";
    for repo in both(&[("A.java", &format!("class A {{\n{methods}}}\n"))]) {
        let place = note(&repo, "A.java:3");
        repo.replace(
            "A.java",
            "String s) { return parse(s, 10)",
            "String s, int r) { return parse(s, r)",
        );
        assert_eq!(place(), "changed A.java:3 A.add");
        repo.write("A.java", "class A {\nint add(int n) { return total + n; }\n}\n");
        repo.write("B.java", "class B {\nint add(String s) { return parse(s, 10); }\n}\n");
        assert_eq!(place(), "moved B.java:2 B.add");
    }
}

#[test]
fn a_look_alike_that_was_already_there_is_no_successor() {
    let sibling = TOTAL.replace("total", "subtotal");
    for repo in both(&[("a/x.py", &format!("{TOTAL}{sibling}")), ("b/x.py", TOTAL)]) {
        let place = note(&repo, "a/x.py:1");
        repo.write("a/x.py", &sibling);
        assert_eq!(place(), "lost a/x.py:1 total");
        repo.remove("b");
        repo.write("lib/b/x.py", TOTAL);
        assert_eq!(place(), "lost a/x.py:1 total");
        repo.write("lib/a/x.py", TOTAL);
        assert_eq!(place(), "moved lib/a/x.py:1 total");
    }
}

#[test]
fn twins_with_one_signature_stay_apart() {
    let [unix, windows] =
        ["fn home() -> Path { var(\"HOME\") }\n", "fn home() -> Path { profile() }\n"];
    for repo in both(&[("a.rs", &format!("{unix}{windows}"))]) {
        let place = note(&repo, "a.rs:2");
        repo.replace("a.rs", "profile()", "known_folder(PROFILE)");
        assert_eq!(place(), "changed a.rs:2 home");
        repo.write("a.rs", unix.replace("HOME", "XDG"));
        assert_eq!(place(), "lost a.rs:2 home");
        repo.write("a.rs", windows);
        assert_eq!(place(), "fresh a.rs:1 home");
    }
}

#[test]
fn git_leads_to_a_moved_file_after_a_squash_and_a_rewrite() {
    let repo = Repo::with(&[("old/a.py", OTHER)]);
    repo.git("checkout -q -b topic");
    repo.append("old/a.py", TOTAL);
    let place = note(&repo, "old/a.py:3");
    repo.commit("Add");
    repo.git("checkout -q main");
    repo.git("merge -q --squash topic");
    repo.commit("Squashed");
    repo.git("branch -q -D topic");
    repo.git("mv old new");
    repo.commit("Move");
    assert_eq!(place(), "moved new/a.py:3 total");
    repo.git("mv new/a.py new/b.py");
    repo.commit("Rename");
    repo.write("new/b.py", "def total(cart):\n    return cart.due\n");
    assert_eq!(place(), "moved new/b.py:1 total");
}

#[test]
fn a_file_that_the_python_tool_named_is_followed() {
    let repo = Repo::ledger_with_store("7.0.1");
    let before = repo.summaries(&format!("why {MONEY}"));
    assert!(!before.is_empty());
    std::fs::rename(repo.path(MONEY), repo.path("cash.py")).unwrap();
    assert_eq!(repo.summaries("why cash.py"), before);
    repo.commit("Move");
    repo.git("mv cash.py coins.py");
    repo.commit("Move again");
    assert_eq!(repo.summaries("why coins.py"), before);
}

#[test]
fn a_record_is_found_from_its_new_place() {
    let repo = Repo::with(&[("a.py", &format!("{TOTAL}{OTHER}"))]);
    repo.text("memory add --text 'Never round here' --at a.py:1");
    assert!(repo.records("--path lib").is_empty());
    repo.write("a.py", OTHER);
    repo.write("lib/b.py", TOTAL.replace("total", "invoice_cost"));
    assert_eq!(repo.summaries("why lib/b.py:2"), ["Never round here"]);
    assert_eq!(repo.summaries("memory list --path lib"), ["Never round here"]);
    assert!(repo.summaries("why a.py").is_empty());
    assert!(repo.text("resume --task 'Change invoice_cost'").contains("Never round here"));
}

#[test]
fn a_lens_follows_what_is_only_typed() {
    let repo = Repo::with(&[("a.py", TOTAL), ("b.py", OTHER)]);
    let place = note(&repo, "a.py:1");
    let mut client = Client::start(&repo);
    client.open("a.py");
    client.open("b.py");
    assert!(client.lenses("b.py").is_empty());
    for (column, key) in (9..).zip("_due".chars()) {
        client.edit("a.py", (0, column), (0, column), &key.to_string());
        assert_eq!(client.lenses("a.py"), ["1 ✎ note: note"]);
    }
    client.edit("a.py", (0, 0), (3, 0), "");
    assert!(client.lenses("a.py").is_empty());
    client.edit("b.py", (2, 0), (2, 0), TOTAL);
    assert_eq!(client.lenses("b.py"), ["3 ✎ note: note"]);
    assert_eq!(place(), "fresh a.py:1 total");
    client.close("a.py");
    assert!(client.lenses("b.py").is_empty());
}

#[test]
fn a_rebase_and_a_shallow_clone_lose_no_anchor() {
    let repo = Repo::ledger();
    repo.git("checkout -q -b work");
    repo.replace(MONEY, "cents < 0", "0 > cents");
    repo.commit("Edit");
    let place = note(&repo, &format!("{MONEY}:10"));
    repo.git("checkout -q main");
    repo.git(&format!("mv {MONEY} cash.py"));
    repo.commit("Move");
    repo.git("rebase -q main work");
    repo.replace("cash.py", "format_amount", "show");
    repo.commit("Rename");
    assert_eq!(place(), "moved cash.py:10 show");

    repo.git(&format!("clone -q --depth 1 file://{} ../shallow", repo.root.display()));
    let shallow = repo.beside("shallow");
    shallow.write(".aictx/records/events.jsonl", repo.read(".aictx/records/events.jsonl"));
    assert_eq!(places(&shallow.records("")[0]), ["moved cash.py:10 show"]);
}

#[test]
fn what_following_has_learnt_is_saved_once() {
    let repo = Repo::ledger();
    let place = note(&repo, &format!("{MONEY}:4"));
    repo.git(&format!("mv {MONEY} src/ledger/amounts.py"));
    repo.commit("Move");
    assert_eq!(place(), "moved src/ledger/amounts.py:4 parse_amount");
    let saved = || repo.path(".aictx/cache/anchors").metadata().unwrap().modified().unwrap();
    let first = saved();
    assert_eq!(place(), "moved src/ledger/amounts.py:4 parse_amount");
    assert_eq!(saved(), first);
}
