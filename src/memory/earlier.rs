//! The decisions and rules on record that a new one repeats or may contradict.

use itertools::Itertools;

use crate::base::{Result, redact};
use crate::recall::{self, Recalled};
use crate::store::{Anchor, Kind, Occurrence, Record};
use crate::work::tasks;
use crate::workspace::Context;

/// How many of the newest decisions are compared with a new one.
const MOST_COMPARED: usize = 200;
const MOST_RIVALS: usize = 3;

/// A standing decision or rule that says just the same at the same place. So adding one
/// again, to pin it twice or to name what it supersedes, leaves one record.
pub fn same_rule(context: &Context, new: &Occurrence) -> Result<Option<Record>> {
    if new.kind != Kind::Decision && !new.pinned {
        return Ok(None);
    }
    let summary = redact::text(&new.summary);
    let place = |it: &Occurrence| it.anchors.iter().map(Anchor::address).collect_vec();
    let is_same = |record: &Record| {
        let old = &record.latest;
        (old.kind == new.kind || new.pinned)
            && old.scope == new.scope
            && old.summary == summary
            && (new.detail.is_empty() || old.detail == new.detail)
            && place(old) == place(new)
    };
    Ok(standing(context)?.into_iter().find(is_same))
}

/// The other standing decisions at the place of a new one. For one with no place, they are those with
/// none that share many of its words.
pub fn rival_decisions(context: &Context, new: &Recalled) -> Result<Vec<Record>> {
    let latest = &new.record.latest;
    if latest.kind != Kind::Decision && !latest.pinned {
        return Ok(Vec::new());
    }
    let mut rivals = match new.living_places().next() {
        Some(place) => {
            let line = place.symbol.is_some().then_some(place.line);
            let here = recall::load(context, &recall::at_place(context, &place.path, line)?)?;
            let is_there = |old: &Recalled| old.living_places().any(|it| it.is_at(place));
            here.into_iter().filter(is_there).map(|old| old.record).collect()
        }
        None => standing(context)?,
    };
    rivals.retain(|old| {
        let is_alike = || {
            old.latest.anchors.is_empty() && tasks::are_alike(&old.latest.summary, &latest.summary)
        };
        (old.latest.kind == Kind::Decision || old.latest.pinned)
            && !old.is_superseded()
            && old.id != new.record.id
            && (!latest.anchors.is_empty() || is_alike())
    });
    rivals.truncate(MOST_RIVALS);
    Ok(rivals)
}

fn standing(context: &Context) -> Result<Vec<Record>> {
    let mut records = context.read(|store| {
        let decisions = store.newest(Some(Kind::Decision), None, MOST_COMPARED)?;
        let rules = store.pinned()?.into_iter().take(MOST_COMPARED);
        store.records(rules.chain(decisions).unique())
    })?;
    records.retain(|record| !record.is_superseded());
    Ok(records)
}
