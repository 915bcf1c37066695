//! The sections that `aictx` alone prints. Each starts with an empty line and a heading.

use std::fmt::Write;

use super::record;
use crate::base::text::counted;
use crate::base::{Time, limits, text};
use crate::recall::Recalled;
use crate::store::task::Task;

pub fn active_task(task: &Task, now: Time) -> String {
    let age = task.updated.ago(now);
    let status = super::task::status(task.status);
    let mut out =
        format!("\nActive task\n- {}\n  {status} · {age} · {}\n", line(&task.goal), task.id);
    if !task.next_action.is_empty() {
        let _ = writeln!(out, "  next: {}", line(&task.next_action));
    }
    out
}

/// `latest` holds the first few of the `total` open failures.
pub fn open_failures(latest: &[Recalled], total: usize) -> String {
    let items: String = latest.iter().map(item).collect();
    format!("\n{}\n{items}", counted(total, "open failure"))
}

pub fn last_handoff(handoff: &Recalled) -> String {
    format!("\nLast handoff\n{}", item(handoff))
}

fn item(recalled: &Recalled) -> String {
    let latest = &recalled.record.latest;
    let caption = record::caption(recalled);
    let mut out = format!("- {}\n  {caption} · {}\n", line(&latest.summary), recalled.record.id);
    if let Some(place) = recalled.living_places().next() {
        let _ = writeln!(out, "  at {place}");
    }
    if let Some(step) = latest.next_steps.first() {
        let _ = writeln!(out, "  next: {}", line(step));
    }
    out
}

fn line(text: &str) -> String {
    text::line(text, limits::ECHO)
}
