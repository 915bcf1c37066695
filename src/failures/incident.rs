//! Ties a run's failures to those that are already known, and to each other.
//!
//! Failures that begin together and share a suspect are one incident. A test that goes on failing
//! stays in its incident, whatever its message is now.

use itertools::Itertools;

use super::describe::Failure;
use super::signature::message_key;
use super::tested_code::{Site, TestedCode};
use crate::base::{Result, Time, hash, redact};
use crate::recall::{Standing, has_callee_changed, standing};
use crate::store::{Basis, Class, Record, Status, Watched, incident_id};

/// How many of the newest unresolved failures, and of those of one test's name, are looked at.
const MOST_KNOWN: usize = 200;
/// After this long, a test that fails with another message and another suspect fails for a new cause.
const SAME_EFFORT_MS: i64 = 12 * 3_600_000;

/// Sets each failure's `known` records, the record that it `joins`, and its `incident`. A failure
/// that stays in an incident keeps that incident's suspect.
pub fn assign(tree: &TestedCode, execution: &str, failures: &mut [Failure]) -> Result<()> {
    let context = tree.context;
    let mut open = context.read(|store| store.records(store.unresolved_observed(MOST_KNOWN)?))?;
    open.retain(|record| {
        record.status == Some(Status::Open) && standing(context, record) != Standing::Elsewhere
    });
    for failure in failures.iter_mut() {
        failure.known = of_same_test(tree, failure)?;
        let is_open = |known: &&Record| open.iter().any(|record| record.id == known.id);
        let goes_on = |known: &&Record| goes_on(tree, failure, known);
        if let Some(earlier) = failure.known.iter().filter(is_open).find(goes_on).cloned() {
            failure.incident = earlier.incident().unwrap_or_default();
            keep_suspect(tree, failure, &earlier);
        }
        failure.joins = same_failure(tree, failure).cloned();
    }

    for index in 0..failures.len() {
        if !failures[index].incident.is_empty() {
            continue;
        }
        let failure = &failures[index];
        let cause = cause_of(failure);
        let in_this_run =
            failures.iter().find(|it| !it.incident.is_empty() && cause_of(it) == cause);
        let under_way = || {
            let has_same_suspect = |record: &&Record| {
                is_recent(record, context.now)
                    && record.latest.failure.as_ref().map(|it| it.class) == Some(failure.class())
                    && is_suspect_of(tree, failure, record)
            };
            open.iter().find(has_same_suspect).and_then(Record::incident)
        };
        let known = in_this_run.map(|other| other.incident.clone()).or_else(under_way);
        failures[index].incident = known.unwrap_or_else(|| incident_id(execution, &cause));
    }
    for failure in failures {
        failure.is_side_effect = is_side_effect(tree, failure, &open);
    }
    Ok(())
}

/// Whether a test is new to an incident whose code has been edited since its first run. One that
/// an earlier run may have cut off is given the benefit of the doubt.
fn is_side_effect(tree: &TestedCode, failure: &Failure, open: &[Record]) -> bool {
    let members =
        open.iter().filter(|it| it.incident().as_ref() == Some(&failure.incident)).collect_vec();
    if let Some(own) = members.iter().find(|it| failure.known.iter().any(|own| own.id == it.id)) {
        return own.latest.failure.as_ref().is_some_and(|details| details.is_side_effect);
    }
    let is_edited = |record: &&Record| {
        let details = record.latest.failure.as_ref().filter(|details| !details.is_partial);
        let mut blamed = record.suspect_anchor().into_iter().chain(record.candidate_anchors());
        details.is_some_and(|it| {
            it.is_side_effect
                || blamed.any(|anchor| tree.context.place(anchor).edited)
                || has_callee_changed(tree.context, it)
        })
    };
    failure.test().is_some() && members.iter().any(is_edited)
}

/// The suspect, or failing that the candidates, or failing that the message.
fn cause_of(failure: &Failure) -> String {
    let blame = &failure.blame;
    let cause = match &blame.suspect {
        Some(suspect) => suspect.address(),
        None if blame.candidates.is_empty() => message_key(&failure.summary),
        None => blame.candidates.iter().map(Site::address).sorted().join(" "),
    };
    format!("{:?} {cause}", failure.class())
}

