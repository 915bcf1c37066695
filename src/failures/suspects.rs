//! Gathers the candidates for each failing test's suspect. `ranking` chooses among them.
//!
//! They are the symbols that changed since the test last passed. With no pass on record they are
//! the uncommitted edits, else those of the latest commits, else the functions that the test calls.

use std::cell::{OnceCell, RefCell};
use std::time::{Duration, Instant};

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::calls;
use super::locate::Located;
use super::other_tests::other_tests;
use super::passes::PassingRun;
use super::ranking::{self, Evidence};
use super::reach::Reach;
use super::tested_code::{Site, TestedCode};
use crate::base::Result;
use crate::changes::compare::Nature;
use crate::changes::{Baseline, Changes};
use crate::commands::Run;
use crate::commands::output::Test;
use crate::map::Role;
use crate::map::graph::Graph;
use crate::store::{Basis, FailureDetails, Watched};

/// How many commits back a test with no pass on record looks for a change.
const RECENT_COMMITS: usize = 3;
const MOST_CANDIDATES: usize = 8;
const MOST_CALLEES: usize = 10;
/// With fewer other tests than this, they say nothing of a candidate.
const LEAST_SAMPLE: usize = 10;
/// In a large repository the sample ends early, so that a hook stays within its time.
const SAMPLE_TIME: Duration = Duration::from_millis(500);

/// The code that one failure is blamed on.
#[derive(Default, Clone)]
pub struct Blame {
    pub basis: Basis,
    /// `None` on a tie, or with no candidate.
    pub suspect: Option<Site>,
    /// The likeliest first.
    pub candidates: Vec<Site>,
    /// Where nothing had changed, the nearest functions that the candidates use. The bug may as well
    /// be in one of those.
    pub callees: Vec<Watched>,
}

/// The symbols that changed between two versions of the code.
struct Changed {
    symbols: Vec<(Site, Nature)>,
    /// Files with other changes, such as to settings or imports.
    files: Vec<Site>,
    is_complete: bool,
}

/// Each version is compared once, for all the tests of a run.
type Lazy = OnceCell<Option<Changed>>;

struct Search<'a> {
    tree: &'a TestedCode<'a>,
    run: &'a Run,
    graph: &'a Graph<'a>,
    passes: Vec<(PassingRun, Lazy)>,
    uncommitted: Lazy,
    commits: [Lazy; RECENT_COMMITS],
    failing: Vec<&'a Site>,
    /// What each of a sample of the other tests can reach.
    others: OnceCell<Vec<Reach<'a>>>,
    /// What some candidates can reach, by their addresses.
    from_candidates: RefCell<FxHashMap<String, Reach<'a>>>,
}

/// The blame for each failure of a run, in the same order. `None` stands for a failure that is not
/// a test's.
pub fn blame(
    tree: &TestedCode,
    run: &Run,
    failures: &[(Option<&Test>, &Located)],
) -> Result<Vec<Blame>> {
    if failures.iter().all(|(_, located)| located.test.is_none()) {
        return Ok(failures.iter().map(|(_, located)| by_trace(located)).collect());
    }
    let graph = tree.context.code.saved_graph()?;
    let search = Search {
        tree,
        run,
        graph: &graph,
        passes: PassingRun::all(tree.context).into_iter().map(|it| (it, Lazy::new())).collect(),
        uncommitted: Lazy::new(),
        commits: Default::default(),
        failing: failures.iter().filter_map(|(_, located)| located.test.as_ref()).collect(),
        others: OnceCell::new(),
        from_candidates: RefCell::default(),
    };
    let gather = |(test, located): &(Option<&Test>, &Located)| {
        test.zip(located.test.as_ref()).map(|(test, site)| search.candidates(test, site, located))
    };
    let gathered = failures.iter().map(gather).collect_vec();
    let evidence = |found: &Option<Found>| {
        found.iter().flat_map(|found| found.ranked.iter().map(|(_, it)| it.clone())).collect_vec()
    };
    let chosen = ranking::choose(&gathered.iter().map(evidence).collect_vec());
    let blame =
        |((found, chosen), (_, located)): ((Option<Found>, Option<usize>), &(_, &Located))| {
            let Some(Found { basis, ranked, others }) = found else { return by_trace(located) };
            let suspect = chosen.map(|index| ranked[index].0.clone());
            let candidates =
                suspect.iter().cloned().chain(ranked.into_iter().map(|(site, _)| site));
            let candidates =
                candidates.chain(others).unique_by(Site::address).take(MOST_CANDIDATES);
            let candidates = candidates.collect_vec();
            let unchanged = candidates.first().filter(|_| !basis.is_change());
            let callees = unchanged.map(|site| Reach::new(&graph, site).nearest(MOST_CALLEES));
            Blame { basis, candidates, suspect, callees: callees.unwrap_or_default() }
        };
    Ok(gathered.into_iter().zip(chosen).zip(failures).map(blame).collect())
}

