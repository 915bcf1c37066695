//! The Python tool's files about parts of the repository: one JSON file for each area, with counts
//! of the work done there, and one for each subsystem that a caller has described.

use std::cmp::Reverse;

use itertools::Itertools;
use serde_json::Value;

use crate::base::{RepoPath, Result, hash, redact};
use crate::store::fields::Fields;
use crate::store::{Occurrence, Store};

const AREAS: &str = "area_memory/areas";
const SUBSYSTEMS: &str = "continuity/semantic_repo";
/// An area's file counts this many files or tests, and names the most used of them as related.
const MOST_COUNTED: usize = 50;
const MOST_RELATED: usize = 8;
const MOST_NAME_CHARS: usize = 84;

/// Counts a finished piece of work in the file of its area.
pub fn count_work(store: &Store, handoff: &Occurrence, left_strategy: bool) -> Result<()> {
    let files = handoff.files.iter().map(ToString::to_string).collect_vec();
    update(store, AREAS, "area_id", &handoff.area(), |area| {
        add(&mut area["executions"], 1);
        add(&mut area["strategy_count"], left_strategy.into());
        add(&mut area["failure_count"], (!handoff.finished).into());
        count_names(area, "files", "related_files", &files);
        count_names(area, "tests", "related_tests", &handoff.tests);
    })
}

fn add(count: &mut Value, more: u64) {
    *count = count.as_u64().unwrap_or(0).saturating_add(more).into();
}

/// Raises the count of each name under `counts_key`, and lists the most used under `related_key`.
fn count_names(area: &mut Value, counts_key: &str, related_key: &str, names: &[String]) {
    let mut counts = area[counts_key].as_object().cloned().unwrap_or_default();
    for name in names {
        add(counts.entry(name).or_insert(Value::Null), 1);
    }
    let by_use = counts.into_iter().sorted_by_key(|(_, count)| Reverse(count.as_u64()));
    let by_use = by_use.take(MOST_COUNTED).collect_vec();
    area[related_key] = by_use.iter().take(MOST_RELATED).map(|(name, _)| name.as_str()).collect();
    area[counts_key] = by_use.into_iter().collect();
}

/// Adds the keys of a caller's description to the file of the subsystem that it names.
pub fn save_subsystem(store: &Store, description: &Value) -> Result<()> {
    update(store, SUBSYSTEMS, "name", &Fields(description).text("name"), |known| {
        for (key, value) in description.as_object().into_iter().flatten() {
            known[key] = value.clone();
        }
    })
}

/// What is described as fragile in the subsystems that hold `file`.
pub fn fragile_areas(store: &Store, file: &RepoPath) -> Vec<String> {
    let mut fragile = Vec::new();
    for (_, subsystem) in store.json_files(SUBSYSTEMS) {
        let subsystem = Fields(&subsystem);
        if subsystem.texts("key_paths").iter().any(|path| file.is_in(path)) {
            fragile.extend(subsystem.texts("fragile_areas"));
        }
    }
    fragile
}

/// Changes the file in `folder` whose `key` is `id`, or makes one. The versions of the Python tool
/// name these files differently, so a file is found by its content and not by its name.
fn update(
    store: &Store,
    folder: &str,
    key: &str,
    id: &str,
    change: impl FnOnce(&mut Value),
) -> Result<()> {
    let id = redact::text(id);
    let files = store.json_files(folder);
    let name = match files.iter().rfind(|(_, content)| content[key] == *id) {
        Some((name, _)) => name.clone(),
        None => {
            let stem = file_stem(&id);
            let plain = format!("{folder}/{stem}.json");
            if stem.is_empty() || files.iter().any(|(name, _)| *name == plain) {
                format!("{folder}/{stem}--{:.8}.json", hash::id_of(&[&id]))
            } else {
                plain
            }
        }
    };
    store.update_json(&name, |content| {
        content[key] = id.as_ref().into();
        change(content);
    })
}

fn file_stem(id: &str) -> String {
    let is_separator = |c: char| !c.is_ascii_alphanumeric() && !"_.-".contains(c);
    let joined = id.split(is_separator).filter(|part| !part.is_empty()).join("-");
    joined.trim_start_matches('.').chars().take(MOST_NAME_CHARS).collect()
}
