//! `observe`: records the output of a command that ran elsewhere.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::reply::Output;
use super::{Reply, Request};
use crate::base::{Error, Result};
use crate::failures::passes::PassingRun;
use crate::failures::record;
use crate::failures::record::{CommandRun, RecordedRun};
use crate::render::run_hint;
use crate::workspace::Context;

/// Learn from the output of a command that ran elsewhere, such as in CI
#[derive(Deserialize, JsonSchema)]
pub struct Observe {
    /// The command that ran
    pub command: String,
    /// Its exit status [default: the output decides]
    pub exit_code: Option<i32>,
    /// A file with its output, or a JUnit or SARIF report [default: standard input]
    #[schemars(extend("x-content" = "stdin"))]
    #[serde(default)]
    pub output: String,
    /// The commit that it tested [default: the files as they are now]
    pub commit: Option<String>,
}

impl Request for Observe {
    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let commit =
            self.commit.as_deref().map(|revision| resolve_commit(context, revision)).transpose()?;
        let run = CommandRun {
            command: &self.command,
            output: &self.output,
            exit_code: self.exit_code,
            commit,
            ..CommandRun::default()
        };
        record::record_run(context, run)
    }
}

/// Runs git to find the full id of a revision.
fn resolve_commit(context: &Context, revision: &str) -> Result<String> {
    context.root.git.as_ref().and_then(|git| git.commit(revision)).ok_or_else(|| {
        Error::not_found(
            format!("this clone has no commit {revision}"),
            "run `git fetch`, or leave out --commit",
        )
    })
}

impl Reply for RecordedRun {
    fn text(&self) -> String {
        run_hint::observed(&self.recorded, &self.resolved, &self.hint())
    }
}

/// Note what the code was when tests passed; a hook starts this in a large repository
#[derive(Deserialize, JsonSchema)]
pub struct Pass {
    /// The run's id
    id: String,
}

#[derive(Serialize)]
struct Noted {
    noted: bool,
}

impl Request for Pass {
    const POSITIONAL: Option<&'static str> = Some("id");

    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        Ok(Output::as_json(Noted { noted: PassingRun::complete(context, &self.id)? }))
    }
}