/// A diagnostic or a crash is blamed on the place that it names.
fn by_trace(located: &Located) -> Blame {
    let suspect = located.trace.last().cloned();
    Blame {
        basis: Basis::Trace,
        candidates: Vec::from_iter(suspect.clone()),
        suspect,
        callees: Vec::new(),
    }
}

/// One test's candidates.
struct Found {
    basis: Basis,
    /// The likeliest first.
    ranked: Vec<(Site, Evidence)>,
    /// Changed files that may be the cause, and are never blamed.
    others: Vec<Site>,
}

impl Search<'_> {
    fn candidates(&self, test: &Test, site: &Site, located: &Located) -> Found {
        let reach = Reach::new(self.graph, site);
        let weigh = |candidate: &Site| Evidence {
            address: candidate.address(),
            depth_in_trace: located.trace.iter().rposition(|frame| candidate.is_same(frame)),
            steps: reach.steps_to(candidate),
            rarity: None,
            shared_words: ranking::shared_words(test, site.path(), candidate),
        };
        let found = |basis: Basis, sites: Vec<Site>, others| {
            let has_choice = basis.is_change() && sites.len() > 1;
            let ranked = sites.into_iter().map(|site| {
                let evidence = weigh(&site);
                let rarity = evidence
                    .steps
                    .filter(|_| has_choice)
                    .and_then(|steps| self.rarity(&site, steps));
                tracing::debug!("candidate of {}: {rarity:?} {evidence:?}", test.name);
                (Evidence { rarity, ..evidence }, site)
            });
            let mut ranked = ranked.collect_vec();
            ranked.sort_by_key(|(evidence, _)| std::cmp::Reverse(evidence.rank()));
            self.pass_rarity_to_callees(&mut ranked);
            Found {
                basis,
                ranked: ranked.into_iter().map(|(evidence, site)| (site, evidence)).collect(),
                others,
            }
        };
        let within_reach = |changed: &Changed| changed.within(&reach, site, located);

        if let Some(changed) = self.since_last_pass(test, site) {
            let is_near = |file: &&Site| reach.imports(file.path()) || is_setting(file);
            let others = changed.files.iter().filter(is_near).cloned().collect();
            return found(Basis::SincePass, within_reach(changed), others);
        }
        // With no pass on record the bug may be an old one, so there is less reason to blame an
        // edit that the test plainly does not use.
        let within_reach = |changed: &Changed| {
            let mut sites = within_reach(changed);
            sites.retain(|candidate| {
                let evidence = weigh(candidate);
                evidence.steps.is_some() || evidence.depth_in_trace.is_some() || !reach.is_closed()
            });
            sites
        };
        let uncommitted = self.uncommitted();
        if let Some(sites) = uncommitted.map(within_reach).filter(|sites| !sites.is_empty()) {
            return found(Basis::Uncommitted, sites, Vec::new());
        }
        // A new test is likelier to have found an old bug than one in the latest commits.
        let is_new_test = uncommitted.is_some_and(|changed| changed.has(site));
        let is_direct = |candidate: &Site| {
            let evidence = weigh(candidate);
            evidence.depth_in_trace.is_some() || evidence.steps.is_some_and(|steps| steps <= 1)
        };
        for changed in (0..RECENT_COMMITS).map_while(|back| self.commit(back)) {
            let mut sites = within_reach(changed);
            sites.retain(|candidate| !is_new_test || is_direct(candidate));
            if !sites.is_empty() {
                return found(Basis::RecentCommit, sites, Vec::new());
            }
        }
        match located.trace.last().filter(|_| located.in_product) {
            Some(deepest) => found(Basis::Trace, vec![deepest.clone()], Vec::new()),
            None => found(Basis::Called, calls::made_by(self.tree, site, located.line), Vec::new()),
        }
    }

    /// Where a test comes to one candidate through another, its nearness speaks for both alike, even
    /// if other tests come to the second by other ways.
    fn pass_rarity_to_callees(&self, ranked: &mut [(Evidence, Site)]) {
        for [caller, callee] in (0..ranked.len().min(MOST_CANDIDATES)).array_combinations() {
            let [(outer, from), (inner, to)] = [&ranked[caller], &ranked[callee]];
            let gap =
                inner.steps.zip(outer.steps).and_then(|(inner, outer)| inner.checked_sub(outer));
            if gap.is_some() && outer.rarity > inner.rarity {
                let mut reaches = self.from_candidates.borrow_mut();
                let reach =
                    reaches.entry(from.address()).or_insert_with(|| Reach::new(self.graph, from));
                if reach.steps_to(to) == gap {
                    ranked[callee].0.rarity = outer.rarity;
                }
            }
        }
    }

    /// The percentage of the other tests that are further than `steps` from a candidate. `None` if
    /// there are too few of them to say.
    fn rarity(&self, candidate: &Site, steps: usize) -> Option<u32> {
        let sample = || {
            let deadline = Instant::now() + SAMPLE_TIME;
            let tests = other_tests(self.tree, &self.failing).into_iter();
            tests
                .take_while(|_| Instant::now() < deadline)
                .map(|it| Reach::new(self.graph, &it))
                .collect()
        };
        let others =
            Some(self.others.get_or_init(sample)).filter(|all| all.len() >= LEAST_SAMPLE)?;
        let further = others
            .iter()
            .filter(|reach| reach.steps_to(candidate).is_none_or(|theirs| theirs > steps));
        Some((100 * further.count() / others.len()) as u32)
    }

    /// `None` if no run on record shows this test, as it is now, to have passed.
    fn since_last_pass(&self, test: &Test, site: &Site) -> Option<&Changed> {
        let context = self.tree.context;
        let details = FailureDetails {
            name: test.name.clone(),
            case: test.case.clone(),
            test_symbol: site.name(),
            ..FailureDetails::default()
        };
        let shows_it = |pass: &PassingRun| pass.shows(context, self.run, site.path(), &details);
        let (pass, changed) = self.passes.iter().find(|(pass, _)| shows_it(pass))?;
        changed.get_or_init(|| self.since(&pass.code)).as_ref().filter(|it| !it.has(site))
    }

    fn since(&self, baseline: &Baseline) -> Option<Changed> {
        let context = self.tree.context;
        let changes = match self.tree.commit {
            None => Changes::by_anyone_since(context, baseline),
            Some(tested) => {
                let passed = baseline.commit.as_deref().filter(|_| baseline.is_clean())?;
                Changes::between(context, context.root.git.as_ref()?, passed, tested)
            }
        };
        Some(Changed::new(self.tree, &changes.ok()?))
    }

    fn uncommitted(&self) -> Option<&Changed> {
        let head = || Baseline::at_head(self.tree.context).filter(|_| self.tree.commit.is_none());
        self.uncommitted.get_or_init(|| self.since(&head()?)).as_ref()
    }

    /// The changes of the commit that is `back` before the tested one. A first commit has none.
    fn commit(&self, back: usize) -> Option<&Changed> {
        let context = self.tree.context;
        let compare = || {
            let git = context.root.git.as_ref()?;
            let tested = self.tree.commit.or(context.head().commit.as_deref())?;
            let new = git.commit(&format!("{tested}~{back}"))?;
            let old = git.commit(&format!("{new}~"))?;
            Some(Changed::new(self.tree, &Changes::between(context, git, &old, &new).ok()?))
        };
        self.commits[back].get_or_init(compare).as_ref()
    }
}

