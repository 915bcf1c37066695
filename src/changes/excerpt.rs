//! A few lines of a diff, to keep with a fix.

use rustc_hash::FxHashSet;

use super::compare::hunks;
use super::lines::code_lines;
use crate::base::{RepoPath, redact, text};
use crate::store::{EXCERPT_LINES, EXCERPT_REMOVED_LINES};

const EXCERPT_LINE_BYTES: usize = 160;

/// The removed and added lines within some zero-based lines of the new text. Comments are quoted
/// only if no code changed.
pub fn excerpt(path: &RepoPath, old: &str, new: &str, within: std::ops::Range<u32>) -> String {
    // The old text may be a redacted copy, and a secret must not show as a difference.
    let old = redact::text(old);
    let new = redact::text(new);
    let [before, after] = [&old, &new].map(|text| text.lines().collect::<Vec<_>>());
    let hunks = hunks(&old, &new);
    let quote = |has_old: &dyn Fn(&u32) -> bool, has_new: &dyn Fn(&u32) -> bool| {
        let mut lines: Vec<(char, &str)> = Vec::new();
        for (removed, added) in hunks.iter().cloned() {
            if added.start > within.end || added.end < within.start {
                continue;
            }
            let removed = removed.filter(has_old).take(EXCERPT_REMOVED_LINES);
            lines.extend(removed.map(|line| ('-', before[line as usize])));
            let added = added.filter(|line| within.contains(line) && has_new(line));
            lines.extend(added.map(|line| ('+', after[line as usize])));
        }
        lines
    };
    let [old_code, new_code] = [&old, &new]
        .map(|text| FxHashSet::from_iter(code_lines(path, text).iter().map(|line| line.number)));
    let mut lines = quote(&|line| old_code.contains(line), &|line| new_code.contains(line));
    if lines.is_empty() {
        lines = quote(&|_| true, &|_| true);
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
