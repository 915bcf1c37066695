//! An immutable inverted index of some documents, used in place, with nothing to decode on start.
//!
//! The bytes are a header and six sections: the sorted terms, where each term's postings end, the
//! units, the documents, the postings (varints: unit gap, usage), and each document's outline and
//! table of references.

use std::ops::Deref;

use rayon::prelude::*;
use zerocopy::little_endian::{U32, U64};
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

use super::document::{Document, Lengths, Posting, Usage};
use crate::base::words::Term;
use crate::map::Outline;

/// Where each section ends.
type Header = [U32; 6];

/// The sections, in the order of their bytes.
enum Section {
    Terms,
    PostingEnds,
    Units,
    Entries,
    Postings,
    Outlines,
}

/// A symbol without its members, or a file's code outside every symbol.
#[derive(FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
pub struct Unit {
    pub document: U32,
    pub length: U32,
}

/// One document: its units, where its bytes lie, and its lengths.
#[derive(FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
pub struct Entry {
    first_unit: U32,
    units: U32,
    /// Where its outline starts, where its references start, and where those end.
    bounds: [U32; 3],
    lengths: [U32; 3],
}

impl Entry {
    pub fn units(&self) -> std::ops::Range<usize> {
        self.first_unit.get() as usize..(self.first_unit + self.units).get() as usize
    }

    pub fn lengths(&self) -> Lengths {
        let [body, names, path] = self.lengths.map(U32::get);
        Lengths { body, names, path }
    }
}

/// The bytes of one index, in memory or mapped from a file.
pub struct Segment {
    bytes: Box<dyn Deref<Target = [u8]> + Send + Sync>,
}

impl Segment {
    pub fn from_bytes(bytes: impl Deref<Target = [u8]> + Send + Sync + 'static) -> Option<Self> {
        let (header, _) = Header::ref_from_prefix(&bytes).ok()?;
        let whole = header.is_sorted() && header[5].get() as usize == bytes.len();
        whole.then(|| Self { bytes: Box::new(bytes) })
    }

