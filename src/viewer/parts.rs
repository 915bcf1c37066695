//! Small pieces of HTML that several pages use.

use itertools::Itertools;
use maud::{Markup, html};

use super::visit::Visit;
use crate::base::{Error, RepoPath, limits, text};

/// The most bytes of a text that is the title of a page.
const TITLE_BYTES: usize = 140;

/// A paragraph of our own, such as the one that stands in for an empty list.
pub fn remark(text: &str) -> Markup {
    html! { p.remark { (with_code(text)) } }
}

/// Our own text, with each part that is in backticks shown as code. If it quotes a backtick, or is
/// cut between two, it stays as it is.
pub fn with_code(text: &str) -> Markup {
    let text = text::printable(text);
    if text.matches('`').count() % 2 == 1 {
        return html! { (text) };
    }
    html! {
        @for (index, part) in text.split('`').enumerate() {
            @if index % 2 == 1 { code { (part) } } @else { (part) }
        }
    }
}

/// All of someone's text, with its line breaks.
pub fn prose(text: &str) -> Markup {
    html! { @if !text.trim().is_empty() { span.prose { (text::printable(text.trim())) } } }
}

/// The first line of someone's text, for a list. It ends in an ellipsis if there is more.
pub fn short(whole: &str) -> String {
    match whole.trim().split_once('\n') {
        Some((first, _)) => text::line(&format!("{first} …"), limits::ECHO),
        None => text::line(whole, limits::ECHO),
    }
}

/// The first line of a text as the title of its page, and all of the text if that leaves any out.
pub fn title_and_rest(whole: &str) -> (String, Markup) {
    let whole = whole.trim();
    let first = text::line(whole.lines().next().unwrap_or_default(), TITLE_BYTES);
    let rest = html! { @if first != whole { p.whole { (prose(whole)) } } };
    (first, rest)
}

/// A heading with the number of items below it.
pub fn counted_heading(id: &str, title: &str, count: usize) -> Markup {
    html! { h2 id=(id) { (title) @if count > 0 { " " span.count { (count) } } } }
}

/// A word for how something stands, in the colour of `class`.
pub fn badge(class: &str, word: &str) -> Markup {
    html! { span.badge.(class) { (word) } }
}

/// A list of labels and values. An empty value is left out.
pub fn facts<'a>(pairs: impl IntoIterator<Item = (&'a str, Markup)>) -> Markup {
    let pairs = pairs.into_iter().filter(|(_, value)| !value.0.is_empty()).collect_vec();
    html! {
        @if !pairs.is_empty() {
            dl { @for (label, value) in pairs { dt { (label) } dd { (value) } } }
        }
    }
}

/// Several values of one fact, each on its own line.
pub fn lines(items: impl IntoIterator<Item = Markup>) -> Markup {
    html! { @for item in items { @if !item.0.is_empty() { div { (item) } } } }
}

/// An id or a command, which one click selects.
pub fn literal(text: &str) -> Markup {
    html! { @if !text.is_empty() { code.literal { (text::printable(text)) } } }
}

/// A path, as a link if the map has that file.
pub fn file_link(visit: &Visit, given: &str) -> Markup {
    match RepoPath::new(given).filter(|path| is_mapped(visit, path)) {
        Some(path) => visit.link(&visit.url("/file", &[("path", &path)]), given),
        None => prose(given),
    }
}

pub fn is_mapped(visit: &Visit, path: &RepoPath) -> bool {
    visit.context.code.map().is_ok_and(|map| map.file(path).is_some())
}

/// `1,234,567`.
pub fn number(value: u64) -> String {
    let digits = value.to_string();
    digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).join(",")
}

/// Links to the folders above a path, followed by its own name.
pub fn breadcrumbs(visit: &Visit, path: &RepoPath, name: Markup) -> Markup {
    let above: Vec<RepoPath> = std::iter::successors(path.parent(), RepoPath::parent).collect();
    html! {
        @for folder in above.iter().rev() {
            a href=(visit.url("/map", &[("path", folder)])) {
                @if folder.is_empty() { (visit.context.root.name()) } @else { (folder.name()) }
            }
            " / "
        }
        (name)
    }
}

/// The error for a path that the map does not have.
pub fn not_mapped(path: &str) -> Error {
    Error::not_found(
        format!("the map has no {path}"),
        "it may have moved; ignored files, and those outside the repository, are never shown",
    )
}
