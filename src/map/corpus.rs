//! The documents that a request covers: the map's, with open buffers in place of their files.

use crate::base::RepoPath;
use crate::base::words::Term;
use crate::map::index::document::{Lengths, Usage};
use crate::map::index::segment::Segment;
use crate::map::syntax::references::table::Table;
use crate::map::{Buffers, Map, Outline, Role, SymbolHeader};

/// The files of one search.
pub struct Corpus<'a> {
    pub files: Vec<File<'a>>,
    parts: Vec<Part<'a>>,
    /// How many of the files are the map's. They come first, in order of their paths.
    saved: usize,
    pub unit_count: usize,
}

/// One file, and where its document is.
pub struct File<'a> {
    pub path: &'a RepoPath,
    pub role: Role,
    pub lengths: Lengths,
    /// Its units, numbered across the whole corpus.
    pub units: std::ops::Range<usize>,
    part: usize,
    document: usize,
}

struct Part<'a> {
    segment: &'a Segment,
    first_unit: usize,
    /// The file of each document; `None` for one that has been replaced.
    files: Vec<Option<u32>>,
}

/// One unit's use of a term.
pub struct TermUse {
    pub file: usize,
    pub unit: usize,
    pub unit_length: u32,
    pub usage: Usage,
}

impl<'a> Corpus<'a> {
    pub fn new(map: &'a Map, buffers: &'a Buffers) -> Self {
        let files = Vec::with_capacity(map.files.len());
        let mut corpus = Self { files, parts: Vec::new(), saved: 0, unit_count: 0 };
        map.segments.iter().for_each(|stored| corpus.add_part(&stored.segment));
        for file in map.files.iter().filter(|file| !buffers.contains_key(&file.path)) {
            if let Some(slot) = file.slot {
                corpus.add_file(&file.path, file.role, slot.segment, slot.document);
            }
        }
        corpus.saved = corpus.files.len();
        for buffer in buffers.values() {
            corpus.add_part(buffer.segment());
            corpus.add_file(&buffer.path, Role::from_path(&buffer.path), corpus.parts.len() - 1, 0);
        }
        corpus
    }

    fn add_part(&mut self, segment: &'a Segment) {
        let first_unit = self.unit_count;
        self.unit_count += segment.units().len();
        self.parts.push(Part { files: vec![None; segment.entries().len()], first_unit, segment });
    }

    fn add_file(&mut self, path: &'a RepoPath, role: Role, part: usize, document: usize) {
        let Part { segment, first_unit, files } = &mut self.parts[part];
        files[document] = Some(self.files.len() as u32);
        let entry = &segment.entries()[document];
        let units = *first_unit + entry.units().start..*first_unit + entry.units().end;
        self.files.push(File { path, role, lengths: entry.lengths(), units, part, document });
    }

    pub fn outline(&self, file: usize) -> Outline {
        let File { part, document, .. } = self.files[file];
        self.parts[part].segment.outline(document)
    }

    pub fn symbol_headers(&self, file: usize) -> &'a [SymbolHeader] {
        let File { part, document, .. } = self.files[file];
        self.parts[part].segment.symbol_headers(document)
    }

    pub fn position(&self, path: &str) -> Option<usize> {
        let (saved, open) = self.files.split_at(self.saved);
        let on_disk = saved.binary_search_by(|file| (**file.path).cmp(path)).ok();
        on_disk.or_else(|| Some(self.saved + open.iter().position(|file| **file.path == *path)?))
    }

    pub fn references(&self, file: usize) -> Table<'a> {
        let File { part, document, .. } = self.files[file];
        Table::read(self.parts[part].segment.encoded_references(document)).unwrap_or(Table::EMPTY)
    }

    /// Replaces `found` with the uses of a term. Those of one file are adjacent.
    pub fn term_uses(&self, term: Term, found: &mut Vec<TermUse>) {
        found.clear();
        for part in &self.parts {
            let units = part.segment.units();
            found.extend(part.segment.postings(term).filter_map(|(number, usage)| {
                let unit = &units[number as usize];
                Some(TermUse {
                    file: part.files[unit.document.get() as usize]? as usize,
                    unit: part.first_unit + number as usize,
                    unit_length: unit.length.get(),
                    usage,
                })
            }));
        }
    }
}
