//! The response to each event of an agent.

use super::callers::Callers;
use super::event::{Event, FileEdit, MOST_FILES};
use super::focus::Focus;
use super::notes::{self, Note};
use super::{consent, error_log, goal, prompt, turn, worktrees};
use crate::base::{ErrorKind, RepoPath, Result, limits, text};
use crate::commands::named_files::{self, NamedFile, Use};
use crate::commands::shell;
use crate::failures::pending;
use crate::failures::record::{CommandRun, record_run};
use crate::memory::note_files;
use crate::recall;
use crate::render::agent_note;
use crate::resume::capsule;
use crate::store::Record;
use crate::transcript::Ending;
use crate::work::conversation::{Conversation, Delivery, TaskActivity};
use crate::work::open_work::OpenWork;
use crate::work::shown::Shown;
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
        None if prompt.is_empty() => {
            notes::briefing(context)?.into_iter().chain(notes::at_start(context)?).collect()
        }
        None => Vec::new(),
    };
    let lines = notes::choose(&mut Shown::default(), notes);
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
    worktrees::follow(context, &event, delivery)?;
    let has_lapsed = OpenWork::touch(context)?;
    // Most events end with this one write.
    let admitted = Conversation::update(context, &owner, |conversation| {
        if has_lapsed {
            conversation.task = TaskActivity::default();
            conversation.is_in_turn = false;
        }
        conversation.admit(delivery).then(|| {
            let before = conversation.clone();
            event.apply_to(context, conversation, delivery, &edits);
            (before, conversation.clone())
        })
    })?;
    let Some((before, mut conversation)) = admitted else { return Ok(None) };
    if conversation.calls != before.calls {
        Callers::announce(context, &conversation.calls)?;
    }

    let shown = conversation.shown_to(delivery).clone();
    let is_a_start = matches!(event, Event::Start { .. } | Event::SubagentStart | Event::Prompt(_));
    if is_a_start {
        note_files::follow(context);
    }
    let needs_briefing = is_a_start && !shown.has_had_briefing;
    let Response { mut notes, failures, new_task } = match event {
        Event::Start { has_lost_context, prompt } => {
            on_start(context, &before, has_lost_context, &prompt)?
        }
        Event::Prompt(prompt) => on_prompt(context, &before, &prompt)?,
        Event::BeforeCommand(line) => before_command(context, &shown, &line)?,
        Event::Command { command, ending } => {
            on_command(context, &conversation, &shown, &command, &ending)?
        }
        Event::BackgroundEnd(ended) => on_background_end(context, &before, &ended)?,
        Event::Search { path, output } => {
            on_search(context, &shown, Some(&path), &output, &context.folder())?
        }
        Event::BeforeEdit(files) => before_edit(context, &shown, &files)?,
        Event::Edit(files) => on_edit(context, &shown, &files)?,
        Event::Read { path, lines } => Response::of_code(
            context,
            &shown,
            context.locate(&path).map(|it| (it, Focus::Lines(lines))),
        )?,
        Event::TurnEnd(message) => {
            let message = if message.is_empty() { &conversation.last_message } else { &message };
            turn::close(context, &conversation, message)?;
            Response::default()
        }
        _ => Response::default(),
    };
    if needs_briefing {
        notes.splice(..0, notes::briefing(context)?);
    }
    let has_waiting_notes = reaches_model && !shown.waiting.is_empty();
    let has_news = !notes.is_empty() || !failures.is_empty() || new_task.is_some();
    if !has_news && !has_waiting_notes && !needs_briefing {
        return Ok(None);
    }
    Conversation::update(context, &owner, |conversation| {
        if let Some(task) = new_task {
            conversation.task = task;
        }
        failures.iter().for_each(|failure| conversation.task.failed(failure.id.clone()));
        let shown = conversation.shown_to(delivery);
        shown.has_had_briefing |= needs_briefing;
        let lines = notes::choose(shown, notes);
        shown.waiting.extend(lines);
        // The agent has just seen these.
        failures.iter().for_each(|failure| _ = shown.mark(&failure.incident_or_id()));
        (reaches_model && !shown.waiting.is_empty())
            .then(|| agent_note::page(&std::mem::take(&mut shown.waiting)))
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

impl Response {
    /// The records of the code that an agent reads or edits.
    fn of_code<'a>(
        context: &Context,
        shown: &Shown,
        files: impl IntoIterator<Item = (RepoPath, Focus<'a>)>,
    ) -> Result<Self> {
        let mut response = Self::default();
        for (path, focus) in files.into_iter().take(MOST_FILES) {
            response.notes.extend(notes::of_code(context, shown, &path, &focus)?);
        }
        Ok(response)
    }

    fn add(&mut self, other: Self) {
        self.notes.extend(other.notes);
        self.failures.extend(other.failures);
    }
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

/// Warns of a form that has failed here, and shows the records of the code that a line will write.
fn before_command(context: &Context, shown: &Shown, line: &str) -> Result<Response> {
    let files = named_files::of_line(context, line, context.folder());
    let written = files.iter().filter_map(|NamedFile { path, used, .. }| match used {
        Use::Written(target) => Some((path.clone(), Focus::of_target(target))),
        _ => None,
    });
    let mut response = Response::of_code(context, shown, written)?;
    response.notes.splice(..0, notes::before_command(context, line));
    Ok(response)
}

/// Records a command, and shows the records of the code that it has shown or written.
fn on_command(
    context: &Context,
    conversation: &Conversation,
    shown: &Shown,
    command: &str,
    ending: &Ending,
) -> Result<Response> {
    let folder = conversation.folder_of(command);
    let mut response = Response::default();
    let began_in = folder.clone().unwrap_or_else(|| context.folder());
    let files = named_files::of_line(context, command, began_in.clone());
    if !shell::only_looks(command) {
        let command = &text::cut(command, limits::TEXT);
        response =
            record(context, CommandRun { command, folder, ..CommandRun::default() }, ending)?;
    }
    for file in files.iter().filter(|it| conversation.task.edited.contains(&it.path)) {
        if matches!(file.used, Use::Written(_)) {
            response.notes.extend(notes::of_edit(context, &file.path)?);
        }
    }
    let read = files.iter().filter_map(|NamedFile { path, used, .. }| match used {
        Use::ShownWhole => Some((path.clone(), Focus::WHOLE)),
        Use::Shown | Use::Searched => Some((path.clone(), Focus::Output(&ending.output))),
        Use::Written(_) => None,
    });
    response.add(Response::of_code(context, shown, read)?);
    if !ending.output.is_empty() && named_files::searches(command) {
        response.add(on_search(context, shown, None, &ending.output, &began_in)?);
    }
    Ok(response)
}

/// The output of a search in one file does not name it.
fn on_search(
    context: &Context,
    shown: &Shown,
    path: Option<&str>,
    output: &str,
    folder: &RepoPath,
) -> Result<Response> {
    let mut paths = named_files::in_search_output(context, output, folder);
    paths.extend(path.and_then(|path| context.locate(path).ok()));
    Response::of_code(context, shown, paths.into_iter().map(|path| (path, Focus::Output(output))))
}

/// A command during which the code was edited says nothing certain of either version.
fn on_background_end(
    context: &Context,
    conversation: &Conversation,
    ended: &[(String, Ending)],
) -> Result<Response> {
    let mut response = Response::default();
    for (id, ending) in ended {
        let Some(command) = conversation.in_background.iter().find(|it| it.id == *id) else {
            continue;
        };
        if !shell::only_looks(&command.line) && !context.code.has_changed_since(command.started) {
            let folder = Some(command.folder.clone());
            let run = CommandRun { command: &command.line, folder, ..CommandRun::default() };
            response.add(record(context, run, ending)?);
        }
    }
    Ok(response)
}

/// Records or settles failures, and shows what is known of those that were seen before.
fn record(context: &Context, run: CommandRun, ending: &Ending) -> Result<Response> {
    let run = CommandRun { output: &ending.output, exit_code: ending.exit_code, ..run };
    let run = record_run(context, run)?;
    let known = recall::one_per_incident(context, run.seen_before)?;
    let known = known.iter().filter_map(notes::of_known_failure);
    Ok(Response {
        notes: known.chain(run.undone.iter().map(notes::of_undone)).collect(),
        failures: run.recorded.into_iter().map(|recalled| recalled.record).collect(),
        new_task: None,
    })
}

fn before_edit(context: &Context, shown: &Shown, files: &[FileEdit]) -> Result<Response> {
    Response::of_code(context, shown, focus_on(context, files, |(old, _)| old, Focus::Texts))
}

/// Warns of an edit that undoes a fix, and shows the records of its code where no earlier event has.
fn on_edit(context: &Context, shown: &Shown, files: &[FileEdit]) -> Result<Response> {
    let mut response = Response::default();
    pending::follow_commits(context);
    let edited = focus_on(context, files, |(_, new)| new, Focus::Edited);
    for (path, _) in edited.iter().take(MOST_FILES) {
        response.notes.extend(notes::of_edit(context, path)?);
    }
    response.add(Response::of_code(context, shown, edited)?);
    Ok(response)
}

/// `side` picks the text of a replacement that is in the file now.
fn focus_on<'a>(
    context: &Context,
    files: &'a [FileEdit],
    side: fn(&(String, String)) -> &String,
    kind: fn(Vec<&'a str>) -> Focus<'a>,
) -> Vec<(RepoPath, Focus<'a>)> {
    let focus = |file: &'a FileEdit| {
        let texts = file.replacements.iter().map(|it| side(it).as_str()).collect();
        Some((context.locate(&file.path).ok()?, kind(texts)))
    };
    files.iter().filter_map(focus).collect()
}
