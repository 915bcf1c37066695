//! The wording of a task.

use std::fmt::Write;

use crate::store::task::{Task, TaskStatus};

/// How much of an item is shown.
pub struct Detail<'a> {
    /// Shortens one text.
    pub cut: &'a dyn Fn(&str) -> String,
    /// How many items of any one list are shown.
    pub most: usize,
}

impl Detail<'static> {
    /// Shows everything.
    pub const FULL: Self = Self { cut: &str::to_owned, most: usize::MAX };
}

impl Detail<'_> {
    /// The newest items of one of a task's lists.
    pub fn latest(&self, all: &[impl AsRef<str>]) -> Vec<String> {
        let newest = &all[all.len().saturating_sub(self.most)..];
        newest.iter().map(|item| (self.cut)(item.as_ref())).collect()
    }
}

/// A task's state in words, such as `in progress`. All text uses these. "Active" is not a state: it
/// says which task a work tree is on, and that task may be blocked or paused.
pub fn status(status: TaskStatus) -> String {
    status.to_string().replace('_', " ")
}

/// A task as an item of a list, with one line for each field that has a value.
pub fn text(task: &Task, detail: &Detail) -> String {
    let goal = (detail.cut)(&task.goal);
    let mut out = format!("- {goal}\n  {} · {}\n", status(task.status), task.id);
    for (label, items) in fields(task, detail) {
        let items = items.join("; ");
        if !items.is_empty() {
            let _ = writeln!(out, "  {label}: {items}");
        }
    }
    out
}

/// The label and the items of each field below the goal. Some may be empty.
pub fn fields(task: &Task, detail: &Detail) -> [(&'static str, Vec<String>); 10] {
    [
        ("hypothesis", vec![(detail.cut)(&task.current_hypothesis)]),
        ("next", vec![(detail.cut)(&task.next_action)]),
        ("files", detail.latest(&task.active_files)),
        ("verified", detail.latest(&task.verified)),
        ("unverified", detail.latest(&task.unverified)),
        ("discarded", detail.latest(&task.discarded_paths)),
        ("ruled out", detail.latest(&task.discarded_hypotheses)),
        ("unsure", detail.latest(&task.uncertainties)),
        ("risks", detail.latest(&task.risks)),
        ("commands", detail.latest(&task.recommended_commands)),
    ]
}
