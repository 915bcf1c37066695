//! Reading what test runners, compilers and linters print.

mod clean;
mod crash;
mod eslint;
mod gcc;
mod go_build;
mod go_test;
mod gradle;
mod java;
mod javac;
mod javascript;
mod jest;
mod junit;
mod libtest;
mod maven;
mod mypy;
mod nextest;
mod node_spec;
mod node_tap;
mod pytest;
mod python;
mod reading;
mod ruff;
mod rustc;
mod sarif;
mod scan;
#[cfg(test)]
mod tests;
mod tsc;
mod unittest;
mod unknown;
mod vitest;

use memchr::memmem;
pub use reading::{Class, Frame, Problem, Reading, Test};
use rustc_hash::FxHashSet;
pub use unknown::guess;

use crate::base::text;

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
    ("cargo test", &["running ", "test result: "], libtest::read),
    ("nextest", &[" across ", "Summary ["], nextest::read),
    ("pytest", &[" in ", "test session starts"], pytest::read),
    ("unittest", &["Ran "], unittest::read),
    ("jest", &["Test Suites: "], jest::read),
    ("vitest", &["Test Files "], vitest::read),
    ("node:test", &["ℹ tests "], node_spec::read),
    ("node:test", &["# duration_ms "], node_tap::read),
    ("go test", &["ok  \t", "FAIL\t", "--- FAIL: ", "=== RUN "], go_test::read),
    ("maven", &["] BUILD ", "Tests run: "], maven::read),
    ("gradle", &["BUILD SUCCESSFUL in ", "BUILD FAILED in "], gradle::read),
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

/// Room for two compared values, and still a line that a person reads.
const MESSAGE_BYTES: usize = 400;
/// Kept at each end of a deep stack: the test lies near one, and the fault near the other.
const END_FRAMES: usize = 32;

pub fn read(output: &str) -> Reading {
    let text = clean::clean(output);
    let lines: Vec<&str> = text.lines().collect();
    let mut sum = Reading::default();
    if is_markdown(&lines) {
        return sum;
    }
    ask(READERS, &text, &lines, &mut sum);
    if sum.problems.is_empty() && sum.ran.is_none() && sum.groups.is_empty() {
        ask(CRASH_READERS, &text, &lines, &mut sum);
    }
    drop_repeats(&mut sum);
    if sum.interrupted {
        sum.succeeded = None;
    } else if !sum.problems.is_empty() {
        sum.succeeded = Some(false);
    } else if sum.stopped_early || lines.iter().any(|line| clean::is_wrapper_failure(line)) {
        // One step passed, which says nothing for the step that did not finish.
        sum.succeeded = sum.succeeded.filter(|succeeded| !succeeded);
    }
    sum
}

/// A page may quote a tool's output word for word.
fn is_markdown(lines: &[&str]) -> bool {
    lines.first().is_some_and(|line| line.starts_with("# "))
        && lines.iter().any(|line| line.starts_with("```"))
}

fn ask(readers: &[Reader], text: &str, lines: &[&str], sum: &mut Reading) {
    for (tool, clues, read) in readers {
        if clues.iter().any(|clue| memmem::find(text.as_bytes(), clue.as_bytes()).is_some())
            && let Some(reading) = read(lines)
        {
            add(sum, tool, reading);
        }
    }
}

fn add(sum: &mut Reading, tool: &'static str, part: Reading) {
    let has_tests = |reading: &Reading| {
        reading.ran.is_some() || !reading.groups.is_empty() || !reading.passed.is_empty()
    };
    if has_tests(&part) {
        sum.lists_passes = part.lists_passes && (sum.lists_passes || !has_tests(sum));
    }
    if !sum.tools.contains(&tool) {
        sum.tools.push(tool);
    }
    sum.problems.extend(part.problems.into_iter().map(|found| bounded(Problem { tool, ..found })));
    sum.passed.extend(part.passed);
    sum.skipped.extend(part.skipped);
    sum.groups.extend(part.groups);
    if let Some(ran) = part.ran {
        sum.add_counts(ran, 0);
    }
    sum.left_out += part.left_out;
    sum.stopped_early |= part.stopped_early;
    sum.interrupted |= part.interrupted;
    if let Some(succeeded) = part.succeeded {
        sum.add_verdict(succeeded);
    }
}

fn bounded(mut problem: Problem) -> Problem {
    problem.message = text::line(&problem.message, MESSAGE_BYTES);
    if problem.message.is_empty() {
        problem.message = "failed".to_owned();
    }
    if problem.frames.len() > 2 * END_FRAMES {
        problem.frames.drain(END_FRAMES..problem.frames.len() - END_FRAMES);
    }
    problem
}

/// Tools repeat their failures in a summary, and compile one file for several targets.
fn drop_repeats(sum: &mut Reading) {
    let mut seen = FxHashSet::default();
    sum.problems.retain(|problem| {
        let place = problem.frames.last().map(|frame| (frame.path.clone(), frame.line));
        seen.insert((problem.test.clone(), problem.message.clone(), place))
    });
    let mut seen = FxHashSet::default();
    sum.groups.retain(|group| seen.insert(group.clone()));
    // Where two tests share a name, the one that passes must not vouch for the one that fails.
    let failed: FxHashSet<&Test> = sum.problems.iter().flat_map(|problem| &problem.test).collect();
    sum.passed.retain(|test| !failed.contains(test));
}
