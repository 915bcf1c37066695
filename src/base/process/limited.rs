//! The one way that a provider, a gate or a new release is run: with no shell, for a bounded time, and with nothing
//! left behind.

use std::io;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use crate::base::capture::Capture;
use crate::base::platform::process_tree;
use crate::base::{Error, Result, limits, platform, process};

const POLL: Duration = Duration::from_millis(25);
/// How long output may go on once the program and all that it started have been ended.
const DRAIN: Duration = Duration::from_secs(2);

/// What bounds a run.
pub struct RunLimits<'a> {
    /// Marks its processes, so that they can be found even after this one has been killed.
    pub mark: &'a str,
    pub deadline: Option<Instant>,
    pub is_cancelled: &'a dyn Fn() -> bool,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum End {
    Exited(i32),
    TimedOut,
    Cancelled,
}

impl RunLimits<'_> {
    pub fn pulled(&self) -> Option<End> {
        let is_late = self.deadline.is_some_and(|deadline| deadline < Instant::now());
        (self.is_cancelled)().then_some(End::Cancelled).or(is_late.then_some(End::TimedOut))
    }
}

/// Passes each line of standard output to `hear`, and gives standard error.
pub fn run(
    command: &mut Command,
    input: String,
    leash: &RunLimits,
    mut hear: impl FnMut(&str),
) -> Result<(End, String)> {
    platform::in_own_group(command).env(process_tree::MARK, leash.mark);
    let spawned =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
    let mut child = spawned.map_err(|cause| cannot_start(command, &cause))?;
    let (sender, lines) = mpsc::sync_channel(64);
    child
        .stdin
        .take()
        .map(|mut stdin| std::thread::spawn(move || stdin.write_all(input.as_bytes())));
    child.stdout.take().into_iter().for_each(|stream| pass_on(stream, true, sender.clone()));
    child.stderr.take().into_iter().for_each(|stream| pass_on(stream, false, sender.clone()));
    drop(sender);

    let mut errors = Capture::default();
    let mut take = |(is_output, line): (bool, Vec<u8>)| match is_output {
        true => hear(&String::from_utf8_lossy(&line)),
        false => errors.push(&line),
    };
    let pulled = loop {
        match lines.recv_timeout(POLL) {
            Ok(line) => take(line),
            Err(mpsc::RecvTimeoutError::Disconnected) => std::thread::sleep(POLL / 5),
            Err(mpsc::RecvTimeoutError::Timeout) => {}
        }
        if process_tree::has_ended(child.id()) {
            break None;
        }
        if let Some(end) = leash.pulled() {
            break Some(end);
        }
    };
    process_tree::end(Some(child.id()), leash.mark);
    let drained = Instant::now() + DRAIN;
    std::iter::from_fn(|| lines.recv_timeout(drained.checked_duration_since(Instant::now())?).ok())
        .collect::<Vec<_>>()
        .into_iter()
        .for_each(take);
    Ok((finish(child, pulled)?, errors.into_text()))
}

/// Gives the program our terminal.
pub fn run_attached(command: &mut Command, leash: &RunLimits) -> Result<End> {
    let child = command
        .env(process_tree::MARK, leash.mark)
        .spawn()
        .map_err(|cause| cannot_start(command, &cause))?;
    let mut pulled = None;
    while pulled.is_none() && !process_tree::has_ended(child.id()) {
        std::thread::sleep(4 * POLL);
        pulled = leash.pulled();
    }
    if pulled.is_some() {
        process_tree::end(Some(child.id()), leash.mark);
    }
    finish(child, pulled)
}

fn finish(mut child: std::process::Child, pulled: Option<End>) -> Result<End> {
    let _ = child.kill();
    let status = child.wait().map_err(Error::internal)?;
    Ok(pulled.unwrap_or(End::Exited(process::exit_code(status))))
}

fn pass_on(
    stream: impl Read + Send + 'static,
    is_output: bool,
    sender: mpsc::SyncSender<(bool, Vec<u8>)>,
) {
    std::thread::spawn(move || {
        let (mut reader, mut line) = (BufReader::new(stream), Vec::new());
        while reader
            .by_ref()
            .take(limits::MESSAGE as u64)
            .read_until(b'\n', &mut line)
            .is_ok_and(|length| length > 0)
            && sender.send((is_output, std::mem::take(&mut line))).is_ok()
        {}
    });
}

fn cannot_start(command: &Command, cause: &io::Error) -> Error {
    Error::not_found(
        format!("cannot run {}: {cause}", command.get_program().display()),
        "install it, or put it on PATH",
    )
}
