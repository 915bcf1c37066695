//! Which of the repository's functions a test itself calls, judged by names alone.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::tested_code::{Site, TestedCode, clear_best};
use crate::base::lines::Lines;
use crate::base::words;
use crate::map::syntax::language::Language;
use crate::map::syntax::tokens;
use crate::map::syntax::tokens::TokenKind;

/// A name that more files than this define says nothing of which is meant.
const MOST_DEFINERS: usize = 12;

/// The product's functions that a test calls up to the end of the statement on a one-based line,
/// the last call first.
pub fn made_by(tree: &TestedCode, test: &Site, line: u32) -> Vec<Site> {
    let Some(symbol) = test.symbol() else { return Vec::new() };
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
    let called = tokens.iter().enumerate().rev().filter(|(at, token)| {
        let is_property = at.checked_sub(1).is_some_and(|before| tokens[before].text == ".");
        token.kind == TokenKind::Word
            && (is_property || tokens.get(at + 1).is_some_and(|next| next.text == "("))
    });
    let names = called.map(|(_, token)| token.text).unique();
    let mut sites = names.filter_map(|name| meant(tree, test, name)).collect_vec();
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

/// The definition that a name stands for in the caller's file. That file must give some sign of
/// knowing it, or every `.get()` would be taken for the one method of that name.
fn meant(tree: &TestedCode, caller: &Site, name: &str) -> Option<Site> {
    let mentioned: FxHashSet<&str> = words::names(&caller.source.text).collect();
    let is_imported = || {
        let imports = caller.source.text.lines().map(str::trim_start);
        let mut imports = imports.filter(|line| {
            ["use ", "import ", "from ", "#include"].iter().any(|word| line.starts_with(word))
        });
        // Swift imports a whole module.
        caller.source.text.contains("@testable import ")
            || imports.any(|line| {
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
        let own = caller.path().name().replace('_', " ");
        let is_namesake = words::names(&own).any(|word| {
            ["", "Test", "Tests", "Spec"].iter().any(|end| word.strip_suffix(end) == Some(stem))
        });
        let is_known = signs.contains(&true)
            || is_namesake
            || (owner.is_empty() && (folders > 0 || is_imported()));
        // Of overloads, the first stands for all.
        let is_first = site.source.outline.named(&symbol.qualified).next() == Some(symbol);
        (is_known && is_first).then(|| ((signs, nearness, folders), site.clone()))
    };
    clear_best(tree.definitions(name, MOST_DEFINERS).into_iter().filter_map(weigh).collect())
}
