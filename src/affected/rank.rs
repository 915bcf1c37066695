//! Ranking tests by how likely they are to fail after a change.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::change::{Change, Exposure};
use crate::base::{RepoPath, Result, words};
use crate::map::Role;
use crate::map::graph::{Category, Confidence, Effort, Graph, Likeness, Node, ReachedTest};
use crate::map::search::Together;
use crate::store::Record;
use crate::workspace::Context;

// The weights of the evidence, as logarithms of odds. `docs/map.md` says how they were chosen.
const IS_CHANGED: f32 = 20.0;
const HAS_FAILED: f32 = 14.0;
/// For each factor of e in the chance of the path of calls.
const BY_CALLS: f32 = 0.8;
/// The chance that a test takes a path that was not found.
const UNSEEN_PATH: f32 = 0.0005;
const BY_NAME: f32 = 2.0;
const BY_CODE: f32 = 4.0;
const BY_FILE_NAME: f32 = 1.0;
const BY_HISTORY: f32 = 1.5;
/// Tests of one class or file tend to pass or fail together, so each further one adds less.
const PER_NEIGHBOUR: f32 = 0.5;

/// A test that no call was found from is listed only if its name or its file is this much alike.
const LEAST_LIKENESS: f32 = 0.3;
/// A test with this much less than the best is left out.
const WIDEST_GAP: f32 = 9.0;
/// The failures of so many files are looked up, and so many records of each.
const MOST_RECALLED: usize = 30;
/// The names of so many changed files and symbols are compared with those of the tests.
const MOST_COMPARED: usize = 20;

/// The answer for one change.
pub struct Affected {
    /// The likeliest to fail first.
    ranked: Vec<(Node, Evidence)>,
    /// The files that usually change with it and have not.
    pub together: Vec<Together>,
    /// Whether every caller was followed.
    pub is_complete: bool,
}

/// A test, and why it may fail.
pub struct Test {
    pub path: RepoPath,
    pub symbol: String,
    pub line: u32,
    /// Its name, after those of the classes, modules or blocks that it is in.
    pub names: Vec<String>,
    /// Whether its runner knows it by just that name, and no unnamed test beside it is affected too.
    pub has_exact_name: bool,
    pub reason: String,
    /// Whether calls or a recorded failure tie it to the change, and not only names or history.
    pub is_linked: bool,
}

#[derive(Default)]
struct Evidence {
    path: Option<ReachedTest>,
    /// The changed symbol that it has failed by.
    failed_by: Option<String>,
    likeness: Likeness,
    /// From 0 to 1: how far its file is named after a changed one.
    file_name: f32,
    history: Option<Together>,
}

impl Affected {
    pub fn find(context: &Context, graph: &Graph, change: &Change) -> Result<Self> {
        let mut found: FxHashMap<Node, Evidence> = FxHashMap::default();
        if change.paths.is_empty() {
            return Ok(Self { ranked: Vec::new(), together: Vec::new(), is_complete: true });
        }
        let of_product = |path: &&RepoPath| Role::from_path(path) == Role::Code;
        let paths = change.paths.iter().filter(of_product).take(MOST_COMPARED).collect_vec();
        let other_evidence = |graph: &Graph| {
            let similar = paths.first().map(|first| similar_tests(graph, change, first));
            (
                similar,
                context.code.changed_with(&change.paths),
                recorded_failures(context, graph, change),
            )
        };
        let ((similar, together, failures), (reached, is_complete)) =
            graph.join(other_evidence, || graph.tests_of(&change.starts(), Effort::WIDE));
        let mut together = together?;
        for path in reached {
            found.entry(path.test).or_default().path = Some(path);
        }
        for (test, symbol) in failures? {
            found.entry(test).or_default().failed_by = Some(symbol);
        }
        for (test, likeness) in similar.into_iter().flatten() {
            found.entry(test).or_default().likeness = likeness;
        }
        for tie in together.iter().filter(|it| it.is_usual()).take(MOST_RECALLED) {
            let tests = graph.file(&tie.path).into_iter().flat_map(|file| graph.tests_in(file));
            for test in tests {
                found.entry(test).or_default();
            }
        }
        let ties: FxHashMap<&RepoPath, &Together> =
            together.iter().map(|it| (&it.path, it)).collect();
        let mut file_names = FxHashMap::default();
        for (test, evidence) in &mut found {
            let path = graph.path(*test);
            evidence.history = ties.get(path).copied().cloned();
            evidence.file_name = *file_names.entry(path).or_insert_with(|| {
                paths.iter().map(|changed| named_after(path, changed)).fold(0.0, f32::max)
            });
        }
        let ranked = in_order(graph, found);
        together.retain(Together::is_usual);
        Ok(Self { ranked, together, is_complete })
    }

