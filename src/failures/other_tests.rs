//! A sample of the tests that did not fail, to compare the failing ones with.

use itertools::Itertools;

use super::tested_code::{Site, TestedCode};
use crate::base::RepoPath;
use crate::map::{Role, Symbol, SymbolKind};
use crate::projects;

const SAMPLED_FILES: usize = 24;
const SAMPLED_TESTS: usize = 100;

/// Some tests that did not fail, spread over the project of those that did.
pub fn other_tests(tree: &TestedCode, failing: &[&Site]) -> Vec<Site> {
    let context = tree.context;
    let (Some(first), Ok(map)) = (failing.first(), context.code.map()) else { return Vec::new() };
    let project = projects::containing(context, first.path());
    let is_alike =
        |path: &RepoPath| path.is_in(&project) && path.extension() == first.path().extension();
    let files = map.files.iter().filter(|file| file.role == Role::Test && is_alike(&file.path));
    let files = spread(files.map(|file| &file.path).collect(), SAMPLED_FILES);
    let paths = failing.iter().map(|test| test.path()).chain(files).unique();
    let tests = paths.filter_map(|path| tree.source(path)).flat_map(|source| {
        let is_test = |it: &Symbol| {
            it.kind == SymbolKind::Test
                || (it.kind.is_callable()
                    && (it.is_test || it.name().to_lowercase().starts_with("test")))
        };
        let tests = source.outline.symbols.iter().positions(is_test).collect_vec();
        tests.into_iter().map(move |index| Site { source: source.clone(), index: Some(index) })
    });
    spread(tests.filter(|test| !failing.iter().any(|it| test.holds(it))).collect(), SAMPLED_TESTS)
}

/// At most `most` items, evenly spaced.
fn spread<T>(items: Vec<T>, most: usize) -> Vec<T> {
    let step = items.len().div_ceil(most).max(1);
    items.into_iter().step_by(step).collect()
}
