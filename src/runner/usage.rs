//! The usage log, which has one row for each call to a provider, and the sums of its rows.

use std::collections::BTreeMap;
use std::time::Instant;

use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value;

use super::provider::{Answer, Provider, Usage};
use crate::base::Time;
use crate::base::process::limited::End;
use crate::store::fields::Fields;
use crate::store::{Store, USAGE_LOG};

/// One row of the usage log.
#[derive(Serialize)]
struct Call {
    timestamp: String,
    /// The id of a session or a job.
    session: String,
    provider: String,
    seconds: f64,
    #[serde(flatten)]
    usage: Usage,
    /// `None` for a call that was cancelled, which says nothing about its provider.
    #[serde(skip_serializing_if = "Option::is_none")]
    failed: Option<bool>,
}

impl Call {
    /// A damaged field counts as empty, and the call still counts.
    fn from_row(row: &Value) -> Self {
        let fields = Fields(row);
        Self {
            timestamp: fields.text("timestamp"),
            session: fields.text("session"),
            provider: fields.text("provider"),
            seconds: fields.parsed("seconds").unwrap_or(0.0),
            usage: Usage::deserialize(row).unwrap_or_default(),
            failed: fields.parsed("failed"),
        }
    }
}

/// Appends one call to the log. `session` is the id of a session or a job.
pub(super) fn log_call(
    store: &Store,
    session: &str,
    provider: &Provider,
    answer: &Answer,
    began: Instant,
) {
    let call = Call {
        timestamp: Time::now().to_string(),
        session: session.into(),
        provider: provider.name.clone(),
        seconds: began.elapsed().as_secs_f64(),
        usage: answer.usage,
        failed: (answer.end != End::Cancelled).then_some(answer.fault.is_some()),
    };
    if let Err(error) = store.add_metric(USAGE_LOG, call) {
        tracing::warn!("{error}");
    }
}

/// The sum of some calls.
#[derive(Default, Serialize)]
pub struct Totals {
    #[serde(flatten)]
    pub usage: Usage,
    pub calls: usize,
    #[serde(serialize_with = "write_rounded")]
    pub seconds: f64,
}

impl Totals {
    fn add(&mut self, call: &Call) {
        self.calls += 1;
        self.usage.add(call.usage);
        self.seconds += call.seconds;
    }
}

pub fn round_to_milliseconds(seconds: f64) -> f64 {
    (seconds * 1000.0).round() / 1000.0
}

fn write_rounded<S: Serializer>(seconds: &f64, out: S) -> Result<S::Ok, S::Error> {
    out.serialize_f64(round_to_milliseconds(*seconds))
}

/// What the calls of a group have in common.
#[derive(Serialize, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum GroupKey {
    Session(String),
    Provider(String),
    Day(String),
}

impl GroupKey {
    /// `session`, `provider` or `day`.
    pub fn kind(&self) -> &'static str {
        self.into()
    }

    pub fn name(&self) -> &str {
        let (Self::Session(name) | Self::Provider(name) | Self::Day(name)) = self;
        name
    }
}

/// The calls of one session, provider or day.
#[derive(Serialize)]
pub struct Group {
    #[serde(flatten)]
    pub key: GroupKey,
    #[serde(flatten)]
    pub totals: Totals,
}

/// The whole log, summed up. Each list is in order of its groups' names.
#[derive(Serialize)]
pub struct UsageReport {
    pub total: Totals,
    pub by_session: Vec<Group>,
    pub by_provider: Vec<Group>,
    pub by_day: Vec<Group>,
}

impl UsageReport {
    pub fn load(store: &Store) -> Self {
        Self::from_calls(&Vec::from_iter(store.metrics(USAGE_LOG).iter().map(Call::from_row)))
    }

    fn from_calls(calls: &[Call]) -> Self {
        let mut total = Totals::default();
        for call in calls {
            total.add(call);
        }
        Self {
            total,
            by_session: group(calls, GroupKey::Session, |call| call.session.clone()),
            by_provider: group(calls, GroupKey::Provider, |call| call.provider.clone()),
            by_day: group(calls, GroupKey::Day, |call| format!("{:.10}", call.timestamp)),
        }
    }
}

fn group(calls: &[Call], key: fn(String) -> GroupKey, name_of: fn(&Call) -> String) -> Vec<Group> {
    let mut by_name: BTreeMap<String, Totals> = BTreeMap::new();
    for call in calls {
        by_name.entry(name_of(call)).or_default().add(call);
    }
    by_name.into_iter().map(|(name, totals)| Group { key: key(name), totals }).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn calls_are_summed_by_day_and_a_damaged_row_still_counts() {
        let rows = [
            json!({"timestamp": "2026-12-25T04:00:00Z", "seconds": 1.0004, "input_tokens": 7}),
            json!({"timestamp": "2026-12-25T05:00:00Z", "seconds": 2, "input_tokens": "many"}),
        ];
        let report = UsageReport::from_calls(&rows.each_ref().map(Call::from_row));
        assert_eq!(
            serde_json::to_string(&report.by_day).unwrap(),
            r#"[{"day":"2026-12-25","input_tokens":7,"output_tokens":0,"cost_usd":0.0,"calls":2,"seconds":3.0}]"#
        );
    }
}
