//! Which of the repository's functions a test itself calls.

use itertools::Itertools;

use super::tested_code::{Site, TestedCode};
use crate::base::lines::Lines;
use crate::map::graph::{Category, Edge, Relation};
use crate::map::syntax::tokens;

/// The product's functions that a test calls up to the end of the statement on a one-based line,
/// the last call first.
pub fn made_by(tree: &TestedCode, test: &Site, line: u32) -> Vec<Site> {
    let (Some(symbol), Ok(graph)) = (test.symbol(), tree.context.code.saved_graph()) else {
        return Vec::new();
    };
    let text = &*test.source.text;
    let lines = Lines::new(text);
    let line = line.clamp(symbol.line, symbol.last_line) as usize - 1;
    let start = lines.span(line, text).start;
    let is_closed = |end: &usize| {
        text[start..*end].matches('(').count() <= text[start..*end].matches(')').count()
    };
    let mut ends = (line..symbol.last_line as usize).map(|line| lines.span(line, text).end);
    let end = ends.find(is_closed).unwrap_or(symbol.range.end).max(symbol.name_range.end);
    let part = symbol.name_range.end..end;
    let tokens = tokens::tokenize(text, std::slice::from_ref(&part), test.source.lexis());

    // The graph has one edge for all the calls of a function, so the text gives their order.
    let node = graph.find(test.path(), &symbol.qualified);
    let inside = node.into_iter().flat_map(|node| graph.with_members(node));
    let is_call = |edge: &Edge| {
        !graph.is_test_code(edge.node)
            && (edge.relation == Relation::Call
                || graph.category(edge.node).is_some_and(Category::is_callable))
    };
    let placed = inside.flat_map(|node| graph.callees(node)).filter(is_call).filter_map(|edge| {
        let callee = graph.symbol(edge.node)?;
        let last = tokens.iter().rposition(|token| token.text == callee.name());
        let is_renamed = last.is_none() && edge.line as usize <= line + 1;
        let site = tree.site(graph.path(edge.node), Some(&callee.qualified))?;
        Some((last.or(is_renamed.then_some(0))?, site))
    });
    let placed = placed.sorted_by_key(|(last, _)| std::cmp::Reverse(*last));
    let mut sites = placed.map(|(_, site)| site).unique_by(Site::address).collect_vec();
    // In `Report(rows).to_csv()` the subject is the method.
    let is_method = |site: &Site| {
        site.symbol().is_some_and(|it| {
            it.kind.is_callable() && !it.name().starts_with("New") && it.name() != "new"
        })
    };
    if sites.iter().any(is_method) {
        sites.retain(is_method);
    }
    sites
}
