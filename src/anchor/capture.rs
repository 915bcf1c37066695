//! Making an anchor.

use super::rivals;
use crate::base::hash;
use crate::map::{Source, Symbol};
use crate::store::Anchor;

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
        rivals: symbol.map(|symbol| rivals::in_own_file(source, symbol)).unwrap_or_default(),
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
