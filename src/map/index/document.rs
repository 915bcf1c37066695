//! A file as the index sees it: the terms of each of its units.
//!
//! Unit 0 is the path and the code outside every symbol. Unit `n + 1` is symbol `n` without its
//! members. A file's counts are the sum of its units', so one list of postings serves both.

use std::cell::RefCell;

use rustc_hash::FxHashMap;

use crate::base::RepoPath;
use crate::base::words::{Splitter, Term};
use crate::map::syntax::readable::is_readable;
use crate::map::syntax::references::table::Table;
use crate::map::syntax::references::{self, keys};
use crate::map::{Outline, Source};

/// One file's terms and outline, ready to go into a segment.
pub struct Document {
    /// Units are numbered from zero within the document.
    pub postings: Vec<Posting>,
    pub unit_lengths: Vec<u32>,
    pub lengths: Lengths,
    /// The outline, encoded.
    pub outline: Vec<u8>,
    /// The table of references, encoded.
    pub references: Vec<u8>,
}

/// The number of terms in each field.
#[derive(Debug, Clone, Copy, Default)]
pub struct Lengths {
    pub body: u32,
    pub names: u32,
    pub path: u32,
}

/// One term in one unit.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Posting {
    pub term: Term,
    pub unit: u32,
    pub usage: Usage,
}

/// How a unit uses a term: a count, and two flags below it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Usage(pub u32);

impl Usage {
    const PATH: u32 = 1;
    const NAME: u32 = 2;
    const ONCE: u32 = 4;

    pub fn count(self) -> u32 {
        self.0 / Self::ONCE
    }

    pub fn in_name(self) -> bool {
        self.0 & Self::NAME != 0
    }

    pub fn in_path(self) -> bool {
        self.0 & Self::PATH != 0
    }
}

impl Document {
    pub fn from_source(source: &Source) -> Self {
        let text = if is_readable(&source.text) { &*source.text } else { "" };
        Self::build(&source.path, text, &source.outline)
    }

    pub fn path_only(path: &RepoPath) -> Self {
        Self::build(path, "", &Outline::default())
    }

    fn build(path: &RepoPath, text: &str, outline: &Outline) -> Self {
        thread_local!(static SPLITTER: RefCell<Splitter> = RefCell::default());
        let mut document = Self {
            postings: Vec::new(),
            unit_lengths: Vec::new(),
            lengths: Lengths::default(),
            outline: super::symbol_header::encode(outline),
            references: references::extract(path, text, outline),
        };
        let keys = Table::read(&document.references).map(|table| keys::of_table(path, &table));
        let posting = |term| Posting { term, unit: 0, usage: Usage::default() };
        document.postings.extend(keys.into_iter().flatten().map(posting));
        let mut usages: FxHashMap<Term, Usage> = FxHashMap::default();
        SPLITTER.with_borrow_mut(|splitter| {
            for (unit, parts) in outline.own_parts(text.len()).into_iter().enumerate() {
                let symbol = unit.checked_sub(1).map(|index| &outline.symbols[index]);
                let mut length = 0;
                // A method is also about its class.
                for part in
                    parts.into_iter().map(|part| &text[part]).chain(symbol.map(|s| s.owner()))
                {
                    splitter.each_term(part, |term| {
                        usages.entry(term).or_default().0 += Usage::ONCE;
                        length += 1;
                    });
                }
                let (label, flag, total) = match symbol {
                    Some(symbol) => (symbol.name(), Usage::NAME, &mut document.lengths.names),
                    None => (&**path, Usage::PATH, &mut document.lengths.path),
                };
                splitter.each_term(label, |term| {
                    usages.entry(term).or_default().0 |= flag;
                    *total += 1;
                });
                let unit = unit as u32;
                document.postings.extend(usages.drain().map(|(term, usage)| Posting {
                    term,
                    unit,
                    usage,
                }));
                usages.shrink_to(256);
                document.unit_lengths.push(length);
                document.lengths.body += length;
            }
        });
        document
    }
}
