//! The titles of an editor's code actions.

use crate::base::text;
use crate::store::Record;

const SYMBOL_BYTES: usize = 60;
const SUMMARY_BYTES: usize = 48;

/// `symbol` is `None` for the records of a whole file.
pub fn show(symbol: Option<&str>) -> String {
    let subject = text::line(symbol.unwrap_or("this file"), SYMBOL_BYTES);
    format!("aictx: Show the records of {subject}")
}

pub fn resolve(record: &Record) -> String {
    on_record("Resolve", record)
}

pub fn forget(record: &Record) -> String {
    on_record("Forget", record)
}

fn on_record(verb: &str, record: &Record) -> String {
    let summary = text::line(&record.latest.summary, SUMMARY_BYTES);
    format!("aictx: {verb} {} “{summary}”", record.latest.kind.name())
}
