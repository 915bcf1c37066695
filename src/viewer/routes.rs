//! Chooses the page for a path, and wraps it in the header and the HTML document.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::parts::{remark, with_code};
use super::visit::{PASTED, Visit};
use super::{
    file, folder, job, overview, record, runs, search, session, symbol, tasks, timeline, usage,
};
use crate::base::{Error, Result};
use crate::workspace::Context;

pub const STYLE: &str = include_str!("style.css");
const ERROR_TITLE: &str = "This cannot be shown";
/// The name of each tab, and the paths that it is the current one for. It links to the first.
const NAVIGATION: [(&str, &[&str]); 6] = [
    ("Overview", &["/"]),
    ("Tasks", &["/tasks", "/task"]),
    ("Timeline", &["/timeline", "/record", "/incident"]),
    ("Map", &["/map", "/file", "/symbol"]),
    ("Sessions and jobs", &["/runs", "/session", "/job"]),
    ("Usage", &["/usage"]),
];

impl Visit<'_> {
    /// The HTML of the page that is asked for.
    pub fn page(&self) -> Result<String> {
        let (title, body) = match self.path {
            "/" => overview::page(self),
            "/tasks" => tasks::all(self),
            "/task" => tasks::page(self),
            "/timeline" => timeline::page(self),
            "/search" => search::page(self),
            "/record" => record::page(self),
            "/incident" => record::incident(self),
            "/map" => folder::page(self),
            "/file" => file::page(self),
            "/symbol" => symbol::page(self),
            "/runs" => runs::page(self),
            "/session" => session::page(self),
            "/job" => job::page(self),
            "/usage" => usage::page(self),
            _ => Err(Error::not_found("there is no such page", "follow a link above")),
        }?;
        Ok(self.frame(&title, body))
    }

    /// The HTML of a page that shows an error.
    pub fn error(&self, error: Error) -> String {
        self.frame(ERROR_TITLE, error_body(error))
    }

    fn frame(&self, title: &str, body: Markup) -> String {
        let query = if self.query.contains_key(PASTED) { "" } else { self.get("q") };
        let body = html! {
            a.skip href="#main" { "Skip to the content" }
            header {
                div {
                    strong { (self.context.root.name()) }
                    nav {
                        @for (name, paths) in NAVIGATION {
                            @let current = paths.contains(&self.path).then_some("page");
                            a href=(self.url(paths[0], &[])) aria-current=[current] { (name) }
                        }
                    }
                    form action=(self.url("/search", &[])) method="post" role="search" {
                        input type="search" name="q" value=(query) aria-label="Search"
                            placeholder="Search, or paste an error" accesskey="/";
                    }
                }
            }
            main #main { h1 { (title) } (body) }
        };
        document(title, html! { link rel="stylesheet" href=(self.url("/style.css", &[])); }, body)
    }
}

/// A job's page as one file, with no link, script or control.
pub fn job_file(context: &Context, id: &str) -> Result<String> {
    let query = [("id".into(), id.into())].into();
    let (title, body) = job::page(&Visit { context, token: None, path: "/job", query })?;
    Ok(single_file(&title, body))
}

/// The page of an error for someone who may not have the token. It says nothing of the repository.
pub fn error_file(error: Error) -> String {
    single_file(ERROR_TITLE, error_body(error))
}

fn error_body(error: Error) -> Markup {
    let Error { message, hint, .. } = error.cleaned();
    html! { p { (with_code(&sentence(&message))) } (remark(&sentence(&hint))) }
}

/// An error's text starts in lower case and has no full stop. A path or a name keeps its case.
fn sentence(text: &str) -> String {
    let mut text = format!("{}.", text.trim_end_matches('.'));
    let starts_with_word =
        text.split(' ').next().is_some_and(|it| it.bytes().all(|byte| byte.is_ascii_lowercase()));
    if let Some(first) = text.get_mut(..1).filter(|_| starts_with_word) {
        first.make_ascii_uppercase();
    }
    text
}

fn single_file(title: &str, body: Markup) -> String {
    let head = html! {
        meta http-equiv="Content-Security-Policy"
            content="default-src 'none'; style-src 'unsafe-inline'";
        style { (PreEscaped(STYLE)) }
    };
    document(title, head, html! { main { h1 { (title) } (body) } })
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
