//! Ending a program and every process that it started.
//!
//! Agents run their commands in new process sessions, which outlive their parents, so killing a
//! process group is not enough. On Linux, `/proc` is also searched for descendants, and for
//! processes with a mark in their environment.

use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

/// The environment variable that marks the processes of one run.
pub const MARK: &str = "AICTX_RUN";
const GRACE: Duration = Duration::from_secs(2);

/// Sends TERM, then KILL after the grace period, to `child`, the processes with this mark, and
/// their descendants. `child` must not have been waited for.
pub fn end(child: Option<u32>, mark: &str) {
    let child = child.and_then(|id| Pid::from_raw(id as i32));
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

struct Process {
    id: Pid,
    parent: Option<Pid>,
    is_ours: bool,
}

/// The processes of `known` that still run, those with the mark, and all their descendants.
fn living(known: &[Pid], mark: &str) -> Vec<Pid> {
    let wanted = format!("{MARK}={mark}");
    let examine = |entry: std::fs::DirEntry| {
        let id = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
        let stat =
            String::from_utf8_lossy(&std::fs::read(entry.path().join("stat")).ok()?).into_owned();
        let mut fields = stat.rsplit_once(") ")?.1.split(' ');
        let state = fields.next()?;
        let parent = Pid::from_raw(fields.next()?.parse().ok()?);
        let environment = std::fs::read(entry.path().join("environ")).unwrap_or_default();
        let is_marked =
            environment.split(|byte| *byte == 0).any(|variable| variable == wanted.as_bytes());
        let is_ours = is_marked || known.contains(&id);
        (state != "Z" && id != rustix::process::getpid()).then_some(Process { id, parent, is_ours })
    };
    let mut others = Vec::from_iter(
        std::fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(examine),
    );
    let mut found = Vec::new();
    while let Some(index) = others.iter().position(|other| {
        other.is_ours || other.parent.is_some_and(|parent| found.contains(&parent))
    }) {
        found.push(others.swap_remove(index).id);
    }
    found
}

/// Whether a child has ended. It is not waited for, so its id cannot be reused yet.
pub fn has_ended(child: u32) -> bool {
    use rustix::process::{WaitId, WaitIdOptions, waitid};
    let peek = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
    Pid::from_raw(child as i32)
        .is_none_or(|child| !matches!(waitid(WaitId::Pid(child), peek), Ok(None)))
}

/// Leaves the terminal and the process group of whoever started this process.
pub fn detach() {
    let _ = rustix::process::setsid();
}
