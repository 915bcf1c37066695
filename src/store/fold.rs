//! Folding rows into a record. The result depends only on the set of rows: not on their order, and
//! not on how often a merge has repeated them.

use std::cmp::Ordering;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::record::{
    Anchor, Attempt, Body, Fix, MOST_ANCHORS, Occurrence, Record, Row, Status, Verdict,
    VerdictKind, goal_key,
};

/// How many of the latest occurrences contribute their files and anchors to the record.
const MERGED_OCCURRENCES: usize = 8;
const MOST_ATTEMPTS: usize = 5;

/// Folds the rows of one record. Returns `None` if this work tree sees none of its occurrences.
pub fn fold(rows: &[Row], worktree: &str) -> Option<Record> {
    let occurrences = Occurrences::new(rows, worktree);
    let &(newest, _) = occurrences.all.first()?;
    let &(oldest, _) = occurrences.all.last()?;
    let visible: FxHashSet<&str> = occurrences.all.iter().map(|(row, _)| row.id.as_str()).collect();
    let applies = |verdict: &Verdict| verdict.covers.iter().any(|id| visible.contains(id.as_str()));
    let verdicts = |kind| verdicts_of_kind(rows, kind).filter(|(_, verdict)| applies(verdict));

    let resolution = best_resolution(verdicts(VerdictKind::Resolved));
    let resolved_times = || verdicts(VerdictKind::Resolved).map(|(row, _)| row.time);
    let untested_fix = occurrences.untested_fix(verdicts(VerdictKind::Changed));
    let latest = occurrences.merged(untested_fix.or(resolution).map_or(&[], |it| &it.anchors));
    Some(Record {
        id: newest.record.clone(),
        first_seen: oldest.time,
        last_seen: newest.time,
        occurrences: occurrences.all.len(),
        status: latest.kind.is_problem().then(|| occurrences.status()),
        open_since: occurrences.open().skip(1).last().map(|(_, it)| it.origin.clone().into()),
        fix: resolution.and_then(|verdict| verdict.fix.clone()),
        fix_details: resolution.map(|verdict| verdict.fix_details.clone()).unwrap_or_default(),
        untested_fix: untested_fix.map(|verdict| verdict.clone().into()),
        attempts: attempts(verdicts(VerdictKind::Attempted), resolution),
        resolved_at: resolved_times().max(),
        passes: verdicts(VerdictKind::Flaky).map(|(row, _)| &row.id).unique().count(),
        is_reported: verdicts(VerdictKind::Reported).next().is_some()
            || occurrences.all.iter().any(|(_, occurrence)| occurrence.failure.is_none()),
        came_back: resolved_times().min().is_some_and(|first| first.day() < newest.time.day()),
        goals: occurrences.goal_keys(),
        superseded_by: verdicts(VerdictKind::Superseded)
            .filter(|(_, verdict)| verdict.covers.contains(&newest.id))
            .max_by(|(a, _), (b, _)| compare_rows(a, b))
            .map(|(_, verdict)| verdict.by.clone()),
        latest,
    })
}

/// Replaces each repeat among a record's rows with the occurrence that it stands for. One whose
/// earlier row is missing or forgotten is left out.
pub fn expand_repeats(rows: Vec<Row>) -> Vec<Row> {
    let (repeats, mut rows): (Vec<Row>, Vec<Row>) =
        rows.into_iter().partition(|row| matches!(row.body, Body::Repeat(_)));
    if repeats.is_empty() {
        return rows;
    }
    let forgotten = covered_ids(&rows, VerdictKind::Forgotten);
    let kept = rows.iter().filter(|row| !forgotten.contains(row.id.as_str()));
    let earlier: FxHashMap<&str, &Row> =
        kept.sorted_by(|a, b| compare_rows(a, b)).map(|row| (row.id.as_str(), row)).collect();
    let expand = |row: Row| {
        let Body::Repeat(repeat) = &row.body else { return None };
        let occurrence = repeat.applied_to(earlier.get(repeat.of.as_str())?.occurrence()?);
        Some(Row { body: Body::Occurrence(occurrence.into()), ..row })
    };
    let expanded = repeats.into_iter().filter_map(expand).collect_vec();
    rows.extend(expanded);
    rows
}

