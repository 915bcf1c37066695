//! The lines that are printed after a command fails in a way that is on record.

use crate::anchor::State;
use crate::base::text;
use crate::base::text::counted;
use crate::recall::Recalled;
use crate::store::Status;

pub const HINT_BYTES: usize = 160;

/// At most three lines on the known failure that helps most.
pub fn text(seen_before: &[Recalled]) -> String {
    let Some(known) = seen_before.first() else { return String::new() };
    let record = &known.record;
    let others = seen_before.len() - 1;
    let more = if others > 0 { format!(" (and {others} more)") } else { String::new() };
    let summary = text::line(&record.latest.summary, HINT_BYTES);
    let (times, age) = (counted(record.occurrences, "time"), record.last_seen.ago(known.now));
    let mut lines = vec![format!("seen before ({times}, last {age}): {summary}{more}")];
    match &record.fix {
        _ if known.status == Some(Status::Flaky) => {
            lines.push("flaky: it has passed with no change to its code".into())
        }
        Some(fix) => {
            let fixed =
                record.latest.anchors.first().filter(|a| fix.is_at(&a.path, a.symbol.as_deref()));
            let moved = fixed.and(known.places.first()).filter(|place| place.state == State::Moved);
            let now = moved.map(|place| {
                format!(", now {} in {}", place.symbol.as_deref().unwrap_or("the file"), place.path)
            });
            lines.push(format!(
                "fix: {}{}",
                text::line(&fix.summary, HINT_BYTES),
                now.unwrap_or_default()
            ));
            let added = fix
                .excerpt
                .lines()
                .find(|line| line.starts_with('+'))
                .map(|line| format!("{line}  "))
                .unwrap_or_default();
            lines.push(format!("{added}(aictx memory show {})", record.id));
        }
        None => {}
    }
    lines.iter().map(|line| format!("aictx: {}\n", text::printable(line))).collect()
}
