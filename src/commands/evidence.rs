//! Reading a run's output in the light of its command line. The text alone does not show what a
//! pipe took from it.

use super::filters::Filters;
use super::output;
use super::output::{Class, Problem};
use super::pipeline::Operator;
use super::run::{Outcome, Run};
use super::selection;
use super::shell::Step;

/// The runners that go on after a tally, each with the line that it prints for a part that failed.
const FAILED_PART: &[(&str, &str)] = &[
    ("cargo test", "test result: FAILED. 1 passed; 1 failed; 0 ignored; 0 measured"),
    ("go test", "FAIL\texample.com/shop\t0.1s"),
    ("maven", "[ERROR] Tests run: 2, Failures: 1, Errors: 0, Skipped: 0"),
];
/// These give a failure's message on one line, so a filter keeps all of it or none.
const ONE_LINE_MESSAGES: &[&str] = &["pytest", "unittest"];
const BROKEN_PIPE: &[&str] = &["BrokenPipeError", "EPIPE", "Broken pipe", "broken pipe"];
/// These read to the end of their input, so they close no pipe early.
const DRAINING_VIEWERS: &[&str] = &["tail", "cat", "tee", "sort", "wc"];

impl Run {
    /// Sets `reading` to what the output proves.
    pub fn read(&mut self, output: &str) {
        let filters = Filters::new(self.main_parts(), output.lines().count());
        self.reading = output::read(whole_lines(output, &filters));
        let has_gap = self.reading.is_cut;
        if has_gap || filters.cuts() {
            self.reading.mark_cut();
            self.doubt_tallies(&filters, has_gap);
            self.doubt_problems(&filters, has_gap);
        }
        if self.reading.failed > 0 && self.steps.iter().any(selection::stops_at_failure) {
            self.reading.stopped_early = true;
        }
        if self.may_close_pipe() && mentions_broken_pipe(output) {
            let reading = &mut self.reading;
            reading.drop_problems(|problem| mentions_broken_pipe(&problem.message));
            reading.stopped_early = true;
            reading.interrupted |= reading.problems.is_empty();
        }
    }

    /// Whether it failed in a way that no reader knows. A tally whose failures were cut off is known.
    pub fn needs_guess(&self) -> bool {
        let reading = &self.reading;
        let is_known = reading.failed > 0 || (reading.is_cut && !reading.tools.is_empty());
        self.outcome() == Outcome::Failed && reading.problems.is_empty() && !is_known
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
        let reading = &mut self.reading;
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
