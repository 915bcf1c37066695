//! Scoring a file by the subjects of its commits. A subject describes a change in the words of a
//! bug report, which the code itself may never use.
//!
//! The cache holds only hashes. It is read again from git only when `HEAD` has moved, and then only
//! for the commits that it lacks.

use std::time::Duration;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::parts::{ByPart, Part};
use super::query::Query;
use super::signals::word_bit;
use crate::base::ancestry::{ListedHead, Listing, MOST_COMMITS};
use crate::base::fs::{ChecksummedFile, Lock};
use crate::base::git::Git;
use crate::base::root::Root;
use crate::base::words::Splitter;
use crate::base::{RepoPath, hash, store_dir};

const FILE: &str = "cache/subjects";
/// Where no cache can be kept, each query reads the log, and so reads little of it.
const MOST_UNCACHED: usize = 200;
/// A commit of more files than this says nothing about any one of them.
const MOST_FILES: usize = 20;
/// The number of commits at which a file is neither favoured nor damped.
const USUAL_COMMITS: f32 = 15.0;
/// The age, in commits, at which a commit counts half.
const RECENT_COMMITS: f32 = 200.0;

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

/// What the commits of one file say about a query.
#[derive(Clone, Default)]
pub struct FileHistory {
    pub commits: f32,
    /// The same with each commit weighed by its age.
    pub recent_commits: f32,
    /// BM25, with the subjects of its commits as its text.
    pub subjects: ByPart,
    /// The best match of one subject with the whole query.
    pub best_subject: f32,
    /// The sum of the fourth powers of its subjects' matches with the title, so that the best few
    /// decide. Each is shared among its commit's files.
    pub similar: f32,
    /// Which of the title's words its subjects have.
    pub words: u64,
    /// How often it changed with the other files that were asked about, by their weights.
    pub together: f32,
}

impl History {
    /// `None` where there are no commits.
    pub fn current(root: &Root) -> Option<Self> {
        let git = root.git.as_ref()?;
        let head = git.head().commit?;
        let known = Self::from_cache(&root.path, FILE);
        if known.as_ref().is_some_and(|known| known.head.is(&head)) {
            return known;
        }
        let Ok(path) = store_dir::make_room_for(&root.path, FILE) else {
            let limit = format!("--max-count={MOST_UNCACHED}");
            let commits = log(git, &["--no-merges", &limit, &head, "--"], "");
            return Some(Self { commits, ..Self::default() });
        };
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

    /// One answer for each of `paths`. `partners` are other files that match, with their weights.
    pub fn measure(
        &self,
        query: &Query,
        paths: &[&RepoPath],
        partners: &[(&RepoPath, f32)],
    ) -> Vec<FileHistory> {
        let words: FxHashMap<u32, usize> =
            query.words.iter().enumerate().map(|(at, (word, _))| (word.term as u32, at)).collect();
        let files: FxHashMap<u32, usize> =
            paths.iter().enumerate().map(|(at, path)| (hash::short(path), at)).collect();
        let rarities = self.rarities(&words, query.words.len());
        let mut found = vec![FileHistory::default(); paths.len()];
        let mut counts: FxHashMap<(usize, usize), f32> = FxHashMap::default();
        for (age, commit) in self.commits.iter().enumerate() {
            for &file in commit.files.iter().filter_map(|file| files.get(file)) {
                let mut subject = ByPart::default();
                for &word in commit.terms.iter().filter_map(|term| words.get(term)) {
                    subject.add_scaled(query.words[word].1, rarities[word]);
                    *counts.entry((file, word)).or_default() += 1.0;
                }
                let history = &mut found[file];
                let share = 1.0 / commit.files.len() as f32;
                history.commits += 1.0;
                history.recent_commits += share.sqrt() / (1.0 + age as f32 / RECENT_COMMITS);
                let shortness = 1.0 / (commit.terms.len() as f32 + 4.0).sqrt();
                history.best_subject = history.best_subject.max(subject[Part::Whole] * shortness);
                history.similar += (subject[Part::Title] * shortness).powi(4) * share;
            }
        }
        for ((file, word), count) in counts {
            let (history, weights) = (&mut found[file], query.words[word].1);
            let saturated = count / (count + 0.6 * (1.0 + history.commits / USUAL_COMMITS));
            history.subjects.add_scaled(weights, rarities[word] * saturated);
            if weights[Part::Title] > 0.0 && rarities[word] > 0.0 {
                history.words |= word_bit(word);
            }
        }
        for (partner, weight) in partners {
            let partner = hash::short(partner);
            let commits = Vec::from_iter(self.changed_files().filter(|f| f.contains(&partner)));
            let others = commits.iter().copied().flatten().filter(|file| **file != partner);
            for &file in others.filter_map(|file| files.get(file)) {
                found[file].together += weight / (commits.len() as f32 + 2.0);
            }
        }
        found
    }

    /// The inverse frequency among subjects of each of `count` words, which `places` numbers.
    fn rarities(&self, places: &FxHashMap<u32, usize>, count: usize) -> Vec<f32> {
        let mut holding = vec![0.0f32; count];
        let terms = self.commits.iter().flat_map(|commit| &commit.terms);
        terms.filter_map(|term| places.get(term)).for_each(|place| holding[*place] += 1.0);
        let all = self.changed_files().filter(|files| !files.is_empty()).count() as f32;
        holding.iter().map(|holding| (all / holding.max(1.0)).ln()).collect()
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
        let commits = log(git, &["--no-walk", "--stdin"], &lacking);
        known.extend(commits.into_iter().map(|commit| (commit.id, commit)));
    }
    // A commit that showed nothing is kept empty, so that it is not asked for again.
    let commit = |id| known.remove(&id).unwrap_or(Commit { id, ..Commit::default() });
    ids.map(hash::digest).map(commit).chain(earlier).take(MOST_COMMITS).collect()
}

fn log(git: &Git, selection: &[&str], input: &str) -> Vec<Commit> {
    let command = ["log", "-z", "--name-only", "--no-renames", "--relative", "--format=%x01%H %s"];
    let log = git.run(&[&command, selection].concat(), input.as_bytes()).unwrap_or_default();
    parse(&String::from_utf8_lossy(&log))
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
