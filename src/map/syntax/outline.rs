//! The symbols of one file: nested, qualified and fingerprinted.

use std::ops::Range;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::definition::{Definition, SymbolKind};
use super::sketch::{Bins, Sketch};
use super::tokens;
use super::tokens::{Lexis, Token, TokenKind};
use crate::base::lines::Lines;
use crate::base::{hash, words};

/// Deeper definitions count as part of the one around them, which bounds the length of names.
const DEEPEST: usize = 12;

/// A file's symbols, and the hashes of its code.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Outline {
    /// In order of their start, so an owner comes before its members.
    pub symbols: Vec<Symbol>,
    /// The code outside every symbol.
    pub rest: Fingerprint,
    /// The hash of all the file's code.
    pub body: u64,
    pub sketch: Sketch,
}

/// A named definition, such as a function, a type or a heading.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Symbol {
    /// The name within its file, with a dot after each owner: `Report.to_csv`.
    pub qualified: String,
    name_start: usize,
    pub kind: SymbolKind,
    pub signature: String,
    /// The first paragraph of its doc comment.
    pub doc: String,
    pub is_test: bool,
    /// Its bytes, with the comments and decorators above it.
    pub range: Range<usize>,
    pub name_range: Range<usize>,
    /// The one-based line of its name.
    pub line: u32,
    pub first_line: u32,
    pub last_line: u32,
    pub parent: Option<usize>,
    /// Its code without that of its members.
    pub own: Fingerprint,
    /// The hash of all its code, members included.
    pub body: u64,
    /// The sketch of all its code, members included.
    pub sketch: Sketch,
}

/// Hashes that ignore layout and the symbol's own name, so a rename leaves them equal.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Fingerprint {
    pub code: u64,
    pub comments: u32,
}

impl Symbol {
    pub fn name(&self) -> &str {
        &self.qualified[self.name_start..]
    }

    /// The qualified name of what it belongs to; empty at the top level.
    pub fn owner(&self) -> &str {
        &self.qualified[..self.name_start.saturating_sub(1)]
    }

    /// The last part of `owner`.
    pub fn owner_name(&self) -> &str {
        self.owner().rsplit('.').next().unwrap_or_default()
    }
}

/// Each symbol's fingerprint and sketch, by the hash of its own text. After an edit it spares
/// tokenizing the other symbols.
pub(in crate::map) type FingerprintCache = FxHashMap<u64, (Fingerprint, Bins)>;

impl Outline {
    /// `definitions` must be in order of their start. `cache` holds what was computed for the
    /// text's last version, and is left holding this one's.
    pub(in crate::map) fn assemble(
        definitions: &[Definition],
        text: &str,
        lexis: &Lexis,
        mut cache: Option<&mut FingerprintCache>,
    ) -> Self {
        let mut outline = Self { symbols: nest(definitions, text), ..Self::default() };
        let parts = outline.own_parts(text.len());
        let mut bins = Vec::with_capacity(parts.len());
        let earlier = cache.as_deref_mut().map(std::mem::take).unwrap_or_default();
        let mut read = |parts: &[Range<usize>], name: &str| {
            let afresh = || {
                let tokens = tokens::tokenize(text, parts, lexis);
                (fingerprint(&tokens, name, &Renames::default()), Bins::from_tokens(&tokens, name))
            };
            let (print, own_bins) = cache.as_deref_mut().map_or_else(afresh, |cache| {
                // Tokens also depend on what stands before a part on its line.
                let key = parts.iter().fold(hash::digest(name), |key, part| {
                    let line = memchr::memrchr2(b'\n', b'\r', &text.as_bytes()[..part.start])
                        .map_or(0, |at| at + 1);
                    hash::chain(
                        hash::mix(key, part.len() as u64),
                        &text.as_bytes()[line..part.end.max(line)],
                    )
                });
                *cache
                    .entry(key)
                    .or_insert_with(|| earlier.get(&key).copied().unwrap_or_else(afresh))
            });
            bins.push(own_bins);
            print
        };
        outline.rest = read(&parts[0], "");
        outline.body = outline.rest.code;
        for (symbol, parts) in outline.symbols.iter_mut().zip(&parts[1..]) {
            symbol.own = read(parts, symbol.name());
            symbol.body = symbol.own.code;
        }
        for index in (0..outline.symbols.len()).rev() {
            let member = &mut outline.symbols[index];
            let own = bins[index + 1];
            member.sketch = own.finish();
            bins[member.parent.map_or(0, |parent| parent + 1)].absorb(&own);
            let share = hash::chain(member.body, member.name());
            let whole = match member.parent {
                Some(parent) => &mut outline.symbols[parent].body,
                None => &mut outline.body,
            };
            // A sum, so that putting members in another order is no change.
            *whole = whole.wrapping_add(share);
        }
        outline.sketch = bins[0].finish();
        outline
    }

    /// The bytes outside every symbol, then for each symbol those outside its members.
    pub fn own_parts(&self, length: usize) -> Vec<Vec<Range<usize>>> {
        let wholes = std::iter::once(0..length).chain(self.symbols.iter().map(|s| s.range.clone()));
        let mut parts: Vec<Vec<Range<usize>>> = wholes.map(|whole| vec![whole]).collect();
        for symbol in &self.symbols {
            let outer = &mut parts[symbol.parent.map_or(0, |parent| parent + 1)];
            if let Some(last) = outer.pop() {
                outer.extend([last.start..symbol.range.start, symbol.range.end..last.end]);
            }
        }
        parts
    }

