//! Running the tree-sitter parser, with a bound on its work.

use tree_sitter::Tree;

use super::language::Language;
use super::stalled;
use super::watchdog::{self, Hung, Job};

/// Parses a text, reusing `old` if it has been told of the edits since. Error recovery can take
/// minutes on text that is not the language at all, so the parser gets a number of steps in
/// proportion to the text. Counting steps and not time gives every machine the same map.
pub fn parse(language: &Language, text: &str, old: Option<&Tree>) -> Option<Tree> {
    parse_code(language, text, text, old, None)
}

/// Like `parse` for a whole file, which may have markup around its code. It gives up after this
/// many hundreds of steps if a number is given.
pub fn parse_file(
    language: &Language,
    text: &str,
    old: Option<&Tree>,
    steps: Option<usize>,
) -> Option<Tree> {
    parse_code(language, text, &language.code_in(text), old, steps)
}

/// Parses `text`. A hang is remembered under `original`, which it was made from.
fn parse_code(
    language: &Language,
    original: &str,
    text: &str,
    old: Option<&Tree>,
    steps: Option<usize>,
) -> Option<Tree> {
    if stalled::contains(original) {
        return None;
    }
    let bytes = text.as_bytes();
    // Grammars end lines at LF alone.
    let mut patched: Option<Vec<u8>> = has_lone_carriage_return(text).then(|| {
        let lone = |at: usize| bytes[at] == b'\r' && bytes.get(at + 1) != Some(&b'\n');
        (0..bytes.len()).map(|at| if lone(at) { b'\n' } else { bytes[at] }).collect()
    });
    for hazard in language.hazards_in(text) {
        patched.get_or_insert_with(|| bytes.to_vec())[hazard.range].fill(hazard.filler);
    }
    // A byte that was not UTF-8 is most often a letter in Latin-1, so it must not end a name. This
    // letter is as long as the character that stands for such a byte.
    for (at, invalid) in text.match_indices("\u{fffd}") {
        let patched = &mut patched.get_or_insert_with(|| bytes.to_vec())[at..at + invalid.len()];
        if patched == invalid.as_bytes() {
            patched.copy_from_slice("一".as_bytes());
        }
    }
    let old = old.filter(|_| patched.is_none()).cloned();
    // Ordinary code takes under two steps a byte.
    let budget = steps.unwrap_or(200 + bytes.len() / 16);
    let bytes = patched.unwrap_or_else(|| bytes.to_vec());
    watchdog::run(Job { grammar: (language.grammar)(), bytes, old, budget }).unwrap_or_else(
        |Hung| {
            stalled::add(original);
            None
        },
    )
}

pub fn has_lone_carriage_return(text: &str) -> bool {
    let bytes = text.as_bytes();
    memchr::memchr_iter(b'\r', bytes).any(|at| bytes.get(at + 1) != Some(&b'\n'))
}
