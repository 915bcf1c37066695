//! An anchor's place in today's code, and the quick check that it has not moved.

use std::ops::Range;

use itertools::Itertools;
use serde::Serialize;

use super::profile::body_hash;
use crate::base::RepoPath;
use crate::map::{Outline, Symbol};
use crate::store::Anchor;

/// What has become of an anchor's code.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum State {
    /// In the same place, and unedited.
    Fresh,
    /// In the same place, and edited.
    Changed,
    /// Under another name or owner, or in another file.
    Moved,
    /// Deleted, or not found for sure.
    Lost,
}

impl State {
    pub fn name(self) -> &'static str {
        self.into()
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
    pub(super) fn new(
        anchor: &Anchor,
        path: &RepoPath,
        outline: &Outline,
        symbol: Option<&Symbol>,
    ) -> Self {
        let body = symbol.map_or(outline.body, |symbol| symbol.body);
        let edited = body_hash(anchor).is_some_and(|known| known != body);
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

    pub(super) fn lost(anchor: &Anchor) -> Self {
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

/// The anchor's place in a file, if that file's outline alone leaves no doubt.
pub(super) fn in_file(anchor: &Anchor, path: &RepoPath, outline: &Outline) -> Option<Place> {
    let symbol = match &anchor.symbol {
        Some(name) => Some(symbol_by_name(anchor, name, outline)?),
        None => None,
    };
    Some(Place::new(anchor, path, outline, symbol))
}

/// Whether `in_file` would find a place.
pub(super) fn is_in_file(anchor: &Anchor, outline: &Outline) -> bool {
    anchor.symbol.as_ref().is_none_or(|name| symbol_by_name(anchor, name, outline).is_some())
}

/// Symbols with the same name, such as overloads, are told apart by their bodies, and then by
/// their order among those with the same signature.
fn symbol_by_name<'a>(anchor: &Anchor, name: &str, outline: &'a Outline) -> Option<&'a Symbol> {
    let namesakes = || outline.symbols.iter().filter(|symbol| symbol.qualified == name);
    if anchor.twins == 0
        && let Ok(symbol) = namesakes().exactly_one()
    {
        return Some(symbol);
    }
    let (position, others_declared_alike) = anchor.order;
    let declared_alike =
        Vec::from_iter(namesakes().filter(|symbol| symbol.signature == anchor.signature));
    let all_are_there = declared_alike.len() == others_declared_alike as usize + 1;
    if (others_declared_alike == 0 || all_are_there)
        && let Ok(symbol) =
            namesakes().filter(|symbol| Some(symbol.body) == body_hash(anchor)).exactly_one()
    {
        return Some(symbol);
    }
    declared_alike.get(position as usize).copied().filter(|_| all_are_there)
}