/// The occurrences of one record that a work tree sees. Forgotten ones are left out, and so are
/// failures of another work tree's uncommitted code, unless they were reported or resolved.
pub struct Occurrences<'a> {
    /// Each with its row, the latest first.
    pub all: Vec<(&'a Row, &'a Occurrence)>,
    resolved: FxHashSet<&'a str>,
    flaky: FxHashSet<&'a str>,
    reports: FxHashSet<Report<'a>>,
}

/// A row that a `finalize` has reported, and the goal of that task.
#[derive(PartialEq, Eq, Hash)]
struct Report<'a> {
    row_id: &'a str,
    goal: &'a str,
}

impl<'a> Occurrences<'a> {
    pub fn new(rows: &'a [Row], worktree: &str) -> Self {
        let forgotten = covered_ids(rows, VerdictKind::Forgotten);
        let reported = covered_ids(rows, VerdictKind::Reported);
        let mut resolved = covered_ids(rows, VerdictKind::Resolved);
        let mut all: Vec<(&Row, &Occurrence)> =
            rows.iter().filter_map(|row| Some((row, row.occurrence()?))).collect();
        // A row that was resolved by rewriting it can be there in both versions after a merge.
        let finished = all.iter().filter(|(_, occurrence)| occurrence.finished);
        resolved.extend(finished.map(|(row, _)| row.id.as_str()));
        all.retain(|(row, occurrence)| {
            let id = row.id.as_str();
            let is_private = occurrence.failure.as_ref().is_some_and(|details| details.uncommitted)
                && occurrence.origin.worktree != worktree;
            let is_visible = !is_private || reported.contains(id) || resolved.contains(id);
            is_visible && !forgotten.contains(id)
        });
        all.sort_by(|(a, _), (b, _)| compare_rows(b, a));
        let mut seen = FxHashSet::default();
        all.retain(|(row, _)| seen.insert(&row.id));

        let reports = verdicts_of_kind(rows, VerdictKind::Reported).flat_map(|(_, verdict)| {
            verdict.covers.iter().map(|row_id| Report { row_id, goal: &verdict.goal })
        });
        let flaky = covered_ids(rows, VerdictKind::Flaky);
        Self { all, resolved, flaky, reports: reports.collect() }
    }

    /// Those that are open or flaky.
    pub fn unresolved(&self) -> impl Iterator<Item = (&'a Row, &'a Occurrence)> {
        self.all.iter().copied().filter(|(row, _)| !self.resolved.contains(row.id.as_str()))
    }

    pub fn open(&self) -> impl Iterator<Item = (&'a Row, &'a Occurrence)> {
        self.unresolved().filter(|(row, _)| !self.flaky.contains(row.id.as_str()))
    }

