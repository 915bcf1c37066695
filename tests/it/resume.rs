//! What `resume`, `suggest` and `next` give for a task.

use serde_json::{Value, json};

use crate::support::{IS_WINDOWS, MONEY, PYTHON, REPORT, Repo, strings};

fn with_history() -> Repo {
    let repo = Repo::ledger();
    repo.replace(REPORT, "{name},", "{name!s},");
    repo.text("finalize --status success --task 'Add CSV export' --summary 'Joined the rows' --tests-executed 'python3 -m unittest tests.test_report'");
    repo.text("memory add --kind decision --text 'Keep the native crate free of dependencies' --at native/Cargo.toml");
    repo
}

#[test]
fn a_related_task_starts_from_the_last_one() {
    let reply = with_history().json("resume --task 'Add a delimiter option to the CSV export'");
    let first = &reply["loaded_context"][0];
    assert_eq!(strings(&reply["loaded_context"], "kind"), ["strategy", "handoff"]);
    assert_eq!(
        (&first["summary"], &first["symbols"]),
        (&json!("Add CSV export"), &json!(["Report.to_csv"]))
    );
    assert_eq!((&first["age"], &first["code"]), (&json!("just now"), &json!("unchanged")));
    assert!(first["selection_reason"].as_str().unwrap().contains("CSV"));
    assert_eq!(reply["structural_entry_points"][0]["title"], "to_csv");
    assert_eq!(reply["execution_contract"]["first_action"]["path"], REPORT);
    assert_eq!(
        reply["execution_contract"]["test_command"]["command"],
        "python3 -m unittest tests.test_report"
    );
}

#[test]
fn an_unrelated_task_gets_no_hint() {
    let repo = with_history();
    for task in ["Add milk to the shopping list", "Fix negative amount parsing"] {
        assert_eq!(
            repo.json(&format!("resume --task '{task}'"))["loaded_context"],
            json!([]),
            "{task}"
        );
        assert_eq!(repo.json(&format!("suggest --request '{task}'"))["source"], "none", "{task}");
    }
}

#[test]
fn suggest_and_reuse_print_json_either_way() {
    let repo = with_history();
    let suggested: Value =
        serde_json::from_str(&repo.text("suggest --request 'CSV export with headers'")).unwrap();
    assert_eq!(
        (&suggested["source"], &suggested["suggested_files"]),
        (&json!("strategy_memory"), &json!([REPORT]))
    );
    let reused = repo.json("reuse --request 'CSV export with headers'");
    assert_eq!(
        (&reused["source"], &reused["files_used"]),
        (&json!("previous_successful_execution"), &json!([REPORT]))
    );
}

#[test]
fn a_failed_run_is_a_caution_and_never_a_hint() {
    let repo = with_history();
    repo.text(&format!("finalize --status failure --task 'Round amounts' --summary 'Off by one cent' --files-edited {MONEY} --tests-executed 'make wrong'"));
    assert_eq!(repo.json("suggest --request 'Round amounts'")["source"], "none");
    let reply = repo.json("resume --task 'Round amounts'");
    assert_eq!(
        (&reply["loaded_context"][0]["kind"], &reply["loaded_context"][0]["role"]),
        (&json!("failure"), &json!("caution"))
    );
    assert_ne!(reply["execution_contract"]["test_command"]["command"], "make wrong");
}

