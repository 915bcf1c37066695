//! The page of one record, with its fix, attempts and code, and the page of an incident.

use itertools::Itertools;
use maud::{Markup, html};

use super::paging::Pager;
use super::parts::{
    counted_heading, facts, file_link, lines, literal, prose, remark, short, title_and_rest,
    with_code,
};
use super::visit::{Page, Visit};
use super::{cards, code, times};
use crate::anchor::Place;
use crate::base::Error;
use crate::recall::{Recalled, TestCount};
use crate::store::{Attempt, INCIDENT_PREFIX, Record, Status};
use crate::{recall, render};

pub fn page(visit: &Visit) -> Page {
    if visit.get("id").starts_with(INCIDENT_PREFIX) {
        return incident(visit);
    }
    let recalled = &recall::find(visit.context, visit.get("id"))?;
    let record = &recalled.record;
    let job = cards::unapplied_job(visit, recalled);
    let (title, whole) = title_and_rest(&record.latest.summary);
    let body = html! {
        p.caption.(cards::class(recalled)) { (cards::caption(visit, recalled, job.as_ref())) }
        (whole)
        div.columns {
            section {
                h2 { (render::record::facts_heading(record)) }
                div.panel { (record_facts(visit, recalled)) }
            }
            @if record.latest.kind.is_problem() || !record.attempts.is_empty() {
                section {
                    @if record.latest.kind.is_problem() { (fix(recalled)) }
                    (attempts(visit, record.attempts.iter().collect()))
                }
            }
        }
        @if !recalled.places.is_empty() { h2 { "The code today" } }
        @if let Some(job) = &job {
            p.remark {
                "The work tree does not have this change yet. "
                a href=(visit.item_url("/job", &job.job_id)) { "The job's page" } " has its patch."
            }
        }
        @for place in &recalled.places { (place_with_code(visit, place, job.is_some())) }
    };
    Ok((title, body))
}

/// The failures of one cause, with what was tried against them and what fixed them.
pub fn incident(visit: &Visit) -> Page {
    let (context, id) = (visit.context, visit.get("id"));
    let records = recall::of_incident(context, id)?;
    let Some(newest) = records.first() else {
        return Err(Error::not_found(
            format!("no failure is in the incident {id}"),
            "a failure that returns joins a new incident; search for its message",
        ));
    };
    let keys = records.iter().map(Record::key).collect_vec();
    let (keys, pages) = Pager::MAIN.page(visit, &keys);
    // A failure that an attempt caused has a minor fix of its own, which is on that failure's page.
    let fixed =
        records.iter().filter(|it| it.fix.is_some()).min_set_by_key(|it| it.has_minor_fix());
    let fixed = fixed.into_iter().unique_by(|it| it.item_key());
    let fixed = fixed.map(|it| Recalled::new(context, it.clone())).collect_vec();
    let tried = records.iter().flat_map(|it| &it.attempts).unique_by(|it| &it.excerpt);
    let suspect = records.iter().find_map(Record::suspect_anchor).map(|it| context.place(it));
    let is_in_job = cards::unapplied_job(visit, &Recalled::new(context, newest.clone())).is_some();
    let tests = render::record::tests(TestCount::of(records.iter())).unwrap_or_default();
    let body = html! {
        div.panel {
            (facts([
                ("failed", prose(&tests)),
                ("last seen", times::exact(newest.last_seen, context.now)),
                ("id", literal(id)),
            ]))
        }
        div.columns {
            section {
                (counted_heading("failures", "Failures", records.len()))
                (cards::list(visit, keys, "")?)
                (pages)
            }
            section {
                @if fixed.is_empty() { (fix(&Recalled::new(context, newest.clone()))) }
                @for recalled in &fixed { (fix(recalled)) }
                (attempts(visit, tried.collect()))
            }
        }
        @if let Some(place) = &suspect {
            h2 { "The suspect today" }
            (place_with_code(visit, place, is_in_job))
        }
    };
    let title = match suspect.and_then(|place| place.symbol) {
        Some(symbol) => format!("Incident in {symbol}"),
        None => "Incident".into(),
    };
    Ok((title, body))
}

