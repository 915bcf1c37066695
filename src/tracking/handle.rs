//! The response to each event of an agent.

use super::callers::Callers;
use super::event::{Event, MOST_FILES};
use super::notes::{self, Note};
use super::{consent, error_log, goal, prompt, turn};
use crate::base::{ErrorKind, Result, hash, limits, text};
use crate::commands::shell;
use crate::failures::pending;
use crate::failures::record::{CommandRun, record_run};
use crate::recall;
use crate::render::agent_note;
use crate::resume::capsule;
use crate::store::Record;
use crate::work::conversation::{Conversation, Delivery, TaskActivity};
use crate::work::edit_log::Edit;
use crate::work::open_work::OpenWork;
use crate::workspace::Context;

/// Why the user should be asked before a command runs, if that is so.
pub fn consent_reason(context: &Context, event: &Event) -> Option<String> {
    let Event::BeforeCommand(line) = event else { return None };
    let danger = consent::needs_consent(context, line, false)?;
    Some(format!("aictx is in safe mode, and {danger}"))
}

/// Handles an event, and returns the text for the model if there is any. Where the reply to this
/// event cannot reach the model, the text waits for a later one.
pub fn handle_event(
    context: &Context,
    event: Event,
    delivery: &Delivery,
    reaches_model: bool,
) -> Result<Option<String>> {
    let prompt = match &event {
        Event::Prompt(prompt) | Event::Start { prompt, .. } if reaches_model => {
            Some(text::cut(prompt, limits::TEXT))
        }
        _ => None,
    };
    match (respond(context, event, delivery, reaches_model), prompt) {
        (Err(error), Some(prompt)) if error.kind == ErrorKind::Io => {
            error_log::note(context.root, "prompt", &error.to_string());
            answer_without_writing(context, &prompt)
        }
        (response, _) => response,
    }
}

/// A store that cannot be written can still be read. Nothing then remembers what was shown.
fn answer_without_writing(context: &Context, prompt: &str) -> Result<Option<String>> {
    let notes = match goal::goal_of(prompt) {
        Some(_) => notes::of_capsule(&capsule::gather(context, prompt)?),
        None if prompt.is_empty() => notes::at_start(context)?,
        None => Vec::new(),
    };
    let lines = notes::choose(&mut Conversation::default(), notes);
    Ok((!lines.is_empty()).then(|| agent_note::page(&lines)))
}

fn respond(
    context: &Context,
    event: Event,
    delivery: &Delivery,
    reaches_model: bool,
) -> Result<Option<String>> {
    let owner = context.owner();
    let edits = event.edits(context);
    let has_lapsed = OpenWork::touch(context)?;
    // Most events end with this one write.
    let admitted = Conversation::update(context, &owner, |conversation| {
        if has_lapsed {
            conversation.task = TaskActivity::default();
            conversation.is_in_turn = false;
        }
        conversation.admit(delivery).then(|| {
            let before = conversation.clone();
            event.apply_to(context, conversation, &edits);
            (before, conversation.clone())
        })
    })?;
    let Some((before, conversation)) = admitted else { return Ok(None) };
    if conversation.calls != before.calls {
        Callers::announce(context, &conversation.calls)?;
    }

    let Response { notes, failures, new_task } = match event {
        Event::Start { has_lost_context, prompt } => {
            on_start(context, &before, has_lost_context, &prompt)?
        }
        Event::Prompt(prompt) => on_prompt(context, &before, &prompt)?,
        Event::Command { command, output, exit_code } => {
            on_command(context, &conversation, &command, &output, exit_code)?
        }
        Event::Edit(_) => on_edit(context, &conversation, &edits)?,
        Event::TurnEnd(message) => {
            let message = if message.is_empty() { &conversation.last_message } else { &message };
            turn::close(context, &conversation, message)?;
            Response::default()
        }
        _ => Response::default(),
    };
    let has_waiting_notes = reaches_model && !conversation.waiting.is_empty();
    if notes.is_empty() && failures.is_empty() && new_task.is_none() && !has_waiting_notes {
        return Ok(None);
    }
    Conversation::update(context, &owner, |conversation| {
        if let Some(task) = new_task {
            conversation.task = task;
        }
        let lines = notes::choose(conversation, notes);
        conversation.waiting.extend(lines);
        for failure in failures {
            // The agent has just seen it.
            conversation.mark_shown(&failure.incident_or_id());
            conversation.task.failed(failure.id);
        }
        (reaches_model && !conversation.waiting.is_empty())
            .then(|| agent_note::page(&std::mem::take(&mut conversation.waiting)))
    })
}

/// What an event leads to, beyond the change to its conversation.
#[derive(Default)]
struct Response {
    notes: Vec<Note>,
    /// The failures that a command showed.
    failures: Vec<Record>,
    new_task: Option<TaskActivity>,
}

/// Shows what was left open. After a compaction it shows the capsule of the task again.
fn on_start(
    context: &Context,
    conversation: &Conversation,
    has_lost_context: bool,
    prompt: &str,
) -> Result<Response> {
    Conversation::drop_old(context);
    pending::follow(context);
    let mut response = Response { notes: notes::at_start(context)?, ..Response::default() };
    let goal = &conversation.task.goal;
    if has_lost_context && !goal.is_empty() {
        response.notes.extend(notes::of_capsule(&capsule::gather(context, goal)?));
    } else if !prompt.is_empty() {
        let prompted = on_prompt(context, conversation, prompt)?;
        response.notes.extend(prompted.notes);
        response.new_task = prompted.new_task;
    }
    Ok(response)
}

/// Begins a task if the prompt states a new one, and shows what is on record about its goal.
fn on_prompt(context: &Context, conversation: &Conversation, text: &str) -> Result<Response> {
    let prompted = prompt::handle(context, conversation, &text::cut(text, limits::TEXT))?;
    let notes = prompted.capsule.iter().flat_map(notes::of_capsule).collect();
    Ok(Response { notes, new_task: prompted.new_task, ..Response::default() })
}

/// Records or settles failures, and shows what is known of those that were seen before.
fn on_command(
    context: &Context,
    conversation: &Conversation,
    command: &str,
    output: &str,
    exit_code: Option<i32>,
) -> Result<Response> {
    if shell::only_looks(command) {
        return Ok(Response::default());
    }
    let folder = conversation.command_folder.clone().filter(|(id, _)| *id == hash::digest(command));
    let run = CommandRun {
        command: &text::cut(command, limits::TEXT),
        output,
        exit_code,
        folder: folder.map(|(_, folder)| folder),
        ..CommandRun::default()
    };
    let run = record_run(context, run)?;
    let known = recall::one_per_incident(context, run.seen_before)?;
    let known = known.iter().filter_map(notes::of_known_failure);
    Ok(Response {
        notes: known.chain(run.undone.iter().map(notes::of_undone)).collect(),
        failures: run.recorded.into_iter().map(|recalled| recalled.record).collect(),
        new_task: None,
    })
}

/// Shows the records of each edited file, and warns of an edit that undoes a fix.
fn on_edit(context: &Context, conversation: &Conversation, edits: &[Edit]) -> Result<Response> {
    let mut response = Response::default();
    pending::follow_commits(context);
    for edit in edits.iter().take(MOST_FILES) {
        response.notes.extend(notes::of_edit(context, &edit.path)?);
        response.notes.extend(notes::of_file(context, conversation, &edit.path)?);
    }
    Ok(response)
}