    pub fn total(&self) -> usize {
        self.ranked.len()
    }

    /// The tests, the likeliest to fail first.
    pub fn tests<'a>(
        &'a self,
        graph: &'a Graph,
        change: &'a Change,
    ) -> impl Iterator<Item = Test> + 'a {
        self.ranked.iter().filter_map(|(node, evidence)| {
            let mut symbol = graph.symbol(*node)?;
            let holder = graph.runs_in(*node);
            let around = std::iter::successors(Some(holder), |it| graph.parent(*it));
            let mut names =
                around.filter_map(|it| Some(graph.symbol(it)?.name().to_owned())).collect_vec();
            names.reverse();
            names.push(symbol.name().into());
            // A title may have been cut or joined, and a method of Go is run by its suite.
            let is_as_written = symbol.name_range.len() <= symbol.name().len() + 2;
            let is_by_block = evidence.path.is_some_and(|it| {
                it.steps > 0 && graph.category(it.through).is_none_or(|it| it == Category::Suite)
            });
            let has_exact_name = is_as_written
                && !is_by_block
                && (symbol.parent.is_some() || symbol.owner().is_empty());
            if Some(holder) != graph.parent(*node) {
                (symbol.qualified, symbol.line) = (names.join("."), graph.symbol(holder)?.line);
            }
            Some(Test {
                path: graph.path(holder).clone(),
                symbol: symbol.qualified,
                line: symbol.line,
                names,
                has_exact_name,
                reason: evidence.reason(graph, change),
                is_linked: evidence.path.is_some() || evidence.failed_by.is_some(),
            })
        })
    }
}

impl Evidence {
    fn is_changed(&self) -> bool {
        self.path.is_some_and(|path| path.steps == 0 && path.weight == 1.0)
    }

    fn is_enough(&self) -> bool {
        self.path.is_some()
            || self.failed_by.is_some()
            || self.history.as_ref().is_some_and(Together::is_usual)
            || self.likeness.name.max(self.file_name * self.likeness.code) >= LEAST_LIKENESS
    }

    fn score(&self) -> f32 {
        let chance = self.path.map_or(0.0, |path| path.weight) + UNSEEN_PATH;
        IS_CHANGED * f32::from(self.is_changed())
            + HAS_FAILED * f32::from(self.failed_by.is_some())
            + BY_CALLS * chance.ln()
            + BY_NAME * self.likeness.name
            + BY_CODE * self.likeness.code
            + BY_FILE_NAME * self.file_name
            + BY_HISTORY * self.history.as_ref().map_or(0.0, Together::strength)
    }

    /// The strongest evidence, in words that claim no more than it shows.
    fn reason(&self, graph: &Graph, change: &Change) -> String {
        let name = |node: Node| {
            graph.symbol(node).map_or_else(|| graph.path(node).to_string(), |it| it.qualified)
        };
        let is_sure = |path: &ReachedTest| path.confidence == Confidence::High;
        let by_path = |path: ReachedTest| {
            let verb = if is_sure(&path) { "uses" } else { "may use" };
            let through = (path.steps > 1).then(|| format!(" through {}", name(path.through)));
            match change.exposed.get(&path.end).filter(|_| !change.symbols.contains(&path.end)) {
                None => format!("{verb} {}{}", name(path.end), through.unwrap_or_default()),
                Some(Exposure::UsesLost(lost)) => {
                    format!("may depend on {lost}, which was renamed, moved or deleted")
                }
                Some(Exposure::ByFile) => {
                    format!("may depend on a change at the top level of {}", graph.path(path.end))
                }
            }
        };
        match (self.path, &self.failed_by, &self.history) {
            _ if self.is_changed() => "is part of the change".into(),
            (_, Some(symbol), _) => format!("has failed before at {symbol}"),
            (Some(path), ..) if is_sure(&path) || self.likeness.name < LEAST_LIKENESS => {
                by_path(path)
            }
            (.., Some(tie)) if tie.is_usual() && self.likeness.name < LEAST_LIKENESS => {
                format!("its file {}", together_reason(tie))
            }
            _ if self.likeness.name >= LEAST_LIKENESS => {
                "its name is like that of the changed code".into()
            }
            _ => "shares words with the changed code, and so does its file's name".into(),
        }
    }
}

