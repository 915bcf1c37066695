//! One page of a list of records.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Reply;
use crate::base::{Result, limits};
use crate::recall::{Recalled, listing};
use crate::store::Key;
use crate::workspace::Context;

#[derive(Default, Deserialize, JsonSchema)]
pub struct Paging {
    /// The most to list [default: 50]
    limit: Option<usize>,
    /// How many to skip
    #[serde(default)]
    offset: usize,
}

pub struct Page {
    records: Vec<Recalled>,
    offset: usize,
    total: usize,
    warnings: Vec<String>,
}

impl Paging {
    pub fn cut<I: Iterator>(&self, items: I) -> std::iter::Take<std::iter::Skip<I>> {
        items.skip(self.offset).take(self.limit.unwrap_or(50))
    }

    pub fn of(&self, context: &Context, keys: &[Key]) -> Result<Page> {
        Ok(Page {
            records: listing::recalled(context, self.cut(keys.iter()))?,
            offset: self.offset,
            total: keys.len(),
            warnings: context.store.problems()?.iter().map(ToString::to_string).collect(),
        })
    }
}

// TEMPORARY: derive it.
impl serde::Serialize for Page {
    fn serialize<S: serde::Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let json: Value = {
            let mut page = json!({"records": self.records, "total": self.total});
            if !self.warnings.is_empty() {
                page["warnings"] = json!(self.warnings);
            }
            page
        };
        json.serialize(out)
    }
}

impl Reply for Page {
    fn text(&self) -> String {
        let mut parts: Vec<String> =
            self.records.iter().map(|record| record.to_text(limits::ECHO)).collect();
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
