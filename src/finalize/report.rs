//! What goes into a `finalize`, and what comes out.

use itertools::Itertools;

use super::observed::Observed;
use super::status::Inferred;
use crate::affected::Summary;
use crate::base::RepoPath;
use crate::store::task::Patch;
use crate::store::{Kind, Occurrence, Record};
use crate::work::compliance::Compliance;
use crate::work::conversation::TaskActivity;
use crate::work::tasks;

/// What the caller says of the work.
#[derive(Default)]
pub struct Report {
    pub succeeded: bool,
    /// Whether the caller did not say how it ended, so that `succeeded` is yet to be decided.
    pub lacks_status: bool,
    pub summary: String,
    pub goal: Option<String>,
    pub task_type: Option<String>,
    /// The caller's own name for this execution.
    pub execution: Option<String>,
    /// Whether to store a strategy even if nothing was edited.
    pub is_validated: bool,
    pub metrics: WorkMetrics,
    /// A change to the active task.
    pub task_patch: Option<Patch>,
    pub warnings: Vec<String>,
    pub edited: Vec<RepoPath>,
    pub commands: Vec<String>,
    pub tests: Vec<String>,
    pub errors: Vec<String>,
    pub next_steps: Vec<String>,
}

/// Figures on how the work went, which go to the execution log.
#[derive(Default)]
pub struct WorkMetrics {
    pub opened: Vec<RepoPath>,
    pub reopened: Vec<RepoPath>,
    pub milliseconds: Option<i64>,
    pub used_strategy: bool,
    pub observed: Observed,
}

impl WorkMetrics {
    /// Adds the reads that the hooks have seen.
    pub fn add_reads(&mut self, task: &TaskActivity) {
        self.opened = self.opened.iter().chain(&task.opened).unique().cloned().collect();
        self.reopened = self.reopened.iter().chain(&task.reopened).unique().cloned().collect();
    }
}

/// What a `finalize` has recorded.
pub struct Outcome {
    pub handoff: Occurrence,
    /// How its status was decided, if the caller gave none.
    pub inferred: Option<Inferred>,
    /// The strategy or the failure.
    pub stored: Option<Record>,
    /// The ids of the failures that it resolved.
    pub resolved: Vec<String>,
    pub compliance: Compliance,
    /// The tests of what it changed.
    pub affected: Option<Summary>,
    /// The task that it updated.
    pub task: Option<tasks::Changed>,
    pub warnings: Vec<String>,
}

impl Outcome {
    /// The stored record, if it is of this kind.
    pub fn stored_as(&self, kind: Kind) -> Option<&Record> {
        self.stored.as_ref().filter(|record| record.latest.kind == kind)
    }
}
