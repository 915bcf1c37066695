//! `overview`, which is what `aictx` alone shows.

use std::fmt::Write;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};

use super::{Reply, Request};
use crate::base::text::counted;
use crate::base::{Result, Time};
use crate::recall::{Filter, Recalled};
use crate::store::Status;
use crate::store::python::Thread;
use crate::store::task::Task;
use crate::work::tasks;
use crate::workspace::Context;
use crate::{recall, render};

/// How many incidents are shown, and how many of the newest failures are read to find them.
const FAILURES_SHOWN: usize = 3;
const FAILURES_READ: usize = 60;

/// Show the repository at a glance, as `aictx` alone does
#[derive(Deserialize, JsonSchema)]
pub struct Overview {}

#[derive(Serialize)]
struct OverviewReply {
    /// The path of the root.
    repo: String,
    branch: Option<String>,
    enabled: bool,
    #[serde(flatten)]
    contents: Contents,
    next: Vec<Step>,
    #[serde(skip)]
    name: String,
    #[serde(skip)]
    state: State,
    #[serde(skip)]
    now: Time,
}

#[derive(Clone, Copy, PartialEq)]
enum State {
    NotARepository,
    NotEnabled,
    Enabled,
}

/// What the store holds. It is empty unless the repository is enabled.
#[derive(Default, Serialize)]
struct Contents {
    records: usize,
    #[serde(serialize_with = "task_as_json")]
    active_task: Option<Task>,
    open_failures: usize,
    /// One of each of the newest few incidents.
    failures: Vec<Recalled>,
    last_handoff: Option<Recalled>,
}

fn task_as_json<S: Serializer>(task: &Option<Task>, out: S) -> Result<S::Ok, S::Error> {
    task.as_ref().map(Thread::from).serialize(out)
}

/// A command that the user could run next. It serializes as the command alone.
#[derive(Serialize)]
#[serde(transparent)]
struct Step {
    command: String,
    #[serde(skip)]
    purpose: &'static str,
}

impl Request for Overview {
    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let state = if context.root.is_home() {
            State::NotARepository
        } else if context.store.is_enabled() {
            State::Enabled
        } else {
            State::NotEnabled
        };
        let enabled = state == State::Enabled;
        let contents = if enabled { Contents::load(context)? } else { Contents::default() };
        Ok(OverviewReply {
            repo: context.root.path.to_string_lossy().into_owned(),
            branch: context.head().branch.clone(),
            enabled,
            next: next_steps(state, &contents),
            contents,
            name: context.root.name(),
            state,
            now: context.now,
        })
    }
}

impl Contents {
    fn load(context: &Context) -> Result<Self> {
        let open = recall::filtered(context, &Filter::open_failures())?;
        let newest = recall::load(context, open.iter().take(FAILURES_READ))?;
        let mut failures = recall::one_per_incident(context, newest)?;
        failures.truncate(FAILURES_SHOWN);
        Ok(Self {
            records: context.read(|store| store.count())?,
            active_task: tasks::active(context, None),
            open_failures: open.len(),
            failures,
            last_handoff: recall::last_handoff(context)?
                .map(|record| Recalled::new(context, record)),
        })
    }
}

fn next_steps(state: State, contents: &Contents) -> Vec<Step> {
    let mut steps = Vec::new();
    let mut add = |command: &str, purpose| steps.push(Step { command: command.into(), purpose });
    match state {
        State::NotARepository => add("cd PROJECT && aictx init", "enable it in a project"),
        State::NotEnabled => add("aictx init", "enable it, and set up your agents"),
        State::Enabled => {
            if let Some(latest) = contents.failures.first() {
                // The id is quoted, since it may come from a stranger and the line will be pasted.
                let id = shlex::try_quote(&latest.record.id).unwrap_or_default();
                add(&format!("aictx memory show {id}"), "the latest failure");
            }
            if contents.open_failures > FAILURES_SHOWN {
                add(&format!("aictx memory list --status {}", Status::Open.name()), "all of them");
            }
            if contents.active_task.is_some() || contents.last_handoff.is_some() {
                add("aictx next", "where to go on");
            }
            if contents.active_task.is_none() {
                add("aictx resume TEXT", "begin a task");
            }
        }
    }
    if state != State::NotARepository && contents.records == 0 {
        add("aictx run -- COMMAND", "run your tests, and remember what fails");
    }
    add("aictx --help", "all the commands");
    steps
}

impl Reply for OverviewReply {
    fn text(&self) -> String {
        let contents = &self.contents;
        let branch = self.branch.as_ref().map(|name| format!(" on {name}")).unwrap_or_default();
        let state = match self.state {
            State::NotARepository => "not a repository".into(),
            State::NotEnabled => "not enabled".into(),
            State::Enabled => counted(contents.records, "record"),
        };
        let mut out = format!("{}{branch}: {state}\n", self.name);
        if let Some(task) = &contents.active_task {
            out += &render::overview::active_task(task, self.now);
        }
        if contents.open_failures > 0 {
            out += &render::overview::open_failures(&contents.failures, contents.open_failures);
        }
        if let Some(handoff) = &contents.last_handoff {
            out += &render::overview::last_handoff(handoff);
        }
        out += "\nNext\n";
        for Step { command, purpose } in &self.next {
            let _ = writeln!(out, "- `{command}`: {purpose}");
        }
        out
    }
}
