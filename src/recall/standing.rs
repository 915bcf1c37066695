//! Whether an open failure can still be believed: is the code that failed here, and as it was?

use crate::anchor::Place;
use crate::base::{Time, hash};
use crate::store::{Anchor, FailureDetails, Kind, Origin, Record, Status};
use crate::workspace::Context;

/// An unconfirmed failure is stale once it has not been seen for this long.
const STALE_DAYS: i64 = 14;

/// How the code of an open failure compares with today's.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    /// Its suspect and its test are as they were.
    Confirmed,
    /// One of them has changed, and no run has been seen since.
    Changed,
    /// It was seen on another branch.
    Elsewhere,
}

/// A record's status today, and how far an open one is confirmed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Today {
    /// Unlike the stored status, this one can be `Stale`.
    pub status: Option<Status>,
    pub standing: Standing,
}

impl Today {
    pub fn of(context: &Context, record: &Record) -> Self {
        let predates_fix = record.latest.failure.as_ref().is_some_and(|it| it.predates_fix);
        if predates_fix && context.has_commit(&record.fix_details.commit) {
            return Self { status: Some(Status::Resolved), standing: Standing::Confirmed };
        }
        let is_elsewhere = || {
            let mut origins =
                [&record.latest.origin].into_iter().chain(record.open_since.as_deref());
            origins.all(|origin| is_on_other_branch(context, origin))
        };
        let today = Self::judge(record, context.now, |anchor| context.place(anchor), is_elsewhere);
        let details = record.latest.failure.as_ref().filter(|_| today.is_open());
        match details.is_some_and(|details| has_callee_changed(context, details)) {
            true if record.last_seen.days_until(context.now) >= STALE_DAYS => {
                Self { status: Some(Status::Stale), standing: Standing::Changed }
            }
            true => Self { standing: Standing::Changed, ..today },
            false => today,
        }
    }

    /// Whether it is a problem that is known to be there now. Only these are counted.
    pub fn is_open(self) -> bool {
        self.status == Some(Status::Open) && self.standing == Standing::Confirmed
    }

    pub fn is_unconfirmed(self) -> bool {
        self.status == Some(Status::Open) && self.standing != Standing::Confirmed
    }

    /// `place` and `is_elsewhere` are costly, so they are called only where the answer needs them.
    fn judge(
        record: &Record,
        now: Time,
        place: impl Fn(&Anchor) -> Place,
        is_elsewhere: impl Fn() -> bool,
    ) -> Self {
        let is_old = record.last_seen.days_until(now) >= STALE_DAYS;
        let has_edits = || record.latest.anchors.iter().any(|anchor| place(anchor).edited);
        let (standing, has_lapsed) = match record.status {
            Some(Status::Open) if record.latest.kind == Kind::Failure => {
                let standing = standing_of(record, &place, is_elsewhere);
                (standing, is_old && standing != Standing::Confirmed)
            }
            Some(Status::Open | Status::Flaky) => (Standing::Confirmed, is_old && has_edits()),
            status => return Self { status, standing: Standing::Confirmed },
        };
        let is_stale = has_lapsed || record.test_anchor().is_some_and(|test| place(test).is_lost());
        Self { status: if is_stale { Some(Status::Stale) } else { record.status }, standing }
    }
}

/// The standing of a failure that the store calls open.
pub fn standing(context: &Context, record: &Record) -> Standing {
    Today::of(context, record).standing
}

/// Whether any of the functions that a failure watches has other code now.
pub fn has_callee_changed(context: &Context, details: &FailureDetails) -> bool {
    details.watched.iter().any(|known| {
        let outline = context.code.outline(&known.path).unwrap_or_default();
        if known.symbol.is_empty() {
            return hash::hex(outline.rest.code) != known.body;
        }
        let mut versions = outline.named(&known.symbol).peekable();
        versions.peek().is_some() && versions.all(|symbol| hash::hex(symbol.body) != known.body)
    })
}

