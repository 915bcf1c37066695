//! The first stage of ranking: a plain sum of BM25 scores picks the files that the model sees.

use super::parts::Part;
use super::query::Query;
use super::signals::{FileSignals, Signals};
use crate::map::corpus::Corpus;

/// A query that is nothing but a file's path outweighs all the other scores together.
const WHOLE_PATH: f32 = 255.0;

/// A file of the corpus, with its score from the first stage.
#[derive(Clone, Copy)]
pub struct Match {
    pub file: usize,
    /// The sum of its scores.
    pub sum: f32,
    /// The same, scaled by its role.
    pub score: f32,
}

/// Every file that holds a word of the query, in no order. Each score is divided by its best value
/// and all count the same, as does a path that the query spells out.
pub fn matches(corpus: &Corpus, query: &Query, signals: &Signals) -> Vec<Match> {
    let scores = |file: &FileSignals| {
        [
            file.body[Part::Title],
            file.body[Part::Prose],
            file.best_unit[Part::Title],
            file.best_unit[Part::Whole],
            file.names[Part::Whole],
            file.path[Part::Prose],
        ]
    };
    let matching = || signals.files.iter().enumerate().filter(|(_, file)| file.matches);
    let prior = |file: usize| query.prior(corpus.files[file].role);
    let best = matching().fold([f32::MIN_POSITIVE; 6], |best, (file, signals)| {
        let scores = scores(signals);
        std::array::from_fn(|n| best[n].max(scores[n] * prior(file)))
    });
    let score = |(file, signals): (usize, &FileSignals)| {
        let path = corpus.files[file].path;
        let mut sum = scores(signals).iter().zip(best).map(|(score, best)| score / best).sum();
        if signals.path[Part::Whole] > 0.0 {
            sum += f32::from(query.spellings.has_path(path));
            sum += if query.text == &**path { WHOLE_PATH } else { 0.0 };
        }
        Match { file, sum, score: sum * prior(file) }
    };
    matching().map(score).collect()
}

/// The best `count` matches, in order.
pub fn best(corpus: &Corpus, mut matches: Vec<Match>, count: usize) -> Vec<Match> {
    let path = |found: &Match| corpus.files[found.file].path;
    let order =
        |a: &Match, b: &Match| b.score.total_cmp(&a.score).then_with(|| path(a).cmp(path(b)));
    if count < matches.len() {
        matches.select_nth_unstable_by(count, order);
        matches.truncate(count);
    }
    matches.sort_unstable_by(order);
    matches
}
