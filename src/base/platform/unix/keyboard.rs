//! Giving the keyboard to a full-screen program whose output goes through our pseudo-terminal.
//!
//! Most programs take keys from their standard input, which is the real terminal, and need no help.
//! Two kinds use the terminal of their output. ncurses sets its modes there, so those are copied to
//! the real one. `less` also reads there, so keys that nobody takes from the real one are passed on.

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::time::{Duration, Instant};

use rustix::fs::{Mode, OFlags};
use rustix::io::ioctl_fionread;
use rustix::termios::{self, LocalModes, OptionalActions, OutputModes, Termios};

/// How often to look while the program has the keyboard, and while it has not.
const BUSY_TICK: Duration = Duration::from_millis(10);
const IDLE_TICK: Duration = Duration::from_millis(250);
/// A program that reads the real terminal takes a key sooner than this.
const UNCLAIMED_AFTER: Duration = Duration::from_millis(80);
/// With `h` after it, this enters the alternate screen, and with `l` it leaves it.
const OTHER_SCREEN: &[u8] = b"\x1b[?1049";

/// Our terminal, and the pseudo-terminal that stands in for it.
pub struct Keyboard {
    real: File,
    outer: File,
    /// The real terminal's own modes, while the program's are in force.
    saved: Option<Termios>,
    /// Since when keys have been waiting in the real terminal.
    waiting_since: Option<Instant>,
    /// Whether a key has been passed on since the program took the keyboard.
    has_passed: bool,
    /// Whether the pseudo-terminal had line editing when last looked at.
    was_plain: bool,
    is_full_screen: bool,
}

impl Keyboard {
    /// `None` if this process has no terminal of its own.
    pub fn new(outer: &File) -> Option<Self> {
        let real = File::options().read(true).write(true).open("/dev/tty").ok()?;
        let outer = outer.try_clone().ok()?;
        let was_plain = is_plain(&termios::tcgetattr(&outer).ok()?);
        Some(Self {
            real,
            outer,
            saved: None,
            waiting_since: None,
            has_passed: false,
            was_plain,
            is_full_screen: false,
        })
    }

    /// Follows the program, and returns how soon to be called again.
    pub fn update(&mut self) -> Duration {
        let is_ours = termios::tcgetpgrp(&self.real) == Ok(rustix::process::getpgrp());
        if is_ours && self.copy_modes().is_ok() && self.saved.is_some() {
            let _ = self.pass_keys();
            return BUSY_TICK;
        }
        IDLE_TICK
    }

    /// Whether output is still on its way to the real terminal.
    pub fn has_output(&self) -> bool {
        ioctl_fionread(&self.outer).is_ok_and(|bytes| bytes > 0)
    }

    /// Whether this output needs the carriage returns that the real terminal no longer adds. A line
    /// editor such as pdb's makes it raw while the lines before its prompt are still on their way.
    /// A full-screen program means a line feed as it is.
    pub fn needs_returns(&mut self, output: &[u8]) -> bool {
        if let Some(at) = memchr::memmem::rfind(output, OTHER_SCREEN) {
            self.is_full_screen = output.get(at + OTHER_SCREEN.len()) == Some(&b'h');
        }
        let is_raw = |modes: Termios| !modes.output_modes.contains(OutputModes::OPOST);
        !self.is_full_screen && termios::tcgetattr(&self.real).is_ok_and(is_raw)
    }

    fn copy_modes(&mut self) -> io::Result<()> {
        let mut modes = termios::tcgetattr(&self.outer)?;
        let was_plain = std::mem::replace(&mut self.was_plain, is_plain(&modes));
        if self.was_plain {
            self.restore();
        } else if was_plain {
            let own = termios::tcgetattr(&self.real)?;
            modes
                .output_modes
                .set(OutputModes::OPOST, own.output_modes.contains(OutputModes::OPOST));
            termios::tcsetattr(&self.real, OptionalActions::Now, &modes)?;
            (self.saved, self.has_passed) = (Some(own), false);
        }
        Ok(())
    }

    fn pass_keys(&mut self) -> io::Result<()> {
        let waiting = ioctl_fionread(&self.real)? as usize;
        // If the last keys are still there, the program was only busy.
        if waiting == 0 || ioctl_fionread(open_inner(self.outer.as_fd())?)? > 0 {
            self.waiting_since = None;
        } else if self.has_passed
            || self.waiting_since.get_or_insert_with(Instant::now).elapsed() > UNCLAIMED_AFTER
        {
            let mut keys = vec![0; waiting];
            let length = rustix::io::read(self.real.as_fd(), &mut keys[..])?;
            rustix::io::write(&self.outer, &keys[..length])?;
            (self.has_passed, self.waiting_since) = (true, None);
        }
        Ok(())
    }

    /// Gives the real terminal its own modes back.
    pub fn restore(&mut self) {
        if let Some(own) = self.saved.take() {
            let _ = termios::tcsetattr(&self.real, OptionalActions::Now, &own);
        }
    }
}

/// The program's end of a pseudo-terminal. While it is open here, ours does not show that the
/// program has closed its own.
pub fn open_inner(outer: BorrowedFd) -> io::Result<OwnedFd> {
    let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
    Ok(rustix::fs::open(rustix::pty::ptsname(outer, Vec::new())?, flags, Mode::empty())?)
}

fn is_plain(modes: &Termios) -> bool {
    modes.local_modes.contains(LocalModes::ICANON)
}
