//! The pages of code: a folder with its picture, and a file with its records. Only what the map
//! holds is shown, so nothing that is ignored or outside the repository.

use std::collections::BTreeMap;
use std::sync::Arc;

use maud::{Markup, html};

use super::treemap::Area;
use super::{Page, Visit, nothing, records, treemap};
use crate::anchor::Place;
use crate::base::text::counted;
use crate::base::{Error, RepoPath, Result, distinct, fs};
use crate::map::Source;
use crate::map::syntax::highlight;
use crate::map::syntax::language::Language;
use crate::recall::{FileMemory, Recalled};
use crate::store::Kind;

const MOST_FAILURES: usize = 2000;
const MOST_TILES: usize = 60;
const MOST_AT_A_SYMBOL: usize = 5;
const EXCERPT_LINES: u32 = 25;
const PICTURE: Area = Area { x: 0.0, y: 0.0, width: 540.0, height: 280.0 };

pub fn url(visit: &Visit, path: &RepoPath, line: u32) -> String {
    format!("{}#L{line}", visit.url("/file", &[("path", path)]))
}

/// A file or a folder right inside another.
#[derive(Default)]
struct Child {
    files: usize,
    bytes: u64,
    failures: usize,
    is_folder: bool,
}

fn children(visit: &Visit, folder: &RepoPath) -> Result<Vec<(RepoPath, Child)>> {
    let mut found: BTreeMap<&str, Child> = BTreeMap::new();
    let start = if folder.is_empty() { 0 } else { folder.len() + 1 };
    let name_in = |path: &RepoPath| {
        path.get(start..)
            .filter(|_| path.is_in(folder))
            .map(|rest| rest.find('/').unwrap_or(rest.len()))
    };
    for file in &visit.context.code.map()?.files {
        let Some(length) = name_in(&file.path) else { continue };
        let child = found.entry(&file.path[start..start + length]).or_default();
        (child.files, child.bytes, child.is_folder) =
            (child.files + 1, child.bytes + file.stamp.size, start + length < file.path.len());
    }
    for record in visit
        .context
        .read(|store| store.records(store.newest(Some(Kind::Failure), None, MOST_FAILURES)?))?
    {
        let path = record
            .latest
            .anchors
            .first()
            .map(|anchor| &anchor.path)
            .or(record.latest.files.first());
        let child = path.and_then(|path| found.get_mut(&path[start..start + name_in(path)?]));
        child.into_iter().for_each(|child| child.failures += 1);
    }
    Ok(found.into_iter().map(|(name, child)| (folder.child(name), child)).collect())
}

fn link(visit: &Visit, path: &RepoPath, child: &Child) -> String {
    visit.url(if child.is_folder { "/map" } else { "/file" }, &[("path", path)])
}

pub fn picture(visit: &Visit, folder: &RepoPath) -> Result<Markup> {
    Ok(draw(visit, &children(visit, folder)?))
}

fn draw(visit: &Visit, children: &[(RepoPath, Child)]) -> Markup {
    // By the root of the size, or one data folder would hide all the rest.
    let weight = |child: &Child| (child.bytes.max(1) as f64).sqrt();
    let mut tiles = Vec::from_iter(children);
    tiles.sort_by_key(|(_, child)| std::cmp::Reverse((child.failures, child.bytes)));
    tiles.truncate(MOST_TILES);
    tiles.sort_by_key(|(_, child)| std::cmp::Reverse(child.bytes));
    let most = tiles.iter().map(|(_, child)| child.failures).max().unwrap_or(0).max(1);
    let areas =
        treemap::lay_out(&Vec::from_iter(tiles.iter().map(|(_, child)| weight(child))), PICTURE);
    html! {
        @if tiles.is_empty() { (nothing("There are no files here.")) } @else {
            svg.picture viewBox=(format!("0 0 {} {}", PICTURE.width, PICTURE.height)) role="group" aria-label="Files and folders by size, shaded by failures" {
                @for ((path, child), Area { x, y, width, height }) in tiles.into_iter().zip(areas) {
                    a href=(link(visit, path, child)) class=(format!("heat{}", (4 * child.failures).div_ceil(most))) {
                        title { (path) ": " (counted(child.failures, "failure")) }
                        rect x=(x) y=(y) width=(width) height=(height) {}
                        @if width > 36.0 && height > 18.0 {
                            svg x=(x) y=(y) width=(width - 4.0) height=(height) {
                                text x="5" y="14" { (path.name()) @if child.is_folder { "/" } }
                                @if child.failures > 0 && height > 32.0 { text x="5" y="28" { "✗ " (child.failures) } }
                            }
                        }
                    }
                }
            }
            p.dim { "Larger is more code; redder is more failures, fixed ones included." }
        }
    }
}

