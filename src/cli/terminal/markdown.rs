//! Markdown, such as an agent's answer. A link shows its target, and HTML stays text.

use console::{Style, style};
use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use super::{theme, wrapped};
use crate::base::text;
use crate::map::highlight;
use crate::map::language::Language;

#[derive(Default)]
struct Page<'a> {
    out: String,
    width: usize,
    /// The line that is being put together.
    line: String,
    open: Vec<Tag<'a>>,
    /// For each open list, the number of its next item, if it has numbers.
    lists: Vec<Option<u64>>,
    bullet: String,
}

pub fn render(source: &str, width: usize) -> String {
    let source = text::printable(source);
    let mut page = Page { width, ..Page::default() };
    Parser::new_ext(&source, Options::ENABLE_TASKLISTS).for_each(|event| page.take(event));
    page.end_line();
    page.out.trim_end().to_owned() + "\n"
}

impl<'a> Page<'a> {
    fn take(&mut self, event: Event<'a>) {
        match event {
            Event::Start(tag) => self.begin(tag),
            Event::End(end) => self.end(end),
            Event::Text(text) if matches!(self.open.last(), Some(Tag::CodeBlock(_))) => {
                self.line += &text::printable(&text)
            }
            Event::Text(text) | Event::InlineHtml(text) | Event::Html(text) => {
                self.write(&text, self.look())
            }
            Event::Code(code) => self.write(&code, self.look().cyan()),
            // A table's rows are lines of a paragraph here.
            Event::SoftBreak if !self.line.contains('|') => self.line.push(' '),
            Event::SoftBreak | Event::HardBreak => self.end_line(),
            Event::TaskListMarker(is_done) => self.line += if is_done { "[x] " } else { "[ ] " },
            Event::Rule => self.out += &format!("{}\n\n", style("─".repeat(self.width)).dim()),
            _ => {}
        }
    }

    /// Entities may stand for control characters, so the text is cleaned again.
    fn write(&mut self, text: &str, look: Style) {
        self.line += &look.apply_to(text::printable(text)).to_string();
    }

    fn look(&self) -> Style {
        self.open.iter().fold(Style::new(), |look, tag| match tag {
            Tag::Heading { .. } => look.bold().magenta(),
            Tag::Strong => look.bold(),
            Tag::Emphasis => look.italic(),
            Tag::Link { .. } => look.underlined(),
            _ => look,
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
            Tag::CodeBlock(_) => self.end_line(),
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
            Some(Tag::Strong | Tag::Emphasis) => {}
            _ => self.end_line(),
        }
        self.open.pop();
        self.lists.pop_if(|_| matches!(end, TagEnd::List(_)));
        if self.open.is_empty() {
            self.out.push('\n');
        }
    }

    fn end_line(&mut self) {
        if self.line.is_empty() {
            return;
        }
        let quotes = self.open.iter().filter(|tag| matches!(tag, Tag::BlockQuote(_))).count();
        let margin =
            "│ ".repeat(quotes.min(8)) + &"  ".repeat(self.lists.len().min(8).saturating_sub(1));
        let (bullet, line) = (std::mem::take(&mut self.bullet), std::mem::take(&mut self.line));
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
    fn lays_out_lists_code_and_links_and_obeys_nothing() {
        let source = "# Plan\n\n1. Keep the **sign** of every amount\n   - see [it](a.py)\n2. `x`&#27;[2J\n\n```python\nx = 1\n```\n\n> <b>so</b>";
        let page = render(source, 24);
        assert!(!page.contains("\x1b[2J"));
        assert_eq!(
            console::strip_ansi_codes(&page),
            "Plan\n\n1. Keep the sign of\n   every amount\n  • see it (a.py)\n2. x[2J\n\n    x = 1\n\n│ <b>so</b>\n"
        );
    }
}
