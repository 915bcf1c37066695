//! A symbol's callers, callees and tests, with their paths and names, as replies show them.

use itertools::Itertools;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::dependents::{Effort, ReachedTest};
use super::edges::{Confidence, Edge, Relation};
use super::view::{Graph, Node};
use crate::base::RepoPath;
use crate::map::syntax::references::table::Category;

/// More guesses than this are left out together, since most of them must be wrong.
const MOST_GUESSES: usize = 5;
/// Reading a test's name decodes its file's outline, so only the likeliest ones are read.
const MOST_NAMES_READ: usize = 40;

/// One end of a reference.
#[derive(Debug, Clone, Serialize)]
pub struct Link {
    pub path: RepoPath,
    /// `None` for code outside every symbol.
    pub symbol: Option<String>,
    /// That of the use for a caller, and that of the name for a callee or a test.
    pub line: u32,
    pub confidence: Confidence,
    pub kind: Relation,
}

/// The references of a symbol, or of all those in a file, each list with the surest first.
#[derive(Default)]
pub struct Links {
    /// The product's code comes before test code.
    pub callers: Vec<Edge>,
    pub imports: Vec<Edge>,
    /// How many calls of its name are left out, because their receivers are unknown.
    pub unresolved: usize,
}

impl Graph<'_> {
    /// Who uses some symbols of one file. With several, uses among them are left out.
    pub fn links_to(&self, symbols: &[Node]) -> Links {
        let mut links = Links::default();
        for &symbol in symbols {
            let mut callers = self.callers(symbol);
            let guesses = callers.iter().filter(|it| it.confidence == Confidence::Low).count();
            if guesses > MOST_GUESSES
                || self
                    .definition(symbol)
                    .is_some_and(|it| it.has_common_name() || it.is_implicit())
            {
                callers.retain(|it| it.confidence != Confidence::Low);
                links.unresolved += guesses;
            }
            links.callers.extend(
                callers.iter().filter(|it| symbols.len() == 1 || !symbols.contains(&it.node)),
            );
        }
        links.callers = super::edges::best_of_each(links.callers);
        links.imports =
            links.callers.extract_if(.., |it| it.relation == Relation::Import).collect();
        links.callers.sort_by_key(|it| (it.confidence, self.is_test_code(it.node)));
        links
    }

    /// What some symbols of one file use, at the lines of their names.
    pub fn links_from(&self, symbols: &[Node]) -> Vec<Edge> {
        let callees = symbols.iter().flat_map(|symbol| self.callees(*symbol));
        let outside = callees.filter(|it| symbols.len() == 1 || !symbols.contains(&it.node));
        super::edges::best_of_each(outside.collect())
            .into_iter()
            .map(|edge| Edge { line: 0, ..edge })
            .collect()
    }

    /// The tests that come to some symbols within a few calls, the nearest first.
    pub fn near_tests(&self, symbols: &[Node]) -> Vec<Edge> {
        let is_no_test = |node: &Node| self.category(*node) != Some(Category::Test);
        let symbols = Vec::from_iter(symbols.iter().copied().filter(is_no_test));
        let tests =
            self.tests_of(&symbols.iter().map(|it| (*it, 1.0)).collect_vec(), Effort::NEAR).0;
        // Hundreds of tests may use a function to set themselves up. Those that test it usually have
        // its name in their path or in their own.
        let symbol = symbols.first().and_then(|it| self.symbol(*it));
        let name = symbol.map_or(String::new(), |it| letters(it.name()));
        let mut in_paths = FxHashMap::default();
        let is_named_after = |(rank, it): (usize, &ReachedTest)| {
            *in_paths
                .entry(it.test.file)
                .or_insert_with(|| letters(self.path(it.test)).contains(&name))
                || (rank < MOST_NAMES_READ
                    && self
                        .symbol(it.test)
                        .is_some_and(|it| letters(&it.qualified).contains(&name)))
        };
        let named = Vec::from_iter(tests.iter().enumerate().map(is_named_after));
        let tests = tests
            .iter()
            .zip(named)
            .sorted_by_key(|(it, is_named)| (it.steps, it.confidence, !is_named));
        let edge = |it: &ReachedTest| {
            // A function in between may not make its call in this test.
            let least = if it.steps > 1 { Confidence::Medium } else { Confidence::High };
            Edge {
                node: it.test,
                line: 0,
                relation: Relation::Call,
                confidence: it.confidence.max(least),
            }
        };
        tests.map(|(it, _)| edge(it)).collect()
    }

    /// An edge with no line gets that of its symbol's name.
    pub fn link(&self, edge: &Edge) -> Link {
        let symbol = self.symbol(edge.node);
        Link {
            path: self.path(edge.node).clone(),
            line: if edge.line == 0 { symbol.as_ref().map_or(1, |it| it.line) } else { edge.line },
            symbol: symbol.map(|it| it.qualified),
            confidence: edge.confidence,
            kind: edge.relation,
        }
    }
}

/// The same for `bulk_create` and `BulkCreate`.
fn letters(name: &str) -> String {
    name.replace('_', "").to_lowercase()
}
