//! Records and places for the unit tests of `recall` and `render`.

use super::{Recalled, Standing, TestCount};
use crate::anchor::{Place, State};
use crate::base::{RepoPath, Time};
use crate::store::{
    Anchor, Basis, Class, FailureDetails, FixDetails, Kind, Occurrence, Record, Status,
};

/// 2026-12-25T00:00:00Z.
pub const NOW: Time = Time(1_798_156_800_000);

pub fn days_ago(days: i64) -> Time {
    Time(NOW.0 - days * 86_400_000)
}

pub fn path(text: &str) -> RepoPath {
    RepoPath::new(text).unwrap()
}

/// A record that was seen once, two days ago. A failure or a finding is open.
pub fn record(kind: Kind, key: &str, summary: &str) -> Record {
    Record {
        id: kind.id(key),
        latest: Occurrence { kind, summary: summary.into(), ..Occurrence::default() },
        first_seen: days_ago(2),
        last_seen: days_ago(2),
        occurrences: 1,
        status: kind.is_problem().then_some(Status::Open),
        fix: None,
        fix_details: FixDetails::default(),
        untested_fix: None,
        open_since: None,
        attempts: Vec::new(),
        resolved_at: None,
        passes: 0,
        is_reported: false,
        came_back: false,
        goals: Vec::new(),
        superseded_by: None,
    }
}

/// A failure of `test_parse`, whose candidates are `parse` and `runner_up`. `suspect` may be empty.
pub fn observed(basis: Basis, suspect: &str) -> Record {
    let anchor =
        |name: &str| Anchor { path: path("a.py"), symbol: Some(name.into()), ..Anchor::default() };
    let mut failure = record(Kind::Failure, "a", "AssertionError: 1 != 2");
    failure.latest.anchors = ["parse", "test_parse", "runner_up"].map(anchor).into();
    failure.latest.failure = Some(FailureDetails {
        class: Class::Test,
        name: "test_parse".into(),
        test_file: Some(path("a.py")),
        test_symbol: "test_parse".into(),
        suspect: anchor(suspect).address(),
        candidates: ["parse", "runner_up"].map(|name| anchor(name).address()).into(),
        basis,
        ..FailureDetails::default()
    });
    failure
}

/// The symbol `parse` on line 3 of `src/money.py`.
pub fn place(state: State) -> Place {
    Place {
        state,
        path: path("src/money.py"),
        symbol: Some("parse".into()),
        line: 3,
        name_range: 20..25,
        edited: matches!(state, State::Changed | State::Lost),
    }
}

pub fn recalled(record: Record, places: Vec<Place>) -> Recalled {
    let incident_tests = TestCount::default();
    Recalled {
        status: record.status,
        standing: Standing::Confirmed,
        incident_tests,
        record,
        places,
        may_have_changed: false,
        now: NOW,
    }
}
