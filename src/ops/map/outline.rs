//! `map outline`: the symbols of a file.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::{RepoPath, Result};
use crate::map::Symbol;
use crate::ops::block::Block;
use crate::ops::target::Target;
use crate::ops::{Output, Reply, Request};
use crate::workspace::Context;

const DEFAULT_LIMIT: usize = 500;

/// List the symbols of a file, with their lines and signatures
#[derive(Deserialize, JsonSchema)]
pub struct Outline {
    /// PATH; or for the members of one symbol PATH:LINE, PATH#SYMBOL or its name
    at: String,
    /// The most to list [default: 500]
    limit: Option<usize>,
    /// How many to skip
    #[serde(default)]
    offset: usize,
}

#[derive(Serialize)]
struct OutlineReply {
    path: RepoPath,
    symbols: Vec<SymbolJson>,
    total: usize,
}

#[derive(Serialize)]
struct SymbolJson {
    symbol: String,
    name: String,
    kind: &'static str,
    line: u32,
    end_line: u32,
    signature: String,
    doc: String,
}

impl Request for Outline {
    const POSITIONAL: Option<&'static str> = Some("at");

    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let target = Target::parse(context, &self.at)?;
        let outline = target.outline(context)?;
        let around = target.symbol_in(&outline);
        let is_inside =
            |it: &&Symbol| around.is_none_or(|around| around.range.contains(&it.name_range.start));
        let all = outline.symbols.iter().filter(is_inside);
        let total = all.clone().count();
        let mut text = String::new();
        let mut symbols = Vec::new();
        for symbol in all.skip(self.offset).take(self.limit.unwrap_or(DEFAULT_LIMIT)) {
            let depth =
                std::iter::successors(symbol.parent, |it| outline.symbols[*it].parent).count();
            let is_told = symbol.parent.is_some() || symbol.signature.contains(symbol.owner());
            let owner = if is_told { String::new() } else { format!("  (in {})", symbol.owner()) };
            let lines = format!("{}-{}", symbol.line, symbol.last_line);
            text += &format!("{lines:>9}  {}{}{owner}\n", "  ".repeat(depth), symbol.signature);
            symbols.push(SymbolJson {
                symbol: symbol.qualified.clone(),
                name: symbol.name().into(),
                kind: symbol.kind.name(),
                line: symbol.line,
                end_line: symbol.last_line,
                signature: symbol.signature.clone(),
                doc: symbol.doc.clone(),
            });
        }
        if total == 0 {
            text = format!("The map knows no symbols in {}.\n", target.path);
        }
        text.extend(crate::ops::paging::more(symbols.len(), total, self.offset));
        let blocks = vec![Block::Verbatim(text.clone())];
        Ok(Output {
            blocks,
            ..Output::new(OutlineReply { path: target.path, symbols, total }, text)
        })
    }
}
