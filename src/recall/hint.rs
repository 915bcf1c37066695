//! The remembered files that a new task is likely to need. `docs/recall.md` gives the method.
//!
//! One past task says little about a new one, so each file is scored by all its past tasks and by
//! the map. A score is the logarithm of a file's odds against the other candidates.

use rustc_hash::FxHashMap;

use super::Recalled;
use super::file::holders;
use super::likeness::{Parts, Task, total};
use super::relevance::{Fit, Scorer};
use crate::anchor::Within;
use crate::base::{RepoPath, Result, distinct, words};
use crate::map::Role;
use crate::map::search::Hit;
use crate::store::{Key, Kind, Link, Record};
use crate::workspace::Context;

/// These four, `NO_FILE` and the weight of a strategy's text were fitted together to replayed commits.
const MAP: f32 = 2.6;
const COVERAGE: f32 = 2.4;
const HISTORY: f32 = 2.4;
const PATH: f32 = 2.7;
/// The score of "none of these", which keeps the best of a poor field from looking sure.
const NO_FILE: f32 = 3.8;
/// With what its strategy gains for the same file, an open file that has a past beats `NO_FILE`.
const OPENED: f32 = 3.0;
/// The chance that the leading files must have between them: a hint is more likely right than not.
const LEAST_CHANCE: f32 = 0.5;
/// A hint is from memory, so the map alone makes none. Past tasks that hold less of the request
/// share only a word such as "fix" with it.
const LEAST_HISTORY: f32 = 0.05;
/// A file with less than this share of the leader's odds would only be padding.
const LEAST_SHARE: f32 = 0.03;
/// As many as a reader will try.
pub const LEADERS: usize = 3;

/// These keep the cost of a request the same in a store of any size.
const HITS: usize = 20;
const DEPTH: usize = 64;
const SEEDS: usize = 16;
const MOST_OPENED: usize = 10;
const SEEDS_OF_A_FILE: usize = 2;
const MOST_FILES: usize = 48;
const TASKS_OF_A_FILE: usize = 32;

pub struct Hint {
    /// The leading files, then the others that `strategy` used.
    pub files: Vec<RepoPath>,
    /// The past task that speaks most for the first file.
    pub strategy: Recalled,
    pub reasons: Vec<String>,
    /// What each signal gave the first file.
    pub parts: Parts,
}

struct Candidate<'a> {
    path: &'a RepoPath,
    parts: Parts,
    odds: f32,
    /// Its best strategy and how many were weighed; `None` for a file that only the map knows.
    past: Option<(Key, usize)>,
    is_recalled: bool,
}

/// `None` unless a few remembered files stand out.
pub fn hint(context: &Context, task: &Task) -> Result<Option<Hint>> {
    let seeds = seeds(context, task)?;
    if seeds.is_empty() {
        return Ok(None);
    }
    let hits = context.code.search(&[task.text, &task.errors.join("\n")].join("\n"), HITS)?;
    let seeds: Vec<(Key, Vec<RepoPath>)> = (seeds.into_iter())
        .map(|record| (record.key(), files_today(context, &Recalled::new(context, record))))
        .collect();
    let opened = task.files.iter().take(MOST_OPENED).filter(|path| context.exists(path));
    let paths = opened.chain(hits.iter().map(|hit| &hit.path));
    let mut paths = distinct(paths.chain(seeds.iter().flat_map(|(_, files)| files)));
    paths.truncate(MOST_FILES);

    let (mut candidates, mut strategies) = context.read(|store| {
        let mut scorer = Scorer::new(store, task.text)?;
        let mut strategies: FxHashMap<Key, (Record, Fit)> = FxHashMap::default();
        let mut candidates = Vec::new();
        for &path in &paths {
            let mut keys = store.linked_of(Link::File(path), Kind::Strategy, TASKS_OF_A_FILE)?;
            // Links are under the path of the time; a seed's code may have moved here since.
            keys.extend(seeds.iter().filter(|seed| seed.1.contains(path)).map(|seed| seed.0));
            let keys = distinct(keys);
            let unread = Vec::from_iter(keys.iter().filter(|key| !strategies.contains_key(*key)));
            for record in store.records(unread.into_iter().copied())? {
                let fit = scorer.fit(&record)?;
                strategies.insert(record.key(), (record, fit));
            }
            let past = Vec::from_iter(keys.iter().filter_map(|key| strategies.get(key)));
            // The map's tests and documents go with the code that it finds, and are no rivals to it.
            if !past.is_empty() || Role::of(path) == Role::Code {
                candidates.push(weigh(context, task, &scorer, &hits, path, &past));
            }
        }
        Ok((candidates, strategies))
    })?;

    // Files without a past take their share too: a task that is about one of them gets no hint.
    let all = NO_FILE.exp() + candidates.iter().map(|file| file.odds).sum::<f32>();
    candidates.retain(|file| file.past.is_some());
    candidates.sort_by(|a, b| b.odds.total_cmp(&a.odds));
    candidates.truncate(LEADERS);
    let least = candidates.first().map_or(0.0, |first| first.odds * LEAST_SHARE);
    candidates.retain(|file| file.odds >= least);
    let chance = candidates.iter().map(|file| file.odds).sum::<f32>() / all;
    if chance < LEAST_CHANCE || !candidates.iter().any(|file| file.is_recalled) {
        return Ok(None);
    }
    let first = &candidates[0];
    Ok(first.past.and_then(|(key, count)| {
        let (record, fit) = strategies.remove(&key)?;
        let strategy = Recalled::new(context, record);
        let leaders = candidates.iter().map(|file| file.path.clone());
        let files = distinct(leaders.chain(files_today(context, &strategy)));
        let reasons = reasons(first, &fit, count);
        Some(Hint { files, strategy, reasons, parts: first.parts.clone() })
    }))
}

