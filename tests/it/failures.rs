//! Failures from first sight to fix, with a real `cargo test`.

use serde_json::json;

use crate::support::shop::{FAULT, LIB, TEST, TESTS, add_crate, mend, red, shop};
use crate::support::{Client, Repo, places};

pub struct Story<'a> {
    pub command: &'a str,
    /// The file that holds the function, and its name.
    pub file: &'a str,
    pub name: &'a str,
    pub moved: (&'a str, &'a str),
    /// The file that imports it, and how that changes with the move.
    pub imports: (&'a str, &'a str, &'a str),
    pub fault: (&'a str, &'a str),
}

/// Break it, see the lens, fix it, rename and move it, break it again, and get the fix as a hint.
pub fn tell(repo: &Repo, story: &Story) {
    let Story { command, file, name, moved, imports, fault } = *story;
    let sound = repo.read(file);
    let mut client = Client::start(repo);
    repo.replace(file, fault.0, fault.1);
    repo.commit("Simplify");
    assert_eq!(repo.run(command), (false, String::new()));
    let lenses = client.lenses(file);
    assert!(
        lenses.len() == 1 && lenses[0].contains(" ✗ 1 test fails: "),
        "{lenses:?} {:#?}",
        repo.records("")
    );

    repo.write(file, &sound);
    assert_eq!(repo.run(command), (true, String::new()));
    let failure = repo.records("").remove(0);
    assert_eq!(
        (&failure["status"], &failure["fix"]["symbols"]),
        (&json!("resolved"), &json!([name]))
    );
    assert!(failure["fix"]["excerpt"].as_str().unwrap().contains(fault.0));
    assert!(client.lenses(file)[0].contains("↺ fixed here: "));
    repo.commit("Keep the sign");
    assert!(client.lenses(file)[0].ends_with("↺ fixed here: Keep the sign"));

    repo.remove(file);
    repo.write(moved.0, sound.replacen(name, moved.1, 1));
    repo.replace(imports.0, imports.1, imports.2);
    for user in
        repo.git("grep -l --untracked -w -e parse -e Parse").lines().filter(|user| *user != moved.0)
    {
        repo.replace(user, name, moved.1);
    }
    repo.commit("Move it");
    repo.replace(moved.0, fault.0, fault.1);
    let (passed, hint) = repo.run(command);
    assert!(!passed && hint.lines().count() <= 3 && hint.contains("seen before"), "{hint}");
    assert!(
        hint.contains(&format!("fix: Keep the sign, now {} in {}", moved.1, moved.0)),
        "{hint}"
    );
}

#[test]
fn a_failure_learns_its_fix_and_names_it_after_a_move() {
    let (moved, imports) = (("src/cents.rs", "read_cents"), ("src/lib.rs", "money", "cents"));
    tell(
        &shop(),
        &Story { command: "cargo test", file: LIB, name: "parse", moved, imports, fault: FAULT },
    );
}

#[test]
fn the_same_failure_on_other_lines_is_one_record_that_its_text_finds() {
    let repo = shop();
    red(&repo);
    repo.replace(TESTS, "#[test]", "\n\n#[test]");
    assert_eq!(repo.run(TEST), (false, String::new()));
    let records = repo.records("");
    assert_eq!(
        (records.len(), &records[0]["occurrences"], &records[0]["source"]),
        (1, &json!(2), &json!("run"))
    );
    assert_eq!(
        places(&records[0]),
        ["fresh src/money.rs:1 parse", "fresh tests/money.rs:6 negative"]
    );
    let pasted = "thread negative panicked at tests/money.rs:7:5:\nassertion `left == right` failed\n  left: 150\n right: -150";
    assert_eq!(repo.json(&format!("memory search '{pasted}'"))["total"], 1);
    assert_eq!(
        repo.json(&format!("resume --task '{pasted}'"))["loaded_context"][0]["id"],
        records[0]["id"]
    );
}

#[test]
fn red_green_cycles_on_new_tests_leave_no_lens() {
    let repo = shop();
    for n in 0..20 {
        repo.append(LIB, format!("pub fn step{n}() -> u8 {{ 99 }}\n"));
        repo.append(
            TESTS,
            format!("#[test]\nfn new{n}() {{ assert_eq!(shop::step{n}(), {n}); }}\n"),
        );
        assert!(!repo.run(TEST).0);
        repo.replace(LIB, "{ 99 }", &format!("{{ {n} }}"));
        assert!(repo.run(TEST).0);
        if n % 2 == 0 {
            repo.commit("Step");
        }
    }
    assert_eq!(repo.statuses(), ["resolved"; 20]);
    let mut client = Client::start(&repo);
    assert!(client.lenses(LIB).is_empty() && client.lenses(TESTS).is_empty());
}

