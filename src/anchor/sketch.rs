//! A small stand-in for a body of code, from which its likeness to another can be estimated.
//!
//! It is the smallest hashes of the body's pairs of neighbouring tokens (bottom-k MinHash). A short
//! body has fewer pairs than that, and is then compared exactly.

use crate::base::hash;
use crate::map::tokens::{self, TokenKind};
use crate::map::{Source, Symbol};

/// Raise this when the tokens or the hash change; a sketch of another version is not compared.
const VERSION: &str = "1:";
const SIZE: usize = 64;
const DIGITS: usize = 5;

/// Sorted hashes.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Sketch {
    hashes: Vec<u32>,
    /// Whether these are all the hashes of the body, and not only the smallest.
    whole: bool,
}

impl Sketch {
    /// The sketch of a symbol, or of the whole file. The symbol's own name is left out.
    pub fn of(source: &Source, symbol: Option<&Symbol>) -> Self {
        let range = symbol.map_or(0..source.text.len(), |symbol| symbol.range.clone());
        let name = symbol.map_or("", Symbol::name);
        let tokens = tokens::of(&source.text, &[range], source.lexis());
        let code = tokens.iter().filter(|token| token.kind != TokenKind::Prose);
        let code: Vec<u64> =
            code.map(|t| if t.text == name { 0 } else { hash::of(t.text) }).collect();
        let pair = |pair: &[u64]| (hash::mix(pair[0], pair[1]) >> (64 - 4 * DIGITS)) as u32;
        let mut hashes: Vec<u32> = code.windows(2).map(pair).collect();
        hashes.sort_unstable();
        hashes.dedup();
        Self { hashes, whole: true }
    }

    pub fn parse(text: &str) -> Option<Self> {
        let digits = text.strip_prefix(VERSION)?.as_bytes().chunks(DIGITS).take(SIZE);
        let number = |digits| u32::from_str_radix(std::str::from_utf8(digits).ok()?, 16).ok();
        let hashes: Vec<u32> = digits.map(number).collect::<Option<_>>()?;
        hashes.is_sorted().then_some(Self { whole: hashes.len() < SIZE, hashes })
    }

    pub fn to_text(&self) -> String {
        let digits = self.hashes.iter().take(SIZE).map(|hash| format!("{hash:0DIGITS$x}"));
        std::iter::once(VERSION.to_owned()).chain(digits).collect()
    }

    /// From 0 to 1: the share of pairs that the two have in common (the Dice coefficient).
    pub fn likeness(&self, other: &Self) -> f32 {
        let ceiling = |sketch: &Self| sketch.hashes.last().copied().filter(|_| !sketch.whole);
        let ceiling = [self, other].into_iter().filter_map(ceiling).min().unwrap_or(u32::MAX);
        let [ours, theirs] =
            [self, other].map(|s| &s.hashes[..s.hashes.partition_point(|h| *h <= ceiling)]);
        let shared = ours.iter().filter(|hash| theirs.binary_search(hash).is_ok()).count();
        2.0 * shared as f32 / (ours.len() + theirs.len()).max(1) as f32
    }
}
