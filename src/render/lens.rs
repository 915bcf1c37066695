//! The title of a code lens. It is also the message of the diagnostic for an open problem.

use super::{difference, record};
use crate::base::text::counted;
use crate::base::{Time, text};
use crate::recall::{Claim, Lens, LensSubject, RecordGroup, Revert, Undone};
use crate::store::{Kind, Record};

/// How much of a summary a title quotes.
const QUOTE_BYTES: usize = 72;
/// Less than this of a cut message says nothing, and neither does one word such as `AssertionError:...`.
const SHORTEST_CUT_MESSAGE: usize = 16;

/// For example `✗ 2 tests fail: 150 != -150`.
pub fn title(lens: &Lens, now: Time) -> String {
    match &lens.subject {
        LensSubject::Records(group) if group.first.latest.kind == Kind::Failure => {
            failure_title(group)
        }
        LensSubject::Records(group) => records_title(group),
        LensSubject::Undone(undone) => format!("⚠ undoes a fix: {}", quote(&undone_words(undone))),
        LensSubject::Revert(revert) => revert_title(revert, now),
        LensSubject::OftenFixed(function) => format!(
            "↻ fixed {} times in two years, most recently {}",
            function.count,
            function.time.ago(now)
        ),
    }
}

fn quote(words: &str) -> String {
    text::line(words, QUOTE_BYTES)
}

fn failure_title(group: &RecordGroup) -> String {
    let record = group.first;
    let error = quote(&error_of(record));
    let failures = counted(group.count, "failure");
    let subject = record::tests(group.tests);
    match (group.claim, subject) {
        (Claim::Fixed, _) => format!("↺ fixed here{}: {}", more(group), quote(&fix_words(record))),
        (Claim::UntestedFix, _) => {
            let fix = record.untested_fix.iter().flat_map(|verdict| &verdict.fix).next();
            format!("✓ done before{}: {}", more(group), quote(fix.map_or("", |fix| &fix.summary)))
        }
        (Claim::Flaky, _) => {
            let failures = counted(record.occurrences, "failure");
            format!("≈ flaky, {failures} and {}: {error}", counted(record.passes, "pass"))
        }
        (Claim::Unconfirmed, Some(tests)) => format!("? {tests} failed before this edit: {error}"),
        (Claim::Unconfirmed, None) => format!("? {failures} before this edit: {error}"),
        (_, Some(tests)) if tests == "1 test" => format!("✗ {tests} fails: {error}"),
        (_, Some(tests)) => format!("✗ {tests} fail: {error}"),
        (_, None) => format!("✗ {failures}: {error}"),
    }
}

/// Until a commit or a task has words for a fix, what it fixed says more than where it is.
fn fix_words(record: &Record) -> String {
    match record.fix.as_ref().filter(|fix| fix.is_worded()) {
        Some(fix) => fix.summary.clone(),
        None => {
            without_message(record).unwrap_or_else(|| format!("failed with {}", error_of(record)))
        }
    }
}

/// What to call a failure whose message was cut before it said anything.
pub(super) fn without_message(record: &Record) -> Option<String> {
    is_missing(record).then(|| format!("{} failed", error_of(record)))
}

/// What differed, or the test's name if the output was cut before it said.
fn error_of(record: &Record) -> String {
    match record.latest.failure.as_ref().filter(|_| is_missing(record)) {
        Some(details) => details.name.clone(),
        None => difference::of(&record.latest.summary),
    }
}

fn is_missing(record: &Record) -> bool {
    let is_cut = record.latest.failure.as_ref().is_some_and(|it| it.is_cut && !it.name.is_empty());
    let says_nothing =
        |message: String| message.len() < SHORTEST_CUT_MESSAGE || !message.contains(' ');
    is_cut && says_nothing(difference::of(&record.latest.summary))
}

fn undone_words(undone: &Undone) -> String {
    undone.record.as_ref().map_or_else(|| undone.words.clone(), fix_words)
}

fn more(group: &RecordGroup) -> String {
    if group.count > 1 { format!(" (+{})", group.count - 1) } else { String::new() }
}

fn records_title(group: &RecordGroup) -> String {
    let latest = &group.first.latest;
    let records =
        |noun: &str| if group.count > 1 { counted(group.count, noun) } else { noun.into() };
    let label = match latest.kind {
        Kind::Finding => format!("⚑ {}", records("finding")),
        Kind::Decision => format!("◆ {}", records("decision")),
        Kind::Strategy if latest.verified => format!("✓ worked before{}", more(group)),
        Kind::Strategy => format!("✓ done before{}", more(group)),
        _ => format!("✎ {}", records("note")),
    };
    let changed = if group.edited { " · code changed since" } else { "" };
    format!("{label}: {}{changed}", quote(&latest.summary))
}

/// Quotes the subject of the reverted commit where git's default message gives it.
fn revert_title(revert: &Revert, now: Time) -> String {
    let reverted = revert.summary.strip_prefix("Revert \"").and_then(|rest| rest.strip_suffix('"'));
    let subject = text::line(reverted.unwrap_or(revert.summary), QUOTE_BYTES);
    format!("↶ reverted {}: {subject}", revert.time.ago(now))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::recall::TestCount;
    use crate::recall::samples::{self, NOW, days_ago};
    use crate::store::Fix;

    fn group(first: &Record, claim: Claim, count: usize, tests: usize) -> RecordGroup<'_> {
        let tests = TestCount { tests, is_partial: tests == 20 };
        RecordGroup { first, claim, edited: false, count, tests, ids: vec![] }
    }

    #[test]
    fn a_failure_counts_its_tests_and_a_fix_is_in_its_own_words() {
        let mut failure = samples::record(Kind::Failure, "a", "AssertionError: 150 != -150");
        let title = |record: &Record, claim, tests| failure_title(&group(record, claim, 1, tests));
        assert_eq!(title(&failure, Claim::Open, 1), "✗ 1 test fails: 150 != -150");
        assert_eq!(title(&failure, Claim::Open, 20), "✗ 20+ tests fail: 150 != -150");
        assert_eq!(title(&failure, Claim::Open, 0), "✗ 1 failure: 150 != -150");
        assert_eq!(
            title(&failure, Claim::Unconfirmed, 2),
            "? 2 tests failed before this edit: 150 != -150"
        );
        assert_eq!(title(&failure, Claim::Fixed, 2), "↺ fixed here: failed with 150 != -150");
        failure.fix = Some(Fix { summary: "Keep the sign".into(), ..Fix::default() });
        assert_eq!(title(&failure, Claim::Fixed, 2), "↺ fixed here: Keep the sign");
    }

    #[test]
    fn other_kinds_count_records() {
        let title = |kind, count, edited| {
            let first = samples::record(kind, "a", "keep the\nsign");
            records_title(&RecordGroup { edited, ..group(&first, Claim::Stated, count, 0) })
        };
        assert_eq!(title(Kind::Decision, 2, false), "◆ 2 decisions: keep the sign");
        assert_eq!(title(Kind::Strategy, 2, false), "✓ done before (+1): keep the sign");
        assert_eq!(title(Kind::Note, 1, true), "✎ note: keep the sign · code changed since");
    }

    #[test]
    fn a_revert_quotes_the_commit_that_it_undid() {
        let summary = "Revert \"Use floats\"";
        let revert = Revert { name_range: 0..0, line: 1, summary, time: days_ago(3) };
        assert_eq!(revert_title(&revert, NOW), "↶ reverted 3 days ago: Use floats");
    }
}
