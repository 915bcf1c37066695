//! Running a parser where it can be given up on.
//!
//! A grammar's scanner is C code that can loop for ever, and tree-sitter checks for cancellation
//! only between two calls of it. So each thread that parses hands the work to a second thread, and
//! watches a counter of its steps.

use std::cell::{Cell, RefCell};
use std::ops::ControlFlow;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::JoinHandle;
use std::time::Duration;

use tree_sitter::{ParseOptions, ParseState, Parser, Tree};

use crate::base::limits;
use crate::base::platform::threads;

/// How often the counter is read.
const TICK: Duration = Duration::from_millis(50);
/// A parser has hung once its counter has stood still for this many ticks, in each of which the
/// process got some processor time. A suspended or starved process is therefore not given up on.
const MOST_IDLE_TICKS: usize = 14;
const LEAST_WORK_IN_A_TICK: Duration = Duration::from_millis(10);
/// The parser gets its text in pieces of this size, so that what it reads again can be counted.
const PIECE: usize = 4096;
/// A scanner may read far ahead within one step: Lua's reads to the end at each syntax error. The
/// parser gives up once it has read a text this many times, which Python's long comments stay
/// under, and some bytes more, which take a third of a second.
const MOST_READINGS: usize = 256;
const SPARE_BYTES: usize = 64 << 20;

/// One text to parse.
pub struct Job {
    pub grammar: tree_sitter::Language,
    pub bytes: Vec<u8>,
    pub old: Option<Tree>,
    /// The parser gives up after this many hundreds of steps.
    pub budget: usize,
}

/// The parser made no progress, and has been stopped.
pub struct Hung;

struct Worker {
    jobs: Sender<Job>,
    trees: Receiver<Option<Tree>>,
    steps: Arc<AtomicUsize>,
    thread: JoinHandle<()>,
}

/// Gives `None` if the budget of steps or of reading ran out.
pub fn run(job: Job) -> Result<Option<Tree>, Hung> {
    thread_local!(static WORKER: RefCell<Option<Worker>> = const { RefCell::new(None) });
    let Some(worker) = WORKER.take().or_else(Worker::start) else {
        return Ok(parse(&mut Parser::new(), &job, &AtomicUsize::new(0)));
    };
    let _ = worker.jobs.send(job);
    match worker.wait() {
        Ok(tree) => {
            WORKER.set(Some(worker));
            Ok(tree)
        }
        Err(Hung) => {
            threads::suspend_for_good(&worker.thread);
            Err(Hung)
        }
    }
}

impl Worker {
    fn start() -> Option<Self> {
        let (jobs, inbox) = mpsc::channel::<Job>();
        let (outbox, trees) = mpsc::channel();
        let steps = Arc::new(AtomicUsize::new(0));
        let counter = steps.clone();
        let work = move || {
            let mut parser = Parser::new();
            for job in inbox {
                let _ = outbox.send(parse(&mut parser, &job, &counter));
            }
        };
        let thread = std::thread::Builder::new().stack_size(limits::STACK).spawn(work).ok()?;
        Some(Self { jobs, trees, steps, thread })
    }

    fn wait(&self) -> Result<Option<Tree>, Hung> {
        let mut last = None;
        let mut idle_ticks = 0;
        while idle_ticks < MOST_IDLE_TICKS {
            match self.trees.recv_timeout(TICK) {
                Ok(tree) => return Ok(tree),
                Err(RecvTimeoutError::Disconnected) => break,
                Err(RecvTimeoutError::Timeout) => {}
            }
            let (steps, time) = (self.steps.load(Ordering::Relaxed), threads::processor_time());
            match last {
                Some((last_steps, last_time)) if last_steps == steps => {
                    if time < last_time + LEAST_WORK_IN_A_TICK {
                        continue;
                    }
                    idle_ticks += 1;
                }
                _ => idle_ticks = 0,
            }
            last = Some((steps, time));
        }
        Err(Hung)
    }
}

fn parse(parser: &mut Parser, job: &Job, steps: &AtomicUsize) -> Option<Tree> {
    let mut budget = job.budget;
    let bytes_left = Cell::new(job.bytes.len() * MOST_READINGS + SPARE_BYTES);
    let mut spend = |_: &ParseState| {
        steps.fetch_add(1, Ordering::Relaxed);
        budget = budget.saturating_sub(1);
        if budget == 0 || bytes_left.get() == 0 {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    };
    parser.set_language(&job.grammar).ok()?;
    parser.reset();
    let options = ParseOptions::new().progress_callback(&mut spend);
    let mut read = |at: usize, _| {
        let rest = job.bytes.get(at..).unwrap_or(&[]);
        let piece = &rest[..rest.len().min(PIECE)];
        bytes_left.set(bytes_left.get().saturating_sub(piece.len()));
        piece
    };
    parser.parse_with_options(&mut read, job.old.as_ref(), Some(options))
}
