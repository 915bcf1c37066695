//! Which of the repository's functions a piece of code calls, judged by names alone.

use itertools::Itertools;
use std::collections::VecDeque;

use rustc_hash::FxHashSet;

use super::tested_code::{Site, TestedCode, clear_best};
use crate::base::lines::Lines;
use crate::base::words;
use crate::map::Symbol;
use crate::map::syntax::language::Language;
use crate::map::syntax::tokens;
use crate::map::syntax::tokens::TokenKind;

/// A name that more files than this define says nothing of which is meant.
const MOST_DEFINERS: usize = 12;
/// These bound the search for what a test can reach.
const MOST_VISITED: usize = 48;
const DEEPEST: usize = 5;
/// The longest statement that is read whole.
const STATEMENT_LINES: usize = 12;

/// The product's functions that the statement on a one-based line of a test calls. If it calls
/// none, it checks a value from further up, so the nearest line above that calls one is taken.
pub fn made_by(tree: &TestedCode, test: &Site, line: u32) -> Vec<Site> {
    let (text, lines) = (&*test.source.text, Lines::new(&test.source.text));
    let first = test.symbol().map_or(line, |symbol| symbol.line);
    let statement = |line: u32| {
        let start = lines.span(line as usize - 1, text).start;
        let mut ends =
            (0..STATEMENT_LINES).map(|more| lines.span(line as usize - 1 + more, text).end);
        let is_closed = |end: &usize| {
            text[start..*end].matches('(').count() <= text[start..*end].matches(')').count()
        };
        start..ends.find(is_closed).unwrap_or(start)
    };
    for line in (first.max(1)..=line).rev() {
        // The test's own line opens a bracket around all of it.
        let range =
            if line == first { lines.span(line as usize - 1, text) } else { statement(line) };
        let tokens = tokens::tokenize(text, &[range], test.source.lexis());
        let called = tokens.iter().enumerate().filter(|(at, token)| {
            let is_property = at.checked_sub(1).is_some_and(|before| tokens[before].text == ".");
            token.kind == TokenKind::Word
                && (is_property || tokens.get(at + 1).is_some_and(|next| next.text == "("))
        });
        let mut sites: Vec<Site> = called
            .map(|(_, token)| token.text)
            .unique()
            .collect_vec()
            .into_iter()
            .filter_map(|name| meant(tree, test, name))
            .collect();
        // In `Report(rows).to_csv()` the subject is the method.
        if sites.iter().any(|site| site.symbol().is_some_and(|symbol| symbol.kind.is_callable())) {
            sites.retain(|site| site.symbol().is_some_and(|symbol| symbol.kind.is_callable()));
        }
        if !sites.is_empty() {
            return sites;
        }
    }
    Vec::new()
}

/// The definition that a name stands for in the caller's file. That file must give some sign of
/// knowing it, or every `.get()` would be taken for the one method of that name.
fn meant(tree: &TestedCode, caller: &Site, name: &str) -> Option<Site> {
    let mentioned: FxHashSet<&str> = words::names(&caller.source.text).collect();
    let is_imported = || {
        let imports = caller.source.text.lines().map(str::trim_start);
        let mut imports = imports.filter(|line| {
            ["use ", "import ", "from ", "#include"].iter().any(|word| line.starts_with(word))
        });
        imports.any(|line| {
            line.contains(['*', '{', '(', '#']) || words::names(line).any(|word| word == name)
        })
    };
    let family =
        |site: &Site| Language::from_path(site.path()).map(|language| language.lexis.line_comment);
    let weigh = |site: Site| {
        let symbol =
            site.symbol().filter(|_| !site.is_test_code() && family(&site) == family(caller))?;
        let path = site.path();
        let stem = path.name().split('.').next().unwrap_or_default();
        let owner = symbol.owner().rsplit('.').next().unwrap_or_default();
        let signs = [
            path == caller.path(),
            mentioned.contains(owner),
            mentioned.contains(stem),
            path.folder() == caller.path().folder(),
        ];
        let nearness =
            path.split('/').zip(caller.path().split('/')).take_while(|(a, b)| a == b).count();
        let folders = path.folder().split('/').filter(|folder| mentioned.contains(folder)).count();
        let is_namesake =
            words::names(&caller.path().name().replace('_', " ")).any(|word| word == stem);
        let is_known = signs.contains(&true)
            || is_namesake
            || (owner.is_empty() && (folders > 0 || is_imported()));
        // Of overloads, the first stands for all.
        let is_first = site.source.outline.named(&symbol.qualified).next() == Some(symbol);
        (is_known && is_first).then(|| ((signs, nearness, folders), site.clone()))
    };
    clear_best(tree.definitions(name, MOST_DEFINERS).into_iter().filter_map(weigh).collect())
}

/// For each symbol of `wanted`, in how few steps the code at `from` comes to name it.
pub fn distances(
    tree: &TestedCode,
    from: Vec<Site>,
    wanted: &[(&str, &Symbol)],
) -> Vec<Option<usize>> {
    let mut found: Vec<Option<usize>> = vec![None; wanted.len()];
    let mut followed: FxHashSet<String> = FxHashSet::default();
    let mut pending: VecDeque<(usize, Site)> = from.into_iter().map(|site| (0, site)).collect();
    for _ in 0..MOST_VISITED {
        let Some((depth, site)) = pending.pop_front() else { break };
        // Naming a type leads to its constructor, and not to every method that it has.
        let of_type = site.symbol().filter(|symbol| symbol.kind.is_type());
        let names = words::names(of_type.map_or(site.text(), |symbol| &symbol.signature))
            .unique()
            .collect_vec();
        for (distance, (path, symbol)) in found.iter_mut().zip(wanted) {
            let is_here = **path == **site.path()
                && site.symbol().is_some_and(|here| {
                    here.range.contains(&symbol.name_range.start)
                        && (of_type.is_none() || here.range == symbol.range)
                });
            let is_named = names.contains(&called_as(symbol))
                && !is_other_definition(tree, &site, path, symbol);
            let steps = if is_here { Some(depth) } else { is_named.then_some(depth + 1) };
            *distance = [*distance, steps].into_iter().flatten().min();
        }
        if found.iter().all(Option::is_some) {
            break;
        }
        let is_call = |name: &&str| depth < DEEPEST && site.text().contains(&format!("{name}("));
        for name in
            names.into_iter().filter(is_call).filter(|name| followed.insert((*name).to_owned()))
        {
            let callable = |site: &Site| site.symbol().is_some_and(|symbol| !symbol.kind.is_type());
            pending.extend(
                tree.definitions(name, 2)
                    .into_iter()
                    .filter(callable)
                    .map(|site| (depth + 1, site)),
            );
        }
    }
    found
}

/// Constructors and operators are called by the name of their type.
fn called_as(symbol: &Symbol) -> &str {
    let name = symbol.name();
    let is_implicit = name.starts_with("__")
        || ["constructor", "fmt", "eq", "toString", "equals", "String"].contains(&name);
    symbol
        .owner()
        .rsplit('.')
        .next()
        .filter(|owner| is_implicit && !owner.is_empty())
        .unwrap_or(name)
}

/// Whether the name, where `caller` uses it, plainly means a function in another file.
fn is_other_definition(tree: &TestedCode, caller: &Site, path: &str, symbol: &Symbol) -> bool {
    meant(tree, caller, symbol.name())
        .is_some_and(|meant| **meant.path() != *path && symbol.owner().is_empty())
}
