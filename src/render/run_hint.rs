//! What `run` and `observe` print about the failures of a command.

use std::fmt::Write;

use itertools::Itertools;

use super::record;
use crate::anchor::State;
use crate::base::text;
use crate::base::text::counted;
use crate::recall::{Recalled, Undone};
use crate::store::{Fix, Status};

/// How much of any one text is printed.
const TEXT_BYTES: usize = 160;

/// The reply of `observe`: what it recorded and resolved, then the hint.
pub fn observed(recorded: &[Recalled], resolved: &[Recalled], hint: &str) -> String {
    let mut out = String::new();
    for (label, records) in [("Recorded", recorded), ("Resolved", resolved)] {
        for recalled in records {
            let _ = write!(out, "{label}: {}", record::text(recalled, TEXT_BYTES));
        }
    }
    out += hint;
    if out.is_empty() { "Nothing to record.\n".into() } else { out }
}

/// The hint after a command fails in a known way: a few lines on the first known failure, or on the
/// commit whose fix the failing code undoes.
pub fn text(seen_before: &[Recalled], undone: Option<&Undone>) -> String {
    let lines = match (seen_before.first(), undone) {
        (Some(known), _) if known.record.fix_anchor().is_some() || undone.is_none() => {
            let incidents = seen_before.iter().unique_by(|it| it.record.item_key());
            known_failure(known, incidents.count() - 1)
        }
        (_, Some(Undone { symbol, words, commit, .. })) => {
            vec![format!(
                "the edit of {symbol} undoes a fix: {} ({commit:.8})",
                text::line(words, TEXT_BYTES)
            )]
        }
        _ => Vec::new(),
    };
    lines.iter().map(|line| format!("aictx: {}\n", text::printable(line))).collect()
}

fn known_failure(known: &Recalled, others: usize) -> Vec<String> {
    let record = &known.record;
    let more = if others == 0 { String::new() } else { format!(" (and {others} more)") };
    let summary = text::line(&record.latest.summary, TEXT_BYTES);
    let times = counted(record.occurrences, "time");
    let age = record.last_seen.ago(known.now);
    let mut lines = vec![format!("seen before ({times}, last {age}): {summary}{more}")];
    if known.status == Some(Status::Flaky) {
        lines.push("flaky: it has passed with no change to its code".into());
    } else if let Some(fix) = &record.fix {
        let place = place_of(known, fix).unwrap_or_default();
        lines.push(format!("fix: {}{place}", text::line(&fix.summary, TEXT_BYTES)));
        let line = record::key_line(&fix.excerpt);
        lines.push(format!("{line}  (aictx memory show {})", record.id).trim_start().into());
    }
    let attempt = record.attempts.first().map(record::attempt);
    lines.extend(
        attempt.map(|it| format!("tried and taken back: {}", text::line(&it, 2 * TEXT_BYTES))),
    );
    lines
}

/// Says where the fixed code is, unless the fix's own words do and it has not moved.
fn place_of(known: &Recalled, fix: &Fix) -> Option<String> {
    let anchor = known.record.fix_anchor()?;
    let is_first = known.record.latest.anchors.first() == Some(anchor);
    let place = known.places.first().filter(|place| is_first && !place.is_lost())?;
    let name = place.symbol.as_deref().unwrap_or("the file");
    match place.state {
        State::Moved => Some(format!(", now {name} in {}", place.path)),
        _ => fix.is_worded().then(|| format!(" ({name} in {})", place.path)),
    }
}
