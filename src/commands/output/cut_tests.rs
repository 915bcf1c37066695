//! Cuts and filters each failing fixture in every way, and checks that what is left claims nothing
//! that the whole does not.

use std::path::PathBuf;

use super::tests::{fixtures, is_of_terminal};
use super::{Problem, Reading, Test, read};
use crate::base::RepoPath;
use crate::commands::{Outcome, Run};

const NOTICE: &str = "\n... [100 characters truncated] ...\n";

/// One runner's output with failing tests.
struct Sample {
    path: PathBuf,
    output: String,
    whole: Reading,
}

fn samples() -> Vec<Sample> {
    // A tool that moves the cursor writes to a terminal, not to a pipe.
    let piped = fixtures().into_iter().filter(|(path, _)| !is_of_terminal(path));
    // Without the lines around it, what a test printed cannot be told from a tool's own output, nor
    // one of CTest's programs from a test.
    let nesting = ["pytest/nested.txt", "junit/awkward.xml", "ctest/output.txt"];
    let piped = piped.filter(|(path, _)| !nesting.iter().any(|name| path.ends_with(name)));
    let is_printed = |line: &&str| line.contains("only printed") || line.contains("\"inner\"");
    let samples = piped.map(|(path, output)| {
        let output: String = output.split_inclusive('\n').filter(|it| !is_printed(it)).collect();
        Sample { path, whole: read(&output), output }
    });
    let samples: Vec<_> =
        samples.filter(|sample| failing(&sample.whole).next().is_some()).collect();
    let tools: std::collections::HashSet<_> =
        samples.iter().flat_map(|sample| &sample.whole.problems).map(|it| it.tool).collect();
    assert_eq!(tools.len(), 27, "{tools:?}");
    samples
}

fn failing(reading: &Reading) -> impl Iterator<Item = (&Test, &Problem)> {
    reading.problems.iter().filter_map(|problem| Some((problem.test.as_ref()?, problem)))
}

/// A cut may take a test's file and its outer scopes, but must give it no others.
fn is_same(part: &Test, whole: &Test) -> bool {
    (&part.name, &part.case) == (&whole.name, &whole.case)
        && (part.file.is_none() || part.file == whole.file)
        && whole.scope.ends_with(&part.scope)
}

/// A run whose status was that of its last filter.
fn piped(command: &str, output: &str) -> Run {
    let mut run = Run { exit_code: Some(0), ..Run::new(command, RepoPath::default(), |_, _| None) };
    run.read(output);
    run
}

fn check(sample: &Sample, filter: &str, output: &str) {
    let run = piped(&format!("run-tests.sh {filter}"), output);
    let Sample { path, whole, .. } = sample;
    let part = &run.reading;
    let shown = format_args!("{path:?} {filter}\n{output}\n{part:#?}");
    assert!(run.outcome() != Outcome::Passed && run.guess(output).is_none(), "{shown}");
    for (test, _) in failing(whole) {
        assert!(!part.passed.iter().any(|passed| is_same(passed, test)), "{shown}");
        let is_named = failing(part).any(|(named, _)| is_same(named, test));
        assert!(is_named || !part.names_every_failure(), "{shown}");
    }
    for problem in &part.problems {
        let is_origin = |origin: &Problem| {
            let is_same_test = match (&problem.test, &origin.test) {
                // In Go a test fails with its subtests, whose lines may be gone.
                (Some(test), Some(full)) if problem.is_cut && test.case.is_empty() => {
                    is_same(&Test { case: full.case.clone(), ..test.clone() }, full)
                }
                (Some(test), Some(full)) => is_same(test, full),
                _ => problem.class == origin.class,
            };
            let is_anothers = problem.message != origin.message
                && whole.problems.iter().any(|other| other.message == problem.message);
            is_same_test
                && !is_anothers
                && (problem.may_be(&origin.message) || origin.may_be(&problem.message))
        };
        assert!(whole.problems.iter().any(is_origin), "{problem:?} {shown}");
    }
}

#[test]
fn the_start_or_the_end_of_a_failing_run_proves_only_what_it_shows() {
    for sample in samples() {
        let lines: Vec<&str> = sample.output.lines().collect();
        for at in 1..lines.len() {
            check(&sample, &format!("| head -{at}"), &lines[..at].join("\n"));
            check(&sample, &format!("| tail -{}", lines.len() - at), &lines[at..].join("\n"));
        }
    }
}

