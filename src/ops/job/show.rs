//! `job show`, and the wording of one job.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::{Result, limits, redact, text};
use crate::ops::block::Block;
use crate::ops::reply::{Output, Reply};
use crate::ops::{Choices, Request};
use crate::runner::jobs::{Finding, Gate, Job, ResearchReport, Status};
use crate::workspace::Context;

/// The most bytes of a patch or an answer in a reply, without `--full`.
pub const BODY_BYTES: usize = 20_000;

pub const CHOICES: Choices = |context| {
    let choice = |job: &Job| (job.job_id.clone(), heading(context, job).trim_end().into());
    Job::all(context).iter().map(choice).collect()
};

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
        let job = if self.wait { job.wait(context)? } else { job };
        Ok(details(context, job, if self.full { usize::MAX } else { BODY_BYTES }))
    }
}

/// A job with its patch. The patch and the job's `result` may be cut.
#[derive(Serialize)]
pub struct JobDetails {
    #[serde(flatten)]
    job: Job,
    patch: String,
    /// Whether either was cut.
    truncated: bool,
    /// The job's own id, if it is an earlier job that is given in place of a new one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replayed_from: Option<String>,
}

pub fn details(context: &Context, mut job: Job, most_bytes: usize) -> Output<JobDetails> {
    let mut warnings = Vec::new();
    let patch = job.patch(context).unwrap_or_else(|error| {
        warnings.push(error.message);
        Vec::new()
    });
    let patch = redact::text(&String::from_utf8_lossy(&patch)).into_owned();
    let state = state_text(context, &job);
    let blocks = body_blocks(&job, &patch, most_bytes);

    let truncated = patch.len().max(job.result.len()) > most_bytes;
    job.result = text::cut(&job.result, most_bytes);
    let patch = text::cut(&patch, most_bytes);
    let mut reply = Output::new(JobDetails { job, patch, truncated, replayed_from: None }, state);
    reply.warnings = warnings;
    for block in blocks {
        reply.push(block);
    }
    reply
}

/// The job in one line.
pub fn heading(context: &Context, job: &Job) -> String {
    format!(
        "{}  {}{}  {} ({} by {}, {})\n",
        job.job_id,
        job.status.name(),
        if job.applied { ", applied" } else { "" },
        text::line(&job.spec.task, 60),
        job.spec.mode,
        job.spec.provider,
        job.created_ms.ago(context.now)
    )
}

/// The heading, the worktree, and any error, gate and findings.
fn state_text(context: &Context, job: &Job) -> String {
    let mut state = heading(context, job);
    state += &format!(
        "  in {} on {}, from {:.12}\n",
        job.worktree_path.display(),
        job.worktree_branch,
        job.worktree_base
    );
    if let Some(error) = job.error.as_ref().filter(|_| job.status != Status::Cancelled) {
        state += &format!("  error: {error}\n");
    }
    if let Some(gate) = &job.gate {
        state += &gate_text(gate, job.error.as_deref());
    }
    state.extend(job.findings.iter().map(finding_line));
    state
}

fn finding_line(finding: &Finding) -> String {
    let place = match (finding.file.as_deref(), finding.line) {
        (None | Some(""), _) => String::new(),
        (Some(file), None) => format!(" in {file}"),
        (Some(file), Some(line)) => format!(" at {file}:{line}"),
    };
    format!("  {}{place}: {}\n", finding.severity, text::line(&finding.body, 2 * limits::ECHO))
}

/// The detail of a review's gate may be the job's error, which is not repeated.
fn gate_text(gate: &Gate, error: Option<&str>) -> String {
    if gate.commands.is_empty() {
        return match gate.detail.as_str() {
            "" => format!("  gate {}: no command to build or test was found\n", gate.status),
            detail if Some(detail) == error => format!("  gate {}\n", gate.status),
            detail => format!("  gate {}: {detail}\n", gate.status),
        };
    }
    let output: String = gate.detail.lines().map(|line| format!("    {line}\n")).collect();
    format!("  gate {}: {}\n{output}", gate.status, gate.commands.join("; "))
}

/// The answer, the patch, any report, and what to do next.
fn body_blocks(job: &Job, patch: &str, most_bytes: usize) -> Vec<Block> {
    let shortened = |body: &str| text::cut(body.trim_end(), most_bytes) + "\n";
    let mut blocks = Vec::new();
    if !job.result.is_empty() {
        blocks.extend([Block::Text("\n".into()), Block::Markdown(shortened(&job.result))]);
    }
    if !patch.is_empty() {
        blocks.extend([Block::Text("\n".into()), Block::Diff(shortened(patch))]);
    }
    let report = job.report.as_ref().map(report_text).unwrap_or_default();
    blocks.push(Block::Text(report + &next_step(job)));
    blocks
}

fn report_text(report: &ResearchReport) -> String {
    let findings = report.findings().into_iter().map(|finding| format!("- {finding}\n"));
    let sources = report.sources().map(|it| format!("source: {} {}\n", it.title, it.url));
    findings.chain(sources).collect()
}

fn next_step(job: &Job) -> String {
    let id = &job.job_id;
    let has_edits = job.commit.is_some() && !job.applied;
    match job.status {
        Status::Pending | Status::Running => format!(
            "Follow it with `aictx job progress {id}`, or wait with `aictx job show --wait {id}`.\n"
        ),
        Status::Completed if has_edits => format!("\nApply it with `aictx job apply {id}`.\n"),
        Status::Completed => String::new(),
        _ if has_edits => format!(
            "\n`aictx job events {id}` shows what it did, and `aictx job apply --force {id}` applies \
             its edits anyway.\n"
        ),
        _ => format!("\n`aictx job events {id}` shows what it did.\n"),
    }
}
