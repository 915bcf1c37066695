//! The pages of records: the overview, the timeline, search, and one record.

use maud::{Markup, html};

use super::{Page, Visit, code, diff, facts, nothing};
use crate::anchor::Place;
use crate::base::{Result, limits, text};
use crate::recall::{Filter, Recalled};
use crate::store::{Key, Kind, Status};
use crate::work::tasks;
use crate::{recall, render};

const MOST_AT_A_GLANCE: usize = 8;

pub fn place(visit: &Visit, place: &Place) -> Markup {
    html! { @if place.is_lost() { span.dim { (place) } } @else { a href=(code::url(visit, &place.path, place.line)) { (place) } } }
}

/// `with_place` is off where the record stands at its code.
pub fn card(visit: &Visit, recalled: &Recalled, with_place: bool) -> Markup {
    let record = &recalled.record;
    html! {
        li.card.(recalled.status.map_or(record.latest.kind.name(), Status::name)) {
            a.title href=(visit.url("/record", &[("id", &record.id)])) { (text::line(&record.latest.summary, limits::ECHO)) }
            div.dim {
                (render::record::viewer_caption(recalled))
                @for first in recalled.places.iter().take(with_place.into()) { " · " (place(visit, first)) }
            }
        }
    }
}

fn cards(visit: &Visit, keys: &[Key], if_none: &str) -> Result<Markup> {
    let all = recall::load(visit.context, keys)?;
    Ok(
        html! { @if all.is_empty() { (nothing(if_none)) } @else { ul.cards { @for recalled in &all { (card(visit, recalled, true)) } } } },
    )
}

pub fn overview(visit: &Visit) -> Page {
    let context = visit.context;
    let (map, open) = std::thread::scope(|scope| {
        let open = scope.spawn(|| recall::filtered(context, &Filter::open_failures()));
        (code::picture(visit, &Default::default()), open.join())
    });
    let (map, open) = (map?, open.map_err(|_| crate::base::Error::internal("a panic"))??);
    let latest = context.read(|store| store.newest(None, None, MOST_AT_A_GLANCE))?;
    let task = tasks::active(context, None);
    let body = html! {
        div.columns {
            section {
                h2 { "Active task" }
                @if let Some(task) = &task {
                    p.title { (&task.goal) }
                    (facts(render::task::viewer_facts(task, context.now)))
                } @else { (nothing("None. `aictx task start GOAL` begins one.")) }
                h2 { "Open failures " span.dim { (open.len()) } }
                (cards(visit, &open[..open.len().min(MOST_AT_A_GLANCE)], "None.")?)
                @if open.len() > MOST_AT_A_GLANCE { p { a href=(visit.url("/timeline", &[("kind", "failure"), ("status", "open")])) { "All open failures" } } }
            }
            section {
                h2 { "Where failures cluster" }
                (map)
                h2 { "Latest" }
                (cards(visit, &latest, "Nothing is on record yet. `aictx run -- COMMAND` records a failing test.")?)
            }
        }
    };
    Ok(("Overview".into(), body))
}

pub fn timeline(visit: &Visit) -> Page {
    let kind = Kind::ALL.into_iter().find(|kind| kind.name() == visit.get("kind"));
    let status = (visit.get("status") == "open").then_some(Status::Open);
    let keys = recall::filtered(visit.context, &Filter { kind, status, path: None })?;
    let (keys, pages) = visit.paged("/timeline", &keys);
    let all = recall::load(visit.context, keys)?;
    let body = html! {
        nav.filters aria-label="Kind" {
            @for choice in [None].into_iter().chain(Kind::ALL.map(Some)) {
                a href=(visit.url("/timeline", &[("kind", choice.map_or("", Kind::name))])) aria-current=[(choice == kind).then_some("page")] { (choice.map_or("all", Kind::name)) }
            }
        }
        @if all.is_empty() { (nothing("No records.")) }
        @for day in all.chunk_by(|a, b| a.record.last_seen.day() == b.record.last_seen.day()) {
            h2 { (day[0].record.last_seen.date()) }
            ul.cards { @for recalled in day { (card(visit, recalled, true)) } }
        }
        (pages)
    };
    Ok((if status.is_some() { "Timeline of what is open" } else { "Timeline" }.into(), body))
}

pub fn search(visit: &Visit) -> Page {
    let query = visit.get("q").trim();
    limits::check("the query", query.len(), limits::TEXT)?;
    if query.is_empty() {
        return Ok(("Search".into(), nothing("Type a name, a few words or an error above.")));
    }
    let (hits, keys) =
        (visit.context.code.search(query, 10)?, recall::search(visit.context, query, &Kind::ALL)?);
    let (keys, pages) = visit.paged("/search", &keys);
    let body = html! {
        div.columns {
            section { h2 { "Records" } (cards(visit, keys, "No record matches.")?) (pages) }
            section {
                h2 { "Code" }
                @if hits.is_empty() { (nothing("No code matches.")) }
                ul.cards {
                    @for (hit, symbol) in hits.iter().map(|hit| (hit, hit.symbols.first())) {
                        li.card {
                            a.title href=(code::url(visit, &hit.path, symbol.map_or(1, |symbol| symbol.line))) { (hit.path) " " (symbol.map_or("", |symbol| &symbol.qualified)) }
                            div.dim { (hit.reasons.join("; ")) }
                        }
                    }
                }
            }
        }
    };
    Ok((format!("Search: {}", text::line(query, 80)), body))
}

/// A failure stands beside its fix.
pub fn one(visit: &Visit) -> Page {
    let recalled = recall::find(visit.context, visit.get("id"))?;
    let record = &recalled.record;
    let body = html! {
        p.dim { (render::record::caption(&recalled)) }
        div.columns {
            section { h2 { (render::record::facts_heading(record)) } (facts(render::record::viewer_facts(&recalled))) }
            @if record.latest.kind.is_problem() {
                section {
                    h2 { (render::record::fix_heading(&recalled)) }
                    @if let Some(fix) = &record.fix { p { (fix.summary) } @if !fix.excerpt.is_empty() { (diff(&fix.excerpt)) } } @else { (nothing("Nothing yet.")) }
                }
            }
        }
        @if !recalled.places.is_empty() { h2 { "The code today" } }
        @for at in &recalled.places { p { (place(visit, at)) } (code::excerpt(visit, at)) }
    };
    Ok((text::line(&record.latest.summary, 600), body))
}
