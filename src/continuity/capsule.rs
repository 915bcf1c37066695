//! Gathering what someone who starts a task should know.

use std::time::{Duration, Instant};

use super::sitting::Sitting;
use super::test_command::{self, TestCommand};
use crate::base::text::counted;
use crate::base::{RepoPath, Result, redact};
use crate::map::search::Hit;
use crate::recall::{self, Asked, Match};
use crate::store::{Kind, Record, Status};
use crate::workspace::Snapshot;

/// How long a first `resume` spends parsing. What follows it must fit in the rest of five seconds.
const INDEXING_TIME: Duration = Duration::from_millis(3800);
const MOST_ENTRY_POINTS: usize = 5;
/// An entry point must score at least this share of the best one.
const ENTRY_POINT_SHARE: f32 = 0.45;
const MOST_OF_A_KIND: usize = 3;

pub struct Capsule {
    pub task: String,
    pub repository: String,
    pub agent: String,
    pub sitting: u64,
    /// The most useful first.
    pub records: Vec<Match>,
    pub hits: Vec<Hit>,
    /// The latest handoff on this branch, whatever it was about.
    pub last: Option<Record>,
    pub first_file: Option<FirstFile>,
    pub test_command: Option<TestCommand>,
    pub files_indexed: usize,
    pub symbols_indexed: usize,
    pub is_map_whole: bool,
    pub warnings: Vec<String>,
}

pub struct FirstFile {
    pub path: RepoPath,
    pub reason: String,
    /// From 0 to 1: how sure the match behind it is.
    pub confidence: f32,
}

pub fn gather(snapshot: &Snapshot, task: &str, agent: &str) -> Result<Capsule> {
    let map = snapshot.code.map_by(Some(Instant::now() + INDEXING_TIME))?;
    let find = || -> Result<_> {
        let mut hits = snapshot.code.search(task, MOST_ENTRY_POINTS)?;
        let floor = hits.first().map_or(0.0, |best| best.score * ENTRY_POINT_SHARE);
        hits.retain(|hit| hit.score >= floor);
        let records = recall::related(
            snapshot,
            &Asked { text: task, hits: &hits, kinds: &Kind::ALL, ..Asked::default() },
        );
        Ok((hits, records?))
    };
    let (found, sitting) = rayon::join(find, || Sitting::begin(snapshot, task));
    let (hits, records) = found?;
    let records = choose(records);

    let mut warnings = Vec::new();
    if map.pending() > 0 {
        let left = counted(map.pending(), "file");
        warnings.push(format!("the map is partial: {left} to go, and later calls carry on"));
    }
    let sitting = sitting.unwrap_or_else(|error| {
        warnings.push(format!("no baseline was taken: {}", error.message));
        0
    });
    let problems = snapshot.store.problems()?;
    warnings.extend(problems.iter().take(2).map(ToString::to_string));
    if problems.len() > 2 {
        warnings
            .push(format!("so are {} more; `aictx memory list` names them", problems.len() - 2));
    }

    let first_file = first_file(snapshot, &records, &hits);
    let path = first_file.as_ref().map(|first| &first.path).or(hits.first().map(|hit| &hit.path));
    Ok(Capsule {
        task: redact::text(task).into_owned(),
        repository: snapshot.root.name(),
        agent: agent.to_owned(),
        sitting,
        test_command: choose_test_command(snapshot, &records, path)?,
        last: last_handoff(snapshot)?,
        first_file,
        records,
        hits,
        files_indexed: map.files.len() - map.pending(),
        symbols_indexed: map.symbol_count(),
        is_map_whole: map.pending() == 0,
        warnings,
    })
}

/// Open problems first, then by score, with a few of each kind and one handoff.
fn choose(mut matches: Vec<Match>) -> Vec<Match> {
    let told: Vec<String> = (matches.iter().map(|found| &found.recalled.record.entry))
        .filter(|entry| entry.kind != Kind::Handoff)
        .map(|entry| entry.execution.clone())
        .collect();
    let newest_handoff = (matches.iter().map(|found| &found.recalled.record))
        .filter(|record| record.entry.kind == Kind::Handoff)
        .max_by_key(|record| record.last_seen)
        .map(|record| record.id.clone());
    matches.sort_by_key(|found| {
        let entry = &found.recalled.record.entry;
        (
            found.recalled.status != Some(Status::Open),
            entry.kind == Kind::Handoff && told.contains(&entry.execution),
        )
    });
    let mut counts = [0; Kind::ALL.len()];
    matches.retain(|found| {
        let record = &found.recalled.record;
        let count = &mut counts[record.entry.kind as usize];
        *count += 1;
        if record.entry.kind == Kind::Handoff {
            Some(&record.id) == newest_handoff.as_ref()
        } else {
            *count <= MOST_OF_A_KIND
        }
    });
    matches
}

fn last_handoff(snapshot: &Snapshot) -> Result<Option<Record>> {
    let recent =
        snapshot.read(|store| store.records(store.newest(Some(Kind::Handoff), None, 20)?))?;
    let branch = snapshot.head().branch.as_deref().unwrap_or_default();
    Ok(recent
        .into_iter()
        .find(|record| ["", branch].contains(&record.entry.origin.branch.as_str())))
}

/// Where a record that matches well lies, else the map's best hit if it covers enough of the task.
fn first_file(snapshot: &Snapshot, records: &[Match], hits: &[Hit]) -> Option<FirstFile> {
    let from_record = records.iter().filter(|found| found.score >= 0.6).find_map(|found| {
        let Record { entry, .. } = &found.recalled.record;
        let paths = found.recalled.living_places().map(|place| &place.path).chain(&entry.files);
        let path = paths
            .filter(|path| snapshot.exists(path))
            .min_by_key(|path| crate::map::Role::of(path))?;
        let reason = format!("a related {} is there", entry.kind.name());
        Some(FirstFile { path: path.clone(), reason, confidence: found.score.min(1.0) })
    });
    let from_map = hits.first().filter(|hit| hit.is_direct).map(|hit| FirstFile {
        path: hit.path.clone(),
        reason: hit.reasons.first().cloned().unwrap_or_default(),
        // The map alone never makes for certainty.
        confidence: 0.7 * hit.coverage,
    });
    from_record.into_iter().chain(from_map).max_by(|a, b| a.confidence.total_cmp(&b.confidence))
}

/// A command that passed for this file, else its project's convention. A related task in another
/// file says nothing of how this one is tested.
fn choose_test_command(
    snapshot: &Snapshot,
    records: &[Match],
    file: Option<&RepoPath>,
) -> Result<Option<TestCommand>> {
    let in_file = match file {
        Some(file) => snapshot
            .read(|store| store.records(store.linked(crate::store::Link::File(file), 12)?))?,
        None => Vec::new(),
    };
    let past = (records.iter().map(|found| &found.recalled.record).chain(&in_file))
        .map(|record| &record.entry)
        .filter(|entry| {
            entry.kind == Kind::Strategy || (entry.kind == Kind::Handoff && entry.finished)
        })
        .filter(|entry| {
            file.is_none_or(|file| entry.files.is_empty() || entry.files.contains(file))
        })
        .filter(|entry| snapshot.on_disk(&entry.folder).is_some());
    Ok(past
        .filter_map(test_command::from_past)
        .next()
        .or_else(|| test_command::from_manifest(snapshot, file)))
}
