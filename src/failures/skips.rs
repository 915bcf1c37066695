//! Whether a test may be among those that a run skipped without naming them.

use std::ops::Range;

use crate::anchor::Place;
use crate::base::git::{Git, object_id};
use crate::map::Source;
use crate::store::Anchor;
use crate::workspace::Context;

/// How the usual frameworks write that a test is not to run, or not to pass.
const SKIP_MARKS: &[&str] = &[
    "@skip",
    ".skip",
    "skipTest(",
    "SkipTest",
    "importorskip",
    "xfail",
    "expectedFailure",
    "#[ignore",
    ".Skip",
    ".todo",
    "skip:",
    "@Disabled",
    "@Ignore",
    "assume",
    "skip(",
    "skip \"",
    "skip '",
    "xit ",
    "xit(",
    "pending(",
    "pending \"",
    "pending '",
    "markTest",
    "[Ignore",
    "Skip = ",
    "Assert.Ignore",
    "GTEST_SKIP",
    "XCTSkip",
];
/// In JavaScript this skips every other test of the file.
const ONLY_MARK: &str = ".only(";

/// Looks in the test, above the names of what it lies in, and for a mark on the whole file.
pub fn has_mark(context: &Context, place: &Place) -> bool {
    let Some(source) = context.code.saved_source(&place.path) else { return true };
    let test = place.symbol.as_ref().and_then(|name| source.outline.named(name).next());
    let own = test.map_or(0..source.text.len(), |test| test.range.clone());
    is_marked(text(&source, own)) || markers(&source, place.symbol.as_deref()).any(is_marked)
}

/// Whether the test, the heads of what it lies in or its file's marks have changed since it failed.
pub fn has_changed(context: &Context, anchor: &Anchor, place: &Place) -> bool {
    let Some(now) = context.code.saved_source(&place.path).filter(|_| !place.edited) else {
        return true;
    };
    let words = |source: &Source, test: Option<&str>| -> Vec<String> {
        markers(source, test).flat_map(str::split_whitespace).map(str::to_owned).collect()
    };
    failing_source(context, anchor).is_some_and(|then| {
        words(&then, anchor.symbol.as_deref()) != words(&now, place.symbol.as_deref())
    })
}

/// Whether code in the test's file can skip it from outside: a set-up function, a fixture or helper
/// that it names, a statement at the top level, or another test that claims the run for itself.
pub fn has_outer_mark(context: &Context, place: &Place) -> bool {
    let Some(source) = context.code.saved_source(&place.path) else { return true };
    let Some(test) = place.symbol.as_ref().and_then(|name| source.outline.named(name).next())
    else {
        return false;
    };
    let own = text(&source, test.range.clone());
    let symbols = &source.outline.symbols;
    let helpers = symbols.iter().filter(|symbol| {
        let name = symbol.name().to_lowercase();
        let sets_up = name.starts_with("setup") || name.starts_with("before");
        let is_in_scope =
            symbol.parent.is_none_or(|owner| symbols[owner].range.contains(&test.range.start));
        is_in_scope && !symbol.is_test && (sets_up || own.contains(symbol.name()))
    });
    let mut top_level = Vec::new();
    let mut start = 0;
    for symbol in symbols.iter().filter(|symbol| symbol.parent.is_none()) {
        top_level.push(std::mem::replace(&mut start, symbol.range.end)..symbol.range.start);
    }
    top_level.push(start..source.text.len());
    let ranges = helpers.map(|helper| helper.range.clone()).chain(top_level);
    let is_import = |line: &str| line.starts_with("import ") || line.starts_with("from ");
    let mut lines = ranges.flat_map(|range| text(&source, range).lines());
    lines.any(|line| !is_import(line) && is_marked(line))
        || (source.text.contains(ONLY_MARK) && !own.contains(ONLY_MARK))
}

fn is_marked(text: &str) -> bool {
    SKIP_MARKS.iter().any(|mark| text.contains(mark))
}

/// The text above the names of a test's owners, and that of pytest's mark for a whole file.
fn markers<'a>(source: &'a Source, test: Option<&'a str>) -> impl Iterator<Item = &'a str> {
    let symbols = &source.outline.symbols;
    let parent = test.and_then(|name| source.outline.named(name).next()?.parent);
    let owners = std::iter::successors(parent, |inner| symbols[*inner].parent);
    let heads = owners.map(|owner| symbols[owner].range.start..symbols[owner].name_range.start);
    let whole_file = source.outline.named("pytestmark").map(|mark| mark.range.clone());
    heads.chain(whole_file).map(|range| text(source, range))
}

fn text(source: &Source, range: Range<usize>) -> &str {
    source.text.get(range).unwrap_or_default()
}

/// The test's file as it was when it failed, or else as it was last committed before that.
fn failing_source(context: &Context, anchor: &Anchor) -> Option<Source> {
    let committed = object_id(&anchor.commit).map(|commit| Git::file_at(&commit, &anchor.path));
    let names: Vec<String> = object_id(&anchor.blob).into_iter().chain(committed).collect();
    let bytes = context.root.git.as_ref()?.blobs(&names).ok()?.into_iter().flatten().next()?;
    Some(Source::from_bytes(anchor.path.clone(), &bytes))
}
