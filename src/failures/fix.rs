//! What fixed a failure: the changes since it was last seen that can be tied to it.

use itertools::Itertools;

use super::calls;
use super::tested_code::{Site, TestedCode};
use crate::base::{RepoPath, words};
use crate::changes::compare::Nature;
use crate::changes::{Changes, Touched};
use crate::map::Role;
use crate::map::syntax::language::Language;
use crate::store::{Anchor, Fix, MOST_ANCHORS, Record, UNKNOWN_CAUSE};

/// The fix, and anchors for its symbols. A symbol is tied to a failure if the failure is anchored
/// to it, names it, or leads to it from call to call.
pub fn explain(tree: &TestedCode, record: &Record, changes: &Changes) -> (Fix, Vec<Anchor>) {
    let mut touched = changes.symbols(&record.latest.summary);
    touched.retain(|touched| {
        touched.nature != Nature::Commented && Role::from_path(&touched.source.path) != Role::Doc
    });
    let site = |anchor: &Anchor| {
        let place = tree.context.place(anchor);
        let (path, name) = if place.is_lost() {
            (&anchor.path, &anchor.symbol)
        } else {
            (&place.path, &place.symbol)
        };
        let source = tree.source(path)?;
        let index = source
            .outline
            .symbols
            .iter()
            .position(|symbol| Some(&symbol.qualified) == name.as_ref());
        (index.is_some() || name.is_none()).then_some(Site { source, index })
    };
    let sites: Vec<Site> = record.latest.anchors.iter().filter_map(site).collect();
    let wanted: Vec<_> =
        touched.iter().map(|touched| (&*touched.source.path, touched.symbol)).collect();
    let distances = calls::distances(tree, sites.clone(), &wanted);
    let is_named = |touched: &Touched| {
        words::names(&record.latest.summary)
            .any(|name| name.len() > 3 && name == touched.symbol.name())
    };
    let tied = touched
        .iter()
        .zip(distances)
        .filter_map(|(t, steps)| Some((steps.or(is_named(t).then_some(1))?, t)));
    let mut tied: Vec<(usize, &Touched)> = tied.collect();
    tied.sort_by_key(|(steps, touched)| {
        (touched.symbol.is_test || Role::from_path(&touched.source.path) == Role::Test, *steps)
    });
    let tied: Vec<&Touched> =
        tied.into_iter().map(|(_, touched)| touched).take(MOST_ANCHORS).collect();

    let Some(first) = tied.first() else {
        return (without_symbols(changes, &sites), Vec::new());
    };
    let symbols =
        tied.iter().map(|touched| touched.symbol.qualified.clone()).unique().collect_vec();
    let files = tied.iter().map(|touched| touched.source.path.clone()).unique().collect_vec();
    let verb = if tied.iter().all(|touched| touched.nature == Nature::Added) {
        "Added"
    } else {
        "Changed"
    };
    let summary = format!("{verb} {} in {}", symbols.join(", "), listed(&files));
    let excerpt = changes.excerpt_at(&first.source.path, Some(first.symbol));
    let anchor = |touched: &&Touched| {
        tree.anchor(&Site::at_line(touched.source.clone(), touched.symbol.line))
    };
    (Fix { summary, files, symbols, excerpt }, tied.iter().map(anchor).collect())
}

/// An import in one of the failure's own files may be the fix, and so may a setting.
fn without_symbols(changes: &Changes, sites: &[Site]) -> Fix {
    let is_own = |path: &RepoPath| sites.iter().any(|site| site.path() == path);
    let is_setting = |path: &RepoPath| {
        Language::from_path(path).is_none() && Role::from_path(path) == Role::Other
    };
    let mut files: Vec<RepoPath> = changes
        .outside_symbols()
        .filter(|path| is_own(path) || is_setting(path))
        .cloned()
        .collect();
    files.sort_by_key(|path| !is_own(path));
    files.truncate(MOST_ANCHORS);
    let Some(first) = files.first() else { return unknown() };
    let excerpt = if is_own(first) { changes.excerpt_at(first, None) } else { String::new() };
    Fix {
        summary: format!("The {UNKNOWN_CAUSE}; {} changed", listed(&files)),
        files,
        excerpt,
        ..Fix::default()
    }
}

pub fn unknown() -> Fix {
    Fix { summary: format!("The {UNKNOWN_CAUSE}"), ..Fix::default() }
}

fn listed(files: &[RepoPath]) -> String {
    files.iter().join(", ")
}
