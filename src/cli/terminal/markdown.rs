//! Lays out Markdown, such as an agent's answer, for a terminal. A link is shown with its target,
//! and HTML is shown as text.

use console::{Style, style};
use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use super::theme;
use super::wrap::wrapped;
use crate::base::text;
use crate::map::syntax::highlight;
use crate::map::syntax::language::Language;
use crate::ops::block::Table;

/// The output so far, and the state of the elements that are still open.
#[derive(Default)]
struct Page<'a> {
    out: String,
    width: usize,
    /// Whether each line of a paragraph stays a line.
    keeps_lines: bool,
    /// The line that is being put together.
    line: String,
    open: Vec<Tag<'a>>,
    /// For each open list, the number of its next item, if it has numbers.
    lists: Vec<Option<u64>>,
    bullet: String,
    /// The rows of the open table, with its head first.
    rows: Vec<Vec<String>>,
}

const OPTIONS: Options = Options::ENABLE_TASKLISTS.union(Options::ENABLE_TABLES);

/// The start of a text that is still being written, up to the last block, which may yet grow.
pub fn complete_blocks(source: &str) -> &str {
    let line_start = |at: usize| source[..at].rfind('\n').map_or(0, |end| end + 1);
    // Half a line may look like the start of a block, as `1` does in a list.
    let lines = &source[..line_start(source.len())];
    let mut last = 0..0;
    for (_, span) in Parser::new_ext(lines, OPTIONS).into_offset_iter() {
        if span.start >= last.end && !span.is_empty() {
            last = span;
        }
    }
    &source[..line_start(last.start)]
}

pub fn render(source: &str, width: usize) -> String {
    lay_out(source, width, false)
}

/// The same for a message in a chat, which may be a log or a poem as well as prose.
pub fn render_message(source: &str, width: usize) -> String {
    lay_out(source, width, true)
}

fn lay_out(source: &str, width: usize, keeps_lines: bool) -> String {
    let source = text::printable(source);
    let mut page = Page { width, keeps_lines, ..Page::default() };
    let parser = Parser::new_ext(&source, OPTIONS);
    for (event, span) in parser.into_offset_iter() {
        // In text about code, `__init__` is a name and `a*b*c` is a product.
        let is_name = source[span.clone()].starts_with("__") && !source[span.clone()].contains(' ');
        let is_product = source[..span.start].ends_with(|c: char| c.is_ascii_alphanumeric());
        page.handle(match event {
            Event::Start(Tag::Strong) | Event::End(TagEnd::Strong) if is_name => {
                Event::Text("__".into())
            }
            Event::Start(Tag::Emphasis) | Event::End(TagEnd::Emphasis) if is_product => {
                Event::Text("*".into())
            }
            event => event,
        });
    }
    page.end_line();
    page.out.trim_end().to_owned() + "\n"
}

impl<'a> Page<'a> {
    fn handle(&mut self, event: Event<'a>) {
        match event {
            Event::Start(tag) => self.begin(tag),
            Event::End(end) => self.end(end),
            Event::Text(text) if matches!(self.open.last(), Some(Tag::CodeBlock(_))) => {
                self.line += &text::printable(&text)
            }
            Event::Text(text) | Event::InlineHtml(text) | Event::Html(text) => {
                self.write(&text, self.current_style())
            }
            Event::Code(code) => self.write(&code, self.current_style().cyan()),
            Event::SoftBreak if self.keeps_lines => self.end_line(),
            Event::SoftBreak => self.line.push(' '),
            Event::HardBreak => self.end_line(),
            Event::TaskListMarker(is_done) => self.line += if is_done { "[x] " } else { "[ ] " },
            Event::Rule => self.out += &format!("{}\n\n", style("─".repeat(self.width)).dim()),
            _ => {}
        }
    }

    /// Entities may stand for control characters, so the text is cleaned again.
    fn write(&mut self, text: &str, style: Style) {
        self.line += &style.apply_to(text::printable(text).replace('\t', "    ")).to_string();
    }

    fn current_style(&self) -> Style {
        self.open.iter().fold(Style::new(), |style, tag| match tag {
            Tag::Heading { .. } => style.bold().magenta(),
            Tag::Strong | Tag::TableHead => style.bold(),
            Tag::Emphasis => style.italic(),
            Tag::Link { .. } => style.underlined(),
            _ => style,
        })
    }

    fn begin(&mut self, tag: Tag<'a>) {
        match &tag {
            Tag::List(first) => {
                self.end_line();
                self.lists.push(*first);
            }
            Tag::Item => {
                let number =
                    self.lists.last_mut().and_then(|next| next.replace(next.as_ref()? + 1));
                self.bullet = number.map_or("• ".into(), |number| format!("{number}. "));
            }
            Tag::CodeBlock(_) | Tag::Table(_) => self.end_line(),
            Tag::TableHead | Tag::TableRow => self.rows.push(Vec::new()),
            _ => {}
        }
        self.open.push(tag);
    }

