//! Chooses the remembered files that a new task is likely to need. `docs/recall.md` gives the method.
//!
//! One past task says little about a new one, so each file is scored by all its past tasks and by
//! the map. A score is the logarithm of a file's odds against the other candidates.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::file::keys_with_anchors;
use super::relevance::{Fit, Scorer};
use super::{NewTask, Reason, Recalled, Scores, Signal};
use crate::anchor::Within;
use crate::base::{RepoPath, Result, Time, words};
use crate::map::Role;
use crate::map::search::Hit;
use crate::store::{Key, Kind, Record};
use crate::workspace::Context;

// These four, `NO_FILE` and the weight of a strategy's text were fitted together to replayed commits.
const MAP: f32 = 2.6;
const COVERAGE: f32 = 2.4;
const HISTORY: f32 = 2.4;
const PATH: f32 = 2.7;
/// The score of "none of these", which keeps the best of several poor candidates from looking certain.
const NO_FILE: f32 = 3.8;
/// Together with `Signal::Files`, this lets an open file that has a past task beat `NO_FILE`.
const OPENED: f32 = 3.0;
/// The chance that the leading files must have between them: a hint is more likely right than not.
const LEAST_CHANCE: f32 = 0.5;
/// A hint needs support from the records, and not from the map alone. Past tasks that contain less
/// of the request than this share only a word such as "fix" with it.
const LEAST_HISTORY: f32 = 0.05;
/// A file with less than this share of the best file's odds would only be padding.
const LEAST_SHARE: f32 = 0.03;
/// How many files lead a hint. A reader will not try more.
pub const LEADERS: usize = 3;

// These keep the cost of a request the same in a store of any size.
const HITS: usize = 20;
const DEPTH: usize = 64;
const SEEDS: usize = 16;
const MOST_OPENED: usize = 10;
const SEEDS_OF_A_FILE: usize = 2;
const MOST_FILES: usize = 48;
const TASKS_OF_A_FILE: usize = 32;

/// The files to start a task with, and the past task that suggests them.
pub struct Hint {
    /// The leading files, then the others that `strategy` used.
    pub files: Vec<RepoPath>,
    /// The past task that is the best evidence for the first file.
    pub strategy: Recalled,
    /// The strongest first.
    pub why: Vec<Reason>,
    /// The score of the first file.
    pub signals: Scores,
}

/// A strategy that is close to the new task. Its files become candidates.
struct Seed {
    key: Key,
    files: Vec<RepoPath>,
}

/// A strategy, and how well its words fit the new task.
struct PastTask {
    record: Record,
    fit: Fit,
}

/// A file that the new task may need.
struct Candidate<'a> {
    path: &'a RepoPath,
    signals: Scores,
    odds: f32,
    /// `None` for a file that only the map knows.
    best_task: Option<Key>,
    past_tasks: usize,
    /// Whether the records support it, and not only the map.
    has_evidence: bool,
}

/// `None` unless a few remembered files score far better than the rest.
pub fn hint(context: &Context, task: &NewTask) -> Result<Option<Hint>> {
    let strategies = nearest_strategies(context, task)?;
    if strategies.is_empty() {
        return Ok(None);
    }
    let hits = context.code.search(&[task.text, &task.errors.join("\n")].join("\n"), HITS)?;
    let seed = |record: Record| Seed {
        key: record.key(),
        files: files_today(context, &Recalled::new(context, record)),
    };
    let seeds: Vec<Seed> = strategies.into_iter().map(seed).collect();
    let opened = task.files.iter().take(MOST_OPENED).filter(|path| context.exists(path));
    let paths = opened.chain(hits.iter().map(|hit| &hit.path));
    let paths = paths.chain(seeds.iter().flat_map(|seed| &seed.files));
    let paths: Vec<&RepoPath> = paths.unique().take(MOST_FILES).collect();

    let (candidates, mut past_tasks) = score_files(context, task, &paths, &seeds, &hits)?;
    let leaders = leaders(candidates);
    let Some(first) = leaders.first() else { return Ok(None) };
    let Some(best) = first.best_task.and_then(|key| past_tasks.remove(&key)) else {
        return Ok(None);
    };
    let strategy = Recalled::new(context, best.record);
    let files = leaders.iter().map(|file| file.path.clone());
    let why = reasons(first, &best.fit);
    Ok(Some(Hint {
        files: files.chain(files_today(context, &strategy)).unique().collect(),
        strategy,
        why,
        signals: first.signals.clone(),
    }))
}