    /// The symbol whose name is on a one-based line, else the innermost one that spans it.
    pub fn at_line(&self, line: u32) -> Option<&Symbol> {
        let spans = |symbol: &&Symbol| (symbol.first_line..=symbol.last_line).contains(&line);
        let named = self.symbols.iter().find(|symbol| symbol.line == line);
        named.or_else(|| self.symbols.iter().rfind(spans))
    }

    pub fn named<'a>(&'a self, qualified: &'a str) -> impl Iterator<Item = &'a Symbol> {
        self.symbols.iter().filter(move |symbol| symbol.qualified == qualified)
    }
}

/// The old name of each symbol that was renamed, by its new name.
pub type Renames = FxHashMap<String, String>;

fn nest(definitions: &[Definition], text: &str) -> Vec<Symbol> {
    struct Open {
        end: usize,
        qualified: String,
        /// The nearest symbol at or around this definition.
        symbol: Option<usize>,
        holds_methods: bool,
    }
    let lines = Lines::new(text);
    let line = |offset: usize| lines.line_of(offset) as u32 + 1;
    let mut symbols: Vec<Symbol> = Vec::with_capacity(definitions.len());
    let mut open: Vec<Open> = Vec::new();
    // A broken tree can give ranges that overlap; each is trimmed to start after those closed.
    let mut closed = 0;
    for (index, definition) in definitions.iter().enumerate() {
        while let Some(ended) = open.pop_if(|outer| outer.end <= definition.name_range.start) {
            closed = closed.max(ended.end);
        }
        if open.len() >= DEEPEST {
            continue;
        }
        let outer = open.last();
        let end = match definition.kind {
            Some(SymbolKind::Heading) => section_end(definition, &definitions[index + 1..], text),
            _ => definition.range.end,
        };
        let end = outer.map_or(text.len(), |outer| outer.end).min(end);
        let range = definition.range.start.max(closed).min(end)..end;
        closed = range.start;
        let owners = [outer.map_or("", |outer| &outer.qualified), &definition.owner];
        let mut qualified: String =
            owners.iter().filter(|owner| !owner.is_empty()).flat_map(|o| [o, "."]).collect();
        let name_start = qualified.len();
        qualified.push_str(&definition.name);
        let parent = outer.and_then(|outer| outer.symbol);
        let in_type = outer.is_some_and(|outer| outer.holds_methods);
        open.push(Open {
            end,
            qualified: qualified.clone(),
            symbol: definition.kind.map(|_| symbols.len()).or(parent),
            holds_methods: definition.kind.is_none_or(SymbolKind::is_type),
        });
        let Some(kind) = definition.kind else { continue };
        symbols.push(Symbol {
            qualified,
            name_start,
            kind: if kind == SymbolKind::Function && in_type { SymbolKind::Method } else { kind },
            signature: definition.signature.clone(),
            doc: definition.doc.clone(),
            is_test: definition.is_test || parent.is_some_and(|parent| symbols[parent].is_test),
            line: line(definition.name_range.start),
            first_line: line(range.start),
            last_line: line(range.end.saturating_sub(1).max(range.start)),
            name_range: definition.name_range.clone(),
            range,
            parent,
            own: Fingerprint::default(),
            body: 0,
            sketch: Sketch::default(),
        });
    }
    symbols
}

/// A section runs to the next heading that is no deeper than its own.
fn section_end(heading: &Definition, later: &[Definition], text: &str) -> usize {
    let level = |heading: &Definition| {
        let marks = text.get(heading.range.start..heading.name_range.start).unwrap_or("");
        let underline = text.get(heading.name_range.end..heading.range.end).unwrap_or("");
        match marks.matches('#').count() {
            0 if underline.contains('=') => 1,
            0 => 2,
            count => count,
        }
    };
    let own = level(heading);
    later.iter().find(|next| level(next) <= own).map_or(text.len(), |next| next.range.start)
}

/// Each pair in `renames` is a name and the name to hash in its place.
pub(in crate::map) fn fingerprint(tokens: &[Token], name: &str, renames: &Renames) -> Fingerprint {
    let size = tokens.iter().map(|token| token.text.len() + 2).sum();
    let mut code = Vec::with_capacity(size);
    let mut comments = Vec::new();
    for token in tokens {
        match token.kind {
            TokenKind::Prose => {
                comments
                    .extend(token.text.bytes().filter(|b| b.is_ascii_alphanumeric() || *b > 127));
                continue;
            }
            _ if token.text == name => {}
            TokenKind::Literal => {
                code.push(b'"');
                // A string can interpolate code, and so follow a rename.
                let is_gap = |c: char| !renames.is_empty() && !words::is_name_char(c);
                for piece in token.text.split_inclusive(is_gap) {
                    let (word, gap) = piece.split_at(piece.trim_end_matches(is_gap).len());
                    code.extend(
                        renamed(word, renames)
                            .bytes()
                            .chain(gap.bytes())
                            .filter(|byte| *byte != b'\r'),
                    );
                }
            }
            _ => code.extend_from_slice(renamed(token.text, renames).as_bytes()),
        }
        code.push(0);
    }
    Fingerprint { code: hash::digest(code), comments: hash::digest(comments) as u32 }
}

fn renamed<'a>(name: &'a str, renames: &'a Renames) -> &'a str {
    if renames.is_empty() { name } else { renames.get(name).map_or(name, String::as_str) }
}
