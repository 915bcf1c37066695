//! The real Python tool and ours, in turn on one store. `tests/tools/run` installs it.

use serde_json::{Value, json};

use crate::support::{MONEY, REPORT, Repo};

#[test]
fn tools_each_see_what_the_other_wrote() {
    for version in ["6.4.3", "7.0.1"] {
        let repo = Repo::ledger();
        let program = format!(
            "{}/aictx-{version}/bin/aictx",
            std::env::var("AICTX_RUNNERS").expect("run tests/tools/run")
        );
        let theirs = |line: &str| -> Value {
            let output = repo.program(&program).args(shlex::split(line).unwrap()).output().unwrap();
            assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
            serde_json::from_slice(&output.stdout).unwrap()
        };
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
