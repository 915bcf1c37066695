//! Pieces of HTML that several pages use.

use maud::{Markup, html};

use super::visit::Visit;
use crate::anchor::Place;
use crate::base::{Error, RepoPath, limits, text};
use crate::recall::Recalled;
use crate::render;
use crate::store::Status;

/// The CSS class of a line of a diff, by how the line starts. The first match counts.
const DIFF_CLASSES: [(&str, &str); 5] =
    [("+++", ""), ("---", ""), ("+", "added"), ("-", "removed"), ("@@", "dim")];

/// A paragraph of our own, such as the one that stands in for an empty list.
pub fn remark(text: &str) -> Markup {
    html! { p.empty { (with_code(text)) } }
}

/// Our own text, with each part that is in backticks shown as code.
pub fn with_code(text: &str) -> Markup {
    html! {
        @for (index, part) in text.split('`').enumerate() {
            @if index % 2 == 1 { code { (part) } } @else { (part) }
        }
    }
}

/// A list of labels and values. An empty value is left out.
pub fn facts<'a>(pairs: impl IntoIterator<Item = (&'a str, String)>) -> Markup {
    let pairs = pairs.into_iter().filter(|(_, value)| !value.is_empty());
    html! { dl { @for (label, value) in pairs { dt { (label) } dd { (value) } } } }
}

pub fn diff(text: &str) -> Markup {
    let class = |line: &str| {
        DIFF_CLASSES.into_iter().find(|(start, _)| line.starts_with(start)).map(|(_, class)| class)
    };
    html! {
        pre.diff tabindex="0" {
            @for line in text.lines() { span class=[class(line)] { (line) "\n" } }
        }
    }
}

/// A link to a place in the code, or only its text if it is lost.
pub fn place_link(visit: &Visit, place: &Place) -> Markup {
    html! {
        @if place.is_lost() {
            span.dim { (place) }
        } @else {
            a href=(visit.line_url(&place.path, place.line)) { (place) }
        }
    }
}

/// A record as an item of a list, with a link to its first place.
pub fn card(visit: &Visit, recalled: &Recalled) -> Markup {
    card_with(visit, recalled, recalled.places.first())
}

/// The same without the place, for a record that is shown next to its code.
pub fn card_without_place(visit: &Visit, recalled: &Recalled) -> Markup {
    card_with(visit, recalled, None)
}

fn card_with(visit: &Visit, recalled: &Recalled, place: Option<&Place>) -> Markup {
    let record = &recalled.record;
    html! {
        li.card.(recalled.status.map_or(record.latest.kind.name(), Status::name)) {
            a.title href=(visit.url("/record", &[("id", &record.id)])) {
                (text::line(&record.latest.summary, limits::ECHO))
            }
            div.dim {
                (render::record::viewer_caption(recalled))
                @if let Some(place) = place { " · " (place_link(visit, place)) }
            }
        }
    }
}

/// Links to the folders above a path, followed by its own name.
pub fn breadcrumbs(visit: &Visit, path: &RepoPath) -> Markup {
    let above: Vec<RepoPath> = std::iter::successors(path.parent(), RepoPath::parent).collect();
    html! {
        p {
            @for folder in above.iter().rev() {
                a href=(visit.url("/map", &[("path", folder)])) {
                    @if folder.is_empty() { (visit.context.root.name()) } @else { (folder.name()) }
                }
                " / "
            }
            (path.name())
        }
    }
}

/// The error for a path that the map does not have.
pub fn not_mapped(path: &str) -> Error {
    Error::not_found(
        format!("the map has no {path}"),
        "ignored files, and those outside the repository, are never shown",
    )
}
