//! The events of a session or a job, as a log with the oldest at the top.

use itertools::Itertools;
use maud::{Markup, html};

use super::paging::Pager;
use super::parts::{counted_heading, prose, remark};
use super::times;
use super::visit::Visit;
use crate::base::Time;
use crate::runner::event_log::LoggedEvent;

const PAGER: Pager = Pager { name: "events", size: 300, starts_at_end: true };

pub fn log(visit: &Visit, events: &[LoggedEvent]) -> Markup {
    let time = |event: &LoggedEvent| Time::parse(&event.timestamp()).unwrap_or_default();
    let (shown, pages) = PAGER.page(visit, events);
    html! {
        (counted_heading(PAGER.name, "Events", events.len()))
        (pages)
        @for day in shown.chunk_by(|a, b| times::is_same_day(time(a), time(b))) {
            h3.day { (times::day(time(&day[0]))) }
            ol.events {
                @for row in day.chunk_by(is_same_message) {
                    @let event = &row[0];
                    li data-type=(event.kind()) {
                        span.dim { (times::clock(time(event))) }
                        span.dim { (event.kind()) }
                        (prose(&row.iter().map(LoggedEvent::details).join("\n")))
                    }
                }
            }
        }
        @if shown.iter().any(|event| event.details().contains('…')) {
            (remark("A text that ends in … may have been too long for the log, which keeps its start."))
        }
    }
}

/// A provider that prints plain text has an event for each line.
fn is_same_message(one: &LoggedEvent, next: &LoggedEvent) -> bool {
    one.kind() == "text" && next.kind() == "text" && one.timestamp() == next.timestamp()
}
