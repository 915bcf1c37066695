//! `session run`, `resume` and `fork`: the three ways to start an agent in a session.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::session::{CHOICES, Which};
use super::{Choices, Plain, Reply, Request};
use crate::base::json::merged;
use crate::base::settings::Settings;
use crate::base::text::counted;
use crate::base::{Error, Result, limits};
use crate::runner::provider::Provider;
use crate::runner::sessions::run::{Manner, Plan};
use crate::runner::sessions::{Session, run};
use crate::workspace::Context;

/// The statuses of `--fail-on-stale`.
const STALE: u8 = 80;
const NOT_REFRESHED: u8 = 81;
const LEVELS: [&str; 7] =
    ["lite", "full", "ultra", "wenyan", "wenyan-lite", "wenyan-full", "wenyan-ultra"];

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Launching {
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

enum Start {
    New,
    Resume(Session),
    Fork(Session),
}

impl Launching {
    fn launch(mut self, context: &Context, start: Start) -> Result<Plain> {
        context.root.require_repository()?;
        if let Some((_, rest)) =
            self.task.split_once(' ').filter(|(level, _)| self.caveman && LEVELS.contains(level))
        {
            self.task = rest.into();
        }
        limits::check("the task", self.task.len(), run::TASK_BYTES)?;
        let earlier = if let Start::Resume(session) | Start::Fork(session) = &start {
            Some(session)
        } else {
            None
        };
        let last = earlier.and_then(|session| session.launches(context).pop());
        let name = self
            .name
            .clone()
            .or(Some(self.task.clone()).filter(|task| !task.is_empty()))
            .or(earlier.map(|session| session.name.clone()));
        let (name, known) = (
            name.unwrap_or("untitled".into()),
            last.as_ref().map(|last| &last.provider).or(earlier.map(|session| &session.provider)),
        );
        if let (Start::Fork(parent), true) = (&start, self.task.is_empty() && !self.interactive) {
            let fork = Session::create(
                context,
                &name,
                self.provider.as_ref().or(known).map_or("", String::as_str),
                Some(parent),
            )?;
            return Ok(Plain::new(
                fork.to_json(context),
                format!("Forked {} from {}.\n", fork.session_id, parent.session_id),
            ));
        }

        let provider = Provider::choose(
            &Settings::of(context.root)?,
            self.provider.as_ref().or(known).map(String::as_str),
            &[],
        )?;
        if self.interactive && (!context.has_terminal || self.headless) {
            return Err(Error::usage("--interactive needs a terminal", "leave it out"));
        }
        let is_attached = context.has_terminal && !self.headless && provider.can_attach();
        let (goal, task) = match (self.task.trim(), last) {
            ("", Some(last)) => (
                last.task.clone(),
                format!("Go on with this task, from where the last run left it: {}", last.task),
            ),
            ("", None) if is_attached => {
                (name.clone(), "Wait for the user to say what to do.".into())
            }
            ("", None) => {
                return Err(Error::usage("there is no task", "say what to do after the flags"));
            }
            (task, _) => (task.into(), task.into()),
        };
        let session = match start {
            Start::New => Session::create(context, &name, &provider.name, None)?,
            Start::Fork(parent) => Session::create(context, &name, &provider.name, Some(&parent))?,
            Start::Resume(session) => session,
        };
        let manner = Manner {
            is_routed: self.context_mode == Some(ContextMode::Routed),
            with_code: self.with_context,
            is_terse: self.caveman,
        };
        let timeout = self.timeout.map(std::time::Duration::from_secs);
        let ran = run::run(
            context,
            &session,
            &provider,
            Plan {
                task,
                goal,
                manner,
                model: self.model,
                timeout,
                is_attached,
                skips_refresh: self.skip_refresh,
            },
        )?;

        let (launch, is_stale) = (&ran.launch, self.fail_on_stale && context.mapper.is_behind());
        let status = match () {
            _ if launch.status != "completed" => 1,
            _ if self.fail_on_stale && ran.refresh_fault.is_some() => NOT_REFRESHED,
            _ if is_stale => STALE,
            _ => 0,
        };
        let error = launch.error.as_ref().map(|error| format!(": {error}")).unwrap_or_default();
        let changed = if launch.refreshed {
            format!(", and changed {}", counted(launch.files.len(), "file"))
        } else {
            String::new()
        };
        let text = format!(
            "{} {}{changed}{error}\nGo on with `aictx session resume {}`.\n",
            provider.name,
            launch.status.replace('_', " "),
            session.session_id
        );
        let warnings = Vec::from_iter(
            ran.refresh_fault
                .into_iter()
                .chain(is_stale.then(|| "the map is behind the files".into())),
        );
        let more = json!({"provider": provider.name, "status": launch.status, "answer": ran.answer, "run": launch, "brief_bytes": ran.brief_bytes, "warnings": warnings});
        Ok(Plain { status, warnings, ..Plain::new(merged(session.to_json(context), more), text) })
    }
}

/// Start an agent on a task, in a session that any agent can take up later
#[derive(Deserialize, JsonSchema)]
pub struct Run {
    /// Go on in this session
    session: Option<String>,
    /// Fork this session
    from: Option<String>,
    #[serde(flatten)]
    launching: Launching,
}

impl Request for Run {
    const TRAILING: Option<&'static str> = Some("task");

    fn run(self, context: &Context) -> Result<impl Reply + 'static> {
        let start = match (self.session, self.from) {
            (Some(_), Some(_)) => {
                return Err(Error::usage(
                    "--session and --from contradict each other",
                    "give one of them",
                ));
            }
            (Some(id), _) => Start::Resume(Session::find(context, &id)?),
            (_, Some(id)) => Start::Fork(Session::find(context, &id)?),
            _ => Start::New,
        };
        self.launching.launch(context, start)
    }
}

impl Which {
    /// With the session in a flag, the first word belongs to the task.
    fn for_launch(self, context: &Context, launching: &mut Launching) -> Result<Session> {
        if let Some(word) = self.id.as_ref().filter(|_| self.session.is_some()) {
            launching.task = format!("{word} {}", launching.task).trim_end().into();
        }
        self.find(context)
    }
}

/// Go on with a session, with the same agent or another
#[derive(Deserialize, JsonSchema)]
pub struct Resume {
    #[serde(flatten)]
    which: Which,
    #[serde(flatten)]
    launching: Launching,
}

impl Request for Resume {
    const POSITIONAL: Option<&'static str> = Some("id");
    const TRAILING: Option<&'static str> = Some("task");
    const CHOICES: Option<Choices> = Some(CHOICES);

    fn run(mut self, context: &Context) -> Result<impl Reply + 'static> {
        let session = self.which.for_launch(context, &mut self.launching)?;
        self.launching.launch(context, Start::Resume(session))
    }
}

/// Branch a session off with its checklist and history; with a task, run it too
#[derive(Deserialize, JsonSchema)]
pub struct Fork {
    #[serde(flatten)]
    which: Which,
    /// The same
    from: Option<String>,
    #[serde(flatten)]
    launching: Launching,
}

impl Request for Fork {
    const POSITIONAL: Option<&'static str> = Some("id");
    const TRAILING: Option<&'static str> = Some("task");
    const CHOICES: Option<Choices> = Some(CHOICES);

    fn run(mut self, context: &Context) -> Result<impl Reply + 'static> {
        self.which.session = self.from.or(self.which.session);
        let parent = self.which.for_launch(context, &mut self.launching)?;
        self.launching.launch(context, Start::Fork(parent))
    }
}
