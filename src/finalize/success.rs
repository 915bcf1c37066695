//! What work that succeeded leaves: a strategy, and an end to the failures of the same task.

use itertools::Itertools;

use crate::base::Result;
use crate::changes::Changes;
use crate::failures::verdict;
use crate::store::{Fix, Kind, MOST_ANCHORS, Occurrence, Record, Row, Status, Verdict, goal_key};
use crate::workspace::Context;

/// How many of a task's latest records are searched for its failures.
const TASK_DEPTH: usize = 200;

/// The strategy of some work, and its id. One goal has one strategy, however often it is reached.
pub fn strategy(work: Occurrence) -> (String, Occurrence) {
    let id = Kind::Strategy.id(&goal_key(&work.goal));
    (id, Occurrence { kind: Kind::Strategy, summary: work.goal.clone(), ..work })
}

/// The rows that resolve the open failures of the task that `work` completes. The diff of the fix
/// is that of the changed symbols which are most relevant to `subject`.
pub fn resolve_failures(
    context: &Context,
    work: &Occurrence,
    changes: &Changes,
    subject: &str,
) -> Result<Vec<Row>> {
    let key = goal_key(&work.goal);
    let TaskFailures { open, executions } = task_failures(context, &key, &work.task_id)?;
    if open.is_empty() {
        return Ok(Vec::new());
    }
    let fixed = work.anchors.iter().filter(|anchor| anchor.symbol.is_some()).cloned().collect_vec();
    let fix = Fix {
        summary: work.detail.clone(),
        files: work.edited.iter().take(MOST_ANCHORS).cloned().collect(),
        symbols: fixed.iter().filter_map(|anchor| anchor.symbol.clone()).collect(),
        excerpt: changes.excerpt(subject),
    };
    let touched = changes.symbols(subject);
    let places = touched.iter().take(MOST_ANCHORS).map(|it| (&it.source.path, Some(it.symbol)));
    let diff = changes.diff_at(places, &fix.excerpt);
    let mut resolution = Verdict::resolved(fix, fixed);
    resolution.fix_details.diff = diff;
    let mut rows = Vec::new();
    for record in &open {
        let covers = verdict::row_ids(context, record, |occurrences| {
            // What a run saw again after the task reported it is still the task's failure.
            let is_of_task = |(row, occurrence): &(&Row, &Occurrence)| {
                executions.contains(&occurrence.execution)
                    || (occurrence.failure.is_some() && record.goals.contains(&key))
                    || occurrences.goals(row, occurrence).any(|goal| goal_key(goal) == key)
            };
            occurrences.open().filter(is_of_task).collect()
        })?;
        rows.extend(verdict::rows(context, record, covers, &resolution));
    }
    Ok(rows)
}

struct TaskFailures {
    open: Vec<Record>,
    /// The ids of the task's attempts that failed.
    executions: Vec<String>,
}

/// A failure that names no task is found through the failed handoff that shares its execution.
fn task_failures(context: &Context, goal_key: &str, task_id: &str) -> Result<TaskFailures> {
    context.read(|store| {
        let mut keys = store.of_goal(goal_key, TASK_DEPTH)?;
        keys.extend(store.of_task(task_id, TASK_DEPTH)?);
        let latest = store.records(keys.clone())?.into_iter().map(|record| record.latest);
        let failed = latest.filter(|latest| latest.kind == Kind::Handoff && !latest.finished);
        let executions =
            failed.map(|handoff| handoff.execution).filter(|id| !id.is_empty()).collect_vec();
        for execution in &executions {
            keys.extend(store.problems_of_execution(execution, TASK_DEPTH)?);
        }
        let mut open = store.records(keys.into_iter().unique().collect_vec())?;
        open.retain(|record| {
            record.latest.kind == Kind::Failure && record.status == Some(Status::Open)
        });
        Ok(TaskFailures { open, executions })
    })
}