#[test]
fn the_test_command_comes_from_the_nearest_manifest() {
    let repo = Repo::with(&[
        ("native/Cargo.toml", ""),
        ("native/src/lib.rs", "fn checksum() {}"),
        ("api/go.mod", "module api"),
        ("api/routes/r.go", "package r\nfunc Route() {}"),
        ("package.json", r#"{"scripts": {"test": "vitest"}}"#),
        ("pnpm-lock.yaml", ""),
        ("web/cart.ts", "function basket() {}"),
        ("tool/pyproject.toml", "[tool.pytest.ini_options]"),
        ("tool/a.py", "def convert(): pass"),
        ("gradlew", ""),
        ("app/build.gradle", ""),
        ("app/A.java", "class Invoice {}"),
        ("web/Till.vue", "<script>function checkout() {}</script>"),
        ("beam/mix.exs", ""),
        ("beam/lib/a.ex", "def dispatch, do: 1"),
        ("jobs/build.sbt", ""),
        ("jobs/A.scala", "class Ledger"),
        ("phone/pubspec.yaml", "dependencies:\n  flutter:\n    sdk: flutter\n"),
        ("phone/lib/a.dart", "void paint() {}"),
        ("plain/pubspec.yaml", ""),
        ("plain/lib/a.dart", "void shorten() {}"),
        ("fast/build.zig", "const step = b.step(\"test\", \"\");"),
        ("fast/a.zig", "fn compress() void {}"),
        ("rock/a.lua", "function greet() end"),
        ("rock/spec/a_spec.lua", ""),
        ("loose.py", "def orphan(): pass"),
    ]);
    for (task, command, folder) in [
        ("checksum", "cargo test", "native"),
        ("Route", "go test ./...", "api"),
        ("basket", "pnpm test", "."),
        ("convert", &format!("{PYTHON} -m pytest"), "tool"),
        ("Invoice", if IS_WINDOWS { "../gradlew.bat test" } else { "../gradlew test" }, "app"),
        ("checkout", "pnpm test", "."),
        ("dispatch", "mix test", "beam"),
        ("Ledger", "sbt test", "jobs"),
        ("paint", "flutter test", "phone"),
        ("shorten", "dart test", "plain"),
        ("compress", "zig build test", "fast"),
        ("greet", "busted", "rock"),
        ("orphan", "", ""),
    ] {
        let found = &repo.json(&format!("resume --task 'Fix {task}'"))["execution_contract"]["test_command"];
        assert_eq!(
            (&found["command"], &found["folder"]),
            (&json!(command), &json!(folder)),
            "{task}"
        );
    }
}

#[test]
fn replies_keep_to_their_budgets_and_say_what_they_drop() {
    let repo = Repo::ledger();
    let long = |n: usize| {
        format!(
            "parse amount {} {}",
            format!("word{n}x{n} other{} ", n * 7).repeat(3),
            "\"é\\".repeat(700)
        )
    };
    for n in 0..12 {
        let kind = ["note", "decision", "failure", "strategy"][n % 4];
        repo.text(&format!("memory add --kind {kind} --text '{}' --at {MONEY}:4", long(n)));
    }
    let finalized = repo.text(&format!(
        "finalize --json --status failure --task '{0}' --summary '{0}' --error '{0}'",
        long(50)
    ));
    assert!(finalized.len() <= 2000, "{}", finalized.len());
    let task = format!("parse_amount {}", long(99));
    let full = repo.json(&format!("resume --full --task '{task}'"));
    assert_eq!(full["request"], task);
    let items = |reply: &Value| {
        ["loaded_context", "structural_entry_points"]
            .map(|key| reply[key].as_array().map_or(0, Vec::len))
            .iter()
            .sum::<usize>()
    };
    for (flag, limit) in [("", 8000), ("--brief", 2000)] {
        let text = repo.text(&format!("resume --json {flag} --task '{task}'"));
        assert!(text.len() <= limit, "{}", text.len());
        assert!(repo.text(&format!("resume {flag} --task '{task}'")).len() <= limit);
        let reply: Value = serde_json::from_str(&text).unwrap();
        assert!(reply["budget"]["dropped"].as_u64() > Some(0));
        assert_eq!(reply["budget"]["dropped"], items(&full) - items(&reply));
        assert_eq!(reply["loaded_context"][0]["status"], "open", "the most useful item stays");
    }
}

#[test]
fn decisions_that_differ_in_one_small_word_are_both_shown() {
    let repo = Repo::ledger();
    repo.text("memory add --kind decision --text 'Round before summing'");
    repo.text("memory add --kind decision --text 'Round after summing'");
    let shown = repo.text("resume --task 'Round when summing'");
    assert!(shown.contains("Round before") && shown.contains("Round after"), "{shown}");
}

#[test]
fn next_goes_on_from_this_branchs_handoff() {
    let repo = Repo::ledger();
    repo.text("finalize --status success --summary Done --task 'Mend the sign'");
    repo.git("checkout -qb other");
    repo.text("finalize --status success --summary Done --task 'Paint the shed'");
    repo.git("checkout -q main");
    assert!(repo.text("next").contains("Task: Mend the sign"));
}

#[test]
fn a_root_below_gits_top_level_has_paths_of_its_own() {
    let repo = Repo::with(&[("sub/my.aictx.py", "a = 1\n")]).inside("sub");
    repo.write(".aictx/continuity/portability.json", "{}");
    repo.append("my.aictx.py", "b = 2\n");
    let reply = repo.json("finalize --status success --summary Done --full").to_string();
    assert!(reply.contains(r#""files_edited_uncommitted":["my.aictx.py"]"#), "{reply}");
}
