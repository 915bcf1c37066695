//! `map query`, `map status` and `map refresh`.

use std::time::Instant;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};

use crate::base::text::counted;
use crate::base::{RepoPath, Result};
use crate::map::Map;
use crate::map::search::Hit;
use crate::ops::block::Block;
use crate::ops::{Reply, Request};
use crate::render::hit::{Declaration, HitJson, HitKind};
use crate::runner::sessions::Session;
use crate::workspace::Context;
use crate::{map, render};

const DEFAULT_LIMIT: usize = 10;
const EXCERPT_LINES: u32 = 3;
/// The Python tool had several ways to build its map, and its replies name the one in use.
const PROVIDER: &str = "tree_sitter";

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

#[derive(Serialize)]
#[serde(transparent)]
struct QueryReply {
    #[serde(serialize_with = "hits_as_json")]
    hits: Vec<Hit>,
}

/// A hit of `map query`, which has more keys than one of `resume`.
#[derive(Serialize)]
struct QueryHit<'a> {
    #[serde(flatten)]
    hit: HitJson,
    paths: [&'a RepoPath; 1],
}

fn hits_as_json<S: Serializer>(hits: &[Hit], out: S) -> Result<S::Ok, S::Error> {
    out.collect_seq(hits.iter().map(|hit| {
        let declaration = hit.symbols.first().map(|symbol| Declaration {
            signature: symbol.signature.clone(),
            doc: symbol.doc.clone(),
        });
        let mut json = HitJson::new(hit, HitKind::RepoMap);
        json.metadata.declaration = Some(declaration.unwrap_or_default());
        QueryHit { hit: json, paths: [&hit.path] }
    }))
}

impl Request for Query {
    const TRAILING: Option<&'static str> = Some("query");

    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let end = self.offset.saturating_add(self.limit.unwrap_or(DEFAULT_LIMIT));
        let hits = context.code.search(&self.query, end)?;
        let hits = Vec::from_iter(hits.into_iter().skip(self.offset));
        Session::log_lookup(context, "map query", &self.query, hits.iter().map(|hit| &hit.path));
        Ok(QueryReply { hits })
    }
}

impl Reply for QueryReply {
    fn text(&self) -> String {
        if self.hits.is_empty() {
            return "Nothing matches.\n".into();
        }
        let lines = |hit: &Hit| {
            let signature = hit.symbols.first().map(|symbol| format!("    {}\n", symbol.signature));
            format!("{}\n{}", render::hit::text(hit), signature.unwrap_or_default())
        };
        self.hits.iter().map(lines).collect()
    }

    fn blocks(&self) -> Vec<Block> {
        if self.hits.is_empty() {
            return vec![Block::Text(self.text())];
        }
        let mut blocks = Vec::new();
        for hit in &self.hits {
            blocks.push(Block::Text(render::hit::text(hit) + "\n"));
            if let Some(symbol) = hit.symbols.first() {
                let path = hit.path.clone();
                blocks.push(Block::Excerpt { path, line: symbol.line, most_lines: EXCERPT_LINES });
            }
        }
        blocks
    }
}

/// Say how much of the repository the map holds
#[derive(Deserialize, JsonSchema)]
pub struct Status {}

/// The reply of `map status`. The flags are the Python tool's, and here they are always true.
#[derive(Serialize)]
pub struct MapStatus {
    enabled: bool,
    available: bool,
    provider_available: bool,
    index_available: bool,
    query_available: bool,
    refresh_available: bool,
    provider: &'static str,
    last_refresh_status: RefreshStatus,
    files_indexed: usize,
    symbols_indexed: usize,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum RefreshStatus {
    Ok,
    /// Some files have not been parsed yet.
    Partial,
}

impl MapStatus {
    pub fn new(map: &Map) -> Self {
        let pending = map.pending();
        Self {
            enabled: true,
            available: true,
            provider_available: true,
            index_available: true,
            query_available: true,
            refresh_available: true,
            provider: PROVIDER,
            last_refresh_status: if pending == 0 {
                RefreshStatus::Ok
            } else {
                RefreshStatus::Partial
            },
            files_indexed: map.files.len() - pending,
            symbols_indexed: map.symbol_count(),
        }
    }
}

impl Request for Status {
    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        Ok(MapStatus::new(context.code.map()?))
    }
}

impl Reply for MapStatus {
    fn text(&self) -> String {
        size_text(self.files_indexed, self.symbols_indexed)
    }
}

fn size_text(files: usize, symbols: usize) -> String {
    format!("The map holds {} and {}.\n", counted(files, "file"), counted(symbols, "symbol"))
}

/// Bring the map up to date now; every query does this by itself
#[derive(Deserialize, JsonSchema)]
pub struct Refresh {
    /// Parse every file again
    #[serde(default)]
    full: bool,
}

#[derive(Serialize)]
struct RefreshReply {
    status: RefreshStatus,
    requested_mode: RequestedMode,
    executed_mode: ExecutedMode,
    /// The same as `executed_mode`.
    mode: ExecutedMode,
    provider: &'static str,
    files_discovered: usize,
    files_indexed: usize,
    symbols_indexed: usize,
    files_reparsed: usize,
    files_pending: usize,
    duration_ms: u128,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum RequestedMode {
    Full,
    Incremental,
}

/// A refresh is full, whatever was requested, when there is no earlier map to start from.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
enum ExecutedMode {
    Full,
    Quick,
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
        let mode = if report.from_nothing { ExecutedMode::Full } else { ExecutedMode::Quick };
        let pending = map.pending();
        Ok(RefreshReply {
            status: RefreshStatus::Ok,
            requested_mode: if self.full {
                RequestedMode::Full
            } else {
                RequestedMode::Incremental
            },
            executed_mode: mode,
            mode,
            provider: PROVIDER,
            files_discovered: map.files.len(),
            files_indexed: map.files.len() - pending,
            symbols_indexed: map.symbol_count(),
            files_reparsed: report.parsed,
            files_pending: pending,
            duration_ms: start.elapsed().as_millis(),
        })
    }
}

impl Reply for RefreshReply {
    fn text(&self) -> String {
        let read = counted(self.files_reparsed, "file");
        let size = size_text(self.files_indexed, self.symbols_indexed);
        format!("Read {read} in {} ms. {size}", self.duration_ms)
    }
}
