//! The title of a code lens. It is also the message of the diagnostic for an open problem.

use crate::base::text::counted;
use crate::base::{Time, text};
use crate::recall::{Lens, LensSubject, RecordGroup, Revert};
use crate::store::{Kind, Status};

/// How much of a summary a title quotes.
const QUOTE_BYTES: usize = 72;

/// For example `✗ 2 failures: 150 != -150 · code changed since`.
pub fn title(lens: &Lens, now: Time) -> String {
    match &lens.subject {
        LensSubject::Records(group) => records_title(group),
        LensSubject::Revert(revert) => revert_title(revert, now),
    }
}

fn records_title(group: &RecordGroup) -> String {
    let summary = text::line(&group.first.latest.summary, QUOTE_BYTES);
    let changed = if group.edited { " · code changed since" } else { "" };
    format!("{}: {summary}{changed}", label(group))
}

fn label(group: &RecordGroup) -> String {
    let latest = &group.first.latest;
    let failures = counted(group.occurrences, "failure");
    let is_several = group.count > 1;
    let records = |noun: &str| if is_several { counted(group.count, noun) } else { noun.into() };
    let more = if is_several { format!(" (+{})", group.count - 1) } else { String::new() };
    match (latest.kind, group.status) {
        (Kind::Failure, Some(Status::Resolved)) => format!("↺ {failures}, fixed"),
        (Kind::Failure, Some(Status::Flaky)) => {
            format!("≈ flaky, {failures} and {}", counted(group.first.passes, "pass"))
        }
        (Kind::Failure, _) => format!("✗ {failures}"),
        (Kind::Finding, _) => format!("⚑ {}", records("finding")),
        (Kind::Decision, _) => format!("◆ {}", records("decision")),
        (Kind::Strategy, _) if latest.verified => format!("✓ worked before{more}"),
        (Kind::Strategy, _) => format!("✓ done before{more}"),
        (Kind::Note | Kind::Handoff, _) => format!("✎ {}", records("note")),
    }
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
    use crate::recall::samples::{NOW, days_ago, record};
    use crate::store::Record;

    fn title(kind: Kind, status: Option<Status>, count: usize, edited: bool) -> String {
        let first = &Record { passes: 2, ..record(kind, "a", "keep the\nsign") };
        records_title(&RecordGroup { first, status, edited, count, occurrences: 3, ids: vec![] })
    }

    #[test]
    fn a_failure_counts_occurrences_and_other_kinds_count_records() {
        let failure = |status| title(Kind::Failure, Some(status), 1, false);
        assert_eq!(failure(Status::Open), "✗ 3 failures: keep the sign");
        assert_eq!(failure(Status::Resolved), "↺ 3 failures, fixed: keep the sign");
        assert_eq!(failure(Status::Flaky), "≈ flaky, 3 failures and 2 passes: keep the sign");
        assert_eq!(title(Kind::Decision, None, 2, false), "◆ 2 decisions: keep the sign");
        assert_eq!(title(Kind::Strategy, None, 2, false), "✓ done before (+1): keep the sign");
        assert_eq!(title(Kind::Note, None, 1, true), "✎ note: keep the sign · code changed since");
    }

    #[test]
    fn a_revert_quotes_the_commit_that_it_undid() {
        let summary = "Revert \"Use floats\"";
        let revert = Revert { name_range: 0..0, line: 1, summary, time: days_ago(3) };
        assert_eq!(revert_title(&revert, NOW), "↶ reverted 3 days ago: Use floats");
    }
}