fn record_facts(visit: &Visit, recalled: &Recalled) -> Markup {
    let (record, now) = (&recalled.record, recalled.now);
    let latest = &record.latest;
    let worded = render::record::viewer_facts(recalled);
    let task = visit.context.store.task(&latest.task_id);
    let task = task.map(|it| visit.link(&visit.item_url("/task", &it.id), short(&it.goal)));
    let job = cards::job_of(visit, record);
    let job = job.map(|it| visit.link(&visit.item_url("/job", &it.job_id), short(&it.spec.task)));
    let newer = record.superseded_by.as_ref();
    let newer = newer.map(|id| visit.link(&visit.item_url("/record", id), id));
    let was_seen_again = record.last_seen != record.first_seen;
    let last_seen = was_seen_again.then(|| times::exact(record.last_seen, now));
    let test = render::record::test_name(record).unwrap_or_default();
    let resolved =
        if recalled.status == Some(Status::Resolved) { "resolved" } else { "resolved before" };
    let others = [
        ("test", prose(&test)),
        ("incident", cards::incident_link(visit, record).unwrap_or_default()),
        (render::record::SUPERSEDED_BY, newer.unwrap_or_default()),
        (render::record::COMMAND, lines(recalled.commands().into_iter().map(|it| literal(it)))),
        ("files", lines(latest.files.iter().map(|file| file_link(visit, file)))),
        ("during", task.unwrap_or_default()),
        ("job", job.unwrap_or_default()),
        (
            if was_seen_again { "first seen" } else { "recorded" },
            times::exact(record.first_seen, now),
        ),
        ("last seen", last_seen.unwrap_or_default()),
        (resolved, times::exact(record.resolved_at.unwrap_or_default(), now)),
        ("branch", prose(&latest.origin.branch)),
        ("source", prose(latest.source.name())),
        ("id", literal(&record.id)),
    ];
    facts(worded.iter().map(|(label, value)| (*label, prose(value))).chain(others))
}

fn fix(recalled: &Recalled) -> Markup {
    let record = &recalled.record;
    let commit = &record.fix_details.commit;
    html! {
        h2 { (render::record::fix_heading(recalled)) }
        @if let Some(fix) = &record.fix {
            div.card.resolved {
                (prose(&fix.summary))
                @if !commit.is_empty() { div.dim { "commit " (literal(&format!("{commit:.12}"))) } }
            }
            (code::diff(render::record::whole_fix_diff(record).lines()))
        } @else {
            (remark("Nothing yet."))
        }
    }
}

fn attempts(visit: &Visit, attempts: Vec<&Attempt>) -> Markup {
    html! {
        @if !attempts.is_empty() {
            (counted_heading("attempts", "Tried and taken back", attempts.len()))
        }
        @for attempt in attempts {
            div.card.attempt {
                (with_code(&render::record::attempt(attempt)))
                div.dim { (times::exact(attempt.time, visit.context.now)) }
            }
            (code::diff(render::record::attempt_diff(attempt).lines()))
        }
    }
}

/// A link to a place, and all of its symbol if it is one and is there.
fn place_with_code(visit: &Visit, place: &Place, is_in_job: bool) -> Markup {
    let source = code::mapped_source(visit, &place.path).ok().filter(|_| !place.is_lost());
    let found = source
        .as_deref()
        .zip(place.symbol.as_deref())
        .and_then(|(source, name)| Some((source, code::symbol_near(source, name, place.line)?)));
    html! {
        p.place {
            span { (cards::place_link(visit, place, is_in_job)) }
            @if let Some((_, symbol)) = found {
                a.chip href=(visit.symbol_url(&place.path, &symbol.qualified, symbol.line)) {
                    "Callers, tests and history"
                }
            }
        }
        @if let Some((source, symbol)) = found { (code::of_symbol(source, symbol)) }
    }
}