    /// The goals that an occurrence belongs to: its own, and those of the tasks that reported it.
    pub fn goals(&self, row: &'a Row, occurrence: &'a Occurrence) -> impl Iterator<Item = &'a str> {
        let reports = self.reports.iter().filter(|report| report.row_id == row.id);
        std::iter::once(occurrence.goal.as_str())
            .chain(reports.map(|report| report.goal))
            .filter(|goal| !goal.is_empty())
    }

    fn goal_keys(&self) -> Vec<String> {
        let goals = self.all.iter().flat_map(|(row, occurrence)| self.goals(row, occurrence));
        goals.sorted_unstable().dedup().map(goal_key).unique().collect()
    }

    /// The latest of these verdicts, if the failure has not been seen since.
    fn untested_fix(
        &self,
        changes: impl Iterator<Item = (&'a Row, &'a Verdict)>,
    ) -> Option<&'a Verdict> {
        let (_, verdict) = changes.max_by(|(a, _), (b, _)| compare_rows(a, b))?;
        let (last_seen, _) = self.open().next()?;
        verdict.covers.contains(&last_seen.id).then_some(verdict)
    }

    fn status(&self) -> Status {
        if self.open().next().is_some() {
            Status::Open
        } else if self.unresolved().next().is_some() {
            Status::Flaky
        } else {
            Status::Resolved
        }
    }

    /// The occurrence that stands for the record, with the files and anchors of the other recent
    /// ones. There must be at least one.
    fn merged(&self, fix_anchors: &[Anchor]) -> Occurrence {
        let unresolved = self.open().chain(self.unresolved()).next();
        let chosen = match unresolved {
            Some((_, occurrence)) if occurrence.kind.is_problem() => occurrence,
            _ => self.all[0].1,
        };
        let recent = || self.all.iter().take(MERGED_OCCURRENCES).map(|(_, occurrence)| *occurrence);
        let mut merged = chosen.clone();
        merged.anchors = if !chosen.kind.is_problem() {
            first_distinct_anchors(recent().flat_map(|occurrence| &occurrence.anchors))
        } else if unresolved.is_some() && chosen.failure.is_some() {
            // A later run has weighed the suspects again. Room is left for the earlier fix.
            let own = chosen.anchors.iter().take(MOST_ANCHORS - fix_anchors.len().min(1));
            first_distinct_anchors(own.chain(fix_anchors))
        } else if unresolved.is_some() {
            self.unresolved_anchors(fix_anchors)
        } else {
            // The fix shows best where a resolved problem was. Room is left for two of the
            // problem's own anchors, such as its test.
            let of_fix = fix_anchors.iter().take(MOST_ANCHORS - chosen.anchors.len().min(2));
            first_distinct_anchors(of_fix.chain(&chosen.anchors))
        };
        if self.all.len() > 1 {
            merged.files = recent().flat_map(|other| &other.files).unique().cloned().collect();
            merged.edited = recent().flat_map(|other| &other.edited).unique().cloned().collect();
        }
        merged
    }

    /// The first anchor of each unresolved occurrence, then their others, then those of the fix.
    fn unresolved_anchors(&self, fix_anchors: &[Anchor]) -> Vec<Anchor> {
        let lists = || {
            self.unresolved().take(MERGED_OCCURRENCES).map(|(_, occurrence)| &occurrence.anchors)
        };
        let firsts = lists().filter_map(|anchors| anchors.first());
        first_distinct_anchors(firsts.chain(lists().flatten()).chain(fix_anchors))
    }
}

/// The verdicts of one kind among a record's rows, without those that were withdrawn.
pub fn verdicts_of_kind(rows: &[Row], kind: VerdictKind) -> impl Iterator<Item = (&Row, &Verdict)> {
    let of_kind = move |kind| {
        let verdicts = rows.iter().filter_map(|row| Some((row, row.verdict()?)));
        verdicts.filter(move |(_, verdict)| verdict.kind == kind)
    };
    // Nothing brings back what was forgotten.
    let withdrawals = of_kind(VerdictKind::Withdrawn).filter(|_| kind != VerdictKind::Forgotten);
    let withdrawn: FxHashSet<&String> =
        withdrawals.flat_map(|(_, verdict)| &verdict.covers).collect();
    of_kind(kind).filter(move |(row, _)| !withdrawn.contains(&row.id))
}

/// Whether a tombstone among a record's rows covers the row with this id.
pub fn is_forgotten(rows: &[Row], id: &str) -> bool {
    covered_ids(rows, VerdictKind::Forgotten).contains(id)
}

/// The ids of the rows that verdicts of one kind cover.
fn covered_ids(rows: &[Row], kind: VerdictKind) -> FxHashSet<&str> {
    let ids = verdicts_of_kind(rows, kind).flat_map(|(_, verdict)| &verdict.covers);
    ids.map(String::as_str).collect()
}

