//! Creates a job and starts its supervisor, or finds an earlier job that has the answer already.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::event::JobEvent;
use super::files::JobFiles;
use super::git::JobGit;
use super::job::{Job, Status, branch_name};
use super::spec::{JobSpec, Mode};
use crate::base::fs::Lock;
use crate::base::platform::Priority;
use crate::base::settings::Settings;
use crate::base::{Error, IoContext, Result, Time, hash, platform, redact};
use crate::workspace::{Context, SESSION_VARIABLE};

/// The job that answers a request.
pub struct Submitted {
    pub job: Job,
    /// Whether it is an earlier job, and nothing was started.
    pub is_replay: bool,
}

/// Checks the spec, saves a new job and starts its supervisor. With `may_replay`, an earlier
/// read-only job with the same spec on the same content is returned instead.
pub fn submit(
    context: &Context,
    mut spec: JobSpec,
    target: Option<&str>,
    may_replay: bool,
) -> Result<Submitted> {
    context.root.require_repository()?;
    spec.resolve(&Settings::load(context.root)?)?;
    let git = JobGit::open(context.root)?;
    let target = git.resolve_target(context, target, spec.mode == Mode::Review)?;
    // Research is about the web, so the repository's content does not matter to it.
    let content =
        if spec.mode == Mode::Research { String::new() } else { git.content_key(&target)? };
    let fingerprint = fingerprint(&spec, &content)?;

    let earlier = Job::all(context);
    if may_replay
        && let Some(fingerprint) = &fingerprint
        && let Some(job) = earlier.iter().find(|job| answers(job, &spec, fingerprint, context.now))
    {
        return Ok(Submitted { job: job.clone(), is_replay: true });
    }

    let job_id = format!("job_{:.12}", hash::random_id());
    let last_pending = earlier.iter().find(|job| job.status == Status::Pending);
    spec.task = redact::text(&spec.task).into_owned();
    let job = Job {
        worktree_path: JobFiles::new(context, &job_id).worktree_path(None),
        worktree_branch: branch_name(&job_id),
        worktree_base: target.commit.clone(),
        created_at: context.now.to_string(),
        created_ms: context.now,
        queued_behind: last_pending.map(|job| job.job_id.clone()),
        job_id,
        spec,
        target,
        fingerprint,
        ..Job::default()
    };
    save_and_spawn_supervisor(context, &job)?;
    Ok(Submitted { job, is_replay: false })
}

/// Only a read-only job has one. The timeout does not change an answer, so it is left out.
fn fingerprint(spec: &JobSpec, content: &str) -> Result<Option<String>> {
    if !spec.is_read_only() {
        return Ok(None);
    }
    let spec = JobSpec { timeout: 0, ..spec.clone() };
    let spec = serde_json::to_string(&spec).map_err(Error::internal)?;
    Ok(Some(hash::id_of(&[&spec, content])))
}

/// Whether an earlier job can stand in for a new one. An answer from a fallback provider cannot.
fn answers(earlier: &Job, spec: &JobSpec, fingerprint: &str, now: Time) -> bool {
    earlier.fingerprint.as_deref() == Some(fingerprint)
        && earlier.status == Status::Completed
        && earlier.answered_by.as_ref() == Some(&spec.provider)
        && (spec.mode != Mode::Research || earlier.is_recent(now))
}

/// The lock of the start is held until the supervisor has its own, so the job never looks crashed.
fn save_and_spawn_supervisor(context: &Context, job: &Job) -> Result<()> {
    let files = job.files(context);
    let _starting = files.create_and_lock_start()?;
    job.save(context)?;
    job.log_event(context, JobEvent::Submitted { status: job.status });
    let arguments = ["internal", "supervise", &job.job_id];
    let mut command = platform::own_command(&arguments, &context.root.path)?;
    command.env_remove(platform::RUN_MARK).env_remove(SESSION_VARIABLE);
    let program = PathBuf::from(command.get_program());
    let supervisor = platform::start_detached(command, Priority::Normal).cannot("run", &program)?;
    let deadline = Instant::now() + Lock::TIMEOUT;
    while !files.has_supervisor()
        && platform::process_exists(supervisor)
        && Instant::now() < deadline
    {
        std::thread::sleep(Duration::from_millis(1));
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::runner::provider::Ability;

    const DAY: i64 = 86_400_000;

    #[test]
    fn only_a_read_only_job_has_a_fingerprint_and_the_timeout_is_no_part_of_it() {
        let spec = JobSpec { policy: vec![Ability::ReadOnly.into()], ..JobSpec::default() };
        let patient = JobSpec { timeout: 9, ..spec.clone() };
        assert_eq!(fingerprint(&JobSpec::default(), "tree").unwrap(), None);
        assert_eq!(fingerprint(&spec, "tree").unwrap(), fingerprint(&patient, "tree").unwrap());
        assert_ne!(fingerprint(&spec, "tree").unwrap(), fingerprint(&spec, "other").unwrap());
    }

    #[test]
    fn old_research_and_a_fallback_answer_are_not_replayed() {
        let ask = JobSpec { mode: Mode::Ask, provider: "claude".into(), ..JobSpec::default() };
        let research = JobSpec { mode: Mode::Research, ..ask.clone() };
        let job = Job {
            status: Status::Completed,
            fingerprint: Some("f".into()),
            answered_by: Some("claude".into()),
            ..Job::default()
        };
        assert!(answers(&job, &ask, "f", Time(30 * DAY)));
        assert!(answers(&job, &research, "f", Time(29 * DAY)));
        assert!(!answers(&job, &research, "f", Time(30 * DAY)));
        assert!(!answers(&Job { answered_by: Some("codex".into()), ..job }, &ask, "f", Time(0)));
    }
}
