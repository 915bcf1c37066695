//! The real Python tool and ours, in turn on one store. `tests/tools/run` installs it.

use serde_json::{Value, json};

use crate::support::{MONEY, REPORT, Repo, strings};

#[test]
fn tools_each_see_what_the_other_wrote() {
    for version in ["6.4.3", "7.0.1"] {
        let repo = Repo::ledger();
        let theirs = |line: &str| ask_python(&repo, version, line);
        repo.text(r#"task start 'Add CSV headers' --initial-json '{"verified": ["ours"]}'"#);
        repo.replace(REPORT, "{name},", "{name!s},");
        repo.text("finalize --status success --task 'Add CSV export' --summary 'Joined the rows'");
        repo.text(&format!("finalize --status failure --task 'Fix negative amounts' --summary 'Lost the sign' --error 'negative amounts differ' --files-opened {MONEY}"));
        repo.text(&format!("memory add --kind decision --text 'Amounts are cents' --at {MONEY}:4"));

        assert_eq!(
            theirs("suggest --request 'Add CSV export'")["suggested_files"],
            json!([REPORT])
        );
        let capsule = theirs("resume --json --full --task 'Fix negative amounts'").to_string();
        for wanted in
            ["Lost the sign", "negative amounts differ", "Amounts are cents", "add-csv-headers"]
        {
            assert!(capsule.contains(wanted), "{version} does not see {wanted}");
        }
        assert_eq!(
            theirs(
                r#"task update --json --json-patch '{"verified": ["theirs"], "next_action": "Go on"}'"#
            )["verified"],
            json!(["ours", "theirs"])
        );
        theirs(&format!(
            "finalize --json --status success --task 'Fix negative amounts' --summary 'Kept the sign' --files-opened {MONEY}"
        ));
        theirs(
            "finalize --json --status failure --task 'Fix checksum' --summary Overflow --error 'attempt to add with overflow' --files-opened native/src/lib.rs",
        );
        theirs("reflect");
        theirs("report real-usage");

        assert_eq!(repo.summaries("memory list --status open"), ["attempt to add with overflow"]);
        assert_eq!(repo.records("--status resolved")[0]["anchors"][0]["path"], MONEY);
        assert_eq!(repo.records("--kind handoff").len(), 4);
        let updated = repo.json(
            r#"task update --task-id add-csv-headers --json-patch '{"verified": ["ours again"]}'"#,
        );
        assert_eq!(
            (&updated["verified"], &updated["next_action"]),
            (&json!(["ours", "theirs", "ours again"]), &json!("Go on"))
        );
        assert_eq!(theirs("task show add-csv-headers --json")["verified"], updated["verified"]);
    }
}

#[test]
fn replies_have_every_top_level_key_of_the_python_tools() {
    for version in ["6.4.3", "7.0.1"] {
        let task = "'Add delimiter option to CSV export'";
        let mut lines = vec![
            format!("resume --json --full --task {task}"),
            format!("internal execution prepare --task {task} --agent-id a --execution-id e"),
            format!("finalize --json --status success --summary Done --files-edited {REPORT}"),
            "suggest --request 'Add CSV export'".into(),
            "reuse --request 'Add CSV export'".into(),
        ];
        let plain = "next --json;reflect;report real-usage;doctor --json;internal boot;task status --json;task list --json;\
            task close --json;map status --json;messages status --json;portability status --json;portability compact --json";
        lines.extend(plain.split(';').map(String::from));
        if version == "7.0.1" {
            lines.extend(
                [
                    "prepare CSV --json",
                    "view --json",
                    "guard --action edit --json",
                    "steer --message Stop --json",
                ]
                .map(String::from),
            );
        }
        let repos = [Repo::ledger_with_store(version), Repo::ledger_with_store(version)];
        let mut missing = Vec::new();
        for line in lines {
            let theirs = ask_python(&repos[0], version, &line);
            let ours =
                repos[1].aictx(&line.replace("finalize ", "finalize --full ")).output().unwrap();
            let ours: Value = serde_json::from_slice(&ours.stdout).unwrap();
            let keys = theirs.as_object().unwrap().keys();
            missing.extend(
                keys.filter(|key| ours.get(key).is_none()).map(|key| format!("{line}: {key}")),
            );
            if line.starts_with("doctor") {
                let ours = strings(&ours["checks"], "name");
                missing.extend(
                    strings(&theirs["checks"], "name")
                        .into_iter()
                        .filter(|name| !ours.contains(name)),
                );
            }
        }
        assert_eq!(missing, [""; 0], "{version}");
    }
}

#[test]
fn steer_decides_as_the_python_tool_does() {
    let repo = Repo::ledger();
    for message in [
        "Stop",
        "Do not touch src/ledger/money.py",
        "Run only the money tests",
        "Use a dictionary instead",
        "I mean the report",
        "Be careful with rounding",
        "You misunderstood the bug",
        "Also update README.md",
        "FYI the office is closed",
        "Blue",
    ] {
        let line = format!("steer --json --message '{message}' --current-action edit");
        let facts = |reply: Value| {
            let updates = reply["suggested_updates"].as_object().unwrap();
            let keys = std::collections::BTreeSet::from_iter(updates.keys().cloned());
            let words = ["status", "classification", "decision", "impact"].map(|key| &reply[key]);
            json!([words, keys, updates.get("forbidden_paths"), updates.get("required_paths")])
        };
        assert_eq!(facts(repo.json(&line)), facts(ask_python(&repo, "7.0.1", &line)), "{message}");
    }
}

#[test]
fn only_what_a_user_adds_to_its_templates_becomes_a_note() {
    for version in ["6.4.3", "7.0.1"] {
        let repo = Repo::ledger();
        run_python(&repo, version, "init --yes --no-register");
        repo.append(".aictx/memory/source/projects/repo/overview.md", "- Amounts are cents\n");
        assert_eq!(repo.summaries("memory list"), ["Amounts are cents"], "{version}");

        let chat = repo.chat("one");
        chat.prompt("Fix negative amounts");
        chat.fail();
        chat.edit(MONEY, "else 1", "else +1");
        chat.pass();
        chat.stop("Kept the sign");
        let report = ask_python(&repo, version, "report real-usage");
        assert_eq!(report["error_capture"]["error_event_count"], 1, "{version}");
        // That tool lists the commands that a strategy has in common with the request.
        let line =
            "suggest --request 'Fix negative amounts' --commands-executed 'python3 -m unittest'";
        let hint = ask_python(&repo, version, line);
        assert_eq!(hint["related_commands"], json!(["python3 -m unittest"]), "{version}");
    }
}

fn ask_python(repo: &Repo, version: &str, line: &str) -> Value {
    serde_json::from_slice(&run_python(repo, version, line)).unwrap()
}

fn run_python(repo: &Repo, version: &str, line: &str) -> Vec<u8> {
    let tools = std::env::var("AICTX_RUNNERS").expect("run tests/tools/run");
    let mut command = repo.program(format!("{tools}/aictx-{version}/bin/aictx"));
    let output = command.args(shlex::split(line).unwrap()).output().unwrap();
    assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}
