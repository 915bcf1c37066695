//! Finding symbols by a part of their name, as someone types it into an editor's picker.
//!
//! The index holds only whole words, so this reads the outlines themselves.

use itertools::Itertools;
use rayon::prelude::*;

use super::{Code, Outline, Role, Symbol, SymbolKind};
use crate::base::{RepoPath, Result};

/// A symbol whose name matches, and its file.
pub struct NamedSymbol {
    pub rank: NameRank,
    pub path: RepoPath,
    pub symbol: Symbol,
}

/// The best match is the least. The fields are in order of their weight.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct NameRank {
    fit: Fit,
    role: Role,
    length: usize,
}

/// How much of a name the query is. Only `Exact` minds the case.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fit {
    Exact,
    Whole,
    Start,
    Part,
    /// The query's letters occur in the name in their order.
    Letters,
}

/// The best matches in the product, its tests and its examples, with open buffers in place of their
/// files. In a query such as `Report.to_csv`, the part before the last dot must match the owner.
pub fn named(code: &Code, query: &str, limit: usize) -> Result<Vec<NamedSymbol>> {
    let map = code.map()?;
    let query = query.replace("::", ".").replace(char::is_whitespace, "");
    let (owner, name) = query.rsplit_once('.').unwrap_or(("", &query));
    let matches = |path: &RepoPath, role: Role, outline: &Outline| {
        let found = outline.symbols.iter().filter_map(|symbol| {
            let fit = fit(name, symbol.name()).filter(|_| symbol.kind != SymbolKind::Heading)?;
            let fit =
                if owner.is_empty() { fit } else { fit.max(self::fit(owner, symbol.owner())?) };
            let role = if symbol.is_test { Role::Test } else { role };
            Some((NameRank { fit, role, length: symbol.qualified.len() }, symbol))
        });
        found
            .k_smallest_by_key(limit, |(rank, symbol)| (*rank, symbol.line))
            .map(|(rank, symbol)| NamedSymbol { rank, path: path.clone(), symbol: symbol.clone() })
            .collect_vec()
    };
    let is_searched = |role: Role| role <= Role::Example;
    let buffers = &code.buffers;
    let saved =
        map.files.par_iter().filter(|it| is_searched(it.role) && !buffers.contains_key(&it.path));
    let mut found = saved
        .filter_map(|file| Some(matches(&file.path, file.role, &map.outline(file)?)))
        .reduce(Vec::new, |one, other| best(one, other, limit));
    for path in buffers.keys() {
        let role = Role::from_path(path);
        if is_searched(role)
            && let Some(outline) = code.outline(path)
        {
            found = best(found, matches(path, role, &outline), limit);
        }
    }
    Ok(found)
}

/// Merges two sorted lists.
fn best(one: Vec<NamedSymbol>, other: Vec<NamedSymbol>, limit: usize) -> Vec<NamedSymbol> {
    if other.is_empty() {
        return one;
    }
    let is_first = |a: &NamedSymbol, b: &NamedSymbol| (a.rank, &a.path) <= (b.rank, &b.path);
    one.into_iter().merge_by(other, is_first).take(limit).collect()
}

fn fit(query: &str, name: &str) -> Option<Fit> {
    let mut letters = name.chars();
    if !query.chars().all(|wanted| letters.any(|c| c.eq_ignore_ascii_case(&wanted))) {
        return None;
    }
    if query == name {
        return Some(Fit::Exact);
    }
    Some(match name.to_ascii_lowercase().find(&query.to_ascii_lowercase()) {
        Some(0) if query.len() == name.len() => Fit::Whole,
        Some(0) => Fit::Start,
        Some(_) => Fit::Part,
        None => Fit::Letters,
    })
}
