//! `job run`, `list`, `show`, `events`, `cancel`, `apply`, `gc` and `health`, and the supervisor's command.

use std::fmt::Write;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::block::{Block, Table};
use super::paging::Paging;
use super::{Choices, Plain, Reply, Request};
use crate::base::json::merged;
use crate::base::settings::Settings;
use crate::base::text::counted;
use crate::base::{Result, limits, redact, text};
use crate::runner::jobs;
use crate::runner::jobs::{Job, Mode, Order, Status, supervisor};
use crate::runner::provider::{Provider, Sandbox};
use crate::store::fields::Fields;
use crate::workspace::Context;

const TIMEOUT_SECONDS: u64 = 3600;
/// Of a patch or an answer in a default reply.
const BODY_BYTES: usize = 20_000;

const CHOICES: Choices = |context| {
    Job::all(context)
        .iter()
        .map(|job| (job.job_id.clone(), heading(context, job).trim_end().into()))
        .collect()
};

/// What `job run` and `recipe run` share.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Options {
    /// claude, codex, gemini, opencode, or one from your settings [default: the first installed]
    provider: Option<String>,
    /// Who reviews a pair's patch [default: the provider]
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
    pub fn submit(self, context: &Context, order: Order, may_replay: bool) -> Result<Plain> {
        let Self {
            provider,
            navigator,
            target,
            timeout,
            wait,
            model,
            effort,
            role,
            sandbox,
            max_turns,
        } = self;
        let (provider, timeout) =
            (provider.unwrap_or_default(), timeout.unwrap_or(TIMEOUT_SECONDS));
        let order = Order {
            provider,
            navigator,
            timeout,
            model,
            effort,
            role,
            sandbox,
            max_turns,
            ..order
        };
        let (job, is_replay) = Job::submit(context, order, target.as_deref(), may_replay)?;
        let job = if wait { job.wait(context)? } else { job };
        let mut reply = shown(context, &job, BODY_BYTES);
        if is_replay {
            reply.data["replayed_from"] = json!(job.job_id);
            reply.push(Block::Text(
                "Nothing has changed since this job, so it was not run again; --force does that.\n"
                    .into(),
            ));
        }
        // A review that finds an error has done its work, and fails only where it is a recipe's gate.
        let has_failed = (job.status != Status::Completed && (wait || !job.status.is_live()))
            || (job.order.recipe.is_some() && job.is_blocked());
        Ok(Plain { status: has_failed.into(), ..reply })
    }
}

fn heading(context: &Context, job: &Job) -> String {
    let (mode, applied) = (job.order.mode.name(), if job.applied { ", applied" } else { "" });
    format!(
        "{}  {}{applied}  {} ({} by {}, {})\n",
        job.job_id,
        job.status.name(),
        text::line(&job.order.task, 60),
        mode,
        job.order.provider,
        job.created_ms.ago(context.now)
    )
}

