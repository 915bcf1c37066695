//! Decides which code lenses a file gets. `render::lens` words their titles.

use std::cmp::Reverse;
use std::ops::Range;

use itertools::Itertools;

use super::claim::Claim;
use super::file::{AtSpot, Spot};
use super::test_count::TestCount;
use super::undo::Undone;
use crate::base::Time;
use crate::store::{Kind, Record};

/// With more than this in one file, people stop reading them.
const MOST_LENSES: usize = 8;
/// How many records a click on one lens shows.
const MOST_RECORDS: usize = 20;
/// A strategy that is stored within this long of a fix to the same function is the same work.
const SAME_WORK_MS: u64 = 12 * 3_600_000;
/// How long a revert has a lens.
const REVERT_DAYS: i64 = 365;
/// How many of a file's functions get a lens for having been fixed often.
const MOST_OFTEN_FIXED: usize = 2;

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
    Undone(&'a Undone),
    Revert(&'a Revert<'a>),
    OftenFixed(&'a OftenFixed),
}

/// The records of one kind at one spot, which share a lens.
pub struct RecordGroup<'a> {
    /// The most relevant record, which the title quotes.
    pub first: &'a Record,
    pub claim: Claim,
    /// Whether the code has changed since `first` was made.
    pub edited: bool,
    /// How many records make that claim. The failures of one incident count as one.
    pub count: usize,
    /// The tests among them.
    pub tests: TestCount,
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

/// A function that git's history shows to have been fixed three or more times in two years.
pub struct OftenFixed {
    pub name_range: Range<usize>,
    /// One-based.
    pub line: u32,
    pub count: usize,
    /// The time of the latest fix.
    pub time: Time,
}

/// When a file has too many lenses, those that come first here are kept.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Priority {
    Undone,
    OpenProblem,
    /// An unconfirmed failure, a flaky test, a decision or a note.
    StillApplies,
    /// A fixed problem or a strategy.
    PastWork,
    Revert,
    OftenFixed,
}

impl Lens<'_> {
    /// The records that a click shows. A lens that comes from git has none.
    pub fn ids(&self) -> Vec<&str> {
        match &self.subject {
            LensSubject::Records(group) => group.ids.clone(),
            LensSubject::Undone(undone) => undone.record.iter().map(|record| &*record.id).collect(),
            LensSubject::Revert(_) | LensSubject::OftenFixed(_) => Vec::new(),
        }
    }

    /// Whether it warns of something that is wrong now.
    pub fn is_warning(&self) -> bool {
        self.priority() <= Priority::OpenProblem
    }

    /// Whether it is the lens of a fix that this revert made.
    fn tells_of(&self, revert: &Revert) -> bool {
        let LensSubject::Records(group) = &self.subject else { return false };
        let fix = group.first.fix.as_ref().filter(|_| group.claim == Claim::Fixed);
        self.name_range == revert.name_range
            && fix.is_some_and(|fix| fix.summary.contains(revert.summary))
    }

    fn priority(&self) -> Priority {
        let group = match &self.subject {
            LensSubject::Records(group) => group,
            LensSubject::Undone(_) => return Priority::Undone,
            LensSubject::Revert(_) => return Priority::Revert,
            LensSubject::OftenFixed(_) => return Priority::OftenFixed,
        };
        match group.claim {
            Claim::Open => Priority::OpenProblem,
            Claim::Unconfirmed | Claim::Flaky => Priority::StillApplies,
            Claim::Stated if group.first.latest.kind != Kind::Strategy => Priority::StillApplies,
            Claim::Stated | Claim::Fixed | Claim::UntestedFix => Priority::PastWork,
        }
    }

    fn time(&self) -> Time {
        match &self.subject {
            LensSubject::Records(group) => group.first.last_seen,
            LensSubject::Undone(undone) => undone.time,
            LensSubject::Revert(revert) => revert.time,
            LensSubject::OftenFixed(function) => function.time,
        }
    }
}

