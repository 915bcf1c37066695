//! What work that failed leaves: a failure of its own, unless a test run has already recorded it.

use crate::base::{Result, Time};
use crate::failures::{signature, verdict};
use crate::store::{Kind, Occurrence, Record, Row, Status, Verdict, VerdictKind, goal_key};
use crate::work::conversation::Conversation;
use crate::workspace::Context;

/// How many of the latest failures from runs are looked at.
const MOST_OBSERVED: usize = 40;

/// The open failures that runs in this work tree have shown since `began`, or else within a day.
/// Those that only another agent's conversation saw are left out.
pub fn observed_since(context: &Context, began: Option<Time>) -> Result<Vec<Record>> {
    let mut open =
        context.read(|store| store.records(store.unresolved_observed(MOST_OBSERVED)?))?;
    open.retain(|record| record.status == Some(Status::Open));
    Ok(of_this_work(context, open, began))
}

/// The same, with those that have been settled since.
pub fn seen_since(context: &Context, began: Time) -> Result<Vec<Record>> {
    let mut latest = context
        .read(|store| store.records(store.newest(Some(Kind::Failure), None, MOST_OBSERVED)?))?;
    latest.retain(|record| record.latest.failure.is_some());
    Ok(of_this_work(context, latest, Some(began)))
}

fn of_this_work(context: &Context, mut observed: Vec<Record>, began: Option<Time>) -> Vec<Record> {
    let worktree = context.store.known_worktree_id();
    observed.retain(|record| {
        let is_recent = match began {
            Some(began) => record.last_seen >= began,
            None => record.last_seen.days_until(context.now) == 0,
        };
        is_recent && record.latest.origin.worktree == worktree
    });
    if observed.is_empty() {
        return observed;
    }
    let (own, others): (Vec<_>, Vec<_>) = Conversation::all(context)
        .into_iter()
        .partition(|conversation| conversation.owner == context.owner());
    observed.retain(|record| {
        let saw_it = |conversation: &Conversation| conversation.task.failures.contains(&record.id);
        own.is_empty() || own.iter().any(saw_it) || !others.iter().any(saw_it)
    });
    observed
}

/// The rows that tie these failures to a goal, so that its success resolves them.
pub fn link_to_goal(context: &Context, failures: &[Record], goal: &str) -> Result<Vec<Row>> {
    let reported = Verdict { goal: goal.into(), ..Verdict::new(VerdictKind::Reported) };
    let mut rows = Vec::new();
    for record in failures {
        let covers = verdict::row_ids(context, record, |occurrences| occurrences.open().collect())?;
        rows.extend(verdict::rows(context, record, covers, &reported));
    }
    Ok(rows)
}

/// The observed failure that the work's first error names. With no error, it is the newest.
pub fn find_reported<'a>(observed: &'a [Record], work: &Occurrence) -> Option<&'a Record> {
    let Some(error) = work.errors.first() else { return observed.first() };
    let summary = |record: &'a Record| &record.latest.summary;
    observed
        .iter()
        .find(|record| error.contains(summary(record)) || summary(record).contains(error))
}

/// The failure that stands for the work itself, and its id.
pub fn new_failure(work: Occurrence) -> (String, Occurrence) {
    let id = match work.errors.first() {
        Some(error) => signature::failure_id(&[error]),
        // "Tests fail" said of two tasks is two failures.
        None => signature::failure_id(&[&work.summary, &goal_key(&work.goal)]),
    };
    let summary = work.errors.first().unwrap_or(&work.summary).clone();
    (id, Occurrence { kind: Kind::Failure, summary, ..work })
}

#[cfg(test)]
mod tests {
    use super::new_failure;
    use crate::store::Occurrence;

    fn failure(goal: &str, errors: &[&str]) -> (String, String) {
        let errors = errors.iter().map(ToString::to_string).collect();
        let summary = "Tests fail".into();
        let work = Occurrence { goal: goal.into(), summary, errors, ..Occurrence::default() };
        let (id, failure) = new_failure(work);
        (id, failure.summary)
    }

    #[test]
    fn one_error_is_one_failure_whatever_the_task() {
        let first = failure("Add tax", &["KeyError: 'rate'"]);
        assert_eq!(first, failure("Add export", &["KeyError: 'rate'"]));
        assert_eq!(first.1, "KeyError: 'rate'");
    }

    #[test]
    fn with_no_error_each_task_has_a_failure_of_its_own() {
        assert_eq!(failure("Add tax", &[]).1, "Tests fail");
        assert_ne!(failure("Add tax", &[]).0, failure("Add export", &[]).0);
    }
}
