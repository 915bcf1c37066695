//! One page of a list of records.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Reply;
use super::block::{Block, Table};
use super::reply::Output;
use crate::base::{Result, limits};
use crate::recall::Recalled;
use crate::store::Key;
use crate::workspace::Context;
use crate::{recall, render};

const DEFAULT_LIMIT: usize = 50;

// The parameters that choose a page, which every request for a list includes. This is not a doc
// comment, because that would become part of their schemas.
#[derive(Default, Deserialize, JsonSchema)]
pub struct Paging {
    /// The most to list [default: 50]
    limit: Option<usize>,
    /// How many to skip
    #[serde(default)]
    pub offset: usize,
}

/// The records of one page, and how many there are on all pages.
#[derive(Serialize)]
pub struct Page {
    records: Vec<Recalled>,
    total: usize,
    /// What could not be read, such as lines of the store.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<String>,
    #[serde(skip)]
    offset: usize,
}

impl Page {
    pub fn warn(&mut self, warning: String) {
        self.warnings.push(warning);
    }
}

impl Paging {
    /// The items that are on the page.
    pub fn cut<I: Iterator>(&self, items: I) -> std::iter::Take<std::iter::Skip<I>> {
        items.skip(self.offset).take(self.limit.unwrap_or(DEFAULT_LIMIT))
    }

    /// A page of a table, with a line that says so if there are other rows.
    pub fn table<T: Serialize>(
        &self,
        data: T,
        table: Table,
        total: usize,
        if_none: &str,
    ) -> Output<T> {
        let shown = table.rows.len();
        match more(shown, total, self.offset) {
            Some(line) if shown == 0 => Output::new(data, line),
            Some(line) => {
                let mut reply = Output::table(data, table, if_none);
                reply.push(Block::Text(line));
                reply
            }
            None => Output::table(data, table, if_none),
        }
    }

    pub fn load_page(&self, context: &Context, keys: &[Key]) -> Result<Page> {
        Ok(Page {
            records: recall::load(context, self.cut(keys.iter()))?,
            total: keys.len(),
            warnings: context.store.problems()?.iter().map(ToString::to_string).collect(),
            offset: self.offset,
        })
    }
}

/// The line that says that a list goes on, or has ended before this page.
pub fn more(shown: usize, total: usize, offset: usize) -> Option<String> {
    let is_partial = total > 0 && (shown == 0 || offset.saturating_add(shown) < total);
    is_partial
        .then(|| format!("{shown} of {total} shown; use --offset and --limit to see others\n"))
}

impl Reply for Page {
    fn text(&self) -> String {
        let text = |recalled| render::record::text(recalled, limits::ECHO);
        let mut parts: Vec<String> = self.records.iter().map(text).collect();
        if self.total == 0 {
            parts.push("No records.\n".into());
        }
        parts.extend(more(self.records.len(), self.total, self.offset));
        parts.join("\n")
    }

    fn warnings(&self) -> &[String] {
        &self.warnings
    }
}
