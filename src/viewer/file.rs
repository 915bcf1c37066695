//! The page of a source file, with its records above the code that they are about.

use itertools::Itertools;
use maud::{Markup, html};
use rustc_hash::FxHashMap;

use super::parts::{breadcrumbs, not_mapped, remark};
use super::visit::{Page, Visit};
use super::{cards, code, timeline};
use crate::base::text::counted;
use crate::base::{RepoPath, fs};
use crate::map::syntax::highlight;
use crate::map::syntax::language::Language;
use crate::map::{Source, Symbol};
use crate::recall::{FileMemory, Recalled, Spot};

/// More cards than this would hide the code. A link leads to the rest.
const MOST_AT_A_SYMBOL: usize = 3;

pub fn page(visit: &Visit) -> Page {
    let context = visit.context;
    let given = visit.get("path");
    let path = RepoPath::new(given).ok_or_else(|| not_mapped(given))?;
    let text = context.on_disk(&path).and_then(|file| fs::read_text(&file)).unwrap_or_default();
    let language = Language::detect(&path, &text);
    // Highlighting takes as long as all the rest, so it runs in parallel. Its result is shown only
    // if the map has the file.
    let (lines, loaded) = std::thread::scope(|scope| {
        let lines = scope.spawn(|| highlight::lines(language, &text));
        let loaded = code::mapped_source(visit, given)
            .and_then(|source| Ok((FileMemory::load(context, &path)?, source)));
        (lines.join().unwrap_or_default(), loaded)
    });
    let (memory, source) = loaded?;
    let spots = memory.spots(context);
    let defined: FxHashMap<u32, &Symbol> =
        source.outline.symbols.iter().rev().map(|symbol| (symbol.line, symbol)).collect();
    let body = html! {
        p.place {
            span { (breadcrumbs(visit, &path, html! { (path.name()) })) }
            (timeline::path_link(visit, &path)?)
        }
        (symbols_with_records(&spots))
        @if source.text.is_empty() {
            (remark("This file is empty, binary or too large to show."))
            (records_at(visit, &source, &spots, 1))
        } @else {
            div.code tabindex="0" {
                @for (spans, number) in lines.iter().zip(1..) {
                    (records_at(visit, &source, &spots, number))
                    div id=(format!("L{number}")) {
                        (code::line(number, spans))
                        @if let Some(symbol) = defined.get(&number) {
                            a.about href=(visit.symbol_url(&path, &symbol.qualified, number))
                                aria-label=(format!("About {}", symbol.qualified)) {}
                        }
                    }
                }
            }
        }
    };
    Ok((source.path.name().into(), body))
}

fn symbols_with_records(spots: &[Spot]) -> Markup {
    html! {
        nav.chips aria-label="Symbols with records" {
            @for spot in spots {
                @if let Some(name) = &spot.symbol {
                    a.chip href=(format!("#L{}", spot.line)) {
                        (name) " " span.dim { (spot.records.len()) }
                    }
                }
            }
        }
    }
}

/// The cards that stand above a line. It is empty for a line with no records.
fn records_at(visit: &Visit, source: &Source, spots: &[Spot], line: u32) -> Markup {
    let all_url = |spot: &Spot| match &spot.symbol {
        Some(name) => visit.symbol_url(&source.path, name, line),
        None => visit.url("/timeline", &[("path", &source.path)]),
    };
    html! {
        @for spot in spots.iter().filter(|spot| spot.line == line) {
            ul.cards {
                @let firsts = spot.records.iter().unique_by(|at| cards::group_key(at.record));
                @let shown = firsts.take(MOST_AT_A_SYMBOL).collect_vec();
                @for at in &shown {
                    (cards::card(visit, &Recalled::new(visit.context, at.record.clone()), None))
                }
                @let left_out = spot.records.len() - shown.len();
                @if left_out > 0 {
                    li.more { a href=(all_url(spot)) { (counted(left_out, "more record")) } }
                }
            }
        }
    }
}
