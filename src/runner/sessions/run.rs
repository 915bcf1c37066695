//! One launch of a session: briefs the provider, logs what it says, and records what it changed.

use std::sync::Arc;
use std::time::{Duration, Instant};

use itertools::Itertools;

use super::brief::BriefStyle;
use super::event::SessionEvent;
use super::launch::{Launch, LaunchStatus};
use super::session::Session;
use super::{brief, given};
use crate::base::platform::process_tree;
use crate::base::process::limited::{End, RunLimits};
use crate::base::{Result, Time, hash, redact, text};
use crate::runner::provider::{Answer, Provider, ProviderEvent, ProviderRequest, Watcher};
use crate::runner::recorder::{Edits, RunRecorder};
use crate::runner::usage;
use crate::workspace::Context;

/// How much of one message an event keeps. The transcript has it whole.
const EVENT_BYTES: usize = 2000;
/// How many of its commands a launch's row keeps.
const MOST_COMMANDS: usize = 20;

/// What a launch is to do.
pub struct Task {
    /// What the records are filed under. It stays the same when the agent is only told to go on.
    pub goal: String,
    /// What the agent is told.
    pub instruction: String,
}

/// A launch with every choice made.
pub struct LaunchPlan {
    pub task: Task,
    pub style: BriefStyle,
    pub model: Option<String>,
    pub timeout: Option<Duration>,
    /// Whether the agent gets our terminal.
    pub is_attached: bool,
    /// Whether to neither update the map nor record the edits afterwards.
    pub skips_refresh: bool,
    pub chat: Option<ChatPlan>,
}

/// What a launch has besides, if it is a turn of a chat.
pub struct ChatPlan {
    /// The provider's own id of a conversation that has had the brief.
    pub conversation: Option<String>,
    /// Whether that conversation has yet to be told what is on record for the goal.
    pub is_new_goal: bool,
    /// Added to the prompt.
    pub addition: String,
    pub watcher: Arc<dyn Watcher>,
}

/// A launch that has ended, well or badly.
pub struct LaunchOutcome {
    pub launch: Launch,
    /// The agent's last message, whole.
    pub answer: String,
    pub brief_bytes: usize,
    /// The provider's own id of the conversation.
    pub conversation: Option<String>,
    /// Why the map could not be brought up to date afterwards.
    pub refresh_error: Option<String>,
}

/// Runs the provider to its end, and holds the session's lock meanwhile.
pub fn launch(
    context: &Context,
    session: &Session,
    provider: &Provider,
    plan: &LaunchPlan,
) -> Result<LaunchOutcome> {
    let files = session.files(context);
    let _lock = files.lock()?;
    files.restore()?;
    files.delete_cancel_request();
    let mut recorder = RunRecorder::new(context.root.clone(), &session.session_id);
    close_interrupted_launch(context, session, &recorder)?;
    let capsule = recorder.begin_turn(&plan.task.goal)?;
    let instruction = &plan.task.instruction;
    let mut brief = match plan.chat.as_ref().filter(|chat| chat.conversation.is_some()) {
        Some(chat) => brief::follow_up(chat.is_new_goal.then_some(&capsule), instruction),
        None => brief::build(&recorder.context()?, session, &capsule, instruction, plan.style)?,
    };
    brief.text.extend(plan.chat.as_ref().map(|chat| chat.addition.as_str()));
    let brief_bytes = brief.text.len();

    let launch = log_start(context, session, provider, plan)?;
    if let Err(error) = given::save(context, session, &launch, &brief) {
        tracing::warn!("the brief was not saved: {error}");
    }
    let mut active =
        ActiveLaunch { context, session, plan, recorder, launch, commands: Vec::new() };
    let answer = active.run_provider(provider, brief.text)?;
    active.finish(answer, brief_bytes)
}

/// The caller holds the lock, so a last launch that still counts as running was killed. This ends what
/// is left of its provider, and writes its last row, with the edits that it made.
fn close_interrupted_launch(
    context: &Context,
    session: &Session,
    recorder: &RunRecorder,
) -> Result<()> {
    let last = session.launches(context).pop();
    let Some(mut killed) = last.filter(|last| last.status == LaunchStatus::Running) else {
        return Ok(());
    };
    process_tree::end_marked(&session.process_mark(&killed));
    killed.status = LaunchStatus::Interrupted;
    set_edits(&mut killed, recorder.unfinished_edits()?);
    session.files(context).append_launch(&killed)
}

fn set_edits(launch: &mut Launch, edits: Edits) {
    launch.files = edits.files;
    launch.symbols = edits.symbols;
    launch.refreshed = true;
}

