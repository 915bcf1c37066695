//! The commands and failures that were seen during a piece of work, whatever its caller reports.

use itertools::Itertools;

use super::failure;
use crate::base::{Result, Time};
use crate::map::Role;
use crate::store::python::task_type;
use crate::store::{Occurrence, Record, Status};
use crate::work::conversation::TaskActivity;
use crate::work::test_runs::TestRuns;
use crate::workspace::Context;

/// How many observed commands, and how many errors, a strategy keeps.
const MOST_KEPT: usize = 8;

/// What hooks and `aictx run` saw of one piece of work.
#[derive(Default)]
pub struct Observed {
    /// The commands that test, build or lint.
    pub commands: Vec<String>,
    pub tests: Vec<String>,
    /// Those of the commands whose latest run passed.
    passing: Vec<String>,
    /// The latest first, whether or not they are still open.
    pub failures: Vec<Record>,
    /// How long the work took.
    pub milliseconds: Option<i64>,
}

impl Observed {
    /// Without `began`, nothing tells this work's runs from earlier ones.
    pub fn gather(
        context: &Context,
        began: Option<Time>,
        activity: Option<&TaskActivity>,
    ) -> Result<Self> {
        let runs = began.into_iter().flat_map(|began| TestRuns::since(context, began));
        let runs = runs.rev().collect_vec();
        let tests = runs.iter().map(|run| run.command.clone()).unique().collect_vec();
        let from_hooks = || activity.into_iter().flat_map(|activity| &activity.commands);
        let passed = runs.iter().filter(|run| run.passed).map(|run| &run.command);
        Ok(Self {
            commands: from_hooks().chain(&tests).unique().cloned().collect(),
            passing: passed.chain(from_hooks()).unique().cloned().collect(),
            tests,
            failures: began.map_or(Ok(Vec::new()), |it| failure::seen_since(context, it))?,
            milliseconds: began.map(|began| context.now.0 - began.0).filter(|time| *time > 0),
        })
    }

    pub fn errors(&self) -> impl Iterator<Item = &String> {
        self.failures.iter().map(|record| &record.latest.summary).unique().take(MOST_KEPT)
    }

    /// Gives a strategy the errors that it overcame. It gets the commands that passed only if its
    /// tests did, since a later `resume` proposes them.
    pub(super) fn add_to(&self, strategy: &mut Occurrence) {
        let commands = self.passing.iter().rev().take(MOST_KEPT).rev();
        let commands = commands.filter(|_| strategy.verified);
        strategy.commands = strategy.commands.iter().chain(commands).unique().cloned().collect();
        let overcome = self.failures.iter().filter(|it| it.status == Some(Status::Resolved));
        let errors = overcome.map(|record| &record.latest.summary).unique().take(MOST_KEPT);
        strategy.errors = strategy.errors.iter().chain(errors).unique().cloned().collect();
    }

    /// The sort of work, from its goal, else from what was done, else from its summary.
    pub(super) fn task_type(&self, work: &Occurrence) -> &'static str {
        let is_test = |path| Role::from_path(path) == Role::Test;
        match task_type::guess(&work.goal) {
            task_type::UNKNOWN if !work.edited.is_empty() && work.edited.iter().all(is_test) => {
                "testing"
            }
            task_type::UNKNOWN if self.has_fixed_bug() => "bug_fixing",
            task_type::UNKNOWN => task_type::guess(&work.summary),
            guessed => guessed,
        }
    }

    /// A slip that the work itself made does not count, and nor does a new feature's first test.
    fn has_fixed_bug(&self) -> bool {
        self.failures
            .iter()
            .any(|it| it.status == Some(Status::Resolved) && !it.fix_details.kind.is_minor())
    }
}
