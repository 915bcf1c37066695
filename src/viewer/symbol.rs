//! The page of a function or another symbol: its code, records, callers, tests and commits.

use itertools::Itertools;
use maud::{Markup, html};

use super::paging::Pager;
use super::parts::{breadcrumbs, counted_heading, file_link, remark};
use super::visit::{Page, Visit};
use super::{cards, code};
use crate::base::text::counted;
use crate::base::{Error, Result};
use crate::changes::history::History;
use crate::map::graph::{Category, Edge, Graph};
use crate::map::{Source, Symbol};
use crate::{recall, render};

/// How many callers, tests or commits one page shows.
const LIST_SIZE: usize = 15;
const RECORDS: Pager = Pager::named("records").with_size(LIST_SIZE);
const COMMITS: Pager = Pager::named("commits").with_size(LIST_SIZE);

pub fn page(visit: &Visit) -> Page {
    let source = code::mapped_source(visit, visit.get("path"))?;
    let (path, name) = (&source.path, visit.get("name"));
    let line = visit.get("line").parse().unwrap_or(1);
    let symbol = code::symbol_near(&source, name, line).ok_or_else(|| {
        Error::not_found(format!("{path} has no symbol {name}"), "it may have moved; search for it")
    })?;
    let keys = recall::at_symbol(visit.context, path, &source.outline, Some(symbol))?;
    let (shown, pages) = RECORDS.page(visit, &keys);
    let in_file = html! { a href=(visit.line_url(path, symbol.line)) { (path.name()) } };
    let body = html! {
        p.place { span { (breadcrumbs(visit, path, in_file)) } }
        (code::of_symbol(&source, symbol))
        div.columns {
            section {
                (counted_heading(RECORDS.name, "Records", keys.len()))
                (cards::list(visit, shown, "None.")?)
                (pages)
                (commits(visit, &source, symbol))
            }
            section { (references(visit, &source, symbol)?) }
        }
    };
    Ok((symbol.qualified.clone(), body))
}

fn references(visit: &Visit, source: &Source, symbol: &Symbol) -> Result<Markup> {
    let graph = visit.context.code.graph()?;
    let Some(file) = graph.file(&source.path) else { return Ok(Markup::default()) };
    let node = graph.node_of(file, Some(symbol));
    let mut uses = graph.links_to(&[node]);
    let tests = graph.near_tests(&[node]);
    let is_listed_test = |edge: &Edge| {
        graph.category(edge.node) == Some(Category::Test)
            && tests.iter().any(|test| test.node == edge.node)
    };
    uses.callers.retain(|edge| !is_listed_test(edge));
    let together = recall::usually_changed_with(&visit.context.code, &source.path)?;
    Ok(html! {
        (links(visit, &graph, "callers", "Callers", &uses.callers))
        @if uses.unresolved > 0 {
            @let calls = counted(uses.unresolved, "more call");
            (remark(&format!("Left out: {calls} of this name, on an object whose type is not known.")))
        }
        (links(visit, &graph, "tests", "Tests", &tests))
        (links(visit, &graph, "callees", "What it uses", &graph.links_from(&[node])))
        @if !together.is_empty() {
            h2 { "Most often changed with this file" }
            ul.rows { @for other in &together { li { (file_link(visit, &other.path)) } } }
        }
    })
}

fn links(visit: &Visit, graph: &Graph, name: &'static str, title: &str, edges: &[Edge]) -> Markup {
    let (shown, pages) = Pager::named(name).with_size(LIST_SIZE).page(visit, edges);
    html! {
        (counted_heading(name, title, edges.len()))
        @if edges.is_empty() {
            (remark("None was found in this repository."))
        } @else {
            ul.rows {
                @for link in shown.iter().map(|edge| graph.link(edge)) {
                    li { a href=(visit.line_url(&link.path, link.line)) { (render::link::text(&link)) } }
                }
            }
        }
        (pages)
    }
}

fn commits(visit: &Visit, source: &Source, symbol: &Symbol) -> Markup {
    let history = History::for_file(visit.context, &source.path);
    let all = history.commits(Some(symbol));
    let (shown, pages) = COMMITS.page(visit, &all);
    let lines = shown.iter().map(|it| render::commit::line(it, visit.context.now)).collect_vec();
    html! {
        @if !all.is_empty() {
            (counted_heading(COMMITS.name, "Recent commits", all.len()))
            ul.rows { @for line in lines { li { (line) } } }
            (pages)
        }
    }
}
