//! What an operation answers with.

use serde_json::Value;

use super::block::{Block, Table};

pub trait Reply: Send {
    fn json(&self) -> Value;

    /// For a person. It may hold a record's text as it is; the terminal's front door cleans it.
    fn text(&self) -> String;

    /// For a terminal, which knows its width and has colours.
    fn blocks(&self) -> Vec<Block> {
        vec![Block::Text(self.text())]
    }

    /// What a person should know besides the answer.
    fn warnings(&self) -> &[String] {
        &[]
    }

    /// What a command exits with. It is not 0 where the answer is that something is wrong.
    fn status(&self) -> u8 {
        0
    }

    /// Whether nothing was done, for want of the parameter `yes`.
    fn needs_yes(&self) -> bool {
        false
    }
}

/// A reply that is cheap to render both ways.
#[derive(Default)]
pub struct Plain {
    pub(super) json: Value,
    pub(super) text: String,
    /// Where a terminal shows more than the text.
    pub(super) blocks: Vec<Block>,
    pub(super) warnings: Vec<String>,
    pub(super) status: u8,
    pub(super) needs_yes: bool,
}

impl Plain {
    pub(super) fn new(json: Value, text: String) -> Self {
        Self { json, text, ..Self::default() }
    }

    /// `if_empty` stands in for a table with no rows.
    pub(super) fn table(json: Value, table: Table, if_empty: &str) -> Self {
        if table.rows.is_empty() {
            return Self::new(json, format!("{if_empty}\n"));
        }
        Self {
            text: table.to_text(usize::MAX),
            blocks: vec![Block::Table(table)],
            json,
            ..Self::default()
        }
    }

    pub(super) fn push(&mut self, block: Block) {
        if self.blocks.is_empty() {
            self.blocks.push(Block::Text(self.text.clone()));
        }
        self.text += &block.to_text();
        self.blocks.push(block);
    }

    /// For a command that prints JSON with or without `--json`.
    pub(super) fn json(json: Value) -> Self {
        let text = format!("{json}\n");
        Self { blocks: vec![Block::Verbatim(text.clone())], text, json, ..Self::default() }
    }
}

impl Reply for Plain {
    fn json(&self) -> Value {
        self.json.clone()
    }

    fn text(&self) -> String {
        self.text.clone()
    }

    fn blocks(&self) -> Vec<Block> {
        if self.blocks.is_empty() { vec![Block::Text(self.text())] } else { self.blocks.clone() }
    }

    fn warnings(&self) -> &[String] {
        &self.warnings
    }

    fn status(&self) -> u8 {
        self.status
    }

    fn needs_yes(&self) -> bool {
        self.needs_yes
    }
}
