//! The page of a folder: its files and folders as a table, and as a picture that shows where
//! failures cluster. Only what the map has is shown, so nothing that git ignores.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use maud::{Markup, html};

use super::paging::Pager;
use super::parts::{breadcrumbs, not_mapped, remark};
use super::treemap::Area;
use super::visit::{Page, Visit};
use super::{timeline, treemap};
use crate::base::text::counted;
use crate::base::{RepoPath, Result};
use crate::store::Kind;

/// Only this many of the newest failures are counted.
const MOST_FAILURES: usize = 2000;
/// Any more would be too small to read, so the rest share one tile.
const MOST_TILES: usize = 30;
/// The style sheet has a class for each shade of red, from `heat0` to this.
const HOTTEST: usize = 4;
/// The tiles are laid out in these areas, which the style sheet stretches to their places. That makes
/// the tiles wider than they are high, so that their names fit on a phone too.
const ON_OWN_PAGE: Area = Area { x: 0.0, y: 0.0, width: 360.0, height: 1000.0 };
const IN_OVERVIEW: Area = Area { width: 900.0, ..ON_OWN_PAGE };

/// A file or a folder directly inside the one that is shown, with the totals of all that is in it.
#[derive(Default)]
struct Child {
    path: RepoPath,
    is_folder: bool,
    files: usize,
    bytes: u64,
    failures: usize,
}

/// What is directly inside a folder.
struct Listing {
    folder: RepoPath,
    children: Vec<Child>,
    /// Whether there are older failures than those that were counted.
    has_more_failures: bool,
}

pub fn page(visit: &Visit) -> Page {
    let given = visit.get("path");
    let folder = RepoPath::new(given).ok_or_else(|| not_mapped(given))?;
    let mut listing = load(visit, &folder)?;
    listing.children.sort_by_key(|child| (Reverse(child.failures), !child.is_folder));
    let (rows, pages) = Pager::MAIN.page(visit, &listing.children);
    let name =
        html! { @if folder.is_empty() { (visit.context.root.name()) } @else { (folder.name()) } };
    let body = html! {
        p.place { span { (breadcrumbs(visit, &folder, name)) } (timeline::path_link(visit, &folder)?) }
        div.columns.folder {
            section { (picture(visit, &listing, ON_OWN_PAGE)) }
            section #files {
                table {
                    tr { th { "Name" } th.number { "Files" } th.number { "Failures" } }
                    @for child in rows {
                        tr {
                            td { a href=(child.url(visit)) { (child.name()) } }
                            td.number { (child.files) }
                            td.number { (child.failures) }
                        }
                    }
                }
                (pages)
            }
        }
    };
    Ok(("Map".into(), body))
}

/// The picture of the whole repository, for the overview.
pub fn root_picture(visit: &Visit) -> Result<Markup> {
    Ok(picture(visit, &load(visit, &RepoPath::default())?, IN_OVERVIEW))
}

/// The children are in order of their names.
fn load(visit: &Visit, folder: &RepoPath) -> Result<Listing> {
    let context = visit.context;
    let mut children: BTreeMap<&str, Child> = BTreeMap::new();
    for file in &context.code.map()?.files {
        let Some((name, is_folder)) = child_towards(folder, &file.path) else { continue };
        let child = children.entry(name).or_default();
        child.is_folder = is_folder;
        child.files += 1;
        child.bytes += file.stamp.size;
    }
    let keys = context.read(|store| store.newest(Some(Kind::Failure), None, MOST_FAILURES + 1))?;
    let failures = context.read(|store| store.records(keys.iter().copied().take(MOST_FAILURES)))?;
    for failure in &failures {
        let anchored = failure.latest.anchors.first().map(|anchor| &anchor.path);
        if let Some(path) = anchored.or(failure.latest.files.first())
            && let Some((name, _)) = child_towards(folder, path)
            && let Some(child) = children.get_mut(name)
        {
            child.failures += 1;
        }
    }
    let with_path = |(name, child)| Child { path: folder.child(name), ..child };
    let children = children.into_iter().map(with_path).collect();
    Ok(Listing { folder: folder.clone(), children, has_more_failures: keys.len() > MOST_FAILURES })
}

