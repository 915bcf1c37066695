//! A record together with its status and the places of its code today.

use itertools::Itertools;
use serde::{Serialize, Serializer};

use crate::anchor::Place;
use crate::base::{RepoPath, Time, time};
use crate::store::{Anchor, Fix, Kind, Record, Scope, Status};
use crate::workspace::Context;

/// An open failure whose code has changed is stale once it has not been seen for this long.
const STALE_DAYS: i64 = 14;

/// A record as it stands today. It serializes in the shape that `docs/records.md` gives.
#[derive(Debug, Clone)]
pub struct Recalled {
    pub record: Record,
    /// Where its anchors are now, without repeats.
    pub places: Vec<Place>,
    /// Unlike the stored status, this one can be `Stale`.
    pub status: Option<Status>,
    pub now: Time,
}

/// What has happened to a record's code since the record was made.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum CodeState {
    Unchanged,
    Changed,
    Gone,
}

impl Recalled {
    pub fn new(context: &Context, record: Record) -> Self {
        let mut places: Vec<Place> = Vec::new();
        for place in record.latest.anchors.iter().map(|anchor| context.place(anchor)) {
            if !places.iter().any(|seen| seen.is_at(&place)) {
                places.push(place);
            }
        }
        Self { status: current_status(context, &record), record, places, now: context.now }
    }

    /// Whether it has anchors and every one is lost.
    pub fn is_lost(&self) -> bool {
        !self.places.is_empty() && self.places.iter().all(Place::is_lost)
    }

    /// The places that are not lost.
    pub fn living_places(&self) -> impl Iterator<Item = &Place> {
        self.places.iter().filter(|place| !place.is_lost())
    }

    /// `None` for a record with no anchors.
    pub fn code_state(&self) -> Option<CodeState> {
        if self.places.is_empty() {
            None
        } else if self.is_lost() {
            Some(CodeState::Gone)
        } else if self.places.iter().any(|place| place.edited) {
            Some(CodeState::Changed)
        } else {
            Some(CodeState::Unchanged)
        }
    }

    /// Its test commands, then its other commands, without repeats.
    pub fn commands(&self) -> Vec<&String> {
        let latest = &self.record.latest;
        latest.tests.iter().chain(&latest.commands).unique().collect()
    }
}

/// A record's status today.
pub(super) fn current_status(context: &Context, record: &Record) -> Option<Status> {
    status_at(record, context.now, |anchor| context.place(anchor))
}

/// An unresolved problem is stale if its test is gone, or if it is old and its code has changed.
/// `place` is costly, so it is called only where the answer depends on it.
fn status_at(record: &Record, now: Time, place: impl Fn(&Anchor) -> Place) -> Option<Status> {
    if !matches!(record.status, Some(Status::Open | Status::Flaky)) {
        return record.status;
    }
    if record.test_anchor().is_some_and(|test| place(test).is_lost()) {
        return Some(Status::Stale);
    }
    let is_old = record.last_seen.days_until(now) >= STALE_DAYS;
    if is_old && record.latest.anchors.iter().any(|anchor| place(anchor).edited) {
        return Some(Status::Stale);
    }
    record.status
}

/// The JSON form of a `Recalled`.
#[derive(Serialize)]
struct RecordJson<'a> {
    id: &'a str,
    kind: Kind,
    scope: Scope,
    #[serde(flatten)]
    problem: Option<ProblemJson<'a>>,
    summary: &'a str,
    detail: &'a str,
    task: &'a str,
    source: &'a str,
    #[serde(serialize_with = "time::as_text")]
    timestamp: Time,
    commands: Vec<&'a String>,
    files: &'a [RepoPath],
    anchors: &'a [Place],
    branch: &'a str,
    commit: &'a str,
    worktree: &'a str,
}

/// The keys that only a failure or a finding has.
#[derive(Serialize)]
struct ProblemJson<'a> {
    status: Status,
    occurrences: usize,
    fix: Option<&'a Fix>,
    passes: usize,
    test: Option<String>,
}

impl Serialize for Recalled {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let record = &self.record;
        let latest = &record.latest;
        let failed_test = latest.failure.as_ref().filter(|details| !details.name.is_empty());
        let problem = self.status.map(|status| ProblemJson {
            status,
            occurrences: record.occurrences,
            fix: record.fix.as_ref(),
            passes: record.passes,
            test: failed_test.map(|details| format!("{}{}", details.name, details.case)),
        });
        let json = RecordJson {
            id: &record.id,
            kind: latest.kind,
            scope: latest.scope,
            problem,
            summary: &latest.summary,
            detail: &latest.detail,
            task: &latest.goal,
            source: latest.source.name(),
            timestamp: record.last_seen,
            commands: self.commands(),
            files: &latest.files,
            anchors: &self.places,
            branch: &latest.origin.branch,
            commit: &latest.origin.commit,
            worktree: &latest.origin.worktree,
        };
        json.serialize(out)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::anchor::State;
    use crate::recall::samples::{NOW, days_ago, path, place, recalled, record};
    use crate::store::FailureDetails;

    fn failure(days_unseen: i64) -> Record {
        let mut failure = record(Kind::Failure, "a", "boom");
        failure.last_seen = days_ago(days_unseen);
        failure.latest.anchors.push(Anchor { path: path("test_money.py"), ..Anchor::default() });
        failure
    }

    #[test]
    fn a_failure_goes_stale_when_it_is_old_and_its_code_has_changed() {
        let status = |days, state| status_at(&failure(days), NOW, |_| place(state));
        assert_eq!(status(13, State::Changed), Some(Status::Open));
        assert_eq!(status(14, State::Fresh), Some(Status::Open));
        assert_eq!(status(14, State::Changed), Some(Status::Stale));
    }

    #[test]
    fn a_failure_is_stale_at_once_when_its_test_is_gone_unless_it_is_resolved() {
        let mut failure = failure(0);
        let test_file = Some(path("test_money.py"));
        failure.latest.failure = Some(FailureDetails { test_file, ..FailureDetails::default() });
        assert_eq!(status_at(&failure, NOW, |_| place(State::Lost)), Some(Status::Stale));
        failure.status = Some(Status::Resolved);
        assert_eq!(status_at(&failure, NOW, |_| place(State::Lost)), Some(Status::Resolved));
    }

    #[test]
    fn code_is_gone_only_when_every_place_is_lost() {
        let state = |states: &[State]| {
            recalled(failure(0), states.iter().copied().map(place).collect()).code_state()
        };
        assert_eq!(state(&[]), None);
        assert_eq!(state(&[State::Moved]), Some(CodeState::Unchanged));
        assert_eq!(state(&[State::Fresh, State::Lost]), Some(CodeState::Changed));
        assert_eq!(state(&[State::Lost]), Some(CodeState::Gone));
    }
}
