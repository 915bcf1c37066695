//! The page of a source file with its records, and an excerpt of one. Only what the map has is
//! shown, so nothing that is ignored or outside the repository.

use std::sync::Arc;

use itertools::Itertools;
use maud::{Markup, html};

use super::parts::{breadcrumbs, card_without_place, not_mapped, remark, with_code};
use super::visit::{Page, Visit};
use crate::anchor::Place;
use crate::base::{RepoPath, Result, fs};
use crate::map::Source;
use crate::map::syntax::highlight;
use crate::map::syntax::language::Language;
use crate::recall::{FileMemory, Recalled, Spot};
use crate::render;

const MOST_AT_A_SYMBOL: usize = 5;
const EXCERPT_LINES: u32 = 25;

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
        let loaded = mapped_source(visit, given)
            .and_then(|source| Ok((FileMemory::load(context, &path)?, source)));
        (lines.join().unwrap_or_default(), loaded)
    });
    let (memory, source) = loaded?;
    let spots = memory.spots(context);
    let symbols = spots.iter().filter_map(|spot| Some((spot.line, spot.symbol.as_ref()?))).unique();
    let body = html! {
        (breadcrumbs(visit, &source.path))
        nav.filters aria-label="Symbols with records" {
            @for (line, name) in symbols { a href=(format!("#L{line}")) { (name) } }
        }
        @if source.text.is_empty() {
            (remark("This file is empty, binary or too large to show."))
            (records_at(visit, &spots, 1))
        } @else {
            div.code tabindex="0" {
                @for (spans, number) in lines.iter().zip(1..) {
                    (records_at(visit, &spots, number))
                    div id=(format!("L{number}")) { (code_line(number, spans)) }
                }
            }
        }
    };
    Ok((source.path.name().into(), body))
}

/// The first lines of the symbol at a place. It is empty for a lost place or a whole file.
pub fn excerpt(visit: &Visit, place: &Place) -> Markup {
    let Ok(source) = mapped_source(visit, &place.path) else { return Markup::default() };
    if place.is_lost() || place.symbol.is_none() {
        return Markup::default();
    }
    let Some((first, text)) = source.excerpt(place.line, EXCERPT_LINES) else {
        return Markup::default();
    };
    let lines = highlight::lines(source.language(), text);
    html! {
        div.code tabindex="0" {
            @for (spans, number) in lines.iter().zip(first..) { div { (code_line(number, spans)) } }
        }
    }
}

/// A file as it is saved, if the map has it.
fn mapped_source(visit: &Visit, given: &str) -> Result<Arc<Source>> {
    let map = visit.context.code.map()?;
    let path = RepoPath::new(given).filter(|path| map.file(path).is_some());
    path.and_then(|path| visit.context.code.saved_source(&path)).ok_or_else(|| not_mapped(given))
}

fn code_line(number: u32, spans: &[highlight::Span]) -> Markup {
    html! {
        i { (number) }
        @for (text, class) in spans {
            @if let Some(class) = class { span class=(class) { (text) } } @else { (text) }
        }
    }
}

/// The cards that stand above a line. It is empty for a line with no records.
fn records_at(visit: &Visit, spots: &[Spot], line: u32) -> Markup {
    let here = spots.iter().filter(|spot| spot.line == line);
    let records: Vec<_> = here.flat_map(|spot| &spot.records).collect();
    if records.is_empty() {
        return Markup::default();
    }
    let left_out = records.len().saturating_sub(MOST_AT_A_SYMBOL);
    html! {
        ul.cards {
            @for at in records.iter().take(MOST_AT_A_SYMBOL) {
                (card_without_place(visit, &Recalled::new(visit.context, at.record.clone())))
            }
            @if left_out > 0 { li.dim { (with_code(&render::record::more_at_symbol(left_out))) } }
        }
    }
}
