//! Running a program on our own terminal, while keeping a copy of what it prints. These are the
//! parts that all systems share.

use std::io;
use std::process::ExitStatus;
use std::time::Duration;

use super::system;
pub use super::system::tee::run;

pub(super) const CHUNK: usize = 64 << 10;
/// Once the child has ended, a process that it left behind may hold its output open. That output is
/// read until it pauses for this long, or for `CHUNKS_AFTER_EXIT` more reads.
pub(super) const PAUSE_AFTER_EXIT: Duration = Duration::from_millis(200);
pub(super) const CHUNKS_AFTER_EXIT: usize = 256;

/// A program that has ended, and what it printed.
pub struct Ended {
    pub(super) status: ExitStatus,
    /// Whether we received Ctrl-C or another signal to stop while it ran.
    pub was_interrupted: bool,
    /// Why its output could not be passed on, as when our reader has closed the pipe.
    pub lost_output: Option<io::Error>,
}

impl Ended {
    pub fn code(&self) -> i32 {
        system::process::exit_code(self.status)
    }

    /// A shell leaves a loop at Ctrl-C only if its child was killed by that signal. So if our child
    /// was, this kills us with it too.
    pub fn pass_on_interrupt(&self) {
        system::tee::end_like_if_interrupted(self.status);
    }

    /// Kills us with the signal that killed our child, if one did, so that a shell reports it.
    pub fn pass_on_signal(&self) {
        system::tee::end_like(self.status);
    }
}

/// Gets whole lines, so that those of two streams do not cut into each other. For output that ends
/// no line it gets nothing, which still says that the program is at work.
pub type Listener<'a> = &'a (dyn Fn(&[u8]) + Sync);

/// Holds the start of a line until its end arrives.
#[derive(Default)]
pub(super) struct LineBuffer(Vec<u8>);

impl LineBuffer {
    pub fn push(&mut self, bytes: &[u8], listener: Listener) {
        self.0.extend_from_slice(bytes);
        let whole = memchr::memrchr(b'\n', &self.0).map(|at| at + 1);
        let whole = whole.unwrap_or(if self.0.len() > CHUNK { self.0.len() } else { 0 });
        listener(self.0.drain(..whole).as_slice());
    }

    pub fn finish(self, listener: Listener) {
        listener(&self.0);
    }
}

/// Whether a program could not be started because it is a script that the system cannot run itself.
pub fn lacks_interpreter(cause: &io::Error) -> bool {
    cause.raw_os_error() == Some(system::tee::NOT_A_PROGRAM)
}
