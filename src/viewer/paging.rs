//! One page of a long list, with links to the others. Each list of a page has its own parameter.

use maud::{Markup, html};

use super::visit::Visit;

/// How a list is divided into pages.
#[derive(Clone, Copy)]
pub struct Pager {
    /// The list's parameter is `NAME_from`, and its heading has this id. The main list of a page has
    /// no name, and its parameter is `from`.
    pub name: &'static str,
    pub size: usize,
    /// Whether the last page is shown first, as for a log.
    pub starts_at_end: bool,
}

impl Pager {
    pub const MAIN: Self = Self::named("");

    pub const fn named(name: &'static str) -> Self {
        Self { name, size: 50, starts_at_end: false }
    }

    pub const fn with_size(self, size: usize) -> Self {
        Self { size, ..self }
    }

    /// The items that the request selects, and a line that says which they are. The line is empty if
    /// they are all.
    pub fn page<'a, T>(self, visit: &Visit, items: &'a [T]) -> (&'a [T], Markup) {
        let Self { name, size, starts_at_end } = self;
        let (key, fragment) = match name {
            "" => ("from".to_owned(), String::new()),
            _ => (format!("{name}_from"), format!("#{name}")),
        };
        let total = items.len();
        let last = match starts_at_end {
            true => total.saturating_sub(size),
            false => total.saturating_sub(1) / size * size,
        };
        let start =
            visit.get(&key).parse().unwrap_or(if starts_at_end { last } else { 0 }).min(last);
        let end = (start + size).min(total);
        let link = |from: usize, text: &str| {
            let url = visit.url_with(&key, &from.to_string()) + &fragment;
            html! { @if visit.token.is_some() { a href=(url) { (text) } } }
        };
        let links = html! {
            @if end - start < total {
                p.pages {
                    @if start > size { (link(0, "First")) }
                    @if start > 0 { (link(start.saturating_sub(size), "Previous")) }
                    span.dim { (start + 1) "–" (end) " of " (total) }
                    @if end < total { (link(end, "Next")) }
                    @if end < last { (link(last, "Last")) }
                }
            }
        };
        (&items[start..end], links)
    }
}
