//! One shell line that runs some tests, whichever projects they are in.

use itertools::Itertools;
use rayon::prelude::*;

use super::rank::Test;
use crate::base::RepoPath;
use crate::commands::narrow::{self, Chosen};
use crate::commands::test_command::{self, TestCommand};
use crate::commands::windows::system::System;
use crate::work::known_commands::KnownCommands;
use crate::workspace::Context;

/// A line to run at the root.
#[derive(Default)]
pub struct Line {
    /// `None` if no test's project has a known command.
    pub text: Option<String>,
    /// What it does otherwise than run just the tests.
    pub warnings: Vec<String>,
}

pub fn command(context: &Context, tests: &[Test]) -> Line {
    let known = KnownCommands::load(context);
    let mut groups: Vec<(Option<TestCommand>, Vec<&Test>)> = Vec::new();
    let paths = tests.iter().map(|test| &test.path).unique_by(|path| kind_of(path)).collect_vec();
    let commands: Vec<_> =
        paths.par_iter().map(|it| known.test_command(context, Some(it))).collect();
    for (path, usual) in paths.into_iter().zip(commands) {
        let of_file = tests.iter().filter(|test| kind_of(&test.path) == kind_of(path));
        match groups.iter_mut().find(|(command, _)| *command == usual) {
            Some((_, members)) => members.extend(of_file),
            None => groups.push((usual, of_file.collect())),
        }
    }
    let mut line = Line::default();
    let mut parts = Vec::new();
    for (usual, tests) in groups {
        let first = &tests[0].path;
        let Some(usual) = usual else {
            line.warnings.push(format!(
                "no command is known for {first}; run its tests once with `aictx run -- COMMAND`"
            ));
            continue;
        };
        let chosen = tests
            .iter()
            .map(|it| Chosen {
                path: &it.path,
                names: &it.names,
                line: it.line,
                has_exact_name: it.has_exact_name,
            })
            .collect_vec();
        // `make test` takes no choice of tests, but the runner behind it does.
        let by_manifest = || {
            test_command::from_manifest(context, Some(first))
                .filter(|it| known.may_work(context, it))
        };
        let narrowed = narrow::to_tests(context, &usual, &chosen)
            .or_else(|| narrow::to_tests(context, &by_manifest()?, &chosen));
        if narrowed.is_none() {
            line.warnings.push(format!(
                "`{}` runs all the tests, because aictx does not know how to make it run only some",
                usual.command
            ));
        }
        parts.push(narrowed.unwrap_or(usual));
    }
    let is_alone = parts.len() == 1;
    let part = |it: &TestCommand| {
        if is_alone || it.folder == "." {
            it.posix_line()
        } else {
            format!("({})", it.posix_line())
        }
    };
    let text = System::current().typed(&parts.iter().map(part).join(" && "));
    line.text = Some(text).filter(|text| !text.is_empty());
    line
}

/// Files that are alike in this have the same test command.
fn kind_of(path: &RepoPath) -> (&str, &str) {
    (path.folder(), path.extension())
}
