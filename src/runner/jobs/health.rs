//! Which providers can take a job here, and how many jobs have each status.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;

use serde::Serialize;

use super::job::Job;
use super::recent_results::{RecentCalls, RecentResults};
use crate::base::settings::Settings;
use crate::base::{Result, settings};
use crate::runner::provider::{Ability, Provider};
use crate::workspace::Context;

/// What `job health` reports.
#[derive(Serialize)]
pub struct HealthReport {
    pub providers: Vec<ProviderHealth>,
    /// The number of jobs, by the name of their status.
    pub jobs: BTreeMap<&'static str, usize>,
    pub concurrency: NonZeroUsize,
    pub mode: settings::Mode,
}

/// Whether one provider can be used, and for what.
#[derive(Serialize)]
pub struct ProviderHealth {
    pub name: String,
    pub installed: bool,
    pub enforces: Vec<Ability>,
    /// Which of `model` and `effort` it can be given.
    pub accepts: Vec<Ability>,
    pub recent: RecentCalls,
}

impl HealthReport {
    pub fn load(context: &Context) -> Result<Self> {
        let settings = Settings::load(context.root)?;
        let mut jobs = BTreeMap::new();
        for job in Job::all(context) {
            *jobs.entry(job.status.name()).or_default() += 1;
        }
        let results = RecentResults::load(context.store);
        let providers = Provider::all(&settings).into_iter().map(|provider| {
            let (accepts, enforces) =
                provider.abilities().into_iter().partition(|it| it.is_option());
            ProviderHealth {
                installed: provider.is_installed(),
                enforces,
                accepts,
                recent: results.of(&provider.name),
                name: provider.name,
            }
        });
        Ok(Self {
            providers: providers.collect(),
            jobs,
            concurrency: settings.job_concurrency,
            mode: settings.mode,
        })
    }
}