/// The strategies nearest to the task by its words, by what was run and by the open files.
fn nearest_strategies(context: &Context, task: &NewTask) -> Result<Vec<Record>> {
    let opened = &task.files[..task.files.len().min(MOST_OPENED)];
    let moved_into = context.moved_into(Within::Files(opened))?;
    let evidence = [task.errors, task.tests, task.commands].concat().join("\n");
    context.read(|store| {
        let mut keys = keys_with_anchors(store, &moved_into, SEEDS)?;
        for path in opened {
            keys.extend(store.strategies_naming_file(path, SEEDS_OF_A_FILE)?);
        }
        // The evidence comes first and takes few places, so that neither crowds out the other.
        for (text, most) in [(evidence.as_str(), SEEDS / 4), (task.text, SEEDS)] {
            let scorer = Scorer::for_store(store, text)?;
            let nearest = scorer.candidates(store, Kind::Strategy, DEPTH)?;
            keys.extend(nearest.iter().take(most).map(|candidate| candidate.key));
        }
        let mut records = store.records(keys.into_iter().unique())?;
        records.retain(|record| record.latest.kind == Kind::Strategy);
        Ok(records)
    })
}

/// Loads the past tasks of each path, and scores the path by them.
fn score_files<'a>(
    context: &Context,
    task: &NewTask,
    paths: &[&'a RepoPath],
    seeds: &[Seed],
    hits: &[Hit],
) -> Result<(Vec<Candidate<'a>>, FxHashMap<Key, PastTask>)> {
    context.read(|store| {
        let mut scorer = Scorer::for_store(store, task.text)?;
        let mut loaded: FxHashMap<Key, PastTask> = FxHashMap::default();
        let mut candidates = Vec::new();
        for &path in paths {
            let linked = store.strategies_naming_file(path, TASKS_OF_A_FILE)?;
            // A link has the path of its time, and a seed's code may have moved here since.
            let moved = seeds.iter().filter(|seed| seed.files.contains(path)).map(|seed| seed.key);
            let keys: Vec<Key> = linked.into_iter().chain(moved).unique().collect();
            let unread = keys.iter().copied().filter(|key| !loaded.contains_key(key));
            let records = store.records(unread)?;
            for record in records {
                loaded.insert(record.key(), PastTask { fit: scorer.fit(&record)?, record });
            }
            let past: Vec<&PastTask> = keys.iter().filter_map(|key| loaded.get(key)).collect();
            // Tests and documents that only the map finds go with their code, and do not compete with it.
            if !past.is_empty() || Role::from_path(path) == Role::Code {
                candidates.push(score_file(task, &scorer, hits, path, &past, context.now));
            }
        }
        Ok((candidates, loaded))
    })
}

fn score_file<'a>(
    task: &NewTask,
    scorer: &Scorer,
    hits: &[Hit],
    path: &'a RepoPath,
    past: &[&PastTask],
    now: Time,
) -> Candidate<'a> {
    let hit = hits.iter().find(|hit| hit.path == *path);
    // Cubed, because the map's scores fall slowly: half of the best is a poor match.
    let map_share =
        hit.map_or(0.0, |hit| (hit.score / hits[0].score.max(f32::MIN_POSITIVE)).powi(3));
    let history = scorer.joint_coverage(past.iter().map(|past| &past.fit));
    let path_words = words::query_words(path.rsplit_once('.').map_or(&**path, |(stem, _)| stem));
    let shared_words = path_words.iter().filter(|word| scorer.has_term(word.term)).count();
    let mut signals = Scores(vec![
        (Signal::Map, MAP * map_share + COVERAGE * hit.map_or(0.0, |hit| hit.coverage)),
        (Signal::History, HISTORY * history),
        (Signal::Path, PATH * shared_words as f32 / path_words.len().max(1) as f32),
        (Signal::Opened, OPENED * f32::from(task.files.contains(path))),
    ]);
    let scored =
        past.iter().map(|past| (&past.record, task.likeness(&past.record, &past.fit, path, now)));
    let best = scored.max_by(|(a, a_scores), (b, b_scores)| {
        let by_age = (a.last_seen, &a.id).cmp(&(b.last_seen, &b.id));
        a_scores.total().total_cmp(&b_scores.total()).then(by_age)
    });
    let mut best_task = None;
    if let Some((record, likeness)) = best {
        best_task = Some(record.key());
        signals.0.extend(likeness.0);
    }
    let has_evidence =
        history >= LEAST_HISTORY || signals.positive().any(|(signal, _)| signal.is_evidence());
    let odds = signals.total().exp();
    Candidate { path, signals, odds, best_task, past_tasks: past.len(), has_evidence }
}

