//! One request for a page, and the links that it makes to other pages.

use std::collections::BTreeMap;

use maud::{Markup, Render, html};

use crate::base::{RepoPath, Result};
use crate::workspace::Context;

/// The parameter that stands for a query which is too long for a URL. The server keeps the query,
/// and gives it to the page as `q`.
pub const PASTED: &str = "pasted";

/// The title of a page, and the HTML below it.
pub type Page = Result<(String, Markup)>;

/// One request for a page.
pub struct Visit<'a> {
    pub context: &'a Context<'a>,
    /// Every link carries the token, because a browser would send a cookie to every port of the
    /// host. It is `None` for a page that is saved as a file, which has no links.
    pub token: Option<&'a str>,
    /// The path of the URL.
    pub path: &'a str,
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

    /// The URL of this page with another value of one parameter.
    pub(super) fn url_with(&self, key: &str, value: &str) -> String {
        let is_pasted = self.query.contains_key(PASTED);
        let mut query: Vec<(&str, &str)> =
            self.query.iter().map(|(key, value)| (key.as_str(), value.as_str())).collect();
        query.retain(|(name, _)| !(["token", key].contains(name) || (is_pasted && *name == "q")));
        query.push((key, value));
        self.url(self.path, &query)
    }

    /// The URL of the page of something that has an id, such as `/job`.
    pub(super) fn item_url(&self, path: &str, id: &str) -> String {
        self.url(path, &[("id", id)])
    }

    /// The URL of a one-based line on a file's page.
    pub(super) fn line_url(&self, path: &RepoPath, line: u32) -> String {
        format!("{}#L{line}", self.url("/file", &[("path", path)]))
    }

    /// The URL of a symbol's page. The line tells apart symbols with the same name.
    pub(super) fn symbol_url(&self, path: &RepoPath, name: &str, line: u32) -> String {
        self.url("/symbol", &[("path", path), ("name", name), ("line", &line.to_string())])
    }

    /// A link, or only its text on a page that is saved as a file.
    pub(super) fn link(&self, url: &str, text: impl Render) -> Markup {
        html! { @if self.token.is_some() { a href=(url) { (text) } } @else { (text) } }
    }
}