/// What there is to say about one file.
pub struct FileFacts<'a, 's> {
    pub spots: &'s [Spot<'a>],
    /// The claims of each spot's records; see `Checker::claims`.
    pub claims: Vec<Vec<Option<Claim>>>,
    pub undone: &'a [Undone],
    pub reverts: &'a [Revert<'a>],
    pub often_fixed: &'a [OftenFixed],
}

/// One lens for each kind of record at each spot, for each undone fix, for each recent revert and
/// for the functions that were fixed most often, in order of their lines.
pub fn lenses<'a>(found: &FileFacts<'a, '_>, settings: &LensSettings, now: Time) -> Vec<Lens<'a>> {
    let mut lenses = Vec::new();
    let undone = if settings.kinds.contains(&Kind::Failure) { found.undone } else { &[] };
    for (spot, claims) in found.spots.iter().zip(&found.claims) {
        let claimed =
            spot.records.iter().zip(claims).filter_map(|(at, claim)| Some((at, (*claim)?)));
        let mut claimed =
            claimed.filter(|(at, _)| settings.kinds.contains(&at.record.latest.kind)).collect_vec();
        let strategies = claimed
            .iter()
            .map(|(at, _)| *at)
            .filter(|at| at.record.latest.kind == Kind::Strategy)
            .collect_vec();
        let is_undone = undone.iter().any(|undone| undone.name_range == spot.name_range);
        claimed.retain(|(at, claim)| {
            let is_past_fix = matches!(claim, Claim::Fixed | Claim::UntestedFix);
            !is_past_fix
                || !(is_undone || strategies.iter().any(|strategy| is_same_work(at, strategy)))
        });
        for kind in Kind::ALL {
            if let Some(group) = group(&claimed, kind) {
                let subject = LensSubject::Records(group);
                lenses.push(Lens { name_range: spot.name_range.clone(), subject });
            }
        }
    }
    for undone in undone {
        lenses.push(Lens {
            name_range: undone.name_range.clone(),
            subject: LensSubject::Undone(undone),
        });
    }
    for revert in found.reverts.iter().filter(|revert| revert.time.days_until(now) < REVERT_DAYS) {
        if lenses.iter().any(|lens| lens.tells_of(revert)) {
            continue;
        }
        let subject = LensSubject::Revert(revert);
        lenses.push(Lens { name_range: revert.name_range.clone(), subject });
    }
    let often_fixed = found.often_fixed.iter().sorted_by_key(|it| Reverse((it.count, it.time)));
    for function in often_fixed.take(MOST_OFTEN_FIXED) {
        let subject = LensSubject::OftenFixed(function);
        lenses.push(Lens { name_range: function.name_range.clone(), subject });
    }
    lenses.sort_by_key(|lens| (lens.priority(), Reverse(lens.time())));
    lenses.truncate(settings.limit);
    lenses.sort_by_key(|lens| (lens.name_range.start, lens.priority()));
    lenses
}

/// Whether a strategy is that of the task which made a fix. Its lens then takes the fix's place.
fn is_same_work(fix: &AtSpot, strategy: &AtSpot) -> bool {
    let record = fix.record;
    let fixed_at =
        record.resolved_at.filter(|_| record.untested_fix.is_none()).unwrap_or(record.last_seen);
    let fixed =
        record.untested_fix.as_ref().and_then(|it| it.anchors.first()).unwrap_or(fix.anchor);
    fixed.body == strategy.anchor.body
        || fixed_at.0.abs_diff(strategy.record.last_seen.0) < SAME_WORK_MS
}

