//! A few lines of a diff, to keep with a fix.

use super::compare::hunks;
use crate::base::{redact, text};

const EXCERPT_LINES: usize = 12;
const EXCERPT_LINE_BYTES: usize = 160;

/// The removed and added lines within some zero-based lines of the new text.
pub fn excerpt(old: &str, new: &str, within: std::ops::Range<u32>) -> String {
    // The old text may be a redacted copy, and a secret must not show as a difference.
    let old = redact::text(old);
    let new = redact::text(new);
    let [before, after] = [&old, &new].map(|text| text.lines().collect::<Vec<_>>());
    let mut lines: Vec<(char, &str)> = Vec::new();
    for (removed, added) in hunks(&old, &new)
        .into_iter()
        .filter(|(_, a)| a.start <= within.end && a.end >= within.start)
    {
        lines.extend(removed.take(EXCERPT_LINES / 2).map(|line| ('-', before[line as usize])));
        lines.extend(
            added.filter(|line| within.contains(line)).map(|line| ('+', after[line as usize])),
        );
    }
    lines.retain(|(_, line)| !line.trim().is_empty());
    lines.truncate(EXCERPT_LINES);
    let indent = lines
        .iter()
        .map(|(_, line)| line.len() - line.trim_start_matches([' ', '\t']).len())
        .min()
        .unwrap_or(0);
    let shown = lines
        .iter()
        .map(|(sign, line)| text::cut(&format!("{sign} {}", &line[indent..]), EXCERPT_LINE_BYTES));
    shown.collect::<Vec<_>>().join("\n")
}
