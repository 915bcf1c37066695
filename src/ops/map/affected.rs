//! `map affected`: the tests to run after a change. The work is done in `crate::affected`.

use std::fmt::Write;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::affected::{self, Change};
use crate::base::{Error, RepoPath, Result};
use crate::map::graph::Graph;
use crate::ops::block::Block;
use crate::ops::paging::{self, Paging};
use crate::ops::target::Target;
use crate::ops::{Output, Reply, Request};
use crate::workspace::Context;

const MOST_TOGETHER: usize = 10;

/// Name the tests most likely to catch a change, and one command that runs them
#[derive(Deserialize, JsonSchema)]
pub struct Affected {
    /// Paths or symbols [default: the uncommitted change]
    #[serde(default)]
    at: Vec<String>,
    /// Take all the changes since this branch or commit
    base: Option<String>,
    #[serde(flatten)]
    paging: Paging,
}

#[derive(Serialize)]
struct AffectedReply {
    tests: Vec<TestJson>,
    /// It runs the tests of this page, from the root.
    command: Option<String>,
    together: Vec<FileJson>,
    total: usize,
    /// How many files the answer is about.
    changed: usize,
    /// Why there are no tests.
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<&'static str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<String>,
}

#[derive(Serialize)]
struct TestJson {
    path: RepoPath,
    symbol: String,
    line: u32,
    reason: String,
}

#[derive(Serialize)]
struct FileJson {
    path: RepoPath,
    reason: String,
}

impl Request for Affected {
    const TRAILING: Option<&'static str> = Some("at");

    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let graph = context.code.graph()?;
        let change = self.change(context, &graph)?;
        let found = affected::Affected::find(context, &graph, &change)?;
        let tests = self.paging.cut(found.tests(&graph, &change)).collect_vec();
        let line = affected::command(context, &tests);
        let mut warnings = line.warnings;
        if change.is_cut {
            warnings.push("the change is too large to follow whole, so other tests may fail too; run them all".into());
        } else if !found.is_complete {
            warnings.push(
                "the callers of this code are too many or too far to follow them all, so other tests may fail too"
                    .into(),
            );
        }
        let test = |it: affected::Test| TestJson {
            path: it.path,
            symbol: it.symbol,
            line: it.line,
            reason: it.reason,
        };
        let file =
            |it: &_| FileJson { reason: affected::together_reason(it), path: it.path.clone() };
        let reply = AffectedReply {
            tests: tests.into_iter().map(test).collect(),
            command: line.text,
            together: found.together.iter().take(MOST_TOGETHER).map(file).collect(),
            total: found.total(),
            changed: change.paths.len(),
            note: (found.total() == 0).then(|| why_no_tests(&graph, &change)),
            warnings: warnings.clone(),
        };
        let blocks = reply.blocks(self.paging.offset);
        let text = blocks.iter().map(Block::to_text).collect();
        Ok(Output { blocks, warnings, ..Output::new(reply, text) })
    }
}

impl Affected {
    fn change(&self, context: &Context, graph: &Graph) -> Result<Change> {
        let mut change = match &self.base {
            Some(base) => Change::since(context, graph, Some(&fork_point(context, base)?))?,
            None if !self.at.is_empty() => Change::default(),
            None if context.head().commit.is_none() => {
                let hint = "name the files or symbols: `aictx map affected PATH…`";
                return Err(Error::invalid("there is no commit to compare the files with", hint));
            }
            None => Change::since(context, graph, None)?,
        };
        for place in &self.at {
            if place.trim().is_empty() {
                return Err(Error::usage(
                    "one of the paths is empty",
                    "give a path, or give none to use the uncommitted change",
                ));
            }
            let target = Target::parse(context, place)?;
            if !context.on_disk(&target.path).is_some_and(|it| it.is_dir()) {
                let outline = target.outline(context)?;
                change.add_place(context, graph, &target.path, target.symbol_in(&outline));
                continue;
            }
            let files = context.code.map()?.files.iter();
            let mut files = files.filter(|it| it.path.is_in(&target.path) && it.role.is_code());
            files
                .by_ref()
                .take(affected::MOST_FILES)
                .for_each(|it| change.add_place(context, graph, &it.path, None));
            change.is_cut |= files.next().is_some();
        }
        Ok(change)
    }
}

fn why_no_tests(graph: &Graph, change: &Change) -> &'static str {
    if change.paths.is_empty() {
        "No code has changed. Name a place, or a commit with --base."
    } else if !graph.has_tests() {
        "The map knows no tests in this repository."
    } else {
        "No test was found that depends on this change, though one may."
    }
}

/// Where `HEAD` left a branch, so that what the branch has gained since is no part of the change.
fn fork_point(context: &Context, base: &str) -> Result<String> {
    let git = context.root.git.as_ref();
    let commit = git.and_then(|git| git.commit(base)).ok_or_else(|| {
        Error::not_found(
            format!("git knows no branch or commit {base} here"),
            "give --base one that `git log` accepts",
        )
    })?;
    Ok(git.and_then(|git| git.line(&["merge-base", &commit, "HEAD"])).unwrap_or(commit))
}

impl AffectedReply {
    fn blocks(&self, offset: usize) -> Vec<Block> {
        let mut text = self.note.unwrap_or("Tests, the likeliest to fail first").to_owned() + "\n";
        for TestJson { path, symbol, line, reason } in &self.tests {
            let _ = writeln!(text, "- {path}:{line} {symbol}  ({reason})");
        }
        text.extend(paging::more(self.tests.len(), self.total, offset));
        if !self.together.is_empty() {
            text += "\nUsually changed too\n";
        }
        text.extend(self.together.iter().map(|it| format!("- {}  ({})\n", it.path, it.reason)));
        let command = self
            .command
            .iter()
            .map(|it| Block::Verbatim(format!("\nRun these from the root with:\n{it}\n")));
        std::iter::once(Block::Text(text)).chain(command).collect()
    }
}
