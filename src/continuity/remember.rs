//! Records that a person or an agent writes, resolves or forgets by hand.

use crate::base::{Error, Result, hash};
use crate::evidence::signature;
use crate::store::{
    Anchor, Body, Entry, Fix, Kind, Record, Row, Ruling, Scope, Sightings, Verdict, goal_key,
};
use crate::workspace::Snapshot;

/// A verdict on more rows than this is split, to stay under the limit of a row.
const MOST_COVERED: usize = 10_000;

/// Stores a record and gives its id.
pub fn add(
    snapshot: &Snapshot,
    kind: Kind,
    scope: Scope,
    text: &str,
    anchor: Option<Anchor>,
) -> Result<String> {
    let place =
        anchor.as_ref().map(|a| format!("{}#{}", a.path, a.symbol.as_deref().unwrap_or("")));
    let execution = hash::random_id();
    // One id never spans two scopes, or one session could resolve another's record.
    let id = match (kind, scope) {
        (Kind::Failure, Scope::Repo) => signature::failure_id(&[text, &place.unwrap_or_default()]),
        (Kind::Strategy, Scope::Repo) => kind.id(&goal_key(text)),
        _ => kind.id(&execution),
    };
    let entry = Entry {
        kind,
        scope,
        owner: if scope == Scope::Session { snapshot.owner() } else { String::new() },
        summary: text.to_owned(),
        source: "manual".into(),
        origin: if scope == Scope::User { Default::default() } else { snapshot.origin()? },
        task_type: super::task_type::guess(text).into(),
        files: anchor.iter().map(|anchor| anchor.path.clone()).collect(),
        finished: kind == Kind::Handoff,
        anchors: anchor.into_iter().collect(),
        execution,
        ..Entry::default()
    };
    snapshot.store.append(&[Row::new(id.clone(), snapshot.now, Body::Entry(entry.into()))])?;
    Ok(id)
}

/// Resolving what is resolved changes nothing, unless it comes with a better summary.
pub fn resolve(snapshot: &Snapshot, record: &Record, summary: Option<String>) -> Result<()> {
    if !record.entry.kind.is_problem() {
        return Err(Error::invalid(
            format!(
                "{} is a {}, and only a failure or a finding can be resolved",
                record.id,
                record.entry.kind.name()
            ),
            format!("to remove it, run `aictx memory forget {}`", record.id),
        ));
    }
    let rows = snapshot.read(|store| store.rows(&record.id))?;
    let sightings = Sightings::of(&rows);
    let mut covers: Vec<String> = sightings.open().map(|(row, _)| row.id.clone()).collect();
    let mut fix =
        Fix { summary: "Resolved by hand; the cause is unknown".into(), ..Fix::default() };
    if covers.is_empty() && summary.is_some() {
        covers.extend(sightings.all.first().map(|(row, _)| row.id.clone()));
        fix = record.fix.clone().unwrap_or(fix);
    }
    fix.summary = summary.unwrap_or(fix.summary);
    snapshot.store.append(&verdict(snapshot, record, Ruling::Resolved, covers, Some(&fix), &[]))
}

pub fn forget(snapshot: &Snapshot, record: &Record) -> Result<()> {
    let rows = snapshot.read(|store| store.rows(&record.id))?;
    let covers = Sightings::of(&rows).all.iter().map(|(row, _)| row.id.clone()).collect();
    snapshot.store.append(&verdict(snapshot, record, Ruling::Forgotten, covers, None, &[]))
}

/// The rows that pass a ruling on some of a record's rows; none if it covers none.
pub fn verdict(
    snapshot: &Snapshot,
    record: &Record,
    ruling: Ruling,
    covers: Vec<String>,
    fix: Option<&Fix>,
    anchors: &[Anchor],
) -> Vec<Row> {
    let row = |covers: &[String]| {
        let (scope, fix, anchors) = (record.entry.scope, fix.cloned(), anchors.to_vec());
        let verdict = Verdict { ruling, covers: covers.to_vec(), scope, fix, anchors };
        Row::new(record.id.clone(), snapshot.now, Body::Verdict(verdict.into()))
    };
    covers.chunks(MOST_COVERED).map(row).collect()
}
