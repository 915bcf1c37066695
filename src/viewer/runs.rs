//! The pages of sessions, jobs and token use.

use maud::{Markup, html};

use super::parts::{diff, facts, remark};
use super::visit::{PAGE_SIZE, Page, Visit};
use crate::base::{Time, limits, redact, text};
use crate::runner::event_log::LoggedEvent;
use crate::runner::jobs::{Job, ResearchReport};
use crate::runner::sessions::{Launch, Session};
use crate::runner::usage::{Group, Totals, UsageReport, round_to_milliseconds};

const MOST_EVENTS: usize = 300;
const PATCH_BYTES: usize = 200_000;

/// The lists of sessions and jobs, side by side.
pub fn all(visit: &Visit) -> Page {
    let sessions = Session::all(visit.context);
    let jobs = Job::all(visit.context);
    let (shown_sessions, session_links) = visit.paged("/runs", &sessions);
    let (shown_jobs, job_links) = visit.paged("/runs", &jobs);
    let body = html! {
        div.columns {
            section {
                h2 { "Sessions" }
                @if sessions.is_empty() { (remark("None. `aictx session run TASK` begins one.")) }
                ul.cards { @for session in shown_sessions { (session_card(visit, session)) } }
                (session_links)
            }
            section {
                h2 { "Jobs" }
                @if jobs.is_empty() { (remark("None. `aictx job run TASK` begins one.")) }
                ul.cards { @for job in shown_jobs { (job_card(visit, job)) } }
                (job_links)
            }
        }
    };
    Ok(("Sessions and jobs".into(), body))
}

fn session_card(visit: &Visit, session: &Session) -> Markup {
    let summary = session.summary(visit.context);
    let status = summary.latest_status.map(|status| status.to_string()).unwrap_or_default();
    html! {
        li.card.(status) {
            a.title href=(visit.url("/session", &[("id", &session.session_id)])) { (session.name) }
            div.dim {
                @if !status.is_empty() { (status) ", by " (summary.latest_provider) ", " }
                (summary.updated_at.ago(visit.context.now))
            }
        }
    }
}

fn job_card(visit: &Visit, job: &Job) -> Markup {
    html! {
        li.card.(job.status.name()) {
            a.title href=(visit.url("/job", &[("id", &job.job_id)])) {
                (text::line(&job.spec.task, limits::ECHO))
            }
            div.dim {
                (job_status(job)) ", " (job.spec.mode) " by " (job.spec.provider) ", "
                (job.created_ms.ago(visit.context.now))
            }
        }
    }
}

fn job_status(job: &Job) -> String {
    format!("{}{}", job.status.name(), if job.applied { " and applied" } else { "" })
}

/// The latest events, the oldest of them first.
fn event_table(events: &[LoggedEvent]) -> Markup {
    let skipped = events.len().saturating_sub(MOST_EVENTS);
    let time_of_day = |event: &LoggedEvent| event.timestamp().get(11..19).unwrap_or("").to_owned();
    html! {
        h2 { "Events" }
        @if skipped > 0 { p.dim { (skipped) " earlier ones are left out." } }
        table.events {
            @for event in &events[skipped..] {
                tr {
                    td.dim { (time_of_day(event)) }
                    td.dim { (event.kind()) }
                    td { (text::printable(&text::cut(&event.details(), 2000))) }
                }
            }
        }
    }
}

/// One session, with its checklist, launches and events.
pub fn session(visit: &Visit) -> Page {
    let context = visit.context;
    let session = Session::find(context, visit.get("id"))?;
    let checklist = session.checklist(context);
    let body = html! {
        (facts([
            ("id", session.session_id.clone()),
            ("forked from", session.parent_id.clone().unwrap_or_default()),
            ("begun", session.created_at.clone()),
        ]))
        @if !checklist.is_empty() {
            h2 { "Checklist" }
            ul.cards {
                @for item in &checklist { li { @if item.done { "☑ " } @else { "☐ " } (item.text) } }
            }
        }
        h2 { "Runs" }
        ul.cards {
            @for launch in session.launches(context).iter().rev().take(PAGE_SIZE) {
                (launch_card(launch, context.now))
            }
        }
        (event_table(&session.events(context)))
    };
    Ok((session.name, body))
}

