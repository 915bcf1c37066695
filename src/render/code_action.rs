//! The titles of an editor's code actions.

use crate::base::text;
use crate::base::text::counted;
use crate::store::Record;

const SYMBOL_BYTES: usize = 60;
const SUMMARY_BYTES: usize = 48;

/// `symbol` is `None` for the records of a whole file.
pub fn show(symbol: Option<&str>) -> String {
    let subject = text::line(symbol.unwrap_or("this file"), SYMBOL_BYTES);
    format!("aictx: Show the records of {subject}")
}

/// `failures` is how many records the action is for: those of the record's incident.
pub fn resolve(record: &Record, failures: usize) -> String {
    on_record("Resolve", record, failures)
}

pub fn forget(record: &Record, failures: usize) -> String {
    on_record("Forget", record, failures)
}

fn on_record(verb: &str, record: &Record, failures: usize) -> String {
    let summary = text::line(&record.latest.summary, SUMMARY_BYTES);
    let subject =
        if failures > 1 { counted(failures, "failure") } else { record.latest.kind.name().into() };
    format!("aictx: {verb} {subject} “{summary}”")
}
