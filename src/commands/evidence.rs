//! Reading a run's output in the light of its command line. The text alone does not show what a
//! pipe took from it.

use super::filters::Filters;
use super::output;
use super::output::{Class, Problem, Test};
use super::pipeline::Operator;
use super::run::{Outcome, Run};
use super::selection;
use super::shell::Step;

/// The runners that go on after a tally, each with the line that it prints for a part that failed.
const FAILED_PART: &[(&str, &str)] = &[
    ("cargo test", "test result: FAILED. 1 passed; 1 failed; 0 ignored; 0 measured"),
    ("go test", "FAIL\texample.com/shop\t0.1s"),
    ("maven", "[ERROR] Tests run: 2, Failures: 1, Errors: 0, Skipped: 0"),
    ("dotnet test", "Failed!  - Failed:     1, Passed:     1, Skipped:     0, Total:     2"),
    ("mocha", "  1 failing"),
    ("playwright", "  1 failed"),
];
/// What a watcher says when someone has narrowed its tests with a key.
const NARROWED: &[&str] = &["Test name pattern", "with tests matching", "Active Filters"];
/// These give a failure's message on one line, so a filter keeps all of it or none.
const ONE_LINE_MESSAGES: &[&str] = &["pytest", "unittest"];
/// These runners start no compiler, and show what their tests print as it is.
const BUILD_NOTHING: &[&str] = &["pytest", "vitest", "bun", "minitest", "phpunit", "googletest"];
const BROKEN_PIPE: &[&str] = &["BrokenPipeError", "EPIPE", "Broken pipe", "broken pipe"];
/// These read to the end of their input, so they close no pipe early.
const DRAINING_VIEWERS: &[&str] = &["tail", "cat", "tee", "sort", "wc"];

impl Run {
    /// Sets `reading` to what the output proves.
    #[cfg(test)]
    pub fn read(&mut self, output: &str) {
        self.read_all(output, &[]);
    }

    /// The same where the run has also left reports or other logs.
    pub fn read_all(&mut self, output: &str, more: &[&str]) {
        // PowerShell 5.1 may then give status 1, however the program ended.
        if output::has_error_record(output) {
            self.exit_code = self.exit_code.filter(|code| *code != 1);
        }
        let filters = Filters::new(self.main_parts(), output.lines().count());
        self.reading = output::read(whole_lines(output, &filters));
        let has_gap = self.reading.is_cut;
        if has_gap || filters.cuts() {
            self.reading.mark_cut();
            self.doubt_tallies(&filters, has_gap);
            self.doubt_problems(&filters, has_gap);
            // Go's events have no last word on the whole run.
            if output.contains("\"Action\":") {
                self.reading.succeeded = self.reading.succeeded.filter(|succeeded| !succeeded);
                self.reading.has_unread = true;
            }
        }
        if self.reading.failed > 0 && self.steps.iter().any(selection::stops_at_failure) {
            self.reading.stopped_early = true;
        }
        if !more.is_empty() {
            let own = std::mem::take(&mut self.reading);
            self.reading = output::merge(more.iter().map(|text| output::read(text)).chain([own]));
        }
        self.name_linter();
        self.weigh_status();
        if self.is_round {
            self.doubt_round(output);
        }
        if self.may_close_pipe() && mentions_broken_pipe(output) {
            let reading = &mut self.reading;
            reading.drop_problems(|problem| mentions_broken_pipe(&problem.message));
            reading.stopped_early = true;
            reading.interrupted |= reading.problems.is_empty();
        }
    }

    /// The problem of a run that failed in a way that no reader knows. A tally whose failures were
    /// cut off is known.
    pub fn guess(&self, output: &str) -> Option<Problem> {
        let reading = &self.reading;
        let is_cut = reading.is_cut && !reading.tools.is_empty();
        if self.outcome() != Outcome::Failed || !reading.problems.is_empty() || is_cut {
            return None;
        }
        let code = self.exit_code.filter(|code| *code != 0)?;
        if reading.failed > 0 {
            return output::guess_error(output);
        }
        if output::is_misuse(output) {
            return None;
        }
        let mut guess = output::guess(output);
        if guess.is_cut {
            guess.message =
                format!("{} exited with status {code}", self.command).trim_start().into();
            guess.is_cut = false;
        }
        Some(guess)
    }

    /// Without its tally, ruff's output is taken for flake8's.
    fn name_linter(&mut self) {
        let runs = |program| self.steps.iter().any(|step| step.program == program);
        if runs("ruff") && !runs("flake8") {
            let of_problems = self.reading.problems.iter_mut().map(|problem| &mut problem.tool);
            let tools = self.reading.tools.iter_mut().chain(of_problems);
            tools.filter(|tool| **tool == "flake8").for_each(|tool| *tool = "ruff");
        }
    }

