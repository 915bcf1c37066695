//! The records by day, the newest first: all of them, or those of one sort or one path.

use itertools::Itertools;
use maud::{Markup, html};

use super::paging::Pager;
use super::parts::{not_mapped, remark};
use super::visit::{Page, Visit};
use super::{cards, times};
use crate::base::text::counted;
use crate::base::{RepoPath, Result};
use crate::recall;
use crate::recall::Filter;
use crate::store::{Key, Kind, Status};

/// The parameters that choose a sort of record.
const SORT: [&str; 3] = ["kind", "status", "only"];
/// The label of each choice, and its values for those parameters.
const CHOICES: [(&str, [&str; 3]); 10] = [
    ("All", ["", "", ""]),
    ("Open failures", ["failure", "open", ""]),
    ("Failures", ["failure", "", ""]),
    ("Attempts", ["", "", "attempts"]),
    ("Strategies", ["strategy", "", ""]),
    ("Findings", ["finding", "", ""]),
    ("Pinned rules", ["", "", "pinned"]),
    ("Decisions", ["decision", "", ""]),
    ("Notes", ["note", "", ""]),
    ("Handoffs", ["handoff", "", ""]),
];

pub fn page(visit: &Visit) -> Page {
    let keys = chosen_keys(visit)?;
    let (keys, pages) = Pager::MAIN.page(visit, &keys);
    let records = recall::load(visit.context, keys)?;
    let days = records.chunk_by(|a, b| times::is_same_day(a.record.last_seen, b.record.last_seen));
    let body = html! {
        (choices(visit))
        @if records.is_empty() { (remark("No records.")) }
        @for day in days {
            h2.day { (times::day(day[0].record.last_seen)) }
            (cards::of_records(visit, day.iter().unique_by(|it| cards::group_key(&it.record))))
        }
        (pages)
    };
    let title = match visit.get("path") {
        "" if visit.get("status") == "open" => "Timeline of what is open".into(),
        "" => "Timeline".into(),
        path => format!("Timeline of {path}"),
    };
    Ok((title, body))
}

/// A link to the records of a file or a folder, with those whose code is gone. It is empty if there
/// are none.
pub fn path_link(visit: &Visit, path: &RepoPath) -> Result<Markup> {
    let filter = Filter { path: Some(path.clone()), ..Filter::default() };
    let count = recall::filtered(visit.context, &filter)?.len();
    let url = visit.url("/timeline", &[("path", path)]);
    Ok(html! { @if count > 0 { a.chip href=(url) { (counted(count, "record")) } } })
}

fn chosen_keys(visit: &Visit) -> Result<Vec<Key>> {
    let path = visit.get("path");
    let filter = Filter {
        kind: Kind::ALL.into_iter().find(|kind| kind.name() == visit.get("kind")),
        status: (visit.get("status") == "open").then_some(Status::Open),
        path: Some(RepoPath::new(path).ok_or_else(|| not_mapped(path))?),
        only_confirmed: true,
        only_pinned: visit.get("only") == "pinned",
    };
    let keys = recall::filtered(visit.context, &filter)?;
    if visit.get("only") != "attempts" {
        return Ok(keys);
    }
    let records = visit.context.read(|store| store.records(keys.iter().copied()))?;
    Ok(records.iter().filter(|it| !it.attempts.is_empty()).map(|it| it.key()).collect())
}

fn choices(visit: &Visit) -> Markup {
    html! {
        nav.chips aria-label="Sort of record" {
            @for (label, values) in CHOICES {
                @let pairs = SORT.into_iter().zip(values).chain([("path", visit.get("path"))]);
                @let query = pairs.filter(|(_, value)| !value.is_empty()).collect_vec();
                @let current = (SORT.map(|key| visit.get(key)) == values).then_some("page");
                a.chip href=(visit.url("/timeline", &query)) aria-current=[current] { (label) }
            }
        }
    }
}