    pub fn build(documents: Vec<Document>) -> Self {
        let mut units = Vec::new();
        let mut entries = Vec::new();
        let mut outlines = Vec::new();
        let mut postings = Vec::with_capacity(documents.iter().map(|d| d.postings.len()).sum());
        for (number, document) in documents.into_iter().enumerate() {
            let first = units.len() as u32;
            postings
                .extend(document.postings.iter().map(|p| Posting { unit: first + p.unit, ..*p }));
            let unit = |length: &u32| Unit { document: small(number), length: (*length).into() };
            units.extend(document.unit_lengths.iter().map(unit));
            let Lengths { body, names, path } = document.lengths;
            let middle = outlines.len() + document.outline.len();
            entries.push(Entry {
                first_unit: first.into(),
                units: small(document.unit_lengths.len()),
                bounds: [outlines.len(), middle, middle + document.references.len()].map(small),
                lengths: [body, names, path].map(U32::new),
            });
            outlines.extend(document.outline);
            outlines.extend(document.references);
        }
        postings.par_sort_unstable_by_key(|p| (u128::from(p.term) << 32) | u128::from(p.unit));

        let mut terms = Vec::new();
        let mut ends = Vec::new();
        let mut encoded = Vec::new();
        for group in postings.chunk_by(|a, b| a.term == b.term) {
            let mut previous = 0;
            for posting in group {
                write_varint(&mut encoded, posting.unit - previous);
                write_varint(&mut encoded, posting.usage.0);
                previous = posting.unit;
            }
            terms.push(U64::new(group[0].term));
            ends.push(small(encoded.len()));
        }
        let sections: [&[u8]; 6] = [
            terms.as_bytes(),
            ends.as_bytes(),
            units.as_bytes(),
            entries.as_bytes(),
            &encoded,
            &outlines,
        ];
        let mut end = size_of::<Header>();
        let header: Header = sections.map(|section| {
            end += section.len();
            small(end)
        });
        let mut bytes = Vec::with_capacity(end);
        std::iter::once(header.as_bytes()).chain(sections).for_each(|part| bytes.extend(part));
        Self { bytes: Box::new(bytes) }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    fn section<T: FromBytes + Immutable + Unaligned>(&self, section: Section) -> &[T] {
        let index = section as usize;
        let bounds = Header::ref_from_prefix(self.bytes()).ok().map(|(header, _)| {
            let start =
                index.checked_sub(1).map_or(size_of::<Header>(), |i| header[i].get() as usize);
            start..header[index].get() as usize
        });
        let bytes = bounds.and_then(|bounds| self.bytes().get(bounds));
        bytes.and_then(|bytes| <[T]>::ref_from_bytes(bytes).ok()).unwrap_or_default()
    }

    pub fn units(&self) -> &[Unit] {
        self.section(Section::Units)
    }

    pub fn entries(&self) -> &[Entry] {
        self.section(Section::Entries)
    }

    /// The units that hold a term, in order.
    pub fn postings(&self, term: Term) -> impl Iterator<Item = (u32, Usage)> {
        let found =
            self.section::<U64>(Section::Terms).binary_search_by_key(&term, |term| term.get());
        decode_postings(found.map_or(&[], |index| self.encoded_postings(index)))
    }

    fn encoded_postings(&self, index: usize) -> &[u8] {
        let ends: &[U32] = self.section(Section::PostingEnds);
        let start = index.checked_sub(1).map_or(0, |before| ends[before].get());
        &self.section(Section::Postings)[start as usize..ends[index].get() as usize]
    }

    pub fn outline(&self, document: usize) -> Outline {
        postcard::from_bytes(super::symbol_header::split(self.encoded_outline(document)).1)
            .unwrap_or_default()
    }

    pub fn symbol_headers(&self, document: usize) -> &[crate::map::SymbolHeader] {
        super::symbol_header::split(self.encoded_outline(document)).0
    }

    fn encoded_outline(&self, document: usize) -> &[u8] {
        let [start, end, _] = self.entries()[document].bounds.map(|at| at.get() as usize);
        &self.section(Section::Outlines)[start..end]
    }

    pub fn encoded_references(&self, document: usize) -> &[u8] {
        let [_, start, end] = self.entries()[document].bounds.map(|at| at.get() as usize);
        &self.section(Section::Outlines)[start..end]
    }

    /// The documents that were put in, for merging segments without parsing anything again.
    pub fn documents(&self) -> Vec<Document> {
        let units = self.units();
        let entries = self.entries();
        let document = |(number, entry): (usize, &Entry)| Document {
            postings: Vec::new(),
            unit_lengths: units[entry.units()].iter().map(|unit| unit.length.get()).collect(),
            lengths: entry.lengths(),
            outline: self.encoded_outline(number).to_vec(),
            references: self.encoded_references(number).to_vec(),
        };
        let mut documents: Vec<Document> = entries.iter().enumerate().map(document).collect();
        for (index, term) in self.section::<U64>(Section::Terms).iter().enumerate() {
            for (unit, usage) in decode_postings(self.encoded_postings(index)) {
                let number = units[unit as usize].document.get() as usize;
                let unit = unit - entries[number].first_unit.get();
                documents[number].postings.push(Posting { term: term.get(), unit, usage });
            }
        }
        documents
    }
}

/// A segment holds a few megabytes, so every count and offset fits.
fn small(value: usize) -> U32 {
    U32::new(value as u32)
}

fn decode_postings(mut bytes: &[u8]) -> impl Iterator<Item = (u32, Usage)> {
    let mut unit = 0;
    std::iter::from_fn(move || {
        unit += read_varint(&mut bytes)?;
        Some((unit, Usage(read_varint(&mut bytes)?)))
    })
}

fn write_varint(bytes: &mut Vec<u8>, mut value: u32) {
    while value >= 0x80 {
        bytes.push(value as u8 | 0x80);
        value >>= 7;
    }
    bytes.push(value as u8);
}

fn read_varint(bytes: &mut &[u8]) -> Option<u32> {
    let mut value = 0;
    for shift in (0..32).step_by(7) {
        let byte = *bytes.split_off_first()?;
        value |= u32::from(byte & 0x7F) << shift;
        if byte < 0x80 {
            break;
        }
    }
    Some(value)
}
