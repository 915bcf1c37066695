//! `observe`: records the output of a command that ran elsewhere.

use std::cmp::Reverse;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::reply::Output;
use super::{Reply, Request};
use crate::base::capture::FILE_SEPARATOR;
use crate::base::git::object_id;
use crate::base::{Error, Result, limits, text};
use crate::commands::output::{self, Job};
use crate::commands::shell::{self, Step};
use crate::failures::passes::PassingRun;
use crate::failures::record;
use crate::failures::record::CommandRun;
use crate::render::run_hint;
use crate::workspace::Context;

/// Learn from the output of a command that ran elsewhere, such as in CI
#[derive(Deserialize, JsonSchema)]
pub struct Observe {
    /// The command that ran [default: the output decides]
    pub command: Option<String>,
    /// Its exit status [default: the output decides]
    pub exit_code: Option<i32>,
    /// A file with its output or a report, or a folder or zip of them [default: standard input]
    #[schemars(extend("x-content" = "stdin"))]
    #[serde(default)]
    pub output: String,
    /// The commit that it tested [default: that of the log or of the CI job, else the files as they are now]
    pub commit: Option<String>,
}

/// A log that checks out more commits than this is not searched further.
const MOST_COMMITS: usize = 8;
const MOST_JOBS: usize = 10;
/// The variables in which CI services name the commit that a job tests.
const COMMIT_VARIABLES: &[&str] = &[
    "GITHUB_SHA",
    "CI_COMMIT_SHA",
    "CIRCLE_SHA1",
    "BUILD_SOURCEVERSION",
    "BUILDKITE_COMMIT",
    "BITBUCKET_COMMIT",
    "TRAVIS_COMMIT",
    "GIT_COMMIT",
];

impl Request for Observe {
    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let mut texts: Vec<&str> =
            self.output.split(FILE_SEPARATOR).flat_map(output::jobs).collect();
        // What an editor or an agent passes on ran here, even if it shows a CI service's log.
        let is_from_elsewhere = !context.is_automatic || self.command.is_none();
        let read = |text: &&str| if is_from_elsewhere { Job::read(text) } else { Job::default() };
        let jobs: Vec<Job> = texts.iter().map(read).collect();
        // A failure that no reader knows is lost among those that one does, so it is a run apart.
        let is_unread = |at: &usize| {
            failed_check(&jobs[*at]).is_some() && output::read(texts[*at]).problems.is_empty()
        };
        let unread = (0..jobs.len()).filter(|_| jobs.len() > 1).filter(is_unread);
        let unread = unread.map(|at| (at, texts[at])).collect_vec();
        let rank = |(at, job): (usize, &Job)| {
            let is_unread = unread.iter().any(|it| it.0 == at);
            (failed_check(job).is_none(), is_unread, Reverse(job.commands.len()))
        };
        let main = jobs.iter().enumerate().map(rank).position_min().unwrap_or(0);
        let output = texts.remove(main);
        let named: Vec<&String> =
            jobs[main].commits.iter().chain(jobs.iter().flat_map(|it| &it.commits)).collect();
        let commit = self.tested_commit(context, &named)?;
        let unfetched = named.first().filter(|_| commit.is_none() && context.root.git.is_some());
        let command = self.command.clone().unwrap_or_else(|| command_of(&jobs[main]));
        let of_commit = || CommandRun {
            commit: commit.clone(),
            unfetched_commit: unfetched.map(|id| (*id).clone()),
            ..CommandRun::default()
        };
        let is_unnamed = self.command.is_some() || jobs[main].commands.is_empty();
        let counts = is_unnamed || failed_check(&jobs[main]).is_some();
        let exit_code = self.exit_code.or(jobs[main].exit_code.filter(|_| counts));
        let run = CommandRun {
            command: &command,
            output,
            more_outputs: &texts,
            exit_code,
            ..of_commit()
        };
        let is_known = |text: &&str| !output::read(text).tools.is_empty();
        if command.is_empty()
            && exit_code.or(jobs[main].exit_code).is_none()
            && !texts.iter().chain([&output]).any(is_known)
        {
            return Err(Error::usage(
                "the output does not say what ran",
                "pass --command, and --exit-code if you know it",
            ));
        }
        let mut recorded = record::record_run(context, run)?;
        let others = unread.iter().map(|(at, log)| (command_of(&jobs[*at]), &jobs[*at], log));
        for (own, job, output) in others.unique_by(|it| it.0.clone()).take(MOST_JOBS) {
            if own != command && self.command.is_none() {
                let exit_code = job.exit_code;
                let run = CommandRun { command: &own, output, exit_code, ..of_commit() };
                recorded.recorded.extend(record::record_run(context, run)?.recorded);
            }
        }
        let text = run_hint::observed(&recorded.recorded, &recorded.resolved, &recorded.hint());
        let warning = unfetched.map(|id| {
            format!(
                "this clone has no commit {id:.12}, so its failures show only once it is merged \
                 and its passing tests resolve nothing; run `git fetch`, or pass --commit"
            )
        });
        Ok(Output { warnings: Vec::from_iter(warning), ..Output::new(recorded, text) })
    }
}

impl Observe {
    /// The full id of the commit that was given, else of one that the logs name, else of the CI job's.
    fn tested_commit(&self, context: &Context, named: &[&String]) -> Result<Option<String>> {
        let find = |revision: &str| context.root.git.as_ref()?.commit(revision);
        if let Some(revision) = &self.commit {
            return find(revision).map(Some).ok_or_else(|| {
                Error::not_found(
                    format!("this clone has no commit {revision}"),
                    "run `git fetch`, or leave out --commit",
                )
            });
        }
        if !named.is_empty() || context.is_automatic {
            return Ok(named.iter().unique().take(MOST_COMMITS).find_map(|id| find(id)));
        }
        let of_job =
            COMMIT_VARIABLES.iter().filter_map(|name| object_id(&std::env::var(name).ok()?));
        Ok(of_job.into_iter().find_map(|id| find(&id)))
    }
}

/// The step that failed, unless all that it did is to fetch, publish or the like.
fn failed_check(job: &Job) -> Option<&String> {
    let failed = job.commands.last().filter(|_| job.exit_code.is_some());
    failed.filter(|line| shell::steps(line).iter().any(Step::may_check))
}

/// The step that failed, or else all those that test, build or lint.
fn command_of(job: &Job) -> String {
    let checks = |line: &&String| shell::steps(line).iter().any(Step::checks);
    let line = match failed_check(job) {
        Some(failed) => failed.clone(),
        None => job.commands.iter().filter(checks).unique().join(" && "),
    };
    text::cut(&line, limits::TEXT)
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
