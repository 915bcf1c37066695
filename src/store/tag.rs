//! The names under which problems are filed, so that a run finds the few that concern it.

use super::Record;

pub fn execution(id: &str) -> String {
    format!("execution {id}")
}

impl Record {
    pub(super) fn tags(&self) -> Vec<String> {
        Vec::from_iter(self.entry.kind.is_problem().then(|| execution(&self.entry.execution)))
    }
}
