//! The failures that one run shows, ready to be stored.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::locate::{Located, locate};
use super::signature;
use super::tested_code::{Site, TestedCode, source_at};
use crate::base::{redact, text};
use crate::commands::output;
use crate::commands::output::Problem;
use crate::commands::run::Run;
use crate::store::{Class, FailureDetails, Kind, MOST_ANCHORS, Occurrence};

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

/// Each failure's id and occurrence. `dirty` says whether the code differed from its commit.
pub fn occurrences(
    tree: &TestedCode,
    run: &Run,
    problems: &[Problem],
    dirty: bool,
) -> Vec<(String, Occurrence)> {
    let folder = run.place();
    let keys: Vec<String> = problems.iter().map(|problem| cause_key(&problem.message)).collect();
    let mut crowds: FxHashMap<&str, usize> = FxHashMap::default();
    for (key, _) in keys.iter().zip(problems).filter(|(_, problem)| problem.test.is_some()) {
        *crowds.entry(key).or_default() += 1;
    }
    let mut found: Vec<(String, Occurrence)> = Vec::new();
    let mut merged = Vec::new();
    for (problem, key) in problems.iter().zip(&keys) {
        if found.len() == MOST_FAILURES || merged.contains(&key) {
            continue;
        }
        let mut located = locate(tree, &folder, problem);
        let crowd = crowds.get(key.as_str()).copied().unwrap_or(0);
        let is_shared_fault =
            crowd >= CROWD && !located.in_product && is_from_set_up(problem, &located);
        let is_perhaps = !is_assertion(&problem.message)
            && PERHAPS_OUTSIDE.iter().any(|phrase| problem.message.contains(phrase));
        let outside = (crowd >= 2 && (outside_cause(&problem.message).is_some() || is_perhaps))
            || is_shared_fault;
        if outside {
            merged.push(key);
            located = Located::default();
        }
        let (id, mut occurrence) = describe(tree, run, problem, &located, outside.then_some(crowd));
        if let Some(details) = &mut occurrence.failure {
            details.uncommitted = dirty;
            details.committed_test =
                located.test.as_ref().is_some_and(|test| was_committed(tree, test, dirty));
        }
        if found.iter().all(|(seen, _)| *seen != id) {
            found.push((id, occurrence));
        }
    }
    found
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

fn is_from_set_up(problem: &Problem, located: &Located) -> bool {
    let message = problem.message.to_lowercase();
    let is_exception = message
        .split(':')
        .next()
        .is_some_and(|kind| kind.ends_with("error") || kind.ends_with("exception"));
    is_exception && !is_assertion(&message) && located.culprits.iter().all(Site::is_test_code)
}

fn describe(
    tree: &TestedCode,
    run: &Run,
    problem: &Problem,
    located: &Located,
    crowd: Option<usize>,
) -> (String, Occurrence) {
    let class = match problem.class {
        _ if crowd.is_some() => Class::Outside,
        output::Class::Test => Class::Test,
        output::Class::Compile => Class::Compile,
        output::Class::Lint => Class::Lint,
        output::Class::Crash => Class::Crash,
    };
    let test = problem.test.clone().filter(|_| crowd.is_none()).unwrap_or_default();
    let (first, others) = located.culprits.split_at(located.culprits.len().min(1));
    let sites: Vec<&Site> =
        first.iter().chain(&located.test).chain(others).take(MOST_ANCHORS).collect();
    let name_of =
        |site: &Site| site.symbol().map(|symbol| symbol.qualified.clone()).unwrap_or_default();
    let root = format!("{}/", tree.context.root.path.display());
    let summary = text::line(&redact::text(&problem.message).replace(&root, ""), SUMMARY_BYTES);

    // A test is itself wherever the fault lies; any other failure is known by where it lies.
    let (place, subject) = match (located.test.as_ref().or(first.first()), class) {
        (Some(site), _) if site.index.is_some() || class != Class::Test => {
            (site.path().to_string(), name_of(site))
        }
        (Some(site), _) => (site.path().to_string(), test.scope.join(" ")),
        (None, Class::Test) => (run.place().to_string(), test.scope.join(" ")),
        (None, Class::Outside) => (run.place().to_string(), String::new()),
        (None, _) => (run.folder.to_string(), run.command.clone()),
    };
    let cause = outside_cause(&summary).filter(|_| crowd.is_some()).unwrap_or(&summary);
    let id = signature::failure_id_of(&[&place, &subject, &test.name, &test.case], cause);
    let detail = match (crowd, &located.test) {
        (Some(crowd), _) => format!("{crowd} tests failed this way"),
        (None, Some(site)) => format!("in {}{} ({})", test.name, test.case, site.path()),
        (None, None) if class == Class::Test => format!("in {}{}", test.name, test.case),
        (None, None) => String::new(),
    };
    let details = FailureDetails {
        class,
        tool: problem.tool.into(),
        program: run.main_step().map(|step| step.program.clone()).unwrap_or_default(),
        message: signature::message_key(&summary),
        test_file: located.test.as_ref().map(|site| site.path().clone()),
        test_symbol: located.test.as_ref().map(name_of).unwrap_or_default(),
        name: test.name,
        case: test.case,
        scope: test.scope,
        ran: run.reading.ran.unwrap_or(0),
        left_out: run.reading.left_out,
        ..FailureDetails::default()
    };
    let occurrence = Occurrence {
        kind: Kind::Failure,
        summary,
        detail,
        files: sites.iter().map(|site| site.path().clone()).unique().collect_vec(),
        folder: run.folder.clone(),
        commands: vec![run.command.clone()],
        anchors: sites.iter().map(|site| tree.anchor(site)).collect(),
        failure: Some(details),
        ..Occurrence::default()
    };
    (id, occurrence)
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
