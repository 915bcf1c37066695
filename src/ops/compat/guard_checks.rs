//! A check before a step: is there anything on record that should give the caller pause?

use serde::Serialize;

use crate::base::{RepoPath, Result, limits, text};
use crate::changes::Changes;
use crate::recall::listing;
use crate::recall::listing::Filter;
use crate::tracking::consent::needs_consent;
use crate::work::open_work::OpenWork;
use crate::work::tasks;
use crate::work::test_runs::TestRuns;
use crate::workspace::Context;

pub const CHECKS: [&str; 6] = [
    "work_state",
    "contract_alignment",
    "continuity_quality",
    "lifecycle",
    "validation",
    "command",
];
/// Open work older than this no longer knows the state of the work.
const IDLE_DAYS: i64 = 1;

#[derive(Serialize)]
pub struct Warning {
    pub code: &'static str,
    pub severity: &'static str,
    pub message: String,
    pub check: &'static str,
    /// `caution`, `re_ground` or `block`.
    #[serde(skip)]
    pub decision: &'static str,
    #[serde(skip)]
    pub next: &'static str,
}

pub struct Intent<'a> {
    pub paths: &'a [RepoPath],
    pub command: &'a str,
    pub is_high_risk: bool,
    /// Whether the caller is about to call the work done.
    pub is_ending: bool,
    /// Whether the caller needs a capsule to go on.
    pub needs_grounding: bool,
}

/// The gravest first.
pub fn check(context: &Context, intent: &Intent) -> Result<Vec<Warning>> {
    let mut found = Vec::new();
    let mut warn = |check, code, decision, next, message: String| {
        let severity = if decision == "block" { "error" } else { "warning" };
        found.push(Warning {
            code,
            severity,
            message: text::line(&message, limits::ECHO),
            check,
            decision,
            next,
        });
    };
    if let Some(program) = needs_consent(context, intent.command, intent.is_high_risk) {
        let decision = if intent.is_high_risk { "block" } else { "caution" };
        warn(
            "command",
            "destructive_command",
            decision,
            "ask the user first",
            format!("`{program}` here cannot be undone"),
        );
    }
    let open_work = OpenWork::load(context).filter(|open_work| !open_work.finished);
    match &open_work {
        None if intent.needs_grounding => warn(
            "lifecycle",
            "no_resume",
            "re_ground",
            "run `aictx resume`",
            "no task has been resumed".into(),
        ),
        Some(open_work)
            if intent.needs_grounding
                && open_work.baseline.time.days_until(context.now) >= IDLE_DAYS =>
        {
            warn(
                "lifecycle",
                "stale_resume",
                "re_ground",
                "run `aictx resume`",
                format!("the task began {}", open_work.baseline.time.ago(context.now)),
            );
        }
        _ => {}
    }
    let contract = open_work.as_ref().and_then(|open_work| open_work.contract.as_ref());
    if let Some(path) =
        contract.and_then(|contract| intent.paths.iter().find(|path| contract.is_outside(path)))
    {
        warn(
            "contract_alignment",
            "outside_edit_scope",
            "caution",
            "check that the task needs this file",
            format!("{path} is outside the proposed scope"),
        );
    }
    if let Some(task) = tasks::active(context, None) {
        if let Some(path) = task
            .discarded_paths
            .iter()
            .find(|gone| intent.paths.iter().any(|path| **path == **gone))
        {
            warn(
                "work_state",
                "discarded_path",
                "caution",
                "read the active task",
                format!("the active task has discarded {path}"),
            );
        }
        if let Some(item) =
            task.unverified.last().filter(|item| intent.is_ending && !task.verified.contains(item))
        {
            warn(
                "work_state",
                "unverified_work",
                "caution",
                "verify it, or say that it is open",
                format!("still unverified: {item}"),
            );
        }
    }
    for path in intent.paths {
        let open = listing::filtered(
            context,
            &Filter { path: Some(path.clone()), ..Filter::open_failures() },
        )?;
        if !open.is_empty() {
            warn(
                "continuity_quality",
                "open_failures",
                "caution",
                "run `aictx why` on it",
                format!("{path} has {}", text::counted(open.len(), "open failure")),
            );
        }
    }
    if intent.is_ending {
        let edited =
            Changes::since(context, open_work.as_ref().map(|open_work| &open_work.baseline))?.paths;
        if !edited.is_empty()
            && TestRuns::after_edits(context, &edited).first().is_none_or(|run| !run.passed)
        {
            warn(
                "validation",
                "validation_missing",
                "caution",
                "run the tests with `aictx run`",
                "no test has been seen to pass since the last edit".into(),
            );
        }
    }
    found.sort_by_key(|warning| {
        ["block", "re_ground", "caution"].iter().position(|decision| *decision == warning.decision)
    });
    Ok(found)
}