#[test]
fn a_run_that_left_the_test_out_resolves_nothing() {
    let repo = shop();
    red(&repo);
    mend(&repo);
    assert!(repo.run("cargo test other").0 && repo.run("cargo build").0 && repo.run("true").0);
    repo.replace(TESTS, "#[test]", "#[test]\n#[ignore]");
    assert!(repo.run(TEST).0);
    assert_eq!(repo.statuses(), ["open"]);
    repo.write(TESTS, "");
    assert!(repo.run(TEST).0);
    assert_eq!(repo.statuses(), ["stale"]);
}

#[test]
fn a_pass_in_another_project_or_work_tree_settles_nothing() {
    let repo = shop();
    ["api/", "web/"].iter().for_each(|folder| add_crate(&repo, folder));
    repo.commit("Two more");
    repo.git("worktree add -q ../linked");
    let linked = repo.beside("linked");
    red(&repo.inside("api"));
    assert!(
        repo.inside("web").run(TEST).0 && repo.run("cargo test --manifest-path web/Cargo.toml").0
    );
    assert!(linked.records("").is_empty() && linked.inside("api").run(TEST).0);
    assert_eq!(repo.statuses(), ["open"]);

    let reported = repo.json("finalize --status failure --task Signs --summary Stuck");
    assert_eq!(
        reported["failure_persisted"]["failure_id"],
        linked.records("--kind failure")[0]["id"]
    );
    repo.text("finalize --status success --task Signs --summary Done");
    assert_eq!(repo.statuses(), ["resolved"]);
}

#[test]
fn what_a_pull_brings_or_nothing_leads_to_is_no_fix() {
    let upstream = shop();
    upstream.replace(LIB, FAULT.0, FAULT.1);
    upstream.commit("Break");
    let repo = upstream.cloned("mine");
    assert!(!repo.run(TEST).0);
    mend(&upstream);
    upstream.replace(LIB, "    1\n", "    2\n");
    upstream.commit("Mend, and more");
    repo.git("pull -q");
    repo.append(LIB, "pub fn mine() {}\n");
    assert!(repo.run(TEST).0);
    let fix = &repo.records("--status resolved")[0]["fix"];
    assert_eq!((&fix["symbols"], &fix["summary"]), (&json!([]), &json!("The cause is unknown")));
}

#[test]
fn a_fix_is_traced_through_calls() {
    let repo = shop();
    repo.replace(LIB, "{ -1 }", "{ minus() }");
    repo.append(LIB, "fn minus() -> i64 { deep() }\nfn deep() -> i64 { 1 }\n");
    assert!(!repo.run(TEST).0);
    repo.replace(LIB, "i64 { 1 }", "i64 { -1 }");
    repo.replace(LIB, "    1\n", "    2\n");
    assert!(repo.run(TEST).0);
    assert_eq!(repo.records("")[0]["fix"]["symbols"], json!(["deep"]));
    repo.text("finalize --status success --task Signs --summary Done");
    assert!(
        Client::start(&repo).lenses(LIB).iter().any(|lens| lens.contains("✓ worked before: Signs"))
    );
    assert_eq!(
        repo.json("resume --task Signs")["execution_contract"]["test_command"]["command"],
        TEST
    );
}

#[test]
fn a_pass_with_no_change_is_flaky() {
    let repo = shop();
    repo.replace(TESTS, "\"-150\"", "&std::env::var(\"AMOUNT\").unwrap()");
    assert!(!repo.env("AMOUNT", "1").run(TEST).0);
    assert!(repo.env("AMOUNT", "-150").run(TEST).0 && repo.env("AMOUNT", "-150").run(TEST).0);
    assert_eq!(repo.statuses(), ["flaky"]);
    let mut client = Client::start(&repo);
    assert!(client.lenses(LIB).is_empty());
    assert!(client.lenses(TESTS)[0].starts_with("4 ≈ flaky, 1 failure and 2 passes: "));
    assert!(repo.env("AMOUNT", "1").run(TEST).1.contains("flaky"));
    assert_eq!(repo.statuses(), ["open"]);
}

#[test]
fn a_lens_outlasts_its_fix_by_a_month_unless_it_comes_back() {
    let repo = shop();
    let on = |day: &str| repo.at_time(&format!("2026-{day}T12:00:00Z"));
    let cycle = |day: &str| {
        repo.replace(LIB, FAULT.0, FAULT.1);
        repo.commit("Simplify");
        assert!(!on(day).run(TEST).0);
        mend(&repo);
        assert!(on(day).run(TEST).0);
        on(day).commit("Keep the sign");
        on(day).text("memory list");
    };
    let lenses = |day: &str| Client::start(&on(day)).lenses(LIB).len();
    cycle("01-01");
    assert_eq!([lenses("01-20"), lenses("02-20")], [1, 0]);
    cycle("03-01");
    assert_eq!(lenses("09-01"), 1);
}

