//! Whether a run shows that a known failure no longer happens. A run that skipped the test, or
//! may not have reached it, shows nothing.

use super::signature::message_key;
use crate::anchor::Place;
use crate::base::{RepoPath, redact};
use crate::commands::output::{Frame, Problem, Test};
use crate::commands::run::{Outcome, Run};
use crate::commands::selection::Picks;
use crate::commands::{output, selection, shell};
use crate::store::{Class, FailureDetails, Record};
use crate::workspace::Context;

/// How the usual frameworks write that a test is not to run, or not to pass.
const SKIP_MARKS: &[&str] = &[
    "@skip",
    ".skip",
    "skipTest(",
    "SkipTest",
    "xfail",
    "expectedFailure",
    "#[ignore",
    ".Skip",
    ".todo",
    "skip:",
    "@Disabled",
    "@Ignore",
    "assume",
];

pub fn shows_gone(context: &Context, run: &Run, record: &Record) -> bool {
    let occurrence = &record.latest;
    let command = redact::text(&run.command);
    let same_command = occurrence.folder == run.folder
        && occurrence.commands.iter().chain(&occurrence.tests).any(|known| *known == command);
    let passed = run.outcome() == Outcome::Passed;
    let Some(details) = &occurrence.failure else {
        // A failure that was reported lists all that its task ran, so only its tests count.
        return same_command
            && passed
            && run.tested()
            && run.reading.left_out == 0
            && shell::only_tests(&command);
    };
    let reading = &run.reading;
    let file = || occurrence.anchors.first().map(|anchor| context.place(anchor).path);
    let takes_in_file =
        || file().is_some_and(|file| selection::picks(context, run, &file, details) == Picks::Yes);
    let step = run.main_step().filter(|step| step.program == details.program);
    let same_job = || {
        let known = occurrence.commands.iter().flat_map(|line| shell::steps(line));
        step.is_some_and(|step| known.into_iter().any(|known| known.job() == step.job()))
    };
    let got_to_tests =
        reading.ran > Some(0) && reading.problems.iter().all(|p| p.class != output::Class::Compile);
    match details.class {
        Class::Test => test_passed(context, run, record, details, same_command),
        Class::Compile if same_command => passed || got_to_tests,
        Class::Compile => {
            passed && (same_job() || step.is_some_and(|step| step.is_test())) && takes_in_file()
        }
        Class::Lint if same_command => passed || is_no_longer_listed(run, record, details),
        Class::Lint => passed && same_job() && takes_in_file(),
        Class::Crash => passed && same_command,
        Class::Outside => {
            passed && same_command && run.tested() && reading.left_out <= details.left_out
        }
    }
}

/// A linter lists all that it finds, so if it has run, what it no longer lists is gone.
fn is_no_longer_listed(run: &Run, record: &Record, details: &FailureDetails) -> bool {
    let mut listed =
        run.reading.problems.iter().filter(|problem| problem.tool == details.tool).peekable();
    let in_its_file = |frame: &Frame| {
        record.latest.files.first().is_none_or(|file| frame.path.ends_with(file.name()))
    };
    let is_it = |problem: &Problem| {
        problem.frames.iter().all(in_its_file) && message_key(&problem.message) == details.message
    };
    listed.peek().is_some()
        && listed.all(|problem| problem.class == output::Class::Lint && !is_it(problem))
}

/// Whether another file of the same name has the same test, so that a pass may be that one's.
fn has_twin(context: &Context, file: &RepoPath, test: &Test) -> bool {
    let others = context.code.files_defining(&test.name).unwrap_or_default();
    let fits = |other: &RepoPath| {
        test.file.as_ref().map_or(other.name() == file.name(), |printed| other.ends_with(printed))
    };
    others.iter().any(|other| other != file && fits(other))
}

