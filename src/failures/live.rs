//! Following a command while it runs. Each round of a watcher is recorded when it ends, and any run
//! is recorded against the code as it was when it began.

use std::time::Duration;

use rustc_hash::FxHashSet;

use super::record::{self, CommandRun, RecordedRun};
use super::sightings::Channel;
use super::signature::message_key;
use crate::base::feed::{Feed, Next};
use crate::base::{Result, Time, fs, hash};
use crate::changes::snapshot::{Edits, Snapshot, code_digest};
use crate::commands::rounds::{Event, LONG_PAUSE, Repetition, Round, Rounds, SHORT_PAUSE};
use crate::commands::{output, pipeline, shell};
use crate::workspace::Context;

/// A script that may hold a loop is no longer than this.
const SCRIPT_BYTES: usize = 16 << 10;

/// Makes a new context, which sees the files as they are then.
pub type Open<'a> = &'a dyn Fn() -> Result<Context<'a>>;

/// A command that is running.
pub struct LiveRun<'a> {
    open: Open<'a>,
    command: &'a str,
    channel: Channel,
    rounds: Rounds,
    /// When the command or its latest round began, and the code then.
    started: Time,
    start: Option<Snapshot>,
    /// The code of the last round that was recorded, and each result that it has had.
    code: Option<u64>,
    results: FxHashSet<u64>,
    /// Code that a timed loop may or may not have tested yet.
    doubted: Option<u64>,
    /// The code from before the present round, until some round has been recorded.
    before: Option<u64>,
}

impl<'a> LiveRun<'a> {
    pub fn new(open: Open<'a>, command: &'a str, channel: Channel, started: Time) -> Self {
        let rounds = Rounds::new(command, &script(open, command).unwrap_or_default());
        let mut run = Self {
            open,
            command,
            channel,
            rounds,
            started,
            start: None,
            code: None,
            results: FxHashSet::default(),
            doubted: None,
            before: None,
        };
        // Any other command may itself change the code before it tests, as a formatter does.
        if run.rounds.repetition != Repetition::Once || shell::only_tests(command) {
            run.begin(started);
            run.before = run.start.as_ref().map(Snapshot::digest);
        }
        run
    }

    /// Reads the output until it ends, and reports each round that it records.
    pub fn follow(&mut self, feed: &Feed, mut report: impl FnMut(Result<RecordedRun>)) {
        let mut pauses: &[Duration] = &[];
        loop {
            let (pause, chunk) = match feed.next(pauses.first().copied()) {
                Next::Output(chunk) => (chunk.pause, Some(chunk)),
                Next::Pause => (pauses.split_off_first().copied().unwrap_or_default(), None),
                Next::End => return,
            };
            if let Some(round) = self.rounds.pause(pause) {
                report(self.record_round(round));
            }
            let Some(chunk) = chunk else { continue };
            pauses = &[SHORT_PAUSE, LONG_PAUSE];
            if chunk.follows_loss {
                self.rounds.discard();
            }
            for event in self.rounds.push(&chunk.bytes) {
                match event {
                    Event::Began => self.begin(chunk.time),
                    Event::Ended(round) => report(self.record_round(round)),
                }
            }
        }
    }

    /// Records the command, or the last round of a watcher. `exit_code` is `None` if it was stopped.
    pub fn finish(mut self, feed: &Feed, exit_code: Option<i32>) -> Result<RecordedRun> {
        // A loop that is stopped may be between two tallies of one round.
        let may_be_whole = exit_code.is_some() && self.rounds.has_rounds();
        if let Some(round) =
            self.rounds.pause(if may_be_whole { LONG_PAUSE } else { Duration::ZERO })
        {
            return self.record_round(round);
        }
        if exit_code.is_none() || self.rounds.has_rounds() {
            return Ok(RecordedRun::default());
        }
        let output = feed.take_text();
        let run = CommandRun {
            command: self.command,
            output: &output,
            exit_code,
            ..CommandRun::default()
        };
        let now = (self.open)()?;
        let edits = self.start.as_ref().map_or(Ok(Edits::None), |start| start.edits(&now))?;
        self.record(now, edits, run)
    }

