//! Grades how far records can still be trusted, by their age and by what has become of their code.
//! `render::quality` has the reports.

use serde::Serialize;

use super::recalled::CodeState;
use crate::base::Time;
use crate::store::Record;

// The greatest age, in days, of each `Staleness`.
pub const FRESH_DAYS: i64 = 7;
pub const RECENT_DAYS: i64 = 30;
pub const OLD_DAYS: i64 = 90;
/// A lower score deserves a warning.
const LEAST_GOOD_SCORE: usize = 60;

/// How current a record or a task is, in one word.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Staleness {
    Fresh,
    Recent,
    /// It is no older than `Recent`, but its code has changed.
    PossiblyStale,
    Old,
    Stale,
    /// It has no date.
    Unknown,
}

pub fn staleness(then: Time, now: Time) -> Staleness {
    match then.days_until(now) {
        _ if !then.is_known() => Staleness::Unknown,
        days if days <= FRESH_DAYS => Staleness::Fresh,
        days if days <= RECENT_DAYS => Staleness::Recent,
        days if days <= OLD_DAYS => Staleness::Old,
        _ => Staleness::Stale,
    }
}

impl Staleness {
    /// The staleness of a record of this age, given what has become of its code.
    pub fn with_code(self, code: Option<CodeState>) -> Self {
        match (self, code) {
            (_, Some(CodeState::Gone)) => Self::Stale,
            (Self::Fresh | Self::Recent, Some(CodeState::Changed)) => Self::PossiblyStale,
            _ => self,
        }
    }
}

/// How far one record can be trusted, from the best to the worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, strum::VariantArray)]
#[serde(rename_all = "snake_case")]
pub enum Grade {
    Fresh,
    PossiblyStale,
    Unverified,
    Demoted,
    Stale,
    /// Its code is gone.
    Obsolete,
}

impl Grade {
    fn new(age: Staleness, code: Option<CodeState>) -> Self {
        match age.with_code(code) {
            _ if code == Some(CodeState::Gone) => Self::Obsolete,
            Staleness::Fresh => Self::Fresh,
            Staleness::Recent | Staleness::PossiblyStale => Self::PossiblyStale,
            Staleness::Unknown => Self::Unverified,
            Staleness::Old => Self::Demoted,
            Staleness::Stale => Self::Stale,
        }
    }

    /// How many of its 100 points a record of this grade loses.
    fn penalty(self) -> usize {
        match self {
            Self::Fresh => 0,
            Self::PossiblyStale => 10,
            Self::Unverified => 20,
            Self::Demoted => 30,
            Self::Stale => 60,
            Self::Obsolete => 100,
        }
    }
}

/// Some records, each with its grade.
pub struct Quality<'a> {
    graded: Vec<(&'a Record, Grade)>,
    pub now: Time,
}

impl<'a> Quality<'a> {
    /// Each record comes with the state of its code, if that is known.
    pub fn new(records: impl Iterator<Item = (&'a Record, Option<CodeState>)>, now: Time) -> Self {
        let grade = |(record, code): (&'a Record, Option<CodeState>)| {
            (record, Grade::new(staleness(record.last_seen, now), code))
        };
        Self { graded: records.map(grade).collect(), now }
    }

    /// The mean of the records' points, from 0 to 100.
    pub fn score(&self) -> usize {
        let penalties: usize = self.graded.iter().map(|(_, grade)| grade.penalty()).sum();
        100 - penalties / self.graded.len().max(1)
    }

    pub fn is_poor(&self) -> bool {
        self.score() < LEAST_GOOD_SCORE
    }

    pub fn with_grade(&self, wanted: Grade) -> impl Iterator<Item = &Record> {
        self.graded.iter().filter(move |(_, grade)| *grade == wanted).map(|(record, _)| *record)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::recall::samples::{NOW, days_ago, record};
    use crate::store::Kind;

    #[test]
    fn each_age_includes_its_last_day() {
        use Staleness::*;
        let ages = [7, 8, 30, 31, 90, 91].map(|days| staleness(days_ago(days), NOW));
        assert_eq!(ages, [Fresh, Recent, Recent, Old, Old, Stale]);
        assert_eq!(staleness(Time(0), NOW), Unknown);
    }

    #[test]
    fn the_score_is_the_mean_of_the_records() {
        let fresh = record(Kind::Note, "a", "");
        let old = Record { last_seen: days_ago(60), ..fresh.clone() };
        let quality = Quality::new(
            [(&fresh, None), (&old, None), (&fresh, Some(CodeState::Gone))].into_iter(),
            NOW,
        );
        assert_eq!((quality.score(), quality.is_poor()), (57, true));
        assert_eq!(Quality::new(std::iter::empty(), NOW).score(), 100);
    }
}
