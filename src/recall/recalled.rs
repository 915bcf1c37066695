//! A record together with its status and the places of its code today.

use itertools::Itertools;
use serde::{Serialize, Serializer};

use super::standing::{Standing, Today};
use super::test_count::TestCount;
use crate::anchor::Place;
use crate::base::root::Root;
use crate::base::{RepoPath, Time, time};
use crate::store::{Attempt, Fix, Kind, Record, Scope, Status};
use crate::workspace::Context;

/// How many of a record's files are looked at for a later write.
const MOST_FILES: usize = 20;
/// The Python tool stores whole seconds.
const STORED_TIME_STEP_MS: i64 = 1000;

/// A record as it stands today. It serializes in the shape that `docs/records.md` gives.
#[derive(Debug, Clone)]
pub struct Recalled {
    pub record: Record,
    /// Where its anchors are now, without repeats.
    pub places: Vec<Place>,
    /// Unlike the stored status, this one can be `Stale`.
    pub status: Option<Status>,
    pub standing: Standing,
    /// The tests of its incident, where it is shown for them all.
    pub incident_tests: TestCount,
    /// Whether it has no hash of its code, and one of its files has been written since.
    pub may_have_changed: bool,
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
        let Today { status, standing } = Today::of(context, &record);
        let incident_tests = TestCount::default();
        let may_have_changed = record.latest.anchors.iter().all(|anchor| anchor.body.is_empty())
            && has_newer_file(context.root, &record, context.now);
        Self {
            record,
            places,
            status,
            standing,
            incident_tests,
            may_have_changed,
            now: context.now,
        }
    }

    pub fn today(&self) -> Today {
        Today { status: self.status, standing: self.standing }
    }

    /// Whether it is a problem that is known to be there now.
    pub fn is_open(&self) -> bool {
        self.today().is_open()
    }

    /// Whether it has anchors and every one is lost.
    pub fn is_lost(&self) -> bool {
        !self.places.is_empty() && self.places.iter().all(Place::is_lost)
    }

    /// The places that are not lost.
    pub fn living_places(&self) -> impl Iterator<Item = &Place> {
        self.places.iter().filter(|place| !place.is_lost())
    }

    /// `None` for a record with no anchors, and for code that may or may not have changed.
    pub fn code_state(&self) -> Option<CodeState> {
        if self.places.is_empty() {
            None
        } else if self.is_lost() {
            Some(CodeState::Gone)
        } else if self.places.iter().any(|place| place.edited) {
            Some(CodeState::Changed)
        } else {
            (!self.may_have_changed).then_some(CodeState::Unchanged)
        }
    }

    /// The same for a judgement of how current the record is, in which a doubt counts as a change.
    pub fn code_state_at_worst(&self) -> Option<CodeState> {
        self.code_state().or(self.may_have_changed.then_some(CodeState::Changed))
    }

    /// Its test commands, then its other commands, without repeats.
    pub fn commands(&self) -> Vec<&String> {
        let latest = &self.record.latest;
        latest.tests.iter().chain(&latest.commands).unique().collect()
    }
}

/// Whether a file of a record has been written since the record was made. This is all that can be
/// told of a record that holds no hash of its code, such as a handoff or one from the Python tool.
pub fn has_newer_file(root: &Root, record: &Record, now: Time) -> bool {
    let latest = &record.latest;
    let paths = latest.anchors.iter().map(|anchor| &anchor.path).chain(&latest.files);
    let mut written = paths.take(MOST_FILES).filter_map(|path| {
        path.on_disk(&root.path)?.metadata().ok()?.modified().ok().map(Time::from_system)
    });
    written.any(|time| time.0 > record.last_seen.0 + STORED_TIME_STEP_MS && time <= now)
}

/// The JSON form of a `Recalled`.
#[derive(Serialize)]
struct RecordJson<'a> {
    id: &'a str,
    kind: Kind,
    scope: Scope,
    #[serde(flatten)]
    problem: Option<ProblemJson<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    attempts: Option<Vec<AttemptJson<'a>>>,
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
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pinned: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    superseded_by: Option<&'a str>,
}

/// The keys that only a failure or a finding has.
#[derive(Serialize)]
struct ProblemJson<'a> {
    status: Status,
    occurrences: usize,
    fix: Option<&'a Fix>,
    passes: usize,
    test: Option<String>,
    incident: Option<String>,
    confirmed: bool,
}

#[derive(Serialize)]
struct AttemptJson<'a> {
    #[serde(serialize_with = "time::as_text")]
    timestamp: Time,
    files: Vec<&'a RepoPath>,
    symbols: Vec<&'a String>,
    excerpt: &'a str,
    reason: &'a str,
}

impl<'a> From<&'a Attempt> for AttemptJson<'a> {
    fn from(attempt: &'a Attempt) -> Self {
        Self {
            timestamp: attempt.time,
            files: attempt.patches.iter().map(|patch| &patch.path).unique().collect(),
            symbols: attempt.patches.iter().filter_map(|patch| patch.symbol.as_ref()).collect(),
            excerpt: &attempt.excerpt,
            reason: &attempt.reason,
        }
    }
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
            incident: record.incident(),
            confirmed: self.standing == Standing::Confirmed && status != Status::Stale,
        });
        let has_attempts = problem.is_some() || !record.attempts.is_empty();
        let json = RecordJson {
            id: &record.id,
            kind: latest.kind,
            scope: latest.scope,
            problem,
            attempts: has_attempts.then(|| record.attempts.iter().map_into().collect()),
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
            pinned: record.is_pinned(),
            superseded_by: record.superseded_by.as_deref(),
        };
        json.serialize(out)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::anchor::State;
    use crate::recall::samples::{place, recalled, record};

    #[test]
    fn code_is_gone_only_when_every_place_is_lost() {
        let state = |states: &[State]| {
            recalled(
                record(Kind::Failure, "a", "boom"),
                states.iter().copied().map(place).collect(),
            )
            .code_state()
        };
        assert_eq!(state(&[]), None);
        assert_eq!(state(&[State::Moved]), Some(CodeState::Unchanged));
        assert_eq!(state(&[State::Fresh, State::Lost]), Some(CodeState::Changed));
        assert_eq!(state(&[State::Lost]), Some(CodeState::Gone));
    }
}