#[test]
fn a_failing_run_without_its_middle_proves_only_what_it_shows() {
    for sample in samples() {
        let lines: Vec<&str> = sample.output.lines().collect();
        for end in 0..lines.len() {
            // Every line is the end of the first piece, and the start of the second, several times.
            for start in (end + 1..=lines.len()).step_by(7) {
                let pieces = [&lines[..end], &[NOTICE], &lines[start..]];
                check(&sample, "| cat", &pieces.concat().join("\n"));
            }
        }
    }
}

#[test]
fn a_cut_may_fall_inside_a_line() {
    let mut random = fastrand::Rng::with_seed(1);
    for sample in samples() {
        let output = &sample.output;
        for _ in 0..200 {
            let end = output.floor_char_boundary(random.usize(..output.len()));
            let start = output.floor_char_boundary(random.usize(end..output.len()));
            check(&sample, "| cat", &format!("{}\n{NOTICE}\n{}", &output[..end], &output[start..]));
            check(&sample, "| head -c 100", &output[..end]);
            check(&sample, "| tail -c 100", &output[start..]);
        }
    }
}

#[test]
fn a_failing_run_through_grep_proves_only_what_it_shows() {
    let patterns = ["FAIL", "fail", "ok", "passed", "Error", "FAIL|passed|failed|Ran", "●|✖|Test"];
    for sample in samples() {
        let plain = anstream::adapter::strip_str(&sample.output).to_string();
        for pattern in patterns {
            let matches = |line: &&str| pattern.split('|').any(|word| line.contains(word));
            let (kept, dropped): (Vec<&str>, Vec<&str>) = plain.lines().partition(matches);
            check(&sample, &format!("| grep -E '{pattern}'"), &kept.join("\n"));
            check(&sample, &format!("| grep -vE '{pattern}'"), &dropped.join("\n"));
        }
    }
}

#[test]
fn what_a_test_printed_is_no_failure_in_the_end_of_a_run() {
    let (_, output) = fixtures().into_iter().find(|it| it.0.ends_with("brackets.txt")).unwrap();
    let end = &output[output.rfind("cart.c:3").unwrap()..];
    let tools: Vec<_> =
        piped("pytest | tail -8", end).reading.problems.iter().map(|it| it.tool).collect();
    assert_eq!(tools, ["pytest"; 4]);
}

#[test]
fn a_later_tally_speaks_only_for_its_own_part_of_a_run() {
    let passed = "test result: ok. 2 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out\n";
    let binary = format!("running 2 tests\n..\n{passed}");
    let session = "..  [100%]\n2 passed in 0.01s\n";
    for (command, output, is_whole) in [
        ("cargo test -q | tail -3", binary.as_str(), false),
        ("cargo test -q | head -3", &binary, false),
        ("cargo test -q | tail -30", &binary, true),
        ("cargo test --test money | tail -1", passed, true),
        ("cargo test | grep 'test result'", passed, true),
        ("cargo test | grep 'result: ok'", passed, false),
        ("cargo test", &format!("{binary}error: 1 target failed:\n"), false),
        ("go test ./...", "ok  \tshop/tax\t0.1s\nFAIL\n", false),
        ("go test ./...", "FAIL\tshop/cart\t0.1s\nFAIL\n", false),
        ("go test ./... | head -1", "ok  \tshop/tax\t0.1s\n", false),
        ("pytest | tail -2", session, true),
        ("(pytest a; pytest b) | tail -2", session, false),
        ("pytest", &format!("1 failed in 0.01s\n{session}"), false),
        ("make test", &format!("F\n{NOTICE}\n..\n{session}"), false),
    ] {
        assert_eq!(piped(command, output).reading.names_every_failure(), is_whole, "{command}");
    }
}

#[test]
fn a_shortened_message_matches_the_messages_that_start_with_it() {
    for (shown, full, may_be) in [
        ("", "KeyError: 1", true),
        (" - Asse...", "AssertionError: assert 1 == 2", true),
        (" - Asse...", "assert 1 == 2", true),
        (" - asse...", "AssertionError: assert 1 == 2", true),
        (" - assert 1 =...", "assert 1 == 2", true),
        (" - assert 1 == 2", "assert 1 == 2", true),
        (" - assert <Cart at 0x7f1...", "assert <Cart at 0x7f99aa0010> is None", true),
        (" - assert 1 =...", "assert 3 == 2", false),
        (" - assert 1 == 2", "assert 1 == 23", false),
        (" - Asse...", "KeyError: 1", false),
    ] {
        let reading = read(&format!("FAILED a.py::test_a{shown}\n1 failed in 0.01s\n"));
        assert_eq!(reading.problems[0].may_be(full), may_be, "{shown} {full}");
    }
}
