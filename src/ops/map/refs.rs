//! `map refs`: the callers, callees and tests of a symbol or a file.

use std::fmt::Write;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::text::counted;
use crate::base::{Error, RepoPath, Result};
use crate::map::graph::{Category, Edge, Link};
use crate::ops::paging::Paging;
use crate::ops::target::Target;
use crate::ops::{Reply, Request};
use crate::render;
use crate::runner::sessions::Session;
use crate::workspace::Context;

/// Of a larger file, the references of only so many symbols are looked up.
const MOST_SYMBOLS: usize = 500;

/// Show who calls a symbol, what it calls, and its tests
#[derive(Deserialize, JsonSchema)]
pub struct Refs {
    /// A symbol's name, PATH#SYMBOL, PATH:LINE, or PATH for all of a file
    at: String,
    #[serde(flatten)]
    paging: Paging,
}

#[derive(Serialize)]
struct RefsReply {
    path: RepoPath,
    symbol: Option<String>,
    line: u32,
    callers: Vec<Link>,
    callees: Vec<Link>,
    tests: Vec<Link>,
    imports: Vec<Link>,
    total: usize,
    totals: Totals,
    /// Calls of the same name that are left out, because their receivers are unknown.
    unresolved: usize,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<String>,
}

#[derive(Serialize)]
struct Totals {
    callers: usize,
    callees: usize,
    tests: usize,
    imports: usize,
}

impl Request for Refs {
    const POSITIONAL: Option<&'static str> = Some("at");

    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let graph = context.code.graph()?;
        let target = Target::parse(context, &self.at)?;
        Session::log_lookup(context, "map refs", &self.at, [&target.path]);
        let outline = target.outline(context)?;
        let Some(file) = graph.file(&target.path) else {
            return Err(Error::not_found(
                format!("{} is ignored, so the map does not hold it", target.path),
                "name a file that git does not ignore",
            ));
        };
        let node = graph.node_of(file, target.symbol_in(&outline));
        let symbol = graph.symbol(node);
        if let Some(line) = target.line.filter(|_| symbol.is_none()) {
            let hint = format!("`aictx map outline {}` lists its symbols", target.path);
            return Err(Error::not_found(
                format!("line {line} of {} is in no symbol", target.path),
                hint,
            ));
        }
        let whole = graph.with_members(node).take(MOST_SYMBOLS).collect_vec();
        let is_cut = graph.with_members(node).nth(MOST_SYMBOLS).is_some();
        // The members of a type have callers of their own, but what they use is what the type uses.
        let called = if symbol.is_some() { &whole[..1] } else { &whole };
        let links = graph.links_to(called);
        let callees = graph.links_from(&whole);
        let tests = graph.near_tests(if graph.category(node).is_some_and(Category::is_callable) {
            called
        } else {
            &whole
        });
        let page =
            |edges: &[Edge]| self.paging.cut(edges.iter()).map(|it| graph.link(it)).collect();
        let totals = Totals {
            callers: links.callers.len(),
            callees: callees.len(),
            tests: tests.len(),
            imports: links.imports.len(),
        };
        Ok(RefsReply {
            line: symbol.as_ref().map_or(1, |it| it.line),
            symbol: symbol.map(|it| it.qualified),
            path: target.path,
            callers: page(&links.callers),
            callees: page(&callees),
            tests: page(&tests),
            imports: page(&links.imports),
            total: totals.callers + totals.callees + totals.tests + totals.imports,
            totals,
            unresolved: links.unresolved,
            warnings: Vec::from_iter(is_cut.then(|| {
                format!("only its first {MOST_SYMBOLS} symbols were followed; name one of them")
            })),
        })
    }
}

impl Reply for RefsReply {
    fn text(&self) -> String {
        let mut text = match &self.symbol {
            Some(symbol) => format!("{}:{} {symbol}\n", self.path, self.line),
            None => format!("{}\n", self.path),
        };
        let Totals { callers, callees, tests, imports } = self.totals;
        for (title, links, total) in [
            ("Used by", &self.callers, callers),
            ("Uses", &self.callees, callees),
            ("Tests", &self.tests, tests),
            ("Imported in", &self.imports, imports),
        ] {
            if total > 0 {
                let count = if links.len() == total {
                    total.to_string()
                } else {
                    format!("{} of {total}; use --offset and --limit to see others", links.len())
                };
                let _ = writeln!(text, "\n{title} ({count})");
                text.extend(links.iter().map(|link| format!("- {}\n", render::link::text(link))));
            }
        }
        if callers == 0 {
            text += "\nNo use of it was found in this repository.\n";
        }
        if self.unresolved > 0 {
            let calls = counted(self.unresolved, "more place");
            let _ = writeln!(
                text,
                "\nLeft out: {calls} with a call of this name on an object whose type is not known."
            );
        }
        text
    }

    fn warnings(&self) -> &[String] {
        &self.warnings
    }
}
