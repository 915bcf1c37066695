//! `job run`, and `internal supervise`, which it starts.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::show::{BODY_BYTES, JobDetails, details};
use crate::base::Result;
use crate::base::settings::Settings;
use crate::ops::Request;
use crate::ops::block::Block;
use crate::ops::reply::{Output, Reply};
use crate::runner::jobs;
use crate::runner::jobs::{Job, JobSpec, Mode, Status, Submitted, supervisor};
use crate::runner::provider::{Ability, Provider, Sandbox};
use crate::workspace::Context;

const TIMEOUT_SECONDS: u64 = 3600;

/// What `job run` and `recipe run` share.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Options {
    /// claude, codex, gemini, opencode, or one from your settings [default: the first installed]
    provider: Option<String>,
    /// Who reviews a pair's patch; `none` makes it a solo job [default: the provider]
    navigator: Option<String>,
    /// A path, a commit, a branch or A..B [default: the files as they are now]
    pub target: Option<String>,
    /// End it after this many seconds of running [default: 3600]
    timeout: Option<u64>,
    /// Return when it has ended
    wait: bool,
    /// The provider's model
    model: Option<String>,
    /// How hard the model thinks, in the provider's words
    effort: Option<String>,
    /// Who the agent is to be, such as "security engineer"
    role: Option<String>,
    /// What the provider may touch [default: workspace-write]
    sandbox: Sandbox,
    /// The most turns that the provider may take
    max_turns: Option<u32>,
}

impl Options {
    /// Submits a job with these options. `spec` has its task, mode, and what its recipe gives.
    pub fn submit(
        self,
        context: &Context,
        spec: JobSpec,
        may_replay: bool,
    ) -> Result<Output<JobDetails>> {
        let spec = JobSpec {
            provider: self.provider.unwrap_or_default(),
            navigator: self.navigator,
            timeout: self.timeout.unwrap_or(TIMEOUT_SECONDS),
            model: self.model,
            effort: self.effort,
            role: self.role,
            sandbox: self.sandbox,
            max_turns: self.max_turns,
            ..spec
        };
        let Submitted { job, is_replay } =
            jobs::submit(context, spec, self.target.as_deref(), may_replay)?;
        let job = if self.wait { job.wait(context)? } else { job };
        let status = u8::from(has_failed(&job, self.wait));
        let replayed_from = is_replay.then(|| job.job_id.clone());

        let warning = effort_warning(context, &job.spec)?;

        let mut reply = details(context, job, BODY_BYTES);
        reply.warnings.extend(warning);
        reply.status = status;
        reply.data.replayed_from = replayed_from;
        if is_replay {
            reply.push(Block::Text(
                "This is an earlier job's answer, since nothing has changed. Add --force to run it again.\n"
                    .into(),
            ));
        }
        Ok(reply)
    }
}

/// Says that `--effort` was given to a provider that has no use for it, if it was.
fn effort_warning(context: &Context, spec: &JobSpec) -> Result<Option<String>> {
    if spec.effort.is_none() {
        return Ok(None);
    }
    let name = &spec.provider;
    let provider = Provider::choose(&Settings::load(context.root)?, Some(name), &[]);
    let lacks_effort = provider.is_ok_and(|it| !it.abilities().contains(&Ability::Effort));
    Ok(lacks_effort.then(|| format!("{name} has no setting for effort, so --effort does nothing")))
}

/// Whether the command exits with 1. A review that finds an error has done its work, so its failed
/// gate counts only when a recipe ran it.
fn has_failed(job: &Job, has_waited: bool) -> bool {
    let is_final = has_waited || !job.status.is_live();
    (is_final && job.status != Status::Completed)
        || (job.spec.recipe.is_some() && job.has_failed_gate())
}

/// Hand a task to an agent that works unattended, in a worktree of its own
#[derive(Deserialize, JsonSchema)]
pub struct Run {
    /// What to do
    task: String,
    /// solo writes and is gated; diff only writes; pair has a navigator too; review finds faults; ask and research answer [default: solo]
    #[serde(default)]
    mode: Mode,
    #[serde(flatten)]
    options: Options,
}

impl Request for Run {
    const TRAILING: Option<&'static str> = Some("task");

    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let spec = JobSpec { task: self.task, mode: self.mode, ..JobSpec::default() };
        self.options.submit(context, spec, false)
    }
}

/// Run one job to its end; `job run` starts this
#[derive(Deserialize, JsonSchema)]
pub struct Supervise {
    /// The job's id
    id: String,
}

#[derive(Serialize)]
struct Supervised {
    status: Status,
}

impl Request for Supervise {
    const POSITIONAL: Option<&'static str> = Some("id");

    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let job = supervisor::supervise(context, &self.id)?;
        Ok(Output::as_json(Supervised { status: job.status }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_live_job_is_a_failure_only_if_the_caller_waited_for_it() {
        let job = |status| Job { status, ..Job::default() };
        assert!(!has_failed(&job(Status::Running), false));
        assert!(has_failed(&job(Status::Running), true));
        assert!(has_failed(&job(Status::Cancelled), false));
        assert!(!has_failed(&job(Status::Completed), true));
    }
}
