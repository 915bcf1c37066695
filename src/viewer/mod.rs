//! The viewer's pages: plain HTML with no script. `maud` escapes every text that goes into one.

mod code;
mod records;
mod runs;
mod treemap;

use std::collections::BTreeMap;

use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::base::{Error, Result};
use crate::workspace::Context;

pub const STYLE: &str = include_str!("style.css");
const PAGE_SIZE: usize = 50;
const NAVIGATION: [(&str, &str); 5] = [
    ("/", "Overview"),
    ("/map", "Map"),
    ("/timeline", "Timeline"),
    ("/runs", "Sessions and jobs"),
    ("/usage", "Usage"),
];

/// One request for a page.
pub struct Visit<'a> {
    pub context: &'a Context<'a>,
    /// Each link carries it, since a cookie would go to every port. With none, a page has no links.
    pub token: Option<&'a str>,
    pub query: BTreeMap<String, String>,
}

/// A job's page as one file, with no link, script or control.
pub fn job_file(context: &Context, id: &str) -> Result<String> {
    let (title, body) =
        runs::job(&Visit { context, token: None, query: [("id".into(), id.into())].into() })?;
    let policy = html! { meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'"; style { (PreEscaped(STYLE)) } };
    Ok(document(&title, policy, html! { main { h1 { (title) } (body) } }))
}

fn document(title: &str, head: Markup, body: Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head { meta charset="utf-8"; meta name="viewport" content="width=device-width"; title { (title) " · aictx" } (head) }
            body { (body) }
        }
    };
    page.into_string()
}

impl Visit<'_> {
    pub fn page(&self, path: &str) -> Result<String> {
        let (title, body) = match path {
            "/" => records::overview(self),
            "/timeline" => records::timeline(self),
            "/search" => records::search(self),
            "/record" => records::one(self),
            "/map" => code::folder(self),
            "/file" => code::file(self),
            "/runs" => runs::all(self),
            "/session" => runs::session(self),
            "/job" => runs::job(self),
            "/usage" => runs::usage(self),
            _ => Err(Error::not_found("there is no such page", "follow a link above")),
        }?;
        Ok(self.frame(path, &title, body))
    }

    pub fn error(&self, error: Error) -> String {
        let error = error.cleaned();
        self.frame(
            "",
            "This cannot be shown",
            html! { p { (error.message) } (nothing(&error.hint)) },
        )
    }

    fn frame(&self, path: &str, title: &str, body: Markup) -> String {
        let body = html! {
            a.skip href="#main" { "Skip to the content" }
            header {
                strong { (self.context.root.name()) }
                nav { @for (to, name) in NAVIGATION { a href=(self.url(to, &[])) aria-current=[(to == path).then_some("page")] { (name) } } }
                form action="/search" role="search" {
                    input type="hidden" name="token" value=[self.token];
                    input type="search" name="q" value=(self.get("q")) placeholder="Search code and records" aria-label="Search" accesskey="/";
                }
            }
            main #main { h1 { (title) } (body) }
        };
        document(title, html! { link rel="stylesheet" href=(self.url("/style.css", &[])); }, body)
    }

    fn get(&self, key: &str) -> &str {
        self.query.get(key).map_or("", String::as_str)
    }

    fn url(&self, path: &str, query: &[(&str, &str)]) -> String {
        let mut pairs = form_urlencoded::Serializer::new(String::new());
        format!(
            "{path}?{}",
            pairs
                .extend_pairs(self.token.map(|token| ("token", token)))
                .extend_pairs(query)
                .finish()
        )
    }

    /// One page of some items, and the links to the pages beside it.
    fn paged<'a, T>(&self, path: &str, items: &'a [T]) -> (&'a [T], Markup) {
        let start = self.get("from").parse().unwrap_or(0).min(items.len());
        let end = (start + PAGE_SIZE).min(items.len());
        let to = |from: usize| {
            let (from, kept) = (
                from.to_string(),
                self.query.iter().filter(|(key, _)| !["token", "from"].contains(&key.as_str())),
            );
            self.url(
                path,
                &Vec::from_iter(
                    kept.map(|(key, value)| (key.as_str(), value.as_str()))
                        .chain([("from", from.as_str())]),
                ),
            )
        };
        let links = html! {
            @if items.len() > PAGE_SIZE {
                p.pages {
                    @if start > 0 { a href=(to(start.saturating_sub(PAGE_SIZE))) { "Previous" } }
                    span.dim { (start + 1) "–" (end) " of " (items.len()) }
                    @if end < items.len() { a href=(to(end)) { "Next" } }
                }
            }
        };
        (&items[start..end], links)
    }
}

/// A title, and what stands below it.
type Page = Result<(String, Markup)>;

/// A remark of our own, with its commands in backticks.
fn nothing(text: &str) -> Markup {
    html! { p.empty { @for (index, part) in text.split('`').enumerate() { @if index % 2 == 1 { code { (part) } } @else { (part) } } } }
}

fn facts<'a>(pairs: impl IntoIterator<Item = (&'a str, String)>) -> Markup {
    html! { dl { @for (label, value) in pairs.into_iter().filter(|(_, value)| !value.is_empty()) { dt { (label) } dd { (value) } } } }
}

fn diff(text: &str) -> Markup {
    let look = |line: &str| {
        [("+++", ""), ("---", ""), ("+", "added"), ("-", "removed"), ("@@", "dim")]
            .into_iter()
            .find(|(start, _)| line.starts_with(start))
            .map(|(_, look)| look)
    };
    html! { pre.diff tabindex="0" { @for line in text.lines() { span class=[look(line)] { (line) "\n" } } } }
}
