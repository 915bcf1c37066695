//! `map query`, `map status` and `map refresh`.

use std::time::Instant;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::block::Block;
use super::{Json, Reply, Request};
use crate::base::Result;
use crate::base::json::merged;
use crate::base::text::counted;
use crate::map;
use crate::map::search::Hit;
use crate::map::{Map, RefreshReport};
use crate::recall::hit::{hit_to_json, hit_to_text};
use crate::workspace::Context;

/// Find the code that a name, a phrase or a whole bug report is about
#[derive(Deserialize, JsonSchema)]
pub struct Query {
    /// The text to look for
    query: String,
    /// The most files to list [default: 10]
    limit: Option<usize>,
    /// How many to skip
    #[serde(default)]
    offset: usize,
}

struct Hits(Vec<Hit>);

impl Request for Query {
    const POSITIONAL: Option<&'static str> = Some("query");

    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        crate::runner::sessions::Session::note_lookup(context, "map query", &self.query);
        let end = self.offset.saturating_add(self.limit.unwrap_or(10));
        let hits = context.code.search(&self.query, end)?;
        Ok(Hits(hits.into_iter().skip(self.offset).collect()))
    }
}

// TEMPORARY: derive it.
impl serde::Serialize for Hits {
    fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let json: Value = {
            let hit = |hit: &Hit| {
                let mut shown = merged(hit_to_json(hit, "repo_map"), json!({"paths": [hit.path]}));
                let symbol = hit.symbols.first();
                shown["metadata"]["signature"] =
                    json!(symbol.map_or("", |symbol| &symbol.signature));
                shown["metadata"]["doc"] = json!(symbol.map_or("", |symbol| &symbol.doc));
                shown
            };
            self.0.iter().map(hit).collect()
        };
        json.serialize(out)
    }
}

impl Reply for Hits {
    fn text(&self) -> String {
        let hit = |hit: &Hit| {
            let signature = hit.symbols.first().map(|symbol| format!("    {}\n", symbol.signature));
            format!("{}\n{}", hit_to_text(hit), signature.unwrap_or_default())
        };
        if self.0.is_empty() {
            "Nothing matches.\n".into()
        } else {
            self.0.iter().map(hit).collect()
        }
    }

    fn blocks(&self) -> Vec<Block> {
        let hit = |hit: &Hit| {
            let excerpt = hit.symbols.first().map(|symbol| Block::Excerpt {
                path: hit.path.clone(),
                line: symbol.line,
                most_lines: 3,
            });
            std::iter::once(Block::Text(hit_to_text(hit) + "\n")).chain(excerpt)
        };
        if self.0.is_empty() {
            vec![Block::Text(self.text())]
        } else {
            self.0.iter().flat_map(hit).collect()
        }
    }
}

/// Say how much of the repository the map holds
#[derive(Deserialize, JsonSchema)]
pub struct Status {}

struct Extent {
    files: usize,
    pending: usize,
    symbols: usize,
}

impl Extent {
    fn of(map: &Map) -> Self {
        Self {
            files: map.files.len() - map.pending(),
            pending: map.pending(),
            symbols: map.symbol_count(),
        }
    }
}

pub fn status(map: &Map) -> Value {
    Extent::of(map).json()
}

impl Request for Status {
    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        Ok(Extent::of(context.code.map()?))
    }
}

// TEMPORARY: derive it.
impl serde::Serialize for Extent {
    fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let json: Value = {
            json!({
                "enabled": true, "available": true, "provider_available": true, "index_available": true,
                "query_available": true, "refresh_available": true, "provider": "tree_sitter",
                "last_refresh_status": if self.pending == 0 { "ok" } else { "partial" },
                "files_indexed": self.files, "symbols_indexed": self.symbols,
            })
        };
        json.serialize(out)
    }
}

impl Reply for Extent {
    fn text(&self) -> String {
        format!(
            "The map holds {} and {}.\n",
            counted(self.files, "file"),
            counted(self.symbols, "symbol")
        )
    }
}

/// Bring the map up to date now; every query does this by itself
#[derive(Deserialize, JsonSchema)]
pub struct Refresh {
    /// Parse every file again
    #[serde(default)]
    full: bool,
}

struct Refreshed {
    asked_full: bool,
    report: RefreshReport,
    extent: Extent,
    milliseconds: u128,
}

impl Request for Refresh {
    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let start = Instant::now();
        let refresh = map::Refresh {
            full: self.full,
            control: context.control.clone(),
            ..Default::default()
        };
        let (map, report) = context.mapper.refresh(&refresh)?;
        Ok(Refreshed {
            asked_full: self.full,
            report,
            extent: Extent::of(&map),
            milliseconds: start.elapsed().as_millis(),
        })
    }
}

// TEMPORARY: derive it.
impl serde::Serialize for Refreshed {
    fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let json: Value = {
            let mode = if self.report.from_nothing { "full" } else { "quick" };
            json!({
                "status": "ok", "requested_mode": if self.asked_full { "full" } else { "incremental" },
                "executed_mode": mode, "mode": mode, "provider": "tree_sitter",
                "files_discovered": self.extent.files + self.extent.pending, "files_indexed": self.extent.files,
                "symbols_indexed": self.extent.symbols, "files_reparsed": self.report.parsed,
                "files_pending": self.extent.pending, "duration_ms": self.milliseconds,
            })
        };
        json.serialize(out)
    }
}

impl Reply for Refreshed {
    fn text(&self) -> String {
        format!(
            "Read {} in {} ms. {}",
            counted(self.report.parsed, "file"),
            self.milliseconds,
            self.extent.text()
        )
    }
}
