//! Reports in JUnit XML, whichever runner wrote them.

use itertools::Itertools;
use roxmltree::Node;
use rustc_hash::FxHashMap;

use super::scan::{Block, has_extension, identifier, place};
use super::{
    Class, Problem, Reading, Test, csharp, go_test, googletest, java, javascript, libtest, phpunit,
    pytest, rspec, unknown, xml,
};

const FAULTS: &[&str] = &["failure", "error"];

pub fn read(lines: &[&str]) -> Option<Reading> {
    xml::read(lines, &["testsuites", "testsuite"], "testcase", read_report)
}

fn read_report(root: Node, reading: &mut Reading) {
    let known = reading.problems.len();
    let mut faults = 0;
    let mut groups: FxHashMap<_, usize> = FxHashMap::default();
    // A runner that tries a test again may list each try as a case of its own.
    let mut tries: Vec<Vec<Node>> = Vec::new();
    for case in xml::all(root, "testcase") {
        faults += case.children().filter(|it| FAULTS.contains(&it.tag_name().name())).count();
        let key = ["classname", "name", "file"].map(|name| case.attribute(name));
        let index = *groups.entry((case.parent().map(|it| it.id()), key)).or_insert(tries.len());
        tries.resize_with(tries.len().max(index + 1), Vec::new);
        tries[index].push(case);
    }
    for tries in &tries {
        read_test(tries, reading);
    }
    let named = reading.problems.len() - known;
    reading.add_tally(named + counted(root).saturating_sub(faults), named);
}

/// The failures and errors that the outermost suites say they hold.
fn counted(root: Node) -> usize {
    let outermost = xml::all(root, "testsuite")
        .filter(|suite| !suite.parent().is_some_and(|outer| outer.has_tag_name("testsuite")));
    outermost.map(|suite| xml::number(suite, "failures") + xml::number(suite, "errors")).sum()
}

fn read_test(tries: &[Node], reading: &mut Reading) {
    let test = test(tries[0]);
    let is_skipped = |case: &Node| {
        xml::child(*case, &["skipped"]).is_some()
            || (fault(*case).is_none()
                && matches!(case.attribute("status"), Some("notrun" | "disabled" | "skipped")))
    };
    let ran = tries.iter().filter(|case| !is_skipped(case)).collect_vec();
    let Some(last) = ran.last() else {
        reading.add_counts(0, 1);
        reading.skipped.push(test);
        return;
    };
    let faults = ran.iter().filter_map(|case| fault(**case)).collect_vec();
    let has_passed =
        faults.is_empty() || (fault(**last).is_none() && faults.len() + 1 == ran.len());
    reading.add_counts(1, 0);
    reading.add_verdict(has_passed);
    // Surefire keeps the tries of a flaky test in one case.
    let fault = faults.last().copied();
    let problem =
        fault.or_else(|| xml::child(**last, &["flakyFailure", "flakyError"])).map(failure);
    match problem {
        Some(problem) if problem.class == Class::Compile => reading.problems.push(problem),
        Some(problem) if !has_passed => reading.problems.push(problem.in_test(test)),
        _ => {
            reading.flaky.extend(problem.map(|problem| problem.in_test(test.clone())));
            reading.passed.push(test);
        }
    }
}

/// PHPUnit reports a test that asserts nothing as an error, though the run passes.
fn fault<'a, 'b>(case: Node<'a, 'b>) -> Option<Node<'a, 'b>> {
    let is_risky = |fault: &Node| fault.attribute("type").is_some_and(|it| it.contains("\\Risky"));
    xml::child(case, FAULTS).filter(|fault| !is_risky(fault))
}

fn test(case: Node) -> Test {
    let class = case.attribute("classname").unwrap_or("");
    let name = case.attribute("name").filter(|name| !name.is_empty()).unwrap_or(class);
    let file = case.attribute("file");
    let is_script = has_extension(class, javascript::EXTENSIONS);
    let is_subtest = identifier(name).is_some_and(|(_, rest)| rest.starts_with('/'));
    let test = if class == "test" {
        // node gives every case this class, and nests suites instead.
        let suites = case.ancestors().filter(|node| node.has_tag_name("testsuite"));
        let suites: Vec<&str> = suites.filter_map(|suite| suite.attribute("name")).collect();
        Test::new(None, suites.into_iter().rev().chain([name]), "")
    } else if is_script {
        Test::new(Some(class), name.split(" > ").flat_map(|part| part.split(" › ")), "")
    } else if case.has_attribute("result") && case.has_attribute("status") {
        googletest::test(&format!("{class}.{name}"))
    } else if is_subtest && !class.contains(' ') {
        go_test::test(Some(class), name)
    } else if class.contains('/') {
        Test::new(None, [class].into_iter().chain(name.split(" > ")), "")
    } else if name.contains(" with data set ") {
        phpunit::test(&format!("{}::{name}", class.replace('.', "\\")))
    } else {
        java::test(class, name.strip_prefix(&format!("{class}.")).unwrap_or(name))
    };
    Test { file: file.map(|it| it.replace('\\', "/")).or(test.file), ..test }
}

fn failure(fault: Node) -> Problem {
    let text = xml::text(xml::child(fault, &["stackTrace"]).unwrap_or(fault));
    let body: Vec<&str> = text.trim().lines().map(str::trim_end).collect();
    let mut problem = by_language(&body);
    let message = fault.attribute("message").map(xml::plain).unwrap_or_default();
    if message == "collection failure" {
        problem.class = Class::Compile;
    } else if problem.message.is_empty() {
        // Mocha has the message and a diff above the error's own text.
        let restates =
            |line: &&str| line.contains("Error") && line.ends_with(&format!(": {}", body[0]));
        problem = javascript::error(&body[body.iter().position(restates).unwrap_or(0)..]);
        if problem.frames.is_empty() {
            problem.frames = unknown::frames(body.iter().rev().copied());
            // go-junit-report and gotestsum give every failure the same word.
            if !message.is_empty() && (message != "Failed" || body.is_empty()) {
                problem.message = message.into_owned();
            }
        }
    }
    if problem.message.is_empty() {
        problem.message = fault.attribute("type").unwrap_or_default().to_owned();
    }
    problem
}

/// The body is in the style of the runner that wrote it. It has no message if that is unknown.
fn by_language(body: &[&str]) -> Problem {
    let [heading, below @ ..] = body else { return Problem::default() };
    let whole = |lines| Block { lines, is_cut: false };
    let has = |is_sign: fn(&str) -> bool| body.iter().any(|line| is_sign(line));
    if has(java::is_call) {
        java::exception(heading, whole(below))
    } else if has(|line| csharp::frame(line).is_some()) {
        csharp::failure(whole(body))
    } else if heading.contains("::") && has(|line| phpunit::frame(line).is_some()) {
        phpunit::report(whole(below))
    } else if heading.starts_with("Failure/Error:") {
        rspec::report(whole(body))
    } else if let Some(problem) = libtest::panic(whole(body)).or_else(|| go_test::error(body)) {
        problem
    } else if *heading == "unknown file" || place(heading).is_some_and(|it| it.1.is_empty()) {
        googletest::report(heading, whole(below))
    } else if let Some(cause) = body.iter().position(|line| line.starts_with("  cause: ")) {
        // node wraps the error that the test threw.
        let problem = javascript::error(&body[cause..]);
        Problem { message: problem.message.trim_start_matches("cause: ").to_owned(), ..problem }
    } else if heading.contains(" › ") && !below.is_empty() {
        // Playwright repeats the test's title.
        javascript::error(below)
    } else {
        pytest::report(body)
    }
}
