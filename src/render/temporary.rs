// TEMPORARY: this whole file.
#![allow(dead_code)]

use serde_json::Value;

use super::{quality, reason, record};
use crate::base::{Time, json};
use crate::recall::quality::Quality;
use crate::recall::{Reason, Recalled};
use crate::store::Record;

impl Recalled {
    // TEMPORARY: use `render::record::caption`.
    pub fn caption(&self) -> String {
        record::caption(self)
    }

    // TEMPORARY: use `render::record::text`, or `full_text` in place of `usize::MAX`.
    pub fn to_text(&self, limit: usize) -> String {
        if limit == usize::MAX { record::full_text(self) } else { record::text(self, limit) }
    }
}

impl<'a> Quality<'a> {
    // TEMPORARY: use `Quality::new`.
    pub fn of(records: impl Iterator<Item = (&'a Record, bool)>, now: Time) -> Self {
        Self::new(records, now)
    }

    // TEMPORARY: use `render::quality::issues`.
    pub fn issues(&self) -> Value {
        json::value(quality::issues(self))
    }

    // TEMPORARY: use `render::quality::BriefReport::new`.
    pub fn to_brief_json(&self) -> Value {
        json::value(quality::BriefReport::new(self))
    }

    // TEMPORARY: use `render::quality::FullReport::new`.
    pub fn to_json(&self) -> Value {
        json::value(quality::FullReport::new(self))
    }
}

// TEMPORARY: for the `reasons` fields of `Match` and `Hint`.
impl std::fmt::Display for Reason {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&reason::joined(std::slice::from_ref(self)))
    }
}
