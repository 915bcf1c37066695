//! Checks that exist only because the Python tool's `doctor` had checks of these names, which its
//! callers may look for. The first three can never fail. The last two are for `--release-readiness`.

use itertools::Itertools;

use super::agents::COPILOT_INSTRUCTIONS;
use super::check::{Check, Finding, Severity};
use crate::base::fs;
use crate::base::root::Root;
use crate::base::text::counted;
use crate::workspace::Context;

pub fn cli_version() -> Check {
    Check::ok("cli_version", format!("aictx {}", env!("CARGO_PKG_VERSION")))
}

pub fn repomap_status(context: &Context) -> Check {
    let files = counted(context.mapper.last().files.len(), "file");
    Check::ok(
        "repomap_status",
        format!("the map holds {files}, and each query brings it up to date"),
    )
}

pub fn runner_files_present(root: &Root) -> Check {
    let mentions_aictx = |name: &&str| {
        fs::read_text(&root.path.join(name)).is_some_and(|text| text.contains("aictx"))
    };
    let files = ["AGENTS.md", "CLAUDE.md", COPILOT_INSTRUCTIONS]
        .into_iter()
        .filter(mentions_aictx)
        .join(", ");
    let summary = if files.is_empty() {
        "no agent's instructions mention aictx".to_owned()
    } else {
        format!("aictx is mentioned in {files}")
    };
    Check::ok("runner_files_present", summary)
}

pub fn lifecycle_smoke_compatibility(executions: usize) -> Check {
    let finding = (executions == 0).then(|| {
        Finding::new("no work has been finalized here", "run `aictx resume`, then `aictx finalize`")
    });
    let if_ok = "work has been finalized here";
    Check::new("lifecycle_smoke_compatibility", Severity::Warning, if_ok, finding)
}

pub fn makefile_ci_compatibility(root: &Root) -> Check {
    let makefile = fs::read_text(&root.path.join("Makefile")).unwrap_or_default();
    let has_target =
        makefile.lines().any(|line| line.starts_with("ci:") || line.starts_with("test:"));
    let has_ci = [".github/workflows", ".gitlab-ci.yml", ".ci"]
        .iter()
        .any(|name| root.path.join(name).exists());
    let finding = (!has_target && !has_ci).then(|| {
        Finding::new(
            "there is no CI set-up, and no `ci` or `test` target",
            "add one before releasing",
        )
    });
    let if_ok = "the repository has a way to run its checks";
    Check::new("makefile_ci_compatibility", Severity::Warning, if_ok, finding)
}