/// The records of the same test, the newest first. They are found by the test's name and place, so
/// their ids may come from another reader.
fn of_same_test(tree: &TestedCode, failure: &Failure) -> Result<Vec<Record>> {
    let Some(test) = failure.test() else { return Ok(Vec::new()) };
    let [name, case] = [&test.name, &test.case].map(|text| redact::text(text));
    let context = tree.context;
    let mut records =
        context.read(|store| store.records(store.failures_of_test(&name, MOST_KNOWN)?))?;
    records.retain(|record| {
        let Some(details) = record.latest.failure.as_ref().filter(|it| it.case == case) else {
            return false;
        };
        let site = failure.located.test.as_ref();
        let has_same_address = site.map(Site::path) == details.test_file.as_ref()
            && site.map(Site::name).unwrap_or_default() == details.test_symbol
            && (!details.test_symbol.is_empty() || details.scope == test.scope);
        match site.filter(|site| site.index.is_some()).zip(record.test_anchor()) {
            Some((site, anchor)) => {
                tree.is_at(anchor, site) || (has_same_address && tree.site_of(anchor).is_none())
            }
            None => has_same_address,
        }
    });
    Ok(records)
}

fn is_recent(record: &Record, now: Time) -> bool {
    now.0 - record.last_seen.0 < SAME_EFFORT_MS
}

fn has_same_message(failure: &Failure, known: &Record) -> bool {
    let key = message_key(&failure.summary);
    known.latest.failure.as_ref().is_some_and(|details| details.message == key)
        || message_key(&known.latest.summary) == key
}

/// Whether a failure's suspect is the code that a record blames, or that its fix changed.
pub fn is_suspect_of(tree: &TestedCode, failure: &Failure, record: &Record) -> bool {
    let Some(suspect) = &failure.blame.suspect else { return false };
    let mut anchors = [record.suspect_anchor(), record.fix_anchor()].into_iter().flatten();
    anchors.any(|anchor| tree.is_at(anchor, suspect))
}

fn goes_on(tree: &TestedCode, failure: &Failure, open: &Record) -> bool {
    is_recent(open, tree.context.now)
        || has_same_message(failure, open)
        || is_suspect_of(tree, failure, open)
}

/// What is edited in search of a fix becomes a candidate too, and must not draw the lens away. The
/// suspect changes only if it is again as it was at the last pass, or a new error is raised elsewhere.
fn keep_suspect(tree: &TestedCode, failure: &mut Failure, earlier: &Record) {
    let Some(details) = earlier.latest.failure.as_ref().filter(|it| it.basis != Basis::Unstated)
    else {
        return;
    };
    let is_new_error = !failure.problem.is_cut && !has_same_message(failure, earlier);
    let Failure { blame, located, .. } = failure;
    let Some(suspect) = earlier.suspect_anchor().and_then(|anchor| tree.site_of(anchor)) else {
        return;
    };
    let is_cleared = blame.basis == Basis::SincePass
        && !blame.candidates.iter().any(|candidate| candidate.is_same(&suspect));
    let raised_at = located.trace.last().filter(|_| is_new_error);
    let is_raised_elsewhere =
        blame.suspect.as_ref().zip(raised_at).is_some_and(|(a, b)| a.is_same(b));
    if !is_cleared && !is_raised_elsewhere {
        blame.candidates.retain(|candidate| !candidate.is_same(&suspect));
        blame.candidates.insert(0, suspect.clone());
        blame.suspect = Some(suspect);
        blame.basis = details.basis;
        let as_it_is = |known: &Watched| {
            let site = tree.site(&known.path, Some(&known.symbol))?;
            Some(Watched { body: hash::hex(site.body()), ..known.clone() })
        };
        blame.callees = details.watched.iter().filter_map(as_it_is).collect();
    }
}

/// The record that is this very failure, though its id may not follow from this message. A cut
/// message joins the fuller record of its test, and a full one takes over a cut one's record.
fn same_failure<'a>(tree: &TestedCode, failure: &'a Failure) -> Option<&'a Record> {
    let known = || failure.known.iter().filter(|_| failure.class() == Class::Test);
    let goes_on = |record: &&Record| {
        record.status == Some(Status::Open) && record.incident().as_ref() == Some(&failure.incident)
    };
    let was_cut = |record: &&Record| record.latest.failure.as_ref().is_some_and(|it| it.is_cut);
    if !failure.problem.is_cut {
        let same = known().find(|record| has_same_message(failure, record));
        return same.or_else(|| known().filter(goes_on).find(was_cut));
    }
    let fitting = || known().filter(|record| failure.problem.may_be(&record.latest.summary));
    let has_returned = |record: &&Record| {
        record.status == Some(Status::Flaky) || is_suspect_of(tree, failure, record)
    };
    let same = fitting().find(goes_on).or_else(|| known().filter(goes_on).find(was_cut));
    same.or_else(|| fitting().find(has_returned))
}
