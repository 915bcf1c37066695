//! Resolves or forgets a record, by storing a verdict on its occurrences.

use crate::base::{Error, Result};
use crate::store::{
    Body, Fix, Occurrence, Occurrences, Record, Row, UNKNOWN_CAUSE, Verdict, VerdictKind,
};
use crate::workspace::Context;

/// Marks a failure or a finding as resolved. If it is resolved already, a `summary` replaces that
/// of its fix, and without one nothing changes.
pub fn resolve(context: &Context, record: &Record, summary: Option<String>) -> Result<()> {
    let Record { id, latest, .. } = record;
    if !latest.kind.is_problem() {
        let kind = latest.kind.name();
        return Err(Error::invalid(
            format!("{id} is a {kind}, and only a failure or a finding can be resolved"),
            format!("to remove it, run `aictx memory forget {id}`"),
        ));
    }
    let mut covers = rows_of(context, record, |occurrences| occurrences.unresolved().collect())?;
    let mut fix =
        Fix { summary: format!("Resolved by hand; the {UNKNOWN_CAUSE}"), ..Fix::default() };
    let mut anchors = Vec::new();
    if covers.is_empty() && summary.is_some() {
        // A verdict must cover some row. This one repeats the earlier fix with the new summary.
        covers = rows_of(context, record, |occurrences| {
            occurrences.all.iter().copied().take(1).collect()
        })?;
        fix = record.fix.clone().unwrap_or(fix);
        anchors = latest.anchors.clone();
        anchors.retain(|anchor| fix.is_at(&anchor.path, anchor.symbol.as_deref()));
    }
    if let Some(summary) = summary {
        fix.summary = summary;
    }
    context.store.append(&verdict(context, record, covers, &Verdict::resolved(fix, anchors)))
}

/// Takes a record out of every answer.
pub fn forget(context: &Context, record: &Record) -> Result<()> {
    let covers = rows_of(context, record, |occurrences| occurrences.all.clone())?;
    context.store.append(&verdict(context, record, covers, &Verdict::new(VerdictKind::Forgotten)))
}

/// A verdict on more rows than this is split, to stay under the limit of a row.
const MOST_COVERED: usize = 10_000;

/// The rows that pass a verdict on some of a record's rows; none if it covers none.
pub fn verdict(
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

/// The ids of the rows of a record that `choose` picks from its occurrences.
pub fn rows_of(
    context: &Context,
    record: &Record,
    choose: impl for<'a> FnOnce(&Occurrences<'a>) -> Vec<(&'a Row, &'a Occurrence)>,
) -> Result<Vec<String>> {
    let rows = context.read(|store| store.rows(&record.id))?;
    let chosen = choose(&Occurrences::of(&rows, &context.store.known_worktree_id()));
    Ok(chosen.into_iter().map(|(row, _)| row.id.clone()).collect())
}
