//! The few callers, tests and files that a hover shows for a symbol. Guesses are left out.

use crate::base::{RepoPath, Result};
use crate::map::graph::{Category, Confidence, Edge, Graph, Link, Relation};
use crate::map::search::Together;
use crate::map::{Code, Symbol};

const MOST_CALLERS: usize = 4;
const MOST_TESTS: usize = 3;
const MOST_FILES: usize = 3;

/// The code that uses one symbol.
#[derive(Default)]
pub struct References {
    /// Without the tests, and without the symbol itself.
    pub callers: Shortlist,
    pub tests: Shortlist,
}

/// The first few of a list, and how many were found.
#[derive(Default)]
pub struct Shortlist {
    pub first: Vec<Link>,
    pub total: usize,
}

impl References {
    pub fn find(code: &Code, path: &RepoPath, symbol: &Symbol) -> Result<Self> {
        let graph = code.graph()?;
        let Some(node) = graph.find(path, &symbol.qualified) else { return Ok(Self::default()) };
        let mut callers = graph.links_to(&[node]).callers;
        callers.retain(|it| it.node != node && graph.category(it.node) != Some(Category::Test));
        callers.sort_by_key(|it| (graph.is_test_code(it.node), it.relation != Relation::Call));
        let tests = graph.near_tests(&[node]);
        Ok(Self {
            callers: Shortlist::new(&graph, callers, MOST_CALLERS),
            tests: Shortlist::new(&graph, tests, MOST_TESTS),
        })
    }
}

impl Shortlist {
    fn new(graph: &Graph, mut edges: Vec<Edge>, most: usize) -> Self {
        edges.retain(|edge| edge.confidence != Confidence::Low);
        let first = edges.iter().take(most).map(|edge| graph.link(edge)).collect();
        Self { first, total: edges.len() }
    }
}

/// The other files that usually change when this one does.
pub fn usually_changed_with(code: &Code, path: &RepoPath) -> Result<Vec<Together>> {
    let all = code.changed_with(std::slice::from_ref(path))?;
    Ok(all.into_iter().filter(Together::is_usual).take(MOST_FILES).collect())
}
