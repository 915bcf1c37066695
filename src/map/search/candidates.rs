//! The shortlisted files, with the evidence that is too costly to gather for every file.

use super::history::{FileHistory, History};
use super::query::Query;
use super::shortlist::{self, Match};
use super::signals::Signals;
use super::spellings::{folder_and_stem, loose};
use crate::base::RepoPath;
use crate::map::Role;
use crate::map::corpus::{Corpus, File};

/// How many of the best tests and documents point at the code that they are about.
const MOST_PARTNERS: usize = 8;

/// A query, and how the corpus matches it.
pub struct Search<'a> {
    pub corpus: &'a Corpus<'a>,
    pub query: &'a Query<'a>,
    pub signals: &'a Signals,
}

impl Search<'_> {
    pub fn file(&self, candidate: &Candidate) -> &File<'_> {
        &self.corpus.files[candidate.found.file]
    }
}

/// A file that the model will score.
pub struct Candidate {
    pub found: Match,
    pub history: FileHistory,
    /// The best score of a test or a document that is named after it.
    pub named_partner: f32,
}

impl Candidate {
    /// A file with no further evidence.
    pub fn new(found: Match) -> Self {
        Self { found, history: FileHistory::default(), named_partner: 0.0 }
    }
}

/// `matches` are all the files that match.
pub fn gather(
    corpus: &Corpus,
    query: &Query,
    shortlist: &[Match],
    matches: &[Match],
    history: &History,
) -> Vec<Candidate> {
    let path = |found: &Match| corpus.files[found.file].path;
    let partners = partners(corpus, matches);
    let histories = history.measure(query, &Vec::from_iter(shortlist.iter().map(path)), &partners);
    let mut candidates = Vec::new();
    for (found, history) in shortlist.iter().zip(histories) {
        let stem = loose(folder_and_stem(path(found)).1);
        let is_named = |partner: &RepoPath| partner != path(found) && subject(partner) == stem;
        let named = partners.iter().find(|(partner, _)| is_named(partner));
        candidates.push(Candidate {
            found: *found,
            history,
            named_partner: named.map_or(0.0, |(_, weight)| *weight),
        });
    }
    candidates
}

/// The tests and documents that match best, with weights of at most one, the best first.
fn partners<'a>(corpus: &Corpus<'a>, matches: &[Match]) -> Vec<(&'a RepoPath, f32)> {
    let others =
        matches.iter().filter(|m| matches!(corpus.files[m.file].role, Role::Test | Role::Doc));
    let best = shortlist::best(corpus, others.copied().collect(), MOST_PARTNERS);
    let top = matches.iter().map(|found| found.sum).fold(f32::MIN_POSITIVE, f32::max);
    best.iter().map(|found| (corpus.files[found.file].path, (found.sum / top).powi(3))).collect()
}

/// The `loose` hash of the stem that a test or a document is named after.
fn subject(path: &RepoPath) -> u64 {
    let stem = folder_and_stem(path).1;
    let bare = stem.strip_prefix("test_").unwrap_or(stem);
    let ends = ["_test", "_tests", "-test", "_spec", "Test", "Tests", "Spec"];
    loose(ends.iter().find_map(|end| bare.strip_suffix(end)).unwrap_or(bare))
}
