//! The checks of `guard`: what on record speaks against the step that a caller is about to take.

use serde::Serialize;

use crate::base::{RepoPath, Result, limits, text};
use crate::changes::Changes;
use crate::recall::{self, Filter};
use crate::store::task::Task;
use crate::tracking::consent::needs_consent;
use crate::work::open_work::OpenWork;
use crate::work::tasks;
use crate::work::test_runs::TestRuns;
use crate::workspace::Context;

/// Open work older than this no longer tells the state of the work.
const IDLE_DAYS: i64 = 1;

/// The step.
pub struct Intent<'a> {
    pub paths: &'a [RepoPath],
    pub command: &'a str,
    pub is_high_risk: bool,
    /// Whether the caller is about to call the work done.
    pub is_ending: bool,
    /// Whether the caller needs a capsule to go on.
    pub needs_capsule: bool,
}

/// The subjects that a step is checked on.
#[derive(Clone, Copy, PartialEq, Serialize, strum::VariantArray, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Check {
    WorkState,
    ContractAlignment,
    ContinuityQuality,
    Lifecycle,
    Validation,
    Command,
}

/// What the caller should do, the gravest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Decision {
    Block,
    /// Call `resume` first.
    ReGround,
    Caution,
    Allow,
}

/// The result of a check.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    Ok,
    Warning,
    Error,
}

/// One reason to think again.
#[derive(Serialize)]
pub struct Warning {
    code: &'static str,
    pub severity: Severity,
    pub message: String,
    pub check: Check,
    #[serde(skip)]
    pub decision: Decision,
    #[serde(skip)]
    pub next: &'static str,
}

impl Warning {
    fn caution(check: Check, code: &'static str, message: &str, next: &'static str) -> Self {
        let message = text::line(message, limits::ECHO);
        Self {
            code,
            severity: Severity::Warning,
            message,
            check,
            decision: Decision::Caution,
            next,
        }
    }
}

/// The gravest first.
pub fn check(context: &Context, intent: &Intent) -> Result<Vec<Warning>> {
    let work = OpenWork::load(context).filter(|work| !work.finished);
    let work = work.as_ref();
    let mut found = Vec::from_iter(destructive_command(context, intent));
    if intent.needs_capsule {
        found.extend(missing_resume(context, work));
    }
    found.extend(work.and_then(|work| outside_scope(work, intent.paths)));
    if let Some(task) = tasks::active(context, None) {
        found.extend(discarded_path(&task, intent.paths));
        found.extend(unverified_item(&task).filter(|_| intent.is_ending));
    }
    for path in intent.paths {
        found.extend(open_failures(context, path)?);
    }
    if intent.is_ending {
        found.extend(untested_edits(context, work)?);
    }
    found.sort_by_key(|warning| warning.decision);
    Ok(found)
}

fn destructive_command(context: &Context, intent: &Intent) -> Option<Warning> {
    let message = needs_consent(context, intent.command, intent.is_high_risk)?.to_string();
    let warning =
        Warning::caution(Check::Command, "destructive_command", &message, "ask the user first");
    if intent.is_high_risk {
        return Some(Warning { severity: Severity::Error, decision: Decision::Block, ..warning });
    }
    Some(warning)
}

fn missing_resume(context: &Context, work: Option<&OpenWork>) -> Option<Warning> {
    let (code, message) = match work.map(|work| work.baseline.time) {
        None => ("no_resume", "no task has been started with `aictx resume`".into()),
        Some(began) if began.days_until(context.now) >= IDLE_DAYS => {
            ("stale_resume", format!("the task began {}", began.ago(context.now)))
        }
        Some(_) => return None,
    };
    let warning = Warning::caution(Check::Lifecycle, code, &message, "run `aictx resume`");
    Some(Warning { decision: Decision::ReGround, ..warning })
}

fn outside_scope(work: &OpenWork, paths: &[RepoPath]) -> Option<Warning> {
    let contract = work.contract.as_ref()?;
    let path = paths.iter().find(|path| contract.is_outside(path))?;
    let message = format!("{path} is outside the proposed scope");
    let next = "check that the task needs this file";
    Some(Warning::caution(Check::ContractAlignment, "outside_edit_scope", &message, next))
}

fn discarded_path(task: &Task, paths: &[RepoPath]) -> Option<Warning> {
    let path =
        task.discarded_paths.iter().find(|gone| paths.iter().any(|path| **path == **gone))?;
    let message = format!("the active task has discarded {path}");
    Some(Warning::caution(Check::WorkState, "discarded_path", &message, "read the active task"))
}

fn unverified_item(task: &Task) -> Option<Warning> {
    let item = task.unverified.last().filter(|item| !task.verified.contains(item))?;
    let message = format!("still unverified: {item}");
    let next = "verify it, or say that it is open";
    Some(Warning::caution(Check::WorkState, "unverified_work", &message, next))
}

fn open_failures(context: &Context, path: &RepoPath) -> Result<Option<Warning>> {
    let filter = Filter { path: Some(path.clone()), ..Filter::open_failures() };
    let count = recall::filtered(context, &filter)?.len();
    let message = format!("{path} has {}", text::counted(count, "open failure"));
    let next = "run `aictx why` on it";
    Ok((count > 0)
        .then(|| Warning::caution(Check::ContinuityQuality, "open_failures", &message, next)))
}

fn untested_edits(context: &Context, work: Option<&OpenWork>) -> Result<Option<Warning>> {
    let edited = Changes::since(context, work.map(|work| &work.baseline))?.paths;
    if edited.is_empty()
        || TestRuns::after_edits(context, &edited).first().is_some_and(|run| run.passed)
    {
        return Ok(None);
    }
    let message = "no test has been seen to pass since the last edit";
    let next = "run the tests with `aictx run`";
    Ok(Some(Warning::caution(Check::Validation, "validation_missing", message, next)))
}
