//! The page of one job, with its answer, findings, patch and events.

use itertools::Itertools;
use maud::{Markup, html};

use super::paging::Pager;
use super::parts::{
    badge, counted_heading, facts, is_mapped, lines, literal, prose, remark, title_and_rest,
    with_code,
};
use super::visit::{Page, Visit};
use super::{code, events, markdown, times, usage};
use crate::base::{RepoPath, Time, redact, text};
use crate::runner::jobs::{Job, ResearchReport, Status};

const PATCH: Pager = Pager::named("patch").with_size(2000);
/// The most of a patch in a page that is saved as a file, which goes into an agent's context.
const SAVED_PATCH_BYTES: usize = 200_000;

pub fn page(visit: &Visit) -> Page {
    let job = Job::find(visit.context, visit.get("id"))?;
    let (title, whole) = title_and_rest(&job.spec.task);
    let gate_output =
        job.gate.as_ref().filter(|it| !it.commands.is_empty() && !it.detail.is_empty());
    let body = html! {
        p.caption.(class(&job)) { (caption(visit, &job)) }
        (whole)
        (next_step(visit, &job))
        div.panel { (job_facts(visit, &job)) }
        @if !job.result.is_empty() { h2 { "Answer" } (markdown::render(&job.result)) }
        @if let Some(report) = &job.report { (research_report(report)) }
        @if !job.findings.is_empty() { (review_findings(visit, &job)) }
        (patch(visit, &job))
        @if let Some(gate) = gate_output {
            h2 { "The end of the gate's output" }
            pre tabindex="0" { (text::printable(&gate.detail)) }
        }
        (events::log(visit, &job.events(visit.context)))
    };
    Ok((title, body))
}

/// `completed, not applied, solo by codex, 2 hours ago`.
pub fn caption(visit: &Visit, job: &Job) -> String {
    let edits = match &job.commit {
        _ if job.applied => " and applied",
        Some(commit) if visit.context.has_commit(commit) => " and merged",
        Some(_) => ", not applied yet",
        None => "",
    };
    let gate = if job.has_failed_gate() && job.error.is_none() { ", its gate failed" } else { "" };
    let provider = job.answered_by.as_ref().unwrap_or(&job.spec.provider);
    let age = job.created_ms.ago(visit.context.now);
    format!("{}{edits}{gate}, {} by {provider}, {age}", job.status.name(), job.spec.mode)
}

/// The CSS class that gives a job its colour.
pub fn class(job: &Job) -> &'static str {
    if job.has_failed_gate() { Status::Failed.name() } else { job.status.name() }
}

fn next_step(visit: &Visit, job: &Job) -> Markup {
    let id = &job.job_id;
    let is_waiting =
        !job.applied && job.commit.as_ref().is_some_and(|it| !visit.context.has_commit(it));
    let (words, command) = match job.status {
        status if status.is_live() => {
            ("It has not ended yet. Reload this page, or follow it with", format!("progress {id}"))
        }
        _ if !is_waiting => return Markup::default(),
        Status::Completed => {
            ("Its changes are not in your files yet. Apply them with", format!("apply {id}"))
        }
        _ => {
            ("It did not complete. To apply its changes anyway, run", format!("apply --force {id}"))
        }
    };
    html! { p.notice { (words) " " (literal(&format!("aictx job {command}"))) } }
}

fn job_facts(visit: &Visit, job: &Job) -> Markup {
    let now = visit.context.now;
    let optional = |value: &Option<String>| prose(value.as_deref().unwrap_or_default());
    let gate = job.gate.as_ref().map(|gate| {
        let commands = gate.commands.iter().map(|command| literal(command));
        let has_reason = gate.commands.is_empty() && !gate.detail.is_empty();
        html! { (gate.status) @if has_reason { ": " (prose(&gate.detail)) } (lines(commands)) }
    });
    let ended = job.ended_at.as_deref().and_then(Time::parse).unwrap_or_default();
    let is_fallback = job.answered_by.as_ref().is_some_and(|name| *name != job.spec.provider);
    let is_pair = job.spec.navigator.is_some();
    facts([
        ("id", literal(&job.job_id)),
        ("error", with_code(job.error.as_deref().unwrap_or_default())),
        ("recipe", optional(&job.spec.recipe)),
        ("given to", prose(if is_fallback || is_pair { &job.spec.provider } else { "" })),
        ("navigator", optional(&job.spec.navigator)),
        ("model", optional(&job.spec.model)),
        ("gate", gate.unwrap_or_default()),
        ("tokens", usage::in_words(&job.usage)),
        ("begun", times::exact(job.created_ms, now)),
        ("ended", times::exact(ended, now)),
        ("branch", prose(&format!("{}, from {:.12}", job.worktree_branch, job.worktree_base))),
    ])
}

fn patch(visit: &Visit, job: &Job) -> Markup {
    let patch = match job.patch(visit.context) {
        Ok(patch) if patch.is_empty() => return Markup::default(),
        Ok(patch) => redact::text(&String::from_utf8_lossy(&patch)).into_owned(),
        Err(error) => return html! { h2 { "Patch" } p.remark { (error.cleaned().message) } },
    };
    let is_saved = visit.token.is_none();
    let kept = text::cut(&patch, if is_saved { SAVED_PATCH_BYTES } else { usize::MAX });
    let lines = kept.lines().collect_vec();
    let pager = if is_saved { PATCH.with_size(SAVED_PATCH_BYTES) } else { PATCH };
    let (shown, pages) = pager.page(visit, &lines);
    html! {
        h2 id=(PATCH.name) { "Patch" }
        (pages)
        (code::diff(shown.iter().copied()))
        (pages)
        @if kept.len() < patch.len() {
            (remark(&format!("The patch is cut. `aictx job show --full {}` has all of it.", job.job_id)))
        }
    }
}

fn research_report(report: &ResearchReport) -> Markup {
    html! {
        h2 { "Findings" }
        ul.rows { @for finding in report.findings() { li { (prose(&finding)) } } }
        h2 { "Sources" }
        ul.rows { @for it in report.sources() { li { (prose(&it.title)) " " (literal(&it.url)) } } }
    }
}

fn review_findings(visit: &Visit, job: &Job) -> Markup {
    let place = |file: &str, line: Option<u32>| {
        let text = line.map_or(file.to_owned(), |line| format!("{file}:{line}"));
        match RepoPath::new(file).filter(|path| is_mapped(visit, path)) {
            Some(path) => visit.link(&visit.line_url(&path, line.unwrap_or(1)), text),
            None => prose(&text),
        }
    };
    html! {
        (counted_heading("findings", "Findings", job.findings.len()))
        ul.cards {
            @for finding in &job.findings {
                @let severity = finding.severity.to_string();
                @let class = if ["warning", "info"].contains(&&*severity) { &severity } else { "error" };
                li.card.(class) {
                    (prose(&finding.body))
                    div.dim.details {
                        (badge(class, &severity))
                        @if let Some(file) = &finding.file { span { (place(file, finding.line)) } }
                        @if !finding.id.is_empty() && visit.token.is_some() {
                            a href=(visit.item_url("/record", &finding.id)) { "its record" }
                        }
                    }
                }
            }
        }
    }
}
