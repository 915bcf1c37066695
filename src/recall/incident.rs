//! Shows the failures of one incident as one item.

use itertools::Itertools;

use super::recalled::Recalled;
use super::standing::Today;
use super::test_count::TestCount;
use crate::base::Result;
use crate::store::{ALL, Record};
use crate::workspace::Context;

/// The records of an incident, the newest first.
pub fn of_incident(context: &Context, incident: &str) -> Result<Vec<Record>> {
    context.read(|store| store.records(store.of_incident(incident, ALL)?))
}

/// Keeps the first record of each incident, and gives it the count of that incident's tests that
/// stand as it does.
pub fn one_per_incident(context: &Context, records: Vec<Recalled>) -> Result<Vec<Recalled>> {
    let firsts = records.into_iter().unique_by(|recalled| recalled.record.item_key());
    firsts.map(|recalled| with_test_count(context, recalled)).collect()
}

pub(super) fn with_test_count(context: &Context, mut recalled: Recalled) -> Result<Recalled> {
    let observed = recalled.record.incident().filter(|_| recalled.record.latest.failure.is_some());
    let Some(incident) = observed else { return Ok(recalled) };
    let all = of_incident(context, &incident)?;
    let alike = all.iter().filter(|record| Today::of(context, record) == recalled.today());
    recalled.incident_tests = TestCount::of(alike);
    Ok(recalled)
}
