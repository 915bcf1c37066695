//! Records as the items of a list, and links to their places.

use itertools::Itertools;
use maud::{Markup, html};
use rustc_hash::FxHashSet;

use super::parts::{remark, short, with_code};
use super::visit::Visit;
use crate::anchor::{Place, State};
use crate::base::Result;
use crate::recall::Recalled;
use crate::runner::jobs::Job;
use crate::store::{ALL, Key, Record, Status};
use crate::{recall, render};

/// A card for each key, or a remark if there are none.
pub fn list(visit: &Visit, keys: &[Key], if_none: &str) -> Result<Markup> {
    let records = recall::load(visit.context, keys)?;
    Ok(if records.is_empty() { remark(if_none) } else { of_records(visit, &records) })
}

pub fn of_records<'a>(visit: &Visit, records: impl IntoIterator<Item = &'a Recalled>) -> Markup {
    html! { ul.cards { @for it in records { (card(visit, it, it.places.first())) } } }
}

/// The first few records of some keys, with one for each incident and status, and whether there are
/// more. A card links to its incident, which has the others.
pub fn first_incidents(visit: &Visit, keys: &[Key], most: usize) -> Result<(Vec<Recalled>, bool)> {
    let mut firsts = visit.context.read(|store| {
        let mut seen = FxHashSet::default();
        let records = keys.iter().filter_map(|key| store.record(*key).transpose());
        let firsts = records.filter_ok(|record| seen.insert(group_key(record)));
        firsts.take(most + 1).collect::<Result<Vec<_>>>()
    })?;
    let has_more = firsts.len() > most;
    firsts.truncate(most);
    Ok((firsts.into_iter().map(|it| Recalled::new(visit.context, it)).collect(), has_more))
}

/// Equal for the failures that one card can stand for.
pub fn group_key(record: &Record) -> (String, Option<&'static str>) {
    (record.incident_or_id(), record.status.map(Status::name))
}

/// `place` is `None` for a record that is shown next to its code.
pub fn card(visit: &Visit, recalled: &Recalled, place: Option<&Place>) -> Markup {
    let record = &recalled.record;
    let job = unapplied_job(visit, recalled);
    let details = [
        place.map(|place| place_link(visit, place, job.is_some())),
        render::record::test_name(record).map(|name| html! { (short(&name)) }),
        incident_link(visit, record),
    ];
    html! {
        li.card.(class(recalled)) {
            a.title href=(visit.item_url("/record", &record.id)) { (short(&record.latest.summary)) }
            div.dim { (caption(visit, recalled, job.as_ref())) }
            div.dim.details { @for detail in details.into_iter().flatten() { span { (detail) } } }
            @for (label, value) in render::record::viewer_outcome(recalled) {
                div.outcome { span.dim { (label) ": " } (with_code(&short(&value))) }
            }
        }
    }
}

/// The CSS class that gives a record its colour. Only a confirmed failure is red.
pub fn class(recalled: &Recalled) -> &'static str {
    match recalled.status {
        Some(Status::Open) if !recalled.is_open() => "unconfirmed",
        Some(status) => status.name(),
        None if recalled.record.is_attempt() => "attempt",
        None => recalled.record.latest.kind.name(),
    }
}

/// `job` is the result of `unapplied_job`.
pub fn caption(visit: &Visit, recalled: &Recalled, job: Option<&Job>) -> Markup {
    html! {
        @if let Some(job) = job {
            (render::record::caption(recalled)) " · "
            (visit.link(&visit.item_url("/job", &job.job_id), render::record::IN_UNAPPLIED_JOB))
        } @else {
            (render::record::viewer_caption(recalled))
        }
    }
}

/// The job that made a record, if the record's code is still only in that job's worktree. Such code
/// has neither changed nor been lost.
pub fn unapplied_job(visit: &Visit, recalled: &Recalled) -> Option<Job> {
    let job = job_of(visit, &recalled.record)?;
    let has_own_code = match &job.commit {
        Some(commit) => !visit.context.has_commit(commit),
        None => job.status.is_live(),
    };
    (has_own_code && !job.applied && recalled.places.iter().any(|it| it.edited)).then_some(job)
}

/// The job on whose branch a record was made, if it is still there.
pub fn job_of(visit: &Visit, record: &Record) -> Option<Job> {
    let branch = &record.latest.origin.branch;
    let (_, id) = branch.split_once('/')?;
    Job::find(visit.context, id).ok().filter(|job| job.worktree_branch == *branch)
}

/// A link to a place in the code, or only its text if it is not there.
pub fn place_link(visit: &Visit, place: &Place, is_in_job: bool) -> Markup {
    let state = if is_in_job { State::Fresh } else { place.state };
    let text = Place { state, ..place.clone() };
    html! {
        @if place.is_lost() {
            span.dim { (text) }
        } @else {
            a href=(visit.line_url(&place.path, place.line)) { (text) }
        }
    }
}

/// `None` unless a failure shares its incident with others.
pub fn incident_link(visit: &Visit, record: &Record) -> Option<Markup> {
    let id = record.incident().filter(|_| visit.path != "/incident")?;
    let count = visit.context.read(|store| store.of_incident(&id, ALL)).ok()?.len();
    let url = visit.item_url("/incident", &id);
    (count > 1).then(|| visit.link(&url, render::record::incident_size(count)))
}
