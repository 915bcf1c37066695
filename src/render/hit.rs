//! A file that the map found for a query, as text and as JSON.

use serde::Serialize;

use crate::base::RepoPath;
use crate::map::search::Hit;
use crate::map::syntax::language::Language;

/// A hit in a reply. It has the keys that the Python tool gave one.
#[derive(Clone, Serialize)]
pub struct HitJson {
    pub kind: HitKind,
    pub id: String,
    /// The name of its best symbol, else of the file.
    pub title: String,
    pub path: RepoPath,
    pub symbols: Vec<String>,
    pub score: i64,
    pub reasons: Vec<String>,
    pub metadata: Metadata,
}

/// What a reply calls its hits.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum HitKind {
    RepoMap,
    StructuralEntryPoint,
}

/// A hit's best symbol, or the file where no symbol matches.
#[derive(Clone, Serialize)]
pub struct Metadata {
    pub symbol: String,
    pub symbol_kind: &'static str,
    pub language: &'static str,
    pub line: u32,
    /// Only `map query` gives this.
    #[serde(flatten)]
    pub declaration: Option<Declaration>,
}

/// How a symbol is declared. Both texts are empty where no symbol matches.
#[derive(Clone, Default, Serialize)]
pub struct Declaration {
    pub signature: String,
    pub doc: String,
}

impl HitJson {
    pub fn new(hit: &Hit, kind: HitKind) -> Self {
        let symbol = hit.symbols.first();
        let title = symbol.map_or(hit.path.name(), |symbol| symbol.name());
        Self {
            kind,
            id: format!("{}::{title}", hit.path),
            title: title.to_owned(),
            path: hit.path.clone(),
            symbols: hit.symbols.iter().map(|symbol| symbol.qualified.clone()).collect(),
            score: (hit.score * 100.0).ceil() as i64,
            reasons: hit.reasons.clone(),
            metadata: Metadata {
                symbol: symbol.map(|symbol| symbol.qualified.clone()).unwrap_or_default(),
                symbol_kind: symbol.map_or("file", |symbol| symbol.kind.name()),
                language: Language::from_path(&hit.path).map_or("", |language| language.name),
                line: symbol.map_or(1, |symbol| symbol.line),
                declaration: None,
            },
        }
    }
}

/// One line, with no line ending: `src/money.py:3 parse  (defines parse)`.
pub fn text(hit: &Hit) -> String {
    let place = match hit.symbols.first() {
        Some(symbol) => format!("{}:{} {}", hit.path, symbol.line, symbol.qualified),
        None => hit.path.to_string(),
    };
    format!("{place}  ({})", hit.reasons.join("; "))
}
