//! How well a record's words fit those of a request, from 0 to 1.

use std::sync::LazyLock;

use crate::base::Result;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::base::words;
use crate::base::words::{Splitter, Term, Word};
use crate::store::{Key, Kind, Reader, Record};

/// Words that say what sort of work a task is, and not what it is about. A small store cannot
/// learn that they are common.
const TASK_WORDS: &str = "add allow avoid bug change check correct create ensure error fail failure \
    fix handle implement improve issue make new problem refactor remove support test update use \
    work write wrong";
const TASK_WORD_WEIGHT: f32 = 0.25;
/// Rarity is judged as if the store held this many more records, with none of the words in them.
const UNSEEN_RECORDS: f32 = 20.0;
/// A request is looked up by its rarest words only, so a pasted log costs no more than a sentence.
const MOST_LOOKUPS: usize = 24;
/// How much of a summary counts as its headline.
const HEADLINE_BYTES: usize = 400;

pub struct Scorer<'a> {
    store: &'a Reader<'a>,
    asked: Vec<(Word, f32)>,
    asked_weight: f32,
    records: f32,
    weights: FxHashMap<Term, f32>,
    splitter: Splitter,
}

#[derive(Default)]
pub struct Fit {
    pub score: f32,
    /// The words in common, the rarest first.
    pub shared: Vec<String>,
    pub headline: Vec<Term>,
    /// Every term in common.
    terms: FxHashSet<Term>,
}

impl<'a> Scorer<'a> {
    pub fn new(store: &'a Reader<'a>, text: &str) -> Result<Self> {
        let (records, weights, splitter) =
            (store.count()? as f32, Default::default(), Default::default());
        let mut scorer =
            Self { store, asked: Vec::new(), asked_weight: 0.0, records, weights, splitter };
        for word in words::of_query(text) {
            let weight = scorer.weight(word.term)?;
            scorer.asked_weight += weight;
            scorer.asked.push((word, weight));
        }
        scorer.asked.sort_by(|a, b| b.1.total_cmp(&a.1));
        Ok(scorer)
    }

    fn weight(&mut self, term: Term) -> Result<f32> {
        static GENERIC: LazyLock<FxHashSet<Term>> =
            LazyLock::new(|| words::of_query(TASK_WORDS).iter().map(|word| word.term).collect());
        if let Some(weight) = self.weights.get(&term) {
            return Ok(*weight);
        }
        let holding = self.store.frequency(term)?.max(1) as f32;
        let rarity = (1.0 + (self.records + UNSEEN_RECORDS) / holding).ln();
        let weight = if GENERIC.contains(&term) { rarity * TASK_WORD_WEIGHT } else { rarity };
        self.weights.insert(term, weight);
        Ok(weight)
    }

    /// The records of a kind that share most with the request, the best first, looking at no more
    /// than the newest `depth` for each word.
    pub fn candidates(&self, kind: Kind, depth: usize) -> Result<Vec<(Key, f32)>> {
        let mut found: FxHashMap<Key, (usize, f32)> = FxHashMap::default();
        let mut lookups = 0;
        for (word, weight) in &self.asked {
            let holders = self.store.holding(word.term, kind, depth)?;
            lookups += usize::from(!holders.is_empty());
            for (age, key) in holders.into_iter().enumerate() {
                found.entry(key).or_insert((age, 0.0)).1 += weight;
            }
            if lookups == MOST_LOOKUPS {
                break;
            }
        }
        let mut found: Vec<_> = found.into_iter().collect();
        found.sort_by(|(a, (a_age, a_sum)), (b, (b_age, b_sum))| {
            b_sum.total_cmp(a_sum).then((a_age, a).cmp(&(b_age, b)))
        });
        Ok(found.into_iter().map(|(key, (_, sum))| (key, sum)).collect())
    }

    /// The best of three readings: the two say the same, the record holds the whole of a short
    /// request, or a long request such as a pasted log holds the whole of the record's headline.
    pub fn fit(&mut self, record: &Record) -> Result<Fit> {
        let mut held = FxHashSet::default();
        record.texts().for_each(|text| self.splitter.each_term(text, |term| _ = held.insert(term)));
        let shared: Vec<&(Word, f32)> =
            self.asked.iter().filter(|(word, _)| held.contains(&word.term)).collect();
        let covered =
            shared.iter().map(|(_, weight)| weight).sum::<f32>() / self.asked_weight.max(1e-6);
        let shared_terms: FxHashSet<Term> = shared.iter().map(|(word, _)| word.term).collect();
        let shared = shared.iter().take(5).map(|(word, _)| word.text.clone()).collect();
        let mut fit = Fit { score: 0.8 * covered, shared, ..Fit::default() };
        for headline in record.headline() {
            let terms = self
                .splitter
                .query_terms(&headline[..headline.floor_char_boundary(HEADLINE_BYTES)]);
            let (mut common, mut whole, mut count) = (0.0, 1e-6, 0);
            for term in &terms {
                let weight = self.weight(*term)?;
                whole += weight;
                if shared_terms.contains(term) {
                    common += weight;
                    count += 1;
                }
            }
            let contained = if count >= 2 { 0.8 * (common / whole).powi(2) } else { 0.0 };
            fit.score =
                fit.score.max(common / (whole * self.asked_weight.max(1e-6)).sqrt()).max(contained);
            fit.headline.extend(terms);
        }
        Ok(Fit { terms: shared_terms, ..fit })
    }

    pub fn asks(&self, term: Term) -> bool {
        self.asked.iter().any(|(word, _)| word.term == term)
    }

    /// How much of the request some records hold between them. A word counts half when one of them
    /// holds it, and more with each that repeats it.
    pub fn recurrence<'f>(&self, fits: impl Iterator<Item = &'f Fit>) -> f32 {
        let mut holders: FxHashMap<Term, f32> = FxHashMap::default();
        fits.flat_map(|fit| &fit.terms).for_each(|term| *holders.entry(*term).or_default() += 1.0);
        let held = |(word, weight): &(Word, f32)| {
            holders.get(&word.term).map_or(0.0, |count| weight * count / (count + 1.0))
        };
        self.asked.iter().map(held).sum::<f32>() / self.asked_weight.max(1e-6)
    }
}
