//! What a test can reach: the files that it imports, and the symbols that it comes to use. This
//! finds too much sooner than too little.

use std::cell::OnceCell;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::tested_code::Site;
use crate::base::{RepoPath, hash};
use crate::map::SymbolKind;
use crate::map::graph::{Graph, Node, Steps};
use crate::store::Watched;

/// A test that reaches more than this is never taken to be fully understood.
const MOST_IN_CLOSED_REACH: usize = 8;

/// What one symbol, or a whole file, can reach.
pub struct Reach<'a> {
    graph: &'a Graph<'a>,
    start: Option<Node>,
    steps: Steps,
    files: OnceCell<FxHashSet<Node>>,
}

impl<'a> Reach<'a> {
    pub fn new(graph: &'a Graph<'a>, from: &Site) -> Self {
        let start = match from.symbol() {
            Some(symbol) => graph.find(from.path(), &symbol.qualified),
            None => graph.file(from.path()),
        };
        let steps = start.map(|start| graph.reach(start)).unwrap_or_default();
        Self { graph, start: graph.file(from.path()), steps, files: OnceCell::new() }
    }

    pub fn imports(&self, path: &RepoPath) -> bool {
        let files = self.files.get_or_init(|| {
            let mut files = self.start.map(|it| self.graph.imported_from(it)).unwrap_or_default();
            files.extend(self.steps.keys().map(|node| node.top()));
            files
        });
        self.graph.file(path).is_some_and(|file| files.contains(&file))
    }

    /// Whether all that is reached is a few plain functions, with no table, object or reflection
    /// through which they could come to other code.
    pub fn is_closed(&self) -> bool {
        let is_plain = |(&node, &steps): (&Node, &usize)| {
            let is_function =
                || self.graph.symbol(node).is_some_and(|it| it.kind == SymbolKind::Function);
            (steps == 0 || is_function()) && !self.graph.is_reflective(node)
        };
        let reached = self.steps.values().filter(|steps| **steps > 0).count();
        (1..=MOST_IN_CLOSED_REACH).contains(&reached) && self.steps.iter().all(is_plain)
    }

    /// The nearest functions and constants that are reached, as they are now, without the start.
    pub fn nearest(&self, most: usize) -> Vec<Watched> {
        let reached = self.steps.iter().filter(|(_, steps)| **steps > 0);
        let functions =
            reached.sorted_by_key(|(node, steps)| (**steps, **node)).filter_map(|(&node, _)| {
                let symbol = self
                    .graph
                    .symbol(node)
                    .filter(|it| it.kind.is_function_or_value() && !it.is_test)?;
                let path = self.graph.path(node).clone();
                Some(Watched { path, symbol: symbol.qualified, body: hash::hex(symbol.body) })
            });
        functions.take(most).collect()
    }

    /// How many uses lead from the start to a symbol, if any do. The start itself is 0 away.
    pub fn steps_to(&self, site: &Site) -> Option<usize> {
        self.steps.get(&self.graph.find(site.path(), &site.symbol()?.qualified)?).copied()
    }
}
