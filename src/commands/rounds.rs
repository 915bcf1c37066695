//! Splitting the output of a watcher or a loop into rounds, each of which is one run of its tests.

use std::time::{Duration, Instant};

use itertools::Itertools;

use super::output::{self, Class};
use super::pipeline;
use super::step::Step;
use crate::base::capture::Capture;

/// A round that no line marks has ended if it has a verdict, and nothing follows for this long.
pub const LONG_PAUSE: Duration = Duration::from_millis(400);
/// This is enough for the runners whose tally is the last thing that matters.
pub const SHORT_PAUSE: Duration = Duration::from_millis(15);
const END_IN_TALLY: &[&str] = &["pytest", "unittest", "jest", "minitest", "phpunit", "bun"];
/// Reading a round to see whether it has ended may take one part in so many of the time.
const READING_SHARE: u32 = 20;
/// No watcher's own line is longer, colours included.
const MARK_BYTES: usize = 512;
const CLEAR_SCREEN: &[&str] = &["\x1b[2J", "\x1bc"];
/// After a verdict, these start the next round, however soon it comes.
const CARGO_STARTS: &[&str] = &["   Compiling ", "    Checking ", "    Finished `"];
/// What is drawn on the terminal's other screen is not lines of text.
const FULL_SCREEN: &str = "\x1b[?1049h";

const WATCHERS: &[&str] =
    &["bacon", "entr", "nodemon", "ptw", "pytest-watch", "pytest-watcher", "watchexec", "guard"];
/// A loop with one of these waits for a change or a key, and any other runs by the clock.
const WAITS: &[&str] = &["inotifywait", "fswatch", "entr", "read "];

/// How a command runs its tests.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Repetition {
    Once,
    /// After each change, with a line of its own before and after.
    Marked,
    /// After each change, without such lines.
    Triggered,
    /// Again and again, whether or not anything has changed.
    Timed,
}

/// One run of a watcher's tests.
#[derive(Debug, PartialEq)]
pub struct Round {
    pub command: String,
    pub output: String,
    /// Few watchers say.
    pub exit_code: Option<i32>,
}

#[derive(Debug, PartialEq)]
pub enum Event {
    Began,
    Ended(Round),
}

/// What a watcher's own line says.
enum Mark<'a> {
    /// With the command that it runs, if it names one.
    Start(Option<&'a str>),
    End(Option<i32>),
    /// Jest shows its keys after its first round.
    Keys,
}

/// The state of one command's output so far.
pub struct Rounds {
    pub repetition: Repetition,
    /// What each round runs.
    command: String,
    /// The output of the round that is under way.
    output: Option<Capture>,
    /// The start of the current line.
    line: Vec<u8>,
    /// A watcher's lines mean nothing in the output of `cat` or `ssh`.
    may_be_watcher: bool,
    has_rounds: bool,
    is_full_screen: bool,
    next_reading: Instant,
}

impl Rounds {
    /// `script` is the text of the shell script that the line runs, if it runs one.
    pub fn new(line: &str, script: &str) -> Self {
        let parts = pipeline::parts(line);
        let body = parts.iter().filter(|part| part.step.checks() || part.step.program == "cd");
        let body = body.map(|part| part.text.as_str()).join("; ");
        // A loop with a variable in its body runs something else each time.
        let is_loop = has_loop(line) && !body.is_empty() && !body.contains('$');
        let has_endless_loop =
            has_loop(script) && script.contains("while ") && !script.contains("while read");
        let repetition = if is_loop || has_endless_loop {
            let waits = WAITS.iter().any(|word| line.contains(word) || script.contains(word));
            if waits { Repetition::Triggered } else { Repetition::Timed }
        } else if parts.iter().any(|part| watches(&part.step)) {
            Repetition::Triggered
        } else {
            Repetition::Once
        };
        Self {
            repetition,
            command: if is_loop { body } else { line.to_owned() },
            output: Some(Capture::default()),
            line: Vec::new(),
            may_be_watcher: parts.iter().map(|part| &part.step).any(|step| {
                step.is_known_tool()
                    || step.runs_project_script()
                    || step.has_folder
                    || watches(step)
            }),
            has_rounds: false,
            is_full_screen: false,
            next_reading: Instant::now(),
        }
    }

    /// The last whole round in an output that has ended. The outer `None` is for an output that is
    /// not a watcher's.
    pub fn last_in(line: &str, output: &str) -> Option<Option<Round>> {
        if !["atching for file", "aiting for file", "[Running", "Watch Usage"]
            .iter()
            .any(|it| output.contains(it))
        {
            return None;
        }
        let mut rounds = Self::new(line, "");
        let mut ended =
            rounds.push(output.as_bytes()).into_iter().filter_map(|event| match event {
                Event::Ended(round) => Some(round),
                Event::Began => None,
            });
        let last = ended.next_back();
        let last = rounds.pause(Duration::MAX).or(last);
        rounds.has_rounds.then_some(last)
    }

