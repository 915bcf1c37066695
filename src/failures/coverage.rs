//! Whether a run shows that a known failure no longer happens. A run that skipped the test, or
//! may not have reached it, shows nothing; one whose output was cut shows only what is left.

use super::signature::message_key;
use super::skips;
use crate::anchor::Place;
use crate::base::{RepoPath, redact};
use crate::commands::output::{Frame, Problem, Test};
use crate::commands::run::{Outcome, Run};
use crate::commands::selection::Picks;
use crate::commands::shell::Step;
use crate::commands::{identity, output, rerunnable, selection, shell};
use crate::store::{Class, FailureDetails, Record};
use crate::workspace::Context;

pub fn shows_gone(context: &Context, run: &Run, record: &Record) -> bool {
    let occurrence = &record.latest;
    let command = redact::text(&run.command);
    let own = identity(&command);
    let same_command = occurrence.folder == run.folder
        && occurrence.commands.iter().chain(&occurrence.tests).any(|known| identity(known) == own);
    let passed = run.outcome() == Outcome::Passed;
    let Some(details) = &occurrence.failure else {
        // A failure that was reported lists all that its task ran, so only its tests count.
        return same_command
            && has_passed_whole(run)
            && run.tested()
            && run.reading.left_out == 0
            && rerunnable(&command).is_some();
    };
    let reading = &run.reading;
    let same_tool = reading.tools.contains(&details.tool.as_str());
    // A round of a loop may hold the output of only one of its tools.
    let stops_tests = matches!(details.class, Class::Compile | Class::Crash) && run.tested();
    if run.is_round
        && run.exit_code.is_none()
        && !same_tool
        && !stops_tests
        && details.class != Class::Test
    {
        return false;
    }
    // Of an analyser's report, nothing is known but its name.
    let same_command = same_command
        || (run.command.is_empty()
            && occurrence.folder == run.folder
            && details.class != Class::Test
            && same_tool
            && reading.analyser.as_ref().is_none_or(|name| *name == details.program));
    let file = || occurrence.anchors.first().map(|anchor| context.place(anchor).path);
    let takes_in_file =
        || file().is_some_and(|file| selection::picks(context, run, &file, details) == Picks::Yes);
    let step = run.main_step().filter(|step| step.program == details.program);
    let same_job = || {
        let mut known = occurrence.commands.iter().flat_map(|line| shell::steps(line));
        let is_its = |step: &Step| known.any(|known| known.job() == step.job());
        step.is_some_and(is_its)
            || (occurrence.commands.is_empty() && (step.is_some() || same_tool))
    };
    // An error may lie in what was cut, but cargo runs no test until all is compiled.
    let shows_errors = details.tool == "rustc" || !reading.is_cut || reading.names_every_failure();
    let got_to_tests = reading.ran > Some(0)
        && shows_errors
        && reading.problems.iter().all(|p| p.class != output::Class::Compile);
    // Without the status, only a whole output or the tool's own word shows that it passed.
    let passed = passed
        && (run.has_own_status()
            || same_tool
            || (!reading.is_cut && details.tool != output::UNKNOWN_TOOL)
            || (details.class != Class::Lint && reading.names_every_failure()));
    match details.class {
        Class::Test => test_passed(context, run, record, details, same_command),
        Class::Compile if same_command => passed || got_to_tests,
        Class::Compile => {
            passed && (same_job() || step.is_some_and(|step| step.is_test())) && takes_in_file()
        }
        Class::Lint if same_command => passed || is_no_longer_listed(run, record, details),
        Class::Lint => passed && same_job() && takes_in_file(),
        Class::Crash if details.tool == output::UNKNOWN_TOOL && !same_command => {
            // All the tests of the same program have passed, in a form that a reader knows.
            let is_plain = |step: &Step| step.is_test() && selection::selects_all(step);
            occurrence.folder == run.folder
                && has_passing_status(run)
                && reading.ran > Some(0)
                && reading.left_out == 0
                && step.is_some_and(|step| is_plain(step) && !step.runs_project_script())
        }
        Class::Crash => passed && same_command,
        Class::Outside => {
            has_passed_whole(run)
                && same_command
                && run.tested()
                && reading.left_out <= details.left_out
        }
    }
}

/// Whether the exit status itself says that all passed, whatever became of the output.
fn has_passing_status(run: &Run) -> bool {
    run.exit_code == Some(0) && run.has_own_status() && run.outcome() == Outcome::Passed
}

/// Whether the tests that a run does not name have passed too.
pub fn has_passed_whole(run: &Run) -> bool {
    has_passing_status(run)
        || (run.outcome() == Outcome::Passed && run.reading.names_every_failure())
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
    let reading = &run.reading;
    // Some linters have no tally, and then only an output that was not cut lists all.
    let lists_all = reading.names_every_failure() || (!reading.is_cut && !reading.has_unread);
    // A message that was shortened cannot be compared with a stored key.
    lists_all
        && listed.peek().is_some()
        && listed.all(|problem| {
            problem.class == output::Class::Lint && !problem.is_cut && !is_it(problem)
        })
}