/// The latest verdict whose fix has a known cause, or else the latest. A fix stays when its bug
/// returns as a slip.
fn best_resolution<'a>(
    resolutions: impl Iterator<Item = (&'a Row, &'a Verdict)>,
) -> Option<&'a Verdict> {
    let has_cause = |verdict: &Verdict| verdict.fix.as_ref().is_some_and(Fix::has_known_cause);
    let worth = |verdict: &Verdict| (has_cause(verdict), !verdict.fix_details.kind.is_minor());
    let best = resolutions.max_by(|(row_a, a), (row_b, b)| {
        worth(a).cmp(&worth(b)).then_with(|| compare_rows(row_a, row_b))
    });
    best.map(|(_, verdict)| verdict)
}

/// The latest distinct attempts. One that came back as part of the fix is left out, unless a person
/// had rejected it.
fn attempts<'a>(
    verdicts: impl Iterator<Item = (&'a Row, &'a Verdict)>,
    resolution: Option<&Verdict>,
) -> Vec<Attempt> {
    let fix = resolution.map_or(&[][..], |verdict| &verdict.fix_details.patches);
    let is_in_fix = |attempt: &Attempt| {
        attempt.patches.iter().all(|tried| fix.iter().any(|patch| patch.includes(tried)))
    };
    let latest_first = verdicts.sorted_by(|(a, _), (b, _)| compare_rows(b, a));
    let attempts = latest_first.filter_map(|(_, verdict)| verdict.attempt.as_ref());
    let attempts = attempts.filter(|attempt| !attempt.reason.is_empty() || !is_in_fix(attempt));
    let with_reasons_first = attempts.sorted_by_key(|attempt| attempt.reason.is_empty());
    with_reasons_first.unique_by(|attempt| &attempt.excerpt).take(MOST_ATTEMPTS).cloned().collect()
}

/// Orders by time. The order is total, so two different rows with one id fold the same everywhere.
fn compare_rows(a: &Row, b: &Row) -> Ordering {
    let content = |row: &Row| postcard::to_stdvec(row).unwrap_or_default();
    (a.time, &a.id).cmp(&(b.time, &b.id)).then_with(|| content(a).cmp(&content(b)))
}

