//! The pages of records: the overview, the timeline, search, and one record.

use maud::{Markup, html};

use super::parts::{card, diff, facts, place_link, remark};
use super::visit::{Page, Visit};
use super::{file, folder};
use crate::base::{Error, Result, limits, text};
use crate::map::search::Hit;
use crate::recall::{Filter, Recalled};
use crate::store::{Key, Kind, Status};
use crate::work::tasks;
use crate::{recall, render};

/// How many records each list of the overview shows.
const MOST_IN_OVERVIEW: usize = 8;
const MOST_HITS: usize = 10;
/// How much of a query, and of a record's summary, is in the title of its page.
const QUERY_BYTES: usize = 80;
const SUMMARY_BYTES: usize = 600;

pub fn overview(visit: &Visit) -> Page {
    let context = visit.context;
    let (picture, open) = std::thread::scope(|scope| {
        let open = scope.spawn(|| recall::filtered(context, &Filter::open_failures()));
        (folder::root_picture(visit), open.join())
    });
    let picture = picture?;
    let open = open.map_err(|_| Error::internal("a panic"))??;
    let all_open = visit.url("/timeline", &[("kind", "failure"), ("status", "open")]);
    let latest = context.read(|store| store.newest(None, None, MOST_IN_OVERVIEW))?;
    let no_records = "Nothing is on record yet. `aictx run -- COMMAND` records a failing test.";
    let body = html! {
        div.columns {
            section {
                h2 { "Active task" }
                @if let Some(task) = tasks::active(context, None) {
                    p.title { (task.goal) }
                    (facts(render::task::viewer_facts(&task, context.now)))
                } @else {
                    (remark("None. `aictx task start GOAL` begins one."))
                }
                h2 { "Open failures " span.dim { (open.len()) } }
                (cards(visit, &open[..open.len().min(MOST_IN_OVERVIEW)], "None.")?)
                @if open.len() > MOST_IN_OVERVIEW {
                    p { a href=(all_open) { "All open failures" } }
                }
            }
            section {
                h2 { "Where failures cluster" }
                (picture)
                h2 { "Latest" }
                (cards(visit, &latest, no_records)?)
            }
        }
    };
    Ok(("Overview".into(), body))
}

/// All the records by day, the newest first.
pub fn timeline(visit: &Visit) -> Page {
    let kind = Kind::ALL.into_iter().find(|kind| kind.name() == visit.get("kind"));
    let status = (visit.get("status") == "open").then_some(Status::Open);
    let keys = recall::filtered(
        visit.context,
        &Filter { kind, status, only_confirmed: true, ..Filter::default() },
    )?;
    let (keys, pages) = visit.paged("/timeline", &keys);
    let records = recall::load(visit.context, keys)?;
    let days = records.chunk_by(|a, b| a.record.last_seen.day() == b.record.last_seen.day());
    let body = html! {
        nav.filters aria-label="Kind" {
            @for choice in [None].into_iter().chain(Kind::ALL.map(Some)) {
                @let url = visit.url("/timeline", &[("kind", choice.map_or("", Kind::name))]);
                @let current = (choice == kind).then_some("page");
                a href=(url) aria-current=[current] { (choice.map_or("all", Kind::name)) }
            }
        }
        @if records.is_empty() { (remark("No records.")) }
        @for day in days {
            h2 { (day[0].record.last_seen.date()) }
            (card_list(visit, day))
        }
        (pages)
    };
    let title = if status.is_some() { "Timeline of what is open" } else { "Timeline" };
    Ok((title.into(), body))
}

/// The records and the code that match a query.
pub fn search(visit: &Visit) -> Page {
    let query = visit.get("q").trim();
    limits::check("the query", query.len(), limits::TEXT)?;
    if query.is_empty() {
        return Ok(("Search".into(), remark("Type a name, a few words or an error above.")));
    }
    let hits = visit.context.code.search(query, MOST_HITS)?;
    let keys = recall::search(visit.context, query, &Kind::ALL)?;
    let (keys, pages) = visit.paged("/search", &keys);
    let body = html! {
        div.columns {
            section { h2 { "Records" } (cards(visit, keys, "No record matches.")?) (pages) }
            section {
                h2 { "Code" }
                @if hits.is_empty() { (remark("No code matches.")) }
                ul.cards { @for hit in &hits { (hit_card(visit, hit)) } }
            }
        }
    };
    Ok((format!("Search: {}", text::line(query, QUERY_BYTES)), body))
}

/// One record, with its fix beside it and its code below.
pub fn record(visit: &Visit) -> Page {
    let recalled = &recall::find(visit.context, visit.get("id"))?;
    let record = &recalled.record;
    let body = html! {
        p.dim { (render::record::caption(recalled)) }
        div.columns {
            section {
                h2 { (render::record::facts_heading(record)) }
                (facts(render::record::viewer_facts(recalled)))
            }
            @if record.latest.kind.is_problem() {
                section {
                    h2 { (render::record::fix_heading(recalled)) }
                    @if let Some(fix) = &record.fix {
                        p { (fix.summary) }
                        @if !fix.excerpt.is_empty() { (diff(&fix.excerpt)) }
                    } @else {
                        (remark("Nothing yet."))
                    }
                }
            }
        }
        @if !recalled.places.is_empty() { h2 { "The code today" } }
        @for place in &recalled.places {
            p { (place_link(visit, place)) }
            (file::excerpt(visit, place))
        }
    };
    Ok((text::line(&record.latest.summary, SUMMARY_BYTES), body))
}

fn cards(visit: &Visit, keys: &[Key], if_none: &str) -> Result<Markup> {
    let records = recall::load(visit.context, keys)?;
    Ok(if records.is_empty() { remark(if_none) } else { card_list(visit, &records) })
}

fn card_list(visit: &Visit, records: &[Recalled]) -> Markup {
    html! { ul.cards { @for recalled in records { (card(visit, recalled)) } } }
}

fn hit_card(visit: &Visit, hit: &Hit) -> Markup {
    let symbol = hit.symbols.first();
    html! {
        li.card {
            a.title href=(visit.line_url(&hit.path, symbol.map_or(1, |symbol| symbol.line))) {
                (hit.path) " " (symbol.map_or("", |symbol| &symbol.qualified))
            }
            div.dim { (hit.reasons.join("; ")) }
        }
    }
}
