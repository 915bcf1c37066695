//! The pages of sessions, jobs and token use.

use maud::{Markup, html};
use serde_json::Value;

use super::{Page, Visit, diff, facts, nothing};
use crate::base::{limits, redact, text};
use crate::runner::jobs;
use crate::runner::jobs::Job;
use crate::runner::sessions::Session;
use crate::store::fields::Fields;

const MOST_EVENTS: usize = 300;
const PATCH_BYTES: usize = 200_000;

pub fn all(visit: &Visit) -> Page {
    let (context, now) = (visit.context, visit.context.now);
    let (sessions, jobs) = (Session::all(context), Job::all(context));
    let ((some_sessions, session_pages), (some_jobs, job_pages)) =
        (visit.paged("/runs", &sessions), visit.paged("/runs", &jobs));
    let body = html! {
        div.columns {
            section {
                h2 { "Sessions" }
                @if sessions.is_empty() { (nothing("None. `aictx session run TASK` begins one.")) }
                ul.cards {
                    @for (session, last) in some_sessions.iter().map(|session| (session, session.launches(context).pop().unwrap_or_default())) {
                        li.card.(last.status) {
                            a.title href=(visit.url("/session", &[("id", &session.session_id)])) { (session.name) }
                            div.dim { @if !last.status.is_empty() { (last.status) ", by " (last.provider) ", " } (session.last_used(context).ago(now)) }
                        }
                    }
                }
                (session_pages)
            }
            section {
                h2 { "Jobs" }
                @if jobs.is_empty() { (nothing("None. `aictx job run TASK` begins one.")) }
                ul.cards {
                    @for job in some_jobs {
                        li.card.(job.status.name()) {
                            a.title href=(visit.url("/job", &[("id", &job.job_id)])) { (text::line(&job.order.task, limits::ECHO)) }
                            div.dim { (job.status.name()) @if job.applied { " and applied" } ", " (job.order.mode.name()) " by " (job.order.provider) ", " (job.created_ms.ago(now)) }
                        }
                    }
                }
                (job_pages)
            }
        }
    };
    Ok(("Sessions and jobs".into(), body))
}

fn events(all: &[Value]) -> Markup {
    let skipped = all.len().saturating_sub(MOST_EVENTS);
    html! {
        h2 { "Events" }
        @if skipped > 0 { p.dim { (skipped) " earlier ones are left out." } }
        table.events { @for event in &all[skipped..] {
            tr { td.dim { (Fields(event).text("timestamp").get(11..19).unwrap_or_default()) } td.dim { (Fields(event).text("type")) } td { (text::printable(&text::cut(&jobs::told(event), 2000))) } }
        } }
    }
}

pub fn session(visit: &Visit) -> Page {
    let (context, session) = (visit.context, Session::find(visit.context, visit.get("id"))?);
    let checklist = session.checklist(context);
    let body = html! {
        (facts([("id", session.session_id.clone()), ("forked from", session.parent_id.clone().unwrap_or_default()), ("begun", session.created_at.clone())]))
        @if !checklist.is_empty() { h2 { "Checklist" } ul.cards { @for item in &checklist { li { @if item.done { "☑ " } @else { "☐ " } (item.text) } } } }
        h2 { "Runs" }
        ul.cards {
            @for run in session.launches(context).iter().rev().take(super::PAGE_SIZE) {
                li.card.(run.status) {
                    span.title { (text::line(&run.task, limits::ECHO)) }
                    div.dim { (run.status) ", by " (run.provider) ", " (run.started_ms.ago(context.now)) }
                    (facts([("said", run.summary.clone()), ("changed", run.symbols.join(", ")), ("error", run.error.clone().unwrap_or_default())]))
                }
            }
        }
        (events(&session.turns(context)))
    };
    Ok((session.name, body))
}

pub fn job(visit: &Visit) -> Page {
    let job = Job::find(visit.context, visit.get("id"))?;
    let patch = text::cut(
        &redact::text(&String::from_utf8_lossy(&job.patch(visit.context).unwrap_or_default())),
        PATCH_BYTES,
    );
    let gate = job.gate.as_ref();
    let body = html! {
        (facts([
            ("status", format!("{}{}", job.status.name(), if job.applied { " and applied" } else { "" })),
            ("error", job.error.clone().unwrap_or_default()),
            ("mode", format!("{} by {}", job.order.mode.name(), job.answered_by.as_ref().unwrap_or(&job.order.provider))),
            ("gate", gate.map(|gate| format!("{} {}", gate.status, gate.commands.join("; "))).unwrap_or_default()),
            ("branch", format!("{}, from {:.12}", job.worktree_branch, job.worktree_base)),
            ("tokens", format!("{} in, {} out", job.usage.input_tokens, job.usage.output_tokens)),
        ]))
        @if let Some(detail) = gate.map(|gate| &gate.detail).filter(|detail| !detail.is_empty()) { pre tabindex="0" { (detail) } }
        @if !job.result.is_empty() { h2 { "Answer" } p.prose { (text::printable(&job.result)) } }
        @if let Some(report) = &job.report {
            ul { @for finding in Fields(report).texts("findings") { li { (finding) } } }
            h2 { "Sources" }
            ul { @for source in Fields(report).items("sources") { li { (Fields(source).text("title")) " " span.dim { (Fields(source).text("url")) } } } }
        }
        @if !job.findings.is_empty() {
            h2 { "Findings" }
            ul.cards { @for finding in &job.findings { li.card.open { (finding.body) div.dim { (finding.severity) " at " (finding.file.as_deref().unwrap_or("?")) ":" (finding.line.unwrap_or(1)) } } } }
        }
        @if !patch.is_empty() { h2 { "Patch" } (diff(&patch)) }
        (events(&job.events(visit.context)))
    };
    Ok((text::line(&job.order.task, limits::ECHO), body))
}

pub fn usage(visit: &Visit) -> Page {
    let report = crate::ops::call("report usage", visit.context, serde_json::json!({}))?;
    let cells = |sum: &Value| {
        html! {
            @for key in ["calls", "input_tokens", "output_tokens"] { td.number { (sum[key]) } }
            td.number { (format!("{:.2}", sum["cost_usd"].as_f64().unwrap_or(0.0))) }
            td.number { (format!("{:.0}", sum["seconds"].as_f64().unwrap_or(0.0))) }
        }
    };
    let body = html! {
        @if report["total"]["calls"] == 0 { (nothing("No session or job has run here.")) } @else {
            table {
                tr { th {} @for heading in ["Calls", "Tokens in", "Tokens out", "US dollars", "Seconds"] { th.number { (heading) } } }
                tr { td { "All" } (cells(&report["total"])) }
                @for key in ["provider", "day", "session"] {
                    tr { th colspan="6" { "By " (key) } }
                    @for sum in Fields(&report).items(&format!("by_{key}")).iter().rev().take(super::PAGE_SIZE) { tr { td { (Fields(sum).text(key)) } (cells(sum)) } }
                }
            }
            p.dim { "Cost counts only where the provider states it." }
        }
    };
    Ok(("Usage".into(), body))
}