/// The records of a kind that share a lens, if there are any.
fn group<'a>(claimed: &[(&AtSpot<'a>, Claim)], kind: Kind) -> Option<RecordGroup<'a>> {
    let of_kind = claimed.iter().filter(|(at, _)| at.record.latest.kind == kind);
    let is_cut =
        |at: &AtSpot| at.record.latest.failure.as_ref().is_some_and(|details| details.is_cut);
    let shown = of_kind.sorted_by_key(|(at, claim)| (*claim, is_cut(at))).collect_vec();
    let &&(first, claim) = shown.first()?;
    let alike = || shown.iter().filter(|(_, other)| *other == claim).map(|(at, _)| at.record);
    Some(RecordGroup {
        first: first.record,
        claim,
        edited: first.edited,
        count: alike().unique_by(|record| record.item_key()).count(),
        tests: TestCount::of(alike()),
        ids: shown.iter().take(MOST_RECORDS).map(|(at, _)| at.record.id.as_str()).collect(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::recall::samples::{NOW, days_ago, observed, record};
    use crate::recall::standing::{Standing, Today};
    use crate::store::{Anchor, Basis};

    type Claimed = (Record, Claim);

    fn with_lenses<T>(
        spots: &[&[Claimed]],
        reverts: &[Revert],
        limit: usize,
        read: impl Fn(Lens) -> T,
    ) -> Vec<T> {
        let anchors =
            Vec::from_iter((0..9).map(|n| Anchor { body: n.to_string(), ..Anchor::default() }));
        let mut found = Vec::new();
        for (start, records) in spots.iter().enumerate() {
            let mut at = Vec::new();
            for (index, (record, _)) in records.iter().enumerate() {
                let today = Today { status: record.status, standing: Standing::Confirmed };
                at.push(AtSpot { record, anchor: &anchors[index], today, edited: false, index });
            }
            found.push(Spot {
                symbol: None,
                line: 1,
                name_range: start + 1..start + 2,
                records: at,
            });
        }
        let claims =
            spots.iter().map(|records| records.iter().map(|it| Some(it.1)).collect()).collect();
        let settings = LensSettings { limit, ..LensSettings::default() };
        let findings = FileFacts { spots: &found, claims, undone: &[], reverts, often_fixed: &[] };
        lenses(&findings, &settings, NOW).into_iter().map(read).collect()
    }

    /// The ids behind each lens, or a revert's summary.
    fn shown(spots: &[&[Claimed]], reverts: &[Revert], limit: usize) -> Vec<String> {
        with_lenses(spots, reverts, limit, |lens| match lens.subject {
            LensSubject::Revert(revert) => revert.summary.to_owned(),
            _ => lens.ids().join(" "),
        })
    }

    #[test]
    fn a_group_counts_each_failing_test_once_and_no_fixed_one() {
        let failure = |test: &str, claim| {
            let mut failure = Record { occurrences: 5, ..observed(Basis::Called, "parse") };
            failure.latest.failure.as_mut().unwrap().name = test.into();
            (failure, claim)
        };
        let records =
            [("old", Claim::Fixed), ("a", Claim::Open), ("a", Claim::Open), ("b", Claim::Open)];
        let counts =
            with_lenses(&[&records.map(|(test, claim)| failure(test, claim))], &[], 8, |lens| {
                let LensSubject::Records(group) = lens.subject else { unreachable!() };
                (group.claim, group.count, group.tests.tests)
            });
        assert_eq!(counts, [(Claim::Open, 1, 2)]);
    }

    #[test]
    fn a_strategy_takes_the_place_of_its_own_fix_and_of_no_other() {
        let strategy = (record(Kind::Strategy, "s", "done"), Claim::Stated);
        let fixed = |days| {
            (
                Record { resolved_at: Some(days_ago(days)), ..record(Kind::Failure, "f", "boom") },
                Claim::Fixed,
            )
        };
        assert_eq!(shown(&[&[strategy.clone(), fixed(2)]], &[], 8), ["strategy::s"]);
        assert_eq!(shown(&[&[strategy, fixed(1)]], &[], 8).len(), 2);
    }

    #[test]
    fn the_limit_keeps_the_most_urgent_lenses_in_order_of_their_lines() {
        let above = [record(Kind::Strategy, "s", "done"), record(Kind::Note, "n", "careful")];
        let above = above.map(|record| (record, Claim::Stated));
        let below = [(record(Kind::Failure, "f", "boom"), Claim::Open)];
        let revert =
            |summary, days| Revert { name_range: 0..0, line: 1, summary, time: days_ago(days) };
        let reverts = [revert("recent", 364), revert("old", 365)];
        let all = shown(&[&above, &below], &reverts, 8);
        assert_eq!(all, ["recent", "note::n", "strategy::s", "failure::f"]);
        assert_eq!(shown(&[&above, &below], &reverts, 2), ["note::n", "failure::f"]);
    }
}
