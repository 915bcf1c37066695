//! Signals, exit codes and process ids.

use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

/// From now on Ctrl-C, a hang-up and a request to terminate set the flag, and do not end this
/// process.
pub fn set_on_interrupt(flag: &Arc<AtomicBool>) {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
    for signal in [SIGINT, SIGTERM, SIGHUP] {
        let _ = signal_hook::flag::register(signal, flag.clone());
    }
}

pub fn process_exists(id: u32) -> bool {
    let pid = i32::try_from(id).ok().and_then(rustix::process::Pid::from_raw);
    pid.is_some_and(|pid| rustix::process::test_kill_process(pid) != Err(rustix::io::Errno::SRCH))
}

/// Replaces this process with the command. It returns only the reason why that failed.
pub fn become_program(mut command: Command) -> std::io::Error {
    command.exec()
}

/// Starts the command in a process group of its own, so that it can be killed with its children.
pub fn isolate(command: &mut Command) -> &mut Command {
    command.process_group(0)
}

/// Kills a child that was started with `isolate`, and its group. Does nothing if the child has been
/// waited for, since its id may then be another process's.
pub fn kill_isolated(id: u32) {
    use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};
    let peek = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
    let child = Pid::from_raw(id as i32).filter(|pid| waitid(WaitId::Pid(*pid), peek).is_ok());
    let _ = child.map(|pid| kill_process_group(pid, Signal::KILL));
}

/// The exit code as a shell reports it: 128 plus the number of the signal, if one ended the process.
pub fn exit_code(status: ExitStatus) -> i32 {
    status.code().or(status.signal().map(|signal| 128 + signal)).unwrap_or(1)
}
