//! The records and the code that match some words or a pasted log.

use maud::{Markup, html};

use super::cards;
use super::paging::Pager;
use super::parts::{counted_heading, remark};
use super::visit::{Page, Visit};
use crate::base::{limits, text};
use crate::map::search::Hit;
use crate::recall;
use crate::store::Kind;

const MOST_HITS: usize = 30;
const HITS: Pager = Pager::named("code").with_size(10);
/// How much of a query is in the title of its page.
const TITLE_BYTES: usize = 80;

pub fn page(visit: &Visit) -> Page {
    let query = visit.get("q").trim();
    limits::check("the query", query.len(), limits::TEXT)?;
    if query.is_empty() {
        return Ok((
            "Search".into(),
            remark("Type a name or a few words above, or paste an error."),
        ));
    }
    let hits = visit.context.code.search(query, MOST_HITS)?;
    let (shown_hits, hit_pages) = HITS.page(visit, &hits);
    let keys = recall::search(visit.context, query, &Kind::ALL)?;
    let (shown_keys, pages) = Pager::MAIN.page(visit, &keys);
    let body = html! {
        @if query.len() > TITLE_BYTES {
            details { summary { "The whole query" } p.whole.prose { (text::printable(query)) } }
        }
        div.columns {
            section {
                (counted_heading("records", "Records", keys.len()))
                (cards::list(visit, shown_keys, "No record matches.")?)
                (pages)
            }
            section {
                h2 id=(HITS.name) { "Code" }
                @if hits.is_empty() { (remark("No code matches.")) }
                ul.cards { @for hit in shown_hits { (hit_card(visit, hit)) } }
                (hit_pages)
                @if hits.len() == MOST_HITS {
                    (remark(&format!("These are the {MOST_HITS} files that match best. `aictx map query --limit N` gives more.")))
                }
            }
        }
    };
    Ok((format!("Search: {}", text::line(query, TITLE_BYTES)), body))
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
