//! Records, the map, `why`, `run` and `observe`.

use super::scenario::{TESTS, snapshot_commands};
use crate::support::{FAILED, MONEY, PASSED, REPORT};

#[test]
fn records() {
    snapshot_commands("records", |s| {
        s.run(&["memory list", "memory search sign", &format!("why {MONEY}")]);
        for kind in ["note", "decision", "finding", "strategy", "handoff", "failure"] {
            s.run_one(&format!(
                "memory add --kind {kind} --text 'A {kind} on the sign' --detail 'Two\nlines' --at {MONEY}:5"
            ));
        }
        s.run(&[
            "memory add --text 'Mine, with token=hunter2hunter2' --scope user",
            "memory add --text 'For now' --scope session --session-id one",
            &format!("memory add --kind handoff --text Paused --files {REPORT} --commands make --errors Broke --next-steps Retry"),
            &format!("memory add --kind failure --text 'A failure on the sign' --at {MONEY}:5"),
            "memory list --session-id one",
            "memory list --limit 2 --offset 1",
            "memory search sign --kind decision",
            "memory search sign --limit 2",
        ]);
        let [failure, finding, decision] =
            ["failure", "finding", "decision"].map(|kind| s.record_id(&format!("--kind {kind}")));
        s.run(&[
            &format!("memory show {failure}"),
            &format!("memory resolve {failure} --summary 'Applied the sign'"),
            &format!("memory resolve {failure}"),
            &format!("memory resolve {finding}"),
            &format!("memory resolve {decision}"),
            &format!("memory show {failure}"),
            "memory list --status resolved --path src",
        ]);
        s.repo.replace(MONEY, "else 1", "else +1");
        s.run_one(&format!("memory show {decision}"));
        s.repo.replace(MONEY, "parse_amount", "read_amount");
        s.run_one(&format!("memory show {decision}"));
        s.repo.remove(MONEY);
        s.run(&[
            &format!("memory show {decision}"),
            &format!("memory forget {decision}"),
            "memory show note::none",
            "memory forget",
            "memory add --text x --at nowhere.py",
            "memory add --kind poem --text x",
        ]);
    });
}

#[test]
fn map_and_why() {
    snapshot_commands("map", |s| {
        s.run(&["map status", "map query to_csv"]);
        s.populate();
        s.run(&[
            "map refresh",
            "map refresh --full",
            "map status",
            "map query parse_amount",
            "map query 'the total of a report' --limit 2 --offset 1",
            "map query zebra",
            &format!("why {MONEY}:5"),
            &format!("why {MONEY} --limit 1"),
            &format!("why {REPORT}:5"),
            "why nowhere.py",
        ]);
    });
}

#[test]
fn references() {
    snapshot_commands("references", |s| {
        s.populate();
        s.run(&[
            &format!("map outline {REPORT}"),
            &format!("map refs {MONEY}#parse_amount"),
            "map context 'parse an amount' --budget 3000",
        ]);
        s.break_sign();
        s.run(&["map affected"]);
    });
}

#[test]
fn runs() {
    snapshot_commands("runs", |s| {
        let run = format!("run -- {TESTS}");
        s.prepare("init");
        s.break_sign();
        s.run_with_input(&run, "");
        s.run_with_input(&run, "");
        s.fix_sign();
        s.run_with_input(&run, "");
        s.break_sign();
        s.run_with_input(&run, "");
        s.run_with_input("run -- sh -c 'echo broke; exit 3'", "");
        s.run_with_input("run -- no-such-program", "");
        s.run_one("memory list");
    });
}

#[test]
fn observed_output() {
    snapshot_commands("observe", |s| {
        s.repo.write("../failed", FAILED);
        s.repo.write("../passed", PASSED);
        let failed = format!("observe --command '{TESTS}' --exit-code 1 --output ../failed");
        let passed = format!("observe --command '{TESTS}' --output ../passed");
        s.prepare("init");
        s.break_sign();
        s.run_one(&failed);
        s.fix_sign();
        s.run(&[&passed, &passed, &format!("{failed} --commit HEAD"), &passed, &failed, &passed]);
        s.run(&["memory list", "why tests/test_money.py", "observe --command ls"]);
    });
}
