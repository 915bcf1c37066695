//! Making the rows of a verdict, which resolves, forgets or otherwise rules on a record's occurrences.

use crate::base::Result;
use crate::store::fold::verdicts_of_kind;
use crate::store::{Body, Occurrence, Occurrences, Record, Row, Verdict, VerdictKind};
use crate::workspace::Context;

/// A verdict on more rows than this is split, to stay under the size limit of a row.
const MOST_COVERED: usize = 10_000;

/// The rows that pass `verdict` on the rows of `record` whose ids are in `covers`. There are none if
/// it covers none.
pub fn rows(
    context: &Context,
    record: &Record,
    covers: Vec<String>,
    verdict: &Verdict,
) -> Vec<Row> {
    let row = |covers: &[String]| {
        let verdict =
            Verdict { covers: covers.to_vec(), scope: record.latest.scope, ..verdict.clone() };
        Row::new(record.id.clone(), context.now, Body::Verdict(verdict.into()))
    };
    covers.chunks(MOST_COVERED).map(row).collect()
}

/// The row ids of the occurrences of `record` that `choose` picks.
pub fn row_ids(
    context: &Context,
    record: &Record,
    choose: impl for<'a> FnOnce(&Occurrences<'a>) -> Vec<(&'a Row, &'a Occurrence)>,
) -> Result<Vec<String>> {
    let rows = context.read(|store| store.rows(&record.id))?;
    let chosen = choose(&Occurrences::new(&rows, &context.store.known_worktree_id()));
    Ok(chosen.into_iter().map(|(row, _)| row.id.clone()).collect())
}

/// The rows that withdraw every verdict of one kind on a record.
pub fn withdraw_all(context: &Context, record: &Record, kind: VerdictKind) -> Result<Vec<Row>> {
    let stored = context.read(|store| store.rows(&record.id))?;
    let covers = verdicts_of_kind(&stored, kind).map(|(row, _)| row.id.clone()).collect();
    Ok(rows(context, record, covers, &Verdict::new(VerdictKind::Withdrawn)))
}
