use crate::support::{MONEY, REPORT, Repo, places};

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
