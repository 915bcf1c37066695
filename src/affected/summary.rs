//! The affected tests in a few hundred bytes, for `resume` and `finalize`.

use itertools::Itertools;
use serde::Serialize;

use super::change::Change;
use super::command::command;
use super::rank::{Affected, Test};
use crate::base::Result;
use crate::changes::Changes;
use crate::commands::Run;
use crate::commands::selection::{self, Picks};
use crate::map::graph::Graph;
use crate::store::FailureDetails;
use crate::work::test_runs::TestRuns;
use crate::workspace::Context;

const MOST_TESTS: usize = 10;
/// A command is never cut, so it names fewer tests until it is this short.
const COMMAND_BYTES: usize = 400;

/// The likeliest tests of a change.
#[derive(Clone, Serialize)]
pub struct Summary {
    pub command: String,
    /// How many tests the command names, of how many.
    pub tests: usize,
    pub total: usize,
    /// Those of them that no run since the last edit is known to have covered, as `PATH#SYMBOL`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub not_run: Option<Vec<String>>,
    /// How many those are, where a short reply lists only some.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub not_run_total: Option<usize>,
}

impl Summary {
    /// `None` with no change, no test or no command.
    pub fn of_uncommitted(context: &Context) -> Result<Option<Self>> {
        if context.head().commit.is_none() {
            return Ok(None);
        }
        let graph = context.code.saved_graph()?;
        let change = Change::since(context, &graph, None)?;
        Ok(Self::with_tests(context, &graph, &change)?.map(|(summary, _)| summary))
    }

    /// The same for work that has ended.
    pub fn of_changes(context: &Context, changes: &Changes) -> Result<Option<Self>> {
        let graph = context.code.saved_graph()?;
        let found = Self::with_tests(context, &graph, &Change::of_changes(&graph, changes))?;
        Ok(found.map(|(summary, mut tests)| {
            for run in TestRuns::after_edits(context, &changes.paths) {
                let run = Run::new(&run.command, run.folder, |_, _| None);
                tests.retain(|test| !may_have_run(context, &run, test));
            }
            let address = |test: &Test| format!("{}#{}", test.path, test.symbol);
            Self {
                not_run: Some(tests.iter().map(address).collect()),
                not_run_total: Some(tests.len()),
                ..summary
            }
        }))
    }

    /// Words that say so if the command names only some of the tests.
    pub fn share(&self) -> String {
        let Self { tests, total, .. } = self;
        match tests < total {
            true => {
                format!(" ({tests} of {total} affected tests; `aictx map affected` has the rest)")
            }
            false => String::new(),
        }
    }

    fn with_tests(
        context: &Context,
        graph: &Graph,
        change: &Change,
    ) -> Result<Option<(Self, Vec<Test>)>> {
        if !change.has_code() {
            return Ok(None);
        }
        let affected = Affected::find(context, graph, change)?;
        let mut tests = affected
            .tests(graph, change)
            .take(2 * MOST_TESTS)
            .filter(|it| it.is_linked)
            .take(MOST_TESTS)
            .collect_vec();
        while !tests.is_empty() {
            let Some(command) = command(context, &tests).text else { break };
            if command.len() <= COMMAND_BYTES {
                let summary = Self {
                    command,
                    tests: tests.len(),
                    total: affected.total(),
                    not_run: None,
                    not_run_total: None,
                };
                return Ok(Some((summary, tests)));
            }
            tests.truncate(
                (tests.len() * COMMAND_BYTES / command.len())
                    .min(tests.len() - 1)
                    .max(usize::from(tests.len() > 1)),
            );
        }
        Ok(None)
    }
}

/// In doubt it has, so that no test is wrongly said to be left out.
fn may_have_run(context: &Context, run: &Run, test: &Test) -> bool {
    let details = FailureDetails {
        name: test.names.last().cloned().unwrap_or_default(),
        test_symbol: test.symbol.clone(),
        ..FailureDetails::default()
    };
    // Jest and Vitest can be given the changed files in place of the tests.
    let chooses_by_change = run.command.to_lowercase().contains("related");
    chooses_by_change || selection::picks(context, run, &test.path, &details) != Picks::No
}