    /// Until the first record there is no store, and nothing may be written before it.
    fn begin(&mut self, time: Time) {
        let context = (self.open)().ok().filter(|context| context.store.is_enabled());
        self.start = context.and_then(|context| Snapshot::take(&context, time).ok()?);
        self.started = time;
        tracing::debug!("a run began; its code is known: {}", self.start.is_some());
    }

    fn record_round(&mut self, round: Round) -> Result<RecordedRun> {
        let now = (self.open)()?;
        let mut edits = match &self.start {
            Some(start) => start.edits(&now)?,
            None if now.store.is_enabled() => Edits::Unknown,
            None => Edits::None,
        };
        if matches!(edits, Edits::Unknown) {
            return Ok(RecordedRun::default());
        }
        if self.rounds.repetition != Repetition::Marked
            && !self.is_news(&now, &round, &mut edits)?
        {
            return Ok(RecordedRun::default());
        }
        let Round { command, output, exit_code } = &round;
        let run = CommandRun {
            command,
            output,
            exit_code: *exit_code,
            is_round: true,
            ..CommandRun::default()
        };
        self.record(now, edits, run)
    }

    /// Whether a round whose start no line marks says anything new. Its first output stands for its
    /// start, though that may be the loop's own, or come after the tests have read the code.
    fn is_news(&mut self, now: &Context, round: &Round, edits: &mut Edits) -> Result<bool> {
        let Some(mut code) = self.start.as_ref().map(Snapshot::digest) else { return Ok(true) };
        let result = result_digest(&round.output);
        let is_repeat = self.results.contains(&result);
        let is_timed = self.rounds.repetition == Repetition::Timed;
        // With no earlier result to compare with, nothing says which side of an edit it tested.
        if is_timed && self.code.is_none() {
            let after = code_digest(now.code.map()?);
            if self.before.replace(after) != Some(after) {
                return Ok(false);
            }
        }
        if Some(code) == self.code && !(is_timed && is_repeat) {
            // It has run again or ended otherwise, so an edit came first.
            (code, *edits) = (code_digest(now.code.map()?), Edits::None);
        } else if is_timed && is_repeat && self.doubted.replace(code) != Some(code) {
            return Ok(false);
        }
        if self.code.replace(code) != Some(code) {
            self.results.clear();
        }
        Ok(self.results.insert(result))
    }

    fn record(&self, now: Context<'a>, edits: Edits, run: CommandRun) -> Result<RecordedRun> {
        let context = match (edits, &self.start) {
            (Edits::Known(earlier), Some(start)) => {
                (self.open)()?.rewound(start.head.clone(), earlier)
            }
            _ => now,
        };
        context.store.sync();
        let run = CommandRun { channel: self.channel, started: Some(self.started), ..run };
        record::record_in_turn(&context, run)
    }
}

/// The text of the shell script that a command is.
fn script(open: Open, command: &str) -> Option<String> {
    let [part] = &pipeline::parts(command)[..] else { return None };
    let context = (part.step.has_folder || part.path.ends_with(".sh")).then(open)?.ok()?;
    let file = context.on_disk(&context.locate(&part.path).ok()?)?;
    String::from_utf8(fs::read(&file, SCRIPT_BYTES).ok()?).ok()
}

/// Equal for outputs in which the same tests end the same way.
fn result_digest(text: &str) -> u64 {
    let reading = output::read(text);
    let problems = reading.problems.iter().map(|it| (&it.test, message_key(&it.message)));
    // Tests may run in any order.
    let sum = problems.fold(0u64, |sum, it| sum.wrapping_add(hash::digest(format!("{it:?}"))));
    hash::chain(sum, format!("{:?} {:?} {:?}", reading.succeeded, reading.ran, reading.groups))
}
