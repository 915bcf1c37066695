//! What every mode works with: a running job's worktree, event log, time limit and providers.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::event::JobEvent;
use super::git::JobGit;
use super::job::Job;
use super::recent_results::RecentResults;
use super::results::Gate;
use crate::base::process::limited::{End, RunLimits};
use crate::base::settings::Settings;
use crate::base::text::counted;
use crate::base::{Error, ErrorKind, Result, text};
use crate::runner::provider::{Answer, Provider, ProviderEvent, ProviderRequest};
use crate::runner::recorder::RunRecorder;
use crate::runner::usage;
use crate::work::known_commands::KnownCommands;
use crate::workspace::Context;

/// The most bytes of an answer that are stored, and of a patch that go into a prompt.
pub const TEXT_BYTES: usize = 200_000;

/// A job while it runs.
pub struct Worker<'a> {
    /// The work tree that submitted the job, where its state is stored.
    pub origin: &'a Context<'a>,
    pub job: &'a mut Job,
    pub git: &'a JobGit,
    /// Records what happens in the job's own worktree.
    pub recorder: RunRecorder,
    /// As they were before the job's agent ran, so that it cannot choose its own gate.
    pub known_commands: KnownCommands,
    settings: Settings,
    deadline: Option<Instant>,
}

impl<'a> Worker<'a> {
    /// The job's time limit starts now.
    pub fn new(origin: &'a Context, job: &'a mut Job, git: &'a JobGit, settings: Settings) -> Self {
        let recorder = RunRecorder::new(git.worktree_root(job, origin.root), &job.job_id);
        let deadline = Instant::now().checked_add(Duration::from_secs(job.spec.timeout));
        Self {
            origin,
            job,
            git,
            recorder,
            known_commands: KnownCommands::load(origin),
            settings,
            deadline,
        }
    }

    /// The folder that providers and the gate run in.
    pub fn folder(&self) -> PathBuf {
        self.git.worktree_folder(self.job)
    }

    pub fn log_event(&self, event: JobEvent) {
        self.job.log_event(self.origin, event);
    }

    /// Sets the job's gate, and logs its status.
    pub fn finish_gate(&mut self, gate: Gate) {
        self.log_event(JobEvent::Gate { status: &gate.status });
        self.job.gate = Some(gate);
    }

    /// Calls `run` with the limits that stop a program at the job's deadline or cancellation.
    pub fn with_limits<T>(&self, run: impl FnOnce(&RunLimits) -> T) -> T {
        run(&RunLimits {
            mark: &self.job.job_id,
            deadline: self.deadline,
            is_cancelled: &|| is_cancelled(self.origin, self.job),
        })
    }

    /// The status of a program that exited by itself, or else the error that ends the job.
    pub fn exit_code(&self, end: End) -> Result<i32> {
        match end {
            End::Exited(code) => Ok(code),
            End::Cancelled => Err(cancelled_error()),
            End::TimedOut => Err(Error::new(
                ErrorKind::Limit,
                format!(
                    "the job timed out after {}; --timeout gives it more time",
                    counted(self.job.spec.timeout as usize, "second")
                ),
                "raise --timeout",
            )),
        }
    }

    /// Runs the named provider. After a rate limit or an expired login, runs the other providers
    /// that meet the job's policy, in the order of their recent results.
    pub fn run_provider(&mut self, name: &str, mut request: ProviderRequest) -> Result<Answer> {
        let mut provider =
            Provider::choose(&self.settings, Some(name), self.job.spec.policy_for(name))?;
        // Finding them may run each program for its version, so that waits until one is wanted.
        let mut fallbacks = None;
        request.session = self.job.job_id.clone();
        loop {
            let answer = self.run_once(&provider, &request)?;
            let Some(fault) = &answer.fault else { return Ok(answer) };
            let next = if fault.allows_fallback {
                fallbacks.get_or_insert_with(|| self.ranked_fallbacks(&provider).into_iter()).next()
            } else {
                None
            };
            let Some(next) = next else {
                return Err(Error::invalid(
                    format!("{} failed: {}", provider.name, fault.message),
                    "read `aictx job events`",
                ));
            };
            self.log_event(JobEvent::Fallback {
                from: &provider.name,
                to: &next.name,
                reason: &fault.message,
            });
            provider = next;
            // These mean something only to the first provider.
            request.model = None;
            request.effort = None;
            request.resume = None;
        }
    }

    fn ranked_fallbacks(&self, first: &Provider) -> Vec<Provider> {
        let mut others = first.fallbacks(&self.settings, self.job.spec.policy_for(&first.name));
        RecentResults::load(self.origin.store).rank(&mut others);
        others
    }

    fn run_once(&mut self, provider: &Provider, request: &ProviderRequest) -> Result<Answer> {
        self.log_event(JobEvent::Provider { provider: &provider.name });
        let folder = self.folder();
        let on_event = |event: &ProviderEvent| {
            self.log_event(JobEvent::from_provider(event, &folder));
            self.recorder.record_event(event);
        };
        let began = Instant::now();
        let answer =
            self.with_limits(|limits| provider.run_headless(request, &folder, limits, on_event))?;
        usage::log_call(self.origin.store, &self.job.job_id, provider, &answer, began);
        self.job.usage.add(answer.usage);
        self.job.answered_by = Some(provider.name.clone());
        self.exit_code(answer.end)?;
        Ok(answer)
    }
}

/// Whether the supervisor has had a signal, or `job cancel` has asked it to stop.
pub fn is_cancelled(origin: &Context, job: &Job) -> bool {
    origin.control.is_cancelled() || job.files(origin).is_cancel_requested()
}

pub fn cancelled_error() -> Error {
    Error::new(ErrorKind::Cancelled, "it was cancelled", "run it again")
}

/// The error for an answer that lacks the JSON object that was asked for.
pub fn unreadable_answer(what: &str, answer: &Answer) -> Error {
    let message = match text::line(&answer.text, 120) {
        said if said.is_empty() => format!("expected {what}, but the provider said nothing"),
        said => format!("expected {what}, but the provider said: {said}"),
    };
    Error::invalid(message, "read `aictx job events`")
}
