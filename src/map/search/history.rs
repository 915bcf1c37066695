//! Scoring a file by the subjects of its commits. A subject describes a change in the words of a
//! bug report, which the code itself may never use.
//!
//! The cache holds only hashes. It is read again from git only when `HEAD` has moved, and then only
//! for the commits that it lacks.

use std::time::Duration;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::base::ancestry::{ListedHead, Listing, MOST_COMMITS};
use crate::base::fs::{ChecksummedFile, Lock};
use crate::base::git::Git;
use crate::base::root::Root;
use crate::base::words::{Splitter, Term};
use crate::base::{hash, store_dir};

const FILE: &str = "cache/subjects";
/// A commit of more files than this says nothing about any one of them.
const MOST_FILES: usize = 20;
/// The number of commits at which a file is neither favoured nor damped.
const USUAL_COMMITS: f32 = 15.0;

/// The terms and files of the latest commits.
#[derive(Default, Serialize, Deserialize)]
pub struct History {
    head: ListedHead,
    commits: Vec<Commit>,
}

impl ChecksummedFile for History {
    const LAYOUT: u64 = 2;
}

/// Half of each hash is enough for a hint, and halves the time to load.
#[derive(Default, Serialize, Deserialize)]
struct Commit {
    id: u64,
    terms: Vec<u32>,
    files: Vec<u32>,
}

/// The score of each file, and which of the terms gave it.
#[derive(Default)]
pub struct Mentions(FxHashMap<u32, (f32, u64)>);

impl Mentions {
    pub fn for_file(&self, path: &str) -> (f32, u64) {
        self.0.get(&hash::short(path)).copied().unwrap_or_default()
    }
}

impl History {
    /// `None` where there are no commits, or no cache can be kept: no query is worth reading the
    /// whole log each time.
    pub fn current(root: &Root) -> Option<Self> {
        let git = root.git.as_ref()?;
        let head = git.head().commit?;
        let known = Self::from_cache(&root.path, FILE);
        if known.as_ref().is_some_and(|known| known.head.is(&head)) {
            return known;
        }
        let path = store_dir::make_room_for(&root.path, FILE).ok()?;
        let Ok(_held) = Lock::take(&path.with_extension("lock"), Duration::ZERO) else {
            return known;
        };
        let known = known.unwrap_or_default();
        let listing = Listing::read(git, &head, &known.head, &["--no-merges"]);
        let history = Self { commits: read(git, &listing, known.commits), head: listing.head };
        history.to_cache(&root.path, FILE);
        Some(history)
    }

    /// The short hashes of the paths that each commit changed.
    pub fn changed_files(&self) -> impl Iterator<Item = &[u32]> {
        self.commits.iter().map(|commit| &*commit.files)
    }

    /// BM25, with the subjects of a file's commits as its text. Each term comes with its bit.
    pub fn mentions(&self, terms: &[(Term, u64)]) -> Mentions {
        let places: FxHashMap<u32, usize> =
            terms.iter().enumerate().map(|(place, (term, _))| (*term as u32, place)).collect();
        let mut changes: FxHashMap<u32, f32> = FxHashMap::default();
        let mut commits_by_term: Vec<Vec<&Commit>> = vec![Vec::new(); terms.len()];
        let mut all = 0.0;
        for commit in self.commits.iter().filter(|commit| !commit.files.is_empty()) {
            all += 1.0;
            commit.files.iter().for_each(|file| *changes.entry(*file).or_default() += 1.0);
            for place in commit.terms.iter().filter_map(|term| places.get(term)) {
                commits_by_term[*place].push(commit);
            }
        }
        let mut mentions = Mentions::default();
        for (commits, (_, bit)) in commits_by_term.iter().zip(terms) {
            let rarity = (all / commits.len() as f32).ln();
            let mut counts: FxHashMap<u32, f32> = FxHashMap::default();
            for file in commits.iter().flat_map(|commit| &commit.files) {
                *counts.entry(*file).or_default() += 1.0;
            }
            for (file, count) in counts.into_iter().filter(|_| rarity > 0.0) {
                let (score, bits) = mentions.0.entry(file).or_default();
                *score += rarity * count / (count + 0.6 * (1.0 + changes[&file] / USUAL_COMMITS));
                *bits |= bit;
            }
        }
        mentions
    }
}

/// The latest commits, leaving out any that git cannot show, as in a partial clone.
fn read(git: &Git, listing: &Listing, known: Vec<Commit>) -> Vec<Commit> {
    let (earlier, known) =
        if listing.is_addition { (known, Vec::new()) } else { (Vec::new(), known) };
    let mut known: FxHashMap<u64, Commit> = known.into_iter().map(|c| (c.id, c)).collect();
    let ids = listing.commits.iter().map(|(id, _)| id.as_str());
    let lacking = ids.clone().filter(|id| !known.contains_key(&hash::digest(*id)));
    let lacking: String = lacking.flat_map(|id| [id, "\n"]).collect();
    if !lacking.is_empty() {
        let options = "log --no-walk --stdin -z --name-only --no-renames --relative";
        let arguments: Vec<&str> = options.split(' ').chain(["--format=%x01%H %s"]).collect();
        let log = git.run(&arguments, lacking.as_bytes()).unwrap_or_default();
        known.extend(parse(&String::from_utf8_lossy(&log)).into_iter().map(|c| (c.id, c)));
    }
    // A commit that showed nothing is kept empty, so that it is not asked for again.
    let commit = |id| known.remove(&id).unwrap_or(Commit { id, ..Commit::default() });
    ids.map(hash::digest).map(commit).chain(earlier).take(MOST_COMMITS).collect()
}

fn parse(log: &str) -> Vec<Commit> {
    let mut splitter = Splitter::default();
    let mut commits: Vec<Commit> = Vec::new();
    for field in log.split('\0').map(|field| field.trim_start_matches('\n')) {
        if let Some((id, subject)) = field.strip_prefix('\x01').and_then(|f| f.split_once(' ')) {
            let mut terms = Vec::new();
            splitter.each_term(subject, |term| terms.push(term as u32));
            terms.sort_unstable();
            terms.dedup();
            commits.push(Commit { id: hash::digest(id), terms, files: Vec::new() });
        } else if let Some(commit) = commits.last_mut().filter(|_| !field.is_empty()) {
            commit.files.push(hash::short(field));
        }
    }
    commits.retain(|commit| (1..=MOST_FILES).contains(&commit.files.len()));
    commits
}
