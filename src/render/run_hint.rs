//! What `run` and `observe` print about the failures of a command.

use std::fmt::Write;

use super::record;
use crate::anchor::State;
use crate::base::text;
use crate::base::text::counted;
use crate::recall::Recalled;
use crate::store::{Fix, Status};

/// How much of any one text is printed.
const TEXT_BYTES: usize = 160;

/// The reply of `observe`: what it recorded and resolved, then the hint.
pub fn observed(recorded: &[Recalled], resolved: &[Recalled], seen_before: &[Recalled]) -> String {
    let mut out = String::new();
    for (label, records) in [("Recorded", recorded), ("Resolved", resolved)] {
        for recalled in records {
            let _ = write!(out, "{label}: {}", record::text(recalled, TEXT_BYTES));
        }
    }
    out += &text(seen_before);
    if out.is_empty() { "Nothing to record.\n".into() } else { out }
}

/// The hint after a command fails in a known way: at most three lines on the first known failure.
pub fn text(seen_before: &[Recalled]) -> String {
    let Some((known, others)) = seen_before.split_first() else { return String::new() };
    let record = &known.record;
    let more =
        if others.is_empty() { String::new() } else { format!(" (and {} more)", others.len()) };
    let summary = text::line(&record.latest.summary, TEXT_BYTES);
    let times = counted(record.occurrences, "time");
    let age = record.last_seen.ago(known.now);
    let mut lines = vec![format!("seen before ({times}, last {age}): {summary}{more}")];
    if known.status == Some(Status::Flaky) {
        lines.push("flaky: it has passed with no change to its code".into());
    } else if let Some(fix) = &record.fix {
        let moved = moved_to(known, fix).unwrap_or_default();
        lines.push(format!("fix: {}{moved}", text::line(&fix.summary, TEXT_BYTES)));
        let added = fix.excerpt.lines().find(|line| line.starts_with('+'));
        let added = added.map(|line| format!("{line}  ")).unwrap_or_default();
        lines.push(format!("{added}(aictx memory show {})", record.id));
    }
    lines.iter().map(|line| format!("aictx: {}\n", text::printable(line))).collect()
}

/// Says where the fixed code is now, if it has moved since the fix.
fn moved_to(known: &Recalled, fix: &Fix) -> Option<String> {
    let anchor = known.record.latest.anchors.first()?;
    let place = known.places.first()?;
    if !fix.is_at(&anchor.path, anchor.symbol.as_deref()) || place.state != State::Moved {
        return None;
    }
    Some(format!(", now {} in {}", place.symbol.as_deref().unwrap_or("the file"), place.path))
}
