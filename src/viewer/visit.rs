//! One request for a page, and the links that it makes to other pages.

use std::collections::BTreeMap;

use maud::{Markup, html};

use crate::base::{RepoPath, Result};
use crate::workspace::Context;

/// How many items of a list one page shows.
pub const PAGE_SIZE: usize = 50;

/// The title of a page, and the HTML below it.
pub type Page = Result<(String, Markup)>;

/// One request for a page.
pub struct Visit<'a> {
    pub context: &'a Context<'a>,
    /// Every link carries the token, because a browser would send a cookie to every port of the
    /// host. It is `None` for a page that is saved as a file, which has no links.
    pub token: Option<&'a str>,
    /// The parameters of the URL.
    pub query: BTreeMap<String, String>,
}

impl Visit<'_> {
    /// A parameter of the URL, or the empty string.
    pub(super) fn get(&self, key: &str) -> &str {
        self.query.get(key).map_or("", String::as_str)
    }

    /// The URL of another page, with the token.
    pub(super) fn url(&self, path: &str, query: &[(&str, &str)]) -> String {
        let query = form_urlencoded::Serializer::new(String::new())
            .extend_pairs(self.token.map(|token| ("token", token)))
            .extend_pairs(query)
            .finish();
        format!("{path}?{query}")
    }

    /// The URL of a one-based line on a file's page.
    pub(super) fn line_url(&self, path: &RepoPath, line: u32) -> String {
        format!("{}#L{line}", self.url("/file", &[("path", path)]))
    }

    /// The items that the parameter `from` selects, and the links to the previous and next pages.
    pub(super) fn paged<'a, T>(&self, path: &str, items: &'a [T]) -> (&'a [T], Markup) {
        let start = self.get("from").parse().unwrap_or(0).min(items.len());
        let end = (start + PAGE_SIZE).min(items.len());
        let links = html! {
            @if items.len() > PAGE_SIZE {
                p.pages {
                    @if start > 0 {
                        a href=(self.page_url(path, start.saturating_sub(PAGE_SIZE))) { "Previous" }
                    }
                    span.dim { (start + 1) "–" (end) " of " (items.len()) }
                    @if end < items.len() { a href=(self.page_url(path, end)) { "Next" } }
                }
            }
        };
        (&items[start..end], links)
    }

    /// The URL of this request with another value of `from`.
    fn page_url(&self, path: &str, from: usize) -> String {
        let from = from.to_string();
        let mut query: Vec<(&str, &str)> =
            self.query.iter().map(|(key, value)| (key.as_str(), value.as_str())).collect();
        query.retain(|(key, _)| !["token", "from"].contains(key));
        query.push(("from", &from));
        self.url(path, &query)
    }
}
