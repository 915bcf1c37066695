//! Scores how strongly one past strategy suggests one of its files for a new task.

use super::relevance::Fit;
use super::{Scores, Signal};
use crate::base::words::Word;
use crate::base::{RepoPath, Time, words};
use crate::store::Record;
use crate::store::python::area_of;

const TEXT: f32 = 2.9;
/// The gain for a task that is asked again in nearly the same words, and so needs no help from the map.
const REPEAT: f32 = 1.5;
/// That gain starts at this fit.
const REPEAT_STARTS: f32 = 0.5;
/// It is complete at this one, which is the fit of a record that contains the whole request.
const REPEAT_COMPLETE: f32 = 0.8;
/// A file that was only read is half as likely to be the place to work.
const ONLY_READ: f32 = 0.5;

// The weights below could not be fitted to commits, which have no such data. They follow how few
// tasks share each signal: an error or a test points at one place, a command at many, and a sort
// of work or an area only settles a tie.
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

/// The task that a hint is wanted for, as the caller describes it.
#[derive(Default)]
pub struct NewTask<'a> {
    pub text: &'a str,
    pub task_type: Option<&'a str>,
    /// Files that the caller has read or edited.
    pub files: &'a [RepoPath],
    pub commands: &'a [String],
    pub tests: &'a [String],
    pub errors: &'a [String],
}

impl NewTask<'_> {
    /// `fit` is how well the words of `past` fit this task.
    pub(super) fn likeness(&self, past: &Record, fit: &Fit, file: &RepoPath, now: Time) -> Scores {
        let latest = &past.latest;
        let changed = if latest.edited.is_empty() { &latest.files } else { &latest.edited };
        let is_only_read = latest.files.contains(file) && !changed.contains(file);
        let role = if is_only_read { ONLY_READ } else { 1.0 };
        // A task that changed many files is weaker evidence for each.
        let text = TEXT * fit.score / (changed.len().max(1) as f32).sqrt();
        let repeat =
            ((fit.score - REPEAT_STARTS) / (REPEAT_COMPLETE - REPEAT_STARTS)).clamp(0.0, 1.0);
        let ran_any = |lines: &[String]| {
            let mut known = latest.commands.iter().chain(&latest.tests);
            f32::from(known.any(|known| lines.iter().any(|line| line.trim() == known.trim())))
        };
        let is_same_type =
            self.task_type.is_some_and(|kind| kind != "unknown" && kind == latest.task_type);
        let is_same_area = self.files.iter().any(|open| area_of(open) == area_of(file));
        let shares_file = self.files.iter().any(|open| open == file || latest.files.contains(open));
        let days = past.last_seen.days_until(now).max(0) as f32;
        Scores(vec![
            (Signal::Text, role * (text + REPEAT * repeat)),
            (Signal::TaskType, TASK_TYPE * f32::from(is_same_type)),
            (Signal::Area, AREA * f32::from(is_same_area)),
            (Signal::Files, FILES * f32::from(shares_file)),
            (Signal::Commands, COMMANDS * ran_any(self.commands)),
            (Signal::Tests, TESTS * ran_any(self.tests)),
            (Signal::Errors, ERRORS * error_overlap(self.errors, &latest.errors)),
            (Signal::Recency, RECENCY * RECENT_DAYS / (RECENT_DAYS + days)),
        ])
    }
}

/// The share of words that the most similar pair of errors has in common.
fn error_overlap(new: &[String], past: &[String]) -> f32 {
    if new.is_empty() || past.is_empty() {
        return 0.0;
    }
    let split = |errors: &[String]| -> Vec<Vec<Word>> {
        let start =
            |text: &String| words::query_words(&text[..text.floor_char_boundary(ERROR_BYTES)]);
        errors.iter().take(MOST_ERRORS).map(start).collect()
    };
    let overlap = |a: &[Word], b: &[Word]| {
        let common = a.iter().filter(|a| b.iter().any(|b| a.term == b.term)).count();
        2.0 * common as f32 / (a.len() + b.len()).max(1) as f32
    };
    let new = split(new);
    let past = split(past);
    let shares = new.iter().flat_map(|a| past.iter().map(move |b| overlap(a, b)));
    shares.filter(|share| *share >= SAME_ERROR).fold(0.0, f32::max)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::recall::samples::{NOW, days_ago, path, record};
    use crate::store::Kind;

    /// The signals that add something, for a month-old task that edited `a.py` and read `b.py`.
    fn signals(task: &NewTask, text_fit: f32, file: &str) -> String {
        let mut past = Record { last_seen: days_ago(30), ..record(Kind::Strategy, "a", "") };
        past.latest.files = vec![path("a.py"), path("b.py")];
        past.latest.edited = vec![path("a.py")];
        past.latest.tests = vec!["pytest".into()];
        let mut fit = Fit::default();
        fit.score = text_fit;
        let scores = task.likeness(&past, &fit, &path(file), NOW);
        let shown = scores.positive().map(|(signal, score)| format!("{signal:?} {score:.2}"));
        shown.collect::<Vec<_>>().join(", ")
    }

    #[test]
    fn a_repeated_task_gains_and_a_file_that_was_only_read_counts_half() {
        let task = NewTask::default();
        assert_eq!(signals(&task, 0.5, "a.py"), "Text 1.45, Recency 0.05");
        assert_eq!(signals(&task, 1.0, "a.py"), "Text 4.40, Recency 0.05");
        assert_eq!(signals(&task, 1.0, "b.py"), "Text 2.20, Recency 0.05");
    }

    #[test]
    fn shared_files_and_tests_count_without_any_shared_word() {
        let files = [path("b.py")];
        let tests = [" pytest ".to_owned()];
        let task = NewTask { files: &files, tests: &tests, ..NewTask::default() };
        assert_eq!(signals(&task, 0.0, "a.py"), "Files 1.50, Tests 2.00, Recency 0.05");
    }

    #[test]
    fn errors_that_share_only_one_word_do_not_count() {
        let overlap = |past: &str| error_overlap(&["panic ledger currency".into()], &[past.into()]);
        assert_eq!(overlap("panic ledger"), 0.8);
        assert_eq!(overlap("panic deploy socket"), 0.0);
    }
}
