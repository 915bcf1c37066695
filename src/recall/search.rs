//! Finds records by their words, for `memory search` and the viewer.

use super::relevance::Scorer;
use crate::base::{Result, Time};
use crate::store::{ALL, Key, Kind, Record};
use crate::workspace::Context;

/// The user asked for a search, so it shows weaker matches than `resume` would.
const THRESHOLD: f32 = 0.2;
/// A candidate is loaded only if its shared words weigh this share of the best candidate's.
const LEAST_SHARE: f32 = 0.4;
/// A handoff counts for less, because it repeats the strategy or failure that was stored with it.
const HANDOFF_WEIGHT: f32 = 0.7;

struct Found {
    key: Key,
    score: f32,
    last_seen: Time,
}

/// The records of these kinds that fit a text, the best first.
pub fn search(context: &Context, text: &str, kinds: &[Kind]) -> Result<Vec<Key>> {
    context.read(|store| {
        let mut scorer = Scorer::for_store(store, text)?;
        let mut candidates = Vec::new();
        for kind in kinds {
            candidates.extend(scorer.candidates(store, *kind, ALL)?);
        }
        let best = candidates.iter().map(|candidate| candidate.weight).fold(0.0, f32::max);
        candidates.retain(|candidate| candidate.weight >= LEAST_SHARE * best);
        let records = store.records(candidates.iter().map(|candidate| candidate.key))?;
        best_first(&mut scorer, &records)
    })
}

/// Leaves out the records that fit poorly. Of two that fit equally, the newer comes first.
fn best_first(scorer: &mut Scorer, records: &[Record]) -> Result<Vec<Key>> {
    let mut found = Vec::new();
    for record in records {
        let weight = if record.latest.kind == Kind::Handoff { HANDOFF_WEIGHT } else { 1.0 };
        let fit = scorer.fit(record)?.score;
        if fit >= THRESHOLD {
            let last_seen = record.last_seen;
            found.push(Found { key: record.key(), score: fit * weight, last_seen });
        }
    }
    found.sort_by(|a, b| {
        b.score.total_cmp(&a.score).then((b.last_seen, b.key).cmp(&(a.last_seen, a.key)))
    });
    Ok(found.into_iter().map(|found| found.key).collect())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::recall::samples::{NOW, record};

    #[test]
    fn the_newer_of_equals_is_first_and_a_handoff_follows_its_strategy() {
        let summary = "round invoice totals";
        let records = [
            Record { last_seen: NOW, ..record(Kind::Handoff, "a", summary) },
            record(Kind::Strategy, "old", summary),
            record(Kind::Note, "unrelated", "deploy on fridays"),
            Record { last_seen: NOW, ..record(Kind::Strategy, "new", summary) },
        ];
        let mut scorer = Scorer::new("invoice totals", 4, |_| Ok(1)).unwrap();
        let expected = [3, 1, 0].map(|index| records[index].key());
        assert_eq!(best_first(&mut scorer, &records).unwrap(), expected);
    }
}