fn test_passed(
    context: &Context,
    run: &Run,
    record: &Record,
    details: &FailureDetails,
    same_command: bool,
) -> bool {
    let place = record.test_anchor().map(|anchor| context.place(anchor));
    if place.as_ref().is_some_and(Place::is_lost) {
        return false;
    }
    let file = place.as_ref().map(|place| &place.path);
    let picks = match file {
        _ if same_command => Picks::Yes,
        Some(file) => selection::picks(context, run, file, details),
        None if record.latest.folder == run.folder => Picks::Unknown,
        None => Picks::No,
    };
    let reading = &run.reading;
    let same_tool = reading.tools.contains(&details.tool.as_str());
    let is_it = |test: &Test| is_same_test(test, details, place.as_ref(), same_tool);
    let failing = reading.problems.iter().filter_map(|problem| problem.test.as_ref());
    if picks == Picks::No || failing.chain(&reading.skipped).any(is_it) {
        return false;
    }
    if let Some(test) = reading.passed.iter().find(|test| is_it(test)) {
        return picks == Picks::Yes
            || file.is_none_or(|file| {
                file.is_in(&run.place()) && !run.place().is_empty()
                    || !has_twin(context, file, test)
            });
    }
    // Fewer tests than before, and nothing to say that this one was among them.
    let is_renamed = place
        .as_ref()
        .is_some_and(|place| place.symbol.as_deref().unwrap_or("") != details.test_symbol);
    if same_command
        && reading.ran.is_some_and(|ran| ran < details.ran)
        && (is_renamed || reading.groups.is_empty())
    {
        return false;
    }
    let ran_to_the_end = run.outcome() == Outcome::Passed
        || (reading.ran.is_some() || !reading.groups.is_empty())
            && !reading.stopped_early
            && failed_in_tests_only(run);
    if reading.lists_passes
        || reading.ran == Some(0)
        || !ran_to_the_end
        || has_moved_file(details, file) && reading.groups.is_empty() && !same_command
    {
        return false;
    }
    // Tests were left out without being named, and it may be one of them.
    let unnamed = reading.left_out.saturating_sub(reading.skipped.len());
    let may_hide_skips = unnamed > 0 || reading.ran.is_none();
    if (unnamed > 0 && reading.left_out > details.left_out)
        || (may_hide_skips && place.as_ref().is_some_and(|p| has_skip_mark(context, p)))
    {
        return false;
    }
    match file.filter(|_| !reading.groups.is_empty()) {
        Some(file) => {
            let unfiltered = picks == Picks::Yes
                || run
                    .main_step()
                    .is_some_and(|step| step.runs_project_script() && !selection::has_filter(step));
            unfiltered && reading.groups.iter().any(|group| is_group_of(group, file, details))
        }
        None => {
            picks == Picks::Yes
                && (same_command
                    || same_tool
                    || run
                        .main_step()
                        .is_some_and(|step| step.is_test() && step.program == details.program))
        }
    }
}

fn has_moved_file(details: &FailureDetails, file: Option<&RepoPath>) -> bool {
    details.test_file.as_ref() != file
}

fn failed_in_tests_only(run: &Run) -> bool {
    let problems = &run.reading.problems;
    !problems.is_empty() && problems.iter().all(|problem| problem.class == output::Class::Test)
}

/// A test that has been renamed or moved since goes by its new name.
fn is_same_test(
    test: &Test,
    details: &FailureDetails,
    place: Option<&Place>,
    same_tool: bool,
) -> bool {
    let moved = place.filter(|place| {
        Some(&place.path) != details.test_file.as_ref()
            || place.symbol.as_deref().unwrap_or("") != details.test_symbol
    });
    let is_renamed =
        |symbol: &String| *symbol == test.name || symbol.ends_with(&format!(".{}", test.name));
    let name = moved
        .and_then(|place| place.symbol.as_ref())
        .map_or(redact::text(&test.name) == details.name, is_renamed);
    let file = test.file.as_deref().zip(place).is_none_or(|(printed, place)| {
        let printed = printed.trim_start_matches("./");
        printed.ends_with(&*place.path)
            || place.path.ends_with(printed)
            || printed.starts_with('/') && printed.ends_with(place.path.name())
    });
    let scopes = test.scope.iter().rev().zip(details.scope.iter().rev());
    let scope =
        moved.is_some() || scopes.take(if same_tool { usize::MAX } else { 1 }).all(|(a, b)| a == b);
    name && file && scope && (test.case.is_empty() || redact::text(&test.case) == details.case)
}

/// A group is a file, a Go package or a Java class.
fn is_group_of(group: &str, file: &RepoPath, details: &FailureDetails) -> bool {
    let as_path = format!("{}.", group.split('$').next().unwrap_or(group).replace('.', "/"));
    let group = group.trim_start_matches("./");
    file.ends_with(group)
        || group.ends_with(&**file)
        || details.scope.iter().any(|scope| scope == group)
        || file.contains(&as_path)
}

/// Looks in the test, above the names of what it lies in, and for a mark on the whole file.
fn has_skip_mark(context: &Context, place: &Place) -> bool {
    let Some(source) = context.code.saved_source(&place.path) else { return true };
    let symbols = &source.outline.symbols;
    let test = place.symbol.as_ref().and_then(|name| source.outline.named(name).next());
    let owners =
        std::iter::successors(test.and_then(|test| test.parent), |inner| symbols[*inner].parent);
    let heads = owners.map(|owner| symbols[owner].range.start..symbols[owner].name_range.end);
    let whole_file = source.outline.named("pytestmark").map(|mark| mark.range.clone());
    let mut ranges = heads
        .chain(whole_file)
        .chain([test.map_or(0..source.text.len(), |test| test.range.clone())]);
    ranges.any(|range| {
        source.text.get(range).is_some_and(|text| SKIP_MARKS.iter().any(|mark| text.contains(mark)))
    })
}
