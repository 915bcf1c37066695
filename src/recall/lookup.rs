//! Loads records by id or by key, and finds the last handoff.

use itertools::Itertools;

use super::Recalled;
use super::incident::of_incident;
use crate::base::{Error, Result};
use crate::store::{INCIDENT_PREFIX, Key, Record};
use crate::workspace::Context;

/// Fewer characters of an id would match a record by accident.
const SHORTEST_ID_START: usize = 4;
/// How many of a branch's newest handoffs are searched for one that the caller's session sees.
const RECENT_HANDOFFS: usize = 8;

/// The record with this id, or the only record whose id starts with it.
pub fn find(context: &Context, id: &str) -> Result<Recalled> {
    let is_too_short = id.rsplit(':').next().is_none_or(|tail| tail.len() < SHORTEST_ID_START);
    let mut found = context.read(|store| match store.by_id(id)? {
        Some(record) => Ok(vec![record]),
        None if is_too_short => Ok(Vec::new()),
        None => store.by_id_start(id, 2),
    })?;
    if found.len() > 1 {
        return Err(Error::invalid(format!("several ids start with {id}"), "give more of the id"));
    }
    let record = found.pop().ok_or_else(|| {
        Error::not_found(
            format!("no record has the id {id}"),
            "run `aictx memory list` to see the ids",
        )
    })?;
    Ok(Recalled::new(context, record))
}

/// The records that some ids name. An incident's id names all its failures.
pub fn find_all(context: &Context, ids: &[String]) -> Result<Vec<Recalled>> {
    let mut found = Vec::new();
    for id in ids {
        let records =
            if id.starts_with(INCIDENT_PREFIX) { of_incident(context, id)? } else { Vec::new() };
        if records.is_empty() {
            found.push(find(context, id)?);
        }
        found.extend(records.into_iter().map(|record| Recalled::new(context, record)));
    }
    Ok(found.into_iter().unique_by(|recalled| recalled.record.key()).collect())
}

/// The records of some keys, each with its places today.
pub fn load<'a>(
    context: &Context,
    keys: impl IntoIterator<Item = &'a Key> + Clone,
) -> Result<Vec<Recalled>> {
    let records = context.read(|store| store.records(keys.clone().into_iter().copied()))?;
    Ok(records.into_iter().map(|record| Recalled::new(context, record)).collect())
}

/// The latest handoff that was made on this branch, or on no branch.
pub fn last_handoff(context: &Context) -> Result<Option<Record>> {
    let branch = context.head().branch.as_deref().unwrap_or_default();
    let recent = context.read(|store| {
        let keys = [branch, ""].map(|name| store.handoffs_on_branch(name, RECENT_HANDOFFS));
        store.records(keys.into_iter().collect::<Result<Vec<_>>>()?.concat())
    })?;
    Ok(recent.into_iter().max_by_key(|record| (record.last_seen, record.key())))
}
