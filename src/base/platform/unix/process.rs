//! Signals, exit codes, and processes that outlive us.

use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use rustix::process::{Pid, setpriority_process};

use crate::base::platform::Priority;

/// The program that opens a URL.
pub const BROWSER: &[&str] = if cfg!(target_os = "macos") { &["open"] } else { &["xdg-open"] };
/// The signals, besides Ctrl-C, that ask a process to end.
pub const END_SIGNALS: &[i32] = &[libc::SIGTERM, libc::SIGHUP];
const LOWEST_PRIORITY: i32 = 19;

/// From now on Ctrl-C, a hang-up and a request to terminate set the flag, and do not end this
/// process.
pub fn set_on_interrupt(flag: &Arc<AtomicBool>) {
    for &signal in END_SIGNALS.iter().chain(&[libc::SIGINT]) {
        let _ = signal_hook::flag::register(signal, flag.clone());
    }
}

pub fn process_exists(id: u32) -> bool {
    let pid = i32::try_from(id).ok().and_then(Pid::from_raw);
    pid.is_some_and(|pid| rustix::process::test_kill_process(pid) != Err(rustix::io::Errno::SRCH))
}

/// Replaces this process with the command. It returns only the reason why that failed.
pub fn become_program(mut command: Command) -> io::Error {
    command.exec()
}

/// The exit code as a shell reports it: 128 plus the number of the signal, if one ended the process.
pub fn exit_code(status: ExitStatus) -> i32 {
    status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1)
}

pub fn posix_shell() -> Option<PathBuf> {
    Some("sh".into())
}

/// Has a command start in a session and a process group of its own.
pub(super) fn without_terminal(command: &mut Command) {
    // SAFETY: `setsid` is one system call, which may be made between `fork` and `exec`.
    unsafe { command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?)) };
}

/// Starts a command that outlives us and our terminal, and returns its process id.
pub fn start_detached(mut command: Command, priority: Priority) -> io::Result<u32> {
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    without_terminal(&mut command);
    let mut child = command.spawn()?;
    if priority == Priority::Low {
        // This fails only if the work is already done.
        let _ = setpriority_process(Some(Pid::from_child(&child)), LOWEST_PRIORITY);
    }
    let id = child.id();
    // A long-lived server would otherwise collect zombie processes.
    std::thread::spawn(move || child.wait());
    Ok(id)
}

/// A server of the first release gives a supervisor its lock as standard input, and leaves it in the
/// server's own session. Says whether this file was passed so, and then leaves that session.
pub fn adopt_passed_lock(path: &Path) -> bool {
    let identity = |stat: rustix::fs::Stat| (stat.st_dev, stat.st_ino);
    let passed = rustix::fs::fstat(io::stdin()).ok().map(identity);
    let is_passed = passed.is_some() && passed == rustix::fs::stat(path).ok().map(identity);
    if is_passed {
        let _ = rustix::process::setsid();
    }
    is_passed
}