fn similar_tests(graph: &Graph, change: &Change, file: &RepoPath) -> Vec<(Node, Likeness)> {
    let product = change.symbols.iter().filter(|it| !graph.is_test_code(**it)).take(MOST_COMPARED);
    let names = product.filter_map(|it| graph.symbol(*it)).map(|it| it.qualified).collect_vec();
    if names.is_empty() {
        return Vec::new();
    }
    graph.similar_tests(file, &names, &change.lines, &change.code)
}

/// The tests that have enough evidence, the likeliest to fail first.
fn in_order(graph: &Graph, found: FxHashMap<Node, Evidence>) -> Vec<(Node, Evidence)> {
    let enough = found.into_iter().filter(|(_, evidence)| evidence.is_enough());
    let mut scored =
        enough.map(|(test, evidence)| (evidence.score(), test, evidence)).collect_vec();
    let order = |a: &(f32, Node, Evidence), b: &(f32, Node, Evidence)| {
        b.0.total_cmp(&a.0).then(a.1.cmp(&b.1))
    };
    scored.sort_by(order);
    let best = scored.iter().find(|(.., it)| !it.is_changed() && it.failed_by.is_none());
    let floor = best.map_or(f32::MIN, |(score, ..)| score - WIDEST_GAP);
    scored.retain(|(score, ..)| *score >= floor);
    let mut earlier: FxHashMap<Option<Node>, f32> = FxHashMap::default();
    for (score, test, _) in &mut scored {
        let neighbours = earlier.entry(graph.parent(*test)).or_default();
        *score -= PER_NEIGHBOUR * neighbours.ln_1p();
        *neighbours += 1.0;
    }
    scored.sort_by(order);
    scored.into_iter().map(|(_, test, evidence)| (test, evidence)).collect()
}

pub fn together_reason(tie: &Together) -> String {
    format!("changed in {} of the last {} commits of {}", tie.commits, tie.of, tie.with)
}

/// The share of the words of a changed file's name that are in a test's path.
fn named_after(test: &RepoPath, changed: &RepoPath) -> f32 {
    let terms = |text: &str| -> FxHashSet<_> {
        words::query_words(text).iter().map(|it| it.term).collect()
    };
    let stem = changed.name().split('.').next().unwrap_or_default();
    let is_index = words::is_in("__init__ index mod lib main init", stem);
    let own = terms(if is_index {
        changed.folder().rsplit('/').next().unwrap_or_default()
    } else {
        stem
    });
    let folder = test.folder().rsplit('/').next().unwrap_or_default();
    let theirs = terms(&format!("{folder} {}", test.name()));
    own.intersection(&theirs).count() as f32 / own.len().max(1) as f32
}

/// The tests that a changed symbol was blamed for, or that a change to it has mended.
fn recorded_failures(
    context: &Context,
    graph: &Graph,
    change: &Change,
) -> Result<Vec<(Node, String)>> {
    let records = context.read(|store| {
        let keys = change
            .paths
            .iter()
            .take(MOST_RECALLED)
            .map(|path| store.anchored_at(path, MOST_RECALLED));
        store.records(keys.flatten_ok().collect::<Result<Vec<_>>>()?.into_iter().unique())
    })?;
    let node_of = |anchor| {
        let place = Some(context.place(anchor)).filter(|place| !place.is_lost())?;
        Some((graph.find(&place.path, place.symbol.as_ref()?)?, place.symbol?))
    };
    let failure = |record| {
        let causes = [Record::fix_anchor(record), record.suspect_anchor()].into_iter().flatten();
        let (_, symbol) =
            causes.filter_map(node_of).find(|(node, _)| change.symbols.contains(node))?;
        let (test, _) = node_of(record.test_anchor()?)?;
        Some((graph.tests_in(test).find(|it| *it == test)?, symbol))
    };
    Ok(records.iter().filter_map(failure).collect())
}
