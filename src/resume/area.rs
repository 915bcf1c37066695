//! Area memory: the files and tests that work in one part of the repository has used.

use serde::Serialize;
use serde_json::{Value, json};

use crate::base::{RepoPath, Result, distinct};
use crate::store::fields::Fields;
use crate::store::{Link, Occurrence, area_of, tag};
use crate::workspace::Context;

const SHARDS: &str = "area_memory/areas";
pub const SUBSYSTEMS: &str = "continuity/semantic_repo";
/// An area is judged by this many of its latest handoffs.
const DEPTH: usize = 24;
const MOST_LISTED: usize = 4;

#[derive(Serialize)]
pub struct Area {
    pub area_id: String,
    pub related_files: Vec<RepoPath>,
    pub related_tests: Vec<String>,
    pub fragile_areas: Vec<String>,
}

impl Area {
    /// From the records, which a team shares, and not from the exported files, which it does not.
    pub fn around(context: &Context, file: &RepoPath) -> Result<Option<Self>> {
        let id = area_of(file);
        let records =
            context.read(|store| store.records(store.linked(Link::Tag(&tag::area(id)), DEPTH)?))?;
        let entries = || records.iter().map(|record| &record.latest);
        let subsystems =
            context.store.json_files(SUBSYSTEMS).into_iter().map(|(_, subsystem)| subsystem);
        let around = subsystems.filter(|subsystem| {
            Fields(subsystem).texts("key_paths").iter().any(|path| file.is_in(path))
        });
        let area = Self {
            area_id: id.into(),
            related_files: commonest(
                entries().flat_map(|entry| &entry.files).filter(|file| context.exists(file)),
            ),
            related_tests: commonest(
                entries().filter(|entry| entry.finished).flat_map(|entry| &entry.tests),
            ),
            fragile_areas: around
                .flat_map(|subsystem| Fields(&subsystem).texts("fragile_areas"))
                .take(MOST_LISTED)
                .collect(),
        };
        Ok(Some(area)
            .filter(|area| !area.related_files.is_empty() || !area.fragile_areas.is_empty()))
    }
}

fn commonest<'a, T: Clone + Eq + std::hash::Hash + 'a>(
    items: impl Iterator<Item = &'a T>,
) -> Vec<T> {
    let all: Vec<&T> = items.collect();
    let mut kinds = distinct(all.iter().copied());
    kinds.sort_by_cached_key(|kind| {
        std::cmp::Reverse(all.iter().filter(|item| *item == kind).count())
    });
    kinds.into_iter().take(MOST_LISTED).cloned().collect()
}

/// Counts a finished piece of work in the file that the Python tool keeps for its area.
pub fn export(context: &Context, handoff: &Occurrence, left_strategy: bool) -> Result<()> {
    let id = handoff.area();
    update_shard(context, SHARDS, "area_id", &id, |area| {
        let count = |value: &mut Value, more: bool| {
            *value = json!(value.as_u64().unwrap_or(0).saturating_add(more.into()))
        };
        count(&mut area["executions"], true);
        count(&mut area["strategy_count"], left_strategy);
        count(&mut area["failure_count"], !handoff.finished);
        let files: Vec<String> = handoff.files.iter().map(ToString::to_string).collect();
        for (counts, related, names) in
            [("files", "related_files", &files), ("tests", "related_tests", &handoff.tests)]
        {
            let mut known = area[counts].as_object().cloned().unwrap_or_default();
            names.iter().for_each(|name| count(known.entry(name).or_insert(json!(0)), true));
            let mut known: Vec<(String, Value)> = known.into_iter().collect();
            known.sort_by_key(|(_, times)| std::cmp::Reverse(times.as_u64()));
            known.truncate(50);
            area[related] = known.iter().take(8).map(|(name, _)| name.as_str()).collect();
            area[counts] = Value::Object(known.into_iter().collect());
        }
    })
}

/// The versions of the Python tool name these files differently, so one is known by the id inside.
pub fn update_shard(
    context: &Context,
    folder: &str,
    key: &str,
    id: &str,
    change: impl FnOnce(&mut Value),
) -> Result<()> {
    let id = crate::base::redact::text(id);
    let parts = id
        .split(|c: char| !c.is_ascii_alphanumeric() && !"_.-".contains(c))
        .filter(|part| !part.is_empty());
    let stem: String =
        parts.collect::<Vec<_>>().join("-").trim_start_matches('.').chars().take(84).collect();
    let shards = context.store.json_files(folder);
    let plain = format!("{folder}/{stem}.json");
    let is_taken = stem.is_empty() || shards.iter().any(|(name, _)| *name == plain);
    let fresh = if is_taken {
        format!("{folder}/{stem}--{:.8}.json", crate::base::hash::id_of(&[&id]))
    } else {
        plain
    };
    let known = shards.into_iter().rfind(|(_, shard)| shard[key] == *id).map(|(name, _)| name);
    context.store.update_json(&known.unwrap_or(fresh), |shard| {
        shard[key] = json!(id);
        change(shard);
    })
}
