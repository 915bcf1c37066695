//! Running the tree-sitter parser, with a bound on its work.

use std::cell::RefCell;
use std::ops::ControlFlow;

use tree_sitter::{ParseOptions, Parser, Tree};

use super::language::Language;

/// Parses a text, reusing `old` if it has been told of the edits since. Error recovery can take
/// minutes on text that is not the language at all, so the parser gets a number of steps in
/// proportion to the text. Counting steps and not time gives every machine the same map.
pub fn parse(language: &Language, text: &str, old: Option<&Tree>) -> Option<Tree> {
    parse_within(language, text, old, None)
}

/// Like `parse`, but gives up after this many hundreds of steps if a number is given.
pub fn parse_within(
    language: &Language,
    text: &str,
    old: Option<&Tree>,
    steps: Option<usize>,
) -> Option<Tree> {
    thread_local!(static PARSER: RefCell<Parser> = RefCell::new(Parser::new()));
    let bytes = text.as_bytes();
    // Grammars end lines at LF alone.
    let mut patched: Option<Vec<u8>> = has_lone_carriage_return(text).then(|| {
        let lone = |at: usize| bytes[at] == b'\r' && bytes.get(at + 1) != Some(&b'\n');
        (0..bytes.len()).map(|at| if lone(at) { b'\n' } else { bytes[at] }).collect()
    });
    for hazard in language.hazards_in(text) {
        patched.get_or_insert_with(|| bytes.to_vec())[hazard].fill(b'_');
    }
    let (bytes, old) = patched.as_deref().map_or((bytes, old), |patched| (patched, None));
    // The callback runs once in a hundred steps; ordinary code takes under two steps a byte.
    let mut budget = steps.unwrap_or(200 + bytes.len() / 16);
    let mut spend = |_: &tree_sitter::ParseState| {
        budget = budget.saturating_sub(1);
        if budget == 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    PARSER.with_borrow_mut(|parser| {
        parser.set_language(&(language.grammar)()).ok()?;
        parser.reset();
        let options = ParseOptions::new().progress_callback(&mut spend);
        parser.parse_with_options(&mut |at, _| bytes.get(at..).unwrap_or(&[]), old, Some(options))
    })
}

pub fn has_lone_carriage_return(text: &str) -> bool {
    let bytes = text.as_bytes();
    memchr::memchr_iter(b'\r', bytes).any(|at| bytes.get(at + 1) != Some(&b'\n'))
}