fn shown(context: &Context, job: &Job, most: usize) -> Plain {
    let (id, patch) = (&job.job_id, job.patch(context));
    let warnings = Vec::from_iter(patch.as_ref().err().map(|error| error.message.clone()));
    let patch = redact::text(&String::from_utf8_lossy(&patch.unwrap_or_default())).into_owned();
    let mut text = heading(context, job);
    let _ = writeln!(
        text,
        "  in {} on {}, from {:.12}",
        job.worktree_path.display(),
        job.worktree_branch,
        job.worktree_base
    );
    text.extend(job.error.iter().map(|error| format!("  error: {error}\n")));
    if let Some(gate) = &job.gate {
        let _ = writeln!(
            text,
            "  gate {}: {}",
            gate.status,
            if gate.commands.is_empty() { gate.detail.clone() } else { gate.commands.join("; ") }
        );
        text.extend(
            gate.detail
                .lines()
                .filter(|_| !gate.commands.is_empty())
                .map(|line| format!("    {line}\n")),
        );
    }
    for finding in &job.findings {
        let _ = writeln!(
            text,
            "  {} at {}:{}: {}",
            finding.severity,
            finding.file.as_deref().unwrap_or("?"),
            finding.line.unwrap_or(1),
            text::line(&finding.body, 2 * limits::ECHO)
        );
    }
    let bodies = json!({"patch": text::cut(&patch, most), "result": text::cut(&job.result, most), "truncated": patch.len().max(job.result.len()) > most});
    let mut reply =
        Plain { warnings, ..Plain::new(merged(json!(job), bodies), std::mem::take(&mut text)) };
    for (body, block) in
        [(&job.result, Block::Markdown as fn(String) -> Block), (&patch, Block::Diff)]
    {
        if !body.is_empty() {
            reply.push(Block::Text("\n".into()));
            reply.push(block(text::cut(body.trim_end(), most) + "\n"));
        }
    }
    if let Some(report) = &job.report {
        text.extend(
            Fields(report).texts("findings").iter().map(|finding| format!("- {finding}\n")),
        );
        text.extend(report["sources"].as_array().into_iter().flatten().map(|source| {
            format!("source: {} {}\n", Fields(source).text("title"), Fields(source).text("url"))
        }));
    }
    match job.status {
        Status::Completed if job.commit.is_some() && !job.applied => {
            text += &format!("\nApply it with `aictx job apply {id}`.\n")
        }
        status if status.is_live() => text += &format!("Follow it with `aictx job events {id}`.\n"),
        _ => {}
    }
    reply.push(Block::Text(text));
    reply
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
        self.options.submit(
            context,
            Order { task: self.task, mode: self.mode, ..Order::default() },
            false,
        )
    }
}

/// List the jobs, the latest first
#[derive(Deserialize, JsonSchema)]
pub struct List {
    /// Only those in this state
    status: Option<Status>,
    #[serde(flatten)]
    paging: Paging,
}

impl Request for List {
    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let mut all = Job::all(context);
        all.retain(|job| self.status.is_none_or(|status| status == job.status));
        let brief = |job: &Job| {
            json!({
                "job_id": job.job_id, "status": job.status, "mode": job.order.mode, "provider": job.order.provider, "task": text::cut(&job.order.task, limits::ECHO),
                "recipe": job.order.recipe, "created_at": job.created_at, "ended_at": job.ended_at, "applied": job.applied, "error": job.error,
                "worktree_path": job.worktree_path, "worktree_branch": job.worktree_branch, "worktree_base": job.worktree_base,
            })
        };
        let row = |job: &Job| {
            let status = if job.applied { "applied" } else { job.status.name() };
            [
                job.job_id.clone(),
                status.into(),
                job.order.task.clone(),
                job.created_ms.ago(context.now),
                job.order.mode.name().into(),
                job.order.provider.clone(),
            ]
        };
        Ok(Plain::table(
            json!({"jobs": self.paging.cut(all.iter()).map(brief).collect::<Value>(), "total": all.len()}),
            Table::new(
                ["id", "status", "task", "begun", "mode", "by"],
                self.paging.cut(all.iter()).map(row),
            ),
            "No jobs.",
        ))
    }
}

/// Show a job, with its answer and its patch
#[derive(Deserialize, JsonSchema)]
pub struct Show {
    /// The job's id
    id: String,
    /// Return when it has ended
    #[serde(default)]
    wait: bool,
    /// Cut neither the answer nor the patch
    #[serde(default)]
    full: bool,
}

