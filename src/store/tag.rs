//! The names under which records are filed, so that a request finds the few that concern it.

use super::{Kind, Record, Scope, Status};
use crate::base::hash;

pub fn execution(id: &str) -> String {
    format!("execution {id}")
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

/// This and `tool` hold only what a pass could still settle.
pub fn command(folder: &str, command: &str) -> String {
    format!("command {}", hash::id_of(&[folder, command]))
}

/// A reader's name, or a program's.
pub fn tool(name: &str) -> String {
    format!("tool {name}")
}

/// Every failure that a run has shown and that is not resolved.
pub const OBSERVED: &str = "observed";

/// Every record of `session` scope.
pub const SESSION: &str = "session";

impl Record {
    pub(super) fn tags(&self) -> Vec<String> {
        let entry = &self.latest;
        let mut tags = Vec::from_iter(entry.kind.is_problem().then(|| execution(&entry.execution)));
        tags.extend((entry.kind == Kind::Handoff).then(|| area(&entry.area())));
        tags.extend((!entry.task_id.is_empty()).then(|| task(&entry.task_id)));
        tags.extend((entry.scope == Scope::Session).then(|| SESSION.into()));
        if let Some(details) = &entry.failure {
            tags.push(message(&details.message));
            tags.extend((!details.name.is_empty()).then(|| test(&details.name)));
        }
        if matches!(self.status, Some(Status::Open | Status::Flaky)) {
            tags.extend(
                entry.commands.iter().chain(&entry.tests).map(|line| command(&entry.folder, line)),
            );
            tags.extend(entry.failure.iter().flat_map(|details| {
                [tool(&details.tool), tool(&details.program), OBSERVED.into()]
            }));
        }
        tags
    }
}
