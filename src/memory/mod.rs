//! Records that a person or an agent writes, resolves or forgets by hand.

use crate::base::{Error, Result, hash};
use crate::failures::signature;
use crate::store::{
    Body, Fix, Kind, Occurrence, Occurrences, Record, Row, Scope, UNKNOWN_CAUSE, Verdict,
    VerdictKind, goal_key,
};
use crate::workspace::Context;

/// A verdict on more rows than this is split, to stay under the limit of a row.
const MOST_COVERED: usize = 10_000;

/// Stores a record with the kind, scope, texts and places of `entry`, and gives its id.
pub fn add(context: &Context, entry: Occurrence) -> Result<String> {
    let (kind, scope, text) = (entry.kind, entry.scope, entry.summary.as_str());
    let place = entry.anchors.first().map(crate::store::Anchor::address);
    let execution = hash::random_id();
    // One id never spans two scopes, or one session could resolve another's record.
    let id = match (kind, scope) {
        (Kind::Failure, Scope::Repo) => {
            signature::failure_id_of(&[&place.unwrap_or_default()], text)
        }
        (Kind::Strategy, Scope::Repo) => kind.id(&goal_key(text)),
        _ => kind.id(&execution),
    };
    let entry = Occurrence {
        owner: if scope == Scope::Session { context.owner() } else { String::new() },
        source: "manual".into(),
        origin: if scope == Scope::User { Default::default() } else { context.origin()? },
        task_type: crate::work::task_type::guess(text).into(),
        finished: kind == Kind::Handoff,
        execution,
        ..entry
    };
    context.store.append(&[Row::new(id.clone(), context.now, Body::Occurrence(entry.into()))])?;
    Ok(id)
}

/// Resolving what is resolved changes nothing, unless it comes with a better summary.
pub fn resolve(context: &Context, record: &Record, summary: Option<String>) -> Result<()> {
    if !record.latest.kind.is_problem() {
        return Err(Error::invalid(
            format!(
                "{} is a {}, and only a failure or a finding can be resolved",
                record.id,
                record.latest.kind.name()
            ),
            format!("to remove it, run `aictx memory forget {}`", record.id),
        ));
    }
    let mut covers = rows_of(context, record, |occurrences| occurrences.unresolved().collect())?;
    let mut fix =
        Fix { summary: format!("Resolved by hand; the {UNKNOWN_CAUSE}"), ..Fix::default() };
    let mut anchors = Vec::new();
    if covers.is_empty() && summary.is_some() {
        covers = rows_of(context, record, |occurrences| {
            occurrences.all.iter().copied().take(1).collect()
        })?;
        fix = record.fix.clone().unwrap_or(fix);
        anchors.extend(
            record
                .latest
                .anchors
                .iter()
                .filter(|a| fix.is_at(&a.path, a.symbol.as_deref()))
                .cloned(),
        );
    }
    fix.summary = summary.unwrap_or(fix.summary);
    context.store.append(&verdict(context, record, covers, &Verdict::resolved(fix, anchors)))
}

pub fn forget(context: &Context, record: &Record) -> Result<()> {
    let covers = rows_of(context, record, |occurrences| occurrences.all.clone())?;
    context.store.append(&verdict(context, record, covers, &Verdict::new(VerdictKind::Forgotten)))
}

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
