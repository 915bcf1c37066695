//! Scores how well a record's words fit those of a request, from 0 to 1. Rare words count most.

use std::sync::LazyLock;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::base::words::{Splitter, Term, Word};
use crate::base::{Result, words};
use crate::store::{Key, Kind, Reader, Record};

/// Words that say what sort of work a task is, and not what it is about. A small store has too few
/// records to show that they are common.
pub const TASK_WORDS: &str = "add allow avoid bug change check correct create ensure error fail failure \
    fix handle implement improve issue make new problem refactor remove support test update use \
    work write wrong";
const TASK_WORD_WEIGHT: f32 = 0.25;
/// Rarity is judged as if the store held this many more records, with none of the words in them.
const UNSEEN_RECORDS: f32 = 20.0;
/// A request is looked up by its rarest words only, so a pasted log costs no more than a sentence.
const MOST_LOOKUPS: usize = 24;
/// How much of a summary counts as its headline.
const HEADLINE_BYTES: usize = 400;
/// The score when one text contains all of the other, but says more.
const CONTAINED: f32 = 0.8;
/// How many of the words in common are kept for showing.
const MOST_SHARED_WORDS: usize = 5;
/// The least weight that anything is divided by.
const EPSILON: f32 = 1e-6;

/// Scores records against one request.
pub struct Scorer<'a> {
    /// The words of the request with their weights, the heaviest first.
    asked: Vec<(Word, f32)>,
    asked_weight: f32,
    /// How many records there are.
    records: f32,
    /// How many of them contain a term.
    frequency: Box<dyn Fn(Term) -> Result<usize> + 'a>,
    weights: FxHashMap<Term, f32>,
    splitter: Splitter,
}

/// How well one record fits the request.
#[derive(Default)]
pub struct Fit {
    pub score: f32,
    /// Some of the words in common, the rarest first.
    pub shared_words: Vec<String>,
    /// The terms of the record's summary and goal.
    pub headline: Vec<Term>,
    /// Every term in common.
    shared_terms: FxHashSet<Term>,
}

/// A record that shares words with the request, and has not been loaded yet.
pub struct Candidate {
    pub key: Key,
    /// The sum of the weights of those words.
    pub weight: f32,
    /// How many newer records contain the rarest of them.
    newer: usize,
}

impl<'a> Scorer<'a> {
    pub fn for_store(store: &'a Reader<'a>, text: &str) -> Result<Self> {
        Self::new(text, store.count()?, |term| store.frequency(term))
    }

    /// `frequency` says how many of the `records` contain a term.
    pub fn new(
        text: &str,
        records: usize,
        frequency: impl Fn(Term) -> Result<usize> + 'a,
    ) -> Result<Self> {
        let mut scorer = Self {
            asked: Vec::new(),
            asked_weight: 0.0,
            records: records as f32,
            frequency: Box::new(frequency),
            weights: FxHashMap::default(),
            splitter: Splitter::default(),
        };
        for word in words::query_words(text) {
            let weight = scorer.weight(word.term)?;
            scorer.asked_weight += weight;
            scorer.asked.push((word, weight));
        }
        scorer.asked.sort_by(|(_, a), (_, b)| b.total_cmp(a));
        Ok(scorer)
    }

    /// A term's inverse document frequency.
    fn weight(&mut self, term: Term) -> Result<f32> {
        static GENERIC: LazyLock<FxHashSet<Term>> =
            LazyLock::new(|| words::query_words(TASK_WORDS).iter().map(|word| word.term).collect());
        if let Some(weight) = self.weights.get(&term) {
            return Ok(*weight);
        }
        let frequency = (self.frequency)(term)?.max(1) as f32;
        let rarity = (1.0 + (self.records + UNSEEN_RECORDS) / frequency).ln();
        let weight = if GENERIC.contains(&term) { rarity * TASK_WORD_WEIGHT } else { rarity };
        self.weights.insert(term, weight);
        Ok(weight)
    }

    /// The records of a kind that share most with the request, the best first. It looks at no more
    /// than the newest `depth` records for each word.
    pub fn candidates(&self, store: &Reader, kind: Kind, depth: usize) -> Result<Vec<Candidate>> {
        let mut found: FxHashMap<Key, Candidate> = FxHashMap::default();
        let mut lookups = 0;
        for (word, weight) in &self.asked {
            let keys = store.with_term(word.term, kind, depth)?;
            lookups += usize::from(!keys.is_empty());
            for (newer, key) in keys.into_iter().enumerate() {
                found.entry(key).or_insert(Candidate { key, weight: 0.0, newer }).weight += weight;
            }
            if lookups == MOST_LOOKUPS {
                break;
            }
        }
        let mut found: Vec<Candidate> = found.into_values().collect();
        found.sort_by(|a, b| {
            b.weight.total_cmp(&a.weight).then((a.newer, a.key).cmp(&(b.newer, b.key)))
        });
        Ok(found)
    }