/// The strategies nearest to the task by its words, by what was run and by the open files.
fn seeds(context: &Context, task: &Task) -> Result<Vec<Record>> {
    let opened = &task.files[..task.files.len().min(MOST_OPENED)];
    let moved_into = context.moved_into(Within::Files(opened))?;
    let evidence = [task.errors, task.tests, task.commands].concat().join("\n");
    context.read(|store| {
        let mut keys = holders(store, &moved_into, SEEDS)?;
        for path in opened {
            keys.extend(store.linked_of(Link::File(path), Kind::Strategy, SEEDS_OF_A_FILE)?);
        }
        // The evidence comes first and takes few places, so that neither crowds out the other.
        for (text, most) in [(evidence.as_str(), SEEDS / 4), (task.text, SEEDS)] {
            let nearest = Scorer::new(store, text)?.candidates(Kind::Strategy, DEPTH)?;
            keys.extend(nearest.into_iter().take(most).map(|(key, _)| key));
        }
        let mut records = store.records(distinct(keys))?;
        records.retain(|record| record.latest.kind == Kind::Strategy);
        Ok(records)
    })
}

fn weigh<'a>(
    context: &Context,
    task: &Task,
    scorer: &Scorer,
    hits: &[Hit],
    path: &'a RepoPath,
    past: &[&(Record, Fit)],
) -> Candidate<'a> {
    let hit = hits.iter().find(|hit| hit.path == *path);
    // Cubed, because the map's scores fall slowly: half of the best is a poor match.
    let standing =
        hit.map_or(0.0, |hit| (hit.score / hits[0].score.max(f32::MIN_POSITIVE)).powi(3));
    let history = scorer.recurrence(past.iter().map(|(_, fit)| fit));
    let named = words::of_query(path.rsplit_once('.').map_or(&**path, |(stem, _)| stem));
    let asked = named.iter().filter(|word| scorer.asks(word.term)).count();
    let is_opened = task.files.contains(path);
    let mut parts = vec![
        ("map", MAP * standing + COVERAGE * hit.map_or(0.0, |hit| hit.coverage)),
        ("history", HISTORY * history),
        ("path", PATH * asked as f32 / named.len().max(1) as f32),
        ("opened", OPENED * f32::from(is_opened)),
    ];
    let best = (past.iter())
        .map(|(record, fit)| (record, task.likeness(record, fit, path, context.now)))
        .max_by(|(a, of_a), (b, of_b)| {
            total(of_a)
                .total_cmp(&total(of_b))
                .then((a.last_seen, &a.id).cmp(&(b.last_seen, &b.id)))
        });
    let past = best.as_ref().map(|(record, _)| (record.key(), past.len()));
    parts.extend(best.into_iter().flat_map(|(_, likeness)| likeness));
    let is_evidence = |name| matches!(name, "opened" | "files" | "commands" | "tests" | "errors");
    let is_recalled = history >= LEAST_HISTORY
        || parts.iter().any(|(name, score)| is_evidence(*name) && *score > 0.0);
    Candidate { path, odds: total(&parts).exp(), parts, past, is_recalled }
}

/// Where its code is today, then the other files that it used and that still exist.
fn files_today(context: &Context, strategy: &Recalled) -> Vec<RepoPath> {
    let places = strategy.living_places().map(|place| &place.path);
    let named = strategy.record.latest.files.iter().filter(|file| context.exists(file));
    distinct(places.chain(named).cloned())
}

fn reasons(file: &Candidate, fit: &Fit, count: usize) -> Vec<String> {
    let path = file.path;
    let reason = |name| {
        Some(match name {
            "text" => format!("shares the words {}", fit.shared.join(", ")),
            "map" => format!("is in {path}, which matches the task"),
            "history" if count > 1 => format!("is among {count} past tasks in {path}"),
            "files" => "used a file that you named".to_owned(),
            "area" => "is in the same area".to_owned(),
            "task_type" => "is the same sort of work".to_owned(),
            "commands" => "ran the same command".to_owned(),
            "tests" => "ran the same tests".to_owned(),
            "errors" => "met a similar error".to_owned(),
            _ => return None,
        })
    };
    let mut parts = Vec::from_iter(file.parts.iter().filter(|(_, score)| *score > 0.0));
    parts.sort_by(|a, b| b.1.total_cmp(&a.1));
    parts.into_iter().filter_map(|(name, _)| reason(*name)).collect()
}
