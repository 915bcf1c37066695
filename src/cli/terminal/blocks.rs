//! Lays out the blocks of a reply for a terminal.

use console::{Term, style};

use super::{markdown, theme};
use crate::base::{RepoPath, text};
use crate::map::syntax::highlight;
use crate::ops::block::Block;
use crate::workspace::Context;

/// Longer lines of prose are hard to read.
const WIDEST_PROSE: usize = 120;

/// The terminal's columns.
pub fn width() -> usize {
    Term::stdout().size_checked().map_or(80, |(_, columns)| usize::from(columns)).max(20)
}

pub fn prose_width() -> usize {
    width().min(WIDEST_PROSE)
}

pub fn render(context: &Context, blocks: Vec<Block>) -> String {
    let (width, prose_width) = (width(), prose_width());
    let render = |block: Block| match block {
        Block::Text(text) => theme::text(&text::printable(&text), prose_width),
        Block::Verbatim(text) => text::printable(&text).into_owned(),
        Block::Markdown(text) => markdown::render(&text, prose_width),
        Block::Diff(text) => theme::diff(&text::printable(&text)),
        Block::Table(table) => theme::table(&table.to_text(width)),
        Block::Excerpt { path, line, most_lines } => {
            excerpt(context, &path, line, most_lines, width).unwrap_or_default()
        }
    };
    blocks.into_iter().map(render).collect()
}

/// Highlighted lines of a file, with their numbers.
fn excerpt(
    context: &Context,
    path: &RepoPath,
    line: u32,
    most_lines: u32,
    width: usize,
) -> Option<String> {
    let source = context.code.source(path)?;
    let (first, code) = source.excerpt(line, most_lines)?;
    let code = text::printable(code).replace('\t', "    ");
    let numbered = |(spans, number): (&Vec<highlight::Span>, u32)| {
        let line = format!("{} {}", style(format!("{number:>5} │")).dim(), theme::code(spans));
        format!("{}\n", console::truncate_str(&line, width, "…"))
    };
    let lines = highlight::lines(source.language(), &code);
    let mut shown: String = lines.iter().zip(first..).map(numbered).collect();
    let last = source.outline.at_line(line)?.last_line;
    if let Some(more @ 1..) = (last + 1).checked_sub(first + most_lines) {
        let mark = format!("      … {}", text::counted(more as usize, "more line"));
        shown += &format!("{}\n", style(mark).dim());
    }
    Some(shown + "\n")
}
