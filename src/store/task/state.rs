//! A task's state, and how it is folded from the events in its log.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::patch::{Field, Patch, Remark};
use super::status::TaskStatus;
use crate::base::{RepoPath, Time};
use crate::store::python::git_context::GitContext;

/// A piece of work that may span many conversations.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Task {
    pub id: String,
    pub goal: String,
    pub status: TaskStatus,
    pub current_hypothesis: String,
    pub next_action: String,
    pub active_files: Vec<String>,
    pub verified: Vec<String>,
    pub unverified: Vec<String>,
    /// Approaches that were tried and given up. They are not paths of files.
    pub discarded_paths: Vec<String>,
    pub recommended_commands: Vec<String>,
    pub risks: Vec<String>,
    pub source_execution_ids: Vec<String>,
    pub uncertainties: Vec<Remark>,
    pub discarded_hypotheses: Vec<Remark>,
    pub created: Time,
    pub updated: Time,
    pub git_context: GitContext,
}

/// One change, as it is stored in a task's log.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Event {
    pub row_id: String,
    /// A logical clock: one more than the highest that the event's writer had seen.
    pub clock: u64,
    pub time_ms: Time,
    #[serde(default)]
    pub values: Patch,
    #[serde(default)]
    pub git_context: GitContext,
}

/// Why an event was written.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum EventKind {
    Started,
    Updated,
    Resumed,
    Closed,
    /// Another program had changed the task's export.
    Imported,
}

impl Task {
    /// The result is the same for any order of the events and any repeats. `None` if there are none.
    pub fn fold(id: &str, events: &[Event]) -> Option<Self> {
        let times = events.iter().map(|event| event.time_ms);
        let (created, updated) = times.minmax().into_option()?;
        let git_context = GitContext::unknown();
        let mut task = Self { id: id.into(), created, updated, git_context, ..Self::default() };
        for event in events.iter().sorted_by_key(|event| (event.clock, &event.row_id)) {
            for field in &event.values.0 {
                task.apply(field.clone());
            }
            if event.git_context.is_present() {
                task.git_context = event.git_context.clone();
            }
        }
        Some(task)
    }

    fn apply(&mut self, field: Field) {
        match field {
            Field::Goal(text) => self.goal = text,
            Field::Status(status) => self.status = status,
            Field::CurrentHypothesis(text) => self.current_hypothesis = text,
            Field::NextAction(text) => self.next_action = text,
            Field::ActiveFiles(items) => add(&mut self.active_files, items),
            Field::Verified(items) => add(&mut self.verified, items),
            Field::Unverified(items) => add(&mut self.unverified, items),
            Field::DiscardedPaths(items) => add(&mut self.discarded_paths, items),
            Field::RecommendedCommands(items) => add(&mut self.recommended_commands, items),
            Field::Risks(items) => add(&mut self.risks, items),
            Field::SourceExecutionIds(items) => add(&mut self.source_execution_ids, items),
            Field::Uncertainties(items) => add(&mut self.uncertainties, items),
            Field::DiscardedHypotheses(items) => add(&mut self.discarded_hypotheses, items),
        }
    }

    /// Every field, in the order in which an export lists them.
    pub fn fields(&self) -> Patch {
        let task = self.clone();
        Patch(vec![
            Field::Goal(task.goal),
            Field::Status(task.status),
            Field::CurrentHypothesis(task.current_hypothesis),
            Field::NextAction(task.next_action),
            Field::ActiveFiles(task.active_files),
            Field::Verified(task.verified),
            Field::Unverified(task.unverified),
            Field::DiscardedPaths(task.discarded_paths),
            Field::RecommendedCommands(task.recommended_commands),
            Field::Risks(task.risks),
            Field::SourceExecutionIds(task.source_execution_ids),
            Field::Uncertainties(task.uncertainties),
            Field::DiscardedHypotheses(task.discarded_hypotheses),
        ])
    }

    pub fn files(&self) -> Vec<RepoPath> {
        self.active_files.iter().filter_map(|file| RepoPath::new(file)).unique().collect()
    }

    /// The names of the fields whose values differ from those of an earlier state.
    pub fn changed_since(&self, earlier: Option<&Self>) -> Vec<&'static str> {
        let earlier = earlier.map(Self::fields).unwrap_or_default();
        self.fields().0.iter().filter(|field| !earlier.0.contains(field)).map(Field::name).collect()
    }
}

/// Appends items. One with the same text as a known item takes its place.
fn add<T: AsRef<str>>(known: &mut Vec<T>, items: Vec<T>) {
    for item in items {
        match known.iter_mut().find(|old| old.as_ref() == item.as_ref()) {
            Some(old) => *old = item,
            None => known.push(item),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn event(row_id: &str, clock: u64, time: i64, values: Value) -> Event {
        Event {
            row_id: row_id.into(),
            clock,
            time_ms: Time(time),
            values: Patch::salvage(&values),
            git_context: GitContext::default(),
        }
    }

    #[test]
    fn events_apply_in_the_order_of_their_clocks_however_they_are_stored() {
        let events = [
            event("a", 1, 50, json!({"goal": "Keep the sign", "verified": "parse"})),
            // Two branches changed the task at once, one of them with a slow wall clock.
            event("b", 2, 10, json!({"next_action": "one", "verified": ["format", "parse"]})),
            event("c", 2, 60, json!({"next_action": "two", "status": "paused"})),
        ];
        let task = Task::fold("sign", &events).unwrap();
        assert_eq!((&*task.goal, &*task.next_action), ("Keep the sign", "two"));
        assert_eq!(task.verified, ["parse", "format"]);
        assert_eq!(task.status, TaskStatus::Paused);
        assert_eq!((task.created, task.updated), (Time(10), Time(60)));
        for mut shuffled in events.iter().cloned().permutations(events.len()) {
            shuffled.extend_from_within(..1);
            assert_eq!(Task::fold("sign", &shuffled).as_ref(), Some(&task));
        }
    }

    #[test]
    fn a_remark_with_a_known_text_replaces_the_earlier_one() {
        let remark = json!({"claim": "It is the cache", "confidence": "low"});
        let events = [
            event("a", 1, 1, json!({"uncertainties": ["It is the cache", "It is the lock"]})),
            event("b", 2, 2, json!({"uncertainties": remark})),
        ];
        let before = Task::fold("id", &events[..1]);
        let after = Task::fold("id", &events).unwrap();
        assert_eq!(json!(after.uncertainties), json!([remark, {"claim": "It is the lock"}]));
        assert_eq!(after.changed_since(before.as_ref()), ["uncertainties"]);
    }
}