    /// Whether the command has shown itself to be a watcher. Its exit status then says only how it
    /// was quit.
    pub fn has_rounds(&self) -> bool {
        self.has_rounds
    }

    /// Takes more output. It may be empty, where the command has written only part of a line.
    pub fn push(&mut self, bytes: &[u8]) -> Vec<Event> {
        let mut events = Vec::new();
        let is_unmarked = matches!(self.repetition, Repetition::Triggered | Repetition::Timed);
        if is_unmarked && self.output.is_none() {
            self.begin(&mut events);
        }
        for piece in bytes.split_inclusive(|byte| *byte == b'\n') {
            self.line.extend(piece.iter().take(MARK_BYTES.saturating_sub(self.line.len())));
            if piece.ends_with(b"\n") {
                let line = std::mem::take(&mut self.line);
                self.push_line_end(&String::from_utf8_lossy(&line), piece, &mut events);
            } else if let Some(output) = &mut self.output {
                output.push(piece);
            }
        }
        events
    }

    /// Part of the output was lost, so the round under way cannot be read.
    pub fn discard(&mut self) {
        self.output = None;
    }

    /// Says that nothing has been written for a while, and gives the round that this ends.
    pub fn pause(&mut self, length: Duration) -> Option<Round> {
        let is_unmarked = matches!(self.repetition, Repetition::Triggered | Repetition::Timed);
        let start = Instant::now();
        if !is_unmarked
            || self.is_full_screen
            || length < SHORT_PAUSE
            || (length < LONG_PAUSE && start < self.next_reading)
        {
            return None;
        }
        let text = self.output.clone()?.into_text();
        let reading = output::read(&text);
        self.next_reading = start + start.elapsed() * READING_SHARE;
        let has_failing_test = reading.problems.iter().any(|it| it.class == Class::Test);
        let has_verdict = reading.succeeded.is_some() && (reading.tallies > 0 || !has_failing_test);
        let is_last =
            reading.tallies > 0 && reading.tools.iter().any(|it| END_IN_TALLY.contains(it));
        if !(has_verdict || reading.interrupted) || (length < LONG_PAUSE && !is_last) {
            return None;
        }
        (self.output, self.has_rounds) = (None, true);
        Some(Round { command: self.command.clone(), output: text, exit_code: None })
    }

    fn begin(&mut self, events: &mut Vec<Event>) {
        self.output = Some(Capture::default());
        events.push(Event::Began);
    }

    /// `line` is the start of the whole line, and `piece` its part that is not yet in the output.
    fn push_line_end(&mut self, line: &str, piece: &[u8], events: &mut Vec<Event>) {
        let plain = self.may_be_watcher.then(|| anstream::adapter::strip_str(line).to_string());
        let mark = plain
            .as_deref()
            .and_then(|plain| self.mark(plain.trim_matches(['\r', '\n']).trim_end()));
        let is_unmarked = matches!(self.repetition, Repetition::Triggered | Repetition::Timed);
        self.is_full_screen |= is_unmarked && line.contains(FULL_SCREEN);
        if let Some(Mark::Start(command)) = mark {
            (self.repetition, self.has_rounds) = (Repetition::Marked, true);
            if let Some(command) = command {
                self.command = command.to_owned();
            }
            self.begin(events);
        } else if is_unmarked && CLEAR_SCREEN.iter().any(|clear| line.contains(clear)) {
            events.extend(self.pause(Duration::MAX).map(Event::Ended));
            self.begin(events);
        } else if plain
            .as_deref()
            .is_some_and(|it| CARGO_STARTS.iter().any(|start| it.starts_with(start)))
            && let Some(round) = self.pause(Duration::MAX)
        {
            events.push(Event::Ended(round));
            self.begin(events);
        }
        if let Some(output) = &mut self.output {
            output.push(piece);
        }
        match mark {
            Some(Mark::End(exit_code)) => {
                let command = self.command.clone();
                let round =
                    |output: Capture| Round { command, output: output.into_text(), exit_code };
                events.extend(self.output.take().map(round).map(Event::Ended));
            }
            Some(Mark::Keys) => (self.repetition, self.has_rounds) = (Repetition::Triggered, true),
            _ => {}
        }
    }

