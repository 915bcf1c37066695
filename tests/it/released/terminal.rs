//! The colours and the layout that a terminal gets.

use super::scenario::{TASK, snapshot};
use super::sessions::{EDITS, set_providers};
use crate::support::MONEY;

#[test]
#[cfg_attr(windows, ignore = "it needs a pseudo-terminal")]
fn main_commands() {
    snapshot("terminal", |s| {
        s.populate();
        // A terminal cuts and wraps a path by its length, so nothing here may show the scratch folder.
        let settings = s.tick().on_terminal("config show", 100, "");
        s.record("aictx config show", &settings);
        set_providers(s, &[("edits", EDITS)]);
        s.prepare("job run --wait Add zero");
        s.prepare("session run --name first Add zero");
        let (fixed, job) = (s.record_id("--status resolved"), s.newest_job());
        for line in [
            "",
            &format!("resume --task '{TASK}'"),
            &format!("why {MONEY}:5"),
            "memory list",
            &format!("memory show {fixed}"),
            "memory search float",
            "map query parse_amount",
            "map status",
            "task status",
            "task list",
            "next",
            "session list",
            "session show first",
            "job list",
            &format!("job events {job}"),
            "job health",
            "recipe list",
            "doctor",
            "finalize --status success --summary Done",
        ] {
            let shown = s.tick().on_terminal(line, 100, "");
            s.record(&format!("aictx {line}"), &shown);
        }
    });
}
