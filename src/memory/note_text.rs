//! Splits a Markdown file of notes into entries: its paragraphs and the items of its lists.

use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser, Tag};
use sha2::{Digest, Sha256};

use crate::base::hash;

/// The start of the SHA-256 of each line of the files that the Python tool's `init` writes. They
/// are about that tool, and not about the repository.
const TEMPLATE_LINES: [&str; 4] = ["299603f0ab75", "e0e09247eab3", "47ddd321c257", "8ae3942734c1"];
/// A paragraph of no more words than this, before a list, is that list's label.
const LABEL_WORDS: usize = 4;

/// One thing that a file says.
#[derive(Debug, PartialEq)]
pub struct Entry {
    pub text: String,
    /// The nearest heading above it.
    pub heading: String,
}

#[derive(Clone, Copy, PartialEq)]
enum Block {
    Heading,
    Paragraph,
    Item,
    /// Code, a table or a quotation, which belongs to the entry before it.
    Attached,
    FrontMatter,
}

/// The entries of a file, and the `tags` of its front matter.
pub fn parse(text: &str) -> (Vec<Entry>, String) {
    let blocks = blocks(text);
    let (mut heading, mut label, mut tags) = (String::new(), String::new(), String::new());
    let mut entries: Vec<Entry> = Vec::new();
    for (index, (block, range)) in blocks.iter().enumerate() {
        let source = text[range.clone()].trim();
        let is_before_list = blocks.get(index + 1).is_some_and(|(next, _)| *next == Block::Item);
        if *block != Block::Item {
            label.clear();
        }
        let text = match block {
            Block::FrontMatter => {
                let found = source.lines().find_map(|line| line.strip_prefix("tags:"));
                tags = found.unwrap_or_default().trim().into();
                continue;
            }
            Block::Heading => {
                heading = source.lines().next().unwrap_or_default().trim_matches(['#', ' ']).into();
                continue;
            }
            Block::Paragraph if is_before_list && is_label(source) => {
                label = format!("{}: ", one_line(source).trim_end_matches(':'));
                continue;
            }
            Block::Paragraph => one_line(source),
            Block::Item => match source.split_once(char::is_whitespace).map_or("", |it| it.1) {
                item if item.contains("```") || item.contains("-|") => item.into(),
                item => one_line(item),
            },
            Block::Attached => match entries.last_mut().filter(|last| last.heading == heading) {
                Some(last) => {
                    last.text += &format!("\n{source}");
                    continue;
                }
                None => source.into(),
            },
        };
        if text.contains(char::is_alphanumeric) && !is_from_template(&text) {
            entries.push(Entry { text: format!("{label}{text}"), heading: heading.clone() });
        }
    }
    (entries, tags)
}

/// The blocks at the top level, with each item of a list as one.
fn blocks(text: &str) -> Vec<(Block, Range<usize>)> {
    let options = Options::ENABLE_YAML_STYLE_METADATA_BLOCKS | Options::ENABLE_TABLES;
    let mut blocks: Vec<(Block, Range<usize>)> = Vec::new();
    for (event, range) in Parser::new_ext(text, options).into_offset_iter() {
        let block = match event {
            // Markdown reads a label with an empty item below it as an underlined heading.
            Event::Start(Tag::Heading { .. })
                if text[range.clone()].trim_end().ends_with("\n-") =>
            {
                continue;
            }
            Event::Start(Tag::Heading { .. }) => Block::Heading,
            Event::Start(Tag::Paragraph) => Block::Paragraph,
            Event::Start(Tag::Item) => Block::Item,
            Event::Start(Tag::CodeBlock(_) | Tag::Table(_) | Tag::BlockQuote(_)) => Block::Attached,
            Event::Start(Tag::MetadataBlock(_)) => Block::FrontMatter,
            _ => continue,
        };
        if blocks.last().is_none_or(|(_, last)| last.end <= range.start) {
            blocks.push((block, range));
        }
    }
    blocks
}

fn is_label(paragraph: &str) -> bool {
    paragraph.ends_with(':')
        || (paragraph.split_whitespace().count() <= LABEL_WORDS && !paragraph.ends_with('.'))
}

fn one_line(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ")
}

fn is_from_template(line: &str) -> bool {
    let digest = hash::hex_of(&Sha256::digest(line));
    TEMPLATE_LINES.iter().any(|start| digest.starts_with(start))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_item_and_paragraph_is_an_entry_and_an_empty_form_is_none() {
        let text = "---\ntags: money, tax\n---\n\n# Cents\n\nAmounts are\nintegers.\n\n```\nint(x)\n```\n\n\
            Problem\n- \n\nInvariant\n- No floats\n  - even here\n- Round once\n\n## Tax\n\n1. Add it last\n";
        let (entries, tags) = parse(text);
        let entries = Vec::from_iter(entries.iter().map(|it| (&*it.heading, &*it.text)));
        assert_eq!(
            entries,
            [
                ("Cents", "Amounts are integers.\n```\nint(x)\n```"),
                ("Cents", "Invariant: No floats - even here"),
                ("Cents", "Invariant: Round once"),
                ("Tax", "Add it last"),
            ]
        );
        assert_eq!(tags, "money, tax");
    }
}
