//! The log of errors in hooks. A hook must not show an error to its agent, so `doctor` reports them.

use std::io::Write;

use crate::base::root::Root;
use crate::base::{Time, fs, platform, redact, store_dir, text};

pub const LOG: &str = "local/hooks.log";
/// A longer log starts afresh.
const MOST_BYTES: u64 = 64 << 10;
const RECENT_DAYS: i64 = 7;

/// Appends an error. It takes no lock, since a lock may be what failed.
pub fn note(root: &Root, hook: &str, cause: &str) {
    let line = format!(
        "{} {}\n",
        Time::now(),
        text::line(&redact::text(&format!("{hook}: {cause}")), 400)
    );
    let Ok(path) = store_dir::make_room_for(&root.path, LOG) else { return };
    if platform::Stamp::read(&path).is_some_and(|stamp| stamp.size > MOST_BYTES) {
        let _ = std::fs::remove_file(&path);
    }
    let file = platform::open_regular(std::fs::File::options().create(true).append(true), &path);
    let _ = file.and_then(|mut file| file.write_all(line.as_bytes()));
}

/// The errors of the last week, the latest first.
pub fn recent(root: &Root, now: Time) -> Vec<String> {
    let log = store_dir::existing(&root.path, LOG)
        .and_then(|path| fs::read_text(&path))
        .unwrap_or_default();
    let fault = |line: &str| {
        let (time, cause) = line.split_once(' ')?;
        let time = Time::parse(time).filter(|time| time.days_until(now) < RECENT_DAYS)?;
        Some(format!("{}, {}", time.ago(now), text::line(cause, 400)))
    };
    log.lines().rev().filter_map(fault).collect()
}
