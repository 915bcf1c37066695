//! A session's facts: a summary of its launches, which later briefs give in place of them.

use std::cmp::Reverse;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::launch;
use super::launch::{Launch, LaunchStatus};
use crate::base::text::counted;
use crate::base::{Time, limits, text};
use crate::render::agent_note::quoted;

const MOST_TASKS: usize = 10;
const MOST_CHANGES: usize = 15;
const MOST_COMMANDS: usize = 5;

/// The content of `context-facts.json`.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Facts {
    pub session_id: String,
    pub created_at: String,
    /// The launches that are summed up. One that arrives later from another clone is not among them.
    pub run_ids: Vec<String>,
    /// How many of those did not complete.
    pub incomplete_runs: usize,
    pub providers: Vec<String>,
    /// The latest first.
    pub tasks: Vec<TaskFact>,
    pub omitted_tasks: usize,
    /// Symbols, and the files in which no symbol changed. The most often changed come first.
    pub changed: Vec<String>,
    pub omitted_changes: usize,
    /// The most often run first.
    pub commands: Vec<String>,
}

/// One task, and how the last of its launches ended.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct TaskFact {
    pub task: String,
    pub runs: usize,
    pub status: LaunchStatus,
    /// The start of the last thing that an agent said about it.
    pub summary: String,
    pub error: Option<String>,
}

impl Facts {
    /// `launches` has the oldest first.
    pub(super) fn from_launches(session_id: &str, launches: &[Launch], now: Time) -> Self {
        let latest_first = || launches.iter().rev();
        let tasks = latest_first().unique_by(|launch| launch.asked()).collect_vec();
        let changed = by_frequency(latest_first().flat_map(changes_of));
        let commands = by_frequency(latest_first().flat_map(|launch| launch.commands.clone()));
        let task_fact = |last: &&Launch| {
            let of_task = || latest_first().filter(|launch| launch.asked() == last.asked());
            let said = of_task().map(|launch| launch.summary.as_str()).find(|it| !it.is_empty());
            TaskFact {
                task: text::line(last.asked(), limits::ECHO),
                runs: of_task().count(),
                status: last.status.clone(),
                summary: text::line(said.unwrap_or_default(), limits::ECHO),
                error: last.failure().map(|error| text::line(error, limits::ECHO)),
            }
        };
        Self {
            session_id: session_id.into(),
            created_at: now.to_string(),
            run_ids: launches.iter().map(|launch| launch.run_id.clone()).collect(),
            incomplete_runs: latest_first()
                .filter(|it| it.status != LaunchStatus::Completed)
                .count(),
            providers: launches.iter().map(|launch| launch.provider.clone()).unique().collect(),
            tasks: tasks.iter().take(MOST_TASKS).map(task_fact).collect(),
            omitted_tasks: tasks.len().saturating_sub(MOST_TASKS),
            omitted_changes: changed.len().saturating_sub(MOST_CHANGES),
            changed: changed.into_iter().take(MOST_CHANGES).collect(),
            commands: commands.into_iter().take(MOST_COMMANDS).collect(),
        }
    }

    pub(super) fn covers(&self, launch: &Launch) -> bool {
        self.run_ids.contains(&launch.run_id)
    }

    /// The facts for an agent or a person, the most important first. All that was stored is quoted.
    pub fn lines(&self) -> Vec<String> {
        let list = |items: &[String]| items.iter().map(|item| quoted(item)).join(", ");
        let mut totals =
            format!("{} by {}", counted(self.run_ids.len(), "run"), list(&self.providers));
        if self.incomplete_runs > 0 {
            totals += &format!(", of which {} did not complete", self.incomplete_runs);
        }
        let mut lines = vec![totals];
        if !self.changed.is_empty() {
            let more =
                (self.omitted_changes > 0).then(|| format!(" and {} more", self.omitted_changes));
            lines.push(format!("changed: {}{}", list(&self.changed), more.unwrap_or_default()));
        }
        if !self.commands.is_empty() {
            lines.push(format!("ran: {}", list(&self.commands)));
        }
        lines.extend(self.tasks.iter().map(TaskFact::line));
        if self.omitted_tasks > 0 {
            lines.push(format!("before those, {}", counted(self.omitted_tasks, "other task")));
        }
        lines
    }

    /// The content of `context-facts.md`.
    pub(super) fn markdown(&self) -> String {
        let item = |line: &String| format!("- {}\n", text::markdown(line, usize::MAX));
        let list: String = self.lines().iter().map(item).collect();
        format!("# Facts of session {}\n\n{list}", self.session_id)
    }
}

impl TaskFact {
    fn line(&self) -> String {
        let mut line = format!("{}, {}", quoted(&self.task), self.status.words());
        if self.runs > 1 {
            line += &format!(" in the last of {} runs", self.runs);
        }
        if !self.summary.is_empty() {
            line += &format!("; it said: {}", quoted(&self.summary));
        }
        if let Some(error) = &self.error {
            line += &format!("; error: {}", quoted(error));
        }
        line
    }
}

fn changes_of(launch: &Launch) -> Vec<String> {
    launch::changes(&launch.files, &launch.symbols)
}

/// Each item once, the most frequent first. Equal ones keep their order.
fn by_frequency(items: impl Iterator<Item = String>) -> Vec<String> {
    let items = items.collect_vec();
    let counts = items.iter().counts();
    items.iter().unique().sorted_by_key(|item| Reverse(counts[item])).cloned().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repeated_task_is_one_fact_with_its_last_outcome_and_last_words() {
        let launch = |task: &str, status, summary: &str, symbol: &str| Launch {
            provider: "claude".into(),
            task: task.into(),
            status,
            summary: summary.into(),
            symbols: vec![symbol.into()],
            ..Launch::default()
        };
        let launches = [
            launch("Round", LaunchStatus::Completed, "Half up", "a.py#round"),
            launch("Round", LaunchStatus::TimedOut, "", "a.py#round"),
            launch("Export", LaunchStatus::Completed, "", "b.py#to_csv"),
        ];
        assert_eq!(
            Facts::from_launches("s", &launches, Time(0)).lines(),
            [
                r#"3 runs by "claude", of which 1 did not complete"#,
                r#"changed: "a.py#round", "b.py#to_csv""#,
                r#""Export", completed"#,
                r#""Round", timed out in the last of 2 runs; it said: "Half up""#,
            ]
        );
    }
}
