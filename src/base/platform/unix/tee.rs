//! Passing a program's output through a pseudo-terminal or a pipe.
//!
//! The child keeps our standard input, terminal and process group, so prompts and Ctrl-C need no
//! help, and what is typed ahead stays for the shell. Only its output passes through us: by a pseudo-terminal where ours is a
//! terminal, so that it keeps its colours, and else by a pipe.

use std::fs::File;
use std::io;
use std::io::{IsTerminal, Read, Write};
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::Mutex;
use std::time::Duration;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::FileType;
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, waitid};
use rustix::pty::OpenptFlags;
use rustix::termios::{OptionalActions, OutputModes};
use rustix::{pty, termios};
use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP, SIGUSR1, SIGUSR2, SIGWINCH};
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithOrigin;

use super::keyboard::{Keyboard, open_inner};
use crate::base::locked;
use crate::base::platform::tee::{
    CHUNK, CHUNKS_AFTER_EXIT, Ended, LineBuffer, Listener, PAUSE_AFTER_EXIT,
};

/// What starting a file gives that is no program and has no `#!` line.
pub const NOT_A_PROGRAM: i32 = libc::ENOEXEC;
const DRAIN_STEP: Duration = Duration::from_millis(10);
const DRAIN_STEPS: usize = 20;

/// Kills us with the signal that killed a child, if one did.
pub fn end_like(status: ExitStatus) {
    let Some(signal) = status.signal() else { return };
    // The crash is not ours, so it must leave no core file and start no crash reporter.
    #[cfg(target_os = "linux")]
    let _ = rustix::process::set_dumpable_behavior(rustix::process::DumpableBehavior::NotDumpable);
    let _ = signal_hook::low_level::emulate_default_handler(signal);
}

pub fn end_like_if_interrupted(status: ExitStatus) {
    if status.signal() == Some(SIGINT) {
        end_like(status);
    }
}

/// Runs the command to its end, forwarding its output and our signals.
pub fn run(mut command: Command, listener: Listener) -> io::Result<Ended> {
    let stdout = io::stdout();
    let stderr = io::stderr();
    let identity =
        |fd: BorrowedFd| rustix::fs::fstat(fd).ok().map(|stat| (stat.st_dev, stat.st_ino));
    let (from, to) = channel(stdout.as_fd())?;
    let keyboard = stdout.is_terminal().then(|| Keyboard::new(&from)).flatten();
    let keyboard = keyboard.map(Mutex::new);
    let mut streams = vec![(from, stdout.as_fd())];
    // Two streams that end up in one place share a channel, which keeps their order.
    if identity(stdout.as_fd()) == identity(stderr.as_fd()) {
        command.stderr(to.try_clone()?);
    } else {
        let (from, to) = channel(stderr.as_fd())?;
        streams.push((from, stderr.as_fd()));
        command.stderr(to);
    }
    let terminals = streams.iter().filter(|(_, to)| to.is_terminal());
    let terminals: Vec<_> =
        terminals.filter_map(|(from, to)| Some((from.try_clone().ok()?, *to))).collect();
    let (ended, running) = io::pipe()?;
    let mut child = command.stdout(to).spawn()?;
    drop(command);

    // After the spawn, so that the child inherits what `nohup` and its like have set.
    let wanted = [SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2, SIGWINCH, SIGTSTP];
    let mut signals = SignalsInfo::<WithOrigin>::new(wanted)?;
    let handle = signals.handle();
    let pid = Pid::from_child(&child);
    let keyboard = keyboard.as_ref();
    let (status, was_interrupted, lost_output) = std::thread::scope(|scope| {
        let mut copies = Vec::new();
        for (from, to) in streams {
            let ended = ended.as_fd();
            copies.push(scope.spawn(move || copy(from, to, ended, keyboard, listener)));
        }
        let forwarding = scope.spawn(|| {
            let requests = signals.forever().map(|origin| {
                terminals.iter().for_each(|(inner, outer)| copy_size(*outer, inner.as_fd()));
                // What the terminal sends has reached the child already.
                let needs_forwarding =
                    origin.process.is_some() || [SIGWINCH, SIGHUP].contains(&origin.signal);
                if let Some(signal) =
                    Signal::from_named_raw(origin.signal).filter(|_| needs_forwarding)
                {
                    let _ = rustix::process::kill_process(pid, signal);
                }
                [SIGINT, SIGQUIT, SIGTERM, SIGHUP].contains(&origin.signal)
            });
            requests.fold(false, |any, stops| any | stops)
        });
        stop_with(pid, keyboard);
        let status = child.wait();
        handle.close();
        drop(running);
        let lost_output = copies.into_iter().find_map(|copy| copy.join().ok()?.err());
        (status, forwarding.join().unwrap_or(false), lost_output)
    });
    if let Some(keyboard) = keyboard {
        locked(keyboard).restore();
    }
    Ok(Ended { status: status?, was_interrupted, lost_output })
}

