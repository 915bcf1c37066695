//! Decides what `session run`, `resume` or `fork` means: which session, which provider, which task,
//! and whether the agent gets the terminal. Then it has `run` launch the provider.

use std::time::Duration;

use super::brief::{BriefStyle, MOST_TASK_BYTES};
use super::launch::Launch;
use super::run;
use super::run::{LaunchOutcome, LaunchPlan, Task};
use super::session::Session;
use crate::base::settings::Settings;
use crate::base::{Error, Result, limits};
use crate::runner::provider::{Need, Provider};
use crate::workspace::Context;

/// The levels that may follow `--caveman`. The flag takes no value, so a level arrives as the first
/// word of the task. All levels have the same effect.
const TERSE_LEVELS: [&str; 7] =
    ["lite", "full", "ultra", "wenyan", "wenyan-lite", "wenyan-full", "wenyan-ultra"];

/// The session to launch in.
pub enum Start {
    New,
    Resume(Session),
    /// A new session that is forked from this one.
    Fork(Session),
}

/// What the caller asked for. Anything that it left out is taken from the session.
pub struct StartOptions {
    /// Empty to go on with the last task.
    pub task: String,
    pub provider: Option<String>,
    /// For a new session.
    pub name: Option<String>,
    pub model: Option<String>,
    pub timeout: Option<Duration>,
    /// The agent must get the terminal.
    pub is_interactive: bool,
    /// The agent must not get the terminal.
    pub is_headless: bool,
    pub style: BriefStyle,
    pub skips_refresh: bool,
}

/// What `start` did.
pub enum Started {
    /// A fork with no task was created, and no provider was launched.
    Forked {
        fork: Session,
        parent_id: String,
    },
    Launched {
        session: Session,
        outcome: Box<LaunchOutcome>,
    },
}

/// Creates the session if it is new, and runs a provider in it to the end.
pub fn start(context: &Context, from: Start, options: StartOptions) -> Result<Started> {
    context.root.require_repository()?;
    let given = if options.style.is_terse { without_level(&options.task) } else { &options.task };
    limits::check("the task", given.len(), MOST_TASK_BYTES)?;

    let earlier = match &from {
        Start::New => None,
        Start::Resume(session) | Start::Fork(session) => Some(session),
    };
    let last = earlier.and_then(|session| session.launches(context).pop());
    let name = session_name(options.name.as_deref(), given, earlier);
    let provider_name = options
        .provider
        .as_deref()
        .or(last.as_ref().map(|last| last.provider.as_str()))
        .or(earlier.map(|session| session.provider.as_str()));
    if let Start::Fork(parent) = &from
        && given.is_empty()
        && !options.is_interactive
    {
        let fork = Session::create(context, &name, provider_name.unwrap_or(""), Some(parent))?;
        return Ok(Started::Forked { fork, parent_id: parent.session_id.clone() });
    }

    let needs = Need::of_options(options.model.as_deref(), None);
    let provider = Provider::choose(&Settings::load(context.root)?, provider_name, &needs)?;
    let may_attach = context.has_terminal && !options.is_headless;
    if options.is_interactive && !may_attach {
        let problem =
            if options.is_headless { "contradicts --headless" } else { "needs a terminal" };
        return Err(Error::usage(format!("--interactive {problem}"), "leave it out"));
    }
    let is_attached = may_attach && provider.can_attach();
    let task = choose_task(given, last.as_ref(), &name, is_attached)?;
    let session = match from {
        Start::New => Session::create(context, &name, &provider.name, None)?,
        Start::Fork(parent) => Session::create(context, &name, &provider.name, Some(&parent))?,
        Start::Resume(session) => session,
    };
    let plan = LaunchPlan {
        task,
        style: options.style,
        model: options.model,
        timeout: options.timeout,
        is_attached,
        skips_refresh: options.skips_refresh,
        chat: None,
    };
    let outcome = Box::new(run::launch(context, &session, &provider, &plan)?);
    Ok(Started::Launched { session, outcome })
}

fn without_level(task: &str) -> &str {
    match task.split_once(' ') {
        Some((first, rest)) if TERSE_LEVELS.contains(&first) => rest,
        _ => task,
    }
}

fn session_name(given: Option<&str>, task: &str, earlier: Option<&Session>) -> String {
    given
        .or(Some(task).filter(|task| !task.is_empty()))
        .or(earlier.map(|session| session.name.as_str()))
        .unwrap_or("untitled")
        .to_owned()
}

fn choose_task(
    given: &str,
    last: Option<&Launch>,
    session_name: &str,
    is_attached: bool,
) -> Result<Task> {
    let given = given.trim();
    if !given.is_empty() {
        return Ok(Task { goal: given.into(), instruction: given.into() });
    }
    if let Some(Launch { task, .. }) = last {
        let instruction = format!("Go on with this task, from where the last run left it: {task}");
        return Ok(Task { goal: task.clone(), instruction });
    }
    if is_attached {
        let instruction = "Wait for the user to say what to do.".into();
        return Ok(Task { goal: session_name.into(), instruction });
    }
    Err(Error::usage(
        "no task was given",
        "say what to do, as in `aictx session run Fix the parser`",
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn with_no_task_the_last_goal_stays_or_the_agent_waits_for_the_user() {
        let last = Launch { task: "Add zero".into(), ..Launch::default() };
        let goal = |given, last, is_attached| {
            choose_task(given, last, "ledger", is_attached).ok().map(|task| task.goal)
        };
        assert_eq!(goal(" Add one ", Some(&last), false).unwrap(), "Add one");
        assert_eq!(goal(" ", Some(&last), true).unwrap(), "Add zero");
        assert_eq!(goal("", None, true).unwrap(), "ledger");
        assert_eq!(goal("", None, false), None);
    }

    #[test]
    fn a_level_is_dropped_only_before_a_task() {
        let tasks = ["ultra Add zero", "ultra", "Add zero"];
        assert_eq!(tasks.map(without_level), ["Add zero", "ultra", "Add zero"]);
    }
}
