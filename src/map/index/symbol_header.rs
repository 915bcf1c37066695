//! A fixed-size header for each symbol, stored before a file's outline. Looking for similar code
//! reads these, and decodes only the outlines that may match.

use zerocopy::little_endian::{U32, U64};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

use crate::base::hash;
use crate::map::{Outline, Sketch};

/// The hashes of a symbol, or of a whole file, whose names are empty.
#[derive(FromBytes, IntoBytes, KnownLayout, Immutable, Unaligned)]
#[repr(C)]
pub struct SymbolHeader {
    pub body: U64,
    /// The low half of the hash of the name, as `qualified` is of the qualified name.
    pub name: U32,
    pub qualified: U32,
    pub sketch: Sketch,
}

/// The count of the headers, the file's, those of its symbols, and then the outline itself.
pub(in crate::map) fn encode(outline: &Outline) -> Vec<u8> {
    let short = |text: &str| U32::new(hash::short(text));
    let symbols = outline.symbols.iter().map(|s| (s.body, s.name(), &*s.qualified, s.sketch));
    let mut bytes = U32::new(outline.symbols.len() as u32 + 1).as_bytes().to_vec();
    for (body, name, qualified, sketch) in
        std::iter::once((outline.body, "", "", outline.sketch)).chain(symbols)
    {
        let header = SymbolHeader {
            body: body.into(),
            name: short(name),
            qualified: short(qualified),
            sketch,
        };
        bytes.extend_from_slice(header.as_bytes());
    }
    postcard::to_extend(outline, bytes).unwrap_or_default()
}

/// The headers, and the bytes of the outline.
pub(in crate::map) fn split(encoded: &[u8]) -> (&[SymbolHeader], &[u8]) {
    let split = || {
        let (count, rest) = U32::read_from_prefix(encoded).ok()?;
        <[SymbolHeader]>::ref_from_prefix_with_elems(rest, count.get() as usize).ok()
    };
    split().unwrap_or_default()
}