/// The best files that have a past task, the best first. It is empty if they are too uncertain.
fn leaders(mut candidates: Vec<Candidate>) -> Vec<Candidate> {
    let total_odds = |files: &[Candidate]| files.iter().map(|file| file.odds).sum::<f32>();
    // Files with no past task count here too, so a task that is about one of them gets no hint.
    let all = NO_FILE.exp() + total_odds(&candidates);
    candidates.retain(|file| file.best_task.is_some());
    candidates.sort_by(|a, b| b.odds.total_cmp(&a.odds));
    candidates.truncate(LEADERS);
    let least = candidates.first().map_or(0.0, |first| first.odds * LEAST_SHARE);
    candidates.retain(|file| file.odds >= least);
    let chance = total_odds(&candidates) / all;
    if chance < LEAST_CHANCE || !candidates.iter().any(|file| file.has_evidence) {
        return Vec::new();
    }
    candidates
}

/// The files where a strategy's code is today, then the other files that it used and that still exist.
fn files_today(context: &Context, strategy: &Recalled) -> Vec<RepoPath> {
    let places = strategy.living_places().map(|place| &place.path);
    let named = strategy.record.latest.files.iter().filter(|file| context.exists(file));
    places.chain(named).unique().cloned().collect()
}

/// Why a file leads, the strongest reason first. `fit` is that of its best past task.
fn reasons(file: &Candidate, fit: &Fit) -> Vec<Reason> {
    let reason = |signal| match signal {
        Signal::Text => Some(Reason::SharedWords(fit.shared_words.clone())),
        Signal::Map => Some(Reason::InMatchingFile(file.path.clone())),
        Signal::History if file.past_tasks > 1 => {
            Some(Reason::AmongPastTasks { count: file.past_tasks, path: file.path.clone() })
        }
        Signal::Files => Some(Reason::UsedNamedFile),
        Signal::Area => Some(Reason::SameArea),
        Signal::TaskType => Some(Reason::SameTaskType),
        Signal::Commands => Some(Reason::SameCommand),
        Signal::Tests => Some(Reason::SameTests),
        Signal::Errors => Some(Reason::SimilarError),
        Signal::History | Signal::Path | Signal::Opened | Signal::Recency => None,
    };
    let strongest_first = file.signals.positive().sorted_by(|(_, a), (_, b)| b.total_cmp(a));
    strongest_first.filter_map(|(signal, _)| reason(signal)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::recall::samples::{NOW, path, record};

    fn remembered(path: &RepoPath, odds: f32) -> Candidate<'_> {
        let signals = Scores::default();
        Candidate { path, signals, odds, best_task: Some(1), past_tasks: 1, has_evidence: true }
    }

    fn leading_odds(candidates: Vec<Candidate>) -> Vec<f32> {
        leaders(candidates).iter().map(|file| file.odds).collect()
    }

    #[test]
    fn at_most_three_files_lead_and_none_is_padding() {
        let file = path("a.py");
        let leading =
            |odds: &[f32]| leading_odds(odds.iter().map(|odds| remembered(&file, *odds)).collect());
        assert_eq!(leading(&[100.0, 400.0, 200.0, 300.0]), [400.0, 300.0, 200.0]);
        assert_eq!(leading(&[1000.0, 29.0]), [1000.0]);
        // The odds of "none of these" are 44.7.
        assert_eq!(leading(&[45.0]), [45.0]);
        assert!(leading(&[44.0]).is_empty());
    }

    #[test]
    fn the_map_alone_gives_no_hint_and_can_outweigh_the_records() {
        let file = path("a.py");
        let unsupported = Candidate { has_evidence: false, ..remembered(&file, 900.0) };
        assert!(leading_odds(vec![unsupported]).is_empty());
        let only_in_map = Candidate { best_task: None, ..remembered(&file, 900.0) };
        assert!(leading_odds(vec![remembered(&file, 500.0), only_in_map]).is_empty());
    }

    #[test]
    fn a_file_is_explained_by_its_best_past_task() {
        let task = NewTask { text: "ledger currency", ..NewTask::default() };
        let mut scorer = Scorer::new(task.text, 100, |_| Ok(1)).unwrap();
        let [weak, strong] = ["ledger deploy", "ledger currency"].map(|summary| {
            let record = record(Kind::Strategy, summary, summary);
            PastTask { fit: scorer.fit(&record).unwrap(), record }
        });
        let file = path("money.py");
        let scored = score_file(&task, &scorer, &[], &file, &[&strong, &weak], NOW);
        assert_eq!((scored.best_task, scored.has_evidence), (Some(strong.record.key()), true));
        let words = Reason::SharedWords(vec!["ledger".into(), "currency".into()]);
        let history = Reason::AmongPastTasks { count: 2, path: file.clone() };
        assert_eq!(reasons(&scored, &strong.fit), [words, history]);
    }
}
