//! Signals, exit codes, process groups, and processes that outlive us.

use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use rustix::process::{
    Pid, Signal, WaitId, WaitIdOptions, kill_process, kill_process_group, setpriority_process,
    waitid,
};

use crate::base::platform::Priority;
use crate::base::platform::process_tree::Stop;

/// The program that opens a URL.
pub const BROWSER: &[&str] = if cfg!(target_os = "macos") { &["open"] } else { &["xdg-open"] };
const LOWEST_PRIORITY: i32 = 19;
/// Looks at a child without waiting for it, so that its id cannot be reused yet.
const PEEK: WaitIdOptions =
    WaitIdOptions::EXITED.union(WaitIdOptions::NOHANG).union(WaitIdOptions::NOWAIT);

/// A child, and the process group that it leads.
pub struct Group(Child);

impl Group {
    /// A child that `is_attached` to our terminal must stay in our own group.
    pub fn spawn(mut command: Command, is_attached: bool) -> io::Result<Self> {
        if !is_attached {
            isolate(&mut command);
        }
        command.spawn().map(Self)
    }

    pub fn id(&self) -> u32 {
        self.0.id()
    }

    pub fn take_pipes(&mut self) -> (Option<ChildStdin>, Option<ChildStdout>, Option<ChildStderr>) {
        (self.0.stdin.take(), self.0.stdout.take(), self.0.stderr.take())
    }

    /// Whether the child itself has ended.
    pub fn has_ended(&mut self) -> bool {
        !matches!(waitid(WaitId::Pid(Pid::from_child(&self.0)), PEEK), Ok(None))
    }

    pub fn stop(&mut self, stop: Stop) {
        let _ = kill_process_group(Pid::from_child(&self.0), signal_for(stop));
    }

    /// Kills the child itself if it still runs, and waits for it.
    pub fn finish(mut self) -> io::Result<ExitStatus> {
        let _ = self.0.kill();
        self.0.wait()
    }
}

pub fn stop(id: u32, stop: Stop) {
    let _ = pid(id).map(|pid| kill_process(pid, signal_for(stop)));
}

fn signal_for(stop: Stop) -> Signal {
    match stop {
        Stop::Ask => Signal::TERM,
        Stop::Kill => Signal::KILL,
    }
}

fn pid(id: u32) -> Option<Pid> {
    Pid::from_raw(id.try_into().ok()?)
}

/// From now on Ctrl-C, a hang-up and a request to terminate set the flag, and do not end this
/// process.
pub fn set_on_interrupt(flag: &Arc<AtomicBool>) {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
    for signal in [SIGINT, SIGTERM, SIGHUP] {
        let _ = signal_hook::flag::register(signal, flag.clone());
    }
}

pub fn process_exists(id: u32) -> bool {
    pid(id)
        .is_some_and(|pid| rustix::process::test_kill_process(pid) != Err(rustix::io::Errno::SRCH))
}

/// Replaces this process with the command. It returns only the reason why that failed.
pub fn become_program(mut command: Command) -> io::Error {
    command.exec()
}

/// Starts the command in a process group of its own, so that it can be killed with its children.
pub fn isolate(command: &mut Command) -> &mut Command {
    command.process_group(0)
}

/// Kills children that were started with `isolate`, and their groups. One that has been waited for
/// is left alone, since its id may be another process's by now.
pub fn kill_isolated(ids: &[u32]) {
    for child in ids.iter().filter_map(|id| pid(*id)) {
        if waitid(WaitId::Pid(child), PEEK).is_ok() {
            let _ = kill_process_group(child, Signal::KILL);
        }
    }
}

/// The exit code as a shell reports it: 128 plus the number of the signal, if one ended the process.
pub fn exit_code(status: ExitStatus) -> i32 {
    status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1)
}

/// The command that runs a line of POSIX shell.
pub fn shell_command(line: &str) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", line]);
    command
}

/// Starts a command that outlives us and our terminal, and returns its process id.
pub fn start_detached(mut command: Command, priority: Priority) -> io::Result<u32> {
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    // SAFETY: `setsid` is one system call, which may be made between `fork` and `exec`.
    unsafe { command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?)) };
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
