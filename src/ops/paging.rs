//! One page of a list of records.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Reply;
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
    offset: usize,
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

    pub fn load_page(&self, context: &Context, keys: &[Key]) -> Result<Page> {
        Ok(Page {
            records: recall::load(context, self.cut(keys.iter()))?,
            total: keys.len(),
            warnings: context.store.problems()?.iter().map(ToString::to_string).collect(),
            offset: self.offset,
        })
    }
}

impl Reply for Page {
    fn text(&self) -> String {
        let text = |recalled| render::record::text(recalled, limits::ECHO);
        let mut parts: Vec<String> = self.records.iter().map(text).collect();
        let end = self.offset.saturating_add(self.records.len());
        if self.total == 0 {
            parts.push("No records.\n".into());
        } else if self.records.is_empty() || end < self.total {
            parts.push(format!(
                "{} of {} shown; --offset and --limit choose which\n",
                self.records.len(),
                self.total
            ));
        }
        parts.join("\n")
    }

    fn warnings(&self) -> &[String] {
        &self.warnings
    }
}
