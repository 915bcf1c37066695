//! The files and tests that past work in one part of the repository has used.

use std::cmp::Reverse;
use std::hash::Hash;

use itertools::Itertools;
use serde::Serialize;

use crate::base::{RepoPath, Result};
use crate::store::python::area::fragile_areas;
use crate::store::python::area_of;
use crate::workspace::Context;

/// An area is judged by this many of its latest handoffs.
const DEPTH: usize = 24;
const MOST_LISTED: usize = 4;

/// What is known of the part of the repository that a task starts in.
#[derive(Clone, Serialize)]
pub struct Area {
    pub area_id: String,
    pub related_files: Vec<RepoPath>,
    pub related_tests: Vec<String>,
    pub fragile_areas: Vec<String>,
}

impl Area {
    /// This reads the records, which a team shares, and not the files of counts, which it does not.
    pub fn around(context: &Context, file: &RepoPath) -> Result<Option<Self>> {
        let id = area_of(file);
        let records = context.read(|store| store.records(store.handoffs_in_area(id, DEPTH)?))?;
        let handoffs = || records.iter().map(|record| &record.latest);
        let files = handoffs().flat_map(|handoff| &handoff.files);
        let tests = handoffs().filter(|handoff| handoff.finished).flat_map(|done| &done.tests);
        let area = Self {
            area_id: id.into(),
            related_files: commonest(files.filter(|file| context.exists(file))),
            related_tests: commonest(tests),
            fragile_areas: fragile_areas(context.store, file)
                .into_iter()
                .take(MOST_LISTED)
                .collect(),
        };
        let is_empty = area.related_files.is_empty() && area.fragile_areas.is_empty();
        Ok((!is_empty).then_some(area))
    }
}

/// The items that occur most often. Of those that occur equally often, the earlier is first.
fn commonest<'a, T: Clone + Eq + Hash + 'a>(items: impl Iterator<Item = &'a T>) -> Vec<T> {
    let all = items.collect_vec();
    let counts = all.iter().counts();
    let by_count = all.iter().unique().sorted_by_key(|item| Reverse(counts[item]));
    by_count.take(MOST_LISTED).map(|item| (*item).clone()).collect()
}
