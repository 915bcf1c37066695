//! Recording a failure once, though one run may reach us in several ways: through `run`, from the
//! editor's terminal, and as a report file.

use serde::{Deserialize, Serialize};

use crate::base::fs::ChecksummedFile;
use crate::base::{Result, Time};
use crate::workspace::Context;

const FILE: &str = "sightings";
const MOST_SIGHTINGS: usize = 100;
/// A run whose start is not known is taken to have written a report of up to this age.
const LONGEST_RUN_MS: i64 = 5 * 60_000;

/// How a run reached us.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Channel {
    /// Someone passed on its output after it had ended.
    #[default]
    Observed,
    Run,
    Terminal,
    Report,
}

/// The failures that were recorded last, the newest first.
#[derive(Default, Serialize, Deserialize)]
pub struct Sightings(Vec<Sighting>);

#[derive(Serialize, Deserialize)]
struct Sighting {
    /// A hash of the test or the place, since messages differ between a tool's formats.
    subject: u64,
    record: String,
    /// By the system's clock.
    time: Time,
    /// The first is the one that recorded it.
    channels: Vec<Channel>,
}

impl ChecksummedFile for Sightings {
    const LAYOUT: u64 = 1;
}

impl Sightings {
    /// Notes a run's failures, each as its subject and id. For each, it returns the records that
    /// another channel has already made of it, which for most is none.
    pub fn add(
        context: &Context,
        channel: Channel,
        started: Option<Time>,
        failures: &[(u64, &str)],
    ) -> Result<Vec<Vec<String>>> {
        let time = Time::real();
        let is_of_this_run = |known: &Sighting| {
            let is_recent_report =
                known.channels.contains(&Channel::Report) && time.0 - known.time.0 < LONGEST_RUN_MS;
            !known.channels.contains(&channel)
                && started.map_or(is_recent_report, |started| known.time >= started)
        };
        context.store.update_local(FILE, |all: &mut Self| {
            let records = |subject: u64| {
                let same = all.0.iter().filter(|it| it.subject == subject && is_of_this_run(it));
                same.map(|it| it.record.clone()).collect()
            };
            let known: Vec<Vec<String>> = failures.iter().map(|it| records(it.0)).collect();
            for sighting in all.0.iter_mut().filter(|it| is_of_this_run(it)) {
                if failures.iter().any(|(subject, _)| *subject == sighting.subject) {
                    sighting.channels.push(channel);
                }
            }
            for ((subject, id), _) in failures.iter().zip(&known).filter(|(_, it)| it.is_empty()) {
                let record = (*id).to_owned();
                all.0.insert(
                    0,
                    Sighting { subject: *subject, record, time, channels: vec![channel] },
                );
            }
            all.0.truncate(MOST_SIGHTINGS);
            known
        })
    }

    /// Once a failure is settled, its next sighting is of another run.
    pub fn remove(context: &Context, settled: &[&String]) -> Result<()> {
        if settled.is_empty() {
            return Ok(());
        }
        context.store.update_local(FILE, |all: &mut Self| {
            all.0.retain(|sighting| !settled.contains(&&sighting.record));
        })
    }
}