fn crumbs(visit: &Visit, path: &RepoPath) -> Markup {
    let above = Vec::from_iter(std::iter::successors(path.parent(), RepoPath::parent));
    html! { p { @for folder in above.iter().rev() { a href=(visit.url("/map", &[("path", folder)])) { @if folder.is_empty() { (visit.context.root.name()) } @else { (folder.name()) } } " / " } (path.name()) } }
}

fn not_mapped(path: &str) -> Error {
    Error::not_found(
        format!("the map has no {path}"),
        "ignored files, and those outside the repository, are never shown",
    )
}

pub fn folder(visit: &Visit) -> Page {
    let folder = RepoPath::new(visit.get("path")).ok_or_else(|| not_mapped(visit.get("path")))?;
    let mut children = children(visit, &folder)?;
    children.sort_by_key(|(_, child)| (std::cmp::Reverse(child.failures), !child.is_folder));
    let (rows, pages) = visit.paged("/map", &children);
    let body = html! {
        (crumbs(visit, &folder))
        div.columns {
            section { (draw(visit, &children)) }
            section {
                table {
                    tr { th { "Name" } th.number { "Files" } th.number { "Failures" } }
                    @for (path, child) in rows { tr { td { a href=(link(visit, path, child)) { (path.name()) @if child.is_folder { "/" } } } td.number { (child.files) } td.number { (child.failures) } } }
                }
                (pages)
            }
        }
    };
    Ok(("Map".into(), body))
}

fn source(visit: &Visit, given: &str) -> Result<Arc<Source>> {
    let map = visit.context.code.map()?;
    let path = RepoPath::new(given).filter(|path| map.file(path).is_some());
    path.and_then(|path| visit.context.code.saved_source(&path)).ok_or_else(|| not_mapped(given))
}

/// `before` gives what stands above a line.
fn listing(
    lines: &[Vec<highlight::Span>],
    first: u32,
    with_ids: bool,
    before: impl Fn(u32) -> Option<Markup>,
) -> Markup {
    html! {
        div.code tabindex="0" {
            @for (spans, number) in lines.iter().zip(first..) {
                @if let Some(records) = before(number) { (records) }
                div id=[with_ids.then(|| format!("L{number}"))] {
                    i { (number) }
                    @for (text, class) in spans { @if let Some(class) = class { span class=(class) { (text) } } @else { (text) } }
                }
            }
        }
    }
}

pub fn excerpt(visit: &Visit, place: &Place) -> Markup {
    let Some(source) = source(visit, &place.path).ok().filter(|_| !place.is_lost()) else {
        return html! {};
    };
    let excerpt = place.symbol.as_ref().and(source.excerpt(place.line, EXCERPT_LINES));
    excerpt.map_or(html! {}, |(first, text)| {
        listing(&highlight::lines(source.language(), text), first, false, |_| None)
    })
}

pub fn file(visit: &Visit) -> Page {
    // Highlighting takes as long as all the rest, so it runs beside it. Nothing is shown unless the map has the file.
    let (context, given) = (visit.context, visit.get("path"));
    let path = RepoPath::new(given).ok_or_else(|| not_mapped(given))?;
    let text = context.on_disk(&path).and_then(|file| fs::read_text(&file)).unwrap_or_default();
    let language = Language::of_text(&path, &text);
    let (lines, found) = std::thread::scope(|scope| {
        let lines = scope.spawn(|| highlight::lines(language, &text));
        let found =
            source(visit, given).and_then(|source| Ok((FileMemory::load(context, &path)?, source)));
        (lines.join().unwrap_or_default(), found)
    });
    let (memory, source) = found?;
    let spots = memory.spots(context);
    let before = |line: u32| {
        let here = Vec::from_iter(
            spots.iter().filter(|spot| spot.line == line).flat_map(|spot| &spot.records),
        );
        (!here.is_empty()).then(|| html! {
            ul.cards {
                @for at in here.iter().take(MOST_AT_A_SYMBOL) { (records::card(visit, &Recalled::new(context, at.record.clone()), false)) }
                @if here.len() > MOST_AT_A_SYMBOL { li.dim { (here.len() - MOST_AT_A_SYMBOL) " more; " code { "aictx why" } " lists them" } }
            }
        })
    };
    let body = html! {
        (crumbs(visit, &source.path))
        nav.filters aria-label="Symbols with records" {
            @for (line, name) in distinct(spots.iter().filter_map(|spot| Some((spot.line, spot.symbol.as_ref()?)))) { a href=(format!("#L{line}")) { (name) } }
        }
        @if source.text.is_empty() { (nothing("This file is empty, binary or too large to show.")) @if let Some(records) = before(1) { (records) } } @else { (listing(&lines, 1, true, before)) }
    };
    Ok((source.path.name().into(), body))
}