fn standing_of(
    record: &Record,
    place: impl Fn(&Anchor) -> Place,
    is_elsewhere: impl Fn() -> bool,
) -> Standing {
    let suspect = record.suspect_anchor();
    let is_changed = match suspect {
        Some(suspect) => place(suspect).edited,
        None => record.candidate_anchors().any(|candidate| place(candidate).edited),
    };
    // The very change that broke the test is here, so its commit was squashed or picked.
    let has_its_change = suspect.is_some()
        && !is_changed
        && record.latest.failure.as_ref().is_some_and(|details| details.basis.is_change());
    let test = record.test_anchor().filter(|test| test.symbol.is_some());
    if !has_its_change && is_elsewhere() {
        Standing::Elsewhere
    } else if is_changed || test.is_some_and(|it| place(it).edited) {
        Standing::Changed
    } else {
        Standing::Confirmed
    }
}

/// Whether a row was written on a commit that `HEAD` does not have. A rebase or an amend keeps the
/// branch's name, and after a squash the branch is gone, so those count as here.
pub(super) fn is_on_other_branch(context: &Context, origin: &Origin) -> bool {
    let Some(git) = context.root.git.as_ref().filter(|_| !origin.commit.is_empty()) else {
        return false;
    };
    context.head().branch.as_ref() != Some(&origin.branch)
        && (origin.branch.is_empty() || git.has_branch(&origin.branch))
        && !context.has_commit(&origin.commit)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::anchor::State;
    use crate::recall::samples::{NOW, days_ago, observed, place};
    use crate::store::Basis;

    /// `changed` is the symbol of the anchor that is in `state`. The others are fresh.
    fn today(
        record: &Record,
        changed: &str,
        state: State,
        is_elsewhere: bool,
    ) -> (Status, Standing) {
        let place = |anchor: &Anchor| {
            place(if anchor.symbol.as_deref() == Some(changed) { state } else { State::Fresh })
        };
        let today = Today::judge(record, NOW, place, || is_elsewhere);
        (today.status.unwrap(), today.standing)
    }

    #[test]
    fn a_failure_is_confirmed_while_its_suspect_and_its_test_are_unchanged() {
        let failure = observed(Basis::SincePass, "parse");
        let standing = |changed| today(&failure, changed, State::Changed, false).1;
        assert_eq!(standing("runner_up"), Standing::Confirmed);
        assert_eq!([standing("parse"), standing("test_parse")], [Standing::Changed; 2]);
        let tie = observed(Basis::SincePass, "");
        assert_eq!(today(&tie, "runner_up", State::Changed, false).1, Standing::Changed);
    }

    #[test]
    fn on_another_branch_it_shows_only_with_the_change_that_caused_it() {
        let standing =
            |basis, changed| today(&observed(basis, "parse"), changed, State::Changed, true).1;
        assert_eq!(standing(Basis::SincePass, ""), Standing::Confirmed);
        assert_eq!(standing(Basis::SincePass, "parse"), Standing::Elsewhere);
        assert_eq!(standing(Basis::Called, ""), Standing::Elsewhere);
    }

    #[test]
    fn it_is_stale_when_its_test_is_gone_or_it_has_long_been_unconfirmed() {
        let seen = |days| Record { last_seen: days_ago(days), ..observed(Basis::Called, "parse") };
        assert_eq!(today(&seen(13), "parse", State::Changed, false).0, Status::Open);
        assert_eq!(today(&seen(14), "", State::Changed, false).0, Status::Open);
        assert_eq!(today(&seen(14), "parse", State::Changed, false).0, Status::Stale);
        assert_eq!(today(&seen(0), "test_parse", State::Lost, false).0, Status::Stale);
        let resolved = Record { status: Some(Status::Resolved), ..seen(0) };
        assert_eq!(today(&resolved, "test_parse", State::Lost, false).0, Status::Resolved);
    }
}
