//! Loads records by id or by key, and finds the last handoff.

use super::Recalled;
use crate::base::{Error, Result};
use crate::store::{Key, Kind, Record};
use crate::workspace::Context;

/// Fewer characters of an id would match a record by accident.
const SHORTEST_ID_START: usize = 4;
/// How many of the newest handoffs are searched for one of this branch.
const RECENT_HANDOFFS: usize = 20;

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
    let recent = context
        .read(|store| store.records(store.newest(Some(Kind::Handoff), None, RECENT_HANDOFFS)?))?;
    let branch = context.head().branch.as_deref().unwrap_or_default();
    Ok(recent
        .into_iter()
        .find(|record| ["", branch].contains(&record.latest.origin.branch.as_str())))
}
