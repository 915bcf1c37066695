//! Resolves or forgets a record, by storing a verdict on its occurrences.

use crate::base::{Error, Result};
use crate::failures::verdict;
use crate::store::{Fix, Record, UNKNOWN_CAUSE, Verdict, VerdictKind};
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
    let mut covers =
        verdict::row_ids(context, record, |occurrences| occurrences.unresolved().collect())?;
    let mut fix =
        Fix { summary: format!("Resolved by hand; the {UNKNOWN_CAUSE}"), ..Fix::default() };
    let mut anchors = Vec::new();
    if covers.is_empty() && summary.is_some() {
        // A verdict must cover some row. This one repeats the earlier fix with the new summary.
        covers = verdict::row_ids(context, record, |occurrences| {
            occurrences.all.iter().copied().take(1).collect()
        })?;
        fix = record.fix.clone().unwrap_or(fix);
        anchors = latest.anchors.clone();
        anchors.retain(|anchor| fix.is_at(&anchor.path, anchor.symbol.as_deref()));
    }
    if let Some(summary) = summary {
        fix.summary = summary;
    }
    context.store.append(&verdict::rows(context, record, covers, &Verdict::resolved(fix, anchors)))
}

/// Takes a record out of every answer.
pub fn forget(context: &Context, record: &Record) -> Result<()> {
    let covers = verdict::row_ids(context, record, |occurrences| occurrences.all.clone())?;
    context.store.append(&verdict::rows(
        context,
        record,
        covers,
        &Verdict::new(VerdictKind::Forgotten),
    ))
}
