//! The failures that one run shows, ready to be stored.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::locate::{Located, locate};
use super::suspects::Blame;
use super::tested_code::{Site, TestedCode, source_at};
use super::{calls, signature};
use crate::base::{hash, path, redact, text};
use crate::commands::output;
use crate::commands::output::{Problem, Test};
use crate::commands::run::Run;
use crate::store::{Class, FailureDetails, Kind, MOST_ANCHORS, Occurrence, Record, Watched};

/// How tools say that a name is not in scope.
const UNKNOWN_NAME: &[&str] =
    &["not defined", "undefined", "undeclared", "cannot find", "unresolved", "not declared"];
/// Past this, a run says "much is broken" and no more.
const MOST_FAILURES: usize = 20;
const SUMMARY_BYTES: usize = 500;
/// What a stopped service, a full disk or a missing network says.
const OUTSIDE_CAUSES: &[&str] = &[
    "connection refused",
    "connectionrefused",
    "econnrefused",
    "could not connect",
    "cannot connect",
    "can't connect",
    "unable to connect",
    "failed to connect",
    "connection reset",
    "connection timed out",
    "service unavailable",
    "unreachable host",
    "network is unreachable",
    "name resolution",
    "getaddrinfo",
    "enotfound",
    "no such host",
    "name or service not known",
    "no space left",
    "too many open files",
    "address already in use",
    "unable to open database",
];
/// These may as well be said of the product's own objects, so the whole message must be the same.
const PERHAPS_OUTSIDE: &[&str] = &["is not running", "is down", "is unavailable", "is stopped"];
/// So many tests with one error that is no assertion, and none of it in the product, share a cause.
const CROWD: usize = 5;

/// One failure of a run, with all that has been found out about it.
pub struct Failure<'a> {
    pub problem: &'a Problem,
    /// Its message as it is stored.
    pub summary: String,
    pub located: Located,
    /// How many tests it stands for, if they all failed for one cause outside the repository.
    crowd: Option<usize>,
    pub blame: Blame,
    /// The records of the same test.
    pub known: Vec<Record>,
    /// The record that it is another occurrence of, if that was found by its test.
    pub joins: Option<Record>,
    pub incident: String,
    pub is_side_effect: bool,
}

impl Failure<'_> {
    pub fn test(&self) -> Option<&Test> {
        self.problem.test.as_ref().filter(|_| self.crowd.is_none())
    }

    /// Equal for the failures of one test or place, in whichever format a run is read.
    pub fn subject(&self) -> u64 {
        let site = self.located.test.as_ref().or(self.located.trace.last());
        let name = self.test().map_or("", |test| &test.name);
        let is_exact = site.is_some_and(|site| site.index.is_some());
        hash::chain(
            hash::digest(site.map(Site::address).unwrap_or_default()),
            if is_exact { "" } else { name },
        )
    }

    pub fn class(&self) -> Class {
        match self.problem.class {
            _ if self.crowd.is_some() => Class::Outside,
            output::Class::Test => Class::Test,
            output::Class::Compile => Class::Compile,
            output::Class::Lint => Class::Lint,
            output::Class::Crash => Class::Crash,
        }
    }
}

/// Locates the problems of a run, and makes one failure of those with one outside cause.
pub fn failures<'a>(tree: &TestedCode, run: &Run, problems: &'a [Problem]) -> Vec<Failure<'a>> {
    let folder = run.place();
    let root = path::slashed(&tree.context.root.path) + "/";
    let keys: Vec<String> = problems.iter().map(|problem| cause_key(&problem.message)).collect();
    let mut crowds: FxHashMap<&str, usize> = FxHashMap::default();
    for (key, _) in keys.iter().zip(problems).filter(|(_, problem)| problem.test.is_some()) {
        *crowds.entry(key).or_default() += 1;
    }
    let mut found = Vec::new();
    let mut merged = Vec::new();
    // Of too many failures, a linter's matter least.
    let is_minor = |(problem, _): &(&Problem, _)| problem.class == output::Class::Lint;
    // A test that is run many times, as in a matrix, must not use up the room of the others.
    let mut seen = Vec::new();
    for (problem, key) in problems.iter().zip(&keys).sorted_by_key(is_minor) {
        if found.len() == MOST_FAILURES || merged.contains(&key) {
            continue;
        }
        if problem.test.is_some() && seen.contains(&(&problem.test, key)) {
            continue;
        }
        seen.push((&problem.test, key));
        let mut located = locate(tree, &folder, problem);
        if located.test.as_ref().is_some_and(is_meant_to_fail) {
            continue;
        }
        let crowd = crowds.get(key.as_str()).copied().unwrap_or(0);
        let is_shared_fault = crowd >= CROWD && is_from_set_up(tree, problem, &located);
        let is_perhaps = !is_assertion(&problem.message)
            && PERHAPS_OUTSIDE.iter().any(|phrase| problem.message.contains(phrase));
        let outside = (crowd >= 2 && (outside_cause(&problem.message).is_some() || is_perhaps))
            || is_shared_fault;
        if outside {
            merged.push(key);
            // A fault in a fixture or a helper lies there, and not in any one test.
            let trace = std::mem::take(&mut located.trace);
            let is_in_code =
                is_shared_fault && !is_perhaps && outside_cause(&problem.message).is_none();
            located = Located {
                trace: if is_in_code { trace } else { Vec::new() },
                ..Located::default()
            };
        }
        found.push(Failure {
            problem,
            summary: text::line(&redact::text(&problem.message).replace(&root, ""), SUMMARY_BYTES),
            located,
            crowd: outside.then_some(crowd),
            blame: Blame::default(),
            known: Vec::new(),
            joins: None,
            incident: String::new(),
            is_side_effect: false,
        });
    }
    found
}

