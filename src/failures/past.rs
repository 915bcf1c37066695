//! The failures of a run from long ago, whose code is gone. They are located in today's tests, and get
//! the ids that they would get if they came back.

use itertools::Itertools;

pub use super::coverage::shows_gone;
use super::describe;
use super::tested_code::TestedCode;
use crate::base::{RepoPath, Result, Time};
use crate::commands::{Outcome, Run};
use crate::store::{Body, Class, Record, Row, fold};
use crate::workspace::Context;

/// One record, which is not stored, for each failing test that still exists and whose message is whole.
/// `command` is the folder and the line to keep in place of the run's own.
pub fn failures(
    context: &Context,
    run: &Run,
    command: (&RepoPath, &str),
    time: Time,
) -> Result<Vec<Record>> {
    let problems = run.reading.problems.iter().filter(|it| it.test.is_some() && !it.is_cut);
    let problems = problems.cloned().collect_vec();
    if run.outcome() != Outcome::Failed || problems.is_empty() {
        return Ok(Vec::new());
    }
    let tree = TestedCode::new(context, None)?;
    let mut failures = describe::failures(&tree, run, &problems);
    failures.retain(|it| {
        it.class() == Class::Test && it.located.test.as_ref().is_some_and(|it| it.index.is_some())
    });
    let record = |failure| {
        let (id, mut occurrence) = describe::occurrence(&tree, run, failure, false);
        let test = failure.located.test.as_ref()?;
        occurrence.anchors = vec![tree.anchor(test)];
        occurrence.files = vec![test.path().clone()];
        (occurrence.folder, occurrence.commands) = (command.0.clone(), vec![command.1.into()]);
        fold::fold(&[Row::new(id, time, Body::Occurrence(occurrence.into()))], "")
    };
    Ok(failures.iter().filter_map(record).collect())
}
