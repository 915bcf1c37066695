//! `finalize`: ends a task. The work is done in `crate::finalize`.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::Deserialize;

use super::Reply;
use crate::base::{Result, redact, text};
use crate::finalize::reply::FinalizeReply;
use crate::finalize::{Report, finalize};
use crate::workspace::Context;

/// End a task: record how it went, at the code that it changed
#[derive(Deserialize, JsonSchema)]
pub struct Finalize {
    /// How the task ended [default: as its tests did; with none, it is left open]
    status: Option<Ending>,
    /// What was done, or what went wrong
    summary: String,
    /// The task [default: the one given to `resume`, else the active one]
    task: Option<String>,
    #[schemars(extend("x-hidden" = true))]
    request: Option<String>,
    /// The sort of work, such as bug_fixing [default: guessed from the task]
    task_type: Option<String>,
    /// The error that stopped the task
    error: Option<String>,
    #[serde(flatten)]
    evidence: Evidence,
    /// What whoever goes on should do
    #[serde(default)]
    next_steps: Vec<String>,
    /// Cut nothing and leave nothing out
    #[serde(default)]
    full: bool,
    #[serde(default)]
    #[schemars(extend("x-hidden" = true))]
    pub include_view: bool,
}

// The flags that say what the work touched. A doc comment here would become help text.
#[derive(Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Evidence {
    /// Files that were read
    pub files_opened: Vec<String>,
    /// Files that were edited, beyond those that a diff shows
    pub files_edited: Vec<String>,
    /// Commands that were run
    pub commands_executed: Vec<String>,
    /// Test commands that were run
    pub tests_executed: Vec<String>,
    /// Errors that were met
    pub notable_errors: Vec<String>,
}

#[derive(Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "snake_case")]
enum Ending {
    Success,
    Failure,
}

impl Evidence {
    /// The report of this evidence, with a warning for each edited file that cannot be anchored.
    pub fn into_report(self, context: &Context, succeeded: bool, summary: String) -> Report {
        let fault = |given: &String| match context.locate(given) {
            Ok(path) => context
                .on_disk(&path)
                .is_none()
                .then_some("does not exist, so the record will not show there"),
            Err(_) => Some("is outside the repository, and is left out"),
        };
        let warning = |given| {
            fault(given).map(|fault| format!("{} {fault}", text::line(&redact::text(given), 80)))
        };
        let mut report = Report {
            succeeded,
            summary: summary.trim().to_owned(),
            edited: context.locate_all(&self.files_edited),
            warnings: self.files_edited.iter().filter_map(warning).collect(),
            commands: self.commands_executed,
            tests: self.tests_executed,
            errors: self.notable_errors,
            ..Report::default()
        };
        report.metrics.opened = context.locate_all(&self.files_opened);
        report
    }
}

impl Finalize {
    /// The table reaches this through `compat::WithExtraKeys`, which adds keys to a full reply.
    pub fn run(self, context: &Context) -> Result<FinalizeReply> {
        let succeeded = self.status == Some(Ending::Success);
        let mut report = self.evidence.into_report(context, succeeded, self.summary);
        // To name the error that stopped the task is to say that it failed.
        report.lacks_status = self.status.is_none() && self.error.is_none();
        report.goal = self.task.or(self.request).map(|goal| goal.trim().to_owned());
        report.errors = self.error.into_iter().chain(report.errors).unique().collect();
        report.task_type = self.task_type;
        report.next_steps = self.next_steps;
        Ok(FinalizeReply::new(context, finalize(context, report)?, self.full))
    }
}

impl Reply for FinalizeReply {
    fn text(&self) -> String {
        self.to_text()
    }

    fn warnings(&self) -> &[String] {
        &self.outcome.warnings
    }
}
