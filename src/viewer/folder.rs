//! The page of a folder: its files and folders as a table, and as a picture that shows where
//! failures cluster. Only what the map has is shown, so nothing that git ignores.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use maud::{Markup, html};

use super::parts::{breadcrumbs, not_mapped, remark};
use super::treemap;
use super::treemap::Area;
use super::visit::{Page, Visit};
use crate::base::text::counted;
use crate::base::{RepoPath, Result};
use crate::store::Kind;

/// Only this many of the newest failures are counted.
const MOST_FAILURES: usize = 2000;
const MOST_TILES: usize = 60;
/// The style sheet has a class for each shade of red, from `heat0` to this.
const HOTTEST: usize = 4;
const PICTURE: Area = Area { x: 0.0, y: 0.0, width: 540.0, height: 280.0 };

/// A file or a folder directly inside the one that is shown, with the totals of all that is in it.
#[derive(Default)]
struct Child {
    path: RepoPath,
    is_folder: bool,
    files: usize,
    bytes: u64,
    failures: usize,
}

pub fn page(visit: &Visit) -> Page {
    let given = visit.get("path");
    let folder = RepoPath::new(given).ok_or_else(|| not_mapped(given))?;
    let mut children = load_children(visit, &folder)?;
    children.sort_by_key(|child| (Reverse(child.failures), !child.is_folder));
    let (rows, pages) = visit.paged("/map", &children);
    let body = html! {
        (breadcrumbs(visit, &folder))
        div.columns {
            section { (picture(visit, &children)) }
            section {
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
    Ok(picture(visit, &load_children(visit, &RepoPath::default())?))
}

/// In order of their names.
fn load_children(visit: &Visit, folder: &RepoPath) -> Result<Vec<Child>> {
    let context = visit.context;
    let mut children: BTreeMap<&str, Child> = BTreeMap::new();
    for file in &context.code.map()?.files {
        let Some((name, is_folder)) = child_towards(folder, &file.path) else { continue };
        let child = children.entry(name).or_default();
        child.is_folder = is_folder;
        child.files += 1;
        child.bytes += file.stamp.size;
    }
    let failures = context
        .read(|store| store.records(store.newest(Some(Kind::Failure), None, MOST_FAILURES)?))?;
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
    Ok(children.into_iter().map(with_path).collect())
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

    fn name(&self) -> Markup {
        html! { (self.path.name()) @if self.is_folder { "/" } }
    }
}

/// A treemap of the children with the most failures.
fn picture(visit: &Visit, children: &[Child]) -> Markup {
    if children.is_empty() {
        return remark("There are no files here.");
    }
    let mut shown: Vec<&Child> = children.iter().collect();
    shown.sort_by_key(|child| Reverse((child.failures, child.bytes)));
    shown.truncate(MOST_TILES);
    shown.sort_by_key(|child| Reverse(child.bytes));
    let most_failures = shown.iter().map(|child| child.failures).max().unwrap_or(0).max(1);
    // The square root keeps one large folder of data from hiding all the rest.
    let weights: Vec<f64> = shown.iter().map(|child| (child.bytes.max(1) as f64).sqrt()).collect();
    let areas = treemap::lay_out(&weights, PICTURE);
    html! {
        svg.picture viewBox=(format!("0 0 {} {}", PICTURE.width, PICTURE.height)) role="group"
            aria-label="Files and folders by size, shaded by failures" {
            @for (child, area) in shown.into_iter().zip(areas) {
                (tile(visit, child, area, most_failures))
            }
        }
        p.dim { "Larger is more code; redder is more failures, fixed ones included." }
    }
}

/// A tile has as many lines of text as fit in it.
fn tile(visit: &Visit, child: &Child, area: Area, most_failures: usize) -> Markup {
    let Area { x, y, width, height } = area;
    let heat = (HOTTEST * child.failures).div_ceil(most_failures);
    html! {
        a href=(child.url(visit)) class=(format!("heat{heat}")) {
            title { (child.path) ": " (counted(child.failures, "failure")) }
            rect x=(x) y=(y) width=(width) height=(height) {}
            @if width > 36.0 && height > 18.0 {
                svg x=(x) y=(y) width=(width - 4.0) height=(height) {
                    text x="5" y="14" { (child.name()) }
                    @if child.failures > 0 && height > 32.0 {
                        text x="5" y="28" { "✗ " (child.failures) }
                    }
                }
            }
        }
    }
}