fn is_setting(file: &Site) -> bool {
    Role::from_path(file.path()) == Role::Other
}

impl Changed {
    /// Each symbol is taken as the tested code has it.
    fn new(tree: &TestedCode, changes: &Changes) -> Self {
        let touched = changes.symbols("").into_iter().filter(|it| it.nature != Nature::Commented);
        let symbols = touched.filter_map(|touched| {
            let site = tree.site(&touched.source.path, Some(&touched.symbol.qualified))?;
            Some((site, touched.nature))
        });
        let files = changes.outside_symbols().filter_map(|path| tree.site(path, None));
        Self {
            symbols: symbols.collect(),
            files: files.take(MOST_CANDIDATES * 4).collect(),
            is_complete: changes.is_fully_compared(),
        }
    }

    /// Whether a test itself is new or edited.
    fn has(&self, test: &Site) -> bool {
        self.symbols.iter().any(|(site, _)| {
            test.holds(site) || (test.index.is_none() && site.path() == test.path())
        })
    }

    /// An edited symbol of the product need only be in a file that the test imports. One that is
    /// new, or is test code, must be used.
    fn within(&self, reach: &Reach, test: &Site, located: &Located) -> Vec<Site> {
        let is_candidate = |(site, nature): &&(Site, Nature)| {
            let is_used = reach.steps_to(site).is_some()
                || located.trace.iter().any(|frame| site.is_same(frame));
            let is_imported = self.is_complete
                && *nature == Nature::Edited
                && !site.is_test_code()
                && reach.imports(site.path());
            let is_own = test.holds(site)
                || site.holds(test)
                || (site.is_test_code() && (*nature == Nature::Added || test.index.is_none()));
            !is_own && (is_used || is_imported)
        };
        self.symbols.iter().filter(is_candidate).map(|(site, _)| site.clone()).collect()
    }
}
