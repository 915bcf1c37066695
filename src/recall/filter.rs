//! Lists records by kind, status and path.

use std::cmp::Reverse;

use rustc_hash::FxHashSet;

use super::file::keys_with_anchors;
use super::standing::Today;
use crate::anchor::Within;
use crate::base::{RepoPath, Result};
use crate::store::{ALL, Key, Kind, Record, Status};
use crate::workspace::Context;

/// The conditions that a listed record must meet. `None` accepts every record.
#[derive(Default)]
pub struct Filter {
    pub kind: Option<Kind>,
    pub status: Option<Status>,
    /// A file, or a folder with everything below it.
    pub path: Option<RepoPath>,
    /// Whether an open failure is left out unless today's code confirms it.
    pub only_confirmed: bool,
    pub only_pinned: bool,
}

impl Filter {
    /// The failures that are counted as open.
    pub fn open_failures() -> Self {
        Self {
            kind: Some(Kind::Failure),
            status: Some(Status::Open),
            only_confirmed: true,
            ..Self::default()
        }
    }
}

/// The keys of the records that pass the filter, the newest first.
pub fn filtered(context: &Context, filter: &Filter) -> Result<Vec<Key>> {
    // The store does not know which of its open and flaky failures have gone stale.
    let mut keys = context.read(|store| match filter.status {
        Some(Status::Stale) => Ok([
            store.newest(filter.kind, Some(Status::Open), ALL)?,
            store.newest(filter.kind, Some(Status::Flaky), ALL)?,
        ]
        .concat()),
        status => store.newest(filter.kind, status, ALL),
    })?;
    if filter.only_pinned {
        let pinned = context.read(|store| store.pinned())?;
        keys.retain(|key| pinned.contains(key));
    }
    if let Some(path) = filter.path.as_ref().filter(|path| !path.is_empty()) {
        let within = keys_within(context, path)?;
        keys.retain(|key| within.contains(key));
    }
    if filter.status.is_some_and(|status| status != Status::Resolved) {
        let mut records = context.read(|store| store.records(keys.iter().copied()))?;
        records.sort_by_key(|record| Reverse(record.last_seen));
        records.retain(|record| {
            let today = Today::of(context, record);
            today.status == filter.status && !(filter.only_confirmed && today.is_unconfirmed())
        });
        keys = records.iter().map(Record::key).collect();
    }
    Ok(keys)
}

/// The records that name this path or one below it, or whose code has moved there.
fn keys_within(context: &Context, path: &RepoPath) -> Result<FxHashSet<Key>> {
    let below = format!("{path}/");
    let moved_into = context.moved_into(Within::Tree(path))?;
    context.read(|store| {
        let lists = [
            keys_with_anchors(store, &moved_into, ALL)?,
            store.anchored_at(path, ALL)?,
            store.naming_file(path, ALL)?,
            store.anchored_under(&below)?,
            store.naming_files_under(&below)?,
        ];
        Ok(lists.into_iter().flatten().collect())
    })
}
