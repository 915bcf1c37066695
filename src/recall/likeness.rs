//! How much one past strategy speaks for one of its files, given what the caller tells of a task.

use super::relevance::Fit;
use crate::base::words::Word;
use crate::base::{RepoPath, Time, words};
use crate::store::{Record, area_of};

const TEXT: f32 = 2.9;
/// A task that is asked again in nearly the same words needs no help from the map. The gain starts
/// at the first fit and is whole at the second, which is that of a request held entire.
const REPEAT: f32 = 1.5;
const REPEAT_FITS: (f32, f32) = (0.5, 0.8);
/// A file that was only read is half as likely to be the place to work.
const ONLY_READ: f32 = 0.5;
/// Commits carry none of the rest, so these are set by how few tasks share each: an error or a test
/// points at one place, a command at many, and a sort of work or an area only settles a tie.
const ERRORS: f32 = 2.5;
const TESTS: f32 = 2.0;
const FILES: f32 = 1.5;
const COMMANDS: f32 = 1.0;
const TASK_TYPE: f32 = 0.5;
const AREA: f32 = 0.3;
const RECENCY: f32 = 0.1;
/// The age at which recency counts half.
const RECENT_DAYS: f32 = 30.0;
/// Errors with fewer of their words in common share only their kind, such as `TypeError`.
const SAME_ERROR: f32 = 0.6;
/// Errors are compared in pairs, so a pasted log must not count in full.
const MOST_ERRORS: usize = 4;
const ERROR_BYTES: usize = 400;

/// What each signal gave.
pub type Parts = Vec<(&'static str, f32)>;

pub fn total(parts: &Parts) -> f32 {
    parts.iter().map(|(_, score)| score).sum()
}

/// What the caller tells of the work in hand.
pub struct Task<'a> {
    pub text: &'a str,
    pub task_type: Option<&'a str>,
    /// Files that it has read or edited.
    pub files: &'a [RepoPath],
    pub commands: &'a [String],
    pub tests: &'a [String],
    pub errors: &'a [String],
}

impl Task<'_> {
    pub(super) fn likeness(&self, past: &Record, fit: &Fit, file: &RepoPath, now: Time) -> Parts {
        let entry = &past.latest;
        let worked = if entry.edited.is_empty() { &entry.files } else { &entry.edited };
        let is_only_read = entry.files.contains(file) && !worked.contains(file);
        let role = if is_only_read { ONLY_READ } else { 1.0 };
        // A task that changed many files says less of each.
        let text = TEXT * fit.score / (worked.len().max(1) as f32).sqrt();
        let repeat =
            ((fit.score - REPEAT_FITS.0) / (REPEAT_FITS.1 - REPEAT_FITS.0)).clamp(0.0, 1.0);
        let ran = |lines: &[String]| {
            let mut known = entry.commands.iter().chain(&entry.tests);
            f32::from(known.any(|known| lines.iter().any(|line| line.trim() == known.trim())))
        };
        let is_same_type =
            self.task_type.is_some_and(|kind| kind != "unknown" && kind == entry.task_type);
        let is_same_area = self.files.iter().any(|open| area_of(open) == area_of(file));
        let shares_file = self.files.iter().any(|open| open == file || entry.files.contains(open));
        let days = past.last_seen.days_until(now).max(0) as f32;
        vec![
            ("text", role * (text + REPEAT * repeat)),
            ("task_type", TASK_TYPE * f32::from(is_same_type)),
            ("area", AREA * f32::from(is_same_area)),
            ("files", FILES * f32::from(shares_file)),
            ("commands", COMMANDS * ran(self.commands)),
            ("tests", TESTS * ran(self.tests)),
            ("errors", ERRORS * self.error_overlap(&entry.errors)),
            ("recency", RECENCY * RECENT_DAYS / (RECENT_DAYS + days)),
        ]
    }

    /// The share of words that the nearest pair of errors has in common.
    fn error_overlap(&self, known: &[String]) -> f32 {
        if self.errors.is_empty() || known.is_empty() {
            return 0.0;
        }
        let split = |errors: &[String]| -> Vec<Vec<Word>> {
            let start =
                |text: &String| words::of_query(&text[..text.floor_char_boundary(ERROR_BYTES)]);
            errors.iter().take(MOST_ERRORS).map(start).collect()
        };
        let overlap = |a: &[Word], b: &[Word]| {
            let common = a.iter().filter(|a| b.iter().any(|b| a.term == b.term)).count();
            2.0 * common as f32 / (a.len() + b.len()).max(1) as f32
        };
        let (met, known) = (split(self.errors), split(known));
        let pairs = met.iter().flat_map(|a| known.iter().map(move |b| overlap(a, b)));
        pairs.filter(|share| *share >= SAME_ERROR).fold(0.0, f32::max)
    }
}
