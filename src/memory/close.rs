//! Resolves, supersedes or forgets records, by storing a verdict on the occurrences of each.

use crate::base::{Error, Result};
use crate::failures::verdict;
use crate::store::{Fix, FixDetails, Record, Row, UNKNOWN_CAUSE, Verdict, VerdictKind};
use crate::workspace::Context;

/// Marks failures or findings as resolved. If one is resolved already, a `summary` replaces that of
/// its fix, and without one nothing changes.
pub fn resolve(context: &Context, records: &[&Record], summary: Option<String>) -> Result<()> {
    append(context, records, |record| resolution(context, record, summary.clone()))
}

/// Takes records out of every answer.
pub fn forget(context: &Context, records: &[&Record]) -> Result<()> {
    append(context, records, |record| {
        let covers = verdict::row_ids(context, record, |occurrences| occurrences.all.clone())?;
        Ok(verdict::rows(context, record, covers, &Verdict::new(VerdictKind::Forgotten)))
    })
}

/// Retires records in favour of the one with the id `by`. They stay for those who look for them.
pub fn supersede(context: &Context, records: &[&Record], by: &str) -> Result<()> {
    let superseded = Verdict { by: by.into(), ..Verdict::new(VerdictKind::Superseded) };
    append(context, records, |record| {
        let covers = verdict::row_ids(context, record, |occurrences| occurrences.all.clone())?;
        Ok(verdict::rows(context, record, covers, &superseded))
    })
}

/// Nothing is written unless the rows of every record could be made.
fn append(
    context: &Context,
    records: &[&Record],
    rows_of: impl Fn(&Record) -> Result<Vec<Row>>,
) -> Result<()> {
    let rows: Vec<Vec<Row>> =
        records.iter().map(|record| rows_of(record)).collect::<Result<_>>()?;
    let rows = rows.concat();
    rows.chunk_by(|a, b| a.scope() == b.scope()).try_for_each(|rows| context.store.append(rows))
}

fn resolution(context: &Context, record: &Record, summary: Option<String>) -> Result<Vec<Row>> {
    let Record { id, latest, .. } = record;
    if !latest.kind.is_problem() {
        let kind = latest.kind.name();
        return Err(Error::invalid(
            format!("{id} is a {kind}, and only a failure or a finding can be resolved"),
            format!("to remove it, run `aictx memory forget {id}`"),
        ));
    }
    let mut covers =
        verdict::row_ids(context, record, |occurrences| occurrences.unresolved().collect())?;
    let mut fix =
        Fix { summary: format!("Resolved by hand; the {UNKNOWN_CAUSE}"), ..Fix::default() };
    let mut anchors = Vec::new();
    let mut fix_details = FixDetails::default();
    if covers.is_empty() && summary.is_some() {
        // A verdict must cover some row. This one repeats the earlier fix with the new summary.
        covers = verdict::row_ids(context, record, |occurrences| {
            occurrences.all.iter().copied().take(1).collect()
        })?;
        fix = record.fix.clone().unwrap_or(fix);
        fix_details = record.fix_details.clone();
        anchors = latest.anchors.clone();
        anchors.retain(|anchor| fix.is_at(&anchor.path, anchor.symbol.as_deref()));
    }
    if let Some(summary) = summary {
        fix.summary = summary;
    }
    let resolved = Verdict { fix_details, ..Verdict::resolved(fix, anchors) };
    Ok(verdict::rows(context, record, covers, &resolved))
}
