//! `job cancel`, `job apply` and `job gc`.

use schemars::JsonSchema;
use serde::Deserialize;

use super::show::{CHOICES, heading};
use crate::base::Result;
use crate::base::text::counted;
use crate::ops::reply::{Output, Reply};
use crate::ops::{Choices, Request};
use crate::runner::jobs::{Job, gc};
use crate::workspace::Context;

/// End a job, and all that it started; its worktree stays
#[derive(Deserialize, JsonSchema)]
pub struct Cancel {
    /// The job's id
    id: String,
}

impl Request for Cancel {
    const POSITIONAL: Option<&'static str> = Some("id");
    const CHOICES: Option<Choices> = Some(CHOICES);

    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let job = Job::find(context, &self.id)?;
        let note = if job.status.is_live() { "" } else { "It had ended already.\n" };
        let job = job.cancel(context)?;
        let text = heading(context, &job) + note;
        Ok(Output::new(job, text))
    }
}

/// Put a job's edits into your files, all of them or none
#[derive(Deserialize, JsonSchema)]
pub struct Apply {
    /// The job's id
    id: String,
    /// Even if it did not complete
    #[serde(default)]
    force: bool,
}

impl Request for Apply {
    const POSITIONAL: Option<&'static str> = Some("id");
    const CHOICES: Option<Choices> = Some(CHOICES);

    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let job = Job::find(context, &self.id)?.apply(context, self.force)?;
        let text = job.files.iter().map(|file| format!("changed {file}\n")).collect();
        Ok(Output::new(job, text))
    }
}

/// Delete ended jobs with their worktrees and branches, except for work that has not been applied
#[derive(Deserialize, JsonSchema)]
pub struct Gc {
    /// Only this job
    id: Option<String>,
    /// Delete that job even with its work
    #[serde(default)]
    force: bool,
    /// Say what would go, and delete nothing
    #[serde(default)]
    dry_run: bool,
}

impl Request for Gc {
    const POSITIONAL: Option<&'static str> = Some("id");

    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let report = gc::delete_finished(context, self.id.as_deref(), self.force, self.dry_run)?;
        let mut text = String::new();
        for kept in &report.kept {
            text += &format!("kept {}: {}\n", kept.job_id, kept.reason);
        }
        let verb = if self.dry_run { "Would delete" } else { "Deleted" };
        text += &format!("{verb} {}.\n", counted(report.removed.len(), "job"));
        if report.kept.iter().any(|kept| kept.reason != gc::KeepReason::Live) {
            text += "`aictx job gc ID --force` deletes one that was kept, with its work.\n";
        }
        Ok(Output::new(report, text))
    }
}
