//! What tells whether a file may hold a look-alike of some code, kept so that it needs no decoding.

use zerocopy::little_endian::{U32, U64};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

use crate::base::hash;
use crate::map::{Outline, Sketch};

/// A symbol, or a whole file, which has no names.
#[derive(FromBytes, IntoBytes, KnownLayout, Immutable, Unaligned)]
#[repr(C)]
pub struct Glance {
    pub body: U64,
    /// The low halves of their hashes.
    pub name: U32,
    pub qualified: U32,
    pub sketch: Sketch,
}

/// The count of the glances, the file's, those of its symbols, and then the outline itself.
pub(in crate::map) fn encode(outline: &Outline) -> Vec<u8> {
    let short = |text: &str| U32::new(hash::short(text));
    let symbols = outline.symbols.iter().map(|s| (s.body, s.name(), &*s.qualified, s.sketch));
    let mut bytes = U32::new(outline.symbols.len() as u32 + 1).as_bytes().to_vec();
    for (body, name, qualified, sketch) in
        std::iter::once((outline.body, "", "", outline.sketch)).chain(symbols)
    {
        let glance =
            Glance { body: body.into(), name: short(name), qualified: short(qualified), sketch };
        bytes.extend_from_slice(glance.as_bytes());
    }
    postcard::to_extend(outline, bytes).unwrap_or_default()
}

/// The glances, and the bytes of the outline.
pub(in crate::map) fn split(encoded: &[u8]) -> (&[Glance], &[u8]) {
    let split = || {
        let (count, rest) = U32::read_from_prefix(encoded).ok()?;
        <[Glance]>::ref_from_prefix_with_elems(rest, count.get() as usize).ok()
    };
    split().unwrap_or_default()
}
