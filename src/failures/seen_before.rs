//! The earlier failures that a new one repeats. A failure that merely goes on repeats nothing.

use itertools::Itertools;

use super::describe::Failure;
use super::incident::is_suspect_of;
use super::signature::{is_bland, message_key};
use super::tested_code::{Site, TestedCode};
use crate::base::{Result, words};
use crate::recall::{self, Undone};
use crate::store::{Basis, Occurrence, Record, Status};

/// How many failures with the same message are looked at for an earlier fix.
const MOST_LOOKALIKES: usize = 20;

/// What is known of a run's failures from before it.
#[derive(Default)]
pub struct SeenBefore {
    /// The best match first.
    pub records: Vec<Record>,
    /// A fix that the failing code undoes, and that only git's history knows.
    pub undone: Option<Undone>,
}

/// `rows` has the id and the occurrence of each failure, which are not stored yet.
pub fn find(
    tree: &TestedCode,
    failures: &[Failure],
    rows: &[(String, Occurrence)],
) -> Result<SeenBefore> {
    let context = tree.context;
    let mut new = Vec::new();
    let mut by_message = Vec::new();
    for (failure, (id, occurrence)) in failures.iter().zip(rows) {
        let own = context.read(|store| store.by_id(id))?;
        let goes_on = |record: &Record| {
            record.status == Some(Status::Open)
                && (record.id == *id || record.incident().as_ref() == Some(&failure.incident))
                && record.untested_fix.is_none()
        };
        if own.as_ref().is_some_and(|own| own.status == Some(Status::Flaky)) {
            by_message.extend(own);
        } else if !own.iter().chain(&failure.known).any(goes_on) {
            new.push(failure);
            by_message.extend(with_same_error(tree, failure, own, occurrence)?);
        }
    }

    let mut seen = SeenBefore::default();
    let blamed = new.iter().flat_map(|failure| &failure.blame.candidates).collect_vec();
    for path in blamed.iter().map(|site| site.path()).unique().filter(|_| tree.commit.is_none()) {
        for undone in recall::undone_on_disk(context, path)? {
            let is_blamed = |site: &&Site| site.path() == path && site.name() == undone.symbol;
            if !blamed.iter().any(is_blamed) {
                continue;
            }
            match undone.record.clone() {
                // Of an incident's records, the one of a test that fails again tells the most.
                Some(fixed) => {
                    let again = by_message.iter().find(|it| it.fix == fixed.fix);
                    seen.records.push(again.cloned().unwrap_or(fixed));
                }
                None => seen.undone = seen.undone.or(Some(undone)),
            }
        }
    }
    by_message.sort_by_key(|record| (record.fix.is_none(), record.has_minor_fix()));
    seen.records = seen.records.into_iter().chain(by_message).unique_by(Record::key).collect();
    Ok(seen)
}

/// The failure's own record, or else one that had the same error in the same code.
fn with_same_error(
    tree: &TestedCode,
    failure: &Failure,
    own: Option<Record>,
    occurrence: &Occurrence,
) -> Result<Option<Record>> {
    let own = own.filter(|own| own.fix.is_some() && !has_other_cause(tree, failure, own));
    if own.as_ref().is_some_and(|own| own.fix_anchor().is_some()) {
        return Ok(own);
    }
    let key = message_key(&occurrence.summary);
    let context = tree.context;
    let lookalikes =
        context.read(|store| store.records(store.failures_with_message(&key, MOST_LOOKALIKES)?))?;
    let is_telling = !is_bland(&occurrence.summary) && !failure.problem.is_cut;
    let is_the_same = |other: &&Record| {
        let mut summary = other.latest.summary.clone();
        let mut shares_code = false;
        for anchor in &other.latest.anchors {
            let place = context.place(anchor);
            let mut new = occurrence.anchors.iter();
            shares_code |= !place.is_lost()
                && new.any(|it| (&it.path, &it.symbol) == (&place.path, &place.symbol));
            // A message that names a function follows its rename.
            let [old, new] = [&anchor.symbol, &place.symbol]
                .map(|name| words::names(name.as_deref().unwrap_or("")).last());
            if let Some((old, new)) = old.zip(new) {
                summary = summary.replace(old, new);
            }
        }
        let has_same_message =
            [&summary, &other.latest.summary].iter().any(|it| message_key(it) == key);
        let is_same_code = match is_suspect_of(tree, failure, other) {
            true => is_telling || has_old_code(tree, other),
            false => is_telling && shares_code && !has_other_cause(tree, failure, other),
        };
        (has_same_message && is_same_code)
            || (is_suspect_of(tree, failure, other) && has_old_code(tree, other))
    };
    let at_suspect = match &failure.blame.suspect {
        Some(suspect) => {
            context.read(|store| store.records(store.anchored_at(suspect.path(), 100)?))?
        }
        None => Vec::new(),
    };
    let others = lookalikes.iter().chain(&failure.known).chain(&at_suspect);
    let fixed = others.filter(|other| other.fix.is_some()).find(is_the_same);
    Ok(fixed.cloned().or(own))
}

/// Whether the function that a record's fix changed is again as it was before that.
fn has_old_code(tree: &TestedCode, record: &Record) -> bool {
    let site = record.fix_anchor().and_then(|anchor| tree.site_of(anchor));
    let patch = record.fix_details.patches.first();
    site.zip(patch).is_some_and(|(site, patch)| patch.is_reverted(&site.line_hashes()))
}

/// Whether the test passed on the earlier fix, and only other code has changed since.
fn has_other_cause(tree: &TestedCode, failure: &Failure, record: &Record) -> bool {
    let Some(fixed) = record.fix_anchor().and_then(|anchor| tree.site_of(anchor)) else {
        return false;
    };
    let blame = &failure.blame;
    blame.basis == Basis::SincePass
        && !blame.candidates.is_empty()
        && !blame.candidates.iter().any(|site| site.is_same(&fixed))
}