impl Request for Show {
    const POSITIONAL: Option<&'static str> = Some("id");
    const CHOICES: Option<Choices> = Some(CHOICES);

    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let job = Job::find(context, &self.id)?;
        Ok(shown(
            context,
            &if self.wait { job.wait(context)? } else { job },
            if self.full { usize::MAX } else { BODY_BYTES },
        ))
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

impl Request for Events {
    const POSITIONAL: Option<&'static str> = Some("id");
    const CHOICES: Option<Choices> = Some(CHOICES);

    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let job = Job::find(context, &self.id)?;
        let all = job.events(context);
        let page = Vec::from_iter(self.paging.cut(all.iter().zip(1..).skip(self.cursor)));
        let next = page.last().map_or(self.cursor.min(all.len()), |(_, cursor)| *cursor);
        let line = |(event, _): &(&Value, usize)| {
            let told = jobs::told(event);
            format!(
                "{}  {:9} {}\n",
                Fields(event).text("timestamp"),
                Fields(event).text("type"),
                text::line(&told, 2 * limits::ECHO)
            )
        };
        let more = (next < all.len())
            .then(|| format!("{} more; --cursor {next} goes on\n", all.len() - next));
        let events: Value = page
            .iter()
            .map(|(event, cursor)| merged((*event).clone(), json!({"cursor": cursor})))
            .collect();
        Ok(Plain::new(
            json!({"job_id": job.job_id, "status": job.status, "events": events, "total": all.len(), "next_cursor": next}),
            page.iter().map(line).chain(more).collect(),
        ))
    }
}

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
        let job = Job::find(context, &self.id)?.cancel(context)?;
        Ok(Plain::new(json!(job), heading(context, &job)))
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
        Ok(Plain::new(
            json!(job),
            job.files.iter().map(|file| format!("changed {file}\n")).collect(),
        ))
    }
}

/// Delete ended jobs with their worktrees and branches, but for work that has not been applied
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
        let is_forced = self.force && self.id.is_some();
        let jobs = self.id.map_or_else(
            || Ok(Job::all(context)),
            |id| Job::find(context, &id).map(|job| vec![job]),
        )?;
        let (mut removed, mut kept, mut text) = (Vec::new(), Vec::new(), String::new());
        for job in jobs {
            let reason = job.reason_to_keep(context);
            if let Some(reason) = reason.filter(|_| !is_forced || job.status.is_live()) {
                let _ = writeln!(text, "kept {}: {reason}", job.job_id);
                kept.push(json!({"job_id": job.job_id, "reason": reason}));
                continue;
            }
            if !self.dry_run {
                job.remove(context)?;
            }
            removed.push(job.job_id);
        }
        let _ = writeln!(
            text,
            "{} {}.",
            if self.dry_run { "Would delete" } else { "Deleted" },
            counted(removed.len(), "job")
        );
        Ok(Plain::new(json!({"removed": removed, "kept": kept, "dry_run": self.dry_run}), text))
    }
}

/// Show the providers, what each can enforce, and how many jobs are in each state
#[derive(Deserialize, JsonSchema)]
pub struct Health {}

impl Request for Health {
    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let settings = Settings::of(context.root)?;
        let counts = super::compat::usage_figures::tally(
            Job::all(context).iter().map(|job| job.status.name().into()),
        );
        let providers = Vec::from_iter(Provider::all(&settings).iter().map(|provider| json!({"name": provider.name, "installed": provider.is_installed(), "enforces": provider.abilities()})));
        let row = |provider: &Value| {
            let state = if provider["installed"] == true { "installed" } else { "missing" };
            [
                Fields(provider).text("name"),
                state.into(),
                Fields(provider).texts("enforces").join(", "),
            ]
        };
        let mut text =
            format!("\nAt most {} at once.\n", counted(settings.job_concurrency.get(), "job"));
        text.extend(counts.iter().map(|(status, count)| format!("{count} {status}\n")));
        let json = json!({"providers": providers, "jobs": counts, "concurrency": settings.job_concurrency, "mode": settings.mode});
        let mut reply = Plain::table(
            json,
            Table::new(["provider", "state", "enforces"], providers.iter().map(row)),
            "",
        );
        reply.push(Block::Text(text));
        Ok(reply)
    }
}

/// See one job through; `job run` starts this
#[derive(Deserialize, JsonSchema)]
pub struct Supervise {
    /// The job's id
    id: String,
}

impl Request for Supervise {
    const POSITIONAL: Option<&'static str> = Some("id");

    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        supervisor::supervise(context, &self.id)
            .map(|job| Plain::as_json(json!({"status": job.status})))
    }
}