/// Catch2 reports such a test like any other, and only counts it apart.
fn is_meant_to_fail(test: &Site) -> bool {
    let head = test.text().split('{').next().filter(|_| test.index.is_some()).unwrap_or_default();
    head.contains("[!mayfail]") || head.contains("[!shouldfail]")
}

fn outside_cause(message: &str) -> Option<&'static str> {
    let message = message.to_lowercase();
    OUTSIDE_CAUSES.iter().copied().find(|cause| message.contains(cause) && !is_assertion(&message))
}

fn is_assertion(message: &str) -> bool {
    let message = message.to_lowercase();
    message.starts_with("assert")
        || message.contains("expect(")
        || message.contains("assertionfailed")
}

/// Each test may name its own URL or table, so an outside cause is known by its phrase alone.
fn cause_key(message: &str) -> String {
    outside_cause(message).map_or_else(|| signature::message_key(message), Into::into)
}

/// Whether an exception came before any of the product's code ran.
fn is_from_set_up(tree: &TestedCode, problem: &Problem, located: &Located) -> bool {
    let message = problem.message.to_lowercase();
    let is_exception = message
        .split(':')
        .next()
        .is_some_and(|kind| kind.ends_with("error") || kind.ends_with("exception"));
    let calls_product = |test: &Site| !calls::made_by(tree, test, located.line).is_empty();
    is_exception
        && !is_assertion(&message)
        && !problem.is_cut
        && !located.in_product
        && (located.test.is_some() || !located.trace.is_empty())
        && !located.test.as_ref().is_some_and(calls_product)
}