fn launch_card(launch: &Launch, now: Time) -> Markup {
    html! {
        li.card.(launch.status) {
            span.title { (text::line(&launch.task, limits::ECHO)) }
            div.dim { (launch.status) ", by " (launch.provider) ", " (launch.started_ms.ago(now)) }
            (facts([
                ("said", launch.summary.clone()),
                ("changed", launch.symbols.join(", ")),
                ("error", launch.error.clone().unwrap_or_default()),
            ]))
        }
    }
}

/// One job, with its answer, findings, patch and events.
pub fn job(visit: &Visit) -> Page {
    let job = Job::find(visit.context, visit.get("id"))?;
    let patch = job.patch(visit.context).unwrap_or_default();
    let patch = text::cut(&redact::text(&String::from_utf8_lossy(&patch)), PATCH_BYTES);
    let gate_detail = job.gate.as_ref().map_or("", |gate| &gate.detail);
    let body = html! {
        (job_facts(&job))
        @if !gate_detail.is_empty() { pre tabindex="0" { (gate_detail) } }
        @if !job.result.is_empty() { h2 { "Answer" } p.prose { (text::printable(&job.result)) } }
        @if let Some(report) = &job.report { (research_report(report)) }
        @if !job.findings.is_empty() { (review_findings(&job)) }
        @if !patch.is_empty() { h2 { "Patch" } (diff(&patch)) }
        (event_table(&job.events(visit.context)))
    };
    Ok((text::line(&job.spec.task, limits::ECHO), body))
}

fn job_facts(job: &Job) -> Markup {
    let provider = job.answered_by.as_ref().unwrap_or(&job.spec.provider);
    let gate =
        job.gate.as_ref().map(|gate| format!("{} {}", gate.status, gate.commands.join("; ")));
    facts([
        ("status", job_status(job)),
        ("error", job.error.clone().unwrap_or_default()),
        ("mode", format!("{} by {provider}", job.spec.mode)),
        ("gate", gate.unwrap_or_default()),
        ("branch", format!("{}, from {:.12}", job.worktree_branch, job.worktree_base)),
        ("tokens", format!("{} in, {} out", job.usage.input_tokens, job.usage.output_tokens)),
    ])
}

fn research_report(report: &ResearchReport) -> Markup {
    html! {
        ul { @for finding in report.findings() { li { (finding) } } }
        h2 { "Sources" }
        ul { @for source in report.sources() { li { (source.title) " " span.dim { (source.url) } } } }
    }
}

fn review_findings(job: &Job) -> Markup {
    html! {
        h2 { "Findings" }
        ul.cards {
            @for finding in &job.findings {
                li.card.open {
                    (finding.body)
                    div.dim {
                        (finding.severity) " at "
                        (finding.file.as_deref().unwrap_or("?")) ":" (finding.line.unwrap_or(1))
                    }
                }
            }
        }
    }
}

/// The figures of `report usage`.
pub fn usage(visit: &Visit) -> Page {
    let report = UsageReport::load(visit.context.store);
    let headings = ["Calls", "Tokens in", "Tokens out", "US dollars", "Seconds"];
    let body = html! {
        @if report.total.calls == 0 {
            (remark("No session or job has run here."))
        } @else {
            table {
                tr { th {} @for heading in headings { th.number { (heading) } } }
                (usage_row("All", &report.total))
                (usage_groups("By provider", &report.by_provider))
                (usage_groups("By day", &report.by_day))
                (usage_groups("By session", &report.by_session))
            }
            p.dim { "Cost counts only where the provider states it." }
        }
    };
    Ok(("Usage".into(), body))
}

fn usage_groups(title: &str, groups: &[Group]) -> Markup {
    html! {
        tr { th colspan="6" { (title) } }
        @for group in groups.iter().rev().take(PAGE_SIZE) {
            (usage_row(group.key.name(), &group.totals))
        }
    }
}

fn usage_row(label: &str, totals: &Totals) -> Markup {
    html! {
        tr {
            td { (label) }
            td.number { (totals.calls) }
            td.number { (totals.usage.input_tokens) }
            td.number { (totals.usage.output_tokens) }
            td.number { (format!("{:.2}", totals.usage.cost_usd)) }
            td.number { (format!("{:.0}", round_to_milliseconds(totals.seconds))) }
        }
    }
}
