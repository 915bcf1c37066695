//! The first page: the active task, what is open, the rules, and the latest records.

use maud::{Markup, html};

use super::parts::{counted_heading, remark};
use super::visit::{Page, Visit};
use super::{cards, folder, tasks};
use crate::base::{Error, Result};
use crate::recall::Filter;
use crate::store::{ALL, Key, Kind, Status};
use crate::{recall, work};

/// How many cards each list shows.
const MOST_CARDS: usize = 6;

pub fn page(visit: &Visit) -> Page {
    let context = visit.context;
    let (picture, open) = std::thread::scope(|scope| {
        let open = scope.spawn(|| recall::filtered(context, &Filter::open_failures()));
        (folder::root_picture(visit), open.join())
    });
    let open = open.map_err(|_| Error::internal("a panic"))??;
    let of_findings =
        Filter { kind: Some(Kind::Finding), status: Some(Status::Open), ..Filter::default() };
    let findings = recall::filtered(context, &of_findings)?;
    let (rules, all) =
        context.read(|store| Ok((store.pinned()?, store.newest(None, None, ALL)?)))?;
    let open_of = |kind: Kind| [("kind", kind.name()), ("status", "open")];
    let body = html! {
        div.columns {
            section {
                h2 { "Active task" }
                @if let Some(task) = work::tasks::active(context, None) {
                    (tasks::panel(visit, &task))
                } @else {
                    (remark("None. `aictx task start GOAL` begins one."))
                }
                (counted_heading("open", "Open failures", open.len()))
                @if open.is_empty() { (remark("None.")) }
                (first_cards(visit, &open, "All open failures", &open_of(Kind::Failure))?)
                @if !findings.is_empty() {
                    (counted_heading("findings", "Open findings", findings.len()))
                    (first_cards(visit, &findings, "All open findings", &open_of(Kind::Finding))?)
                }
                @if !rules.is_empty() {
                    (counted_heading("rules", "Pinned rules", rules.len()))
                    (first_cards(visit, &rules, "All pinned rules", &[("only", "pinned")])?)
                }
            }
            section {
                h2 { "Where failures cluster" }
                (picture?)
                h2 { "Latest" }
                @if all.is_empty() {
                    (remark("Nothing is on record yet. `aictx run -- COMMAND` records a failing test."))
                }
                (first_cards(visit, &all, "The whole timeline", &[])?)
            }
        }
    };
    Ok(("Overview".into(), body))
}

/// The first few of a list, and a link to the timeline with the `filter` that has all of it.
fn first_cards(visit: &Visit, keys: &[Key], rest: &str, filter: &[(&str, &str)]) -> Result<Markup> {
    let (records, has_more) = cards::first_incidents(visit, keys, MOST_CARDS)?;
    Ok(html! {
        (cards::of_records(visit, &records))
        @if has_more { p.more { a href=(visit.url("/timeline", filter)) { (rest) } } }
    })
}
