//! The table of readers, and combining what they find in one output.

use memchr::memmem;
use rustc_hash::{FxHashMap, FxHashSet};

use super::reading::{Problem, Reading, Test};
use super::scan::GAP;
use super::{
    clean, crash, eslint, gap, gcc, go_build, go_test, gradle, javac, jest, junit, libtest, maven,
    mypy, nextest, node_spec, node_tap, pytest, ruff, rustc, sarif, tsc, unittest, vitest,
};

/// The tool's name, clues of which one must be in the output, and the function that reads its
/// lines. That gives `None` if the output is not its tool's after all.
type Reader = (&'static str, &'static [&'static str], fn(&[&str]) -> Option<Reading>);

/// Compilers and linters come before test runners, as they do in a build.
const READERS: &[Reader] = &[
    ("rustc", &["--> ", ": error", "Finished "], rustc::read),
    ("gcc", &["error: ", "undefined reference"], gcc::read),
    ("javac", &[".java:"], javac::read),
    ("go build", &[".go:"], go_build::read),
    ("tsc", &["error TS"], tsc::read),
    ("mypy", &[": error: ", "Success: no issues"], mypy::read),
    ("ruff", &["Found ", "All checks passed!"], ruff::read),
    ("eslint", &[" problem"], eslint::read),
    ("cargo test", &["running ", "test result: ", " ... FAILED"], libtest::read),
    ("nextest", &[" across ", "Summary [", " FAIL ["], nextest::read),
    (
        "pytest",
        &[" in ", "test session starts", ".py::", "= FAILURES =", "= ERRORS ="],
        pytest::read,
    ),
    ("unittest", &["Ran ", "FAIL: ", "ERROR: "], unittest::read),
    ("jest", &["Test Suites: ", "  ● "], jest::read),
    ("vitest", &["Test Files ", "⎯⎯"], vitest::read),
    ("node:test", &["ℹ fail ", "✖ "], node_spec::read),
    ("node:test", &["duration_ms"], node_tap::read),
    ("go test", &["ok  \t", "FAIL\t", "--- FAIL: ", "=== RUN "], go_test::read),
    ("maven", &["] BUILD ", "Tests run: ", " <<< "], maven::read),
    ("gradle", &["BUILD SUCCESSFUL in ", "BUILD FAILED in ", "> Task :"], gradle::read),
    ("junit", &["<testsuite"], junit::read),
    ("sarif", &["\"runs\""], sarif::read),
];

/// Asked only where no test ran and nothing else is wrong, since tests print and log stack traces.
const CRASH_READERS: &[Reader] = &[
    ("python", &["  File \""], crash::python),
    ("rust", &[" panicked at "], crash::rust),
    ("go", &["goroutine "], crash::go),
    ("node", &["Node.js v"], crash::node),
    ("java", &["Exception in thread "], crash::java),
];

/// Runs every reader whose clue is in the output, and adds up what they find.
pub fn read(output: &str) -> Reading {
    let text = clean::clean(output);
    let lines = gap::lines(&text);
    let mut total = Reading::default();
    if is_markdown(&lines) {
        return total;
    }
    run_readers(READERS, &text, &lines, &mut total);
    if total.problems.is_empty() && total.ran.is_none() && total.groups.is_empty() {
        run_readers(CRASH_READERS, &text, &lines, &mut total);
    }
    drop_repeats(&mut total);
    if total.interrupted {
        total.succeeded = None;
    } else if !total.problems.is_empty() {
        total.succeeded = Some(false);
    } else if total.stopped_early || lines.iter().any(|line| clean::is_wrapper_failure(line)) {
        // One step passed, which says nothing for the step that did not finish.
        total.succeeded = total.succeeded.filter(|succeeded| !succeeded);
    }
    if total.is_cut || lines.contains(&GAP) {
        total.mark_cut();
    } else if total.has_unread {
        total.drop_fragments();
    }
    total
}

/// A page may quote a tool's output word for word.
fn is_markdown(lines: &[&str]) -> bool {
    lines.first().is_some_and(|line| line.starts_with("# "))
        && lines.iter().any(|line| line.starts_with("```"))
}

fn run_readers(readers: &[Reader], text: &str, lines: &[&str], total: &mut Reading) {
    for (tool, clues, read) in readers {
        if clues.iter().any(|clue| memmem::find(text.as_bytes(), clue.as_bytes()).is_some())
            && let Some(reading) = read(lines)
        {
            add(total, tool, reading);
        }
    }
}

fn add(total: &mut Reading, tool: &'static str, part: Reading) {
    let has_tests = |reading: &Reading| {
        reading.ran.is_some() || !reading.groups.is_empty() || !reading.passed.is_empty()
    };
    if has_tests(&part) {
        total.lists_passes = part.lists_passes && (total.lists_passes || !has_tests(total));
    }
    total.has_unread |= part.has_unread || (part.tallies == 0 && has_failing_test(&part));
    if !total.tools.contains(&tool) {
        total.tools.push(tool);
    }
    total
        .problems
        .extend(part.problems.into_iter().map(|found| Problem { tool, ..found }.truncated()));
    total.passed.extend(part.passed);
    total.skipped.extend(part.skipped);
    total.groups.extend(part.groups);
    if let Some(ran) = part.ran {
        total.add_counts(ran, 0);
    }
    total.left_out += part.left_out;
    total.failed += part.failed;
    total.tallies += part.tallies;
    total.is_cut |= part.is_cut;
    total.stopped_early |= part.stopped_early;
    total.interrupted |= part.interrupted;
    if let Some(succeeded) = part.succeeded {
        total.add_verdict(succeeded);
    }
}

fn has_failing_test(reading: &Reading) -> bool {
    reading.problems.iter().any(|problem| problem.test.is_some())
}

/// Tools repeat their failures in a summary, and compile one file for several targets.
fn drop_repeats(total: &mut Reading) {
    let mut seen = FxHashSet::default();
    total.problems.retain(|problem| {
        let place = problem.frames.last().map(|frame| (frame.path.clone(), frame.line));
        seen.insert((problem.test.clone(), problem.message.clone(), place))
    });
    // A cut may have shortened one report of a test, and left its repetition whole.
    let whole = total.problems.iter().filter(|problem| !problem.is_cut);
    let whole: FxHashMap<Test, String> = whole
        .filter_map(|problem| Some((problem.test.clone()?, problem.message.clone())))
        .collect();
    total.problems.retain(|problem| {
        let fuller = problem.test.as_ref().and_then(|test| whole.get(test));
        !problem.is_cut || !fuller.is_some_and(|message| problem.may_be(message))
    });
    let mut seen = FxHashSet::default();
    total.groups.retain(|group| seen.insert(group.clone()));
    // Where two tests share a name, the one that passes must not hide the one that fails.
    let failed: FxHashSet<&Test> =
        total.problems.iter().flat_map(|problem| &problem.test).collect();
    total.passed.retain(|test| !failed.contains(test));
}
