//! The whole diff of a fix or an attempt, which is stored if its excerpt leaves something out.

use std::ops::Range;

use itertools::Itertools;

use super::compare::hunks;
use crate::base::text::counted;
use crate::base::{RepoPath, limits, redact};
use crate::store::may_be_cut;

/// How many unchanged lines stand on each side of a change.
const CONTEXT_LINES: u32 = 2;

/// The diff of some zero-based lines of the new text, below a line that names the place. It is empty
/// if they have not changed.
pub fn section(
    path: &RepoPath,
    symbol: Option<&str>,
    [old, new]: [&str; 2],
    within: Range<u32>,
) -> Vec<String> {
    // The old text may be a redacted copy, and a secret must not show as a difference.
    let [old, new] = [old, new].map(redact::text);
    let [before, after] = [&old, &new].map(|text| text.lines().collect_vec());
    let end = within.end.min(after.len() as u32);
    let quote = |sign: char, lines: &[&str], range: Range<u32>| {
        range.map(|at| format!("{sign} {}", lines[at as usize])).collect_vec()
    };
    let mut changes = hunks(&old, &new);
    changes.retain(|(_, added)| added.start <= end && added.end >= within.start);
    let mut lines = Vec::new();
    let mut shown_to = within.start;
    for (index, (removed, added)) in changes.iter().enumerate() {
        let start = added.start.saturating_sub(CONTEXT_LINES).max(shown_to);
        if index == 0 {
            lines.push(format!("@@ {path} {}", symbol.unwrap_or_default()).trim_end().to_owned());
        } else if start > shown_to {
            lines.push("@@".into());
        }
        lines.extend(quote(' ', &after, start..added.start));
        lines.extend(quote('-', &before, removed.clone()));
        lines.extend(quote('+', &after, added.start.max(within.start)..added.end.min(end)));
        let next = changes.get(index + 1).map_or(end, |(_, added)| added.start);
        shown_to = (added.end + CONTEXT_LINES).min(next);
        lines.extend(quote(' ', &after, added.end..shown_to));
    }
    lines
}

/// The text to store for the lines of some sections. It is empty if the excerpt plainly has every
/// changed line. A diff that is too long ends in a line that says so.
pub fn to_store(lines: impl IntoIterator<Item = String>, excerpt: &str) -> String {
    let lines = lines.into_iter().collect_vec();
    fn code(line: &str) -> Option<&str> {
        line.strip_prefix(['+', '-']).map(str::trim).filter(|code| !code.is_empty())
    }
    let changed = lines.iter().filter_map(|line| code(line));
    if !may_be_cut(excerpt) && changed.eq(excerpt.lines().filter_map(code)) {
        return String::new();
    }
    let mut size = 0;
    let fits = |line: &&String| {
        size += line.len() + 1;
        size <= limits::DIFF
    };
    let kept = lines.iter().take_while(fits).count();
    let mark = (kept < lines.len()).then(|| {
        let rest = counted(lines.len() - kept, "more line");
        format!("… {rest}, beyond the {} KiB of a diff that a record keeps", limits::DIFF / 1024)
    });
    lines[..kept].iter().chain(&mark).join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn diff(old: &str, new: &str, within: Range<u32>) -> Vec<String> {
        let [old, new] = [old, new].map(|text| text.replace(' ', "\n"));
        section(&RepoPath::new("a.py").unwrap(), Some("f"), [&old, &new], within)
    }

    #[test]
    fn near_changes_share_their_context_and_a_gap_is_marked() {
        let lines = diff("a b c d e f g h i j", "A b C d e f g h i", 0..u32::MAX);
        assert_eq!(lines.join("|"), "@@ a.py f|- a|+ A|  b|- c|+ C|  d|  e|@@|  h|  i|- j");
    }

    #[test]
    fn other_symbols_are_left_out() {
        assert_eq!(diff("a b c d e f", "A b c D e f", 3..5).join("|"), "@@ a.py f|- d|+ D|  e");
        assert!(diff("a b c d", "A b c d", 2..4).is_empty());
    }

    #[test]
    fn nothing_is_stored_beside_a_whole_excerpt() {
        let lines = diff("a b", "a c", 0..2);
        assert_eq!(to_store(lines.clone(), "- b\n+ c"), "");
        assert_eq!(to_store(lines, "- b"), "@@ a.py f\n  a\n- b\n+ c");
    }

    #[test]
    fn a_diff_over_the_limit_says_how_much_is_missing() {
        let stored = to_store(vec![format!("+ {}", "x".repeat(1021)); 40], "");
        let mark = "… 8 more lines, beyond the 32 KiB of a diff that a record keeps";
        assert_eq!((stored.lines().count(), stored.lines().last()), (33, Some(mark)));
    }
}
