//! `session run`, `resume` and `fork`: the three ways to start an agent in a session.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::reply::{Output, Reply};
use super::session::{CHOICES, SessionParameters};
use super::{Choices, Request};
use crate::base::text::counted;
use crate::base::{Error, Result};
use crate::runner::sessions::start::{Start, StartOptions, Started, start};
use crate::runner::sessions::{
    BriefStyle, Launch, LaunchOutcome, LaunchStatus, Session, SessionSummary,
};
use crate::workspace::Context;

/// The exit statuses of `--fail-on-stale`.
const STALE: u8 = 80;
const NOT_REFRESHED: u8 = 81;

/// The parameters that all three operations take.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct LaunchParameters {
    /// What to do
    task: String,
    /// claude, codex, gemini, opencode, or one from your settings [default: the session's last, else the first installed]
    provider: Option<String>,
    /// A name for a new session [default: its task]
    name: Option<String>,
    /// The provider's model
    model: Option<String>,
    /// End the run after this many seconds
    timeout: Option<u64>,
    /// Give the agent the terminal [default: on a terminal]
    interactive: bool,
    /// Run it with no terminal
    headless: bool,
    /// With `routed`, the agent is told to look code up for itself [default: compact]
    context_mode: Option<ContextMode>,
    /// Put the best matching code in the brief
    with_context: bool,
    /// Ask for terse answers
    caveman: bool,
    /// Afterwards, neither update the map nor record the edits
    skip_refresh: bool,
    /// Exit with 80 if the map is behind the files afterwards, or 81 if it could not be updated
    fail_on_stale: bool,
}

#[derive(Deserialize, JsonSchema, PartialEq)]
#[serde(rename_all = "snake_case")]
enum ContextMode {
    Compact,
    Direct,
    Routed,
}

/// The session afterwards. A fork with no task has no launch.
#[derive(Serialize)]
struct SessionRun {
    #[serde(flatten)]
    summary: SessionSummary,
    #[serde(flatten)]
    launched: Option<Launched>,
}

#[derive(Serialize)]
struct Launched {
    status: LaunchStatus,
    answer: String,
    run: Launch,
    brief_bytes: usize,
    warnings: Vec<String>,
}

impl LaunchParameters {
    fn launch(self, context: &Context, from: Start) -> Result<Output<SessionRun>> {
        let options = StartOptions {
            task: self.task,
            provider: self.provider,
            name: self.name,
            model: self.model,
            timeout: self.timeout.map(Duration::from_secs),
            is_interactive: self.interactive,
            is_headless: self.headless,
            style: BriefStyle {
                is_routed: self.context_mode == Some(ContextMode::Routed),
                with_code: self.with_context,
                is_terse: self.caveman,
            },
            skips_refresh: self.skip_refresh,
        };
        Ok(match start(context, from, options)? {
            Started::Forked { fork, parent_id } => Output::new(
                SessionRun { summary: fork.summary(context), launched: None },
                format!("Forked {} from {parent_id}.\n", fork.session_id),
            ),
            Started::Launched { session, outcome } => {
                launch_reply(context, &session, *outcome, self.fail_on_stale)
            }
        })
    }

    /// If a flag names the session, the positional word is the first word of the task.
    fn find_session(&mut self, context: &Context, which: &SessionParameters) -> Result<Session> {
        if let Some(word) = &which.id
            && which.session.is_some()
        {
            self.task = format!("{word} {}", self.task).trim_end().into();
        }
        which.find(context)
    }
}

fn launch_reply(
    context: &Context,
    session: &Session,
    outcome: LaunchOutcome,
    fail_on_stale: bool,
) -> Output<SessionRun> {
    let LaunchOutcome { launch, answer, brief_bytes, refresh_error, .. } = outcome;
    let is_stale = fail_on_stale && context.mapper.is_behind();
    let status = if launch.status != LaunchStatus::Completed {
        1
    } else if fail_on_stale && refresh_error.is_some() {
        NOT_REFRESHED
    } else if is_stale {
        STALE
    } else {
        0
    };
    let mut warnings = Vec::from_iter(refresh_error);
    if is_stale {
        warnings.push("the map is behind the files".into());
    }
    let text = launch_text(&launch, &session.session_id);

    let mut summary = session.summary(context);
    // In this reply, `provider` is the one that has just run.
    summary.session.provider = launch.provider.clone();
    let launched = Launched {
        status: launch.status.clone(),
        answer,
        run: launch,
        brief_bytes,
        warnings: warnings.clone(),
    };
    Output {
        status,
        warnings,
        ..Output::new(SessionRun { summary, launched: Some(launched) }, text)
    }
}

fn launch_text(launch: &Launch, session_id: &str) -> String {
    let provider = &launch.provider;
    let mut text = match (launch.failure(), &launch.status) {
        (Some(error), _) => format!("{provider} failed: {error}\n"),
        (None, LaunchStatus::Completed) => format!("{provider} completed its run.\n"),
        (None, LaunchStatus::Cancelled) => format!("{provider} was cancelled.\n"),
        (None, status) => format!("{provider} {}.\n", status.words()),
    };
    if launch.refreshed {
        text += &match launch.files.len() {
            0 => "No files changed. ".into(),
            count => format!("{} changed. ", counted(count, "file")),
        };
    }
    text + &format!("Go on with `aictx session resume {session_id}`.\n")
}

/// Start an agent on a task, in a session that any agent can take up later
#[derive(Deserialize, JsonSchema)]
pub struct Run {
    /// Go on in this session
    session: Option<String>,
    /// Fork this session
    from: Option<String>,
    #[serde(flatten)]
    options: LaunchParameters,
}

impl Request for Run {
    const TRAILING: Option<&'static str> = Some("task");

    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let from = match (self.session, self.from) {
            (Some(_), Some(_)) => {
                return Err(Error::usage(
                    "--session and --from contradict each other",
                    "give one of them",
                ));
            }
            (Some(id), None) => Start::Resume(Session::find(context, &id)?),
            (None, Some(id)) => Start::Fork(Session::find(context, &id)?),
            (None, None) => Start::New,
        };
        self.options.launch(context, from)
    }
}

/// Go on with a session, with the same agent or another
#[derive(Deserialize, JsonSchema)]
pub struct Resume {
    #[serde(flatten)]
    which: SessionParameters,
    #[serde(flatten)]
    options: LaunchParameters,
}

impl Request for Resume {
    const POSITIONAL: Option<&'static str> = Some("id");
    const TRAILING: Option<&'static str> = Some("task");
    const CHOICES: Option<Choices> = Some(CHOICES);

    fn run(mut self, context: &Context) -> Result<impl Reply + 'static> {
        let session = self.options.find_session(context, &self.which)?;
        self.options.launch(context, Start::Resume(session))
    }
}

/// Copy a session with its checklist and history; with a task, run the copy too
#[derive(Deserialize, JsonSchema)]
pub struct Fork {
    #[serde(flatten)]
    which: SessionParameters,
    /// Another name for --session
    from: Option<String>,
    #[serde(flatten)]
    options: LaunchParameters,
}

impl Request for Fork {
    const POSITIONAL: Option<&'static str> = Some("id");
    const TRAILING: Option<&'static str> = Some("task");
    const CHOICES: Option<Choices> = Some(CHOICES);

    fn run(mut self, context: &Context) -> Result<impl Reply + 'static> {
        self.which.session = self.from.or(self.which.session);
        let parent = self.options.find_session(context, &self.which)?;
        self.options.launch(context, Start::Fork(parent))
    }
}
