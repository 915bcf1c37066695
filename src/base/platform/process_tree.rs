//! Ending all that a program has started. Agents put their commands in sessions of their own, and
//! those outlive their parents, so a process group is not enough: on Linux, `/proc` is searched for
//! descendants, and for a mark in the environment.

use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

/// The variable that holds the mark.
pub const MARK: &str = "AICTX_RUN";
const GRACE: Duration = Duration::from_secs(2);

/// Asks them to end, and then makes them. `child` must not have been waited for.
pub fn end(child: Option<u32>, mark: &str) {
    let child = child.and_then(|id| Pid::from_raw(id as i32));
    let (start, mut known) = (Instant::now(), Vec::from_iter(child));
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

/// Those of `known` that still run, those with the mark, and all that descend from either.
fn living(known: &[Pid], mark: &str) -> Vec<Pid> {
    let wanted = format!("{MARK}={mark}");
    let examine = |entry: std::fs::DirEntry| {
        let process = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
        let stat =
            String::from_utf8_lossy(&std::fs::read(entry.path().join("stat")).ok()?).into_owned();
        let mut fields = stat.rsplit_once(") ")?.1.split(' ');
        let (state, parent) = (fields.next()?, Pid::from_raw(fields.next()?.parse().ok()?));
        let environment = std::fs::read(entry.path().join("environ")).unwrap_or_default();
        let is_marked =
            environment.split(|byte| *byte == 0).any(|variable| variable == wanted.as_bytes());
        (state != "Z" && process != rustix::process::getpid()).then_some((
            process,
            parent,
            is_marked || known.contains(&process),
        ))
    };
    let mut others = Vec::from_iter(
        std::fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(examine),
    );
    let mut found = Vec::new();
    while let Some(index) = others.iter().position(|(_, parent, is_ours)| {
        *is_ours || parent.is_some_and(|parent| found.contains(&parent))
    }) {
        found.push(others.swap_remove(index).0);
    }
    found
}

/// Whether a child has ended. It is not waited for, so its id stays its own.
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