    fn end(&mut self, end: TagEnd) {
        match self.open.last() {
            Some(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                self.write(&format!(" ({dest_url})"), Style::new().dim())
            }
            Some(Tag::CodeBlock(kind)) => {
                let name = if let CodeBlockKind::Fenced(name) = kind { name } else { "" };
                let code = std::mem::take(&mut self.line);
                let lines = highlight::lines(Language::called(name), &code);
                self.out.extend(lines.iter().map(|spans| format!("    {}\n", theme::code(spans))));
            }
            Some(Tag::TableCell) => {
                if let Some(row) = self.rows.last_mut() {
                    row.push(std::mem::take(&mut self.line));
                }
            }
            Some(Tag::Table(_)) => self.end_table(),
            Some(Tag::Strong | Tag::Emphasis) => {}
            _ => self.end_line(),
        }
        self.open.pop();
        self.lists.pop_if(|_| matches!(end, TagEnd::List(_)));
        if self.open.is_empty() {
            self.out.push('\n');
        }
    }

    /// A table that is too wide becomes a list, because no part of an answer may be cut.
    fn end_table(&mut self) {
        let mut rows = std::mem::take(&mut self.rows).into_iter();
        let table = Table { head: rows.next().unwrap_or_default(), rows: rows.collect() };
        let aligned = table.to_text(usize::MAX);
        if aligned.lines().all(|line| console::measure_text_width(line) <= self.width) {
            self.out += &aligned;
            return;
        }
        for (column, (name, cell)) in
            table.rows.iter().flat_map(|row| table.head.iter().zip(row).enumerate())
        {
            let bullet = if column == 0 { "•" } else { " " };
            self.out += &wrapped(&format!("{bullet} {name}: {cell}"), "    ", self.width);
        }
    }

    fn end_line(&mut self) {
        if self.line.is_empty() {
            return;
        }
        let quotes = self.open.iter().filter(|tag| matches!(tag, Tag::BlockQuote(_))).count();
        let margin =
            "│ ".repeat(quotes.min(8)) + &"  ".repeat(self.lists.len().min(8).saturating_sub(1));
        let bullet = std::mem::take(&mut self.bullet);
        let line = std::mem::take(&mut self.line);
        let hanging =
            " ".repeat(if self.lists.is_empty() { 0 } else { bullet.chars().count().max(2) });
        let start = if bullet.is_empty() { &hanging } else { &bullet };
        self.out +=
            &wrapped(&format!("{margin}{start}{line}"), &format!("{margin}{hanging}"), self.width);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lays_out_lists_code_and_links_and_drops_control_characters() {
        let source = "# Plan\n\n1. Keep the **sign** of every amount\n   - see [it](a.py)\n2. `x`&#27;[2J\n\n```python\nx = 1\n```\n\n> <b>so</b>";
        let page = render(source, 24);
        assert!(!page.contains("\x1b[2J"));
        assert_eq!(
            console::strip_ansi_codes(&page),
            "Plan\n\n1. Keep the sign of\n   every amount\n  • see it (a.py)\n2. x[2J\n\n    x = 1\n\n│ <b>so</b>\n"
        );
    }

    #[test]
    fn a_text_that_comes_in_pieces_is_laid_out_like_the_whole() {
        let source = "# Plan\n\nFirst\nthis.\n\n1. one\n\n2. two\n\n```python\nx = 1\n\ny = 2\n```\n\n| a | b |\n|-|-|\n| é | 2 |\n\n    code\n\n---\n\nEnd\n";
        let (mut growing, mut pages) = (String::new(), Vec::new());
        for letter in source.chars() {
            growing.push(letter);
            let complete: String = growing.drain(..complete_blocks(&growing).len()).collect();
            pages.extend((!complete.is_empty()).then(|| render(&complete, 40)));
        }
        pages.push(render(&growing, 40));
        assert_eq!((pages.len(), pages.join("\n")), (8, render(source, 40)));
    }

    #[test]
    fn a_message_keeps_its_lines_and_its_products() {
        let page = render_message("a*b*c is *so*\nnext", 40);
        assert_eq!(console::strip_ansi_codes(&page), "a*b*c is so\nnext\n");
    }

    #[test]
    fn keeps_names_and_all_of_a_table() {
        let source = "| File | Why |\n|-|-|\n| a/__init__.py | empty |\n| b |\n";
        let shown = |width| console::strip_ansi_codes(&render(source, width)).into_owned();
        assert_eq!(
            shown(40).split_whitespace().collect::<Vec<_>>(),
            ["File", "Why", "a/__init__.py", "empty", "b"]
        );
        assert!(shown(40).starts_with("File           Why"));
        assert!(shown(16).contains("a/__init__.py\n  Why: empty\n• File: b"));
    }
}
