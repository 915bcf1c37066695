//! Running a provider, a gate or a new release: with no shell, for a bounded time, and with no
//! process left behind.

use std::io;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use crate::base::capture::Capture;
use crate::base::platform::process_tree::Tree;
use crate::base::{Error, Result, limits, platform};

const POLL: Duration = Duration::from_millis(25);
/// How long output may go on once the program and all that it started have been ended.
const DRAIN: Duration = Duration::from_secs(2);

/// A run's deadline, its cancellation, and the tag of its processes.
pub struct RunLimits<'a> {
    /// Put in the environment of its processes, so that they can be found even after this one has
    /// been killed.
    pub mark: &'a str,
    pub deadline: Option<Instant>,
    pub is_cancelled: &'a dyn Fn() -> bool,
}

/// How a run ended.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum End {
    Exited(i32),
    TimedOut,
    Cancelled,
}

/// A line of standard output or of standard error.
enum Line {
    Output(Vec<u8>),
    Error(Vec<u8>),
}

impl RunLimits<'_> {
    /// Why the run must stop now, if it must.
    pub fn stop_reason(&self) -> Option<End> {
        if (self.is_cancelled)() {
            return Some(End::Cancelled);
        }
        self.deadline.is_some_and(|deadline| deadline < Instant::now()).then_some(End::TimedOut)
    }
}

/// Runs a program, and passes each line of its standard output to `on_line`. Returns how it ended,
/// and its standard error.
pub fn run(
    command: Command,
    input: String,
    run_limits: &RunLimits,
    on_line: impl FnMut(&str),
) -> Result<(End, String)> {
    run_with_input(command, [input], run_limits, on_line)
}

/// The same with input that may come later, as from a channel. The program's standard input is
/// closed after the last piece.
pub fn run_with_input(
    mut command: Command,
    input: impl IntoIterator<Item = String> + Send + 'static,
    run_limits: &RunLimits,
    mut on_line: impl FnMut(&str),
) -> Result<(End, String)> {
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut tree = start(command, run_limits, false)?;
    let (sender, lines) = mpsc::sync_channel(64);
    if let Some(mut stdin) = tree.child.stdin.take() {
        std::thread::spawn(move || {
            input.into_iter().try_for_each(|it| stdin.write_all(it.as_bytes()))
        });
    }
    if let Some(stdout) = tree.child.stdout.take() {
        send_lines(stdout, Line::Output, sender.clone());
    }
    if let Some(stderr) = tree.child.stderr.take() {
        send_lines(stderr, Line::Error, sender.clone());
    }
    drop(sender);

    let mut errors = Capture::default();
    let mut take = |line: Line| match line {
        Line::Output(bytes) => on_line(&String::from_utf8_lossy(&bytes)),
        Line::Error(bytes) => errors.push(&bytes),
    };
    let stop_reason = loop {
        match lines.recv_timeout(POLL) {
            Ok(line) => take(line),
            Err(mpsc::RecvTimeoutError::Disconnected) => std::thread::sleep(POLL / 5),
            Err(mpsc::RecvTimeoutError::Timeout) => {}
        }
        if tree.has_ended() {
            break None;
        }
        if let Some(end) = run_limits.stop_reason() {
            break Some(end);
        }
    };
    tree.end(run_limits.mark);
    let drained = Instant::now() + DRAIN;
    std::iter::from_fn(|| lines.recv_timeout(drained.checked_duration_since(Instant::now())?).ok())
        .collect::<Vec<_>>()
        .into_iter()
        .for_each(take);
    Ok((finish(tree, stop_reason)?, errors.into_text()))
}

/// Runs a program on our terminal.
pub fn run_attached(command: Command, run_limits: &RunLimits) -> Result<End> {
    let mut tree = start(command, run_limits, true)?;
    let mut stop_reason = None;
    while stop_reason.is_none() && !tree.has_ended() {
        std::thread::sleep(4 * POLL);
        stop_reason = run_limits.stop_reason();
    }
    if stop_reason.is_some() {
        tree.end(run_limits.mark);
    }
    finish(tree, stop_reason)
}

fn start(mut command: Command, run_limits: &RunLimits, is_attached: bool) -> Result<Tree> {
    command.env(platform::RUN_MARK, run_limits.mark);
    Tree::spawn(&mut command, is_attached).map_err(|cause| {
        let hint = match cause.kind() {
            io::ErrorKind::InvalidInput if cause.to_string().contains("batch file") => {
                "a batch file takes no line break; name the program that it starts"
            }
            _ => "install it, or put it on PATH",
        };
        Error::not_found(format!("cannot run {}: {cause}", command.get_program().display()), hint)
    })
}

fn finish(mut tree: Tree, stop_reason: Option<End>) -> Result<End> {
    let _ = tree.child.kill();
    let status = tree.child.wait().map_err(Error::internal)?;
    Ok(stop_reason.unwrap_or(End::Exited(platform::exit_code(status))))
}

/// Sends the lines of a stream from a thread of its own.
fn send_lines(
    stream: impl Read + Send + 'static,
    tag: fn(Vec<u8>) -> Line,
    sender: mpsc::SyncSender<Line>,
) {
    std::thread::spawn(move || {
        let mut reader = BufReader::new(stream);
        let mut line = Vec::new();
        while reader
            .by_ref()
            .take(limits::MESSAGE as u64)
            .read_until(b'\n', &mut line)
            .is_ok_and(|length| length > 0)
            && sender.send(tag(std::mem::take(&mut line))).is_ok()
        {}
    });
}
