//! Chooses each failing test's suspect among its candidates. This does no IO.

use std::cmp::Reverse;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::tested_code::Site;
use crate::base::words::Term;
use crate::base::{RepoPath, words};
use crate::commands::output::Test;

/// A candidate that is no further from its test than this keeps that test, whatever the others blame.
const NEAR: usize = 1;

// These weigh the evidence as logarithms of odds. They were fitted to bugs that were put into real
// projects, each beside a harmless change.
const IN_TRACE: f32 = 2.5;
const NAMED: f32 = 3.0;
const UNREACHED: f32 = -2.0;
/// Keeps the weight finite where no other test comes as near.
const LEAST_SHARE: f32 = 0.04;
/// A smaller lead than this is a tie.
const MARGIN: f32 = 0.8;
/// A test with this much more against its own candidate has a cause of its own.
const OWN_CAUSE: f32 = 4.0;

/// What speaks for one candidate in one test.
#[derive(Debug, Clone, Default)]
pub struct Evidence {
    pub address: String,
    /// Its place in the stack trace, counted from the test.
    pub depth_in_trace: Option<usize>,
    /// How many calls away from the test it is.
    pub steps: Option<usize>,
    /// The percentage of the tests that did not fail which are further from it.
    pub rarity: Option<u32>,
    /// How far the test's name names it, in percent.
    pub shared_words: u32,
}

impl Evidence {
    /// A higher rank is likelier.
    pub fn rank(&self) -> impl Ord + Copy + use<> {
        (self.depth_in_trace, self.steps.map(Reverse), self.shared_words)
    }

    /// Code that every test comes near would have failed them all, so nearness counts only as far
    /// as it is rare.
    fn weight(&self) -> f32 {
        let by_trace = if self.depth_in_trace.is_some() { IN_TRACE } else { 0.0 };
        let by_calls = match self.rarity {
            Some(rarity) => -(1.0 - rarity as f32 / 100.0 + LEAST_SHARE).ln(),
            None if self.depth_in_trace.is_some() => 0.0,
            None => UNREACHED,
        };
        by_trace + by_calls + NAMED * self.shared_words as f32 / 100.0
    }

    fn is_strong(&self) -> bool {
        self.depth_in_trace.is_some() || self.steps.is_some_and(|steps| steps <= NEAR)
    }
}

/// For each test, the index of its suspect. A test's candidates must be in order of rank. Tests that
/// fail together usually have one cause, so each is also judged by what the others show.
pub fn choose(tests: &[Vec<Evidence>]) -> Vec<Option<usize>> {
    let is_weighed = |candidates: &[Evidence]| candidates.iter().any(|it| it.rarity.is_some());
    let choose = |(candidates, by_rank): (&Vec<Evidence>, Option<usize>)| {
        if is_weighed(candidates) { by_weight(candidates, tests) } else { by_rank }
    };
    tests.iter().zip(by_rank(tests)).map(choose).collect()
}

/// The candidate with the clearly highest mean weight among the tests that have these candidates.
fn by_weight(candidates: &[Evidence], tests: &[Vec<Evidence>]) -> Option<usize> {
    let weight_in = |test: &[Evidence], candidate: &Evidence| {
        test.iter().find(|it| it.address == candidate.address).map(Evidence::weight)
    };
    let related = tests
        .iter()
        .filter(|test| candidates.iter().any(|it| weight_in(test, it).is_some()))
        .collect_vec();
    let mean = |candidate: &Evidence| {
        let weights =
            related.iter().map(|test| weight_in(test, candidate).unwrap_or(UNREACHED - 1.0));
        weights.sum::<f32>() / related.len() as f32
    };
    let leader = |weights: Vec<f32>, margin: f32| {
        let best = weights.iter().position_max_by(|a, b| a.total_cmp(b))?;
        (weights.iter().filter(|weight| **weight >= weights[best] - margin).count() == 1)
            .then_some(best)
    };
    let own = leader(candidates.iter().map(Evidence::weight).collect(), OWN_CAUSE);
    let shared = leader(candidates.iter().map(mean).collect(), MARGIN);
    // Where only this test comes near the candidates, their weights are equal and their ranks are not.
    let is_alone = |it: &Evidence| {
        it.is_strong()
            && it.rarity >= Some(95)
            && mean(it) >= candidates.iter().map(mean).fold(f32::MIN, f32::max)
    };
    own.filter(|index| candidates[*index].is_strong())
        .or(shared)
        .or(lead(candidates).filter(is_alone).map(|_| 0))
}

