//! A change to one function, kept as hashes of its lines of code. That is enough to tell later
//! whether some text has the change, and it stores none of the code.

use serde::{Deserialize, Serialize};

use crate::base::RepoPath;

/// The hash of the code on one line, without its comments and spacing.
pub type LineHash = u32;
/// Stands for the line before the first, and for the one after the last.
pub const NO_LINE: LineHash = 0;

/// The changed lines of one function, or of a file that has none.
#[derive(Debug, Clone, Default, PartialEq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Patch {
    pub path: RepoPath,
    pub symbol: Option<String>,
    pub hunks: Vec<Hunk>,
}

/// Adjacent lines that were replaced, and the unchanged line on each side.
#[derive(Debug, Clone, Default, PartialEq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Hunk {
    pub above: LineHash,
    pub removed: Vec<LineHash>,
    pub added: Vec<LineHash>,
    pub below: LineHash,
}

impl Patch {
    /// Whether these lines have the whole change.
    pub fn is_applied(&self, lines: &[LineHash]) -> bool {
        !self.hunks.is_empty() && self.hunks.iter().all(|hunk| hunk.is_applied(lines))
    }

    /// Whether these lines have what the change replaced, and nothing of the change.
    pub fn is_reverted(&self, lines: &[LineHash]) -> bool {
        let is_reverted = |hunk: &Hunk| !hunk.is_applied(lines) && hunk.has_old_lines(lines);
        !self.hunks.is_empty() && self.hunks.iter().all(is_reverted)
    }

    /// Whether `committed` has a part of the change, and `now` has what that part replaced.
    pub fn is_undone(&self, committed: &[LineHash], now: &[LineHash]) -> bool {
        self.hunks.iter().any(|hunk| hunk.is_undone(committed, now))
    }

    /// Whether this change does all that another does.
    pub fn includes(&self, other: &Self) -> bool {
        let has = |part: &Hunk| {
            let mut hunks = self.hunks.iter();
            match part.added.is_empty() {
                true => hunks.any(|hunk| count(&hunk.removed, &part.removed) > 0),
                false => hunks.any(|hunk| count(&hunk.added, &part.added) > 0),
            }
        };
        (&self.path, &self.symbol) == (&other.path, &other.symbol) && other.hunks.iter().all(has)
    }
}

impl Hunk {
    pub fn is_applied(&self, lines: &[LineHash]) -> bool {
        match self.added.is_empty() {
            true => count_between(lines, self.above, &[], self.below) > 0,
            false => count(lines, &self.added) > 0,
        }
    }

    fn has_old_lines(&self, lines: &[LineHash]) -> bool {
        match self.removed.is_empty() {
            true => count_between(lines, self.above, &[], self.below) > 0,
            false => count(lines, &self.removed) > 0,
        }
    }

    /// Lines are counted, because a function may hold the same line twice.
    fn is_undone(&self, committed: &[LineHash], now: &[LineHash]) -> bool {
        if self.added.is_empty() {
            let old = |lines| count_between(lines, self.above, &self.removed, self.below);
            return self.is_applied(committed) && old(now) > old(committed);
        }
        if count(now, &self.added) >= count(committed, &self.added) {
            return false;
        }
        if !self.removed.is_empty() {
            return count(now, &self.removed) > count(committed, &self.removed);
        }
        // Later commits may have changed the lines around an insertion.
        positions(committed, &self.added)
            .any(|at| is_deleted(committed, at..at + self.added.len(), now))
    }

    /// A quick test on two versions of a whole file. If it is false, no function undoes this hunk.
    pub fn may_be_undone(&self, committed: &[LineHash], now: &[LineHash]) -> bool {
        let mut in_context = [&[self.above], &self.added[..], &[self.below]].concat();
        in_context.retain(|line| *line != NO_LINE);
        count(now, &self.added) < count(committed, &self.added)
            || count(now, &self.removed) > count(committed, &self.removed)
            || count(now, &in_context) < count(committed, &in_context)
    }
}

/// Whether the lines around a range of `before` have met in `after`. A block often ends like the one
/// above it, so the context grows until it tells the two versions apart.
fn is_deleted(before: &[LineHash], range: std::ops::Range<usize>, after: &[LineHash]) -> bool {
    let padded = |lines: &[LineHash]| [&[NO_LINE], lines, &[NO_LINE]].concat();
    let (before, after) = (padded(before), padded(after));
    let (above, below) = (&before[..=range.start], &before[range.end + 1..]);
    let without = [above, below].concat();
    let joins = (1..=range.len() + 1).map(|lines| {
        [&above[above.len().saturating_sub(lines)..], &below[..lines.min(below.len())]].concat()
    });
    let mut telling = joins.filter(|join| count(&without, join) > count(&before, join));
    telling.next().is_some_and(|join| count(&after, &join) > count(&before, &join))
}

