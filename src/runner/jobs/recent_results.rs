//! How each provider's latest calls went, by the usage log. It decides the order of a job's fallbacks.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value;

use crate::base::Time;
use crate::runner::provider::Provider;
use crate::store::fields::Fields;
use crate::store::{Store, USAGE_LOG};

/// Rate limits and logins change within a day, so an older call says little.
const RECENT_DAYS: i64 = 1;
/// Few enough that a provider which works again soon has its place back.
const MOST_CALLS: usize = 10;

/// The recent calls of one provider.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
pub struct RecentCalls {
    pub calls: usize,
    pub failed: usize,
}

impl RecentCalls {
    fn failed_share(self) -> f64 {
        self.failed as f64 / self.calls.max(1) as f64
    }
}

/// The recent calls of every provider, in sessions and jobs alike.
pub struct RecentResults(BTreeMap<String, RecentCalls>);

impl RecentResults {
    pub fn load(store: &Store) -> Self {
        Self::from_rows(&store.metrics(USAGE_LOG), Time::now())
    }

    /// A row has no `failed` if its call was cancelled, or an earlier release wrote it.
    fn from_rows(rows: &[Value], now: Time) -> Self {
        let mut by_provider: BTreeMap<String, RecentCalls> = BTreeMap::new();
        for row in rows.iter().rev().map(Fields) {
            let Some(has_failed) = row.parsed::<bool>("failed") else { continue };
            let time = Time::parse(&row.text("timestamp")).unwrap_or_default();
            let recent = by_provider.entry(row.text("provider")).or_default();
            if time.days_until(now) < RECENT_DAYS && recent.calls < MOST_CALLS {
                recent.calls += 1;
                recent.failed += usize::from(has_failed);
            }
        }
        Self(by_provider)
    }

    pub fn of(&self, provider: &str) -> RecentCalls {
        self.0.get(provider).copied().unwrap_or_default()
    }

    /// The smallest share of failures comes first. Equal ones keep their order, so only a failure
    /// overrides the order of the user's settings.
    pub fn rank(&self, providers: &mut [Provider]) {
        let share = |provider: &Provider| self.of(&provider.name).failed_share();
        providers.sort_by(|a, b| share(a).total_cmp(&share(b)));
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_the_last_ten_calls_of_the_last_day_count() {
        let call = |provider: &str, day: u8, failed: Option<bool>| {
            let timestamp = format!("2026-12-{day}T04:00:00Z");
            json!({"provider": provider, "timestamp": timestamp, "failed": failed})
        };
        let mut rows = vec![call("old", 23, Some(true)), call("old", 25, None)];
        rows.extend(vec![call("busy", 25, Some(true)); 5]);
        rows.extend(vec![call("busy", 25, Some(false)); 8]);
        let results = RecentResults::from_rows(&rows, Time::parse("2026-12-25T09:00:00Z").unwrap());
        assert_eq!(results.of("old"), RecentCalls::default());
        assert_eq!(results.of("busy"), RecentCalls { calls: 10, failed: 2 });
    }
}
