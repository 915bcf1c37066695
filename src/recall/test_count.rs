//! Counts the tests behind some failures.

use itertools::Itertools;

use crate::store::{Class, Record};

/// How many tests some failures stand for.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct TestCount {
    pub tests: usize,
    /// Whether a run had more failing tests than were recorded.
    pub is_partial: bool,
}

impl TestCount {
    /// A test counts once, however often and with whatever messages it failed.
    pub fn of<'a>(records: impl Iterator<Item = &'a Record>) -> Self {
        let details = records.filter_map(|record| record.latest.failure.as_ref());
        let tests = details.filter(|details| details.class == Class::Test).collect_vec();
        let distinct =
            tests.iter().unique_by(|it| (&it.test_file, &it.test_symbol, &it.name, &it.case));
        let is_partial = !tests.is_empty() && tests.iter().all(|details| details.is_partial);
        Self { tests: distinct.count(), is_partial }
    }
}
