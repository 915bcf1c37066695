//! Chooses the page for a path, and wraps it in the header and the HTML document.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::parts::remark;
use super::visit::Visit;
use super::{file, folder, records, runs};
use crate::base::{Error, Result};
use crate::workspace::Context;

pub const STYLE: &str = include_str!("style.css");
const NAVIGATION: [(&str, &str); 5] = [
    ("/", "Overview"),
    ("/map", "Map"),
    ("/timeline", "Timeline"),
    ("/runs", "Sessions and jobs"),
    ("/usage", "Usage"),
];

impl Visit<'_> {
    /// The HTML of the page at a path.
    pub fn page(&self, path: &str) -> Result<String> {
        let (title, body) = match path {
            "/" => records::overview(self),
            "/timeline" => records::timeline(self),
            "/search" => records::search(self),
            "/record" => records::record(self),
            "/map" => folder::page(self),
            "/file" => file::page(self),
            "/runs" => runs::all(self),
            "/session" => runs::session(self),
            "/job" => runs::job(self),
            "/usage" => runs::usage(self),
            _ => Err(Error::not_found("there is no such page", "follow a link above")),
        }?;
        Ok(self.frame(path, &title, body))
    }

    /// The HTML of a page that shows an error.
    pub fn error(&self, error: Error) -> String {
        let error = error.cleaned();
        let body = html! { p { (error.message) } (remark(&error.hint)) };
        self.frame("", "This cannot be shown", body)
    }

    fn frame(&self, path: &str, title: &str, body: Markup) -> String {
        let body = html! {
            a.skip href="#main" { "Skip to the content" }
            header {
                strong { (self.context.root.name()) }
                nav {
                    @for (to, name) in NAVIGATION {
                        @let current = (to == path).then_some("page");
                        a href=(self.url(to, &[])) aria-current=[current] { (name) }
                    }
                }
                form action="/search" role="search" {
                    input type="hidden" name="token" value=[self.token];
                    input type="search" name="q" value=(self.get("q"))
                        placeholder="Search code and records" aria-label="Search" accesskey="/";
                }
            }
            main #main { h1 { (title) } (body) }
        };
        document(title, html! { link rel="stylesheet" href=(self.url("/style.css", &[])); }, body)
    }
}

/// A job's page as one file, with no link, script or control.
pub fn job_file(context: &Context, id: &str) -> Result<String> {
    let visit = Visit { context, token: None, query: [("id".into(), id.into())].into() };
    let (title, body) = runs::job(&visit)?;
    let head = html! {
        meta http-equiv="Content-Security-Policy"
            content="default-src 'none'; style-src 'unsafe-inline'";
        style { (PreEscaped(STYLE)) }
    };
    Ok(document(&title, head, html! { main { h1 { (title) } (body) } }))
}

fn document(title: &str, head: Markup, body: Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width";
                title { (title) " · aictx" }
                (head)
            }
            body { (body) }
        }
    };
    page.into_string()
}