/// Stops this process each time that the child stops, since the shell sees only us. It returns when
/// the child has ended.
fn stop_with(child: Pid, keyboard: Option<&Mutex<Keyboard>>) {
    loop {
        let peek = WaitIdOptions::EXITED | WaitIdOptions::STOPPED | WaitIdOptions::NOWAIT;
        let signal = match waitid(WaitId::Pid(child), peek) {
            Err(rustix::io::Errno::INTR) => continue,
            Ok(Some(status)) if status.stopped() => status.stopping_signal(),
            _ => return,
        };
        let _ = waitid(WaitId::Pid(child), WaitIdOptions::STOPPED | WaitIdOptions::NOHANG);
        // For reading or writing in the background, the terminal stops us both.
        if signal != Some(SIGTSTP) && signal != Some(libc::SIGSTOP) {
            continue;
        }
        if let Some(keyboard) = keyboard {
            // What the child wrote to give the screen back must come before the shell's prompt.
            for _ in (0..DRAIN_STEPS).take_while(|step| *step == 0 || locked(keyboard).has_output())
            {
                std::thread::sleep(DRAIN_STEP);
            }
            locked(keyboard).update();
        }
        // SAFETY: the action that is put back is the one that the first call gave.
        unsafe {
            let (default, mut own): (libc::sigaction, libc::sigaction) = std::mem::zeroed();
            libc::sigaction(SIGTSTP, &default, &mut own);
            libc::raise(SIGTSTP);
            libc::sigaction(SIGTSTP, &own, std::ptr::null_mut());
        }
        // Whoever continued us may have sent the signal to us alone.
        if signal == Some(SIGTSTP) {
            let _ = rustix::process::kill_process(child, Signal::CONT);
        }
    }
}

/// The read and write ends of a pseudo-terminal if `ours` is a terminal, and else of a pipe.
fn channel(ours: BorrowedFd) -> io::Result<(File, OwnedFd)> {
    let pipe = || io::pipe().map(|(from, to)| (File::from(OwnedFd::from(from)), to.into()));
    if ours.is_terminal() { terminal_like(ours).or_else(|_| pipe()) } else { pipe() }
}

fn terminal_like(ours: BorrowedFd) -> io::Result<(File, OwnedFd)> {
    let outer = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY)?;
    rustix::io::fcntl_setfd(&outer, rustix::io::FdFlags::CLOEXEC)?;
    pty::grantpt(&outer).and_then(|()| pty::unlockpt(&outer))?;
    let inner = open_inner(outer.as_fd())?;
    let mut modes = termios::tcgetattr(ours)?;
    // The real terminal translates line ends; doing it here as well would double them.
    modes.output_modes.remove(OutputModes::OPOST);
    termios::tcsetattr(&inner, OptionalActions::Now, &modes)?;
    copy_size(ours, outer.as_fd());
    Ok((outer.into(), inner))
}

fn copy_size(from: BorrowedFd, to: BorrowedFd) {
    let _ = termios::tcgetwinsize(from).and_then(|size| termios::tcsetwinsize(to, size));
}

/// Copies until either side closes. Closing ours in turn gives the child the broken pipe that it
/// would have met without us. An error is that of a write.
fn copy(
    mut from: File,
    to: BorrowedFd,
    ended: BorrowedFd,
    keyboard: Option<&Mutex<Keyboard>>,
    listener: Listener,
) -> io::Result<()> {
    let mut buffer = vec![0; CHUNK];
    let mut lines = LineBuffer::default();
    let mut after_end = 0;
    let mut is_open = true;
    while after_end < CHUNKS_AFTER_EXIT {
        let mut waiting = [PollFd::new(&from, PollFlags::IN), PollFd::new(&ended, PollFlags::IN)];
        let was_over = after_end > 0;
        let polled = if was_over {
            poll(&mut waiting[..1], Timespec::try_from(PAUSE_AFTER_EXIT).ok().as_ref())
        } else {
            let tick = keyboard.and_then(|keyboard| locked(keyboard).update().try_into().ok());
            poll(&mut waiting, tick.as_ref())
        };
        after_end += usize::from(after_end > 0 || !waiting[1].revents().is_empty());
        match polled {
            Ok(0) if was_over => break,
            _ if waiting[0].revents().is_empty() => continue,
            _ => {}
        }
        let bytes = match from.read(&mut buffer) {
            Err(cause) if cause.kind() == io::ErrorKind::Interrupted => continue,
            Ok(0) | Err(_) => {
                is_open = false;
                break;
            }
            Ok(length) => &buffer[..length],
        };
        // A program sets its modes before it draws, and a key may follow at once.
        if let Some(keyboard) = keyboard.filter(|_| !was_over) {
            locked(keyboard).update();
        }
        let needs_returns = keyboard.is_some_and(|it| locked(it).needs_returns(bytes));
        match needs_returns && to.is_terminal() {
            true => BlockingWriter(to).write_all(
                &bytes.split(|it| *it == b'\n').collect::<Vec<_>>().join(&b"\r\n"[..]),
            )?,
            false => BlockingWriter(to).write_all(bytes)?,
        }
        lines.push(bytes, listener);
    }
    lines.finish(listener);
    let is_pipe =
        rustix::fs::fstat(to).is_ok_and(|it| FileType::from_raw_mode(it.st_mode).is_fifo());
    // Whoever reads a pipe would wait for that process to end.
    if is_open && !is_pipe {
        // Its next write would kill the process that was left behind, if nothing read it.
        let mut cat = Command::new("cat");
        let _ = cat.stdin(from).stdout(to.try_clone_to_owned()?).stderr(Stdio::null()).spawn();
    }
    Ok(())
}

/// Writes without buffering, and waits where another program has made the stream non-blocking.
struct BlockingWriter<'a>(BorrowedFd<'a>);

impl Write for BlockingWriter<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        loop {
            match rustix::io::write(self.0, bytes) {
                Err(rustix::io::Errno::AGAIN) => {
                    _ = poll(&mut [PollFd::new(&self.0, PollFlags::OUT)], None)
                }
                written => return Ok(written?),
            }
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