/// The name of the child of `folder` that is or contains `path`, and whether it is a folder.
fn child_towards<'a>(folder: &RepoPath, path: &'a RepoPath) -> Option<(&'a str, bool)> {
    let start = if folder.is_empty() { 0 } else { folder.len() + 1 };
    let rest = path.get(start..).filter(|_| path.is_in(folder))?;
    Some(rest.split_once('/').map_or((rest, false), |(name, _)| (name, true)))
}

impl Child {
    fn url(&self, visit: &Visit) -> String {
        visit.url(if self.is_folder { "/map" } else { "/file" }, &[("path", &self.path)])
    }

    fn name(&self) -> String {
        format!("{}{}", self.path.name(), if self.is_folder { "/" } else { "" })
    }
}

/// One rectangle of the picture.
struct Tile {
    name: String,
    url: String,
    weight: f64,
    failures: usize,
}

/// A treemap of the children. Those with the most failures, and then the largest, get their own tiles.
fn picture(visit: &Visit, listing: &Listing, whole: Area) -> Markup {
    if listing.children.is_empty() {
        return remark("There are no files here.");
    }
    let tiles = tiles(visit, listing);
    let most_failures = tiles.iter().map(|tile| tile.failures).max().unwrap_or(0).max(1);
    let areas = treemap::lay_out(&Vec::from_iter(tiles.iter().map(|tile| tile.weight)), whole);
    html! {
        svg.picture role="group" aria-label="Files and folders by size, shaded by failures" {
            @for (tile, area) in tiles.iter().zip(areas) { (draw(tile, area, whole, most_failures)) }
        }
        p.remark {
            "Larger is more code; redder is more failures, fixed ones included."
            @if listing.has_more_failures { " Only the latest " (MOST_FAILURES) " are counted." }
        }
    }
}

fn tiles(visit: &Visit, listing: &Listing) -> Vec<Tile> {
    // The square root keeps one large folder of data from hiding all the rest.
    let weight = |bytes: u64| (bytes.max(1) as f64).sqrt();
    let mut shown: Vec<&Child> = listing.children.iter().collect();
    shown.sort_by_key(|child| Reverse((child.failures, child.bytes)));
    let rest = shown.split_off(shown.len().min(MOST_TILES));
    let own = |child: &Child| Tile {
        name: child.name(),
        url: child.url(visit),
        weight: weight(child.bytes),
        failures: child.failures,
    };
    let mut tiles = Vec::from_iter(shown.into_iter().map(own));
    tiles.sort_by(|a, b| b.weight.total_cmp(&a.weight));
    if !rest.is_empty() {
        // However small the rest is, its tile must have room for its name.
        let least = tiles.iter().map(|tile| tile.weight).sum::<f64>() / 15.0;
        tiles.push(Tile {
            name: format!("{} more", rest.len()),
            url: visit.url("/map", &[("path", &listing.folder)]) + "#files",
            weight: weight(rest.iter().map(|child| child.bytes).sum()).max(least),
            failures: rest.iter().map(|child| child.failures).sum(),
        });
    }
    tiles
}

/// The style sheet shortens a name that does not fit, and hides the text of a very small tile.
fn draw(tile: &Tile, area: Area, whole: Area, most_failures: usize) -> Markup {
    let percent = |length: f64, side: f64| format!("{:.2}%", 100.0 * length / side);
    let [x, width] = [area.x, area.width].map(|length| percent(length, whole.width));
    let [y, height] = [area.y, area.height].map(|length| percent(length, whole.height));
    let heat = (HOTTEST * tile.failures).div_ceil(most_failures);
    html! {
        foreignObject x=(x) y=(y) width=(width) height=(height) {
            a.tile.(format!("heat{heat}")) href=(tile.url)
                title=(format!("{}: {}", tile.name, counted(tile.failures, "failure"))) {
                span { (tile.name) }
                @if tile.failures > 0 { span { "✗ " (tile.failures) } }
            }
        }
    }
}
