//! Points in time, in the store's notation and in words.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::text::counted;

/// Milliseconds since the Unix epoch. Zero stands for a time that is not known.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
pub struct Time(pub i64);

const MINUTE: i64 = 60_000;
const HOUR: i64 = 60 * MINUTE;
const DAY: i64 = 24 * HOUR;

impl Time {
    /// The present, or the time in `AICTX_NOW`, which lets a script replay a history.
    pub fn now() -> Self {
        let fixed = std::env::var("AICTX_NOW").ok().and_then(|text| Self::parse(&text));
        fixed.unwrap_or_else(Self::real)
    }

    /// The present by the system's clock, which file stamps use too. `AICTX_NOW` has no effect on
    /// it.
    pub fn real() -> Self {
        Self(jiff::Timestamp::now().as_millisecond())
    }

    pub fn from_system(time: std::time::SystemTime) -> Self {
        Self(jiff::Timestamp::try_from(time).unwrap_or_default().as_millisecond())
    }

    /// The number of the UTC day.
    pub fn day(self) -> i64 {
        self.0.div_euclid(DAY)
    }

    /// Reads RFC 3339. A time without a zone is taken as UTC.
    pub fn parse(text: &str) -> Option<Self> {
        let stamp = text.parse::<jiff::Timestamp>().or_else(|_| format!("{text}Z").parse());
        stamp.ok().map(|stamp| Self(stamp.as_millisecond()))
    }

    pub fn is_known(self) -> bool {
        self.0 != 0
    }

    /// The UTC day, such as `2026-12-25`.
    pub fn date(self) -> String {
        if self.is_known() { format!("{:.10}", self.to_string()) } else { "undated".into() }
    }

    pub fn seconds(self) -> i64 {
        self.0.div_euclid(1000)
    }

    pub fn days_until(self, now: Self) -> i64 {
        now.0.saturating_sub(self.0).max(0) / DAY
    }

    pub fn ago(self, now: Self) -> String {
        let (count, unit) = match now.0.saturating_sub(self.0) {
            _ if !self.is_known() => return "undated".into(),
            span if span < MINUTE => return "just now".into(),
            span if span < HOUR => (span / MINUTE, "minute"),
            span if span < DAY => (span / HOUR, "hour"),
            span if span < 60 * DAY => (span / DAY, "day"),
            span if span < 730 * DAY => (span / (30 * DAY), "month"),
            span => (span / (365 * DAY), "year"),
        };
        format!("{} ago", counted(count as usize, unit))
    }
}

/// Whole seconds in UTC, as the Python tool writes them.
impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        jiff::Timestamp::from_second(self.seconds()).unwrap_or_default().fmt(f)
    }
}

/// For `serialize_with`: writes a time as it is displayed, and not as a number.
pub fn as_text<S: serde::Serializer>(time: &Time, out: S) -> Result<S::Ok, S::Error> {
    out.collect_str(time)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_any_zone_and_writes_utc() {
        for text in ["2026-12-25T04:51:29Z", "2026-12-25T05:51:29.5+01:00", "2026-12-25T04:51:29"] {
            assert_eq!(Time::parse(text).unwrap().to_string(), "2026-12-25T04:51:29Z");
        }
        assert_eq!(Time::parse("yesterday"), None);
    }

    #[test]
    fn age_in_words() {
        let then = Time(DAY);
        let ages = [-5, MINUTE, 3 * HOUR, 45 * DAY, 800 * DAY].map(|n| then.ago(Time(DAY + n)));
        assert_eq!(ages, ["just now", "1 minute ago", "3 hours ago", "45 days ago", "2 years ago"]);
    }
}
