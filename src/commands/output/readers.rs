//! The table of readers, and combining what they find in one output.

use memchr::memmem;
use rustc_hash::{FxHashMap, FxHashSet};

use super::reading::{Problem, Reading, Test};
use super::scan::GAP;
use super::spans::Spans;
use super::{
    bun, catch2, clean, crash, ctest, doctest, dotnet_build, dotnet_test, eslint, flake8, gap, gcc,
    go_build, go_test, golangci_lint, googletest, gradle, javac, jest, junit, kotlinc, libtest,
    maven, minitest, mocha, mypy, nextest, node_spec, node_tap, nunit, phpunit, playwright,
    pyright, pytest, rspec, ruff, rustc, sarif, service, swift_testing, swiftc, trx, tsc, unittest,
    vitest, windows, xctest, xml, xunit,
};

/// The tool's name, clues of which one must be in the output, and the function that reads its
/// lines. That gives `None` if the output is not its tool's after all.
type Reader = (&'static str, &'static [&'static str], fn(&[&str]) -> Option<Reading>);

/// Compilers and linters. They come before test runners, as they do in a build.
const BUILD_READERS: &[Reader] = &[
    ("rustc", &["--> ", ": error", "Finished "], rustc::read),
    ("gcc", &["error: ", "undefined reference"], gcc::read),
    ("javac", &[".java:"], javac::read),
    ("go build", &[".go:"], go_build::read),
    ("golangci-lint", &[".go:", "0 issues."], golangci_lint::read),
    ("kotlinc", &[".kt:", ".kts:"], kotlinc::read),
    ("swiftc", &[".swift:"], swiftc::read),
    ("dotnet build", &[": error ", ": fatal error ", "Build succeeded"], dotnet_build::read),
    ("tsc", &["error TS"], tsc::read),
    ("mypy", &[": error: ", "Success: no issues"], mypy::read),
    ("pyright", &[" - error: ", " errors, "], pyright::read),
    ("flake8", &[".py:"], flake8::read),
    ("ruff", &["Found ", "All checks passed!"], ruff::read),
    ("eslint", &[" problem"], eslint::read),
];

const TEST_READERS: &[Reader] = &[
    ("cargo test", &["running ", "test result: ", " ... FAILED"], libtest::read),
    ("nextest", &[" across ", "Summary [", " FAIL ["], nextest::read),
    (
        "pytest",
        &[" in ", "test session starts", ".py::", "= FAILURES =", "= ERRORS ="],
        pytest::read,
    ),
    ("unittest", &["Ran ", "FAIL: ", "ERROR: "], unittest::read),
    ("doctest", &["Failed example:", "***Test Failed***", "Test passed."], doctest::read),
    ("jest", &["Test Suites: ", "  ● "], jest::read),
    ("vitest", &["Test Files ", "⎯⎯"], vitest::read),
    ("node:test", &["ℹ fail ", "✖ "], node_spec::read),
    ("node:test", &["duration_ms"], node_tap::read),
    ("mocha", &[" passing ("], mocha::read),
    ("playwright", &[" worker", " › ", " passed ("], playwright::read),
    ("bun", &["bun test v", "(fail) ", " across "], bun::read),
    ("go test", &["ok  ", "FAIL\t", "FAIL  ", "--- FAIL: ", "=== RUN "], go_test::read),
    ("maven", &["] BUILD ", "Tests run: ", " <<< "], maven::read),
    ("gradle", &["BUILD SUCCESSFUL", "BUILD FAILED", " FAILED"], gradle::read),
    ("rspec", &[" example", "Failure/Error:", "rspec ./"], rspec::read),
    ("minitest", &[" assertions, ", "#test_"], minitest::read),
    ("phpunit", &[", Assertions: ", "OK (", "There w"], phpunit::read),
    (
        "dotnet test",
        &["!  - ", "! - ", "Test summary: ", "Test Run ", "  Error Message:"],
        dotnet_test::read,
    ),
    ("googletest", &["[==========]", "[ RUN      ]", "[  FAILED  ]"], googletest::read),
    ("catch2", &["test cases: ", "All tests passed (", ": FAILED:"], catch2::read),
    ("ctest", &["% tests passed", "Test #", "Test  ", "tests FAILED:"], ctest::read),
    ("xctest", &["Test Case '", "Test case '", "Test Suite '"], xctest::read),
    ("swift testing", &[" Test run with ", " failed after "], swift_testing::read),
];

/// A report may also be part of a log, after `cat`.
const REPORT_READERS: &[Reader] = &[
    ("junit", &["<testsuite"], junit::read),
    ("trx", &["<TestRun"], trx::read),
    ("nunit", &["<test-run", "<test-results"], nunit::read),
    ("xunit", &["<assembl"], xunit::read),
    ("sarif", &["\"runs\""], sarif::read),
];

/// Asked only where no test ran and nothing else is wrong, since tests print and log stack traces.
const CRASH_READERS: &[Reader] = &[
    ("python", &["  File \""], crash::python),
    ("rust", &[" panicked at "], crash::rust),
    ("go", &["goroutine "], crash::go),
    ("ruby", &[":in "], crash::ruby),
    ("node", &["Node.js v"], crash::node),
    ("java", &["Exception in thread "], crash::java),
];

/// Runs every reader whose clue is in the output, and adds up what they find.
pub fn read(output: &str) -> Reading {
    if let Some(report) = read_report(output) {
        return report;
    }
    let text = clean::clean(output);
    let lines = gap::lines(&text);
    let mut total = Reading::default();
    if is_markdown(&lines) {
        return total;
    }
    let spans = Spans::new(&lines);
    run_readers(REPORT_READERS, &text, &lines, &spans, &mut total);
    // What tests printed is in their report too.
    let outside =
        if total.tools.is_empty() { lines[..].into() } else { xml::without_reports(&lines) };
    // A step that passed may have listed errors, as `flake8 --exit-zero` does.
    let unpassed = service::without_passed_steps(&outside);
    run_readers(BUILD_READERS, &text, &unpassed, &spans, &mut total);
    run_readers(TEST_READERS, &text, &outside, &spans, &mut total);
    if total.problems.is_empty() && total.ran.is_none() && total.groups.is_empty() {
        run_readers(CRASH_READERS, &text, &unpassed, &spans, &mut total);
    }
    conclude(total, &lines)
}

/// Reads a text that is a report and nothing else. No terminal or wrapper has been at it, so its
/// carriage returns and the like are its own.
pub fn read_report(text: &str) -> Option<Reading> {
    let text = text.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
    if !text.starts_with(['<', '{']) {
        return None;
    }
    let lines: Vec<&str> =
        text.lines().map(|line| if gap::is_notice(line) { GAP } else { line }).collect();
    let mut total = Reading::default();
    run_readers(REPORT_READERS, text, &lines, &Spans::default(), &mut total);
    (!total.tools.is_empty()).then(|| conclude(total, &lines))
}

/// Whether a tool's name is that of a format of reports, which any runner may have written.
pub fn reads_reports(tool: &str) -> bool {
    REPORT_READERS.iter().any(|(name, ..)| *name == tool)
}

/// One reading of the reports and logs that a job has left. A report's word on a test is kept
/// over a log's, and a test that failed on one machine has failed.
pub fn merge(readings: impl Iterator<Item = Reading>) -> Reading {
    let mut readings: Vec<Reading> = readings.collect();
    readings.sort_by_key(|reading| !reading.tools.iter().all(|tool| reads_reports(tool)));
    let mut total = Reading::default();
    let mut known: FxHashMap<(String, String), Vec<(&str, Test)>> = FxHashMap::default();
    for mut reading in readings {
        let key = |test: &Test| (test.name.clone(), test.case.clone());
        reading.problems.retain(|problem| {
            let Some(test) = &problem.test else { return true };
            let mut namesakes = known.get(&key(test)).into_iter().flatten();
            !namesakes.any(|(tool, other)| *tool != problem.tool || other == test)
        });
        for (tool, test) in
            reading.problems.iter().filter_map(|it| Some((it.tool, it.test.as_ref()?)))
        {
            known.entry(key(test)).or_default().push((tool, test.clone()));
        }
        add(&mut total, reading);
    }
    conclude(total, &[])
}

fn conclude(mut total: Reading, lines: &[&str]) -> Reading {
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

fn run_readers(readers: &[Reader], text: &str, lines: &[&str], spans: &Spans, total: &mut Reading) {
    for (tool, clues, read) in readers {
        if clues.iter().any(|clue| memmem::find(text.as_bytes(), clue.as_bytes()).is_some())
            && let Some(reading) = read(&spans.seen_by(tool, lines))
        {
            let own = |found: Vec<Problem>| {
                let respelled = found.into_iter().map(windows::with_slashes_in_message);
                respelled.map(|it| Problem { tool, ..it }.truncated()).collect()
            };
            let (problems, flaky) = (own(reading.problems), own(reading.flaky));
            add(total, Reading { tools: vec![tool], problems, flaky, ..reading });
        }
    }
}

fn add(total: &mut Reading, part: Reading) {
    let has_tests = |reading: &Reading| {
        reading.ran.is_some() || !reading.groups.is_empty() || !reading.passed.is_empty()
    };
    if has_tests(&part) {
        total.lists_passes = part.lists_passes && (total.lists_passes || !has_tests(total));
    }
    total.has_unread |= part.has_unread || (part.tallies == 0 && has_failing_test(&part));
    for tool in part.tools {
        if !total.tools.contains(&tool) {
            total.tools.push(tool);
        }
    }
    total.problems.extend(part.problems);
    total.flaky.extend(part.flaky);
    total.analyser = total.analyser.take().or(part.analyser);
    total.unfinished = part.unfinished.or(total.unfinished.take());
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
    let mut seen = FxHashSet::default();
    total.flaky.retain(|problem| {
        problem.test.as_ref().is_some_and(|it| !failed.contains(it) && seen.insert(it.clone()))
    });
}
