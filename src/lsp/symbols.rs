//! `workspace/symbol`, which is answered from the map of each enabled repository.

use std::sync::Arc;

use itertools::Itertools;
use tower_lsp::lsp_types::{self, Location, SymbolInformation, Url};

use super::convert::Positions;
use super::project::Project;
use crate::base::Result;
use crate::map::symbols::{self, NameRank};
use crate::map::{Buffers, Freshness, Symbol, SymbolKind};
use crate::workspace::Caller;

/// A picker asks again with each key, so more than this would never be seen.
const MOST_SYMBOLS: usize = 100;

/// The best matches of all the projects. Each comes with its open documents.
pub fn find(projects: Vec<(Arc<Project>, Buffers)>, query: &str) -> Vec<SymbolInformation> {
    let found = projects.into_iter().flat_map(|(project, buffers)| {
        let found = find_in(&project, buffers, query);
        found.inspect_err(|error| tracing::debug!("{error}")).unwrap_or_default()
    });
    found.sorted_by_key(|(rank, _)| *rank).take(MOST_SYMBOLS).map(|(_, symbol)| symbol).collect()
}

fn find_in(
    project: &Project,
    buffers: Buffers,
    query: &str,
) -> Result<Vec<(NameRank, SymbolInformation)>> {
    if !project.workspace.store.is_enabled() {
        return Ok(Vec::new());
    }
    project.notice_recent_writes();
    let caller = Caller { buffers, freshness: Freshness::Watched, ..Caller::default() };
    let context = project.workspace.context(caller)?;
    let mut matches = symbols::named(&context.code, query, MOST_SYMBOLS)?;
    matches.sort_by(|a, b| a.path.cmp(&b.path));
    let mut found = Vec::new();
    for in_file in matches.chunk_by(|a, b| a.path == b.path) {
        let path = &in_file[0].path;
        let Some((text, uri)) = context.code.text(path).zip(project.uri(path)) else { continue };
        let positions = Positions::new(&text, project.editor.capabilities.encoding);
        found.extend(in_file.iter().map(|it| (it.rank, information(&it.symbol, &uri, &positions))));
    }
    Ok(found)
}

#[expect(deprecated, reason = "the type cannot be built without its deprecated field")]
fn information(symbol: &Symbol, uri: &Url, positions: &Positions) -> SymbolInformation {
    SymbolInformation {
        name: symbol.name().into(),
        kind: kind(symbol.kind),
        tags: None,
        deprecated: None,
        location: Location::new(uri.clone(), positions.range(&symbol.name_range)),
        container_name: Some(symbol.owner().to_owned()).filter(|owner| !owner.is_empty()),
    }
}

fn kind(kind: SymbolKind) -> lsp_types::SymbolKind {
    use lsp_types::SymbolKind as Theirs;
    match kind {
        SymbolKind::Function | SymbolKind::Macro | SymbolKind::Test => Theirs::FUNCTION,
        SymbolKind::Method => Theirs::METHOD,
        SymbolKind::Class | SymbolKind::Type => Theirs::CLASS,
        SymbolKind::Struct => Theirs::STRUCT,
        SymbolKind::Enum => Theirs::ENUM,
        SymbolKind::Interface => Theirs::INTERFACE,
        SymbolKind::Module => Theirs::MODULE,
        SymbolKind::Constant => Theirs::CONSTANT,
        SymbolKind::Variable => Theirs::VARIABLE,
        SymbolKind::Heading => Theirs::STRING,
    }
}
