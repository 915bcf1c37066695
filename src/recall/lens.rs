//! Decides which code lenses a file gets. `render::lens` words their titles.

use std::cmp::Reverse;
use std::ops::Range;

use super::file::{AtSpot, Spot};
use crate::base::Time;
use crate::store::{Class, Kind, Record, Status};

/// With more than this in one file, people stop reading them.
const MOST_LENSES: usize = 8;
/// How many records a click on one lens shows.
const MOST_RECORDS: usize = 10;
/// How long the failure of a committed test keeps its lens once it is fixed.
const FIXED_DAYS: i64 = 30;
/// How long a revert has a lens.
const REVERT_DAYS: i64 = 365;

/// Which lenses the user wants.
#[derive(Debug, Clone, PartialEq)]
pub struct LensSettings {
    pub kinds: Vec<Kind>,
    /// The most in one file.
    pub limit: usize,
}

impl Default for LensSettings {
    fn default() -> Self {
        Self { kinds: Kind::ALL.into(), limit: MOST_LENSES }
    }
}

/// A code lens on the name of a symbol, or on the start of the file.
pub struct Lens<'a> {
    pub name_range: Range<usize>,
    pub subject: LensSubject<'a>,
}

/// What a lens is about.
pub enum LensSubject<'a> {
    Records(RecordGroup<'a>),
    Revert(&'a Revert<'a>),
}

/// The records of one kind at one spot, which share a lens.
pub struct RecordGroup<'a> {
    /// The most relevant record, which the title quotes.
    pub first: &'a Record,
    /// The status of `first` today.
    pub status: Option<Status>,
    /// Whether the code has changed since `first` was made.
    pub edited: bool,
    /// How many records the group has.
    pub count: usize,
    /// The occurrences of all its records that have the same status as `first`.
    pub occurrences: usize,
    /// The records that a click shows, the most relevant first.
    pub ids: Vec<&'a str>,
}

/// A revert commit that touched a symbol, or a file that has no symbols.
pub struct Revert<'a> {
    pub name_range: Range<usize>,
    /// One-based.
    pub line: u32,
    pub summary: &'a str,
    pub time: Time,
}

/// When a file has too many lenses, those that come first here are kept.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Priority {
    OpenProblem,
    /// A flaky test, a decision or a note.
    StillApplies,
    /// A fixed problem or a strategy.
    PastWork,
    Revert,
}

impl Lens<'_> {
    /// Whether it is about an open failure or finding.
    pub fn is_open(&self) -> bool {
        self.priority() == Priority::OpenProblem
    }

    /// The records that a click shows. A revert has none.
    pub fn ids(&self) -> &[&str] {
        match &self.subject {
            LensSubject::Records(group) => &group.ids,
            LensSubject::Revert(_) => &[],
        }
    }

    fn priority(&self) -> Priority {
        let LensSubject::Records(group) = &self.subject else { return Priority::Revert };
        match group.status {
            Some(Status::Open) => Priority::OpenProblem,
            Some(Status::Flaky) => Priority::StillApplies,
            None if group.first.latest.kind != Kind::Strategy => Priority::StillApplies,
            _ => Priority::PastWork,
        }
    }

    fn time(&self) -> Time {
        match &self.subject {
            LensSubject::Records(group) => group.first.last_seen,
            LensSubject::Revert(revert) => revert.time,
        }
    }
}

/// One lens for each kind of record at each spot and for each recent revert, in order of their lines.
pub fn lenses<'a>(
    spots: &[Spot<'a>],
    reverts: &'a [Revert<'a>],
    settings: &LensSettings,
    now: Time,
) -> Vec<Lens<'a>> {
    let mut lenses = Vec::new();
    for spot in spots {
        for kind in Kind::ALL.into_iter().filter(|kind| settings.kinds.contains(kind)) {
            if let Some(group) = group(spot, kind, now) {
                let subject = LensSubject::Records(group);
                lenses.push(Lens { name_range: spot.name_range.clone(), subject });
            }
        }
    }
    for revert in reverts.iter().filter(|revert| revert.time.days_until(now) < REVERT_DAYS) {
        let subject = LensSubject::Revert(revert);
        lenses.push(Lens { name_range: revert.name_range.clone(), subject });
    }
    lenses.sort_by_key(|lens| (lens.priority(), Reverse(lens.time())));
    lenses.truncate(settings.limit);
    lenses.sort_by_key(|lens| (lens.name_range.start, lens.priority()));
    lenses
}

/// The records of a kind that deserve a lens at a spot, if there are any.
fn group<'a>(spot: &Spot<'a>, kind: Kind, now: Time) -> Option<RecordGroup<'a>> {
    let of_kind = spot.records.iter().filter(|at| at.record.latest.kind == kind);
    let mut shown: Vec<&AtSpot> = of_kind.filter(|at| deserves_lens(at, spot, now)).collect();
    shown.sort_by_key(|at| at.status);
    let first = shown.first()?;
    let same_status = shown.iter().filter(|at| at.status == first.status);
    Some(RecordGroup {
        first: first.record,
        status: first.status,
        edited: first.edited,
        count: shown.len(),
        occurrences: same_status.map(|at| at.record.occurrences).sum(),
        ids: shown.iter().take(MOST_RECORDS).map(|at| at.record.id.as_str()).collect(),
    })
}