/// Each index at which `part` begins in `lines`. An empty part occurs nowhere.
pub fn positions<'a>(lines: &'a [LineHash], part: &'a [LineHash]) -> impl Iterator<Item = usize> {
    let windows = lines.windows(part.len().max(1)).enumerate();
    windows.filter(move |(_, window)| *window == part).map(|(at, _)| at)
}

/// The line above a range, and the one below it.
pub fn neighbours(lines: &[LineHash], range: std::ops::Range<usize>) -> (LineHash, LineHash) {
    let above = range.start.checked_sub(1).map_or(NO_LINE, |at| lines[at]);
    (above, lines.get(range.end).copied().unwrap_or(NO_LINE))
}

fn count(lines: &[LineHash], part: &[LineHash]) -> usize {
    positions(lines, part).count()
}

fn count_between(lines: &[LineHash], above: LineHash, part: &[LineHash], below: LineHash) -> usize {
    count(&[&[NO_LINE], lines, &[NO_LINE]].concat(), &[&[above], part, &[below]].concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn patch(above: LineHash, removed: &[LineHash], added: &[LineHash], below: LineHash) -> Patch {
        let hunk = Hunk { above, removed: removed.into(), added: added.into(), below };
        Patch { hunks: vec![hunk], ..Patch::default() }
    }

    #[test]
    fn only_a_return_to_the_replaced_line_undoes_a_replacement() {
        let fix = patch(1, &[7], &[2], 3);
        assert!(fix.is_undone(&[1, 2, 3], &[1, 7, 3]));
        assert!(fix.is_undone(&[1, 2, 3], &[9, 1, 7, 8]));
        assert!(!fix.is_undone(&[1, 2, 3], &[1, 8, 3]));
        assert!(!fix.is_undone(&[1, 2, 3], &[1, 3]));
        assert!(!fix.is_undone(&[1, 2, 3], &[1, 7, 2, 3]));
        assert!(!fix.is_undone(&[1, 7, 3], &[1, 7, 3]));
        assert!(!fix.is_undone(&[1, 2, 3, 7], &[1, 8, 3, 7]));
    }

    #[test]
    fn an_insertion_is_undone_by_deleting_it_and_not_by_moving_or_rewriting_it() {
        let fix = patch(1, &[], &[5, 6], 2);
        assert!(fix.is_undone(&[1, 5, 6, 2, 3], &[1, 2, 3]));
        assert!(fix.is_undone(&[9, 5, 6, 8], &[9, 8]));
        assert!(!fix.is_undone(&[1, 5, 6, 2, 3], &[1, 2, 5, 6, 3]));
        assert!(!fix.is_undone(&[1, 5, 6, 2, 3], &[1, 4, 6, 2, 3]));
    }

    #[test]
    fn a_guard_that_ends_like_the_one_above_it_is_undone_by_deleting_it() {
        let (fix, committed) = (patch(9, &[], &[5, 8, 9], 2), [1, 8, 9, 5, 8, 9, 2]);
        assert!(fix.is_undone(&committed, &[1, 8, 9, 2]));
        assert!(!fix.is_undone(&committed, &[1, 8, 9, 6, 8, 9, 2]));
    }

    #[test]
    fn a_deletion_is_undone_only_in_its_own_place() {
        let fix = patch(2, &[7], &[], NO_LINE);
        assert!(fix.is_undone(&[1, 2], &[1, 2, 7]));
        assert!(!fix.is_undone(&[1, 2], &[1, 7, 2]));
        assert!(fix.hunks[0].may_be_undone(&[1, 2, 4], &[1, 2, 7, 4]));
        assert!(!fix.hunks[0].may_be_undone(&[1, 2, 4], &[8, 1, 2, 4]));
    }

    #[test]
    fn rewritten_lines_are_neither_applied_nor_reverted() {
        let fix = patch(1, &[7], &[2], 3);
        let state = |lines: &[LineHash]| (fix.is_applied(lines), fix.is_reverted(lines));
        assert_eq!(state(&[1, 2, 3]), (true, false));
        assert_eq!(state(&[1, 7, 3]), (false, true));
        assert_eq!(state(&[1, 8, 3]), (false, false));
    }
}
