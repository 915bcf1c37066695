//! One pending change, and the rows that it has led to.

use serde::{Deserialize, Serialize};

use super::edit::FunctionEdit;
use crate::base::git::object_id;
use crate::base::{Time, redact};
use crate::store::{Basis, FixKind, Occurrence, Row};
use crate::workspace::Context;

/// A change that was tested or reported as done.
#[derive(Clone, Serialize, Deserialize)]
pub struct PendingChange {
    pub(super) purpose: Purpose,
    /// The most important first.
    pub(super) edits: Vec<FunctionEdit>,
    pub(super) state: State,
    pub(super) time: Time,
    /// The caller that made it, as `Context::owner` gives it.
    pub(super) owner: String,
    /// The branch on which it was last seen, or the commit if there was none.
    pub(super) seen_on: String,
    /// A commit from before it.
    pub(super) base: Option<String>,
    /// A person's correction, which becomes the reason if the change is taken back.
    pub(super) reason: String,
    /// The rows that hold only as long as the change does: a fix's verdicts, or a strategy.
    pub(super) claims: Vec<RowId>,
}

/// Why a change was made.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) enum Purpose {
    /// Against these failures, which went on.
    Tried { records: Vec<String> },
    /// It fixed the failures of its claims. With no pass on record, what looks like a slip may be
    /// a first try at an old bug.
    Fix { may_be_old_bug: bool },
    /// For a task.
    Work { goal: String },
}

/// How far a change has come.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) enum State {
    Uncommitted,
    Committed(String),
    /// If the change is committed after all, `claims` are written again, and `attempts` withdrawn.
    TakenBack {
        claims: Vec<Row>,
        attempts: Vec<RowId>,
    },
}

/// Names one row of the store.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct RowId {
    pub record: String,
    pub row: String,
}

impl RowId {
    pub fn of_all(rows: &[Row]) -> Vec<Self> {
        rows.iter().map(|row| Self { record: row.record.clone(), row: row.id.clone() }).collect()
    }
}

impl PendingChange {
    /// A change with which the failures of these records still happen.
    pub fn tried(context: &Context, edits: Vec<FunctionEdit>, records: Vec<String>) -> Self {
        Self::new(context, Purpose::Tried { records }, edits, &[])
    }

    /// A fix, whose verdicts are `rows`. `first` is how its incident began.
    pub fn fix(
        context: &Context,
        edits: Vec<FunctionEdit>,
        first: &Occurrence,
        rows: &[Row],
    ) -> Self {
        let is_slip =
            rows.iter().filter_map(Row::verdict).any(|it| it.fix_details.kind == FixKind::Slip);
        let may_be_old_bug =
            is_slip && first.failure.as_ref().is_some_and(|it| it.basis != Basis::SincePass);
        let base = object_id(&first.origin.commit);
        Self { base, ..Self::new(context, Purpose::Fix { may_be_old_bug }, edits, rows) }
    }

    /// More verdicts for the fix that is already followed in this commit.
    pub fn more_of_commit(context: &Context, commit: &str, rows: &[Row]) -> Self {
        let purpose = Purpose::Fix { may_be_old_bug: false };
        Self {
            state: State::Committed(commit.into()),
            ..Self::new(context, purpose, Vec::new(), rows)
        }
    }

    /// What a task has changed since the commit `base`. `rows` has its strategy, if it has one.
    pub fn work(
        context: &Context,
        edits: Vec<FunctionEdit>,
        goal: &str,
        base: Option<String>,
        rows: &[Row],
    ) -> Self {
        let purpose = Purpose::Work { goal: redact::text(goal).into_owned() };
        Self { base, ..Self::new(context, purpose, edits, rows) }
    }

    fn new(
        context: &Context,
        purpose: Purpose,
        mut edits: Vec<FunctionEdit>,
        rows: &[Row],
    ) -> Self {
        // A test often stays when the change that it was written for is taken back.
        if edits.iter().any(|edit| edit.is_in_product) {
            edits.retain(|edit| edit.is_in_product);
        }
        Self {
            purpose,
            edits,
            state: State::Uncommitted,
            time: context.now,
            owner: context.owner(),
            seen_on: checked_out(context),
            base: context.head().commit.clone(),
            reason: String::new(),
            claims: RowId::of_all(rows),
        }
    }

    pub fn has_edits(&self) -> bool {
        !self.edits.is_empty()
    }

    pub(super) fn is_fix(&self) -> bool {
        matches!(self.purpose, Purpose::Fix { .. })
    }

    /// Whether a newer change is this one again, so that the two are followed as one.
    pub(super) fn is_repeated_by(&self, newer: &Self) -> bool {
        let anchors =
            |change: &Self| Vec::from_iter(change.edits.iter().map(|it| it.anchor.identity()));
        let has_same_purpose = match (&self.purpose, &newer.purpose) {
            (Purpose::Work { goal }, Purpose::Work { goal: other }) => goal == other,
            (one, other) => std::mem::discriminant(one) == std::mem::discriminant(other),
        };
        has_same_purpose
            && self.state == newer.state
            && (newer.edits.is_empty() || anchors(self) == anchors(newer))
    }
}

/// The current branch, or the commit if there is none.
pub(super) fn checked_out(context: &Context) -> String {
    let head = context.head();
    head.branch.clone().or(head.commit.clone()).unwrap_or_default()
}