/// Whether another file of the same name has the same test, so that a pass may be that one's.
fn has_twin(context: &Context, file: &RepoPath, test: &Test) -> bool {
    let others = context.code.files_defining(&test.name).unwrap_or_default();
    let fits = |other: &RepoPath| {
        test.file.as_ref().map_or(other.name() == file.name(), |printed| other.ends_with(printed))
    };
    others.iter().any(|other| other != file && fits(other))
}

fn has_namesake(context: &Context, test: &Test) -> bool {
    context.code.files_defining(&test.name).unwrap_or_default().len() > 1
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
    let reading = &run.reading;
    let same_tool = reading.tools.contains(&details.tool.as_str());
    // A log that names no command ran the same tests if it counts as many.
    let has_same_tests = run.command.is_empty()
        && same_tool
        && reading.ran.is_none_or(|ran| ran >= details.ran && reading.left_out <= details.left_out);
    let picks = match file {
        _ if same_command || (has_same_tests && !output::reads_reports(&details.tool)) => {
            Picks::Yes
        }
        Some(file) => selection::picks(context, run, file, details),
        None if record.latest.folder == run.folder => Picks::Unknown,
        None => Picks::No,
    };
    let is_its_function = |test: &Test| is_same_test(test, details, place.as_ref(), same_tool);
    let is_it = |test: &Test| {
        is_its_function(test) && (test.case.is_empty() || redact::text(&test.case) == details.case)
    };
    let overlaps = |test: &Test| {
        let case = redact::text(&test.case);
        is_its_function(test) && (holds(&case, &details.case) || holds(&details.case, &case))
    };
    let mut failing = reading.problems.iter().filter_map(|problem| problem.test.as_ref());
    if picks == Picks::No || failing.any(overlaps) || reading.skipped.iter().any(is_it) {
        return false;
    }
    if let Some(test) = reading.passed.iter().find(|test| is_it(test)) {
        // The pass may be that of a namesake, while this test's failure is among the unread.
        if reading.has_unread && test.file.is_none() && has_namesake(context, test) {
            return false;
        }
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
        && reading.ran.is_some_and(|ran| ran + reading.left_out < details.ran + details.left_out)
        && (is_renamed || reading.groups.is_empty() || place.as_ref().is_some_and(|it| it.edited))
    {
        return false;
    }
    // Where something failed, the runner of this test may not have had its turn.
    let ran_to_the_end = has_passed_whole(run)
        || reading.names_every_failure()
            && same_tool
            && !reading.stopped_early
            && failed_in_tests_only(run);
    if reading.lists_passes
        || reading.ran == Some(0)
        || !ran_to_the_end
        || (run.is_round && !same_tool)
        || has_moved_file(details, file) && reading.groups.is_empty() && !same_command
    {
        return false;
    }
    if may_be_skipped(context, run, record, details, place.as_ref(), same_command) {
        return false;
    }
    // A cut takes the names of files too. Only Go has no tally that would speak for them.
    let needs_group = !reading.is_cut || (details.tool == "go test" && !has_passing_status(run));
    let is_in_group = |file| reading.groups.iter().any(|group| is_group_of(group, file, details));
    if file.is_none() && reading.is_cut && needs_group && !reading.groups.is_empty() {
        return false;
    }
    match file.filter(|file| !reading.groups.is_empty() && (needs_group || is_in_group(*file))) {
        Some(file) => {
            let unfiltered = picks == Picks::Yes
                || run
                    .main_step()
                    .is_some_and(|step| step.runs_project_script() && !selection::has_filter(step));
            unfiltered && is_in_group(file)
        }
        None => {
            picks == Picks::Yes
                && (same_command
                    || same_tool
                    || run.main_step().is_some_and(|step| {
                        let fits = |file| {
                            details.program.is_empty() && selection::runs_language(step, file)
                        };
                        step.is_test()
                            && (step.program == details.program || file.is_some_and(fits))
                    }))
        }
    }
}

/// Whether tests were left out without being named, and this may be one of them.
fn may_be_skipped(
    context: &Context,
    run: &Run,
    record: &Record,
    details: &FailureDetails,
    place: Option<&Place>,
    same_command: bool,
) -> bool {
    let reading = &run.reading;
    let has_unnamed = reading.left_out > reading.skipped.len();
    if !has_unnamed && reading.ran.is_some() {
        return false;
    }
    let has_risen = has_unnamed && reading.left_out > details.left_out;
    let Some((anchor, place)) = record.test_anchor().zip(place) else { return has_risen };
    let has_changed = || skips::has_changed(context, anchor, place);
    if has_risen {
        return skips::has_mark(context, place)
            || skips::has_outer_mark(context, place)
            || has_changed();
    }
    // A mark that the test had when it failed did not skip it then, and no more are skipped now.
    let is_comparable = same_command && reading.ran.is_some();
    skips::has_mark(context, place) && (!is_comparable || has_changed())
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
    name && file && scope
}

/// Whether a case is another or takes it in, as a whole test and a Go subtest do their subtests.
fn holds(outer: &str, inner: &str) -> bool {
    outer.is_empty()
        || inner.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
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
