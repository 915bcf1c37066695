//! Times in the reader's zone, with its name. The server listens only on loopback, so its zone is the
//! reader's, and no script is needed to find it.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use maud::{Markup, html};

use crate::base::Time;

/// `2026-12-25 05:51 CET, 3 days ago`.
pub fn exact(time: Time, now: Time) -> Markup {
    html! {
        @if time.is_known() {
            time datetime=(time) { (local(time, "%Y-%m-%d %H:%M %Z")) }
            span.dim { ", " (time.ago(now)) }
        }
    }
}

/// `Friday, 25 December 2026 (CET)`.
pub fn day(time: Time) -> String {
    if time.is_known() { local(time, "%A, %-d %B %Y (%Z)") } else { "Undated".into() }
}

/// `05:51:29`, for a list that names the day and the zone above it.
pub fn clock(time: Time) -> String {
    if time.is_known() { local(time, "%H:%M:%S") } else { String::new() }
}

/// Whether two times are on one day of the calendar.
pub fn is_same_day(one: Time, other: Time) -> bool {
    local(one, "%F") == local(other, "%F")
}

fn local(time: Time, format: &str) -> String {
    let zone = TimeZone::try_system().unwrap_or(TimeZone::UTC);
    Timestamp::from_millisecond(time.0)
        .unwrap_or_default()
        .to_zoned_datetime(zone)
        .strftime(format)
        .to_string()
}