    /// Decides by the exit status what the output leaves open.
    fn weigh_status(&mut self) {
        let Some(code) = self.exit_code.filter(|_| self.has_own_status()) else { return };
        let reading = &mut self.reading;
        if code == 0 && reading.ran > Some(0) && reading.problems.iter().all(|it| it.test.is_none())
        {
            // The tests passed, so the errors are those that they printed.
            if reading.failed == 0 && !std::mem::take(&mut reading.problems).is_empty() {
                (reading.succeeded, reading.stopped_early) = (Some(true), false);
            }
        } else if code != 0 && reading.problems.is_empty() && reading.failed == 0 {
            // Nothing else failed, so what looked like a second try was a test of the same name.
            reading.problems = std::mem::take(&mut reading.flaky);
            let failed =
                |test: &Test| reading.problems.iter().any(|it| it.test.as_ref() == Some(test));
            let mut passed = std::mem::take(&mut reading.passed);
            passed.retain(|test| !failed(test));
            reading.passed = passed;
        }
        if code != 0
            && let Some((tool, test)) = reading.unfinished.take()
        {
            let message = format!("the program died with status {code}");
            let died = Problem {
                tool,
                class: Class::Test,
                test: Some(test),
                message,
                ..Problem::default()
            };
            reading.problems.push(died);
        }
    }

    /// A watcher may run only the tests of what changed, and cargo's round may end at any tally.
    fn doubt_round(&mut self, output: &str) {
        let reading = &mut self.reading;
        let has = |tool| reading.tools.contains(&tool);
        reading.has_unread |= NARROWED.iter().any(|words| output.contains(words))
            || ((has("vitest") || has("jest")) && reading.groups.is_empty())
            || (has("cargo test") && self.exit_code.is_none());
    }

    /// The tallies that are shown may not be all that there were.
    fn doubt_tallies(&mut self, filters: &Filters, has_gap: bool) {
        let reading = &self.reading;
        let test_steps = self.steps.iter().filter(|step| step.is_test()).count();
        let is_script = self.main_step().is_some_and(Step::runs_project_script);
        let mut failed_parts = FAILED_PART.iter().filter(|(tool, _)| reading.tools.contains(tool));
        let has_test_tally = reading.ran.is_some()
            || !reading.groups.is_empty()
            || reading.tools.iter().any(|tool| ["maven", "gradle"].contains(tool));
        let may_fail_later = (filters.cuts_end && (is_script || self.steps_that_check() > 1))
            || (test_steps > 0 && !has_test_tally)
            || (test_steps > 1 && reading.tallies < test_steps)
            || failed_parts.any(|(_, line)| filters.cuts_end || !filters.lets_through(line));
        // Cargo's last tally does not name its binary, and a gap may hide a whole run of a script's.
        let lacks_start = filters.cuts_start || (has_gap && !filters.picks_lines());
        let may_lack_earlier = if reading.tools.contains(&"cargo test") {
            lacks_start && !self.main_step().is_some_and(selection::has_one_cargo_target)
        } else {
            has_gap && is_script
        };
        self.reading.has_unread |= may_fail_later || may_lack_earlier;
        if may_fail_later {
            self.reading.succeeded = self.reading.succeeded.filter(|succeeded| !succeeded);
        }
    }

    fn doubt_problems(&mut self, filters: &Filters, has_gap: bool) {
        let is_test = self.steps.iter().any(Step::is_test);
        let has_other_tools = self.steps.iter().any(|step| step.checks() && !step.is_test());
        let reading = &mut self.reading;
        // The line that started the tests is gone, and any other tool's lines may be theirs.
        let runner =
            reading.problems.iter().map(|it| it.tool).find(|it| BUILD_NOTHING.contains(it));
        if runner.is_some() && !has_other_tools {
            reading.drop_problems(|problem| !BUILD_NOTHING.contains(&problem.tool));
        }
        // A trace with no test above it and no tally below it may be that of a test, or only logged.
        let lacks_context = has_gap || filters.cuts_end || filters.picks_lines();
        if is_test && lacks_context && reading.tallies == 0 {
            reading.drop_problems(|problem| problem.class == Class::Crash);
        }
        let is_doubtful = |problem: &&mut Problem| {
            let spans_lines = problem.test.is_some() && !ONE_LINE_MESSAGES.contains(&problem.tool);
            filters.rewrites || (filters.picks_lines() && spans_lines)
        };
        for problem in reading.problems.iter_mut().filter(is_doubtful) {
            problem.is_cut = true;
            // Without a trace, nothing shows that the lines below a heading are its own.
            if problem.frames.is_empty() && !ONE_LINE_MESSAGES.contains(&problem.tool) {
                problem.forget_message();
            }
        }
    }

    fn steps_that_check(&self) -> usize {
        let checks = self.main_parts().iter().filter(|part| part.step.is_known_tool());
        checks.count()
    }

    fn may_close_pipe(&self) -> bool {
        self.parts.windows(2).any(|pair| {
            pair[0].operator() == Operator::Pipe
                && !DRAINING_VIEWERS.contains(&pair[1].step.program.as_str())
        })
    }
}

fn mentions_broken_pipe(text: &str) -> bool {
    BROKEN_PIPE.iter().any(|phrase| text.contains(phrase))
}

/// Half a line may say something else than the whole, as `2 failed, 3 passed` does without its start.
fn whole_lines<'a>(mut output: &'a str, filters: &Filters) -> &'a str {
    if filters.splits_first_line {
        output = output.split_once('\n').map_or("", |(_, rest)| rest);
    }
    if filters.splits_last_line {
        output = output.rsplit_once('\n').map_or("", |(rest, _)| rest);
    }
    output
}
