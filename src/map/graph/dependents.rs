//! The tests that may run a symbol, found by following its callers, the likeliest path first.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashSet;

use super::edges::{Confidence, Relation};
use super::view::{Graph, Node, Target};
use crate::map::syntax::references::Family;
use crate::map::syntax::references::keys::Key;
use crate::map::syntax::references::table::Category;

/// The chance that a function which runs also makes one of its calls.
const PER_CALL: f32 = 0.6;
/// The chance that code which uses a type runs a method that the language or a framework calls.
const IMPLICIT: f32 = 0.5;
/// The same for any other method.
const BY_TYPE: f32 = 0.08;
/// The chance that a test depends on code beside it that is no test, such as its set-up.
const BY_SET_UP: f32 = 0.4;
/// A path that is less likely than this is not followed.
const LEAST_WEIGHT: f32 = 0.0005;

/// About so many references are resolved for each file that uses a name.
const REFERENCES_PER_FILE: usize = 25;

/// How far a search goes.
#[derive(Clone, Copy)]
pub struct Effort {
    /// How many references it may look at.
    pub references: usize,
    /// The least sure kind of reference that it follows.
    pub confidence: Confidence,
    pub steps: u8,
}

impl Effort {
    /// For the tests that are shown beside a symbol.
    pub const NEAR: Self = Self { references: 2000, confidence: Confidence::Medium, steps: 3 };
    /// For the tests to run after a change.
    pub const WIDE: Self = Self { references: 8000, confidence: Confidence::Low, steps: 12 };
}

/// A test, and the likeliest path from it to a symbol.
#[derive(Debug, Clone, Copy)]
pub struct ReachedTest {
    pub test: Node,
    /// The symbol that the path ends at.
    pub end: Node,
    /// The next symbol on the path.
    pub through: Node,
    pub steps: u8,
    /// That of the least sure step.
    pub confidence: Confidence,
    /// From 0 to 1: how likely the test is to take the path.
    pub weight: f32,
}

impl Graph<'_> {
    /// The tests that may run any of these symbols, the likeliest first. Each symbol comes with the
    /// weight that its paths start at. The flag says whether the search was complete.
    pub fn tests_of(&self, symbols: &[(Node, f32)], effort: Effort) -> (Vec<ReachedTest>, bool) {
        let start = |&(end, weight): &(Node, f32)| ReachedTest {
            test: end,
            end,
            through: end,
            steps: 0,
            confidence: Confidence::High,
            weight,
        };
        let mut paths: Vec<ReachedTest> = symbols.iter().map(start).collect();
        // The bits of positive floats are in the order of their values.
        let entry = |(index, path): (usize, &ReachedTest)| (path.weight.to_bits(), Reverse(index));
        let mut queue: BinaryHeap<_> = paths.iter().enumerate().map(entry).collect();
        let mut seen = FxHashSet::default();
        let mut tests = Vec::new();
        let limit = self.work.get() + effort.references;
        let mut is_complete = true;
        while let Some((_, Reverse(index))) = queue.pop() {
            let path = paths[index];
            if !seen.insert(path.test) {
                continue;
            }
            if self.category(path.test) == Some(Category::Test) {
                tests.push(path);
                continue;
            }
            // A name such as `get` would use up all that is left, for paths that are least likely.
            let cost = if path.weight == 1.0 { 0 } else { self.cost_of_callers(path.test) };
            if path.steps >= effort.steps || self.work.get() + cost >= limit {
                is_complete = false;
                continue;
            }
            for (node, confidence, chance) in self.dependents(path.test) {
                let weight = path.weight * chance;
                if confidence <= effort.confidence
                    && weight >= LEAST_WEIGHT
                    && !seen.contains(&node)
                {
                    queue.push((weight.to_bits(), Reverse(paths.len())));
                    let confidence = confidence.max(path.confidence);
                    paths.push(ReachedTest {
                        test: node,
                        through: path.test,
                        steps: path.steps + 1,
                        confidence,
                        weight,
                        ..path
                    });
                }
            }
        }
        (tests, is_complete)
    }

    /// The class, block or file that a runner finds a test in. One of a Python mixin is run as a
    /// part of the classes that inherit it, and the first of those stands for all.
    pub fn runs_in(&self, test: Node) -> Node {
        let holder = self.parent(test).unwrap_or(test);
        let is_collected = |class: &Node| {
            self.symbol(*class).is_none_or(|it| it.name().starts_with("Test"))
                || self
                    .ancestors(*class)
                    .iter()
                    .any(|it| self.bases_of(*it).contains(&Target::Foreign))
        };
        if self.family(test) != Family::Python || is_collected(&holder) {
            return holder;
        }
        let heirs = |class: Node| {
            self.callers(class)
                .into_iter()
                .filter(|it| it.relation == Relation::Inherit)
                .map(|it| it.node)
        };
        heirs(holder).chain(heirs(holder).flat_map(heirs)).find(is_collected).unwrap_or(holder)
    }

    fn cost_of_callers(&self, node: Node) -> usize {
        let files = self
            .definition(node)
            .map(|it| self.listed(Key::Uses, self.family(node), it.name.get()));
        REFERENCES_PER_FILE * files.map_or(0, |files| files.len())
    }

    /// The nodes that may run a node, each with the chance that it does.
    fn dependents(&self, node: Node) -> Vec<(Node, Confidence, f32)> {
        let definition = self.definition(node);
        let category = definition.map(|it| it.category());
        let mut found = Vec::new();
        let mut callers = self.callers(node);
        callers.retain(|it| it.relation != Relation::Import);
        let rivals = || {
            definition.map_or(1, |it| self.definitions_of(self.family(node), it.name.get()).len())
        };
        for edge in &callers {
            let chance = match edge.confidence {
                Confidence::High => 1.0,
                Confidence::Medium => 0.7,
                Confidence::Low => {
                    0.5 / (rivals()
                        + 2 * usize::from(definition.is_some_and(|it| it.has_common_name())))
                        as f32
                }
            };
            // Of the many tests that use a symbol, few are about it.
            found.push((
                edge.node,
                edge.confidence,
                PER_CALL * chance / (callers.len() as f32).powf(0.25),
            ));
        }
        let is_set_up = self.is_test_code(node)
            && definition.is_none_or(|it| {
                it.is_implicit() || it.category() == Category::Suite || it.category().is_type()
            });
        let holder = if category.is_some_and(Category::is_callable) {
            self.parent(node).unwrap_or(node)
        } else {
            node
        };
        if is_set_up {
            let confidence = if holder.unit == 0 { Confidence::Low } else { Confidence::Medium };
            found.extend(self.tests_in(holder).map(|test| {
                (test, confidence, BY_SET_UP * if holder.unit == 0 { 0.3 } else { 1.0 })
            }));
        }
        let is_in_function = |it: &Node| {
            self.category(*it).is_some_and(|it| it.is_callable() || it == Category::Suite)
        };
        if let Some(outer) = self.parent(node).filter(is_in_function) {
            found.push((outer, Confidence::High, 0.9));
        } else if let Some((owner, method)) = self.owner_of(node).zip(definition) {
            let is_called_by_library = || {
                callers.is_empty()
                    && self
                        .ancestors(owner)
                        .iter()
                        .any(|it| self.bases_of(*it).contains(&Target::Foreign))
            };
            let is_implicit = method.is_implicit() || is_called_by_library();
            found.push((owner, Confidence::Low, if is_implicit { IMPLICIT } else { BY_TYPE }));
        }
        found
    }
}