/// Writes the launch's first row, its first event, and its heading in the transcript.
fn log_start(
    context: &Context,
    session: &Session,
    provider: &Provider,
    plan: &LaunchPlan,
) -> Result<Launch> {
    let task = &plan.task;
    let has_message = plan.chat.is_some() && task.instruction != task.goal;
    let now = Time::now();
    let last_start = session.launches(context).last().map_or(0, |last| last.started_ms.0);
    let launch = Launch {
        run_id: hash::random_id(),
        provider: provider.name.clone(),
        task: shortened(&task.goal),
        message: if has_message { shortened(&task.instruction) } else { String::new() },
        started_at: now.to_string(),
        // A clock that is behind another clone's must not reorder the launches.
        started_ms: Time(now.0.max(last_start.saturating_add(1))),
        status: LaunchStatus::Running,
        ..Launch::default()
    };
    let files = session.files(context);
    files.append_launch(&launch)?;
    let event = SessionEvent::Task { text: shortened(&task.instruction) };
    files.append_event(Some(&launch.run_id), event)?;
    let title = text::line(&task.instruction, EVENT_BYTES);
    files.append_transcript(&format!("## {now}, {}: {title}", provider.name))?;
    Ok(launch)
}

fn shortened(message: &str) -> String {
    text::cut(&redact::text(message), EVENT_BYTES)
}

/// A launch between its first row and its last.
struct ActiveLaunch<'a> {
    context: &'a Context<'a>,
    session: &'a Session,
    plan: &'a LaunchPlan,
    recorder: RunRecorder,
    launch: Launch,
    /// The commands that the agent has run, the oldest first.
    commands: Vec<String>,
}

impl ActiveLaunch<'_> {
    /// If the provider cannot be started, the launch is written as failed.
    fn run_provider(&mut self, provider: &Provider, brief: String) -> Result<Answer> {
        let Self { context, session, plan, .. } = *self;
        let files = session.files(context);
        let began = Instant::now();
        // On a terminal, Ctrl-C is for the agent to handle.
        let is_cancelled =
            || files.is_cancel_requested() || (!plan.is_attached && context.control.is_cancelled());
        let limits = RunLimits {
            mark: &session.process_mark(&self.launch),
            deadline: plan.timeout.and_then(|timeout| began.checked_add(timeout)),
            is_cancelled: &is_cancelled,
        };
        let request = ProviderRequest {
            prompt: brief,
            model: plan.model.clone(),
            session: session.session_id.clone(),
            resume: plan.chat.as_ref().and_then(|chat| chat.conversation.clone()),
            watcher: plan.chat.as_ref().map(|chat| chat.watcher.clone()),
            ..ProviderRequest::default()
        };
        let folder = &context.root.path;
        let answer = if plan.is_attached {
            provider.run_attached(&request, folder, &limits)
        } else {
            provider.run_headless(&request, folder, &limits, |event| self.log_event(event))
        };
        match &answer {
            Ok(answer) => {
                usage::log_call(context.store, &session.session_id, provider, answer, began);
            }
            Err(error) => {
                self.launch.status = LaunchStatus::Failed;
                self.launch.error = Some(error.message.clone());
                let _ = files.append_launch(&self.launch);
            }
        }
        answer
    }

    /// Shows an event to the caller, writes it to the log and the transcript, and records a command.
    fn log_event(&mut self, event: &ProviderEvent) {
        let (line, logged) = match event {
            ProviderEvent::Text { text } => {
                (text.clone(), SessionEvent::Text { text: shortened(text) })
            }
            ProviderEvent::Command { command, exit_code, .. } => {
                let command = text::line(&redact::text(command), 400);
                self.commands.push(command.clone());
                (format!("$ {command}"), SessionEvent::Command { command, exit_code: *exit_code })
            }
            ProviderEvent::Edit { path } => {
                let path = self.context.root.shown(path.as_ref());
                (format!("edited {path}"), SessionEvent::Edit { path })
            }
        };
        self.context.control.say(&line);
        let files = self.session.files(self.context);
        let in_log = files.append_event(Some(&self.launch.run_id), logged);
        let in_transcript = files.append_transcript(&line);
        if let Err(error) = in_log.and(in_transcript) {
            tracing::warn!("{error}");
        }
        self.recorder.record_event(event);
    }

    /// Records the edits, and writes the launch's last row and last event.
    fn finish(self, answer: Answer, brief_bytes: usize) -> Result<LaunchOutcome> {
        let Self { context, session, plan, recorder, mut launch, commands } = self;
        // On a terminal there is no output to read, but the agent's hooks may have its last message.
        let message = if plan.is_attached { recorder.last_message() } else { answer.text.clone() };
        let mut refresh_error = None;
        if !plan.skips_refresh {
            match recorder.finish_turn(&message, answer.fault.is_none()) {
                Ok(edits) => set_edits(&mut launch, edits),
                Err(error) => refresh_error = Some(error.message),
            }
        }
        launch.status = LaunchStatus::from_end(answer.end, answer.fault.is_some());
        if let End::Exited(code) = answer.end {
            launch.exit_code = Some(code);
        }
        launch.usage = answer.usage;
        launch.summary = text::line(&redact::text(&message), 1000);
        launch.error = answer.fault.map(|fault| redact::text(&fault.message).into_owned());
        launch.commands = commands.into_iter().rev().unique().take(MOST_COMMANDS).collect();

        let files = session.files(context);
        files.append_launch(&launch)?;
        let event = SessionEvent::Status { status: &launch.status, error: launch.error.as_deref() };
        files.append_event(Some(&launch.run_id), event)?;
        let conversation = answer.conversation;
        let answer = redact::text(&answer.text).into_owned();
        Ok(LaunchOutcome { launch, answer, brief_bytes, conversation, refresh_error })
    }
}
