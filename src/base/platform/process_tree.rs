//! Ending a program and every process that it started.
//!
//! Agents run their commands in new process sessions, which outlive their parents, so killing a
//! process group is not enough. The system's list of processes is also searched for descendants, and
//! for processes with a mark in their environment.

use std::ffi::OsString;
use std::time::{Duration, Instant};

use sysinfo::{Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System, UpdateKind};

use super::system::process;
pub use super::system::process::Group;

/// The environment variable that marks the processes of one run.
pub const MARK: &str = "AICTX_RUN";
const GRACE: Duration = Duration::from_secs(2);

/// How a process is stopped.
#[derive(Clone, Copy)]
pub enum Stop {
    /// It may clean up first, or refuse.
    Ask,
    Kill,
}

/// A process's id, and the time of its start, which tells it from a later one with that id.
type Identity = (u32, u64);

/// Asks `group`, the processes with this mark and their descendants to stop, and kills them after
/// the grace period.
pub fn end(mut group: Option<&mut Group>, mark: &str) {
    let mark = OsString::from(format!("{MARK}={mark}"));
    let child = group.as_ref().map(|group| group.id());
    let start = Instant::now();
    let mut known = Vec::new();
    let mut next = Some(Stop::Ask);
    loop {
        known = with_descendants(|process| {
            Some(process.pid().as_u32()) == child
                || known.contains(&identity(process))
                || process.environ().contains(&mark)
        });
        if let Some(stop) = next {
            group.iter_mut().for_each(|group| group.stop(stop));
            known.iter().for_each(|(id, _)| process::stop(*id, stop));
        }
        if known.is_empty() || start.elapsed() > 2 * GRACE {
            group.iter_mut().for_each(|group| group.stop(Stop::Kill));
            return;
        }
        std::thread::sleep(Duration::from_millis(10));
        next = (start.elapsed() > GRACE).then_some(Stop::Kill);
    }
}

/// Those of these processes that are our children, and their descendants.
#[cfg(windows)]
pub(super) fn children_and_descendants(ids: &[u32]) -> Vec<u32> {
    let is_listed_child = |process: &Process| {
        ids.contains(&process.pid().as_u32())
            && process.parent().is_some_and(|parent| parent.as_u32() == std::process::id())
    };
    with_descendants(is_listed_child).into_iter().map(|(id, _)| id).collect()
}

/// The running processes that `is_chosen` picks, and all their descendants. This one is left out.
fn with_descendants(is_chosen: impl Fn(&Process) -> bool) -> Vec<Identity> {
    let mut system = System::new();
    let wanted = ProcessRefreshKind::nothing().without_tasks().with_environ(UpdateKind::Always);
    system.refresh_processes_specifics(ProcessesToUpdate::All, true, wanted);
    let mut others = Vec::from_iter(system.processes().values().filter(|process| {
        process.status() != ProcessStatus::Zombie && process.pid().as_u32() != std::process::id()
    }));
    let mut found: Vec<Identity> = Vec::new();
    // On Windows an orphan keeps its parent's id, which a younger process may have by now.
    let is_child = |process: &Process, (id, started): &Identity| {
        process.parent().is_some_and(|parent| parent.as_u32() == *id)
            && process.start_time() >= *started
    };
    while let Some(index) = others
        .iter()
        .position(|other| is_chosen(other) || found.iter().any(|parent| is_child(other, parent)))
    {
        found.push(identity(others.swap_remove(index)));
    }
    found
}

fn identity(process: &Process) -> Identity {
    (process.pid().as_u32(), process.start_time())
}