#[test]
fn a_compilers_error_has_a_lens_only_while_it_is_open() {
    let repo = shop();
    repo.replace(LIB, "    1\n", "    \"one\"\n");
    assert!(!repo.run("cargo build").0);
    let mut client = Client::start(&repo);
    assert!(client.lenses(LIB)[0].starts_with("6 ✗ 1 failure: E0308"));
    repo.git("checkout -q .");
    assert!(repo.run("cargo test").0);
    assert_eq!(repo.statuses(), ["resolved"]);
    assert!(client.lenses(LIB).is_empty());
}

#[test]
fn many_failures_are_capped_and_one_outside_cause_is_one_record() {
    let repo = shop();
    let tests = |body: &str| {
        (0..25)
            .map(|n| format!("#[test]\nfn t{n}() {{ {} }}\n", body.replace('N', &n.to_string())))
            .collect::<String>()
    };
    repo.write(TESTS, tests("panic!(\"table N: Connection refused (os error 111)\")"));
    repo.run(TEST);
    let records = repo.records("");
    assert_eq!((records.len(), &records[0]["anchors"]), (1, &json!([])));
    repo.write(TESTS, tests("assert_eq!(shop::parse(\"N\"), -1)"));
    repo.run(TEST);
    assert_eq!(repo.records("").len(), 21);
}

#[test]
fn a_log_from_elsewhere_is_read_against_its_commit() {
    let repo = shop();
    let log = |name: &str| {
        let output =
            repo.program("sh").args(["-c", &format!("{TEST} 2>&1")]).output().unwrap().stdout;
        let moved =
            String::from_utf8(output).unwrap().replace("at tests/", "at /builds/team/shop/tests/");
        repo.write(&format!("../{name}"), moved);
        format!(
            "observe --command '{TEST}' --output ../{name} --commit {}",
            repo.git("rev-parse HEAD")
        )
    };
    let early = log("early.log");
    repo.replace(LIB, FAULT.0, FAULT.1);
    repo.commit("Break");
    let failing = log("red.log");
    mend(&repo);
    repo.replace(TESTS, "#[test]", "#[test]\nfn above() {\n}\n\n#[test]");
    repo.commit("Mend");

    assert_eq!(
        places(&repo.json(&failing)["recorded"][0]),
        ["changed src/money.rs:1 parse", "fresh tests/money.rs:8 negative"]
    );
    assert_eq!(repo.json(&early), json!({"recorded": [], "resolved": [], "seen_before": []}));
    assert_eq!(repo.json(&log("green.log"))["resolved"][0]["fix"]["symbols"], json!(["parse"]));
    assert_eq!(repo.json(&failing)["seen_before"][0]["fix"]["symbols"], json!(["parse"]));
    assert!(
        repo.error("observe --command x --output ../red.log --commit 0123abc", 1)
            .contains("no commit")
    );
    assert!(repo.error("observe --command x --output missing.log", 1).contains("missing.log"));
}

#[test]
fn an_editor_records_only_in_an_enabled_repository() {
    let repo = shop();
    repo.replace(LIB, FAULT.0, FAULT.1);
    let output = String::from_utf8(
        repo.program("sh").args(["-c", "cargo test 2>&1"]).output().unwrap().stdout,
    )
    .unwrap();
    let mut client = Client::start(&repo);
    let mut recorded = |output: &str| {
        client.request(
            "aictx/observe",
            json!({"command": "cargo test", "exit_code": 101, "output": output}),
        )["recorded"]
            .as_array()
            .unwrap()
            .len()
    };
    assert_eq!(recorded(&output), 0);
    assert!(!repo.path(".aictx").exists());
    repo.text("init");
    assert_eq!(
        [
            recorded("something broke at src/money.rs:2"),
            recorded(&("noise\n".repeat(20_000) + &output))
        ],
        [1, 1]
    );
}

#[test]
fn a_lint_is_gone_only_when_its_linter_no_longer_lists_it() {
    let repo = Repo::with(&[("a.py", ""), ("z.py", "x\n")]);
    let observe = |lines: &[String]| {
        repo.write("../lint.log", format!("{}Found {} errors.\n", lines.concat(), lines.len()));
        repo.json("observe --command 'make lint' --exit-code 1 --output ../lint.log")["resolved"]
            .as_array()
            .unwrap()
            .len()
    };
    let lint = |file: &str, n: usize| format!("{file}:1:1: F821 Undefined name `name{n}`\n");
    let (old, crowd): (_, Vec<String>) =
        (lint("z.py", 0), (1..=22).map(|n| lint("a.py", n)).collect());
    assert_eq!(observe(std::slice::from_ref(&old)), 0);
    assert_eq!(observe(&[&crowd[..], &[old]].concat()), 0);
    assert_eq!(observe(&crowd), 1);
}
