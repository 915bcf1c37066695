//! The reply of an operation: JSON for programs, and text for people.

use serde::Serialize;
use serde_json::Value;

use super::block::{Block, Table};

/// The JSON of a reply, which is whatever its `Serialize` writes.
pub trait Json {
    fn json(&self) -> Value;
}

impl<T: Serialize> Json for T {
    fn json(&self) -> Value {
        crate::base::json::value(self)
    }
}

/// The result of an operation, in each form that a front door may ask for.
pub trait Reply: Json + Send {
    /// The reply as plain text. It may hold a record's text unchanged; `cli` removes any control
    /// characters.
    fn text(&self) -> String;

    /// The reply for a terminal, which wraps and colours each block.
    fn blocks(&self) -> Vec<Block> {
        vec![Block::Text(self.text())]
    }

    /// Messages for standard error. They are not printed with `--json`.
    fn warnings(&self) -> &[String] {
        &[]
    }

    /// The command's exit status. It is not 0 if the reply reports that something is wrong.
    fn status(&self) -> u8 {
        0
    }

    /// Whether the operation did nothing because it needs the parameter `yes`.
    fn needs_yes(&self) -> bool {
        false
    }
}

/// A reply whose text is cheap to make, and so is made at once. It serializes as `data` alone.
#[derive(Serialize)]
#[serde(transparent)]
pub struct Output<T> {
    pub data: T,
    #[serde(skip)]
    pub(super) text: String,
    /// What a terminal shows. If this is empty, it shows `text`.
    #[serde(skip)]
    pub(super) blocks: Vec<Block>,
    #[serde(skip)]
    pub(super) warnings: Vec<String>,
    #[serde(skip)]
    pub(super) status: u8,
    #[serde(skip)]
    pub(super) needs_yes: bool,
}

impl<T: Serialize> Output<T> {
    pub(super) fn new(data: T, text: String) -> Self {
        Self { data, text, blocks: Vec::new(), warnings: Vec::new(), status: 0, needs_yes: false }
    }

    /// `if_empty` is printed in place of a table with no rows.
    pub fn table(data: T, table: Table, if_empty: &str) -> Self {
        if table.rows.is_empty() {
            return Self::new(data, format!("{if_empty}\n"));
        }
        let text = table.to_text(usize::MAX);
        Self { blocks: vec![Block::Table(table)], ..Self::new(data, text) }
    }

    /// Adds a block after the text.
    pub(super) fn push(&mut self, block: Block) {
        if self.blocks.is_empty() {
            self.blocks.push(Block::Text(self.text.clone()));
        }
        self.text += &block.to_text();
        self.blocks.push(block);
    }

    /// For a command that prints JSON with or without `--json`.
    pub fn as_json(data: T) -> Self {
        let text = format!("{}\n", data.json());
        Self { blocks: vec![Block::Verbatim(text.clone())], ..Self::new(data, text) }
    }
}

impl<T: Serialize + Send> Reply for Output<T> {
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
