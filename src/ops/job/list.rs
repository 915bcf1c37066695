//! `job list`, `job events` and `job health`.

use std::path::PathBuf;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::show::CHOICES;
use crate::base::text::counted;
use crate::base::{Result, limits, text};
use crate::ops::block::{Block, Table};
use crate::ops::paging::Paging;
use crate::ops::reply::{Output, Reply};
use crate::ops::{Choices, Request};
use crate::runner::event_log::LoggedEvent;
use crate::runner::jobs::health::{HealthReport, ProviderHealth};
use crate::runner::jobs::{Job, Mode, Status};
use crate::workspace::Context;

/// List the jobs, the latest first
#[derive(Deserialize, JsonSchema)]
pub struct List {
    /// Only those in this state
    status: Option<Status>,
    #[serde(flatten)]
    paging: Paging,
}

#[derive(Serialize)]
struct JobList {
    jobs: Vec<ListedJob>,
    total: usize,
}

#[derive(Serialize)]
struct ListedJob {
    job_id: String,
    status: Status,
    mode: Mode,
    provider: String,
    task: String,
    recipe: Option<String>,
    created_at: String,
    ended_at: Option<String>,
    applied: bool,
    error: Option<String>,
    worktree_path: PathBuf,
    worktree_branch: String,
    worktree_base: String,
}

impl From<Job> for ListedJob {
    fn from(job: Job) -> Self {
        Self {
            job_id: job.job_id,
            status: job.status,
            mode: job.spec.mode,
            provider: job.spec.provider,
            task: text::cut(&job.spec.task, limits::ECHO),
            recipe: job.spec.recipe,
            created_at: job.created_at,
            ended_at: job.ended_at,
            applied: job.applied,
            error: job.error,
            worktree_path: job.worktree_path,
            worktree_branch: job.worktree_branch,
            worktree_base: job.worktree_base,
        }
    }
}

impl Request for List {
    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let mut all = Job::all(context);
        all.retain(|job| self.status.is_none_or(|status| status == job.status));
        let row = |job: &Job| {
            let status = if job.applied { "applied" } else { job.status.name() };
            [
                job.job_id.clone(),
                status.into(),
                job.spec.task.clone(),
                job.created_ms.ago(context.now),
                job.spec.mode.to_string(),
                job.spec.provider.clone(),
            ]
        };
        let head = ["id", "status", "task", "begun", "mode", "by"];
        let table = Table::new(head, self.paging.cut(all.iter()).map(row));
        let total = all.len();
        let jobs = self.paging.cut(all.into_iter()).map(ListedJob::from).collect();
        Ok(self.paging.table(JobList { jobs, total }, table, total, "No jobs."))
    }
}

/// List what a job has said and done, the oldest first
#[derive(Deserialize, JsonSchema)]
pub struct Events {
    /// The job's id
    id: String,
    /// Go on from the `next_cursor` of an earlier reply
    #[serde(default)]
    cursor: usize,
    #[serde(flatten)]
    paging: Paging,
}

#[derive(Serialize)]
struct EventPage {
    job_id: String,
    status: Status,
    events: Vec<LoggedEvent>,
    total: usize,
    next_cursor: usize,
}

impl Request for Events {
    const POSITIONAL: Option<&'static str> = Some("id");
    const CHOICES: Option<Choices> = Some(CHOICES);

    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let job = Job::find(context, &self.id)?;
        let all = job.events(context);
        let total = all.len();
        let page = self.paging.cut(all.into_iter().skip(self.cursor)).collect_vec();
        let next_cursor = page.last().map_or(self.cursor.min(total), |last| last.cursor);

        let mut lines: String = page.iter().map(event_line).collect();
        if next_cursor < total {
            let rest = counted(total - next_cursor, "more event");
            lines += &format!("{rest}; read on with --cursor {next_cursor}.\n");
        }
        let events = page.into_iter().map(LoggedEvent::with_cursor_field).collect();
        let page = EventPage { job_id: job.job_id, status: job.status, events, total, next_cursor };
        Ok(Output::new(page, lines))
    }
}

fn event_line(event: &LoggedEvent) -> String {
    let details = text::line(&event.details(), 2 * limits::ECHO);
    format!("{}  {:9} {details}\n", event.timestamp(), event.kind())
}

/// Show the providers, what each supports, how it has done lately, and how many jobs are in each state
#[derive(Deserialize, JsonSchema)]
pub struct Health {}

impl Request for Health {
    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let health = HealthReport::load(context)?;
        let row = |provider: &ProviderHealth| {
            let state = if provider.installed { "installed" } else { "missing" };
            let recent = match provider.recent.calls {
                0 => String::new(),
                calls => format!("{} of {calls}", provider.recent.failed),
            };
            [provider.name.clone(), state.into(), recent]
        };
        let head = ["provider", "state", "failed lately"];
        let table = Table::new(head, health.providers.iter().map(row));
        // A terminal would cut these lists short in a table.
        let supports = |provider: &ProviderHealth| {
            let abilities = provider.enforces.iter().chain(&provider.accepts).join(", ");
            (!abilities.is_empty()).then(|| format!("{} supports {abilities}.\n", provider.name))
        };
        let abilities: String = health.providers.iter().filter_map(supports).collect();
        let most = counted(health.concurrency.get(), "job");
        let mut counts = format!("\n{abilities}\nAt most {most} can run at once.\n");
        counts.extend(health.jobs.iter().map(|(status, count)| format!("{count} {status}\n")));
        let mut reply = Output::table(health, table, "");
        reply.push(Block::Text(counts));
        Ok(reply)
    }
}
