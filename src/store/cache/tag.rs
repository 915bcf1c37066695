//! Tags: links that are derived from a record's fields, so that a query finds the few records that
//! concern it. `all_of` says which record gets which.

use crate::base::hash;
use crate::store::record::{Kind, Record, Scope, Status};

pub const OBSERVED: &str = "observed";
pub const PINNED: &str = "pinned";
pub const SESSION: &str = "session";

pub fn execution(id: &str) -> String {
    format!("execution {id}")
}

pub fn incident(id: &str) -> String {
    format!("incident {id}")
}

/// `branch` is empty for a handoff that was made on none.
pub fn handoff(branch: &str) -> String {
    format!("handoff {branch}")
}

pub fn area(id: &str) -> String {
    format!("area {id}")
}

pub fn task(id: &str) -> String {
    format!("task {id}")
}

pub fn message(key: &str) -> String {
    format!("message {key}")
}

pub fn test(name: &str) -> String {
    format!("test {name}")
}

pub fn command(folder: &str, command: &str) -> String {
    format!("command {}", hash::id_of(&[folder, command]))
}

/// `name` is that of an output reader or of a program.
pub fn tool(name: &str) -> String {
    format!("tool {name}")
}

pub(super) fn all_of(record: &Record) -> Vec<String> {
    let latest = &record.latest;
    let mut tags = Vec::new();
    if latest.kind.is_problem() {
        tags.push(execution(&latest.execution));
    }
    if latest.kind == Kind::Handoff && !record.is_superseded() {
        tags.extend([area(&latest.area()), handoff(&latest.origin.branch)]);
    }
    tags.extend(record.incident().map(|id| incident(&id)));
    if !latest.task_id.is_empty() {
        tags.push(task(&latest.task_id));
    }
    if record.is_pinned() {
        tags.push(PINNED.into());
    }
    if latest.scope == Scope::Session {
        tags.push(SESSION.into());
    }
    if let Some(details) = &latest.failure {
        tags.push(message(&details.message));
        if !details.name.is_empty() {
            tags.push(test(&details.name));
        }
    }
    // These find the failures that a passing run could still settle.
    if matches!(record.status, Some(Status::Open | Status::Flaky)) {
        let lines = latest.commands.iter().chain(&latest.tests);
        tags.extend(lines.map(|line| command(&latest.folder, line)));
        if let Some(details) = &latest.failure {
            tags.extend([tool(&details.tool), tool(&details.program), OBSERVED.into()]);
        }
    }
    tags
}
