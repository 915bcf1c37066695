//! Finding the definitions in a syntax tree with its language's query, even after syntax errors.

use std::ops::Range;

use tree_sitter::{QueryCursor, StreamingIterator, Tree};

use super::declarator::declared;
use super::definition::{Definition, SymbolKind};
use super::describe::{Captured, describe, is_preamble, type_name};
use super::language::Language;
use super::parse::parse;

/// Every definition of a file. One unclosed bracket can swallow all that follows it, so a file
/// with errors is also read block by block, and the reading that finds more is kept.
pub fn all(language: &Language, text: &str, tree: &Tree) -> Vec<Definition> {
    let whole = within(language, text, tree, 0..text.len());
    if !tree.root_node().has_error() {
        return whole;
    }
    let mut found = Vec::new();
    let mut rest = whole.into_iter().peekable();
    for region in damaged_regions(tree, text.len()) {
        found.extend(std::iter::from_fn(|| rest.next_if(|d| d.name_range.start < region.start)));
        let together: Vec<Definition> =
            std::iter::from_fn(|| rest.next_if(|d| d.name_range.start < region.end)).collect();
        let apart = block_by_block(language, text, region);
        let enough = together.len() * if language.errors_are_usual { 2 } else { 1 };
        // A test of Catch2 always parses with an error, and is lost if it is cut from its body.
        let tests = |all: &[Definition]| all.iter().filter(|d| d.is_test).count();
        let loses_tests = language.errors_are_usual && tests(&apart) < tests(&together);
        found.extend(if apart.len() >= enough.max(1) && !loses_tests { apart } else { together });
    }
    found.extend(rest);
    sort(&mut found);
    found
}

/// The runs of top-level nodes that hold errors.
fn damaged_regions(tree: &Tree, length: usize) -> Vec<Range<usize>> {
    let root = tree.root_node();
    let mut regions: Vec<Range<usize>> = Vec::new();
    let mut valid_until = 0;
    for node in root.children(&mut root.walk()) {
        if node.has_error() || root.is_error() {
            let start = regions.pop_if(|last| last.end >= valid_until).map(|last| last.start);
            regions.push(start.unwrap_or(valid_until)..node.end_byte().min(length));
        } else if !is_preamble(node) {
            valid_until = node.end_byte();
        }
    }
    regions
}

/// Reads each block of a region alone. A block starts at a word in the first column, after an
/// empty line or a closing brace. A region of one block gives nothing.
fn block_by_block(language: &Language, text: &str, region: Range<usize>) -> Vec<Definition> {
    let Some(inside) = text.get(region.clone()) else { return Vec::new() };
    let mut starts = vec![region.start];
    let mut at = region.start;
    let mut after_gap = false;
    for line in inside.split_inclusive('\n') {
        let opens = line.starts_with(|c: char| c.is_alphabetic() || "@#/".contains(c));
        if after_gap && opens && !text[region.start..at].trim_start().is_empty() {
            starts.push(at);
        }
        after_gap = matches!(line.trim_end(), "" | "}" | "};");
        at += line.len();
    }
    if starts.len() == 1 {
        return Vec::new();
    }
    starts.push(region.end);
    let read = |bounds: &[usize]| {
        let block = &text[bounds[0]..bounds[1]];
        let tree = parse(language, block, None);
        let mut found =
            tree.map_or(Vec::new(), |tree| within(language, block, &tree, 0..block.len()));
        for range in found.iter_mut().flat_map(|d| [&mut d.range, &mut d.name_range]) {
            *range = range.start + bounds[0]..range.end + bounds[0];
        }
        found
    };
    starts.windows(2).flat_map(read).collect()
}

/// The definitions that overlap a range of bytes.
pub fn within(
    language: &Language,
    text: &str,
    tree: &Tree,
    range: Range<usize>,
) -> Vec<Definition> {
    let query = language.query();
    let mut cursor = QueryCursor::new();
    // No definition lies this deep, and the cursor slows down on what does.
    cursor.set_max_start_depth(Some(100));
    let mut matches =
        cursor.set_byte_range(range.clone()).matches(query, tree.root_node(), text.as_bytes());
    let mut found = Vec::new();
    while let Some(matched) = matches.next() {
        let mut whole = None;
        let mut name = None;
        let mut declarator = None;
        let mut owner = "";
        let mut signature = None;
        let mut body = None;
        for capture in matched.captures() {
            match query.capture_names()[capture.index as usize] {
                "name" => name = Some(capture.node),
                "declarator" => declarator = Some(capture.node),
                "signature" => signature = Some(capture.node),
                "body" => body = Some(capture.node),
                "owner" => owner = type_name(&text[capture.node.byte_range()]),
                helper if helper.starts_with('_') => {}
                kind => whole = Some((capture.node, SymbolKind::named(kind))),
            }
        }
        let Some((node, kind)) = whole else { continue };
        let declared = declarator.and_then(|inner| declared(text, node, kind, inner));
        if let Some((name, owner)) = declared.or_else(|| Some((name?, owner.to_owned()))) {
            // `A::b` is the method that the class declared.
            let is_method =
                kind == Some(SymbolKind::Function) && declarator.is_some() && !owner.is_empty();
            let kind = if is_method { Some(SymbolKind::Method) } else { kind };
            let definition =
                describe(language, text, Captured { node, kind, name, owner, signature, body });
            found.extend(definition.map(|definition| (matched.pattern_index, definition)));
        }
    }
    // A pattern that starts at the root also matches outside the range, where an earlier one that
    // would have won does not.
    found.retain(|(_, d)| d.range.start < range.end && d.range.end > range.start);
    found.sort_by_key(|(pattern, _)| *pattern);
    let mut found = found.into_iter().map(|(_, definition)| definition).collect();
    sort(&mut found);
    found
}

/// Puts definitions in order of their start, and keeps the first of any that share a name's place.
pub fn sort(definitions: &mut Vec<Definition>) {
    definitions.sort_by_key(|definition| definition.name_range.start);
    definitions.dedup_by_key(|definition| definition.name_range.start);
    definitions.sort_by_key(|d| (d.range.start, std::cmp::Reverse(d.range.end)));
}