/// The first candidate, unless the second has the same rank.
fn lead(candidates: &[Evidence]) -> Option<Evidence> {
    match candidates {
        [first, second, ..] if first.rank() == second.rank() => None,
        _ => candidates.first().cloned(),
    }
}

/// With too few other tests to compare with, the ranks decide. A test with a tie, or with only a
/// distant lead, follows the candidate that most of the others blame.
fn by_rank(tests: &[Vec<Evidence>]) -> Vec<Option<usize>> {
    let mut votes: FxHashMap<String, usize> = FxHashMap::default();
    for first in tests.iter().filter_map(|candidates| lead(candidates)) {
        *votes.entry(first.address).or_default() += 1;
    }
    let choose = |candidates: &Vec<Evidence>| {
        if lead(candidates).is_some_and(|first| first.is_strong()) {
            return Some(0);
        }
        let votes_for = |index: &usize| votes.get(&candidates[*index].address).copied();
        let leaders = (0..candidates.len()).max_set_by_key(votes_for);
        leaders.into_iter().exactly_one().ok().filter(|index| votes_for(index).is_some())
    };
    tests.iter().map(choose).collect()
}

/// How much of a symbol's name is in a test's name, and failing that, of its type's or its file's.
pub fn shared_words(test: &Test, test_file: &RepoPath, candidate: &Site) -> u32 {
    let terms = |text: &str| -> FxHashSet<Term> {
        words::names(text).flat_map(words::query_words).map(|word| word.term).collect()
    };
    let stem = |path: &RepoPath| path.name().split('.').next().unwrap_or_default().to_owned();
    let title = terms(&format!("{} {}", test.scope.last().map_or("", |it| it), test.name));
    let with_file = &title | &terms(&stem(test_file));
    let share = |name: &str, within: &FxHashSet<Term>| {
        let own = terms(name);
        (100 * own.intersection(within).count() / own.len().max(1)) as u32
    };
    let Some(symbol) = candidate.symbol() else { return 0 };
    let by_name = share(symbol.name(), &title);
    let by_place = share(symbol.owner(), &title).max(share(&stem(candidate.path()), &with_file));
    // One word of a long name, such as `get`, says nothing.
    let counts = |share: u32| if share >= 50 { share } else { 0 };
    counts(by_name).max(counts(by_place) / 4)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(address: &str, steps: Option<usize>) -> Evidence {
        Evidence { address: address.into(), steps, ..Evidence::default() }
    }

    #[test]
    fn a_trace_outranks_nearness_and_nearness_a_name() {
        let in_trace = Evidence { depth_in_trace: Some(0), ..at("a", Some(5)) };
        let named = Evidence { shared_words: 100, ..at("c", Some(2)) };
        let order = [in_trace, at("b", Some(1)), named, at("d", Some(2)), at("e", None)];
        assert!(order.is_sorted_by(|first, second| first.rank() > second.rank()));
    }

    #[test]
    fn a_tie_has_no_suspect_unless_other_tests_decide_it() {
        let tie = vec![at("a", Some(2)), at("b", Some(2))];
        assert_eq!(choose(&[tie.clone(), Vec::new()]), [None, None]);
        assert_eq!(choose(&[tie, vec![at("b", None)]]), [Some(1), Some(0)]);
    }

    #[test]
    fn code_that_every_test_comes_near_is_not_blamed_for_the_few_that_fail() {
        let with =
            |address, steps, rarity| Evidence { rarity: Some(rarity), ..at(address, Some(steps)) };
        assert_eq!(choose(&[vec![with("echo", 1, 20), with("stderr", 3, 90)]]), [Some(1)]);
        assert_eq!(choose(&[vec![with("echo", 2, 20), with("stderr", 3, 30)]]), [None]);
        assert_eq!(choose(&[vec![with("outer", 1, 100), with("inner", 2, 100)]]), [Some(0)]);
        let two_causes =
            [vec![with("a", 1, 100), at("b", None)], vec![with("b", 1, 100), at("a", None)]];
        assert_eq!(choose(&two_causes), [Some(0), Some(0)]);
    }

    #[test]
    fn only_a_distant_lead_gives_way_to_the_other_tests() {
        let others = || vec![at("b", Some(1))];
        let first =
            |steps| choose(&[vec![at("a", Some(steps)), at("b", Some(4))], others(), others()])[0];
        assert_eq!((first(1), first(3)), (Some(0), Some(1)));
    }
}