fn deserves_lens(at: &AtSpot, spot: &Spot, now: Time) -> bool {
    let record = at.record;
    match (at.status, &record.latest.failure) {
        (Some(Status::Stale), _) => false,
        // A flaky failure is shown at its test, and not at the code that the test calls.
        (Some(Status::Flaky), Some(details)) => {
            let test = record.test_anchor().and_then(|anchor| anchor.symbol.as_deref());
            spot.symbol.as_deref() == test
                || spot.symbol.as_ref().is_some_and(|name| name.ends_with(&details.name))
        }
        (Some(Status::Resolved), None) => record.latest.kind == Kind::Failure,
        (Some(Status::Resolved), Some(details)) => match details.class {
            Class::Compile | Class::Lint => false,
            _ if record.came_back => true,
            // A new test normally fails before its code is written, so that needs no warning.
            Class::Test if !details.committed_test => false,
            Class::Test => {
                record.is_reported
                    || record.resolved_at.is_some_and(|at| at.days_until(now) < FIXED_DAYS)
            }
            _ => record.is_reported,
        },
        _ => record.latest.kind != Kind::Handoff,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::recall::samples::{NOW, days_ago, record};
    use crate::store::FailureDetails;

    fn spot<'a>(symbol: &str, start: usize, records: &'a [Record]) -> Spot<'a> {
        let at = |(index, record): (usize, &'a Record)| AtSpot {
            record,
            status: record.status,
            edited: false,
            index,
        };
        let records = records.iter().enumerate().map(at).collect();
        Spot { symbol: Some(symbol.into()), line: 1, name_range: start..start + 1, records }
    }

    /// The ids behind each lens, or a revert's summary.
    fn shown(spots: &[Spot], reverts: &[Revert], limit: usize) -> Vec<String> {
        let settings = LensSettings { limit, ..LensSettings::default() };
        let name = |lens: Lens| match lens.subject {
            LensSubject::Records(group) => group.ids.join(" "),
            LensSubject::Revert(revert) => revert.summary.to_owned(),
        };
        lenses(spots, reverts, &settings, NOW).into_iter().map(name).collect()
    }

    fn has_lens(record: Record, symbol: &str) -> bool {
        !shown(&[spot(symbol, 0, &[record])], &[], 8).is_empty()
    }

    fn observed(status: Status, class: Class, committed_test: bool) -> Record {
        let mut failure = record(Kind::Failure, "a", "boom");
        let name = "test_parse".into();
        failure.latest.failure =
            Some(FailureDetails { class, committed_test, name, ..FailureDetails::default() });
        Record { status: Some(status), resolved_at: Some(days_ago(29)), ..failure }
    }

    #[test]
    fn a_fixed_failure_keeps_its_lens_only_if_it_is_worth_a_warning() {
        let fixed = |class, committed_test| observed(Status::Resolved, class, committed_test);
        assert!(has_lens(fixed(Class::Test, true), "parse"));
        assert!(!has_lens(fixed(Class::Test, false), "parse"));
        assert!(has_lens(Record { came_back: true, ..fixed(Class::Test, false) }, "parse"));
        assert!(!has_lens(Record { came_back: true, ..fixed(Class::Lint, true) }, "parse"));
        let old = Record { resolved_at: Some(days_ago(30)), ..fixed(Class::Test, true) };
        assert!(!has_lens(old.clone(), "parse"));
        assert!(has_lens(Record { is_reported: true, ..old }, "parse"));
    }

    #[test]
    fn a_flaky_failure_is_shown_at_its_test_and_a_stale_one_or_a_handoff_nowhere() {
        assert!(has_lens(observed(Status::Flaky, Class::Test, true), "Suite.test_parse"));
        assert!(!has_lens(observed(Status::Flaky, Class::Test, true), "parse"));
        assert!(!has_lens(observed(Status::Stale, Class::Test, true), "parse"));
        assert!(!has_lens(record(Kind::Handoff, "a", "done"), "parse"));
    }

    #[test]
    fn a_group_counts_the_occurrences_of_its_first_status() {
        let failure = |key, status, occurrences| Record {
            status: Some(status),
            occurrences,
            ..record(Kind::Failure, key, "boom")
        };
        let records = [
            failure("fixed", Status::Resolved, 7),
            failure("a", Status::Open, 2),
            failure("b", Status::Open, 3),
        ];
        let group = group(&spot("parse", 0, &records), Kind::Failure, NOW).unwrap();
        assert_eq!(group.ids, ["failure::a", "failure::b", "failure::fixed"]);
        assert_eq!((group.status, group.count, group.occurrences), (Some(Status::Open), 3, 5));
    }

    #[test]
    fn the_limit_keeps_the_most_urgent_lenses_in_order_of_their_lines() {
        let above = [record(Kind::Strategy, "s", "done"), record(Kind::Note, "n", "careful")];
        let below = [record(Kind::Failure, "f", "boom")];
        let spots = [spot("above", 10, &above), spot("below", 20, &below)];
        let revert =
            |summary, days| Revert { name_range: 0..0, line: 1, summary, time: days_ago(days) };
        let reverts = [revert("recent", 364), revert("old", 365)];
        assert_eq!(shown(&spots, &reverts, 8), ["recent", "note::n", "strategy::s", "failure::f"]);
        assert_eq!(shown(&spots, &reverts, 2), ["note::n", "failure::f"]);
    }
}
