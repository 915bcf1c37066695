//! The lists of sessions and jobs, side by side.

use maud::{Markup, html};

use super::job;
use super::paging::Pager;
use super::parts::{counted_heading, remark, short};
use super::visit::{Page, Visit};
use crate::runner::jobs::Job;
use crate::runner::sessions::Session;

const JOBS: Pager = Pager::named("jobs");

pub fn page(visit: &Visit) -> Page {
    let sessions = Session::all(visit.context);
    let jobs = Job::all(visit.context);
    let (shown_sessions, session_pages) = Pager::MAIN.page(visit, &sessions);
    let (shown_jobs, job_pages) = JOBS.page(visit, &jobs);
    let body = html! {
        div.columns {
            section {
                (counted_heading("sessions", "Sessions", sessions.len()))
                @if sessions.is_empty() { (remark("None. `aictx session run TASK` begins one.")) }
                ul.cards { @for session in shown_sessions { (session_card(visit, session)) } }
                (session_pages)
            }
            section {
                (counted_heading(JOBS.name, "Jobs", jobs.len()))
                @if jobs.is_empty() { (remark("None. `aictx job run TASK` begins one.")) }
                ul.cards { @for job in shown_jobs { (job_card(visit, job)) } }
                (job_pages)
            }
        }
    };
    Ok(("Sessions and jobs".into(), body))
}

fn session_card(visit: &Visit, session: &Session) -> Markup {
    let summary = session.summary(visit.context);
    let status = summary.latest_status.unwrap_or_default();
    html! {
        li.card.(status) {
            a.title href=(visit.item_url("/session", &session.session_id)) { (session.name) }
            div.dim {
                @if summary.runs > 0 {
                    (status.words()) ", by " (summary.latest_provider) ", "
                }
                (summary.updated_at.ago(visit.context.now))
            }
        }
    }
}

fn job_card(visit: &Visit, job: &Job) -> Markup {
    html! {
        li.card.(job::class(job)) {
            a.title href=(visit.item_url("/job", &job.job_id)) { (short(&job.spec.task)) }
            div.dim { (job::caption(visit, job)) }
        }
    }
}
