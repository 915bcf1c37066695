//! The process that sees one job through: its turn in the queue, its providers, and its last state.

use std::time::{Duration, Instant};

use serde_json::json;

use super::git::Trees;
use super::{FOLDER, Job, POLL, Status, modes};
use crate::base::fs::Lock;
use crate::base::process::limited::{End, RunLimits};
use crate::base::settings::Settings;
use crate::base::{Error, ErrorKind, Result, platform, redact, store_dir, text};
use crate::runner::provider::{Answer, Ask, Provider, Said};
use crate::runner::recorder;
use crate::runner::recorder::RunRecorder;
use crate::workspace::Context;

const EVENT_BYTES: usize = 16 << 10;

pub struct Supervisor<'a> {
    /// The tree that started the job.
    pub origin: &'a Context<'a>,
    pub job: Job,
    pub trees: Trees,
    pub shift: RunRecorder,
    settings: Settings,
    deadline: Option<Instant>,
}

pub fn supervise(origin: &Context, id: &str) -> Result<Job> {
    let mut job = Job::find(origin, id)?;
    if job.status != Status::Pending
        || !platform::is_standard_input(&store_dir::path(&origin.root.path, &job.file("lock")))
    {
        return Err(Error::usage("only `job run` starts a supervisor", "run `aictx job run`"));
    }
    platform::process_tree::detach();
    let mut slot = None;
    let outcome = see_through(origin, &mut job, &mut slot);
    job.error = outcome.as_ref().err().map(|error| error.message.clone());
    let status = match outcome {
        Ok(()) => Status::Completed,
        Err(error) if error.kind == ErrorKind::Cancelled => Status::Cancelled,
        Err(_) => Status::Failed,
    };
    job.move_to(origin, status).map(|()| job)
}

/// The slot stays with the caller until the last state is written.
fn see_through(origin: &Context, job: &mut Job, slot: &mut Option<Lock>) -> Result<()> {
    let (settings, trees) = (Settings::of(origin.root)?, Trees::of(origin.root)?);
    *slot = Some(queue(origin, job, &settings)?);
    trees.create(job)?;
    job.move_to(origin, Status::Running)?;
    let shift = RunRecorder::new(trees.root_of(job, origin.root), &job.job_id);
    let deadline = Instant::now().checked_add(Duration::from_secs(job.order.timeout));
    let mut supervisor = Supervisor { origin, job: job.clone(), trees, shift, settings, deadline };
    let outcome = modes::work(&mut supervisor);
    *job = supervisor.job;
    if outcome.is_ok() || job.commit.is_some() {
        job.left_tree = supervisor.trees.state_of(job).ok();
    }
    outcome.and(supervisor.trees.keep(job))
}

fn is_cancelled(origin: &Context, job: &Job) -> bool {
    origin.control.is_cancelled()
        || store_dir::path(&origin.root.path, &job.file("cancel")).exists()
}

fn cancelled() -> Error {
    Error::new(ErrorKind::Cancelled, "it was cancelled", "run it again")
}

/// Waits for the job before it to start, and then for a free slot. Each slot is a lock, so a crash frees it.
fn queue(origin: &Context, job: &Job, settings: &Settings) -> Result<Lock> {
    loop {
        if is_cancelled(origin, job) {
            return Err(cancelled());
        }
        let is_behind = job
            .queued_behind
            .as_ref()
            .and_then(|id| Job::find(origin, id).ok())
            .is_some_and(|other| other.status == Status::Pending);
        for slot in (0..settings.job_concurrency.get()).take_while(|_| !is_behind) {
            match Lock::take(
                &store_dir::path(&origin.root.path, &format!("{FOLDER}/{slot}.slot")),
                Duration::ZERO,
            ) {
                Err(error) if error.kind == ErrorKind::Locked => {}
                taken => return taken,
            }
        }
        std::thread::sleep(2 * POLL);
    }
}

impl Supervisor<'_> {
    pub fn tell(&self, event: serde_json::Value) {
        self.job.tell(self.origin, event);
    }

    pub fn on_leash<T>(&self, run: impl FnOnce(&RunLimits) -> T) -> T {
        run(&RunLimits {
            mark: &self.job.job_id,
            deadline: self.deadline,
            is_cancelled: &|| is_cancelled(self.origin, &self.job),
        })
    }

    /// The error for a run that did not end by itself.
    pub fn check(&self, end: End) -> Result<()> {
        match end {
            End::Exited(_) => Ok(()),
            End::Cancelled => Err(cancelled()),
            End::TimedOut => Err(Error::new(
                ErrorKind::Limit,
                format!("it timed out after {} s", self.job.order.timeout),
                "raise --timeout",
            )),
        }
    }

    /// Asks a provider, or after a rate limit or an expired login the next that can enforce the policy.
    pub fn ask(&mut self, name: &str, mut ask: Ask) -> Result<Answer> {
        let policy = if Some(name) == self.job.order.navigator.as_deref()
            && name != self.job.order.provider
        {
            &[][..]
        } else {
            &self.job.order.policy
        };
        let first = Provider::choose(&self.settings, Some(name), policy)?;
        let mut providers = first.fallbacks(&self.settings, policy).into_iter();
        let (mut provider, folder) = (first, self.trees.root_of(&self.job, self.origin.root).path);
        ask.session = self.job.job_id.clone();
        loop {
            self.tell(json!({"type": "provider", "provider": provider.name}));
            let hear = |said: &Said| {
                self.tell(match said {
                    Said::Text { text } => json!({"type": "text", "text": text::cut(&redact::text(text), EVENT_BYTES)}),
                    Said::Command { command, exit_code, .. } => json!({"type": "command", "command": text::cut(&redact::text(command), EVENT_BYTES), "exit_code": exit_code}),
                    Said::Edit { path } => json!({"type": "edit", "path": std::path::Path::new(path).strip_prefix(&folder).map_or(path.into(), |inner| inner.to_string_lossy())}),
                });
                self.shift.hear(said);
            };
            let began = Instant::now();
            let answer = self.on_leash(|leash| provider.ask(&ask, &folder, leash, hear))?;
            recorder::log_usage(self.origin.store, &self.job.job_id, &provider, &answer, began);
            self.job.usage.add(answer.usage);
            self.job.answered_by = Some(provider.name.clone());
            self.check(answer.end)?;
            let Some(fault) = &answer.fault else { return Ok(answer) };
            let Some(next) = providers.next().filter(|_| fault.is_providers_own) else {
                return Err(Error::invalid(
                    format!("{} failed: {}", provider.name, fault.message),
                    "read `aictx job events`",
                ));
            };
            self.tell(json!({"type": "fallback", "from": provider.name, "to": next.name, "reason": fault.message}));
            // These mean something only to the first.
            (provider, ask.model, ask.effort, ask.resume) = (next, None, None, None);
        }
    }
}