    /// The lines of Vitest, `tsc`, `cargo watch`, watchexec and Jest.
    fn mark<'a>(&self, line: &'a str) -> Option<Mark<'a>> {
        let between = |start, end| line.strip_prefix(start)?.strip_suffix(end);
        let status = |start| between(start, "]").map(|status: &str| status.parse().ok());
        if let Some(command) = between("[Running '", "']").or_else(|| between("[Running: ", "]")) {
            Some(Mark::Start(Some(command)))
        } else if line.starts_with(" DEV  v")
            || line.ends_with("Starting compilation in watch mode...")
        {
            Some(Mark::Start(None))
        } else if self.repetition != Repetition::Marked {
            (line == "Watch Usage").then_some(Mark::Keys)
        } else if line.starts_with(" RERUN ")
            || line.ends_with("Starting incremental compilation...")
        {
            Some(Mark::Start(None))
        } else if line.ends_with(". Watching for file changes.") {
            Some(Mark::End(Some(if line.contains("Found 0 errors") { 0 } else { 1 })))
        } else if line.ends_with("ing for file changes...") || line == "[Finished running]" {
            Some(Mark::End(None))
        } else if line == "[Command was successful]" {
            Some(Mark::End(Some(0)))
        } else {
            status("[Finished running. Exit status: ")
                .or_else(|| status("[Command exited with "))
                .map(Mark::End)
        }
    }
}

fn has_loop(text: &str) -> bool {
    let has =
        |wanted: &[&str]| text.split(|c: char| !c.is_alphanumeric()).any(|it| wanted.contains(&it));
    has(&["while", "until", "for"]) && has(&["do"]) && has(&["done"])
}

fn watches(step: &Step) -> bool {
    let is_flag = |word: &String| {
        word.split([':', '-']).any(|part| part == "watch" || part == "watchAll")
            && !word.contains("no-")
    };
    WATCHERS.contains(&step.program.as_str())
        || (step.is_known_tool() && step.arguments.iter().any(is_flag))
}

#[cfg(test)]
mod tests {
    use super::*;

    const RED: &str = "F\nFAILED a.py::test_a - assert 1 == 2\n1 failed in 0.01s\n";

    #[test]
    fn a_line_says_whether_its_tests_run_again() {
        for (line, script, repetition, command) in [
            ("sh -c 'while :; do pytest -q; sleep 1; done'", "", Repetition::Timed, "pytest -q"),
            ("while inotifywait -r .; do pytest; done", "", Repetition::Triggered, "pytest"),
            ("./again.sh", "while true; do pytest; done", Repetition::Timed, "./again.sh"),
            ("npm run test:watch", "", Repetition::Triggered, "npm run test:watch"),
        ] {
            let rounds = Rounds::new(line, script);
            assert_eq!((rounds.repetition, rounds.command.as_str()), (repetition, command));
        }
        for line in [
            "tox",
            "pytest -k 'for and done'",
            "jest --watchAll=false",
            "for d in a b; do pytest $d; done",
        ] {
            assert_eq!(Rounds::new(line, "").repetition, Repetition::Once, "{line}");
        }
    }

    #[test]
    fn an_unmarked_round_ends_at_a_pause_after_its_verdict() {
        let mut rounds = Rounds::new("while :; do pytest; done", "");
        rounds.push(b"F\nFAILED a.py::test_a - assert 1 == 2\n");
        assert_eq!(rounds.pause(LONG_PAUSE), None);
        rounds.push(b"1 failed in 0.01s\n");
        assert_eq!(rounds.pause(LONG_PAUSE).unwrap().output, RED);
        assert_eq!(rounds.push(b"."), [Event::Began]);
    }

    #[test]
    fn a_command_that_runs_once_has_no_rounds() {
        let mut rounds = Rounds::new("make test", "");
        assert_eq!(rounds.push(RED.as_bytes()), []);
        assert!(rounds.pause(LONG_PAUSE).is_none() && !rounds.has_rounds());
    }

    #[test]
    fn marks_are_found_however_the_output_is_split() {
        let output = "[Running 'cargo check']\nhalf\n[Running 'cargo test']\nwhole\n\
                      [Finished running. Exit status: 101]\nidle\n";
        for size in 1..output.len() {
            let mut rounds = Rounds::new("cargo watch -x test", "");
            let events =
                output.as_bytes().chunks(size).flat_map(|it| rounds.push(it)).collect_vec();
            let [Event::Began, Event::Began, Event::Ended(round)] = &events[..] else {
                panic!("{events:?}")
            };
            assert_eq!((round.command.as_str(), round.exit_code), ("cargo test", Some(101)));
            assert!(round.output.contains("whole") && !round.output.contains("half"));
        }
    }
}
