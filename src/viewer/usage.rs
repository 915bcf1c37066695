//! The page of token use, with the figures of `report usage`.

use std::cmp::Reverse;

use itertools::Itertools;
use maud::{Markup, html};
use rustc_hash::FxHashMap;

use super::paging::Pager;
use super::parts::{number, remark, short};
use super::visit::{Page, Visit};
use crate::base::Time;
use crate::runner::jobs::Job;
use crate::runner::provider::Usage;
use crate::runner::sessions::Session;
use crate::runner::usage::{Group, Totals, UsageReport};

const HEADINGS: [&str; 5] = ["Calls", "Tokens in", "Tokens out", "US dollars", "Seconds"];

pub fn page(visit: &Visit) -> Page {
    let mut report = UsageReport::load(visit.context.store);
    if report.total.calls == 0 {
        return Ok(("Usage".into(), remark("No session or job has run here.")));
    }
    let runs = runs_by_id(visit);
    report.by_day.reverse();
    report.by_session.sort_by_key(|group| Reverse(runs.get(group.key.name()).map(|it| it.begun)));
    let plain = |name: &str| html! { (name) };
    let linked = |id: &str| runs.get(id).map_or_else(|| plain(id), |run| run.link.clone());
    let body = html! {
        dl.totals {
            @for (heading, figure) in HEADINGS.into_iter().zip(figures(&report.total)) {
                div { dt { (heading) } dd { (figure) } }
            }
        }
        (remark("Tokens and cost count only where the provider states them. A dash means that it stated none."))
        (table(visit, "providers", "Provider", &report.by_provider, plain))
        (table(visit, "days", "Day (UTC)", &report.by_day, plain))
        (table(visit, "runs", "Session or job", &report.by_session, linked))
    };
    Ok(("Usage".into(), body))
}

/// `1,200 in, 80 out, 0.02 US dollars`. It is empty if the provider stated nothing.
pub fn in_words(usage: &Usage) -> Markup {
    html! {
        @if usage.input_tokens > 0 || usage.output_tokens > 0 {
            (number(usage.input_tokens)) " in, " (number(usage.output_tokens)) " out"
            @if usage.cost_usd > 0.0 { ", " (dollars(usage.cost_usd)) " US dollars" }
        }
    }
}

/// A session or a job that is still there.
struct Run {
    begun: Time,
    link: Markup,
}

fn runs_by_id(visit: &Visit) -> FxHashMap<String, Run> {
    let entry = |path: &str, id: String, begun: Time, name: &str| {
        let link = visit.link(&visit.item_url(path, &id), short(name));
        (id, Run { begun, link })
    };
    let sessions = Session::all(visit.context).into_iter().map(|it| {
        entry("/session", it.session_id, Time::parse(&it.created_at).unwrap_or_default(), &it.name)
    });
    let jobs = Job::all(visit.context).into_iter();
    sessions.chain(jobs.map(|it| entry("/job", it.job_id, it.created_ms, &it.spec.task))).collect()
}

/// On a narrow screen each row becomes a block, and each figure shows its `data-label`.
fn table(
    visit: &Visit,
    name: &'static str,
    title: &str,
    groups: &[Group],
    label: impl Fn(&str) -> Markup,
) -> Markup {
    let (shown, pages) = Pager::named(name).page(visit, groups);
    html! {
        table.usage id=(name) {
            thead { tr { th { (title) } @for heading in HEADINGS { th.number { (heading) } } } }
            @for group in shown {
                tr {
                    td { (label(group.key.name())) }
                    @for (heading, figure) in HEADINGS.into_iter().zip_eq(figures(&group.totals)) {
                        td.number data-label=(heading) { (figure) }
                    }
                }
            }
        }
        (pages)
    }
}

/// In the order of `HEADINGS`.
fn figures(totals: &Totals) -> [String; 5] {
    let Usage { input_tokens, output_tokens, cost_usd, .. } = totals.usage;
    let stated = |tokens: u64| if tokens > 0 { number(tokens) } else { "–".into() };
    [
        number(totals.calls as u64),
        stated(input_tokens),
        stated(output_tokens),
        if cost_usd > 0.0 { dollars(cost_usd) } else { "–".into() },
        number(totals.seconds.round() as u64),
    ]
}

fn dollars(cost: f64) -> String {
    if cost < 0.005 { "<0.01".into() } else { format!("{cost:.2}") }
}