/// A failure's id and occurrence. `dirty` says whether the code differed from its commit.
pub fn occurrence(
    tree: &TestedCode,
    run: &Run,
    failure: &Failure,
    dirty: bool,
) -> (String, Occurrence) {
    let Failure { problem, located, blame, crowd, joins, .. } = failure;
    let class = failure.class();
    let test = failure.test().cloned().unwrap_or_default();
    // With no candidate, what the test calls is where people will look for the failure.
    let unblamed =
        located.test.as_ref().filter(|_| blame.candidates.is_empty() && !located.in_product);
    let called = unblamed.map(|test| calls::made_by(tree, test, located.line)).unwrap_or_default();
    let sites = blame.suspect.iter().chain(&located.test).chain(&blame.candidates);
    let sites = sites.chain(located.trace.last()).chain(&called).unique_by(|site| site.address());
    let sites = sites.take(MOST_ANCHORS).collect_vec();
    let fuller = joins.as_ref().filter(|_| problem.is_cut).map(|record| &record.latest);
    let summary = fuller.map_or(&failure.summary, |known| &known.summary).clone();
    let detail = match (crowd, &located.test) {
        (Some(crowd), _) => format!("{crowd} tests failed this way"),
        (None, Some(site)) => format!("in {}{} ({})", test.name, test.case, site.path()),
        (None, None) if class == Class::Test => format!("in {}{}", test.name, test.case),
        (None, None) => String::new(),
    };
    let reading = &run.reading;
    let details = FailureDetails {
        class,
        tool: problem.tool.into(),
        program: run
            .main_step()
            .map(|step| step.program.clone())
            .or(reading.analyser.clone())
            .unwrap_or_default(),
        message: signature::message_key(&summary),
        test_file: located.test.as_ref().map(|site| site.path().clone()),
        test_symbol: located.test.as_ref().map(Site::name).unwrap_or_default(),
        name: test.name,
        case: test.case,
        scope: test.scope,
        ran: reading.ran.unwrap_or(0),
        left_out: reading.left_out,
        uncommitted: dirty,
        committed_test: located.test.as_ref().is_some_and(|test| was_committed(tree, test, dirty)),
        incident: failure.incident.clone(),
        suspect: blame.suspect.as_ref().map(Site::address).unwrap_or_default(),
        candidates: blame.candidates.iter().map(Site::address).collect(),
        basis: blame.basis,
        watched: watched(failure),
        is_side_effect: failure.is_side_effect && dirty,
        predates_fix: failure.joins.as_ref().is_some_and(|known| {
            let commit = &known.fix_details.commit;
            tree.commit.is_none() && !commit.is_empty() && !tree.context.has_commit(commit)
        }),
        is_cut: fuller.map_or(problem.is_cut, |it| it.failure.as_ref().is_some_and(|it| it.is_cut)),
        is_partial: class == Class::Test
            && (reading.problems.len() > MOST_FAILURES
                || reading.failed > reading.problems.len()
                || (reading.failed == 0 && reading.is_cut)),
        submodules: String::new(),
    };
    let occurrence = Occurrence {
        kind: Kind::Failure,
        summary,
        detail,
        files: sites
            .iter()
            .sorted_by_key(|site| site.is_test_code())
            .map(|site| site.path().clone())
            .unique()
            .collect_vec(),
        folder: run.folder.clone(),
        commands: Vec::from_iter(Some(run.command.clone()).filter(|line| !line.is_empty())),
        anchors: sites.iter().map(|site| tree.anchor(site)).collect(),
        failure: Some(details),
        ..Occurrence::default()
    };
    (joins.as_ref().map_or_else(|| id_of(run, failure), |known| known.id.clone()), occurrence)
}

/// A test is itself wherever the fault lies. Any other failure is known by where it lies.
fn id_of(run: &Run, failure: &Failure) -> String {
    let Failure { located, summary, crowd, .. } = failure;
    let class = failure.class();
    let test = failure.test().cloned().unwrap_or_default();
    let (place, subject) = match (located.test.as_ref().or(located.trace.last()), class) {
        (Some(site), _) if site.index.is_some() || class != Class::Test => {
            (site.path().to_string(), site.name())
        }
        (Some(site), _) => (site.path().to_string(), test.scope.join(" ")),
        (None, Class::Test) => (run.place().to_string(), test.scope.join(" ")),
        (None, Class::Outside) => (run.place().to_string(), String::new()),
        (None, _) => (run.folder.to_string(), run.command.clone()),
    };
    let cause = outside_cause(summary).filter(|_| crowd.is_some()).unwrap_or(summary);
    signature::failure_id_of(&[&place, &subject, &test.name, &test.case], cause)
}

/// What the suspect uses. A name that is not found may also be mended by an import in its file.
fn watched(failure: &Failure) -> Vec<Watched> {
    let summary = failure.summary.to_lowercase();
    let is_unknown_name = UNKNOWN_NAME.iter().any(|words| summary.contains(words));
    let file = failure.blame.suspect.as_ref().filter(|_| is_unknown_name).map(|site| Watched {
        path: site.path().clone(),
        symbol: String::new(),
        body: hash::hex(site.source.outline.rest.code),
    });
    failure.blame.callees.iter().cloned().chain(file).collect()
}

/// Whether the test stood as it is before the code that failed it: in `HEAD` under edits, or in the
/// commit before a clean one. If not, this is the first red of a new test.
fn was_committed(tree: &TestedCode, test: &Site, dirty: bool) -> bool {
    let tested = tree.commit.or(tree.context.head().commit.as_deref());
    let Some((git, tested)) = tree.context.root.git.as_ref().zip(tested) else { return false };
    let parent = (!dirty).then(|| git.commit(&format!("{tested}^"))).flatten();
    let Some(before) = source_at(git, parent.as_deref().unwrap_or(tested), test.path()) else {
        return false;
    };
    match test.symbol() {
        Some(symbol) => before.outline.named(&symbol.qualified).any(|old| old.body == symbol.body),
        None => before.outline.body == test.source.outline.body,
    }
}
