//! Where a record's code is now. A wrong place is worse than none, so in doubt an anchor is lost.

mod sketch;

use std::ops::Range;

use serde::Serialize;

use self::sketch::Sketch;
use crate::base::{RepoPath, hash};
use crate::map::{Code, Outline, Source, Symbol};
use crate::store::Anchor;

/// Twins that differ by less than this in likeness cannot be told apart.
const CLEAR_LEAD: f32 = 0.1;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Fresh,
    Changed,
    Lost,
}

impl State {
    pub fn name(self) -> &'static str {
        ["fresh", "changed", "lost"][self as usize]
    }
}

/// An anchor in today's code. A lost one keeps the place where it was made.
#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Place {
    pub state: State,
    pub path: RepoPath,
    pub symbol: Option<String>,
    /// The one-based line of the name; 1 for a whole file.
    pub line: u32,
    #[serde(skip)]
    pub name_range: Range<usize>,
    /// Whether the code differs from what the record saw.
    #[serde(skip)]
    pub edited: bool,
}

impl Place {
    fn new(anchor: &Anchor, path: &RepoPath, outline: &Outline, symbol: Option<&Symbol>) -> Self {
        let body = symbol.map_or(outline.body, |symbol| symbol.body);
        let edited = body_of(anchor).is_some_and(|known| known != body);
        Self {
            state: if edited { State::Changed } else { State::Fresh },
            path: path.clone(),
            symbol: symbol.map(|symbol| symbol.qualified.clone()),
            line: symbol.map_or(1, |symbol| symbol.line),
            name_range: symbol.map_or(0..0, |symbol| symbol.name_range.clone()),
            edited,
        }
    }

    fn lost(anchor: &Anchor) -> Self {
        let Anchor { path, symbol, line, .. } = anchor.clone();
        Self { state: State::Lost, path, symbol, line: line.max(1), name_range: 0..0, edited: true }
    }

    pub fn is_lost(&self) -> bool {
        self.state == State::Lost
    }

    pub fn is_at(&self, other: &Self) -> bool {
        (&self.path, &self.symbol, self.line) == (&other.path, &other.symbol, other.line)
    }
}

impl std::fmt::Display for Place {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.symbol {
            Some(symbol) => write!(f, "{}:{} {symbol}", self.path, self.line)?,
            None => write!(f, "{}", self.path)?,
        }
        if self.state == State::Fresh { Ok(()) } else { write!(f, " ({})", self.state.name()) }
    }
}

/// Makes an anchor for a symbol, or for the whole file.
pub fn capture(source: &Source, symbol: Option<&Symbol>, commit: Option<&str>) -> Anchor {
    let twins = symbol.map_or(0, |symbol| source.outline.named(&symbol.qualified).count() - 1);
    Anchor {
        path: source.path.clone(),
        symbol: symbol.map(|symbol| symbol.qualified.clone()),
        kind: symbol.map_or("file", |symbol| symbol.kind.name()).to_owned(),
        signature: symbol.map(|symbol| symbol.signature.clone()).unwrap_or_default(),
        line: symbol.map_or(1, |symbol| symbol.line),
        twins: twins as u32,
        blob: hash::git_blob_id(source.text.as_bytes()),
        commit: commit.unwrap_or_default().to_owned(),
        body: hash::hex(symbol.map_or(source.outline.body, |symbol| symbol.body)),
        sketch: Sketch::of(source, symbol).to_text(),
    }
}

pub fn resolve(code: &Code, anchor: &Anchor) -> Place {
    let found = || {
        let outline = code.outline(&anchor.path)?;
        let symbol = match &anchor.symbol {
            Some(name) => Some(namesake(code, anchor, outline.named(name).collect())?),
            None => None,
        };
        Some(Place::new(anchor, &anchor.path, &outline, symbol))
    };
    found().unwrap_or_else(|| Place::lost(anchor))
}

fn body_of(anchor: &Anchor) -> Option<u64> {
    u64::from_str_radix(&anchor.body, 16).ok()
}

/// The one meant, among the symbols of the anchor's file that have its name.
fn namesake<'a>(code: &Code, anchor: &Anchor, namesakes: Vec<&'a Symbol>) -> Option<&'a Symbol> {
    let only = |test: &dyn Fn(&Symbol) -> bool| {
        let mut passing = namesakes.iter().copied().filter(|symbol| test(symbol));
        passing.next().filter(|_| passing.next().is_none())
    };
    let plain = only(&|_| anchor.twins == 0)
        .or_else(|| only(&|symbol| Some(symbol.body) == body_of(anchor)))
        .or_else(|| only(&|symbol| symbol.signature == anchor.signature));
    if plain.is_some() || namesakes.len() <= anchor.twins as usize {
        return plain;
    }
    let (source, sketch) = (code.source(&anchor.path)?, Sketch::parse(&anchor.sketch)?);
    let likeness = |symbol: &Symbol| {
        let parsed = source.outline.symbols.iter().find(|other| other.range == symbol.range);
        parsed.map_or(0.0, |parsed| sketch.likeness(&Sketch::of(&source, Some(parsed))))
    };
    let mut ranked: Vec<(f32, &Symbol)> = namesakes.iter().map(|s| (likeness(s), *s)).collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    (ranked[0].0 - ranked.get(1).map_or(0.0, |second| second.0) >= CLEAR_LEAD)
        .then_some(ranked[0].1)
}
