//! Where a record's code is now. A wrong place is worse than none, so in doubt an anchor is lost.

mod cache;
mod displaced;
mod follow;
mod past;
mod profile;
mod rivals;
mod successor;

use std::ops::Range;

use serde::Serialize;

pub use self::displaced::Within;
pub use self::follow::{Follower, Tracker};
use crate::base::{RepoPath, hash};
use crate::map::{Outline, Source, Symbol};
use crate::store::Anchor;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Fresh,
    Changed,
    /// Under another name or owner, or in another file.
    Moved,
    Lost,
}

impl State {
    pub fn name(self) -> &'static str {
        ["fresh", "changed", "moved", "lost"][self as usize]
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
        let stayed = *path == anchor.path && symbol.map(|s| &s.qualified) == anchor.symbol.as_ref();
        let unmoved = if edited { State::Changed } else { State::Fresh };
        Self {
            state: if stayed { unmoved } else { State::Moved },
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
    let declared_alike = symbol.into_iter().flat_map(|symbol| {
        let twins = source.outline.named(&symbol.qualified);
        let alike =
            twins.filter(|twin| twin.signature == symbol.signature && twin.range != symbol.range);
        alike.map(|twin| u32::from(twin.range.start < symbol.range.start))
    });
    Anchor {
        order: declared_alike.fold((0, 0), |(above, all), is_above| (above + is_above, all + 1)),
        rivals: symbol.map(|symbol| rivals::beside(source, symbol)).unwrap_or_default(),
        path: source.path.clone(),
        symbol: symbol.map(|symbol| symbol.qualified.clone()),
        kind: symbol.map_or("file", |symbol| symbol.kind.name()).to_owned(),
        signature: symbol.map(|symbol| symbol.signature.clone()).unwrap_or_default(),
        line: symbol.map_or(1, |symbol| symbol.line),
        twins: twins as u32,
        blob: hash::git_blob_id(source.text.as_bytes()),
        commit: commit.unwrap_or_default().to_owned(),
        body: hash::hex(symbol.map_or(source.outline.body, |symbol| symbol.body)),
        sketch: symbol.map_or(source.outline.sketch, |symbol| symbol.sketch).to_text(),
    }
}

fn body_of(anchor: &Anchor) -> Option<u64> {
    u64::from_str_radix(&anchor.body, 16).ok()
}

/// The anchor's symbol, or `Some(None)` for a whole file, where this outline alone leaves no doubt.
fn in_place<'a>(anchor: &Anchor, outline: &'a Outline) -> Option<Option<&'a Symbol>> {
    let Some(name) = &anchor.symbol else { return Some(None) };
    let passing = |test: &dyn Fn(&Symbol) -> bool| -> Vec<&'a Symbol> {
        outline.symbols.iter().filter(|symbol| symbol.qualified == *name && test(symbol)).collect()
    };
    let only = |symbols: Vec<&'a Symbol>| symbols.first().copied().filter(|_| symbols.len() == 1);
    if let Some(symbol) = only(passing(&|_| anchor.twins == 0)) {
        return Some(Some(symbol));
    }
    let (position, alike) = anchor.order;
    let declared = passing(&|symbol| symbol.signature == anchor.signature);
    let all_there = declared.len() == alike as usize + 1;
    let unchanged = passing(&|symbol| Some(symbol.body) == body_of(anchor));
    let by_order = declared.get(position as usize).copied();
    only(unchanged).filter(|_| alike == 0 || all_there).or(by_order.filter(|_| all_there)).map(Some)
}
