//! A 64-byte summary of a body of code, from which its similarity to another is estimated.
//!
//! Its features are the body's words and its pairs of neighbouring tokens. Each falls into one of
//! 64 bins, which keeps a byte of the smallest (one-permutation MinHash). A short body seldom fills
//! a bin twice, and is then compared almost exactly.

use serde::{Deserialize, Serialize};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

use super::tokens::{Token, TokenKind};
use crate::base::hash;

/// Raise this when the features or the hash change; a sketch of another version is not compared.
const VERSION: &str = "1:";
const BINS: usize = 64;

/// The summary of one body. A zero byte is an empty bin. It is stored in two halves, because serde
/// supports arrays of up to 32.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Serialize,
    Deserialize,
    FromBytes,
    IntoBytes,
    KnownLayout,
    Immutable,
    Unaligned,
)]
#[repr(transparent)]
pub struct Sketch([[u8; BINS / 2]; 2]);

/// How alike two sketches are.
#[derive(Debug, Clone, Copy)]
pub struct Similarity {
    /// From 0 to 1: the share of features that the two have in common (the Dice coefficient).
    pub share: f32,
    /// How many those are, up to the number of bins. A high share of a few proves little.
    pub shared: u8,
}

impl Sketch {
    pub fn parse(text: &str) -> Option<Self> {
        let digits = text.strip_prefix(VERSION).filter(|digits| digits.len() == 2 * BINS)?;
        let mut sketch = Self::default();
        for (index, bin) in sketch.0.as_flattened_mut().iter_mut().enumerate() {
            *bin = u8::from_str_radix(digits.get(2 * index..2 * index + 2)?, 16).ok()?;
        }
        Some(sketch)
    }

    pub fn to_text(self) -> String {
        VERSION.to_owned() + &hash::hex_of(self.0.as_flattened())
    }

    pub fn similarity(&self, other: &Self) -> Similarity {
        let mut shared = 0u8;
        let mut filled = 0u8;
        // Without branches or overflow checks, this compiles to a few vector instructions.
        for (ours, theirs) in self.0.as_flattened().iter().zip(other.0.as_flattened()) {
            shared = shared.wrapping_add(u8::from((ours == theirs) & (*ours != 0)));
            filled = filled.wrapping_add(u8::from(ours | theirs != 0));
        }
        Similarity { share: 2.0 * f32::from(shared) / f32::from((shared + filled).max(1)), shared }
    }
}

/// A sketch that is still being built.
#[derive(Clone, Copy)]
pub(in crate::map) struct Bins([u32; BINS]);

impl Bins {
    /// `name` is the symbol's own, which is left out so that a rename changes nothing.
    pub fn from_tokens(tokens: &[Token], name: &str) -> Self {
        let mut bins = Self([u32::MAX; BINS]);
        let mut before = 0;
        let mut before_is_distinctive = false;
        for token in tokens.iter().filter(|token| token.kind != TokenKind::Prose) {
            let text = if token.text == name { "" } else { token.text };
            let is_distinctive = token.kind != TokenKind::Punctuation && !is_boilerplate(text);
            let hash = hash::digest(text);
            if is_distinctive {
                bins.add(hash);
            }
            if is_distinctive || before_is_distinctive {
                bins.add(hash::mix(before, hash));
            }
            (before, before_is_distinctive) = (hash, is_distinctive);
        }
        bins
    }

    fn add(&mut self, feature: u64) {
        let bin = &mut self.0[feature as usize % BINS];
        *bin = (*bin).min((feature >> 32) as u32);
    }

    pub fn absorb(&mut self, member: &Self) {
        self.0.iter_mut().zip(member.0).for_each(|(ours, theirs)| *ours = theirs.min(*ours));
    }

    pub fn finish(&self) -> Sketch {
        let mut sketch = Sketch::default();
        for (byte, least) in sketch.0.as_flattened_mut().iter_mut().zip(self.0) {
            *byte = if least == u32::MAX { 0 } else { (least % 255) as u8 + 1 };
        }
        sketch
    }
}

/// The words that any two small functions share, and that would make all getters look alike.
#[rustfmt::skip]
fn is_boilerplate(word: &str) -> bool {
    matches!(
        word,
        "" | "def" | "fn" | "func" | "function" | "class" | "async" | "export" | "pub" | "public"
            | "private" | "protected" | "static" | "final" | "Override" | "void" | "return"
            | "self" | "this" | "pass" | "let" | "const" | "var" | "mut" | "new" | "throws"
    )
}