/// The first `MOST_ANCHORS` anchors, with one for each symbol or file.
fn first_distinct_anchors<'a>(anchors: impl Iterator<Item = &'a Anchor>) -> Vec<Anchor> {
    let mut seen = FxHashSet::default();
    let place = |anchor: &'a Anchor| {
        (&anchor.path, &anchor.symbol, (anchor.twins > 0).then_some(&anchor.signature))
    };
    anchors.filter(|anchor| seen.insert(place(anchor))).take(MOST_ANCHORS).cloned().collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::{RepoPath, Time};
    use crate::store::record::{FailureDetails, Kind, UNKNOWN_CAUSE};

    const DAY: i64 = 86_400_000;

    fn row(id: &str, day: i64, body: Body) -> Row {
        Row { id: id.into(), record: "failure::a".into(), time: Time(day * DAY), body }
    }

    fn anchor(file: &str) -> Anchor {
        Anchor { path: RepoPath::new(file).unwrap(), ..Anchor::default() }
    }

    fn failure_in(file: &str) -> Occurrence {
        Occurrence {
            kind: Kind::Failure,
            summary: file.into(),
            anchors: vec![anchor(file)],
            failure: Some(FailureDetails::default()),
            ..Occurrence::default()
        }
    }

    fn failure(id: &str, day: i64, file: &str) -> Row {
        row(id, day, Body::Occurrence(failure_in(file).into()))
    }

    fn verdict(id: &str, day: i64, covers: &str, verdict: Verdict) -> Row {
        row(id, day, Body::Verdict(Verdict { covers: vec![covers.into()], ..verdict }.into()))
    }

    fn fix(summary: &str) -> Verdict {
        Verdict::resolved(Fix { summary: summary.into(), ..Fix::default() }, vec![anchor("fix.py")])
    }

    fn anchored_files(record: &Record) -> Vec<&str> {
        record.latest.anchors.iter().map(|anchor| &*anchor.path).collect()
    }

    #[test]
    fn any_order_and_any_repeats_give_the_same_record() {
        let rows = [
            failure("r1", 1, "a.py"),
            verdict("v1", 2, "r1", fix("Kept the sign")),
            failure("r2", 3, "b.py"),
            // A second version of the same row.
            failure("r2", 3, "c.py"),
            verdict("v2", 4, "r2", Verdict::new(VerdictKind::Flaky)),
        ];
        let record = fold(&rows, "tree").unwrap();
        assert_eq!((record.occurrences, record.passes), (2, 1));
        assert_eq!((record.first_seen, record.last_seen), (Time(DAY), Time(3 * DAY)));
        assert_eq!(record.status, Some(Status::Flaky));
        assert_eq!(anchored_files(&record), ["c.py", "fix.py"]);
        for mut shuffled in rows.iter().cloned().permutations(rows.len()) {
            shuffled.extend_from_within(..2);
            assert_eq!(fold(&shuffled, "tree").as_ref(), Some(&record));
        }
    }

    #[test]
    fn an_occurrence_that_no_verdict_covers_reopens_the_record() {
        let mut rows = vec![failure("r1", 1, "a.py"), verdict("v1", 2, "r1", fix("Kept the sign"))];
        let resolved = fold(&rows, "tree").unwrap();
        assert_eq!((resolved.status, resolved.came_back), (Some(Status::Resolved), false));
        assert_eq!(anchored_files(&resolved), ["fix.py", "a.py"]);

        rows.push(failure("r2", 3, "b.py"));
        let reopened = fold(&rows, "tree").unwrap();
        assert_eq!((reopened.status, reopened.came_back), (Some(Status::Open), true));
        assert_eq!(reopened.fix.unwrap().summary, "Kept the sign");
    }

    #[test]
    fn a_fix_with_a_known_cause_wins_over_a_later_one_without() {
        let rows = [
            failure("r1", 1, "a.py"),
            verdict("v1", 2, "r1", fix("Kept the sign")),
            verdict("v2", 3, "r1", fix(UNKNOWN_CAUSE)),
        ];
        let record = fold(&rows, "tree").unwrap();
        assert_eq!(record.fix.unwrap().summary, "Kept the sign");
        assert_eq!(record.resolved_at, Some(Time(3 * DAY)));
    }

    #[test]
    fn a_forgotten_occurrence_is_left_out() {
        let forgotten = verdict("v1", 2, "r1", Verdict::new(VerdictKind::Forgotten));
        let mut rows = vec![failure("r1", 1, "a.py"), forgotten];
        assert_eq!(fold(&rows, "tree"), None);
        rows.push(failure("r2", 3, "b.py"));
        assert_eq!(anchored_files(&fold(&rows, "tree").unwrap()), ["b.py"]);
    }

    #[test]
    fn a_failure_of_uncommitted_code_stays_in_its_work_tree_until_it_is_reported() {
        let mut occurrence = failure_in("a.py");
        occurrence.failure = Some(FailureDetails { uncommitted: true, ..Default::default() });
        occurrence.origin.worktree = "tree".into();
        let mut rows = vec![row("r1", 1, Body::Occurrence(occurrence.into()))];
        assert!(!fold(&rows, "tree").unwrap().is_reported);
        assert_eq!(fold(&rows, "other"), None);

        let report =
            Verdict { goal: "Keep the sign".into(), ..Verdict::new(VerdictKind::Reported) };
        rows.push(verdict("v1", 2, "r1", report));
        let record = fold(&rows, "other").unwrap();
        assert!(record.is_reported);
        assert_eq!(record.goals, [goal_key("keep the sign!")]);
    }
}
