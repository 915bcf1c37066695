//! Highlighted code and diffs. Only what the map has is shown, so nothing that is ignored or outside
//! the repository.

use std::sync::Arc;

use maud::{Markup, html};

use super::parts::not_mapped;
use super::visit::Visit;
use crate::base::{RepoPath, Result, text};
use crate::map::syntax::highlight;
use crate::map::{Source, Symbol};

/// The CSS class of a line of a diff, by how the line starts. The first match counts.
const DIFF_CLASSES: [(&str, &str); 8] = [
    ("diff ", "file"),
    ("index ", "dim"),
    ("+++ ", "dim"),
    ("--- ", "dim"),
    ("+", "added"),
    ("-", "removed"),
    ("@@", "hunk"),
    ("…", "cut"),
];

/// A longer symbol is folded until the reader opens it.
const UNFOLDED_LINES: usize = 80;

/// A file as it is saved, if the map has it.
pub fn mapped_source(visit: &Visit, given: &str) -> Result<Arc<Source>> {
    let map = visit.context.code.map()?;
    let path = RepoPath::new(given).filter(|path| map.file(path).is_some());
    path.and_then(|path| visit.context.code.saved_source(&path)).ok_or_else(|| not_mapped(given))
}

/// The symbol with this name that is nearest to a line.
pub fn symbol_near<'a>(source: &'a Source, name: &'a str, line: u32) -> Option<&'a Symbol> {
    source.outline.named(name).min_by_key(|symbol| symbol.line.abs_diff(line))
}

/// All the lines of a symbol.
pub fn of_symbol(source: &Source, symbol: &Symbol) -> Markup {
    let lines = highlight::lines(source.language(), source.lines_of(Some(symbol)));
    let code = html! {
        div.code tabindex="0" {
            @for (spans, number) in lines.iter().zip(symbol.first_line..) {
                div { (line(number, spans)) }
            }
        }
    };
    if lines.len() <= UNFOLDED_LINES {
        return code;
    }
    html! { details { summary { "Show its " (lines.len()) " lines" } (code) } }
}

pub fn line(number: u32, spans: &[highlight::Span]) -> Markup {
    html! {
        i { (number) }
        @for (text, class) in spans {
            @if let Some(class) = class { span class=(class) { (text) } } @else { (text) }
        }
    }
}

/// It is empty if there are no lines.
pub fn diff<'a>(lines: impl IntoIterator<Item = &'a str>) -> Markup {
    let class = |line: &str| {
        DIFF_CLASSES.into_iter().find(|(start, _)| line.starts_with(start)).map(|(_, class)| class)
    };
    let mut lines = lines.into_iter().peekable();
    html! {
        @if lines.peek().is_some() {
            pre.diff tabindex="0" {
                @for line in lines { span class=[class(line)] { (text::printable(line)) "\n" } }
            }
        }
    }
}
