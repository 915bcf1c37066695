//! A job's state, as it is stored in `job.json` and shown in replies.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::results::{Finding, Gate, GateStatus, ResearchReport};
use super::spec::{JobSpec, Target};
use crate::base::Time;
use crate::runner::provider::Usage;

/// How long a research report is kept, and reused as the answer to the same question.
const RESEARCH_DAYS: i64 = 30;

/// Where a job is in its life.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Status {
    #[default]
    Pending,
    Running,
    Completed,
    Failed,
    Cancelled,
    Crashed,
}

impl Status {
    /// Whether the job has yet to end.
    pub fn is_live(self) -> bool {
        matches!(self, Self::Pending | Self::Running)
    }

    pub fn name(self) -> &'static str {
        self.into()
    }

    /// The words that follow "the job" in a sentence.
    pub fn predicate(self) -> &'static str {
        match self {
            Self::Pending => "has not started yet",
            Self::Running => "is still running",
            Self::Completed => "has completed",
            Self::Failed => "has failed",
            Self::Cancelled => "was cancelled",
            Self::Crashed => "has crashed",
        }
    }
}

/// One job: what it was asked, where it works, and what has come of it so far.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Job {
    pub job_id: String,
    pub status: Status,
    #[serde(flatten)]
    pub spec: JobSpec,
    pub target: Target,
    pub created_at: String,
    pub created_ms: Time,
    pub ended_at: Option<String>,
    /// The job that was waiting when this one came, and that starts first.
    pub queued_behind: Option<String>,
    /// Set for a read-only job. Two jobs with the same spec on the same content have the same one.
    pub fingerprint: Option<String>,
    pub worktree_path: PathBuf,
    pub worktree_branch: String,
    /// The commit that the worktree started from.
    pub worktree_base: String,
    /// The commit on the job's branch that holds its edits.
    pub commit: Option<String>,
    /// The git tree of the worktree as the job left it: that commit, and whatever the gate wrote. Any
    /// difference from this is an edit that no commit holds.
    pub left_tree: Option<String>,
    /// The files that the job changed.
    pub files: Vec<String>,
    pub applied: bool,
    /// The provider that answered last, which after a fallback is not the one that was asked for.
    pub answered_by: Option<String>,
    /// The text of the answer.
    pub result: String,
    /// The answer as an object, if the job has a schema.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub output: Option<Value>,
    pub error: Option<String>,
    /// How many times a provider was asked to edit. Only a pair takes more than one round.
    pub rounds: u32,
    pub gate: Option<Gate>,
    pub findings: Vec<Finding>,
    pub report: Option<ResearchReport>,
    pub usage: Usage,
}

impl Job {
    pub fn has_failed_gate(&self) -> bool {
        self.gate.as_ref().is_some_and(|gate| gate.status == GateStatus::Failed)
    }

    /// Whether the job is young enough for its research to count as current.
    pub(super) fn is_recent(&self, now: Time) -> bool {
        self.created_ms.days_until(now) < RESEARCH_DAYS
    }
}

/// The name of the branch that a job's worktree is on.
pub(super) fn branch_name(job_id: &str) -> String {
    format!("aictx/{job_id}")
}