    /// The score is the best of three measures: how much of the request the record contains, how
    /// similar the request and a headline are, and how much of a headline the request contains.
    /// The first suits a short request, and the last a long one such as a pasted log.
    pub fn fit(&mut self, record: &Record) -> Result<Fit> {
        let mut terms = FxHashSet::default();
        for text in record.texts() {
            self.splitter.each_term(text, |term| _ = terms.insert(term));
        }
        let shared: Vec<&(Word, f32)> =
            self.asked.iter().filter(|(word, _)| terms.contains(&word.term)).collect();
        let shared_weight: f32 = shared.iter().map(|(_, weight)| weight).sum();
        let rarest = shared.iter().take(MOST_SHARED_WORDS);
        let mut fit = Fit {
            score: CONTAINED * (shared_weight / self.asked_weight.max(EPSILON)),
            shared_words: rarest.map(|(word, _)| word.text.clone()).collect(),
            headline: Vec::new(),
            shared_terms: shared.iter().map(|(word, _)| word.term).collect(),
        };
        for headline in record.headline() {
            let start = &headline[..headline.floor_char_boundary(HEADLINE_BYTES)];
            let terms = self.splitter.query_terms(start);
            let mut whole = EPSILON;
            let mut common = 0.0;
            let mut common_count = 0;
            for term in &terms {
                let weight = self.weight(*term)?;
                whole += weight;
                if fit.shared_terms.contains(term) {
                    common += weight;
                    common_count += 1;
                }
            }
            let similar = common / (whole * self.asked_weight.max(EPSILON)).sqrt();
            let contained =
                if common_count >= 2 { CONTAINED * (common / whole).powi(2) } else { 0.0 };
            fit.score = fit.score.max(similar).max(contained);
            fit.headline.extend(terms);
        }
        Ok(fit)
    }

    /// Whether the request contains a term.
    pub fn has_term(&self, term: Term) -> bool {
        self.asked.iter().any(|(word, _)| word.term == term)
    }

    /// How much of the request some records contain between them. A word counts half when one of
    /// them contains it, and more with each that repeats it.
    pub fn joint_coverage<'f>(&self, fits: impl Iterator<Item = &'f Fit>) -> f32 {
        let mut counts: FxHashMap<Term, f32> = FxHashMap::default();
        for term in fits.flat_map(|fit| &fit.shared_terms) {
            *counts.entry(*term).or_default() += 1.0;
        }
        let covered = |(word, weight): &(Word, f32)| {
            counts.get(&word.term).map_or(0.0, |count| weight * count / (count + 1.0))
        };
        self.asked.iter().map(covered).sum::<f32>() / self.asked_weight.max(EPSILON)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::recall::samples::record;

    /// Every word is equally rare.
    fn scorer(request: &str) -> Scorer<'static> {
        Scorer::new(request, 100, |_| Ok(1)).unwrap()
    }

    fn fit(scorer: &mut Scorer, summary: &str) -> Fit {
        scorer.fit(&record(Kind::Note, "a", summary)).unwrap()
    }

    fn percent(request: &str, summary: &str) -> i32 {
        (fit(&mut scorer(request), summary).score * 100.0).round() as i32
    }

    #[test]
    fn the_best_of_the_three_measures_is_the_score() {
        let long = "ledger currency decimal invoice rounding";
        assert_eq!(percent("ledger currency", "ledger currency"), 100);
        assert_eq!(percent("ledger", long), 80, "the record contains the request");
        assert_eq!(percent(long, "ledger currency"), 80, "the request contains the headline");
        assert_eq!(percent(long, "ledger"), 45, "one word is too little to count as contained");
        assert_eq!(percent("ledger currency", "ledger deploy"), 50);
        assert_eq!(percent("ledger", "deploy"), 0);
        assert_eq!(percent("", "deploy"), 0);
    }

    #[test]
    fn a_word_for_the_sort_of_work_counts_a_quarter() {
        assert_eq!(percent("fix ledger", "fix deploy"), 20);
        assert_eq!(percent("fix ledger", "ledger deploy"), 64);
    }

    #[test]
    fn the_rarest_shared_word_comes_first() {
        let common = words::query_words("ledger")[0].term;
        let frequency = |term| Ok(if term == common { 90 } else { 1 });
        let mut scorer = Scorer::new("ledger currency", 100, frequency).unwrap();
        assert_eq!(fit(&mut scorer, "ledger currency").shared_words, ["currency", "ledger"]);
    }

    #[test]
    fn a_word_counts_more_with_each_record_that_repeats_it() {
        let mut scorer = scorer("ledger");
        let fits = ["ledger", "ledger deploy", "ledger currency"].map(|s| fit(&mut scorer, s));
        let percent = |count| (scorer.joint_coverage(fits[..count].iter()) * 100.0).round() as i32;
        assert_eq!([0, 1, 3].map(percent), [0, 50, 75]);
    }
}
