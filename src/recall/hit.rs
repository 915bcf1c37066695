// TEMPORARY: this whole file; use `render::hit`.
#![allow(dead_code)]
//! A hit of the map as it is shown.

use serde_json::{Value, json};

use crate::map::search::Hit;

/// A hit in the shape that the Python tool gives one.
pub fn hit_to_json(hit: &Hit, kind: &str) -> Value {
    let symbol = hit.symbols.first();
    let title = symbol.map_or(hit.path.name(), |symbol| symbol.name());
    json!({
        "kind": kind, "id": format!("{}::{title}", hit.path), "title": title, "path": hit.path,
        "symbols": Vec::from_iter(hit.symbols.iter().map(|symbol| &symbol.qualified)),
        "score": (hit.score * 100.0).ceil() as i64, "reasons": hit.reasons,
        "metadata": {
            "symbol": symbol.map_or("", |symbol| &symbol.qualified),
            "symbol_kind": symbol.map_or("file", |symbol| symbol.kind.name()),
            "language": crate::map::syntax::language::Language::from_path(&hit.path).map_or("", |language| language.name),
            "line": symbol.map_or(1, |symbol| symbol.line),
        },
    })
}

pub fn hit_to_text(hit: &Hit) -> String {
    let place = match hit.symbols.first() {
        Some(symbol) => format!("{}:{} {}", hit.path, symbol.line, symbol.qualified),
        None => hit.path.to_string(),
    };
    format!("{place}  ({})", hit.reasons.join("; "))
}
