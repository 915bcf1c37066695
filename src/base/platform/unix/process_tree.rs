//! Ending a program and every process that it started.
//!
//! Agents run their commands in new process sessions, which outlive their parents, so killing a
//! process group is not enough. The system's list of processes is also searched for descendants, and
//! for processes with a mark in their environment.

use std::ffi::OsString;
use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::sync::Once;
use std::time::{Duration, Instant};

use rustix::process::{
    Pid, Resource, Signal, WaitId, WaitIdOptions, getrlimit, kill_process, kill_process_group,
    setrlimit, waitid,
};
use sysinfo::{Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};

use super::process::without_terminal;
use crate::base::platform::RUN_MARK;

const GRACE: Duration = Duration::from_secs(2);
/// Looks at a child without waiting for it, so that its id cannot be reused yet.
const PEEK: WaitIdOptions =
    WaitIdOptions::EXITED.union(WaitIdOptions::NOHANG).union(WaitIdOptions::NOWAIT);

/// A child, and the process group that it leads.
pub struct Tree {
    pub child: Child,
}

impl Tree {
    /// A child that `is_attached` to our terminal must stay in our own group. Any other gets no
    /// terminal at all: if it asked for a password there, the system would stop it for good.
    pub fn spawn(command: &mut Command, is_attached: bool) -> io::Result<Self> {
        if !is_attached {
            without_terminal(command);
        }
        Ok(Self { child: command.spawn()? })
    }

    /// Whether the child itself has ended.
    pub fn has_ended(&mut self) -> bool {
        !matches!(waitid(WaitId::Pid(Pid::from_child(&self.child)), PEEK), Ok(None))
    }

    /// Ends the child, its group, and all that `end_marked` does. The child must not have been
    /// waited for.
    pub fn end(&self, mark: &str) {
        end(Some(Pid::from_child(&self.child)), mark);
    }
}

/// Sends TERM, then KILL after the grace period, to the processes with this mark and their
/// descendants.
pub fn end_marked(mark: &str) {
    end(None, mark);
}

fn end(child: Option<Pid>, mark: &str) {
    let start = Instant::now();
    let mut known = Vec::from_iter(child);
    let mut signal = Some(Signal::TERM);
    loop {
        known = living(&known, mark);
        if let Some(signal) = signal {
            let _ = child.map(|child| kill_process_group(child, signal));
            known.iter().for_each(|process| _ = kill_process(*process, signal));
        }
        if known.is_empty() || start.elapsed() > 2 * GRACE {
            let _ = child.map(|child| kill_process_group(child, Signal::KILL));
            return;
        }
        std::thread::sleep(Duration::from_millis(10));
        signal = (start.elapsed() > GRACE).then_some(Signal::KILL);
    }
}

/// The processes of `known` that still run, those with the mark, and all their descendants.
fn living(known: &[Pid], mark: &str) -> Vec<Pid> {
    let mark = OsString::from(format!("{RUN_MARK}={mark}"));
    // At its first use sysinfo raises our limit of open files, which each later child would inherit.
    static SET_UP: Once = Once::new();
    SET_UP.call_once(|| {
        let limit = getrlimit(Resource::Nofile);
        sysinfo::set_open_files_limit(0);
        let _ = setrlimit(Resource::Nofile, limit);
    });
    let mut system = System::new();
    let wanted = ProcessRefreshKind::nothing().without_tasks().with_environ(UpdateKind::Always);
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, wanted);
    let mut others = Vec::from_iter(system.processes().values().filter(|process| {
        process.status() != ProcessStatus::Zombie && process.pid().as_u32() != std::process::id()
    }));
    let id = |pid: sysinfo::Pid| Pid::from_raw(pid.as_u32() as i32);
    let is_among = |list: &[Pid], pid| id(pid).is_some_and(|pid| list.contains(&pid));
    let is_ours = |process: &Process, found: &[Pid]| {
        is_among(known, process.pid())
            || process.environ().contains(&mark)
            || process.parent().is_some_and(|parent| is_among(found, parent))
    };
    let mut found = Vec::new();
    while let Some(index) = others.iter().position(|other| is_ours(other, &found)) {
        found.extend(id(others.swap_remove(index).pid()));
    }
    found
}

/// Starts the command in a process group of its own, so that it can be killed with its children.
pub fn isolate(command: &mut Command) -> &mut Command {
    command.process_group(0)
}

/// Kills a child that was started with `isolate`, and its group. Does nothing if the child has been
/// waited for, since its id may then be another process's.
pub fn kill_isolated(id: u32) {
    let child = Pid::from_raw(id as i32).filter(|pid| waitid(WaitId::Pid(*pid), PEEK).is_ok());
    let _ = child.map(|pid| kill_process_group(pid, Signal::KILL));
}
